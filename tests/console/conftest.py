import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.processes import need

PATIENCE_MILLISECONDS = 30_000


@pytest.fixture(scope="module")
def browser():
    need("chromium")
    expect.set_options(timeout=PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def page(browser):
    """Any script error fails the test, and so does a request to a second host."""
    page, errors, hosts = browser.new_page(ignore_https_errors=True), [], set()
    page.set_default_timeout(PATIENCE_MILLISECONDS)
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("request", lambda request: hosts.add(request.url.split("/")[2]))
    yield page
    page.close()
    assert (errors, len(hosts)) == ([], 1)
