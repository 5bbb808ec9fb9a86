"""Which commands a script's exit status speaks for. A pipe, a `;` or an `||` hides the status of what is before it."""

from typing import NamedTuple

from tree_sitter import Node

from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.shell.parser import Script

_STEPS_FOR_A_NODE = 6
_ENDS_WITH_ITS_LAST = frozenset({"program", "subshell", "compound_statement", "pipeline"})


class Status(NamedTuple):
    words: frozenset[str] = frozenset()
    """The unquoted words of those commands, each without its folder."""
    is_detached: bool = False
    """The script ends with `&`, so it returns before its last command does."""


def status_of(source: str, budget: Budget) -> Status:
    script, words = Script(source, budget), set[str]()
    if script.root.has_error:
        return Status()
    waiting = [script.root]
    while waiting:
        node = waiting.pop()
        budget.spend(_STEPS_FOR_A_NODE + node.child_count)
        if node.type == "command":
            named = (each for each in node.named_children if each.type in ("command_name", "word"))
            words.update(script.text(each).rpartition("/")[2] for each in named)
        else:
            waiting += _deciding(node)
    return Status(frozenset(words), any(each.type == "&" for each in script.root.children[-1:]))


def _deciding(node: Node) -> list[Node]:
    parts = [each for each in node.named_children if each.type != "comment"]
    if node.type == "list":
        return parts if any(each.type == "&&" for each in node.children) else parts[-1:]
    if node.type == "redirected_statement":
        return parts[:1]
    return parts[-1:] if node.type in _ENDS_WITH_ITS_LAST else []
