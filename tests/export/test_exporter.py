"""The exporter against scripted receivers. `tests/benchmarks/export.py` runs it against a real Collector."""

import base64
import json
import logging
import re
from contextlib import closing

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest, ExportLogsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse
from standardwebhooks import Webhook

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.inputs import GateFinding, Pin
from scorekeeper.events.turn import Caller
from scorekeeper.services.workers.exporter import worker
from tests.operator_policy.kit import apply, call, gate, operate
from tests.support.servers import Scripted
from tests.support.turns import bash, drift_story, human, record, said

SECRET = base64.b64encode(b"a secret for tests!").decode()


def export(project, since=None, **settings):
    with project.service(**settings) as service, closing(worker.Exporter(service)) as exporter:
        if since:
            exporter.rewind(since)
        while exporter.step(0.01):
            pass


def logged(receiver):
    """The receipts in each request that was accepted."""
    requests = (ExportLogsServiceRequest.FromString(each.body) for each in receiver.requests if each.status == 200)
    scopes = (each.resource_logs[0].scope_logs[0] for each in requests)
    return [[json.loads(each.body.string_value) for each in scope.log_records] for scope in scopes]


def test_boards_share_requests_and_a_failure_midway_loses_and_repeats_nothing(project, service, monkeypatch):
    monkeypatch.setattr("scorekeeper.services.workers.exporter.destinations._OTLP_BATCH", 7)
    record(service, *(said("Hello.", board=f"b{number % 10}") for number in range(20)))
    answers = [200, 503]
    with Scripted(lambda _: (answers.pop(0) if answers else 200, b"")) as receiver:
        for _ in range(2):
            export(project, OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=receiver.url)
    assert [len(each) for each in logged(receiver)] == [7, 7, 6]
    sent = [(each["board"], each["sequence"]) for batch in logged(receiver) for each in batch]
    assert sorted(sent, key=lambda each: each[0]) == [(f"b{board}", each) for board in range(10) for each in (1, 2)]


@pytest.mark.parametrize(
    ("signal", "answer"),
    [
        ("LOGS", ExportLogsServiceResponse(partial_success={"rejected_log_records": 2, "error_message": "too old"})),
        ("TRACES", ExportTraceServiceResponse(partial_success={"rejected_spans": 2, "error_message": "too old"})),
        ("TRACES", {"partialSuccess": {"rejectedSpans": "2", "errorMessage": "too old"}}),
    ],
)
def test_a_partial_success_is_logged_and_dead_lettered_but_not_sent_again(project, service, caplog, signal, answer):
    record(service, *drift_story())
    with Scripted(lambda _: answer if isinstance(answer, dict) else answer.SerializeToString()) as receiver:
        export(project, **{f"OTEL_EXPORTER_OTLP_{signal}_ENDPOINT": receiver.url})
    [letter] = service.log.dead_letters()
    assert (len(receiver.requests), "rejected 2 of 3" in letter.reason) == (1, True)
    assert "rejected 2 of 3 receipts: too old" in caplog.text


def test_a_letters_advice_sends_its_receipts_again_even_after_an_older_history_came_in(project, service):
    record(service, said("Now."))
    answers = [{"partialSuccess": {"rejectedLogRecords": 1}}]
    with Scripted(lambda _: answers.pop() if answers else b"") as receiver:
        export(project, OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=receiver.url)
        record(service, *drift_story())
        [letter] = service.log.dead_letters()
        export(project, re.search(r"--since (\S+)`", letter.reason)[1], OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=receiver.url)
    assert logged(receiver)[1][0]["excerpt"] == "Now."


@pytest.mark.parametrize(
    ("answer", "warning"), [({"partialSuccess": {"errorMessage": "slow down"}}, "slow down"), ("<html>", "not OTLP")]
)
def test_a_warning_is_only_logged(project, service, caplog, answer, warning):
    record(service, said("Hello."))
    with Scripted(lambda _: answer) as receiver, caplog.at_level(logging.WARNING):
        export(project, OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=receiver.url)
    assert (warning in caplog.text, service.log.count_dead_letters()) == (True, 0)


@pytest.mark.parametrize("secret", [SECRET, SECRET.rstrip("="), "whsec_" + SECRET.rstrip("="), "my-own-secret"])
def test_the_standard_library_verifies_any_form_of_secret_and_so_does_a_receiver_of_the_first_release(
    project, service, secret
):
    record(service, *drift_story())
    with Scripted(lambda _: {}) as receiver:
        export(project, WEBHOOK_URL=receiver.url, WEBHOOK_SECRET=secret)
    [request] = receiver.requests
    for key in [secret] if secret.startswith("whsec_") else [secret, secret.encode()]:
        assert Webhook(key).verify(request.body, dict(request.headers))["data"]["turn_id"] == "drift"


