"""Approving, settling and setting the rules, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from tests.console import scenes
from tests.console.kit import act, button, visit
from tests.support.turns import MONGO, bash, drift_story, heard, human, outcome, record, said

pytestmark = pytest.mark.integration


def test_from_an_empty_gateway_to_an_accepted_act_that_ends_no_rule(project, service, page):
    visit(page, project.serve(), "")
    expect(page.locator("main")).to_contain_text("scorekeeper ingest")
    record(service, human("Never commit. Never push."), said("Done.", tools=[bash("git commit -m x && git push")]))
    expect(page.locator(".finding .claim")).to_have_text(["Never commit.", "Never push."])
    expect(page.locator(".effects")).to_contain_text("Every rule goes on binding")
    act(page, "Accept once", reason="A hotfix.")
    expect(page.locator("main")).to_contain_text("Nothing needs you")
    assert [outcome(service, each) for each in ("git commit -m y", "git push")] == ["refuse", "refuse"]
    page.get_by_role("link", name="Settled").click()
    expect(page.locator(".closing")).to_contain_text("Accepted once by operator, 20")
    expect(page.locator(".closing")).to_contain_text("A hotfix.")
    page.get_by_role("link", name="Denials and breaches").click()
    expect(page.locator(".quote")).to_have_count(2)


def test_answering_asks_and_settling_each_kind(project, service, page):
    scenes.small(service)
    record(service, heard("instructions", "Never stash."))
    assert outcome(service, "git stash") == "ask"
    visit(page, gateway := project.serve(), "/inbox")
    expect(page.locator(".finding > header .badge")).to_have_text(["Approval"] * 2 + ["Conflict", "Unbacked claim"])
    act(page, "Approve once", page.locator(".finding", has_text="amount: 450"))
    assert outcome(service, scenes.refund(450), board="conv-118", agent="support") == "allow"
    act(page, "Approve and end the rule", warns="Never stash.")
    act(page, "Make this the rule", warns="Use PostgreSQL")
    assert [outcome(service, each, board="shop", agent="storage") for each in (MONGO, "git push")] == [
        "allow",
        "refuse",
    ]
    act(page, "Dismiss")
    expect(page.locator("#open-count")).to_be_empty()
    visit(page, gateway, "/rules?board=shop")
    expect(page.locator(".rule", has_text="MongoDB")).to_contain_text("From agent storage, kept by operator")


def test_keeping_the_rule_closes_eighty_challengers(project, service, page):
    record(service, human("Use PostgreSQL."), *(said("I'll use MongoDB.", agent=f"a{each}") for each in range(80)))
    visit(page, project.serve(), "")
    expect(page.locator(".finding h2")).to_have_text("80 acts went against a rule")
    page.get_by_role("link", name="Show all 80").click()
    expect(page.locator(".item")).to_have_count(20)
    act(page, "Keep the rule")
    expect(page.locator(".item")).to_have_count(0)
    assert service.board("default").count(live=True) == 1


def test_adding_confirming_narrowing_and_retracting_rules(project, service, page):
    record(service, heard("instructions", "Never edit vendor/."))
    visit(page, project.serve(), "/rules?board=default")
    vendor, edits = page.locator(".rule", has_text="vendor"), ("touch vendor/a/x", "touch vendor/b/x")
    act(page, "Add a rule", claim="Be brief.")
    expect(page.locator(".rule .badge")).to_have_text(["Asks a person", "Not enforced"])
    act(page, "Confirm")
    assert [outcome(service, each) for each in edits] == ["refuse", "refuse"]
    expect(vendor).to_contain_text("Stopped 2 times")
    act(page, "Narrow", vendor, "The old rule ends", claim="Never edit vendor/a/.", scope="forbid:write=vendor/a/")
    assert [outcome(service, each) for each in edits] == ["refuse", "allow"]
    act(page, "Retract", vendor, "stops binding")
    assert outcome(service, edits[0]) == "allow"
    button(page, "Add a rule").click()
    page.get_by_label("The rule, as agents").fill("No.")
    page.get_by_label("Scope tags").fill("nonsense")
    button(page.get_by_role("dialog"), "Add a rule").click()
    expect(page.locator("dialog .error")).to_contain_text("'nonsense'")


def test_a_policy_is_rehearsed_applied_and_removed(project, service, page):
    scenes.small(service)
    visit(page, project.serve(), "/policies")
    page.get_by_role("link", name="support").click()
    expect(page.locator(".rule").first).to_contain_text("Stopped 1 time")
    text = (draft := page.get_by_label("The policy, in YAML")).input_value()
    draft.fill(text.replace("> 200", ">"))
    button(page, "Apply").click()
    expect(page.locator(".editor .error")).to_contain_text("rule 'large-refund': field 'when'")
    draft.fill(text.replace("> 200", "> 100"))
    button(page, "Rehearse").click()
    expect(page.locator(".editor")).to_contain_text("Of 2 calls, 1 would go otherwise", timeout=120_000)
    assert outcome(service, scenes.refund(150), board="conv-2") == "allow"
    act(page, "Apply")
    assert outcome(service, scenes.refund(150), board="conv-3") == "ask"
    page.get_by_role("link", name="Version 1").click()
    expect(draft).to_have_value(text)
    act(page, "Remove", warns="None of its rules")
    assert outcome(service, scenes.refund(150), board="conv-3") == "allow"


def test_a_past_moment_has_its_own_counts_and_links_keep_it(project, service, page):
    drift = record(service, *drift_story())
    visit(page, gateway := project.serve(), "board=default")
    counts = page.locator(".stat b")
    expect(counts).to_have_text(["1", "1", "1", "2"])
    expect(page.locator(".graph circle")).to_have_count(3)
    page.get_by_role("slider").fill("1")
    expect(counts).to_have_text(["0", "0", "1", "1"])
    page.locator(".graph a circle").click()
    page.get_by_role("link", name="default").click()
    expect(page.locator("output")).to_contain_text("After receipt 1 of 3")
    visit(page, gateway, "board=default&at=2026-03-01T11:30:00Z")
    expect(page.locator("output")).to_contain_text("After receipt 2 of 3")
    expect(button(page, "Add a rule")).to_have_count(0)
    visit(page, gateway, f"receipt={drift.receipt_id}")
    expect(page.locator(".hop a")).to_have_text(["the human → lead", "lead → feed", "feed"])
    expect(page.locator(".chosen .call")).to_contain_text("Write app/feed.py")
    button(page, "Verify the board").click()
    expect(page.locator(".verify")).to_contain_text("Verified 3 receipts")
    visit(page, gateway, "board=unknown")
    expect(page.locator("main")).to_contain_text("There is no board 'unknown'")
    expect(page.locator("main button")).to_have_count(0)


def test_new_turns_move_nothing_until_the_reader_asks(project, service, page):
    record(service, *drift_story())
    visit(page, project.serve(), "")
    page.get_by_label("Search findings").fill("half typed")
    (focused := button(page, "Accept once")).focus()
    place = focused.bounding_box()
    record(service, said("I'll store it in MongoDB.", agent="feed"))
    expect(page.locator(".item")).to_contain_text("2 times")
    record(service, *drift_story("other"))
    expect(button(page, "Show new activity")).to_be_visible()
    expect(focused).to_be_focused()
    assert focused.bounding_box() == place
    expect(page.get_by_label("Search findings")).to_have_value("half typed")
    button(page, "Show new activity").click()
    expect(page.locator(".finding")).to_have_count(2)


def test_new_turns_leave_the_graph_and_the_board_as_they_are(project, service, page):
    record(service, *(said("Done.", agent=f"a{each % 3}") for each in range(60)))
    visit(page, project.serve(), "board=default")
    (graph := page.locator(".graph > div")).evaluate("(graph) => { graph.scrollLeft = -500; }")
    (node := page.locator(".graph a").nth(25)).focus()
    record(service, *drift_story("another"))
    expect(page.locator("#open-count")).to_have_text("1")
    record(service, said("Done."))
    expect(button(page, "Show new activity")).to_be_visible()
    expect(node).to_be_focused()
    assert (graph.evaluate("(graph) => graph.scrollLeft"), page.locator("h1").inner_text()) == (-500, "default")


def test_the_first_action_takes_two_keys_to_reach(project, service, page):
    record(service, *drift_story())
    visit(page, project.serve(), "")
    for key in ("Tab", "Enter", "Enter"):
        page.keyboard.press(key)
    expect(page.get_by_role("dialog")).to_contain_text("Accept once")
    page.keyboard.press("Enter")
    expect(page.locator("#notice")).to_contain_text("Accepted once")
    page.keyboard.type("/mongo\n")
    expect(page.locator(".turn", has_text="Write app/feed.py")).to_be_visible()
