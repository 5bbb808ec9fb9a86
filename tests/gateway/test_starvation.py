"""Nothing that other requests do, even with the gate's own token, keeps the gate from answering."""

import resource
import socket
import sqlite3
from contextlib import ExitStack, closing
from urllib.parse import urlsplit

import pytest

from scorekeeper.services.gateway.guards import MAX_IN_FLIGHT
from tests.support.processes import eventually
from tests.support.turns import human, pin

TOKEN = "one-token-for-all"


@pytest.fixture
def gateway(project):
    resource.setrlimit(resource.RLIMIT_NOFILE, (4096, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))
    gateway = project.serve(TOKEN=TOKEN, RATE_LIMIT=10**6)
    gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
    return gateway


@pytest.fixture
def crowd(gateway):
    """Sends a request on more connections than there are slots, and leaves them all open."""
    address = urlsplit(gateway.url)
    with ExitStack() as stack:

        def send(line, body="", length=None):
            head = f"Host: {address.netloc}\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length or len(body)}"
            for _ in range(MAX_IN_FLIGHT + 20):
                connection = stack.enter_context(socket.create_connection((address.hostname, address.port)))
                connection.sendall(f"{line} HTTP/1.1\r\n{head}\r\n\r\n{body}".encode())

        yield send


def test_open_streams_and_stalled_bodies_hold_up_neither_the_gate_nor_the_humans_next_word(gateway, crowd):
    crowd("GET /v1/events")
    eventually(lambda: gateway.request("/v1/events?follow=false")[0] == 429)
    for path in ("/v1/turns", "/v1/boards/default/gate", "/v1/traces"):
        crowd(f"POST {path}", "{", length=1000)
    assert [gateway.gate(each)["decision"] for each in ("git push", "git commit")] == ["deny", "allow"]
    gateway("/v1/turns", human("Never commit."))
    assert gateway.gate("git commit")["decision"] == "deny"


@pytest.mark.slow
def test_a_log_that_another_program_has_locked_shows_in_health_and_does_not_hold_up_the_gate(project):
    gateway = project.serve(GATE_SECONDS=1)
    gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
    with closing(sqlite3.connect(project.home / "log.db", isolation_level=None)) as other_program:
        other_program.execute("BEGIN IMMEDIATE")
        assert gateway.gate("git push")["decision"] == "deny"
        eventually(lambda: "has not caught up" in gateway.trouble())
        assert [gateway.gate(each)["decision"] for each in ("git push", "ls")] == ["deny", "allow"]
    eventually(lambda: len(gateway("/v1/boards/default/receipts")["receipts"]) == 3 and not gateway.trouble())
