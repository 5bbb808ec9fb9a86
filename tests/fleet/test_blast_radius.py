"""On Kafka, a bug, a lost key or a damaged snapshot costs one board at most. All boards here share a partition."""

import shutil
from pathlib import Path

import pytest

from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.events.wire import Topic
from tests.support import kafka
from tests.support.processes import eventually
from tests.support.turns import decision, human, lively, ops, record, said

pytestmark = pytest.mark.kafka

# For each worker, a function that it calls with the board's name somewhere in its arguments.
BUGS = {
    "extractor": ("scorekeeper.services.runtime.pipeline", "Pipeline.read"),
    "detector": ("scorekeeper.projections.storage.boards", "StoredBoard._fold_links"),
    "notary": ("scorekeeper.projections.storage.snapshot", "Snapshot.set_mark"),
}
PLANTING = """
import {0} as module
sound = module.{1}
module.{1} = lambda *arguments: 1 / 0 if "poisoned" in repr(arguments) else sound(*arguments)
"""


@pytest.fixture
def fleet(broker, tmp_path):
    with kafka.fleet(broker, tmp_path, partitions=1) as fleet:
        yield fleet


@pytest.fixture
def service(fleet):
    with fleet.service() as service:
        yield service


def stop(process):
    process.terminate()
    process.wait()


def letters(service):
    return list(service.log.dead_letters())


@pytest.mark.parametrize("kind", BUGS)
def test_a_record_that_makes_a_worker_raise_is_dead_lettered_and_stops_no_other_board(fleet, service, kind):
    buggy = fleet.program_with(PLANTING.format(*BUGS[kind]))
    for other in BUGS.keys() - {kind}:
        fleet.start("worker", other)
    gateway = fleet.serve()
    gateway("/v1/turns", human("Never push.", board="poisoned"))
    for sequence in (1, 2):
        worker = fleet.start("worker", kind, program=buggy)
        assert record(service, said("Fine.", board="sound")).sequence == sequence
        [letter] = letters(service)
        assert (letter.board, "raised ZeroDivisionError" in letter.reason) == ("poisoned", True)
        assert worker.poll() is None
        stop(worker)
    assert service.board("poisoned").sequence == 0
    fleet.start("worker", kind)
    # The notary comes back for its verdict. An earlier worker's dead letter gets no receipt, and none is waited for.
    eventually(lambda: gateway.gate("git push", "poisoned")["decision"] == ("deny" if kind == "notary" else "allow"))
    assert fleet.json("verify")["ok"]


@pytest.mark.parametrize("lost", ["the private key", "both keys and the snapshot"])
def test_a_board_whose_key_is_missing_waits_alone_and_is_caught_up_once_the_key_is_back(fleet, service, tmp_path, lost):
    notary = kafka.start_workers(fleet)["notary"]
    record(service, human("Use PostgreSQL.", board="old"))
    stop(notary)
    other_key = fleet.write("other/signing.pem", (key := PrivateKey()).pem())
    (fleet.home / "keys/other.pub").write_text(key.public.pem())
    elsewhere = {"SIGNING_KEY": other_key} | ({} if lost == "the private key" else {"HOME": tmp_path / "empty"})
    notary, gateway = fleet.start("worker", "notary", **elsewhere), fleet.serve(GATE_SECONDS=1)
    fleet.serve()("/v1/turns", [human("Never push.", board="old"), human("Never commit.", board="old")])

    assert record(service, human("Never push.", board="new")).key_id == key.public.id
    eventually(lambda: "cannot sign for board 'old'" in gateway.trouble())
    assert "cannot sign" in eventually(
        lambda: "ed25519" in (said := gateway.gate("git push", "old")["reason"]) and said
    )
    assert gateway.gate("git push", "old")["decision"] == "warn"
    eventually(lambda: gateway.gate("ls", "new")["decision"] == "allow")

    stop(notary)
    fleet.start("worker", "notary", **elsewhere)
    record(service, said("The notary is back.", board="new"))
    shutil.copy(fleet.home / "keys/signing.pem", other_key.with_name("first.retired"))
    eventually(lambda: service.board("old").sequence == 3)  # With no further input on that board.
    eventually(lambda: not letters(service) and not gateway.trouble())
    assert decision(service, "git push", board="old") == "deny"
    assert fleet.json("verify")["ok"]
    assert not service.views.halts()


def overwrite(path):
    path.write_bytes(b"x" * path.stat().st_size)


def truncate(path):
    path.write_bytes(b"")


def test_a_snapshot_that_is_damaged_under_a_running_worker_is_rebuilt(fleet, service):
    workers = kafka.start_workers(fleet)
    record(service, *lively(100, 3), human("Use PostgreSQL.", board="shop"))
    snapshots = list(fleet.home.glob("state/*.db"))
    assert len(snapshots) == 2

    # A worker may go on from the pages in its memory, so only the deletion is sure to be noticed.
    for number, harm in enumerate((overwrite, truncate, Path.unlink)):
        for path in snapshots:
            harm(path)
        drift = said("I'll use MongoDB.", board="shop", agent=f"agent-{number}")
        assert ops(record(service, drift)) == ["BRANCH-CONFLICT"]
    eventually(lambda: all(path.exists() and path.read_bytes().startswith(b"SQLite") for path in snapshots))
    assert [each.poll() for each in workers.values()] == [None] * 3
    assert letters(service) == []
    assert fleet.json("verify")["receipts"] == len({each.value for each in service.log.read(Topic.RECEIPTS)})
