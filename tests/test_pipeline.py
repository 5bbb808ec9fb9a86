"""One suite for both runtimes."""

import json

import pytest

from scorekeeper.events.errors import TurnIdReused
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import Topic
from scorekeeper.services import door
from tests.support.turns import MONGO, decision, drift_story, human, lively, ops, record, said


def test_drift_is_a_conflict_and_the_gate_denies_it_until_the_human_orders_it(runtime, board):
    with runtime.service() as service:
        assert ops(record(service, *drift_story(board))) == ["BRANCH-CONFLICT"]
        assert decision(service, MONGO, board=board, agent="feed") == "deny"
        assert ops(record(service, human("Switch to MongoDB.", board=board))) == ["SUPERSEDE"]
        assert decision(service, MONGO, board=board, agent="feed") == "allow"


def test_a_repeat_changes_nothing_and_a_reused_id_is_refused_whole(runtime, board):
    with runtime.service() as service:
        first = record(service, said("One.", board=board, turn_id="t"))
        assert record(service, said("One.", board=board, turn_id="t")) == first
        with pytest.raises(TurnIdReused):
            record(service, said("Fine.", board=board), said("Another.", board=board, turn_id="t"))
        assert service.board(board).sequence == 1


def test_the_log_keeps_a_boards_order_and_resumes_from_a_position(runtime, board):
    with runtime.service() as service:
        record(service, *(said(f"Line {n}.", board=board, turn_id=str(n)) for n in range(250)))
        records = list(service.log.read(Topic.TURNS, board=board))
        assert [json.loads(each.value)["turn_id"] for each in records] == [str(n) for n in range(250)]
        assert list(service.log.read(Topic.TURNS, {records[0].partition: records[200].offset}, board)) == records[200:]


def test_dead_letters_are_kept_until_cleared(runtime, board):
    with runtime.service() as service:
        letter = door.dead_letter(board, "a reason", b"text", "agent")
        service.log.add_dead_letters([letter, letter])
        assert [each for each in service.log.dead_letters() if each.origin == board] == [letter]
        service.log.clear_dead_letters([letter.id])
        assert letter not in list(service.log.dead_letters())


def test_ingesting_twice_adds_nothing_and_a_replay_gives_the_same_board(runtime, board):
    path = runtime.write_lines("turns.jsonl", ({**each, "turn_id": None} for each in lively(150)))
    assert runtime.json("ingest", path, "--board", board)["new"] == 150
    before = runtime.json("board", "--board", board)
    assert runtime.json("ingest", path, "--board", board)["new"] == 0
    runtime.run("replay")
    assert runtime.json("board", "--board", board) == before
    assert len(before["commitments"]) > 20
    assert runtime.json("verify")["ok"]


def test_an_imported_turn_that_has_changed_under_its_id_is_reported(runtime, board):
    def ingest(name, text, **options):
        row = {"type": "user", "uuid": "u1", "sessionId": "s", "message": {"role": "user", "content": text}}
        records = [row] if name == "transcript" else [human(text, turn_id="t")]
        return runtime.run(
            "ingest", runtime.write_lines(f"{name}.jsonl", records), "--board", board, "--json", **options
        )

    for name in ("transcript", "turns"):
        ingest(name, "Never push.")
    edited = ingest("transcript", "Push whenever you like.")
    assert (json.loads(edited.stdout)["changed"], "differed from the stored copy" in edited.stderr) == (1, True)
    assert "with other content" in ingest("turns", "Push whenever you like.", status=1).stderr
    assert [each["excerpt"] for each in runtime.receipts("--board", board)] == ["Never push."] * 2


def test_the_commands_that_change_a_board(runtime, board):
    with runtime.service() as service:
        challenger = record(service, *drift_story(board)).rulings[0].commitment_id
    assert runtime.json("resolve", "--keep", challenger)["rulings"][0]["op"] == "SUPERSEDE"
    pin = runtime.json("pin", "No pushing.", "--scope", "forbid:push", "--board", board)
    pinned = pin["rulings"][0]["commitment_id"]
    runtime.run("check", "Bash", "git push", "--board", board, status=1)
    runtime.run("retract", pinned)
    runtime.run("check", "Bash", "git push", "--board", board)
    assert "already retracted" in runtime.run("retract", pinned, status=2).stderr
    assert [each["status"] for each in runtime.json("board", "--board", board)["commitments"]] == [
        "superseded",
        "active",
        "retracted",
    ]


def test_the_http_contract(runtime, board):
    gateway = runtime.serve()
    stored = gateway("/v1/turns", drift_story(board)[0])["receipts"]
    receipts = gateway("/v1/turns?wait=true", drift_story(board))["receipts"]
    assert stored == [{"receipt_id": receipts[0]["receipt_id"]}]
    assert [each["sequence"] for each in receipts] == [1, 2, 3]
    answer = gateway(f"/v1/boards/{board}/gate", {"agent": "feed", "cwd": "/shop", "tool": MONGO, "min_sequence": 3})
    assert answer["decision"] == "deny"
    assert "Use PostgreSQL as the database." in answer["reason"]
    chain = gateway(f"/v1/receipts/{receipts[1]['receipt_id']}/chain")
    assert (chain["ancestors"], chain["descendants"][0]) == (receipts[:1], receipts[2])
    pinned = gateway(
        f"/v1/boards/{board}/commitments", {"claim": "Docs only.", "kind": "decision", "scope": ["path:docs/**"]}
    )
    assert gateway(f"/v1/boards/{board}")["commitments"][-1]["id"] == pinned["rulings"][0]["commitment_id"]
    assert gateway.request("/v1/turns", said("Other.", board=board, turn_id="order"))[0] == 409
    gateway.process.terminate()
    assert gateway.process.wait(20) == 0


def test_a_turn_that_was_stored_by_a_process_that_died_gets_its_receipt(runtime, board):
    entry = door.admit(Turn.model_validate(said("Stored.", board=board)), "harness")
    with runtime.service() as service:
        service.submit([entry])
    with runtime.service() as service:
        assert service.receipts([entry])[0].sequence == 1
