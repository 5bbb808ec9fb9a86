"""The effects of a tool that is not for the shell or for one file, by its entry in the catalogue."""

import re
import shlex
from fnmatch import fnmatchcase
from itertools import zip_longest
from typing import Any

from scorekeeper.events.effects import Act
from scorekeeper.events.json_values import Json, mapping
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import shell, sql
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.recorder import Recorder
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import NAMES, Meaning, name_words, own_name

_PLACEHOLDER = re.compile(r"\{([\w.]+)\}")
_SQL = {key: frozenset(names) for key, names in NAMES["sql"].items()}


def meaning_of(call: ToolCall, catalogue: Catalogue) -> Meaning | None:
    """The first entry that fits, or else one for the arguments that hold SQL."""
    for meaning in catalogue.meanings_of(call.name):
        given = ((call.input.get(name), str(glob).lower()) for name, glob in meaning.only_if.items())
        if all(isinstance(value, str | int) and fnmatchcase(str(value)[:200].lower(), glob) for value, glob in given):
            return meaning
    return Meaning(sql=names) if (names := _sql_arguments(call)) else None


def _sql_arguments(call: ToolCall) -> tuple[str, ...]:
    """A `query` may be for a search engine, so it counts only if the tool's name speaks of a database."""
    own = name_words(own_name(call.name))
    if not _SQL["never_run"].isdisjoint(own):
        return ()
    is_a_database = "_".join(own) in _SQL["tools"] or not _SQL["words"].isdisjoint(name_words(call.name))
    names = _SQL["arguments"] | _SQL["database_arguments"] if is_a_database else _SQL["arguments"]
    return tuple(sorted(names.intersection(call.input)))


def record(call: ToolCall, meaning: Meaning, recorder: Recorder) -> None:
    budget, arguments = recorder.budget, call.input
    for name, _, target in (each.partition("=") for each in meaning.acts):
        recorder.act(Act(name), " ".join(_filled(target, arguments, budget)))
    if meaning.run:
        words = [each for word in shlex.split(meaning.run) for each in _filled(word, arguments, budget)]
        shell.analyse_script(shlex.join(words), recorder)
    for path, content in zip_longest(*(_texts(arguments, each, budget) for each in (meaning.write, meaning.content))):
        if path:
            recorder.write(path, content)
    for names, note in ((meaning.delete, recorder.delete), (meaning.read, recorder.read)):
        for path in filter(None, (each for name in names for each in _texts(arguments, name, budget))):
            note(path)
    sql.record([each for name in meaning.sql for each in _texts(arguments, name, budget)], call.name, recorder)


def _filled(word: str, arguments: Json, budget: Budget) -> list[str]:
    """A placeholder that is a whole word gives a word for each item of a list."""
    if whole := _PLACEHOLDER.fullmatch(word):
        return _texts(arguments, whole[1], budget)
    return [_PLACEHOLDER.sub(lambda found: " ".join(_texts(arguments, found[1], budget)), word)]


def _texts(arguments: Json, path: str, budget: Budget) -> list[str]:
    """A missing value is an empty text, so that two paths through one list stay in step."""
    values: list[Any] = [arguments]
    for key in path.split("."):
        found = (mapping(each).get(key) for each in values)
        values = list(budget.each((item for each in found for item in (each if isinstance(each, list) else [each])), 2))
    texts = [str(each) if isinstance(each, str | int | float) else "" for each in values]
    budget.copy(sum(map(len, texts)))
    return texts
