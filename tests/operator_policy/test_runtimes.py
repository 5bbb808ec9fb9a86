"""Policies on Kafka, beside the embedded runtime."""

from pathlib import Path

import pytest

from scorekeeper.events import ids
from scorekeeper.events.model import canonical
from scorekeeper.events.policies import BUDGET_BOARD, POLICY_BOARD
from scorekeeper.events.stages import Entry, Verdict
from scorekeeper.events.wire import Topic, decode, encode
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services.runtime.pipeline import Pipeline
from tests.operator_policy.kit import apply, call, conflicts, ran, talk
from tests.support.kafka import publish
from tests.support.processes import eventually
from tests.support.turns import outcome

SPEND = {"tool": "buy", "budget": {"amount": "args.price", "limit": 100, "per": "day"}}


def test_each_board_gets_the_same_verdicts_from_its_own_inputs_alone(runtime, board):
    looked_up = {"tool": "buy", "when": '!calls.exists(c, c.tool == "look" && c.result.ok)'}
    with runtime.service() as service:
        apply(service, SPEND, looked_up, {"tool": "buy", "then": "confirm"}, name=board, boards=f"{board}*")
        ran(service, call("look", {"ok": True}), board=board)
        for price, failed in ((70, True), (80.5, False)):
            talk(service, ">Shall I?", "Yes.", board=board)
            assert outcome(service, call("buy", price=price), board=board) == "allow"
            assert conflicts(ran(service, call("buy", "", failed, price=price), board=board)) == []
        apply(service, SPEND, name=board, boards=f"{board}*")
        ran(service, call("buy", price=10), board=f"{board}-2")
        assert outcome(service, call("buy", price=10), board=board) == "refuse"
        for name in (board, f"{board}-2", POLICY_BOARD, BUDGET_BOARD):
            alone, pipeline = Snapshot(Path(":memory:")).boards[name], Pipeline(service.catalogue)
            for entry in [decode(Entry, each.value) for each in service.log.read(Topic.TURNS, board=name)]:
                if not alone.turn(entry.receipt_id):
                    alone.fold(verdict := pipeline.judge(alone, entry))
                    [receipt] = service.receipts([entry])
                    assert encode(verdict) == canonical(receipt.model_dump(include=set(Verdict.model_fields)))
            assert alone.sequence > 1


@pytest.mark.kafka
def test_a_turn_from_an_inbox_is_held_to_the_latest_version_from_the_boards_first(fleet, board):
    def published(turn_id):
        publish(fleet, "inbox", {"agent": "a", "turn_id": turn_id, "tools": [call("wipe")]}, key=board)
        eventually(lambda: service.board(board).turn(ids.receipt_id(board, turn_id)))
        return service.views.history.receipt(ids.receipt_id(board, turn_id))

    with fleet.service() as service:
        apply(service, {"tool": "wipe"}, name=board, boards=board)
        assert conflicts(published("first")) == [0]
        apply(service, {"tool": "wipe"}, name=board, boards="none")
        assert conflicts(published("second")) == []
