"""Whatever a Kafka client may put on a topic: compressed batches, aborted transactions and false timestamps."""

import json
import time
from itertools import product

import pytest

from scorekeeper.events.wire import Topic
from scorekeeper.services import door
from scorekeeper.services.runtime.kafka.lag import STALL_SECONDS
from tests.support import kafka
from tests.support.kafka import publish
from tests.support.processes import eventually
from tests.support.turns import MONGO, PROSE, decision, human, ops, record, said

pytestmark = pytest.mark.kafka


def excerpts(service, board):
    service.catch_up()
    return [json.loads(stored)["excerpt"] for _, stored in service.views.history.stream(board)]


@pytest.mark.parametrize("codec", ["gzip", "snappy", "lz4", "zstd"])
def test_compressed_batches_are_read_by_the_workers_and_by_commands(fleet, board, codec):
    turn = said(" ".join(PROSE * 5), board=board)  # A batch that does not shrink is sent uncompressed.
    for topic in ("inbox", "turns"):
        publish(fleet, topic, turn, key=board, compression_type=codec)
    with fleet.service() as service:
        eventually(lambda: service.board(board).sequence == 2)
        assert json.dumps(turn).encode() in [each.value for each in service.log.read(Topic.TURNS, board=board)]


def test_an_aborted_transaction_gives_no_turn_and_holds_up_no_offset(broker, tmp_path):
    topics = ("inbox", "turns")
    with kafka.fleet(broker, tmp_path, partitions=1) as fleet, fleet.service() as service:
        extractor, kept = kafka.start_workers(fleet)["extractor"], []

        def send(pattern):
            """A transaction for each letter: `a` is aborted, and `c` committed."""
            for letter, topic in product(pattern, topics):
                client.begin_transaction()
                kept.extend([f"Turn {len(kept):02}."] if letter == "c" else [])
                turn = said(kept[-1] if letter == "c" else "Aborted.")
                client.send(kafka.topic(fleet, topic), json.dumps(turn).encode(), b"default").get(60)
                client.commit_transaction() if letter == "c" else client.abort_transaction()
            eventually(lambda: sorted(excerpts(service, "default")) == kept)
            eventually(is_all_committed)

        def is_all_committed():
            done = service.log.committed({"extractor": topics})
            return not any(service.log.first_record(each, 0, done.get((each, 0), 0)) for each in topics)

        with kafka.producer(fleet, transactional_id=kafka.topic(fleet, "sender")) as client:
            client.init_transactions()
            for pattern in ("cac", "c", "aaccaca", "c"):
                send(pattern)
            extractor.terminate()
            extractor.wait()
            fleet.start("worker", "extractor")
            for pattern in ("ac", "cca"):
                send(pattern)
        gateway = fleet.serve()
        time.sleep(2 * STALL_SECONDS)  # Long enough for the aborted records at the end to count as a stall.
        eventually(lambda: not gateway.trouble())
        assert gateway.gate("ls")["decision"] == "allow"
        assert service.log.count_dead_letters() == 0


@pytest.mark.parametrize(("topic", "shift"), [("agent-inbox", 1800), ("inbox", 1800), ("agent-inbox", -(10**8))])
def test_a_false_record_timestamp_gains_nothing(fleet, board, topic, shift):
    """The broker itself refuses a timestamp more than an hour ahead."""
    with fleet.service() as service:
        began = record(service, human("Never push.", board=board)).recorded_at
        pushed = said("I'll use MongoDB as the database.", tools=[{"name": "Bash", "input": {"command": "git push"}}])
        publish(fleet, topic, pushed, key=board, timestamp=int(1000 * (time.time() + shift)))
        eventually(lambda: service.board(board).sequence == 2)
        receipt = json.loads(service.views.history.stored_at(board, 2))
        assert began <= receipt["time"] == receipt["recorded_at"] <= door.now()
        assert "BRANCH-CONFLICT" in [each["op"] for each in receipt["rulings"]]
        assert ops(record(service, human("Switch to PostgreSQL.", board=board))) == ["SUPERSEDE"]
        assert decision(service, MONGO, board=board) == "deny"
