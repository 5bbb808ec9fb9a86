"""What a commitment demands: one class for each kind of rule. `services/policy/kinds/` says what each means.

Every kind is stored as `mode`, `subject`, `value` and `detail`, and meets the effects that have its `subject`.
"""

import re
import shlex
from collections.abc import Iterator
from functools import lru_cache
from typing import Annotated, Any, Literal, Self

from pydantic import Discriminator, Field, Tag

from scorekeeper.events.effects import FLOOR, PATH_SUBJECTS, Act, Environment
from scorekeeper.events.model import Frozen

EVERYWHERE = "**"
"""The glob for the whole project. `legacy/**` is a folder, and `**/*.sql` a name at any depth."""
DIRECTLY = "directly"
ANY_TOPIC = "*"
"""The topic of a rule that any later prompt may bear on, such as a limit on all edits."""

_INDEXED_SEGMENTS = 40
"""A deeper glob is indexed under its first folders, so that the keys for a path stay short."""
_WILDCARD = re.compile(r"[*?{]")
_ENDING = re.compile(r"(?:i(?<=\S{4})ng|e(?<=\S{4})[ds]?|s(?<=\S{4}))(?= )")
_TOPIC = re.compile(r"[^\W\d_]{2,}")


class BaseRule(Frozen):
    mode: str
    subject: str
    value: str
    environment: Environment = ""
    component: str = ""
    """A service or folder, by its lower-case name: `orders`, `desktop`."""
    files: str = Field(default="", exclude_if=lambda glob: not glob)
    """A glob. The rule holds only for what happens in the files that match it."""

    @property
    def key(self) -> str:
        """Where a board indexes the rule. `index_values` gives the keys to look under for an effect."""
        return f"{self.mode}:{self.subject}={self._indexed_value()}"

    @property
    def topics(self) -> set[str]:
        """What a later prompt would name if it were about this rule. See `topics_in`."""
        return topics_in(self.value)

    def _indexed_value(self) -> str:
        return self.value

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Choice(BaseRule):
    """Of the family in `subject`, use the technology in `value` and no rival."""

    mode: Literal["choose"] = "choose"
    detail: str = ""

    @property
    def key(self) -> str:
        return f"choose:{self.subject}"  # Any other value may break it.

    @property
    def topics(self) -> set[str]:
        return {self.subject}


class Floor(Choice):
    """Keep supporting the version in `value` of the runtime in `subject`."""


class Grant(BaseRule):
    """Write nowhere but under the glob in `value`. The grants of one commitment add up."""

    mode: Literal["only"] = "only"
    subject: Literal["write"] = "write"
    detail: str = ""

    @property
    def topics(self) -> set[str]:
        return {ANY_TOPIC}

    def _indexed_value(self) -> str:
        return _literal_prefix(self.value)


class Requirement(BaseRule):
    """Before the act in `value`, `check` must have run since the last edit."""

    mode: Literal["require"] = "require"
    subject: Literal["act"] = "act"
    value: Act
    check: str = Field(alias="detail")
    """A `Check`, or a command."""

    @property
    def topics(self) -> set[str]:
        return topics_in(f"{self.value} {self.check}")


class Target(BaseRule):
    """A rule that forbids what it names, or permits it as an exception to other rules."""

    mode: Literal["forbid", "permit"] = "forbid"


class PathRule(Target):
    """The files that match the glob in `value`."""

    subject: Literal["write", "create", "delete", "read"]
    extent: Literal["", "existing", "implied", "anywhere"] = Field(default="", alias="detail")
    """existing: a ban that lets new files be added.
    implied:  a permission that an order to do some work implies.
    anywhere: a permission that reaches beyond the granted paths, and does not just end a ban on all edits.
    """

    @property
    def topics(self) -> set[str]:
        return topics_in(self.value) or {ANY_TOPIC}

    def _indexed_value(self) -> str:
        return _literal_prefix(self.value)


class ActRule(Target):
    subject: Literal["act"] = "act"
    value: Act
    on: str = Field(default="", alias="detail")
    """The branch, package or command that it is limited to."""


class CommandRule(Target):
    """Commands with the program, the subcommands and at least the flags in `value`."""

    subject: Literal["run"] = "run"
    detail: str = ""
    """DIRECTLY, if the command may still be started by another, such as `uv run`."""

    def _indexed_value(self) -> str:
        return command_words(self.value)[0]


class FlagRule(Target):
    """Any command with this flag."""

    subject: Literal["flag"] = "flag"
    detail: str = ""


class StagingRule(Target):
    """Adding the files that match the glob in `value` to a commit."""

    subject: Literal["stage"] = "stage"
    detail: str = ""

    def _indexed_value(self) -> str:
        return _literal_prefix(self.value)


