"""With the broker or a worker dead, the gate still answers, and both it and /healthz say that something is wrong."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import KafkaAdminClient

from scorekeeper.services.runtime.kafka.lag import STALL_SECONDS
from tests.support import kafka
from tests.support.hooks import Session
from tests.support.processes import eventually
from tests.support.turns import human, pin, request

pytestmark = pytest.mark.kafka


def decisions(gateway, *commands):
    with ThreadPoolExecutor(len(commands)) as pool:
        return [each["decision"] for each in pool.map(gateway.gate, commands)]


def test_with_the_broker_killed_the_gate_denies_what_it_knows_and_records_it_later(tmp_path):
    with kafka.Broker(tmp_path) as broker, kafka.fleet(broker, tmp_path) as fleet:
        workers = kafka.start_workers(fleet)
        gateway = fleet.serve(GATE_SECONDS=3)
        strict = fleet.serve(GATE_SECONDS=3, GATE_BEHIND="deny", HOME=tmp_path / "strict")
        gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
        eventually(lambda: strict("/v1/boards/default")["commitments"])
        broker.kill_node(1)
        for each in workers.values():
            each.kill()

        assert decisions(gateway, *["git push", "ls"] * 3) == ["deny", "warn"] * 3
        assert decisions(strict, "git push", "ls") == ["deny", "deny"]
        eventually(lambda: "cannot use Kafka" in gateway.trouble())
        assert "cannot use Kafka" in eventually(lambda: "Kafka" in (said := gateway.gate("ls")["reason"]) and said)
        assert gateway.request("/v1/turns", human("Lost?"))[0] == 503
        assert b"scorekeeper_healthy 0.0" in gateway("/metrics")
        assert [gateway.answers(each) for each in ("/readyz", "/livez")] == [True, True]

        gateway.process.kill()
        gateway = fleet.serve(GATE_SECONDS=3, until="/livez")
        assert decisions(gateway, "git push", "ls") == ["deny", "warn"]
        assert Session(fleet, GATE_SECONDS=3, RESIDENT="off").denies("git push")
        remote = Session(fleet, URL=gateway.url, HOME=tmp_path / "laptop", RESIDENT="off")
        assert "spooled" in remote.prompt("Never commit.")["systemMessage"]
        assert [remote.denies(each) for each in ("git push", "git commit", "ls")] == [True, True, False]

        broker.restart()
        kafka.start_workers(fleet)
        eventually(lambda: not gateway.trouble() and gateway.gate("ls")["decision"] == "allow")
        eventually(lambda: remote.fire("pre-tool-use", tool_name="Read") == {})
        denials = 3 + 2 + 1 + 1 + 2
        eventually(lambda: len(fleet.receipts("--ruling", "DENY")) >= denials)
        assert fleet.json("verify")["receipts"] == denials + 2


def test_with_the_detector_killed_a_ban_that_is_on_its_way_is_never_an_allow(broker, tmp_path):
    with kafka.fleet(broker, tmp_path) as fleet:
        detector = kafka.start_workers(fleet)["detector"]
        sender, other = fleet.serve(GATE_SECONDS=1), fleet.serve(GATE_SECONDS=1, HOME=tmp_path / "other")
        sender("/v1/turns?wait=true&timeout=120", human("Use PostgreSQL."))
        eventually(lambda: other.gate("git push")["decision"] == "allow")
        detector.kill()

        sender("/v1/turns", human("Never push."))
        assert sender.gate("git push")["decision"] == "warn"
        for gateway in (sender, other):
            eventually(lambda gateway=gateway: "the detector is more than 4 s behind" in gateway.trouble())
            assert decisions(gateway, "git push", "pip install pymongo") == ["warn", "deny"]
            assert "the detector is" in gateway.gate("git push")["reason"]
            assert gateway.answers("/readyz")
        time.sleep(STALL_SECONDS)
        with fleet.service(GATE_SECONDS=1, HOME=tmp_path / "client") as client:  # It has not been watching.
            eventually(lambda: "the detector is" in client.gate(request("git push")).reason)

        fleet.start("worker", "detector")
        for gateway in (sender, other):
            eventually(lambda gateway=gateway: not gateway.trouble() and gateway.gate("ls")["decision"] == "allow")
            assert gateway.gate("git push")["decision"] == "deny"


def test_a_gateway_that_cannot_see_the_inboxes_is_healthy(broker, tmp_path):
    """An ACL hides a topic as if it were not there."""
    with kafka.fleet(broker, tmp_path) as fleet:
        with KafkaAdminClient(bootstrap_servers=broker.servers) as admin:
            admin.delete_topics(hidden := [kafka.topic(fleet, each) for each in ("inbox", "agent-inbox")])
            eventually(lambda: not set(hidden) & set(admin.list_topics()))
        assert fleet.serve().gate("ls")["decision"] == "allow"
