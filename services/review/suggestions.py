"""Rules that a history suggests: what the human has refused or corrected in more than one session."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import NamedTuple

from scorekeeper.events.commitment import Claim
from scorekeeper.events.effects import WHOLE, Act, Check, Effect
from scorekeeper.events.inputs import Exchange
from scorekeeper.events.rules import (
    EVERYWHERE,
    ActRule,
    CommandRule,
    PackageRule,
    PathRule,
    Requirement,
    Rule,
    make_rule,
)
from scorekeeper.events.stages import Entry, Reading
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.claude_code.speakers import is_rejection
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.kinds.acts import with_acts_within
from scorekeeper.services.policy.scope import spell
from scorekeeper.services.policy.wording import describe

_THRESHOLDS = ((2, 0.2), (5, 0.05))
"""Sessions with an objection, and objections for each time that an agent did the thing unasked. Either pair will do.

The share matters because people refuse a few of any common call, for its timing.
"""
_LIMITS = (ActRule, CommandRule, PackageRule, PathRule, Requirement)
_LONGEST_CORRECTION = 400
_MAX_EXAMPLES = 3
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
_COMPLAINT = re.compile(r"(?i)\b(fail\w*|errors?|issues?|broken?|complain\w*|forg[eo]t|did you|didn't|fix|run)\b")
_CHECK_WORDS = {
    Check.LINT: re.compile(r"(?i)\blint"),
    Check.FORMAT: re.compile(r"(?i)\b(fmt|formatter|formatting|prettier)\b"),
    Check.TYPECHECK: re.compile(r"(?i)\b(type.?check\w*|type errors?|mypy|tsc)\b"),
    Check.TEST: re.compile(r"(?i)\btests? (\w+ ){0,2}(fail|brok)|\b(failing|broken|run( the)?) tests?\b"),
}
_CHECK_NAMES = {"lint": "the linter", "format": "the formatter", "typecheck": "the type checker", "test": "the tests"}


class Suggestion(NamedTuple):
    claim: str
    scope: tuple[str, ...]
    sessions: int
    refused: int
    """Calls that the human turned down."""
    corrected: int
    """Prompts in which they objected."""
    examples: list[str]


class _Objection(NamedTuple):
    session: str
    is_refusal: bool
    example: str


@dataclass
class _Session:
    asked_for: set[str] = field(default_factory=set)
    """The acts that the human's last prompt named."""
    prompt: str = ""
    checks: set[str] = field(default_factory=set)
    """Those that ran since the last edit."""
    skipped: set[Check] = field(default_factory=set)
    """Those that had not run when the agent last committed, if the human has not spoken since."""


def suggest(entries: Iterable[Entry], catalogue: Catalogue) -> list[Suggestion]:
    """The best supported come first."""
    tally = _Tally()
    for entry in entries:
        if isinstance(entry.body, Exchange) and not (entry.body.prompt and entry.body.prompt.source):
            tally.add(entry.body, extract(entry.model_copy(update={"body": _unreplied(entry.body)}), catalogue))
    return sorted(tally.suggestions(catalogue), key=lambda each: (-each.sessions, each.scope))


def _unreplied(exchange: Exchange) -> Exchange:
    """The agent's words count for nothing here, and reading them is most of the cost."""
    return exchange.model_copy(update={"reply": ""})


