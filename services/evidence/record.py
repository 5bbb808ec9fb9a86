"""The board's facts as one actor may rely on them: those of its project, and those of itself and its delegates."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from scorekeeper.events import names
from scorekeeper.events.commitment import Actor
from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import UNREAD, Fact, FactKind
from scorekeeper.projections.board import Board, FactQuery, KnownFact, Moment
from scorekeeper.services.actions.place import is_test_file
from scorekeeper.services.evidence.facts.acts import STAGE
from scorekeeper.services.evidence.facts.changes import CODE, DELETE, RESTORE, WHOLE_TREE, is_read_by
from scorekeeper.services.evidence.values import CUT, names_in

MAX_DELEGATES = 64
WINDOW = 200
"""How many of the latest facts of a kind are looked at. Where that may leave one out, a report is unknown."""
START = Moment("", 0)


class OpenTurn(NamedTuple):
    """What the turn being judged adds to the board."""

    facts: Sequence[KnownFact] = ()
    names: str = ""
    prompted_in: int = 0
    """Its sequence, if it has a human's prompt."""
    until: str = "9999"
    """Its time, if it is dated back. Later facts are then left out."""


class Record:
    def __init__(self, board: Board, actor: Actor, root: str, turn: OpenTurn | None = None) -> None:
        self.board, self.actor, self.root, self._turn = board, actor, root, turn or OpenTurn()
        self._stored: dict[FactQuery, list[KnownFact]] = {}

    @cached_property
    def team(self) -> list[Actor]:
        return [self.actor, *self.board.delegates(self.actor, MAX_DELEGATES)]

    @cached_property
    def last_prompt(self) -> int:
        """The sequence of the human's latest prompt to the actor, or 0."""
        return self._turn.prompted_in or (self.board.last_prompt(self.actor) or (0, ""))[0]

    def in_project(self, kind: FactKind, after: Moment = START) -> list[KnownFact]:
        """Newest first, like every list of facts here."""
        own = (each for each in self._turn.facts if each.root == self.root)
        return self._merged(own, [FactQuery(kind, root=self.root, after=after)])

    def of_team(self, kind: FactKind, after: Moment = START) -> list[KnownFact]:
        own = (each for each in self._turn.facts if each.actor in self.team)
        return self._merged(own, [FactQuery(kind, actor=each, after=after) for each in self.team])

    def within_reach(self, kind: FactKind, after: Moment = START) -> list[KnownFact]:
        """A delegate may work in a worktree of its own."""
        found = {each.moment: each for each in (*self.in_project(kind, after), *self.of_team(kind, after))}
        return [found[moment] for moment in sorted(found, reverse=True)]

    def with_key(self, kind: FactKind, key: str) -> list[KnownFact]:
        return self._merged((each for each in self._turn.facts if each.fact.key == key), [FactQuery(kind, key=key)])

    def is_since_prompt(self, known: KnownFact) -> bool:
        return known.moment.sequence >= self.last_prompt

    def may_lack(self, found: Sequence[KnownFact]) -> bool:
        """Whether something may have happened that these facts do not show."""
        return len(found) >= WINDOW or self.has_unseen_delegate()

    def has_unseen_delegate(self, after: KnownFact | None = None) -> bool:
        """Whether work was done that the facts leave out: by a delegate that is not on the board, or past a limit."""
        results = [each.fact for each in self.of_team("result", after.moment if after else START)]
        if len(self.team) > MAX_DELEGATES or any(each.name == UNREAD for each in results):
            return True
        delivered = {each.key for each in results if not each.observed}
        return len(delivered) > max(len(self.team) - 1, len(self.of_team("reply")) if self.team[1:] else 0)

    def changes_since(self, run: KnownFact) -> list[KnownFact]:
        """The later changes to code that this run would have read."""
        later = (self.in_project if run.root == self.root else self.of_team)("change", run.moment)
        code = (each for each in later if each.root == run.root and self._changes_code(each.fact))
        return [each for each in code if is_read_by(run.fact.detail, each.fact.name)]

    def _changes_code(self, change: Fact) -> bool:
        """To remove a file that an agent wrote is most often to clear away a scratch file."""
        if change.detail != DELETE:
            return change.detail == CODE
        written = (each.fact.name for each in self.in_project("change") if each.fact.detail != DELETE)
        return not is_test_file(change.name) and change.name not in written

    def has_met(self, name: str, *, or_may_have: bool = False) -> bool:
        """Whether each word of the name was in a call of the team's. With `or_may_have`, or in a part that was cut."""
        choices = [names.hashes(names_in(name)), *([names.hashes([CUT])] if or_may_have else [])]
        for bitmap in self._bitmaps:
            choices = [set(names.missing(bitmap, each)) for each in choices]
        return not all(choices)

    @cached_property
    def _bitmaps(self) -> list[bytes]:
        return [names.added(names.EMPTY, self._turn.names), *map(self.board.names, self.team)]

    def uncommitted(self, after: Moment = START) -> list[KnownFact]:
        """Each actor's latest change to each file of the project that has not since been committed or thrown away."""
        changed: list[KnownFact] = []
        stashed: list[KnownFact] = []
        has_staged = False
        acts = self.in_project("act", after)
        changes = self.in_project("change", acts[-1].moment if len(acts) == WINDOW else after)
        for each in sorted([*changes, *acts]):
            fact = each.fact
            if fact.detail == RESTORE and fact.observed:
                changed, stashed = [*stashed, *changed], []
            elif fact.detail == RESTORE:
                changed = [old for old in changed if not lies_in(old.fact.name, fact.name)]
            elif fact.kind == "change" and not fact.observed:
                changed = [old for old in changed if (old.actor, old.fact.name) != (each.actor, fact.name)] + [each]
            elif (fact.kind, fact.name) == ("act", Act.STASH):
                stashed = [old for old in changed if any(lies_in(old.fact.name, path) for path in fact.targets)]
                changed = [old for old in changed if not any(lies_in(old.fact.name, path) for path in fact.targets)]
            elif (fact.kind, fact.name) == ("act", STAGE):
                has_staged = True
            elif (fact.kind, fact.name) == ("act", Act.COMMIT) and fact.outcome != "failed":
                changed = [old for old in changed if not _is_in_commit(old, each, has_staged)]
                has_staged = False
        return changed[::-1]

    def _merged(self, own: Iterable[KnownFact], queries: Sequence[FactQuery]) -> list[KnownFact]:
        found = [each for each in own if each.fact.kind == queries[0].kind and each.moment > queries[0].after]
        for query in queries:
            if query not in self._stored:
                self._stored[query] = self.board.facts(query._replace(until=self._turn.until, limit=WINDOW))
            found += self._stored[query]
        return sorted(found, key=lambda each: each.moment, reverse=True)[:WINDOW]


def lies_in(path: str, folder: str) -> bool:
    return folder == WHOLE_TREE or f"{path}/".startswith(folder.rstrip("/") + "/")


def _is_in_commit(change: KnownFact, commit: KnownFact, has_staged: bool) -> bool:
    """A commit whose call staged no files is taken to hold them all. What an earlier call staged is its actor's own."""
    path, targets = change.fact.name, commit.fact.targets
    return not targets or (has_staged and change.actor == commit.actor) or any(lies_in(path, each) for each in targets)
