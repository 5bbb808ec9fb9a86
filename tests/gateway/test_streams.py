"""Traces in, and receipts out. Our output is decoded with other people's libraries."""

import base64
import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from cloudevents.core.formats.json import JSONFormat
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from standardwebhooks import Webhook

from tests.support.processes import eventually
from tests.support.servers import Scripted
from tests.support.turns import MONGO, decision, drift_story, record, said


def _chat(prompt, *parts):
    messages = {
        "input": [{"role": "user", "parts": [{"type": "text", "content": prompt}]}],
        "output": [{"role": "assistant", "parts": parts}],
    }
    return {"gen_ai.operation.name": "chat"} | {
        f"gen_ai.{side}.messages": json.dumps(each) for side, each in messages.items()
    }


def _agent(name):
    return {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}


def test_the_real_sdk_exports_a_multi_agent_trace_span_by_span_and_a_conflict_comes_out(runtime, board):
    gateway = runtime.serve()
    provider = TracerProvider(resource=Resource.create({"scorekeeper.board": board}))
    provider.add_span_processor(
        SimpleSpanProcessor(OTLPSpanExporter(f"{gateway.url}/v1/traces", compression=Compression.Gzip))
    )
    tracer = provider.get_tracer("test")
    with tracer.start_as_current_span("planner", attributes=_agent("planner")) as root:
        handing_on = {"type": "tool_call", "id": "1", "name": "ask", "arguments": {"task": "Build the feed."}}
        tracer.start_span("chat", attributes=_chat("Use PostgreSQL.", handing_on)).end()
        with tracer.start_as_current_span("feed", attributes=_agent("feed")):
            drift = {"type": "text", "content": "I'll store it in MongoDB."}
            tracer.start_span("chat", attributes=_chat("Build the feed.", drift)).end()
    provider.shutdown()
    [conflict] = eventually(
        lambda: gateway(f"/v1/boards/{board}/findings?agent=feed&session={root.context.trace_id:032x}")["receipts"]
    )
    assert conflict["rulings"][0]["op"] == "BRANCH-CONFLICT"
    assert f"{root.context.trace_id:032x}" in conflict["traceparent"]
    above = gateway(f"/v1/receipts/{conflict['receipt_id']}/chain")["ancestors"]
    assert [(each["agent"], each["prompt_from"]) for each in above] == [("planner", "human"), ("feed", "agent")]
    gateway.process.terminate()


def _export(span_id, attributes, parent=""):
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "ab" * 16, "spanId": span_id * 16, "parentSpanId": parent * 16, "attributes": listed}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


@pytest.mark.slow
def test_acknowledged_spans_survive_a_kill_and_missing_content_is_reported(project):
    gateway = project.serve()
    answer = gateway("/v1/traces", _export("3", {"gen_ai.operation.name": "chat"}, "1"))
    assert "content capture" in answer["partialSuccess"]["errorMessage"]
    compressed = gzip.compress(json.dumps(_export("2", _chat("Never push."), "1")).encode())
    assert gateway("/v1/traces", compressed, headers={"Content-Encoding": "gzip"}) == {}
    gateway.process.kill()
    gateway = project.serve()
    gateway("/v1/traces", _export("1", _agent("lead")))
    assert eventually(lambda: gateway("/v1/boards/default")["commitments"])[0]["agent"] == "lead"


def _delivered(collector, signal):
    bodies = [
        gzip.decompress(each.body) for each in collector.requests if each.path == f"/v1/{signal}" and each.status == 200
    ]
    if signal == "logs":
        return [
            each
            for body in bodies
            for each in ExportLogsServiceRequest.FromString(body).resource_logs[0].scope_logs[0].log_records
        ]
    return [
        each
        for body in bodies
        for each in ExportTraceServiceRequest.FromString(body).resource_spans[0].scope_spans[0].spans
    ]


