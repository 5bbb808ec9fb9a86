"""Every view on a small fleet and a large one, on a desktop and a phone."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from scorekeeper.projections import audit
from tests.console import scenes
from tests.console.kit import button, visit
from tests.support import npm
from tests.support.processes import Project
from tests.support.turns import human, outcome, record, said

pytestmark = [pytest.mark.integration, pytest.mark.xdist_group("console")]

DESKTOP, PHONE = {"width": 1280, "height": 800}, {"width": 390, "height": 800}
FAILURES = ("Not found", "This cannot be shown")
HTML = '<img src=x onerror="document.title=1"><b>&amp;#?'
NARROW_TEXT = """[...document.querySelectorAll("main td, main p")].filter((each) => {
    const { width } = each.getBoundingClientRect();
    return width > 0 && width < 60 && each.textContent.length > 12;
}).map((each) => each.textContent)"""


def places(board, receipt):
    return [
        *(f"/inbox?status={each}" for each in ("open", "recorded", "settled")),
        *(f"/{each}" for each in ("boards", "policies", "policy?name=support", "fleet", "search?q=never")),
        *(f"/{each}?board={board}" for each in ("board", "rules", "agents")),
        f"receipt={receipt.receipt_id}",
    ]


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("large")) as project, project.service() as service:
        scenes.small(service)
        last = scenes.large(service)
        yield project.serve(), service, last


@pytest.mark.parametrize(("size", "scheme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_axe_finds_nothing_in_any_view_or_in_a_dialog(project, service, page, size, scheme):
    page.add_init_script(path=npm.installed("axe-core", "4.14.1") / "axe-core/axe.min.js")
    page.set_viewport_size(size)
    page.emulate_media(color_scheme=scheme)
    gateway, found = project.serve(), {}

    def check(name):
        violations = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
        found.update({(name, each["id"]): each["nodes"][0]["html"] for each in violations})

    visit(page, gateway, "")
    check("empty")
    for place in places("shop", scenes.small(service)):
        visit(page, gateway, place)
        assert page.locator("h1").inner_text() not in FAILURES
        check(place)
    button(page, "Make this the rule").click()
    check("dialog")
    assert found == {}


def test_on_a_large_board_every_view_is_short_and_fits_a_phone(large, page):
    gateway, _, last = large
    for place in places("big", last):
        visit(page, gateway, place)
        assert page.locator("h1").inner_text() not in FAILURES
        for size, tallest in ((DESKTOP, 4000), (PHONE, 7000)):
            page.set_viewport_size(size)
            width, height = page.evaluate("[document.documentElement.scrollWidth, document.body.scrollHeight]")
            assert (width, height < tallest, page.evaluate(NARROW_TEXT)) == (size["width"], True, []), place


def test_on_a_large_board_nothing_is_left_out_in_silence(large, page):
    gateway, service, last = large
    visit(page, gateway, "/rules?board=big&page=12")
    expect(page.locator(".rule").last).to_contain_text("archive0/")
    expect(page.locator(".pager")).to_contain_text("320 rules in all")
    [audited] = (each for each in audit.report(service.views, lambda *_: "")["boards"] if each["board"] == "big")
    expect(page.locator(".stat b")).to_have_text(["100", str(len(audited["findings"])), "320", "41"])
    visit(page, gateway, "/agents?board=big&page=1")
    expect(page.locator("tbody tr")).to_have_count(16)
    visit(page, gateway, "/inbox?board=big&kind=claim")
    page.get_by_role("link", name="Show all 40").click()
    expect(page.locator(".item .meta b")).to_have_text([f"a{each}" for each in range(39, 19, -1)])
    visit(page, gateway, f"receipt={last.receipt_id}")
    expect(page.locator(".hop").first).to_be_in_viewport()
    expect(page.locator(".hop").first).to_contain_text("[cut: a receipt keeps 160 characters]")
    page.get_by_text("24 more hops").click()
    expect(page.get_by_role("link", name="a14 → a15")).to_be_visible()
    button(page, "Verify the board").click()
    expect(page.locator(".verify")).to_contain_text("Verified 5,000 receipts", timeout=120_000)


def test_users_text_stays_text_in_every_view(project, service, page):
    where = {"board": HTML, "agent": HTML}
    scenes.apply(service, {"name": "support", "boards": HTML, "rules": [{"id": "a", "claim": HTML, "tool": "refund"}]})
    order, drift = human("Never push. Use PostgreSQL.", **where), said(f"I'll use MongoDB. {HTML}", **where)
    last, gateway = record(service, order, drift, order, drift), project.serve()
    outcome(service, "git push", **where)
    for place in places(quote(HTML), last):
        visit(page, gateway, place)
        expect(page.locator("main")).to_contain_text(HTML)
        assert (page.locator("img").count(), page.title().endswith("scorekeeper")) == (0, True), place