class _Tally:
    def __init__(self) -> None:
        self._sessions: dict[tuple[str, str], _Session] = defaultdict(_Session)
        self._objections: dict[Rule, list[_Objection]] = defaultdict(list)
        self._unasked: Counter[Rule] = Counter()

    def add(self, exchange: Exchange, reading: Reading) -> None:
        session = self._sessions[reading.board, reading.session]
        if exchange.prompt and exchange.prompt.speaker == "human":
            self._hear(exchange.prompt.text, reading, session)
        for tool, call in zip(exchange.tools, reading.calls, strict=False):
            bans = _bans_on(call.effects, session)
            if tool.failed and is_rejection(tool.output):
                for rule in bans:
                    self._objections[rule].append(_Objection(reading.session, True, f"refused: {call.summary}"))
            else:
                self._unasked.update(bans)
                _follow_checks(call.effects, session)

    def _hear(self, text: str, reading: Reading, session: _Session) -> None:
        if len(text) <= _LONGEST_CORRECTION:
            missed = (each for each in session.skipped if _CHECK_WORDS[each].search(text) and _COMPLAINT.search(text))
            for rule in _limits_in(reading.claims) | {make_rule("require", "act", Act.COMMIT, each) for each in missed}:
                self._objections[rule].append(_Objection(reading.session, False, f'said: "{one_line(text, 140)}"'))
        permits = (rule for claim in reading.claims if claim.speaker == "human" for rule in claim.rules)
        session.asked_for = {rule.value for rule in permits if rule.mode == "permit"}
        session.prompt, session.skipped = text.casefold(), set()

    def suggestions(self, catalogue: Catalogue) -> Iterator[Suggestion]:
        for rule, objections in self._objections.items():
            sessions, refused = len({each.session for each in objections}), sum(each.is_refusal for each in objections)
            share = len(objections) / max(refused + self._unasked[rule], 1)
            if any(sessions >= fewest and share >= least for fewest, least in _THRESHOLDS):
                examples = dict.fromkeys(each.example for each in sorted(objections, key=lambda each: each.is_refusal))
                counts = (sessions, refused, len(objections) - refused)
                yield Suggestion(_claim(rule, catalogue), spell([rule]), *counts, list(examples)[:_MAX_EXAMPLES])


def _limits_in(claims: Iterable[Claim]) -> set[Rule]:
    """A ban on all edits, like a grant of some paths, is about one task, and so is left out."""
    stated = (rule for claim in claims if (claim.speaker, claim.stance) == ("human", "state") for rule in claim.rules)
    return {rule for rule in stated if isinstance(rule, _LIMITS) and rule.mode != "permit" and rule.value != EVERYWHERE}


def _bans_on(effects: Sequence[Effect], session: _Session) -> set[Rule]:
    """What would stop a call that the human had not asked for: a ban on its acts, or else on its command.

    An edit gives none, since people refuse an edit for what it says and not for its file.
    """
    if acts := {each.value for each in effects if each.subject == "act"}:
        bans = {ActRule(value=Act(each)) for each in acts}
        # To refuse an amend is not to refuse every commit.
        wider = {each.value for ban in bans for each in with_acts_within([ban])[1:]}
        return {
            each for each in bans if each.value not in wider | session.asked_for and each.value not in session.prompt
        }
    commands = (each.value.split()[:3] for each in effects if each.subject == "run")
    named = (" ".join(takewhile(_SUBCOMMAND.fullmatch, words)) for words in commands)
    command = next((each for each in named if " " in each), "")
    return set() if command in session.prompt else {CommandRule(value=command)}


def _follow_checks(effects: Iterable[Effect], session: _Session) -> None:
    for effect in effects:
        if effect.subject == "check":
            session.checks.add(effect.value)
        elif effect.subject == "write" and effect.detail in ("", WHOLE):
            session.checks.clear()
        elif (effect.subject, effect.value) == ("act", Act.COMMIT) and Check.ANY not in session.checks:
            session.skipped = {each for each in _CHECK_WORDS if each not in session.checks}


def _claim(rule: Rule, catalogue: Catalogue) -> str:
    does = describe(Effect(subject=rule.subject, value=rule.value), catalogue)
    if isinstance(rule, Requirement):
        return f"The agent runs {_CHECK_NAMES.get(rule.check, rule.check)} before it {does}."
    where = f" ({rule.on})" if isinstance(rule, ActRule) and rule.on else ""
    return f"The agent {does}{where} only when the human asks for it."
