"""The log's turns, judged and signed once more in order, with no fault. It notes each board's state at every step."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.effects import Effect
from scorekeeper.events.model import canonical
from scorekeeper.events.proof.chain import Head, Seal
from scorekeeper.events.stages import Reading, Verdict
from scorekeeper.events.turn import GateRequest
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services.gate import Answer, judge_call
from scorekeeper.services.notary import notarise
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.in_force import InForce
from scorekeeper.services.runtime.pipeline import Pipeline
from tests.detector import kit
from tests.policy import naive
from tests.simulator.homes import key_for
from tests.simulator.scenario import ACTORS, CHOICES, ROOT

PROBES = (
    kit.PUSH,
    kit.COMMIT,
    *map(kit.write, ("app/a.py", "app/api/a.py", "docs/a.md", "other/a.py")),
    *map(kit.use, CHOICES),
)


class State(NamedTuple):
    commitments: dict
    holders: dict
    """For each actor, whose commitments bind it."""
    stopped: dict
    """For each actor, a (commitment id, effect) for each of PROBES that it may not do."""

    def binding(self, actor):
        return [
            each for each in self.commitments.values() if each.enforced and each.holder in (None, *self.holders[actor])
        ]


class Step(NamedTuple):
    speaker: str
    reading: Reading
    verdict: Verdict
    before: State
    after: State
    gate: Answer | None
    """What the gate would have said to the turn's call, a moment before."""
    naive: set[tuple[str, Effect]]
    """What the naive judge would have said to it."""


def state_of(board, earlier=None):
    """With the `earlier` state, an actor is probed again only if its commitments have changed."""
    commitments = {each.id: each for each in board.commitments()}
    holders = {actor: set(lineage_of(board, actor).holders) for actor in ACTORS}
    state = State(commitments, holders, {})
    for actor in ACTORS:
        if earlier and state.binding(actor) == earlier.binding(actor):
            state.stopped[actor] = earlier.stopped[actor]
        else:
            breaches = judge.breaches(PROBES, InForce(board, list(holders[actor]), kit.CATALOGUE))
            state.stopped[actor] = {(each.commitment.id, each.effect) for each in breaches}
    return state


class Replay:
    def __init__(self, entries, scenario, settings):
        self._scenario, self._settings, self._pipeline = scenario, settings, Pipeline(kit.CATALOGUE)
        self.boards = Snapshot(Path(":memory:")).boards
        self._heads, self._naive = defaultdict(Head), defaultdict(naive.NaiveBoard)
        self.steps, self.receipts = [], defaultdict(list)
        self.states = {}
        """For each board, by sequence."""
        for each in entries:
            self._take(each, self.boards[each.board])

    def _take(self, entry, board):
        states = self.states[board.name] = self.states.get(board.name) or [state_of(board)]
        reading = self._pipeline.read(entry)
        gate, broken = self._ask(entry, reading, board) if reading.calls else (None, set())
        verdict = self._pipeline.decide(board, reading)
        board.fold(verdict)
        self._naive[board.name].add(entry, verdict)
        states.append(state_of(board, states[-1]))
        self.steps.append(Step(self._scenario.sent_as(entry).speaker, reading, verdict, *states[-2:], gate, broken))
        signed = notarise(verdict.model_dump(), self._heads[board.name], key_for)
        self.receipts[board.name].append(stored := canonical(signed))
        self._heads[board.name] = Head.after(Seal.of(signed), stored)

    def _ask(self, entry, reading, board):
        caller = entry.model_dump(include={"board", "agent", "session", "parent_receipt_id", "link"})
        request = GateRequest(**caller, cwd=ROOT, tool=entry.body.tools[0])
        binding = self._naive[board.name].binding(entry.actor, entry.parent_receipt_id, entry.link)
        answer = judge_call(request, board, self._settings, entry.recorded_at)
        return answer, naive.broken(reading.calls[0].effects, binding)
