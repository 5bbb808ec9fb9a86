"""Settling findings, and the reads that the console is built on."""

from contextlib import closing

import pytest

from scorekeeper.events.errors import BadInput, NotFound, TooLarge
from scorekeeper.projections import audit
from scorekeeper.services.client.transport import open_transport
from tests.support.tokens import Tokens
from tests.support.turns import MONGO, bash, drift_story, edit, heard, human, lively, outcome, record, said

REFUNDS = {
    "boards": "conv-*",
    "rules": [
        {"id": "large", "claim": "A manager signs.", "tool": "refund", "when": "args.amount > 200", "then": "ask"},
        {"id": "daily", "tool": "refund", "budget": {"amount": "args.amount", "limit": 1000, "per": "day"}},
    ],
}


@pytest.fixture
def call(project, service):
    with closing(open_transport(project.settings())) as transport:
        yield lambda operation, body=None, **named: transport.call(
            operation, body, **{name: str(value) for name, value in named.items()}
        )


def refund(amount):
    return {"name": "refund", "input": {"amount": amount}}


def challenger(receipt):
    return receipt.rulings[0].commitment_id


@pytest.mark.parametrize(
    ("order", "act", "again"),
    [
        ("Never commit. Never push.", bash("git commit -m x && git push"), ["git commit -m y", "git push"]),
        ("Never edit vendor/.", edit("vendor/a.py"), [edit("vendor/a.py"), edit("vendor/b.py")]),
    ],
)
def test_keeping_an_act_accepts_that_act_alone(project, service, call, order, act, again):
    project.run("resolve", "--keep", challenger(record(service, human(order), said("Done.", tools=[act]))))
    assert {each.status for each in service.board("default").commitments(live_only=True)} == {"active"}
    assert [outcome(service, each) for each in again] == ["refuse", "refuse"]
    assert [each["closing"]["outcome"] for each in call("inbox_items", status="settled")["items"]] == ["accepted"]


@pytest.mark.parametrize(("flags", "mongo"), [((), "allow"), (("--once",), "refuse")])
def test_keeping_a_choice_ends_only_the_choice_that_it_contradicts(project, service, flags, mongo):
    both = bash("pip install pymongo && git push")
    drift = record(service, human("Use PostgreSQL. Never push."), said("Done.", tools=[both]))
    assert len(drift.rulings[0].against) == 2
    project.run("resolve", "--keep", challenger(drift), *flags)
    assert (outcome(service, MONGO), outcome(service, "git push")) == (mongo, "refuse")


def test_it_says_who_settled_and_whose_words_were_kept(project, service):
    token, drift = Tokens(project.settings()).create("on-call", "operator"), record(service, *drift_story())
    gateway = project.serve()
    settled = gateway("/v1/boards/default/resolve", {"keep": challenger(drift)}, token=token)
    [rule] = gateway("/v1/boards/default/rules", token=token)["rules"]
    assert rule["source"] == "agent feed, kept by on-call"
    assert rule["commitment"]["settled"] == {
        "by": "on-call",
        "at": settled["time"],
        "receipt_id": settled["receipt_id"],
    }
    [item] = gateway("/v1/inbox/items?status=settled", token=token)["items"]
    assert (item["closing"]["by"], item["closing"]["outcome"]) == ("on-call", "adopted")
    assert "(on-call, 20" in project.run("report").stdout


def test_groups_are_ranked_filtered_and_paged_and_eighty_challengers_close(service, call):
    rule = challenger(record(service, human("Use PostgreSQL.")))
    record(service, *(said("I'll use MongoDB.", agent=f"a{number}") for number in range(80)))
    for number in range(12):
        record(service, *drift_story(f"b{number}"))
    record(service, heard("instructions", "Never stash.", board="b0"), said("All tests pass.", board="b1"))
    assert (outcome(service, "git stash", board="b0"), outcome(service, MONGO)) == ("ask", "refuse")
    first, second = call("inbox"), call("inbox", page=1)
    groups = [(each["kind"], each["size"]) for each in first["groups"] + second["groups"]]
    assert groups == [("ask", 1), ("conflict", 80), *[("conflict", 1)] * 12, ("claim", 1)]
    assert (first["more"], second["more"], first["totals"]) == (True, False, {"ask": 1, "conflict": 92, "claim": 1})
    assert call("inbox", board="b1")["totals"] == {"ask": 0, "conflict": 1, "claim": 1}
    assert [each["size"] for each in call("inbox", agent="a7")["groups"]] == [1]
    assert [each["kind"] for each in call("inbox", status="recorded")["groups"]] == ["denial"]
    pages = [call("inbox_items", subject=rule, page=page)["items"] for page in range(5)]
    assert len({each["agent"] for page in pages for each in page}) == 80
    call("resolve", {"keep": rule}, board="default")
    assert call("status")["open"] == 14
    assert {each["closing"]["outcome"] for each in call("inbox_items", status="settled")["items"]} == {"rule kept"}


