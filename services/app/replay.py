"""Runs a board's stored turns through today's rules, onto another board, and says where the rulings differ."""

from collections.abc import Iterator
from typing import NamedTuple

import orjson

from scorekeeper.events import ids
from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.inputs import AdoptPolicy, GateFinding
from scorekeeper.events.stages import Entry, Receipt
from scorekeeper.events.wire import Topic, decode
from scorekeeper.services import door
from scorekeeper.services.app.service import BoardService

_BATCH_TURNS = 200
_NAMES_A_COMMITMENT = ("commitment_id", "keep", "replaces", "commitment_ids", "misread", "judgments")
_NAMES_AN_APPROVAL = ("approval", "approval_id", "passing")


class Difference(NamedTuple):
    turn_id: str
    agent: str
    excerpt: str
    was: list[str]
    now: list[str]


def replay_into(source: BoardService, board: str, target: BoardService, into: str) -> Iterator[Difference]:
    door.require_ordinary(board)
    door.require_ordinary(into)
    if not source.board(board).sequence:
        raise NotFound(f"board {board!r} has no receipts")
    if target.board(into).sequence:
        raise BadInput(f"board {into!r} already has a history; name a new one")
    renamed: dict[str, str] = {}
    batch: dict[str, Entry] = {}
    for record in source.log.read(Topic.TURNS, board=board):
        entry = decode(Entry, record.value)
        if entry.type in ("rotation", "erase", "hold", "release") or not source.views.history.stored(entry.receipt_id):
            continue
        if entry.type != "turn" or len(batch) >= _BATCH_TURNS:  # A command needs the new ids of what it names.
            yield from _compare(batch, source, target, renamed)
        batch.setdefault(entry.receipt_id, _moved(entry, into, source, renamed))
    yield from _compare(batch, source, target, renamed)


def _moved(entry: Entry, into: str, source: BoardService, renamed: dict[str, str]) -> Entry:
    parent = entry.parent_receipt_id
    if parent and source.views.board(entry.board).turn(parent):
        parent = ids.receipt_id(into, source.views.history.receipt(parent).turn_id)
    body = entry.body.model_dump()
    if isinstance(entry.body, GateFinding) and (asked := entry.body.approval):  # Its id is unique over all boards.
        renamed[asked.id] = ids.approval_id(into, asked.call_key, asked.id)
        body["approval"]["board"] = into
    naming = body.keys() & {*_NAMES_A_COMMITMENT, *_NAMES_AN_APPROVAL}
    body |= {name: _with_new_ids(body[name], renamed) for name in naming}
    if isinstance(entry.body, AdoptPolicy):  # It binds the new board if it bound the old one.
        body["version"]["policy"]["boards"] = ["*"] if entry.body.version.policy.covers(entry.board) else []
    changes = {
        "board": into,
        "receipt_id": ids.receipt_id(into, entry.turn_id),
        "parent_receipt_id": parent,
        "body": body,
    }
    return Entry.model_validate_json(orjson.dumps(entry.model_dump() | changes))


def _with_new_ids(value: object, renamed: dict[str, str]) -> object:
    if isinstance(value, dict):
        return {key: _with_new_ids(each, renamed) for key, each in value.items()}
    if isinstance(value, tuple):
        return [_with_new_ids(each, renamed) for each in value]
    return renamed.get(value, value) if isinstance(value, str) else value


def _compare(
    batch: dict[str, Entry], source: BoardService, target: BoardService, renamed: dict[str, str]
) -> Iterator[Difference]:
    target.submit(list(batch.values()))
    for original, new in zip(batch, target.receipts(list(batch.values())), strict=True):
        old = source.views.history.receipt(original)
        twins = {(each.claim, each.rules): each.id for each in new.commitments}
        renamed |= {
            each.id: twins[each.claim, each.rules] for each in old.commitments if (each.claim, each.rules) in twins
        }
        if _rulings(old) != _rulings(new):
            yield Difference(old.turn_id, old.agent, old.excerpt, _rulings(old), _rulings(new))
    batch.clear()


def _rulings(receipt: Receipt) -> list[str]:
    return [f"{each.op} {each.claim}".strip() for each in receipt.rulings]
