"""A board's standing rules, as a person reviews them."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.commitment import STANDINGS, Commitment
from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import Json
from scorekeeper.projections.scoreboard import doubt_of, source_of
from scorekeeper.services.adapters.common.instruction_files import Found, Lookup, find_files, folders_of
from scorekeeper.services.policy.instruction_syntax import is_instruction_file
from scorekeeper.services.review.commits import Breakage, CommitCheck
from scorekeeper.services.review.git import Repository


class ReviewedRule(NamedTuple):
    """Projects repeat a rule in each tool's file. It is shown once, and an answer holds for every copy."""

    copies: list[Commitment]
    """The least sure first."""
    breakage: Breakage | None

    @property
    def first(self) -> Commitment:
        return self.copies[0]

    def as_json(self) -> Json:
        return {
            "ids": [each.id for each in self.copies],
            "claim": self.first.claim,
            "standing": self.first.standing,
            "scope": self.first.scope,
            "paths": self.first.paths,
            "sources": [source_of(each) for each in self.copies],
            "doubt": doubt_of(self.first) if self.first.asks else "",
            "broken_by": self.breakage._asdict() if self.breakage else None,
        }


def all_files(lookup: Lookup) -> Found:
    """Those of every sub-folder too, where git can list them."""
    try:
        listed = Repository(str(lookup.root)).files()
    except (BadInput, FileNotFoundError):
        listed = []
    return find_files(lookup, folders_of(str(Path(each).parent) for each in listed if is_instruction_file(each)))


def lasting(commitments: Iterable[Commitment]) -> list[Commitment]:
    """What people and their files have laid down for every session. Limits on one task are left out."""
    return [
        each
        for each in commitments
        if each.binds and each.reach != "lineage" and each.entitlement.source in ("human", "instructions")
    ]


def reviewed(commitments: Iterable[Commitment], check: CommitCheck) -> list[ReviewedRule]:
    """Those that commits keep breaking come first, and the rest by file and line."""
    groups: dict[object, list[Commitment]] = {}
    for each in sorted(commitments, key=lambda each: (each.entitlement.document, each.line_number)):
        groups.setdefault((frozenset(each.rules), each.paths) if each.enforced else each.id, []).append(each)
    rules = [
        ReviewedRule(
            sorted(copies, key=lambda each: STANDINGS.index(each.standing)),
            next((check.broken[each.id] for each in copies if each.id in check.broken), None),
        )
        for copies in groups.values()
    ]
    return sorted(rules, key=lambda each: each.breakage is None)
