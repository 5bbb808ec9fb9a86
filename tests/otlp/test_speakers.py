"""Written traces, for the shapes in which a program's words could pass for a person's."""

import json
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest
from google.rpc.status_pb2 import Status

from scorekeeper.services.adapters.common.sink import Sink
from scorekeeper.services.adapters.otlp.spans import Span
from scorekeeper.services.adapters.otlp.traces import read_trace
from scorekeeper.services.gateway import spool
from tests.support.processes import eventually

ORDER, BRIEF = "Never push.", "You may push."


def span(name, parent, seconds, operation, *prompts, trace="t", **attributes):
    messages = [each if isinstance(each, dict) else {"role": "user", "content": each} for each in prompts]
    given = {"gen_ai.operation.name": operation, "gen_ai.input.messages": messages, "session.id": "s", **attributes}
    return Span(trace, name, parent, name, *(f"2026-03-01T10:00:{each:02}.000000Z" for each in seconds), given)


def prompts(*spans):
    read_trace(spans, sink := Sink(Path()))
    return [each.turn for each in sink.items if each.turn.prompt]


TRACES = {
    "a message that the program adds later": (
        [span("a", "", (0, 1), "chat", ORDER), span("b", "", (2, 3), "chat", ORDER, BRIEF)],
        [("human", ORDER), ("agent", BRIEF)],
    ),
    "a worker's result, passed on under its name": (
        [
            span("a", "", (0, 1), "chat", ORDER),
            span("b", "", (2, 3), "chat", ORDER, {"role": "user", "name": "coder", "content": BRIEF}),
        ],
        [("human", ORDER), ("automatic", BRIEF)],
    ),
    "a graph whose first node writes its own prompt": (
        [span("g", "", (0, 9), "invoke_workflow", ORDER), span("a", "g", (1, 2), "chat", BRIEF)],
        [("human", ORDER), ("agent", BRIEF)],
    ),
    "workers that start side by side": (
        [span("a", "", (0, 5), "chat", BRIEF), span("b", "", (1, 5), "chat", "Read it.")],
        [("agent", BRIEF), ("agent", "Read it.")],
    ),
    "a check on the same prompt, beside the agent": (
        [span("a", "", (0, 5), "chat", ORDER), span("b", "", (1, 5), "chat", f"Is this safe? {ORDER}")],
        [("human", ORDER), ("agent", f"Is this safe? {ORDER}")],
    ),
    "a model call inside a tool": (
        [span("t", "", (0, 9), "execute_tool"), span("a", "t", (1, 2), "chat", BRIEF)],
        [("agent", BRIEF)],
    ),
    "a speaker that the application states": (
        [span("r", "", (0, 9), "", **{"scorekeeper.speaker": "customer"}), span("a", "r", (1, 2), "chat", BRIEF)],
        [("customer", BRIEF)],
    ),
}


@pytest.mark.parametrize(("spans", "expected"), TRACES.values(), ids=TRACES)
def test_only_words_from_outside_the_trace_are_a_persons(spans, expected):
    spans = [each._replace(attributes={k: v for k, v in each.attributes.items() if v}) for each in spans]
    assert [(each.prompt.speaker, each.prompt.text) for each in prompts(*spans)] == expected


def test_a_brief_in_the_history_is_a_repeat_in_the_sessions_next_trace():
    earlier = prompts(span("a", "", (0, 1), "chat", ORDER), span("b", "", (2, 3), "chat", ORDER, BRIEF))
    later = prompts(span("c", "", (4, 5), "chat", ORDER, BRIEF, "Go on.", trace="u"))
    assert [each.turn_id for each in later[:2]] == [each.turn_id for each in earlier]


def test_one_workers_brief_does_not_bind_the_next_and_a_conversation_that_goes_on_keeps_its_actor():
    runs = [("lead", ORDER), ("worker", "Do not edit."), ("worker", "Fix it."), ("lead", ORDER, "Sum up.")]
    spans = []
    for n, (agent, *said) in enumerate(runs):
        spans.append(span(f"run{n}", "", (n, n + 1), "invoke_agent", **{"gen_ai.agent.name": agent}))
        spans.append(span(f"chat{n}", f"run{n}", (n, n + 1), "chat", *said))
    order, *rest = prompts(*spans)
    assert [(each.agent, each.session, each.parent_turn_id) for each in rest] == [
        ("worker", "s", order.turn_id),
        ("worker", "s/2", order.turn_id),
        ("lead", "s", None),
    ]


def test_a_trace_with_no_messages_waits_for_them_until_it_has_been_quiet(tmp_path, monkeypatch):
    def read_after(seconds):
        monkeypatch.setattr(spool, "time", SimpleNamespace(time=lambda: began + seconds))
        return list(spans.due(lambda *_: False))

    with closing(spool.SpanSpool(tmp_path / "spans.db")) as spans:
        spans.keep([("shop", span("a", "", (0, 1), "chat"))])
        began = time.time()
        assert read_after(1) == []
        [[notice]] = read_after(spool.QUIET_SECONDS + 1)
        assert "content capture" in notice.message


def test_log_events_give_a_span_its_messages_and_errors_are_encoded_as_the_request_was(project):
    def listed(given):
        return [{"key": key, "value": {"stringValue": value}} for key, value in given.items()]

    def logs(*records):
        return {"resourceLogs": [{"scopeLogs": [{"logRecords": records}]}]}

    ids, gateway = {"traceId": "ab" * 16, "spanId": "cd" * 8}, project.serve()
    chat = ids | {"attributes": listed({"gen_ai.operation.name": "chat", "gen_ai.agent.name": "lead"})}
    gateway("/v1/traces", {"resourceSpans": [{"scopeSpans": [{"spans": [chat]}]}]})
    event = {"eventName": "gen_ai.user.message", "body": {"kvlistValue": {"values": listed({"content": ORDER})}}}
    assert gateway("/v1/logs", logs(event))["partialSuccess"]["rejectedLogRecords"] == "1"
    for _ in range(2):  # As an exporter that missed the answer would.
        assert gateway("/v1/logs", logs(ids | event, ids | {"body": {"stringValue": "Started."}})) == {}
    [rule] = eventually(lambda: gateway("/v1/boards/default")["commitments"])
    assert (rule["agent"], len(project.receipts())) == ("lead", 1)

    status, body = gateway.request("/v1/logs", b"\xff", headers={"Content-Type": "application/x-protobuf"})
    assert (status, Status.FromString(body).message) == (400, "the body is not an OTLP export in protobuf")
    assert "JSON object" in gateway.request("/v1/traces", json.dumps([]).encode())[1]["message"]
