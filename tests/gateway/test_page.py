"""The web page, in headless Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from scorekeeper.services.config.tokens import Tokens
from tests.support.processes import need
from tests.support.turns import drift_story, human, record, said

pytestmark = pytest.mark.integration
HTML = '<img src=x onerror="document.title=1"><script>document.title=1</script>'


@pytest.fixture
def page():
    need("chromium")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_default_timeout(20_000)
        expect.set_options(timeout=20_000)
        page.on("dialog", lambda dialog: dialog.accept())
        yield page


def test_live_updates_time_travel_shared_links_and_settling_a_conflict(project, service, page):
    gateway, asked = project.serve(), []
    page.on("request", lambda request: asked.append(request.url))
    page.goto(gateway.url)
    expect(page.locator("#title")).to_have_text("No receipts yet")
    drift = record(service, *drift_story())
    expect(page.locator(".pair q")).to_have_text(["Use PostgreSQL as the database.", "I'll store it in MongoDB."])
    expect(page.locator("#graph circle")).to_have_count(3)
    expect(page.locator(".standing")).to_have_text([each.standing for each in service.board("default").commitments()])
    page.locator("#slider").fill("1")
    expect(page.locator(".pair")).to_have_count(0)
    page.goto(f"{gateway.url}/#receipt={drift.receipt_id}")
    expect(page.locator("#detail")).to_contain_text("human → lead Use PostgreSQL")
    page.locator(".challenger button").click()
    expect(page.locator(".pair")).to_have_count(0)
    page.get_by_role("button", name="Retract").click()
    expect(page.locator("tr.ended")).to_have_count(2)
    assert all(url.startswith(gateway.url) for url in asked)


def test_html_stays_text_and_a_reader_gets_no_buttons(project, service, page):
    record(service, human("Use PostgreSQL.", board=HTML))
    drift = record(service, said(f"I'll use MongoDB, see {HTML}", board=HTML, agent=HTML))
    token = Tokens(project.settings()).create("wall", "reader")
    page.goto(f"{project.serve().url}/#receipt={drift.receipt_id}")
    page.get_by_label("Token").fill(token)
    page.get_by_role("button", name="Sign in").click()
    for part in ("#title", "#boards", "#agents", ".challenger", "#detail", "#commitments"):
        expect(page.locator(part)).to_contain_text(HTML)
    assert (page.locator("main img, main script, main button").count(), page.title()) == (0, "scorekeeper")
