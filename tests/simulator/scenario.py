"""What callers send in one run: a few actors on two boards, with wrong clocks and parents of every kind.

Entries pass the real door and extractor. Their claims are typed, and stand in for what would be read from English.
"""

from contextlib import contextmanager
from typing import NamedTuple
from unittest.mock import patch

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.inputs import Challenge, Confirm, KeyRotation, Pin, Resolve, Retract
from scorekeeper.events.stages import Entry, Reading
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import Caller, Turn
from scorekeeper.services import door
from scorekeeper.services.door import stamping
from scorekeeper.services.runtime import pipeline
from tests.detector import kit
from tests.simulator.homes import SECOND_KEY

BOARDS = ("shop", "blog")
ACTORS = (Actor("lead", "s1"), Actor("a", "s1"), Actor("b", "s2"), Actor("c", "s3"))
ROOT = "/nowhere/project"
CHOICES = (kit.POSTGRES, kit.MONGO, kit.MYSQL)
BANS = ("push", "commit", "write=app/", "write=docs/")
GRANTS = ("path:app/", "path:app/api/", "path:docs/")
COMMANDS = ("git push", "git commit -m x && git push", "touch app/a.py", "touch docs/a.md", "pip install pymongo")
_CLOCK_ERRORS = (None, None, None, None, 90, -90, 3 * kit.DAY, -3 * kit.DAY, 25_000 * kit.DAY, -2_000 * kit.DAY)
_DOOR_CLOCK_ERRORS = (0, 0, 0, 100, -100)


class Sent(NamedTuple):
    entry: Entry
    speaker: str
    typed: dict
    """The fields of its reading that replace the extractor's."""


class Scenario:
    def __init__(self, draw, length):
        self._draw, self._length = draw, length
        self.sent = []
        for number in range(length):
            with patch.object(stamping, "now", lambda number=number: self._door_time(number)):
                self.sent.append(self._input(number))
        self.closing = [
            door.admit(Turn(board=board, agent="lead", turn_id="end", reply=""), "harness", self._door_time(length))
            for board in BOARDS
        ]
        """Sent once the faults have stopped."""
        self._by_id = {each.entry.receipt_id: each for each in self.sent}

    def sent_as(self, entry):
        return self._by_id.get(entry.receipt_id) or Sent(entry, "agent", {})

    @contextmanager
    def typed_claims(self):
        def extract(entry, catalogue):
            return Reading(**dict(real(entry, catalogue)) | self.sent_as(entry).typed)

        real = pipeline.extract
        with patch.object(pipeline, "extract", extract):
            yield

    def _door_time(self, number):
        return later_by(kit.START, number * kit.MINUTE + self._draw.choice(_DOOR_CLOCK_ERRORS))

    def _input(self, number):
        draw, actor = self._draw, self._draw.choice(ACTORS)
        error = draw.choice(_CLOCK_ERRORS)
        stamps = {"turn_id": f"t{number}", "time": error and later_by(kit.START, number * kit.MINUTE + error)}
        # A parent may be an earlier turn or a later one, this very turn, or one on the other board.
        parent = f"t{draw.randrange(self._length)}" if draw.random() < 0.4 else None
        caller = {
            "board": draw.choices(BOARDS, (5, 1))[0],
            "agent": actor.agent,
            "session": actor.session,
            "cwd": ROOT,
            "parent_turn_id": parent,
            "link": draw.choice([None, None, None, "delegation", "continuation"]),
        }
        return self._command(Caller(**caller), stamps) if draw.random() < 0.25 else self._turn(caller | stamps)

    def _command(self, caller, stamps):
        draw = self._draw
        earlier = [each.entry.receipt_id for each in self.sent if each.entry.board == caller.board]
        named = ids.commitment_id(draw.choice(earlier or [""]), 1)
        scope = (draw.choice([self._rule(), self._rule(), self._rule(), f"permit:{draw.choice(BANS)}"]),)
        pin = Pin(claim=scope[0], scope=scope, reach=draw.choice(["board", "board", "lineage"]))
        commands = [pin, pin, pin.model_copy(update={"replaces": named}), Retract(commitment_id=named)]
        commands.append(Challenge(commitment_id=named))
        role = draw.choice(["operator", "harness", "agent"])
        if role != "agent":
            commands += [Resolve(keep=named), Confirm(commitment_id=named)]
            commands.append(KeyRotation(public_key=SECOND_KEY.public.raw.hex()))
        entry = door.admit_command(caller, draw.choice(commands), role, **stamps)
        return Sent(entry, "agent" if role == "agent" else "human", {})

    def _turn(self, fields):
        draw = self._draw
        speaker = draw.choice(["human", "human", "instructions", "brief", "brief", "agent", "agent", "agent"])
        role = "harness" if speaker in ("human", "instructions") else draw.choice(["harness", "agent"])
        if speaker == "agent" and draw.random() < 0.6:
            call = {"name": "Bash", "input": {"command": draw.choice(COMMANDS)}}
            return Sent(door.admit(Turn(**fields, tools=[call]), role), speaker, {})
        claim = self._claim().model_copy(update={"speaker": speaker})
        if speaker == "agent":
            return Sent(door.admit(Turn(**fields, reply=""), role), speaker, {"claims": (claim,)})
        typed = {"claims": (claim,)}
        if speaker == "instructions":
            typed = kit.instructions(claim, file=draw.choice([None, "AGENTS.md"]))
            typed = {name: typed[name] for name in ("claims", "document")}
        prompt = {"from": "agent" if speaker == "brief" else speaker, "text": ""}
        return Sent(door.admit(Turn(**fields, prompt=prompt), role), speaker, typed)

    def _claim(self):
        draw, rule = self._draw, self._rule()
        duration = draw.choice(["until_next_prompt", "standing"])
        others = [kit.permits(f"permit:{draw.choice(BANS)}", duration=duration), kit.withdraws(rule)]
        return draw.choice([kit.states(rule), kit.limits(rule), kit.limits(rule), draw.choice(others)])

    def _rule(self):
        return self._draw.choice([*CHOICES, *GRANTS, *(f"forbid:{each}" for each in BANS)])
