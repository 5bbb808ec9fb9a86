"""What a person does in the console."""

from playwright.sync_api import expect


def visit(page, gateway, place):
    """It returns once the view is drawn."""
    page.goto(f"{gateway.url}/#{place}")
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("main")).to_have_attribute("aria-busy", "false")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def act(page, name, within=None, warns=None, **fields):
    """Press a button, and confirm. `warns` is a part of the warning that it must give; with none it must give none."""
    button(within or page, name).click()
    dialog = page.get_by_role("dialog")
    for field, value in fields.items():
        dialog.locator(f"[name={field}]").fill(value)
    expect(dialog.locator(".warning")).to_contain_text([warns]) if warns else expect(dialog).to_be_visible()
    assert dialog.locator(".warning").count() == bool(warns)
    page.evaluate("document.getElementById('notice').replaceChildren()")
    dialog.locator(".actions button").last.click()
    expect(page.locator("#notice")).not_to_be_empty()


def sign_in(page, token):
    page.get_by_label("Token").fill(token)
    button(page, "Sign in").click()