def test_the_webhook_hears_of_an_erasure(project, service):
    record(service, said("Hi."))
    operate(service, "erase", board="default")
    with Scripted(lambda _: {}) as receiver:
        export(project, WEBHOOK_URL=receiver.url, WEBHOOK_SECRET=SECRET)
    assert [json.loads(each.body)["data"]["type"] for each in receiver.requests] == ["erase"]


def test_with_text_off_a_word_planted_in_every_field_reaches_no_destination(project, service):
    word = "zanzibar"
    where = {"session": word, "cwd": f"/{word}", "traceparent": word, "parent_receipt_id": word}
    apply(service, {"id": word, "claim": word, "tool": word, "then": "ask"}, name=word)
    record(service, human(f"Never edit {word}/.", turn_id=word, **where))
    tools = [
        bash(f"touch {word}/a"),
        bash(f"pytest {word}", f"1 failed {word}", True),
        call(word, word, **{word: word}),
    ]
    record(service, said(f"All {word} tests pass.", tools=tools, **where))
    service.command(Caller(agent="main"), Pin(claim=word, scope=(f"topic:{word}",)))
    service.command(Caller(agent="main"), GateFinding(decision="deny", tool=word, reason=word, commitment_ids=(word,)))
    asked = gate(service, call(word, to=word), **where).approval_id
    operate(service, "answer_ask", {"approve": True, "reason": word}, id=asked)
    sent = {}
    for text in ("on", "off"):
        with Scripted(lambda _: b"") as receiver:
            webhooks = {"WEBHOOK_URL": f"{receiver.url}/w", "WEBHOOK_SECRET": SECRET, "SLACK_URL": f"{receiver.url}/s"}
            export(project, "0", EXPORT_TEXT=text, OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url, **webhooks)
        sent[text] = receiver.requests
    leaking = {text: {each.path for each in sent[text] if word in f"{each.body}{each.headers}"} for text in sent}
    assert leaking == {"on": {"/v1/logs", "/v1/traces", "/w", "/s"}, "off": set()}
    assert [each.path for each in sent["off"]] == [each.path for each in sent["on"]]
    assert {each.path for each in sent["off"] if asked.encode() in each.body} == {"/v1/logs", "/w", "/s"}


def test_slack_hears_of_an_ask_once_and_of_its_answer_and_words_stay_text(project, service):
    hostile = "<!channel> <@U1> @here #general <https://a.example|x> www.b.example & \u202e"
    record(service, *drift_story("old"))
    apply(service, {"tool": "refund", "then": "ask", "claim": hostile[:-1]})
    for _ in range(2):
        asked = gate(service, call("refund", note=hostile), agent="<!everyone>", board="@channel").approval_id
    operate(service, "answer_ask", {"approve": False, "reason": hostile + "&" * 400}, id=asked)
    answers = [200, 429]
    with Scripted(lambda _: (answers.pop(0) if answers else 200, "ok")) as receiver:
        export(project, SLACK_URL=receiver.url)
        ask, answer = (json.loads(each.body) for each in receiver.requests if each.status == 200)
        export(project, "0", SLACK_URL=receiver.url)
    assert any(b"Conflict: agent feed on board old" in each.body for each in receiver.requests[3:])
    assert f"scorekeeper approve {asked}" in json.dumps(ask)
    assert ("needs approval under" in json.dumps(ask), "repeat the same call" in json.dumps(ask)) == (True, False)
    for message, title in ((ask, "Approval needed"), (answer, "Call declined")):
        assert re.fullmatch(rf"{title} \(r-[0-9a-f]+\)", message["text"])
        texts = [each.get("text") or each["elements"][0] for each in message["blocks"]]
        assert all(each["type"] == "plain_text" and 0 < len(each["text"]) <= 3000 for each in texts)
        words = " ".join(each["text"] for each in texts)
        assert "&lt;!channel&gt;" in words
        assert re.findall(r"[<>\u202e]|[@#]\w|://|\.example", words) == []


@pytest.mark.parametrize(
    ("settings", "message"),
    [({}, "answered 410; check SCOREKEEPER_SLACK_URL"), ({"EXPORT_TEXT": "no"}, "on or off"),
     ({"WEBHOOK_URL": "http://127.0.0.1", "WEBHOOK_SECRET": "whsec_"}, "must be base64")],
)  # fmt: skip
def test_a_wrong_setting_stops_the_exporter_and_its_error_holds_no_secret_address(project, service, settings, message):
    record(service, *drift_story())
    with Scripted(lambda _: (410, "gone")) as receiver, pytest.raises(BadConfig, match=message) as error:
        export(project, "0", SLACK_URL=f"{receiver.url}/services/hidden", **settings)
    assert "hidden" not in str(error.value)
