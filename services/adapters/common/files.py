"""Finding the files of a history."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

_HISTORY_NAME = re.compile(r"\.(jsonl?|ndjson|traj|log)(\.\d+)?(\.gz)?$", re.IGNORECASE)
_NEVER_HISTORY = frozenset({".git", ".scorekeeper", ".venv", "node_modules", "tool-results", "__pycache__"})


def history_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - _NEVER_HISTORY)
        for name in sorted(names, key=_numbers_in_order):
            path = Path(parent, name)
            if _HISTORY_NAME.search(name) and not name.endswith(".meta.json") and path.is_file():
                yield path


def _numbers_in_order(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), name)