class MessageRule(Target):
    """A commit whose message has this trait."""

    subject: Literal["message"] = "message"
    detail: str = ""


class NameRule(Target):
    """Adding code that uses this function, class or attribute."""

    subject: Literal["code"] = "code"
    detail: str = ""

    def _indexed_value(self) -> str:
        return self.value.rpartition(".")[2]


class PackageRule(Target):
    """A technology, package or program."""

    subject: Literal["use"] = "use"
    detail: str = ""


class CodeRule(Target):
    """Adding a construct, or renaming or removing a name."""

    subject: Literal["construct", "change"]
    detail: str = ""


_BY_MODE: dict[str, type[BaseRule]] = {"choose": Choice, "only": Grant, "require": Requirement}
_BY_SUBJECT: dict[str, type[BaseRule]] = {
    **dict.fromkeys(PATH_SUBJECTS, PathRule),
    "act": ActRule,
    "run": CommandRule,
    "flag": FlagRule,
    "stage": StagingRule,
    "message": MessageRule,
    "code": NameRule,
    "use": PackageRule,
    "construct": CodeRule,
    "change": CodeRule,
}


def _kind_of(mode: object, subject: object) -> type[BaseRule] | None:
    if mode == "choose" and str(subject).startswith(FLOOR):
        return Floor
    return _BY_MODE.get(str(mode)) or _BY_SUBJECT.get(str(subject))


def _kind_name(rule: object) -> str | None:
    kind = _kind_of(rule.get("mode"), rule.get("subject")) if isinstance(rule, dict) else type(rule)
    return kind.__name__ if kind else None


Rule = Annotated[
    Annotated[Choice, Tag("Choice")]
    | Annotated[Floor, Tag("Floor")]
    | Annotated[Grant, Tag("Grant")]
    | Annotated[Requirement, Tag("Requirement")]
    | Annotated[PathRule, Tag("PathRule")]
    | Annotated[ActRule, Tag("ActRule")]
    | Annotated[CommandRule, Tag("CommandRule")]
    | Annotated[FlagRule, Tag("FlagRule")]
    | Annotated[StagingRule, Tag("StagingRule")]
    | Annotated[MessageRule, Tag("MessageRule")]
    | Annotated[NameRule, Tag("NameRule")]
    | Annotated[PackageRule, Tag("PackageRule")]
    | Annotated[CodeRule, Tag("CodeRule")],
    Discriminator(_kind_name),
]


def make_rule(mode: str, subject: str, value: str, detail: str = "", **narrowing: Any) -> Rule:
    """The rule of whichever kind has that mode and subject."""
    kind: Any = _kind_of(mode, subject)
    rule: Rule = kind(mode=mode, subject=subject, value=value, detail=detail, **narrowing)
    return rule


def topics_in(text: str) -> set[str]:
    """Its words without their endings, so that "migrations" meets "migration" and "pushed" meets "push"."""
    words = " ".join([word[:40] for word in _TOPIC.findall(text.casefold())])
    return set(_ENDING.sub("", words + " ").split())


def index_values(subject: str, value: str) -> Iterator[str]:
    """The values under which a rule that names this path, package or command may be indexed."""
    if subject in PATH_SUBJECTS or subject == "stage":
        segments = value.casefold().split("/")
        yield from ("/".join(segments[:length]) for length in range(min(len(segments), _INDEXED_SEGMENTS) + 1))
        yield from (f"{EVERYWHERE}/{segment}" for segment in dict.fromkeys(segments))
    elif subject == "use":  # `lodash/debounce` is also `lodash`.
        yield from (value[: found.start()] for found in re.finditer(r"[./]|$", value[:200]))
    else:
        yield command_words(value)[0] if subject == "run" else value


@lru_cache(maxsize=4096)
def command_words(command: str) -> tuple[str, ...]:
    """The program's name without its folder, and then its arguments."""
    try:
        program, *arguments = shlex.split(command) if "'" in command or '"' in command else command.split()
    except ValueError:
        program, *arguments = command.split() or [""]
    return program.rpartition("/")[2], *arguments


def _literal_prefix(glob: str) -> str:
    """The folders before the first wildcard, or the name that the glob matches at any depth."""
    any_depth = glob.startswith("**/")
    path = glob[3:].partition("/")[0] if any_depth else glob
    literal = _WILDCARD.split(path, maxsplit=1)[0]
    value = literal if literal == path else literal.rpartition("/")[0]
    folders = "/".join(value.casefold().split("/")[:_INDEXED_SEGMENTS])
    return f"**/{folders}" if any_depth and folders else folders
