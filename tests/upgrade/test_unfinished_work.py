"""What release 0.1.0 left half done is finished by today's code: from a recording, and straight after the release."""

import json

import pytest
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest

from tests.support import first_release, kafka, releases, topics
from tests.support.hooks import Session
from tests.support.processes import eventually
from tests.support.servers import Scripted
from tests.support.turns import human

pytestmark = pytest.mark.parametrize("source", ["recorded", pytest.param("live", marks=pytest.mark.integration)])
NOTHING_FOUND = json.dumps({"findings": [], "misread": [], "relations": []})


def standings(gateway):
    return {each["claim"]: each["standing"] for each in gateway("/v1/boards/default")["commitments"]}


def assert_the_human_outranks_the_future(gateway):
    assert gateway.gate("pip install psycopg")["decision"] == "deny"
    [switch] = gateway("/v1/turns?wait=true&timeout=120", human("Switch to PostgreSQL."))["receipts"]
    assert [each["op"] for each in switch["rulings"]] == ["SUPERSEDE"]
    assert gateway.gate("pip install pymongo")["decision"] == "deny"
    eventually(lambda: gateway.gate("pip install psycopg")["decision"] == "allow")


def exported(project):
    with Scripted(lambda _: {}) as collector:
        project.run("worker", "exporter", "--once", OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=collector.url)
    batches = [
        ExportLogsServiceRequest.FromString(each.body).resource_logs[0].scope_logs[0] for each in collector.requests
    ]
    return [json.loads(each.body.string_value) for batch in batches for each in batch.log_records]


def test_a_home(project, source):
    (first_release.restore_home if source == "recorded" else first_release.leave_a_home)(project)
    gateway = project.serve()
    Session(project, URL=gateway.url, HOME=project.folder / "laptop", RESIDENT="off").fire("session-start")
    eventually(lambda: "Never rebase." in standings(gateway))
    found = standings(gateway)
    assert (found["Never push."], found["Don't touch legacy/."]) == ("confirmed", "read")
    for command in ("git push", "touch legacy/a", "git commit", "git rebase main", "kubectl apply -f app.yaml"):
        assert gateway.gate(command)["decision"] == "deny", command
    assert_the_human_outranks_the_future(gateway)
    again = project.json("ingest", project.write_lines("history.jsonl", first_release.HISTORY))
    assert (again["new"], again["rejected"]) == (0, 0)

    answer = {"choices": [{"finish_reason": "stop", "message": {"content": NOTHING_FOUND}}]}
    with Scripted(lambda _: answer) as model:
        project.run("worker", "model", "--once", MODEL_URL=model.url)
    receipts = project.receipts()
    read = [each["parent_receipt_id"] for each in receipts if each["type"] == "model"]
    assert sorted(read) == sorted(each["receipt_id"] for each in receipts if each["type"] == "turn")
    assert [each["version"] for each in receipts[:6]] == [1] * 5 + [2]
    assert exported(project) == receipts[4:]
    assert project.json("verify")["receipts"] == len(receipts)


@pytest.mark.kafka
def test_topics(broker, tmp_path, source):
    with kafka.fleet(broker, tmp_path, topics.PARTITIONS, releases.SIGNING_KEY) as fleet:
        if source == "recorded":
            topics.restore(first_release.FOLDER / "topics.json", fleet)
        else:
            first_release.leave_topics(fleet)
        kafka.start_workers(fleet)
        gateway = fleet.serve()
        eventually(lambda: "Never amend." in standings(gateway))
        found = standings(gateway)
        assert [found[each] for each in ("Never push.", "No deploy.", "No publish.", "No sudo.")] == ["confirmed"] * 4
        assert [found[each] for each in ("Don't touch legacy/.", "Never rebase.", "Never commit.")] == ["read"] * 3
        for command in ("npm publish", "sudo ls", "git rebase main", "git commit", "git stash"):
            assert gateway.gate(command)["decision"] == "deny", command
        assert_the_human_outranks_the_future(gateway)
        versions = [each["version"] for each in fleet.receipts("--board", "default")]
        assert versions == [1] * 7 + [2] * (len(versions) - 7)  # Its three unsigned verdicts are signed as written.
        assert fleet.json("verify")["ok"]
        assert fleet.json("dead-letters")["dead_letters"] == []
