"""Signing in and out, a gateway that fails, and a fleet behind a proxy with TLS."""

import signal
import socket
from contextlib import suppress

import pytest
from playwright.sync_api import expect

from tests.console.kit import act, button, sign_in, visit
from tests.support import kafka
from tests.support.processes import eventually, free_port, need
from tests.support.tokens import Tokens
from tests.support.turns import drift_story, record

pytestmark = pytest.mark.integration

TOKEN = "an-operators-token-for-this-test"
NGINX = """
daemon off; master_process off; pid nginx.pid; events {}
http {
    access_log off;
    client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
    server {
        listen 127.0.0.1:%d ssl; ssl_certificate proxy.pem; ssl_certificate_key proxy.pem;
        location /keeper/ { proxy_pass %s/; proxy_set_header Host $http_host; }
    }
}
"""


def test_wrong_quoted_and_revoked_tokens_and_signing_out(project, service, page):
    record(service, *drift_story())
    token = (tokens := Tokens(project.settings())).create("wall", "reader")
    visit(page, project.serve(), "board=default")
    for wrong, message in (("wrong", "does not know that token"), ("sk“f", "That is not a token")):
        sign_in(page, wrong)
        expect(page.locator("#sign-in-error")).to_contain_text(message)
    sign_in(page, f" “{token}” ")
    expect(page.locator(".finding")).to_be_visible()
    expect(page.locator(".finding button")).to_have_count(0)
    expect(page.locator(".turn-head").first).to_contain_text("via local:")
    button(page, "Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in")
    sign_in(page, token)
    expect(page.locator("#session")).to_contain_text("Live wall · reader")
    tokens.revoke("wall")
    expect(page.locator("#sign-in-error")).to_contain_text("no longer valid")
    expect(page.locator("#connection")).to_have_text("Signed out")


def test_a_hung_or_stopped_gateway_does_not_read_as_live(project, page):
    visit(page, gateway := project.serve(), "")
    for sent, state, trouble in (
        (signal.SIGSTOP, "Offline", "did not answer"),
        (signal.SIGCONT, "Live", ""),
        (signal.SIGTERM, "Offline", "cannot be reached"),
    ):
        gateway.process.send_signal(sent)
        expect(page.locator("#connection")).to_have_text(state)
        expect(page.locator("#trouble")).to_contain_text(trouble)


@pytest.mark.kafka
def test_on_kafka_behind_a_proxy_with_tls_and_a_prefix(fleet, project, board, page):
    need("nginx")
    gateway, port = fleet.serve(TOKEN=TOKEN), free_port()
    project.write("proxy.pem", kafka.self_signed())
    config = project.write("nginx.conf", NGINX % (port, gateway.url))
    project.start("-p", project.folder, "-c", config, "-e", "stderr", program="nginx")

    def listens():
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
            return True

    eventually(listens)
    gateway("/v1/turns?wait=true", drift_story(board))
    page.goto(f"https://127.0.0.1:{port}/keeper/#/inbox?board={board}&q=mongodb")
    sign_in(page, TOKEN)
    page.get_by_role("link", name="Investigate").click()
    expect(page.locator("main")).to_contain_text("Its signature and its place in the chain hold")
    act(page, "Keep the rule")
    expect(page.locator(".closing")).to_contain_text("The rule was kept by operator")
    gateway.process.terminate()
    expect(page.locator("#trouble")).to_contain_text("502")
