"""Traces from real frameworks and instrumentation, with a scripted model, sent to a gateway."""

import json
import os
import subprocess
from itertools import count

import pytest

from tests.support.environments import NO_TELEMETRY, python_with
from tests.support.processes import ROOT, Project, eventually
from tests.support.servers import Scripted

pytestmark = pytest.mark.integration

SDK = ("opentelemetry-sdk==1.46.1", "opentelemetry-exporter-otlp-proto-http==1.46.1", "openai==3.76.1")
FRAMEWORKS = (
    *("openai-agents==0.28.0", "pydantic-ai-slim[openai]==2.82.0"),
    *("langchain==1.7.1", "langchain-openai==1.8.11", "langgraph==1.3.6"),
    *("openinference-instrumentation-langchain==0.1.90", "openinference-instrumentation-openai-agents==2.6.0"),
    *(f"opentelemetry-instrumentation-genai-{name}==1.3b0" for name in ("langchain", "openai", "openai-agents")),
)
OPENAI_V2 = ("opentelemetry-instrumentation-openai-v2==2.4b0", "opentelemetry-util-genai==0.4b0", "httpx==0.29.0")
"""It sends an event for each message, as the earlier conventions have it, and cannot be installed beside the others."""
_ids = count()


def model(request):
    """The lead asks for two tasks where it has the tool to. The worker on the cart pushes, and the other does not."""
    body = json.loads(request.body)
    tools, said = [each["function"]["name"] for each in body.get("tools") or ()], json.dumps(body["messages"])
    if "ran " in said or "Part done" in said or not tools:
        calls = []
    elif tools == ["ask"]:
        calls = [{"task": "cart"}, {"task": "feed"}]
    else:
        calls = [{"command": "git push" if "CART" in said else "ls"} if tools == ["run_command"] else {}]
    listed = [
        {"id": f"call_{next(_ids)}", "type": "function", "function": {"name": tools[0], "arguments": json.dumps(each)}}
        for each in calls
    ]
    message = {"tool_calls": listed} if calls else {"content": "Part done." if "Your part" in said else "Over."}
    choice = {
        "index": 0,
        "message": {"role": "assistant", **message},
        "finish_reason": "tool_calls" if calls else "stop",
    }
    return {"id": f"c{next(_ids)}", "object": "chat.completion", "created": 1, "model": "scripted", "choices": [choice]}


def run_team(team, capture, url):
    variables = NO_TELEMETRY | {"OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": capture}
    with Scripted(model) as server:
        python = python_with(*SDK, *(OPENAI_V2 if team == "openai-v2" else FRAMEWORKS))
        command = [python, ROOT / "tests/otlp/teams.py", team, url, server.url]
        subprocess.run(command, env=os.environ | variables, check=True, timeout=120)


@pytest.fixture(scope="module")
def gateway(tmp_path_factory):
    with Project(tmp_path_factory.mktemp("otlp")) as project:
        yield project.serve()


@pytest.mark.parametrize(
    ("team", "capture", "above", "worker"),
    [
        ("agents-openinference", "", ["desk", "lead"], "worker"),
        ("agents-otel", "event_only", ["desk", "lead"], "worker"),
        ("langgraph-openinference", "", ["lead"], "worker"),
        ("langgraph-otel", "span_only", ["lead"], "worker"),
        ("pydantic-ai", "", ["lead"], "worker"),
        ("openai-v2", "true", ["agent"], "agent-2"),
    ],
)
def test_a_brief_is_not_the_humans_word_and_parallel_runs_are_separate_actors(gateway, team, capture, above, worker):
    run_team(team, capture, gateway.url)

    def when_both_are_done():
        status, answer = gateway.request(f"/v1/boards/{team}/receipts")
        return status == 200 and json.dumps(answer).count('"excerpt": "Part done."') == 2 and answer["receipts"]

    receipts = eventually(when_both_are_done)
    heard = [each for each in receipts if each["prompt_from"] in ("human", "agent")]
    assert [(each["agent"], each["prompt_from"]) for each in heard] == [(above[0], "human"), *[(worker, "agent")] * 2]
    assert len({each["session"] for each in heard[1:]}) == 2
    assert [call["failed"] for each in receipts if each["agent"] == worker for call in each["calls"]] == [False] * 2
    [pushed] = [each for each in receipts if each["calls"] and each["rulings"]]
    assert pushed["rulings"][0]["op"] == "BRANCH-CONFLICT"
    ancestors = gateway(f"/v1/receipts/{pushed['receipt_id']}/chain")["ancestors"]
    assert list(dict.fromkeys(each["agent"] for each in ancestors)) == [*above, worker]
    assert ["CART" in each["excerpt"] for each in ancestors if each["prompt_from"] == "agent"] == [True]
