"""What a tool call does. One analysis serves the gate, before the call, and the detector, after it."""

from scorekeeper.services.actions.budget import Budget, OverBudget
from scorekeeper.services.actions.calls import CUT_MARK, analyse, analyse_changes
from scorekeeper.services.actions.meanings import meaning_of
from scorekeeper.services.actions.place import Place
from scorekeeper.services.actions.shell.status import Status, status_of
from scorekeeper.services.actions.translation import equivalents, is_for_shell_or_files, translate

__all__ = [
    "CUT_MARK",
    "Budget",
    "OverBudget",
    "Place",
    "Status",
    "analyse",
    "analyse_changes",
    "equivalents",
    "is_for_shell_or_files",
    "meaning_of",
    "status_of",
    "translate",
]
