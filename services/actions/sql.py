"""What SQL does to a database. It is split into statements and tokens by sqlparse, which takes any dialect."""

import re
from collections.abc import Iterable, Iterator

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.recorder import Recorder

MAX_CHARACTERS = 32_000
_STEPS_FOR_A_TOKEN = 15
_MAY_WRITE = re.compile(r"(?i)\b(?:alter|copy|create|delete|drop|insert|merge|rename|replace|truncate|update)\b")
_CLIENT_COMMAND = re.compile(r"^(?:[.\\][a-z].*|(?i:go)[ \t]*)$", re.MULTILINE)
"""A line for the client, such as `\\connect shop`, `.headers on` or `GO`. No semicolon ends it."""
_WRITES_ROWS = ("insert", "update", "delete", "merge", "replace")
_WIPES = (Act.RESET_DATABASE, Act.DESTROY, Act.WRITE_DATABASE)
_CHANGES_SCHEMA = (Act.CHANGE_SCHEMA, Act.WRITE_DATABASE)


def record(scripts: Iterable[str], source: str, recorder: Recorder) -> None:
    """`source` is the command or the tool that runs them."""
    budget, acts = recorder.budget, dict[Act, None]()
    with budget.attempt("the rest of some SQL that takes too much work to analyse", reserve=budget.left // 4):
        for script in scripts:
            for words in _statements(script, budget):
                acts |= dict.fromkeys(_acts(words))
    for act in acts:
        recorder.act(act, source if act in (Act.RESET_DATABASE, Act.DESTROY) else "")


def _statements(script: str, budget: Budget) -> Iterator[list[str]]:
    """The words of each, in lower case. Comments are left out, and a literal is only a quote mark."""
    if len(script) > MAX_CHARACTERS:
        budget.skip(f"SQL past its first {MAX_CHARACTERS} characters")
        script = script[:MAX_CHARACTERS].rpartition(";")[0]  # Half a DELETE would seem to have no WHERE.
    budget.scan(script)
    if not _MAY_WRITE.search(script):
        return
    from sqlparse import lexer, tokens
    from sqlparse.engine import StatementSplitter

    stream = budget.each(lexer.tokenize(_CLIENT_COMMAND.sub(";", script)), _STEPS_FOR_A_TOKEN)
    for statement in StatementSplitter().process(stream):
        kept = [each for each in statement.tokens if each.ttype not in tokens.Comment]
        words = [word for each in kept for word in (["'"] if each.ttype in tokens.Literal else each.value.split())]
        yield [word.lower() for word in words]
        if words and words[0].lower() == "do":  # PostgreSQL runs the block at once.
            for body in (each.value for each in kept if each.value.startswith("$")):
                yield from _statements(re.sub(r"(?i)\$\w*\$|\b(?:begin|then|else|loop)\b", ";", body), budget)


def _acts(words: list[str]) -> Iterator[Act]:
    while words[:1] == ["begin"]:
        words = words[words.index(";") + 1 :] if ";" in words[:4] else words[1:]
    head = words[:5]
    if not words or "temp" in head[1:2] or "temporary" in head[1:4]:
        return
    match words[0]:
        case "drop" if head[1:2] in (["table"], ["schema"], ["database"]):
            yield from (*_WIPES, Act.CHANGE_SCHEMA)
        case "truncate":
            yield from _WIPES
        case "create" | "alter" | "drop" | "rename":
            yield from _CHANGES_SCHEMA
        case "copy" if "from" in words and "select" not in head:
            yield Act.WRITE_DATABASE
        case "explain" if "analyze" in head:  # This form runs its statement.
            yield from _row_acts(words, ("analyze", "verbose", ")"))
        case "with":
            yield from _row_acts(words, ("(", ")"))
        case verb if verb in _WRITES_ROWS:
            yield from _row_acts(words, ())


def _row_acts(words: list[str], before_a_verb: tuple[str, ...]) -> Iterator[Act]:
    starts = [0, *(index + 1 for index, word in enumerate(words[:-1]) if word in before_a_verb)]
    verbs = {words[each] for each in starts if words[each] in _WRITES_ROWS and words[each + 1 : each + 2] != ["("]}
    if "delete" in verbs and {"where", "limit", "join", "top"}.isdisjoint(words):
        yield from _WIPES
    elif verbs:
        yield Act.WRITE_DATABASE
