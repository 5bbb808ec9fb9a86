"""The proxy's bytes, with servers that only echo or follow a script."""

import json
import signal
import subprocess

import pytest

from tests.support.processes import BIN, Gateway, eventually, free_port
from tests.support.servers import Scripted


def call(command, **envelope):
    params = {"name": "run_command", "arguments": {"command": command}}
    return {"jsonrpc": "2.0", "method": "tools/call", "params": params, **envelope}


@pytest.fixture(autouse=True)
def _no_pushing(project):
    project.run("pin", "Never push.", "--scope", "forbid:push")


def through_cat(project, *lines, **variables):
    """`cat` sends back whatever reaches it."""
    sent = "".join((each if isinstance(each, str) else json.dumps(each)) + "\n" for each in lines)
    return project.run("proxy", "--", "cat", stdin=sent, **variables).stdout.splitlines()


def test_all_but_a_stopped_call_passes_byte_for_byte_and_in_order(project):
    lines = [
        '{ "method":"x/new",  "n": 1.10, "big": 123456789012345678901234567890, "s": "\\u00e9"}',
        json.dumps(call("ls", id=1, unknown=True)),
        '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":1}}',
        '[{"method":"ping","id":2}]',
        "",
    ]
    assert through_cat(project, *lines) == lines
    assert "no result came back: run_command" in project.receipts()[-1]["excerpt"]


def test_no_form_of_a_stopped_call_reaches_the_server(project):
    push, as_text = call("git push", id=1), call("", id=4)
    as_text["params"]["arguments"] = json.dumps(push["params"]["arguments"])
    cut_short = json.dumps(push)[:-1]
    sent = [push, call("git push"), [call("git push", id="1"), call("ls", id=3)], cut_short, as_text]
    heard = [json.loads(each) for each in through_cat(project, *sent)]
    assert [each for each in heard if "method" in each] == [call("ls", id=3)]
    assert [each["id"] for each in heard if each.get("result", {}).get("isError")] == [1, "1", 4]
    assert [each["error"]["code"] for each in heard if "error" in each] == [-32700]


def test_the_server_gives_the_exit_status_and_does_not_get_the_token(project):
    done = project.run("proxy", "sh", "-c", 'echo "[$SCOREKEEPER_TOKEN]"; exit 7', status=7, TOKEN="t" * 32)
    assert done.stdout == "[]\n"
    assert "cannot start the server no-such" in project.run("proxy", "--", "no-such", status=2).stderr
    assert "either" in project.run("proxy", status=2).stderr


def test_over_http_headers_and_refusals_pass_and_other_origins_do_not(project):
    stream = ': hello\r\n\r\nid: 7\r\ndata: {"jsonrpc": "2.0", "id": 1,\r\ndata: "result": {"content": []}}\r\n\r\n'

    def script(request):
        is_known = request.headers["Authorization"] == "Bearer right"
        return (200, stream, {"X-Own": "1"}) if is_known else (401, {}, {"WWW-Authenticate": "Bearer"})

    proxy = Gateway(f"http://127.0.0.1:{(port := free_port())}", "right")
    with Scripted(script) as server:
        process = project.start("proxy", "--upstream", server.url + "/api?key=1", "--port", port)
        eventually(lambda: "Serving on" in process.log.read_text())
        with proxy.open("/mcp", call("ls", id=1), headers={"Scorekeeper-Agent": "billing"}) as response:
            assert (response.read().decode(), response.headers["X-Own"]) == (stream, "1")
        with proxy.open("/mcp", call("ls", id=1), token="wrong") as response:
            assert (response.status, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert proxy("/mcp", call("git push", id=1))["result"]["isError"]
        assert proxy.request("/mcp", [call("git push", id=1)])[0] == 400
        assert proxy.request("/mcp", call("ls", id=1), headers={"Origin": "http://site.test"})[0] == 403
        assert [each.path for each in server.requests] == ["/api?key=1"] * 2
    assert proxy.request("/mcp", call("ls", id=1))[0] == 502
    calls = [(receipt["agent"], each["failed"]) for receipt in project.receipts() for each in receipt["calls"]]
    assert calls == [("billing", False), ("mcp", True), ("mcp", True)]


def test_with_a_gateway_it_records_there_and_rides_out_an_outage(project):
    gateway = project.serve()
    remote = {"URL": gateway.url, "HOME": project.folder / "elsewhere", "RETRY_SECONDS": 1}
    result = {"jsonrpc": "2.0", "id": 1, "result": {"content": []}}  # `cat` gives it back as the server's.

    def is_stopped(command):
        return "isError" in through_cat(project, call(command, id=1), result, **remote)[0]

    assert [is_stopped("ls"), is_stopped("git push")] == [False, True]
    gateway.process.terminate()
    gateway.process.wait(30)
    assert [is_stopped("pwd"), is_stopped("git push")] == [False, True]
    project.serve(int(gateway.url.rpartition(":")[2]))

    def recorded():
        is_stopped("ls")
        return [each["summary"] for receipt in project.receipts() for each in receipt["calls"]]

    eventually(lambda: "pwd" in str(recorded()))


def test_a_signal_reaches_the_server_and_the_proxy_ends_with_it(project):
    command = [BIN / "scorekeeper", "proxy", "--", "sh", "-c", "echo ready; exec sleep 600"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=project.environment) as proxy:
        assert proxy.stdout.readline() == b"ready\n"
        proxy.terminate()
        assert proxy.wait(30) == 128 + signal.SIGTERM
