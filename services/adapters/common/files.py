"""Finding the files of a history."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_HISTORY_NAME = re.compile(r"\.(jsonl?|ndjson|traj|log)(\.\d+)?(\.gz|\.zst)?$", re.IGNORECASE)
_NEVER_HISTORY = frozenset({".git", ".scorekeeper", ".venv", "node_modules", "tool-results", "__pycache__"})


def files_in(folder: Path) -> Iterator[Path]:
    """Without hidden files, or those that only describe a history."""
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NEVER_HISTORY)
        for name in sorted(names, key=_numbers_in_order):
            path = Path(parent, name)
            if (may_be_history(path) or name[0] != ".") and not name.endswith(".meta.json") and path.is_file():
                yield path


def may_be_history(path: Path) -> bool:
    return bool(_HISTORY_NAME.search(path.name))


def _numbers_in_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
