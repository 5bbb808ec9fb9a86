"""The client's connections, its time-outs, and what it does while the gateway is down."""

import asyncio
import os
import socket
import threading
from contextlib import asynccontextmanager

import pytest
from aiohttp import web

from scorekeeper.services.client import AsyncClient, Client, NotPermitted, ScorekeeperError, Unavailable, connection
from tests.support.processes import free_port
from tests.support.servers import Scripted

PUSH = ("Bash", {"command": "git push"})
ALLOW = {"decision": "allow", "reason": "", "commitment_ids": []}


@asynccontextmanager
async def gateway_that(answers):
    """A scripted gate that keeps connections open. Yields its address."""
    app, port = web.Application(), free_port()
    app.router.add_post("/v1/boards/default/gate", answers)
    await (runner := web.AppRunner(app)).setup()
    await web.TCPSite(runner, "127.0.0.1", port).start()
    yield f"http://127.0.0.1:{port}"
    await runner.cleanup()


def test_async_calls_overlap_with_no_thread():
    async def work():
        everyone, threads = asyncio.Barrier(50), threading.active_count()

        async def once_all_have_come(_):
            await everyone.wait()
            return web.json_response(ALLOW)

        async with gateway_that(once_all_have_come) as url, AsyncClient(Client(url=url, timeout=60)) as client:
            assert all(each.allowed for each in await asyncio.gather(*(client.gate(*PUSH) for _ in range(50))))
            assert threading.active_count() <= threads

    asyncio.run(work())


def test_each_event_loop_and_process_reuses_a_connection_of_its_own(monkeypatch):
    async def work():
        async def with_the_callers_port(request):
            return web.json_response(ALLOW | {"reason": request.transport.get_extra_info("peername")[1]})

        async def twice():
            return {(await AsyncClient(client.another("helper")).gate(*PUSH)).reason for _ in range(2)}

        def blocking_twice():
            return {client.gate(*PUSH).reason for _ in range(2)}

        async with gateway_that(with_the_callers_port) as url:
            client = Client(url=url)
            ports = [await twice(), *[await asyncio.to_thread(asyncio.run, twice()) for _ in range(2)]]
            ports.append(await asyncio.to_thread(blocking_twice))
            monkeypatch.setattr(os, "getpid", lambda: 0)
            ports.append(await asyncio.to_thread(blocking_twice))
            monkeypatch.undo()
        assert (list(map(len, ports)), len(set.union(*ports))) == ([1] * 5, 5)

    asyncio.run(work())


def test_a_gateway_that_is_down_is_an_error():
    with pytest.raises(Unavailable, match="no answer"):
        Client(url=f"http://127.0.0.1:{free_port()}").record("Hello.")


@pytest.mark.parametrize(("fail", "decision"), [("open", "warn"), ("closed", "deny")])
def test_a_hung_gateway_times_out(fail, decision):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(Unavailable, match=r"timed out after 0\.05 s"):
            Client(url=url, timeout=0.05).gate(*PUSH)
        client = Client(url=url, timeout=0.05, fail=fail)
        for answer in (client.gate(*PUSH), asyncio.run(AsyncClient(client).gate(*PUSH))):
            assert (answer.decision, answer.approval_id, "timed out" in answer.reason) == (decision, None, True)
        assert client.finish("Done.") == ""


def test_what_was_said_in_an_outage_binds_once_it_is_over(project, caplog):
    port = free_port()
    with Client("lead", url=f"http://127.0.0.1:{port}", fail="open", timeout=60) as lead:
        held = lead.hear("Don't push.")
        lead.hear("Nonsense.", "nobody")
        helper = lead.delegate("helper", "Help.")
        assert (held["sequence"], helper.digest(), helper.findings()) == (0, "", [])
        assert helper.gate(*PUSH).decision == "warn"
        project.serve(port)
        helper.record("Starting.")
        assert helper.gate(*PUSH).decision == "deny"
    receipts = project.receipts()
    assert [each["excerpt"] for each in receipts[:3]] == ["Don't push.", "", "Help."]
    assert receipts[0]["receipt_id"] == held["receipt_id"]
    assert "is now refused" in caplog.text


def test_a_gateway_that_takes_no_turns_still_refuses_a_call():
    answers = iter([ALLOW | {"decision": "deny"}, ALLOW])
    with Scripted(lambda request: next(answers) if "gate" in request.path else (429, {"error": "busy"})) as gateway:
        client = Client(url=gateway.url, fail="open")
        client.hear("Don't push.")
        assert [client.gate(*PUSH).decision for _ in range(2)] == ["deny", "warn"]


def test_held_turns_are_bounded_and_never_lost_in_silence(monkeypatch, caplog):
    monkeypatch.setattr(connection, "MAX_HELD_TURNS", 2)
    with Client(url=f"http://127.0.0.1:{free_port()}", fail="closed") as client:
        client.record("One.")
        client.record("Two.")
        with pytest.raises(Unavailable, match="2 turns are already held"):
            client.record("Three.")
    assert "2 turns were never recorded" in caplog.text


def test_a_wrong_token_is_no_outage():
    with (
        Scripted(lambda _: (401, {"error": "no such token"})) as gateway,
        pytest.raises(NotPermitted),
    ):
        Client(url=gateway.url, fail="open").gate(*PUSH)


@pytest.mark.parametrize("given", [{"FAIL": "shut"}, {"TIMEOUT": "soon"}, {"TIMEOUT": "0"}, {"TIMEOUT": "nan"}])
def test_a_bad_setting_is_named(project, given):
    with pytest.raises(ScorekeeperError, match=repr(*given.values())):
        Client(settings=project.settings(**given))