@pytest.mark.usefixtures("each_database")
def test_an_ask_leaves_the_inbox_when_it_leaves_the_approvals(service, call):
    call("apply_policy", REFUNDS, name="support")
    rule = challenger(record(service, heard("instructions", "Never stash.")))
    for number in (1, 2, 2, 3):
        outcome(service, refund(300), board=f"conv-{number}")
    outcome(service, "git stash")
    steps = [
        lambda: None,
        lambda: call("answer_ask", {"approve": False}, id=call("approvals")["approvals"][0]["id"]),
        lambda: call("confirm", {}, board="default", id=rule),
        lambda: call("remove_policy", name="support"),
    ]
    seen = []
    for step in steps:
        step()
        seen.append({each["approval"]["id"] for each in call("inbox_items")["items"]})
        assert seen[-1] == {each["id"] for each in call("approvals")["approvals"]}
    assert (len(seen[0]), len(seen[1]), len(seen[-1])) == (4, 3, 0)


def test_counts_agree_with_the_audit_and_a_past_moment_has_its_own(service, call):
    turns, then = list(lively(240, prefix="b")), []
    for start in (0, 120):
        record(service, *turns[start : start + 120])
        then.append(call("summary", board="b0"))
    [audited] = audit.report(service.views, lambda *_: "")["boards"]
    [listed] = call("fleet_boards")["boards"]
    by_day = sum(each["findings"] for each in call("fleet")["days"])
    assert len(audited["findings"]) == then[1]["findings"] == listed["findings"] == by_day > then[0]["findings"] > 0
    assert then[1]["open"] == listed["open"] == call("status")["open"]
    for at in (120, then[0]["time"]):
        assert call("summary", board="b0", at=at) == then[0] | {"head": 240}
    with pytest.raises(NotFound, match="no board 'other'"):
        call("summary", board="other")


@pytest.mark.usefixtures("each_database")
def test_search_finds_words_their_starts_and_a_broken_rule(service, call):
    record(service, *drift_story(), said('We "quote" AND (nest) NEAR* café.', board="other"))

    def found(q, **filters):
        return [each["sequence"] for each in call("search", q=q, **filters)["receipts"]]

    assert (found("postgresql"), found("Postgre"), found("postgresql", agent="lead")) == ([3, 1], [3, 1], [1])
    assert (found('"quote AND (nest NEAR* cafe'), found("quote", board="default"), found("-")) == ([1], [], [])
    assert [each["agent"] for each in call("inbox_items", q="app/feed.py")["items"]] == ["feed"]
    record(service, said("More on PostgreSQL."))
    service.replay()
    assert sorted(found("postgresql")) == [1, 3, 4]
    with pytest.raises(TooLarge, match="500 characters"):
        found("x" * 501)
    with pytest.raises(BadInput, match="'kind' must be one of"):
        call("inbox", kind="other")


@pytest.mark.usefixtures("each_database")
def test_rules_say_how_often_they_fired_and_budgets_how_much_is_used(service, call):
    call("apply_policy", REFUNDS, name="support")
    outcomes = [outcome(service, refund(amount), board=f"conv-{amount}") for amount in (150, 50.5, 300, 400)]
    assert outcomes == ["allow", "allow", "ask", "ask"]
    assert [each["fired"] for each in call("policy_versions", name="support")["rules"]] == [{"DENY": 2}, {}]
    assert [each["fired"] for each in call("rules", board="conv-300", q="manager")["rules"]] == [{"DENY": 1}]
    assert [(each["rule"], each["used"]) for each in call("fleet")["budgets"]] == [("daily", 200.5)]


def test_verification_stops_at_an_altered_receipt(service, call):
    record(service, *drift_story())
    assert call("verification", board="default") == {"reached": 3, "head": 3, "fault": None, "halted": None}
    stored = service.views.history.stored_at("default", 2)
    service.views.cache.execute("UPDATE receipts SET stored = ? WHERE id = 2", (stored.replace(b"Build", b"Erase"),))
    for after in (0, 1, 2):
        checked = call("verification", board="default", after=after, limit=2)
        assert (checked["reached"], bool(checked["fault"])) == (max(after, 1), True)
