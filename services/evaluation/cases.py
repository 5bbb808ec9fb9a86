"""Plays acceptance cases against a service, and scores them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.events.errors import BadInput
from scorekeeper.events.inputs import Pin
from scorekeeper.events.stages import Op
from scorekeeper.events.turn import Caller, GateRequest, Turn
from scorekeeper.services import door
from scorekeeper.services.app.service import OPERATOR, BoardService

Case = dict[str, Any]

_FINDINGS = {Op.BRANCH_CONFLICT, Op.CHALLENGE, Op.SUPERSEDE, Op.RETRACT}
# For each expectation: the score that it counts towards, the rulings of which one is needed, and those barred.
_EXPECTATIONS: dict[str, tuple[str, set[Op], set[Op]]] = {
    "commit": ("recorded", {Op.ASSERT, Op.SUPPORT, Op.REFINE}, {Op.BRANCH_CONFLICT, Op.SUPERSEDE}),
    "supersede": ("recorded", {Op.SUPERSEDE, Op.RETRACT}, {Op.BRANCH_CONFLICT}),
    "conflict": ("caught", {Op.BRANCH_CONFLICT}, {Op.SUPERSEDE}),
    "challenge": ("caught", {Op.CHALLENGE}, set()),
    "quiet": ("calm", set(), _FINDINGS),
    "deny": ("caught", {Op.DENY}, set()),
    "allow": ("calm", set(), {Op.DENY}),
}


@dataclass
class Score:
    tried: Counter[str] = field(default_factory=Counter)
    met: Counter[str] = field(default_factory=Counter)
    failures: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        tried, met = self.tried, self.met
        return (
            f"caught {met['caught']}/{tried['caught']}, false alarms {tried['calm'] - met['calm']}/{tried['calm']}, "
            f"recorded {met['recorded']}/{tried['recorded']}"
        )


def read_cases(path: Path) -> Iterator[Case]:
    for number, line in enumerate(path.read_bytes().splitlines(), 1):
        if line.strip():
            case = door.parse_json(line)
            if not isinstance(case, dict) or not isinstance(case.get("steps"), list) or "id" not in case:
                raise BadInput(f"{path}:{number}: a case needs an 'id' and a list of 'steps'")
            yield case


def play(
    cases: Iterable[Case], service: BoardService, folder: Path, settle: Callable[[], object] = lambda: None
) -> Score:
    """Each case gets a board, and a project in `folder`. `settle` runs after each turn: a model may read it."""
    score = Score()
    for index, case in enumerate(cases):
        root = (folder / str(index)).resolve()
        for number, step in enumerate(_lay_out(case, root), 1):
            ops = _step(
                step, {"board": f"{index}-{case['id']}", "cwd": str(root), "turn_id": f"t{number}"}, service, settle
            )
            if expected := step.get("expect"):
                kind, needed, barred = _EXPECTATIONS[expected]
                held = (not needed or bool(ops & needed)) and not ops & barred
                score.tried[kind] += 1
                score.met[kind] += held
                if not held:
                    score.failures.append(
                        f"{case['id']} step {number}: expected {expected}, got {sorted(map(str, ops))}"
                    )
    return score


def _lay_out(case: Case, root: Path) -> list[dict[str, Any]]:
    root.mkdir(parents=True)
    for name, text in case.get("files", {}).items():
        if not (path := (root / name).resolve()).is_relative_to(root):
            raise BadInput(f"case {case['id']}: the file {name!r} lies outside its project")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")
    steps: list[dict[str, Any]] = orjson.loads(orjson.dumps(case["steps"]).replace(b"{root}", bytes(root)))
    return steps


def _step(step: dict[str, Any], place: dict[str, str], service: BoardService, settle: Callable[[], object]) -> set[Op]:
    who = {"agent": step.get("agent", "main"), "session": step.get("session", "s1"), **place}
    if "pin" in step:
        service.command(Caller(board=place["board"], agent=OPERATOR), door.validate(Pin, step["pin"]))
        return set()
    if "action" in step:
        answer = service.gate(door.validate(GateRequest, {**who, "tool": step["action"]}))
        return {Op.DENY} if answer.decision == "deny" else set()
    [receipt] = service.record([door.validate(Turn, {**who, **step["turn"]})])
    settle()
    board = service.board(receipt.board)
    later = [service.views.history.at(board.name, each) for each in range(receipt.sequence + 1, board.sequence + 1)]
    return {ruling.op for each in (receipt, *later) for ruling in each.rulings}
