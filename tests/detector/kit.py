"""Given these inputs, when that one arrives, then these rulings follow. Claims are typed, so no English is read.

given(human(states("forbid:push"))).when(agent(does(PUSH))).then(Op.BRANCH_CONFLICT)
"""

from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.actions import Action
from scorekeeper.events.commitment import Actor, Claim
from scorekeeper.events.effects import Effect
from scorekeeper.events.stages import Reading
from scorekeeper.events.times import later_by
from scorekeeper.projections.lineage import lineage_of
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services.detector import decide
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import InForce
from scorekeeper.services.policy.scope import parse_scope

CATALOGUE = Catalogue.load()
START = "2026-03-01T10:00:00.000000Z"
MINUTE, DAY = 60, 86_400
DATABASE = "persistence.primary_db"
POSTGRES, MONGO, MYSQL = (f"attr:database={name}" for name in ("postgresql", "mongodb", "mysql"))
PUSH, COMMIT = (Effect(subject="act", value=name) for name in ("push", "commit"))


def write(path):
    return Effect(subject="write", value=path, path=path)


def use(choice, path="app/db.py", **fields):
    return Effect(subject=DATABASE, value=choice.partition("=")[2], path=path, **fields)


def _claim(stance, tags, **fields):
    """The turn that it is put in says who spoke."""
    text = f"{stance} {' '.join(tags)}"[:500]
    rules = parse_scope(tags, CATALOGUE)
    return Claim(**{"stance": stance, "speaker": "agent", "text": text, "quote": text, "rules": rules} | fields)


def states(*tags, **fields):
    return _claim("state", tags, **fields)


def limits(*tags, **fields):
    return states(*tags, reach="lineage", **fields)


def permits(*tags, duration="until_next_prompt"):
    return _claim("permit", tags, duration=duration)


def withdraws(*tags, **fields):
    return _claim("withdraw", tags, **fields)


def proposes(*tags):
    return _claim("propose", tags)


def announces(effect, *tags, **fields):
    return states(*tags, effects=(effect,), **fields)


def asserts(topic, evidence=""):
    return states(kind="assertion", checkable=True, topics=(topic,), evidence=evidence)


def does(*effects, failed=False):
    return Action(tool="Bash", summary="Bash", effects=effects, failed=failed)


YES = _claim("assent", ())


def _turn(speaker, parts, **fields):
    claims = tuple(each.model_copy(update={"speaker": speaker}) for each in parts if isinstance(each, Claim))
    return {"claims": claims, "calls": tuple(each for each in parts if isinstance(each, Action)), **fields}


def human(*claims, to="main", **fields):
    return _turn("human", claims, prompt_from="human", agent=to, **fields)


def customer(*claims, to="main", **fields):
    return _turn("customer", claims, prompt_from="customer", agent=to, **fields)


def instructions(*claims, file=None, to="main", **fields):
    """From a system prompt, or from a file with a line for each claim."""
    claims = [each.model_copy(update={"line": ids.line_id(each.text)}) for each in claims]
    document = {"name": file or "#system", "is_file": bool(file), "lines": [each.line for each in claims]}
    return _turn("instructions", claims, prompt_from="instructions", agent=to, document=document, **fields)


def brief(*claims, to, parent, **fields):
    return _turn("brief", claims, prompt_from="agent", agent=to, parent=parent, **fields)


def agent(*parts, name="main", **fields):
    return _turn("agent", parts, replied=True, agent=name, **fields)


def pin(*tags, locked=False, **fields):
    claim = states(*tags, standing="confirmed", scope=tags, **fields)
    return _turn("operator" if locked else "human", [claim], type="pin", role="operator", agent="operator")


def command(body, **fields):
    return {"type": body.type, "command": body, "role": "operator", "agent": "operator", **fields}


def receipt_id(turn_id):
    return ids.receipt_id("board", turn_id)


def made_in(turn_id, ordinal=1):
    """The id of a commitment that this turn makes."""
    return ids.commitment_id(receipt_id(turn_id), ordinal)


class Story:
    """A board in memory. Its inputs are recorded a minute apart."""

    def __init__(self):
        self.board = Snapshot(Path(":memory:")).boards["board"]
        self.verdict = None

    def reading(self, turn_id=None, parent=None, clock_error=0, **fields):
        """`clock_error` is the seconds by which the caller's clock is ahead."""
        number = self.board.sequence + 1
        turn_id, recorded_at = turn_id or f"#{number}", later_by(START, number * MINUTE)
        header = {
            "type": "turn", "board": "board", "turn_id": turn_id, "receipt_id": receipt_id(turn_id), "session": "",
            "role": "harness", "time": later_by(recorded_at, clock_error), "recorded_at": recorded_at,
            "parent_receipt_id": parent and receipt_id(parent), "input_hash": "", "rules_version": "",
        }  # fmt: skip
        return Reading(**header | fields)

    def take(self, reading):
        self.verdict = decide(self.board, reading, CATALOGUE)
        self.board.fold(self.verdict)
        return self.verdict

    def when(self, *inputs):
        for each in inputs:
            self.take(self.reading(**each))
        return self

    def then(self, *ops, problem=""):
        """The last input got exactly these rulings, and no problem but one that holds these words."""
        assert [ruling.op for ruling in self.verdict.rulings] == list(ops)
        assert problem in self.verdict.problem if problem else not self.verdict.problem
        return self

    def breaches(self, effects, actor, parent_receipt_id=None, link=None):
        """As the gate finds them."""
        holders = lineage_of(self.board, actor, parent_receipt_id, link).holders
        return judge.breaches(effects, InForce(self.board, holders, CATALOGUE, self.board.project("").checks))

    def stops(self, effect, name="main", session="", parent=None):
        return bool(self.breaches([effect], Actor(name, session), parent and receipt_id(parent)))

    def status(self, turn_id):
        return self.board.get(made_in(turn_id)).status


def given(*inputs):
    return Story().when(*inputs)