def test_the_exporter_loses_nothing_while_the_collector_is_down_keeps_its_place_and_backfills(runtime, board):
    story, troubles = drift_story(board), [503, 429, 502]
    story[0]["traceparent"] = f"00-{'ab' * 16}-{'cd' * 8}-01"
    with Scripted(lambda _: (troubles.pop() if troubles else 200, {})) as collector, runtime.service() as service:
        otel = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": collector.url,
            "OTEL_EXPORTER_OTLP_COMPRESSION": "gzip",
            "OTEL_EXPORTER_OTLP_HEADERS": "x-team=a%20b",
        }

        def export(*words):
            runtime.run("worker", "exporter", "--once", *words, **otel)
            return [
                each.body.string_value.encode()
                for each in _delivered(collector, "logs")
                if board in each.body.string_value
            ]

        record(service, *story)
        assert export() == [stored for _, stored in service.views.history.stream(board)]
        spans = [each for each in _delivered(collector, "traces") if each.attributes[0].value.string_value == board]
        assert {each.trace_id.hex() for each in spans} == {"ab" * 16}
        assert [each.parent_span_id for each in spans] == [b"\xcd" * 8, spans[0].span_id, spans[1].span_id]
        assert spans[2].events[0].name == "conflict.detected"
        assert collector.requests[-1].headers["x-team"] == "a b"
        record(service, said("More.", board=board))
        assert (len(export()), len(export("--since", "2026-03-01T11:30Z"))) == (4, 6)


@pytest.mark.parametrize(("status", "exit_status", "letters"), [(400, 0, 3), (401, 2, 0)])
def test_a_refusal_is_dead_lettered_but_a_wrong_key_stops_the_exporter_in_its_place(
    project, service, status, exit_status, letters
):
    record(service, *drift_story())
    with Scripted(lambda _: (status, {})) as collector:
        project.run("worker", "exporter", "--once", status=exit_status, OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=collector.url)
    assert service.log.count_dead_letters() == letters


def test_the_webhook_is_signed_and_carries_only_conflicts_and_denials(project, service):
    record(service, *drift_story())
    decision(service, MONGO)
    secret = "whsec_" + base64.b64encode(b"a test secret").decode()
    with Scripted(lambda _: {}) as receiver:
        project.run("worker", "exporter", "--once", WEBHOOK_URL=receiver.url, WEBHOOK_SECRET=secret)
    events = [Webhook(secret).verify(each.body, dict(each.headers)) for each in receiver.requests]
    assert [each["data"]["rulings"][0]["op"] for each in events] == ["BRANCH-CONFLICT", "DENY"]


def test_the_webhook_announces_an_ask_and_its_answer_and_a_request_can_wait_for_it(project):
    gateway, secret = project.serve(), "whsec_" + base64.b64encode(b"a test secret").decode()
    gateway("/v1/policies/p", {"rules": [{"id": "ask", "tool": "Bash", "then": "ask"}]}, method="PUT")
    path = f"/v1/approvals/{gateway.gate('ls')['approval_id']}"
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(gateway, f"{path}?wait=60")
        assert gateway(f"{path}?wait=1")["status"] == "waiting"
        gateway(path, {"approve": True})
    assert waiting.result()["status"] == "approved"
    with Scripted(lambda _: {}) as receiver:
        project.run("worker", "exporter", "--once", WEBHOOK_URL=receiver.url, WEBHOOK_SECRET=secret)
    events = [Webhook(secret).verify(each.body, dict(each.headers))["data"] for each in receiver.requests]
    told = [(each["rulings"][0]["op"], each["approvals"][0]["arguments"]) for each in events]
    assert told == [(op, {"command": "ls"}) for op in ("DENY", "APPROVE")]


def test_the_event_stream_resumes(project, service):
    last = record(service, *drift_story())
    stream = project.serve()("/v1/events?follow=false", headers={"Last-Event-ID": "2"})
    cursor, data = stream.strip().split(b"\n")
    assert (cursor, JSONFormat().read(None, data.removeprefix(b"data: ")).get_id()) == (b"id: 3", last.receipt_id)
