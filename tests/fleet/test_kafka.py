"""On real Apache Kafka."""

import json

import pytest

from scorekeeper.events.wire import Topic
from tests.support import faults, kafka
from tests.support.kafka import publish
from tests.support.processes import eventually, free_port
from tests.support.turns import MONGO, drift_story, human, lively, record, said

pytestmark = pytest.mark.kafka


def test_a_short_fault_run_gives_the_embedded_runtimes_receipts_byte_for_byte(tmp_path):
    assert faults.run(tmp_path, 2200)["worker restarts"] >= 3


def test_a_plain_client_publishes_through_the_same_door_and_poison_stalls_nothing(fleet, board):
    secret = "ghp" + "_" + "a1B" * 12
    publish(
        fleet, "inbox", b"\xff not json", {"reply": "no agent"}, human(f"Never push. My token is {secret}"), key=board
    )
    publish(fleet, "agent-inbox", human("You may push."), key=board)
    publish(fleet, "turns", said("Straight onto the topic.", board=board))
    with fleet.service() as service:
        eventually(lambda: service.board(board).sequence == 2)
        letters = eventually(
            lambda: len(found := [each for each in service.log.dead_letters() if each.board == board]) == 3 and found
        )
        assert secret.encode() not in b"".join(each.value for each in service.log.read(Topic.TURNS, board=board))
    posing, nameless = (
        next(each for each in letters if cause in each.reason) for cause in ("cannot speak", "field 'agent'")
    )
    fleet.run("dead-letters", "--retry", posing.id, status=1)
    fleet.run("dead-letters", "--retry", nameless.id, "--with", "-", stdin=json.dumps(said("Mended.")))
    assert fleet.receipts("--board", board)[-1]["excerpt"] == "Mended."
    assert {each["credential"] for each in fleet.receipts("--board", board)[:2]} == {"kafka:inbox", "kafka:turns"}


def test_a_reused_id_that_is_seen_too_late_is_dead_lettered(fleet, board):
    publish(fleet, "inbox", said("One.", turn_id="t"), said("Two.", turn_id="t"), key=board)
    with fleet.service() as service:
        [letter] = eventually(lambda: [each for each in service.log.dead_letters() if each.board == board])
        assert "other content" in letter.reason
        assert eventually(lambda: service.board(board).sequence) == 1


def test_a_gateway_with_an_empty_home_builds_its_view_and_halts_a_forged_board(broker, tmp_path):
    with kafka.fleet(broker, tmp_path) as fleet, fleet.service() as service:
        workers = fleet.start("worker", "all")
        last = record(service, *drift_story())
        elsewhere = {"HOME": tmp_path / "empty", "PUBLIC_KEY": next(fleet.home.glob("keys/*.pub"))}
        gateway = fleet.serve(**elsewhere)
        answer = gateway("/v1/boards/default/gate", {"agent": "feed", "cwd": "/shop", "tool": MONGO})
        assert answer["decision"] == "deny"
        publish(fleet, "receipts", last.model_dump() | {"sequence": 5, "excerpt": "forged"}, key="default")
        assert "signature" in eventually(lambda: gateway("/v1/boards")["boards"][0]["halted"])
        assert not list((tmp_path / "empty").rglob("*.pem"))
        fleet.run("verify", status=1)
        workers.terminate()
        assert workers.wait(30) == 0
        assert all(json.loads(line)["level"] == "info" for line in workers.log.read_text().splitlines())


def test_a_worker_stops_on_an_event_from_a_newer_release(broker, tmp_path):
    with kafka.fleet(broker, tmp_path) as fleet:
        publish(fleet, "claims", {"version": 3}, key="default")
        worker = fleet.start("worker", "detector")
        assert worker.wait(60) == 1
        assert "upgrade" in worker.log.read_text()


def test_an_embedded_history_moves_onto_kafka_and_carries_on(broker, tmp_path):
    with kafka.fleet(broker, tmp_path) as fleet:
        fleet.run("ingest", fleet.write_lines("turns.jsonl", lively(200, 3)), KAFKA="")
        before = fleet.receipts("--board", "b0", KAFKA="")
        for _ in range(2):
            fleet.run("migrate")
        fleet.start("worker", "all")
        fleet.run("rotate-key")
        fleet.run("pin", "Later.", "--board", "b0")
        assert fleet.receipts("--board", "b0")[:-2] == before
        assert fleet.json("verify")["receipts"] == 204
        assert fleet.json("dead-letters")["dead_letters"] == []


@pytest.mark.parametrize("mechanism", [None, "PLAIN", "SCRAM-SHA-512"])
def test_tls_and_sasl(broker, tmp_path, mechanism):
    secured = {"KAFKA": broker.listeners["SASL_SSL" if mechanism else "SSL"], "KAFKA_CA": broker.certificate}
    if mechanism:
        secured |= {"KAFKA_MECHANISM": mechanism, "KAFKA_USERNAME": kafka.USERNAME, "KAFKA_PASSWORD": kafka.PASSWORD}
    with kafka.fleet(broker, tmp_path) as fleet:
        fleet.start("worker", "all", **secured)
        assert fleet.json("pin", "Secured.", **secured)["sequence"] == 1
        wrong = {"KAFKA_PASSWORD": "wrong"} if mechanism else {"KAFKA_CA": "", "KAFKA_PROTOCOL": "SSL"}
        assert "cannot use Kafka" in fleet.run("pin", "Refused.", status=2, **secured | wrong).stderr


def test_an_unreachable_broker_is_a_clear_error_and_acknowledges_nothing(project):
    done = project.run("pin", "Lost?", status=2, KAFKA=f"127.0.0.1:{free_port()}")
    assert (done.stdout, "cannot use Kafka at 127.0.0.1" in done.stderr) == ("", True)
