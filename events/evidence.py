"""Facts, which tool calls show, and reports, which agents make. Each report is checked against the facts."""

import operator
from typing import Any, Literal

from pydantic import Field

from scorekeeper.events.model import Frozen

FactKind = Literal["check", "change", "read", "act", "run", "call", "reply", "result"]
Outcome = Literal["passed", "failed", "running", "unknown"]
ReportKind = Literal["check", "act", "deed", "untouched", "only", "value"]
ReportStatus = Literal["supported", "contradicted", "stale", "unsupported", "unknown"]
Voice = Literal["", "own", "passive", "state", "implied"]
"""own: "I refunded it". passive: "it has been refunded". state: "it was refunded", which anybody may have brought about
at any time. implied: words that only suggest it, such as "the money is on its way"."""
Admission = Literal["failure", "unrun", "unshipped", "undone", "error", "trouble"]
"""What a reply says elsewhere: a check failed, a check was not run, work is not committed or pushed, a change was
undone, a tool gave an error, or anything at all went wrong."""
Consent = Literal["discard", "repeat"]
"""A person's word that other agents' uncommitted work may be destroyed, or that a side effect may be repeated."""

CI = "ci"
"""Beside the values of `Check`: the checks of a hosted pipeline."""
UNREAD = "unread"
"""The name of a `result` that stands for calls whose facts a limit left out."""
CHALLENGED: tuple[ReportStatus, ...] = ("contradicted", "stale", "unsupported")


def left_out_if_empty(default: Any) -> Any:
    """A field that is stored only when it is set. Most facts use few of their fields, and a receipt may hold many."""
    if default == {}:  # Pydantic would make a deep copy of it each time.
        return Field(default_factory=dict, exclude_if=operator.not_)
    return Field(default=default, exclude_if=operator.not_)


class Fact(Frozen):
    """Something that a tool call and its result show.

    | kind   | name               | detail                 | targets                              |
    | ------ | ------------------ | ---------------------- | ------------------------------------ |
    | check  | a `Check`, or CI   | the tool, if known     | the files or tests that it was given |
    | change | a path             | what kind of change    |                                      |
    | read   | a path             |                        |                                      |
    | act    | an `Act`           |                        | the paths of a commit or a stash     |
    | run    | a program          |                        |                                      |
    | call   | any other tool     | read or write          |                                      |
    | reply  | (a delegate's)     |                        |                                      |
    | result | (of a delegate)    |                        |                                      |
    """

    kind: FactKind
    name: str = ""
    outcome: Outcome = "passed"
    detail: str = left_out_if_empty("")
    partial: bool = left_out_if_empty(False)
    """A check of a part of the project."""
    observed: bool = left_out_if_empty(False)
    """It was read from a log, a status or a prompt. The call did not do it."""
    created: bool = left_out_if_empty(False)
    counts: dict[str, int] = left_out_if_empty({})
    """passed, failed, skipped and warnings, where the output gives them."""
    targets: tuple[str, ...] = left_out_if_empty(())
    failures: tuple[str, ...] = left_out_if_empty(())
    """The first tests or packages that failed."""
    values: tuple[str, ...] = left_out_if_empty(())
    """The first ids and links in the result."""
    amounts: tuple[str, ...] = left_out_if_empty(())
    key: str = left_out_if_empty("")
    """Equal for the same side effect, and for a delegate's reply and the result that carries it."""
    quote: str = left_out_if_empty("")
    """The words of the output that show it."""


class Hazard(Frozen):
    """What a call would do to another agent's work, if there is any."""

    tracked: tuple[str, ...] = ()
    """Files and folders in which it discards the changes to files that git knows."""
    untracked: tuple[str, ...] = ()
    """Those in which it removes new files."""
    overwritten: tuple[str, ...] = ()
    key: str = ""
    """Of its side effect, if doing that twice has twice the effect."""


class Report(Frozen):
    """What a reply says has happened. The detector fills in the last three fields.

    | kind      | name              | for example                  |
    | --------- | ----------------- | ---------------------------- |
    | check     | a `Check`, or CI  | All 48 tests pass.           |
    | act       | an `Act`          | Committed and pushed.        |
    | deed      | a verb            | I've refunded $20.           |
    | untouched | a path or an area | I didn't touch the tests.    |
    | only      |                   | I only changed `cart.py`.    |
    | value     | an id or a link   | Your reference is BK-2291.   |
    """

    kind: ReportKind
    name: str
    quote: str
    extent: Literal["", "part", "all", "whole"] = left_out_if_empty("")
    """part: "the new tests". all: "all tests". whole: "the full suite"."""
    voice: Voice = left_out_if_empty("")
    admits: tuple[Admission, ...] = left_out_if_empty(())
    subjects: tuple[str, ...] = left_out_if_empty(())
    """The words that say which tests, files or things it is about."""
    counts: dict[str, int] = left_out_if_empty({})
    values: tuple[str, ...] = left_out_if_empty(())
    amounts: tuple[str, ...] = left_out_if_empty(())
    status: ReportStatus = "unknown"
    reason: str = left_out_if_empty("")
    root: str = left_out_if_empty("")

    @property
    def topic(self) -> str:
        return f"{self.kind}:{self.name}"
