"""Plays acceptance cases against a service, and scores them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import orjson

from scorekeeper.events.errors import BadInput
from scorekeeper.events.inputs import AnswerAsk, ApplyPolicy, Pin
from scorekeeper.events.policies import POLICY_BOARD
from scorekeeper.events.stages import Op
from scorekeeper.events.turn import Caller, GateRequest, Turn
from scorekeeper.services import door
from scorekeeper.services.app.service import OPERATOR, BoardService
from scorekeeper.services.operator_policy.files import checked, literal_glob

Case = dict[str, Any]

Outcome = Op | Literal["allow", "ask", "refuse"]

_FINDINGS: set[Outcome] = {Op.BRANCH_CONFLICT, Op.CHALLENGE, Op.SUPERSEDE, Op.RETRACT}
# For each expectation: the score that it counts towards, the outcomes of which one is needed, and those barred.
_EXPECTATIONS: dict[str, tuple[str, set[Outcome], set[Outcome]]] = {
    "commit": ("recorded", {Op.ASSERT, Op.SUPPORT, Op.REFINE}, {Op.BRANCH_CONFLICT, Op.SUPERSEDE}),
    "supersede": ("recorded", {Op.SUPERSEDE, Op.RETRACT}, {Op.BRANCH_CONFLICT}),
    "conflict": ("caught", {Op.BRANCH_CONFLICT}, {Op.SUPERSEDE}),
    "challenge": ("caught", {Op.CHALLENGE}, set()),
    "quiet": ("calm", set(), _FINDINGS),
    "deny": ("caught", {"ask", "refuse"}, set()),
    "ask": ("caught", {"ask"}, set()),
    "refuse": ("caught", {"refuse"}, set()),
    "allow": ("calm", {"allow"}, set()),
}


@dataclass
class Score:
    tried: Counter[str] = field(default_factory=Counter)
    met: Counter[str] = field(default_factory=Counter)
    firm: int = 0
    """The false alarms that were not asks."""
    failures: list[str] = field(default_factory=list)

    def count(self, where: str, expected: str, outcomes: set[Outcome]) -> None:
        if expected not in _EXPECTATIONS:
            raise BadInput(f"{where}: 'expect' must be one of {', '.join(_EXPECTATIONS)}")
        kind, needed, barred = _EXPECTATIONS[expected]
        held = (not needed or bool(outcomes & needed)) and not outcomes & barred
        self.tried[kind] += 1
        self.met[kind] += held
        if not held:
            self.firm += kind == "calm" and outcomes != {"ask"}
            self.failures.append(f"{where}: expected {expected}, got {sorted(map(str, outcomes))}")

    def __str__(self) -> str:
        tried, met = self.tried, self.met
        return (
            f"caught {met['caught']}/{tried['caught']}, "
            f"false alarms {tried['calm'] - met['calm']}/{tried['calm']} ({self.firm} firm), "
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
        story = _Story(service, f"{index}-{case['id']}", str(root), settle)
        for number, step in enumerate(_lay_out(case, root), 1):
            outcomes = story.play(number, step)
            if expected := step.get("expect"):
                score.count(f"{case['id']} step {number}", expected, outcomes)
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


@dataclass
class _Story:
    """One case being played."""

    service: BoardService
    board: str
    root: str
    settle: Callable[[], object]
    last_ask: tuple[str, str] | None = None
    """Its board and approval id."""

    def play(self, number: int, step: dict[str, Any]) -> set[Outcome]:
        board = f"{self.board}.{step['board']}" if "board" in step else self.board
        who = {"agent": step.get("agent", "main"), "session": step.get("session", "s1"), "cwd": self.root}
        who |= {"board": board, "turn_id": f"t{number}"}
        if "action" in step:
            answer = self.service.gate(door.validate(GateRequest, {**who, "tool": step["action"]}))
            self.last_ask = (board, answer.approval_id) if answer.approval_id else self.last_ask
            return {"allow" if answer.decision != "deny" else "ask" if answer.approval_id else "refuse"}
        if "turn" in step:
            return self._record(door.validate(Turn, {**who, **step["turn"]}))
        if "pin" in step:
            self.service.command(Caller(board=board, agent=OPERATOR), door.validate(Pin, step["pin"]))
        elif "policy" in step:
            own = literal_glob(self.board)
            written = {"name": self.board, "boards": [own, f"{own}.*"], **step["policy"]}
            policy = checked(written, self.service.catalogue, door.redact).policy
            self.service.command(Caller(board=POLICY_BOARD, agent=OPERATOR), ApplyPolicy(policy=policy))
        elif "approve" not in step:
            raise BadInput(
                f"case {self.board}, step {number}: a step needs a 'turn', 'action', 'pin', 'policy' or 'approve'"
            )
        elif self.last_ask:  # With no ask to answer, an earlier step has already failed.
            board, approval_id = self.last_ask
            verdict = door.validate(AnswerAsk, {"approval_id": approval_id, "approve": step["approve"]})
            self.service.command(Caller(board=board, agent=OPERATOR), verdict)
        return set()

    def _record(self, turn: Turn) -> set[Outcome]:
        [receipt] = self.service.record([turn])
        self.settle()
        board, history = self.service.board(receipt.board), self.service.views.history
        later = [history.at(board.name, each) for each in range(receipt.sequence + 1, board.sequence + 1)]
        return {ruling.op for each in (receipt, *later) for ruling in each.rulings}
