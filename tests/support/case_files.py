"""Plays a file of acceptance cases through the real service, for its score and a hash of its verdicts."""

import fcntl
import hashlib
import os
import pickle
import re
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

from scorekeeper.events.model import canonical
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.services.app.background import BackgroundCatchUp
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.evaluation import cases
from tests.support.folders import folder_in_memory

FOLDER = Path(__file__).parents[1] / "cases"
FILES = sorted(FOLDER.glob("*.jsonl"))
UNMET = sorted(FOLDER.glob("unmet/*.jsonl"))

_DIFFERS_BY_RUN = (
    "turn_id time recorded_at asked_at expires_at applied_at input_hash call_key previous_hash key_id signature"
)
_WORDING = "excerpt claim text quote reason note doubt summary arguments unknown names"  # It may hold a path.
_LEFT_OUT = {*_DIFFERS_BY_RUN.split(), *_WORDING.split(), "rules_version", "credential"}
_ID = re.compile(rb"\b[acpr]-[0-9a-f]{12,32}\b")


class Play(NamedTuple):
    score: cases.Score
    problems: list[str]
    verdicts_hash: str


def play(chosen):
    # The gate catches up on this thread, and so never sleeps between polls or meets its deadline.
    with folder_in_memory() as folder, patch.object(BackgroundCatchUp, "request", BackgroundCatchUp._catch_up):
        settings = Settings(folder / "home", {"SCOREKEEPER_GATE_SECONDS": "600"})
        with BoardService(settings) as service:
            score = cases.play(chosen, service, folder / "projects")
            receipts = [decode(Receipt, stored) for _, stored in service.views.history.stream()]
    return Play(score, [each.problem for each in receipts if each.problem], _hash(receipts, folder))


def play_once(path, shared_folder):
    with (shared_folder / f"{path.stem}.play").open("a+b") as kept:
        fcntl.flock(kept, fcntl.LOCK_EX)
        if not os.fstat(kept.fileno()).st_size:
            pickle.dump(play(cases.read_cases(path)), kept)
        kept.seek(0)
        return pickle.load(kept)


def _hash(receipts, folder):
    """Ids derive from random turn ids and from paths, so each is replaced by its number in order of appearance."""
    numbers = {}
    text = canonical([_judged(each.model_dump(exclude_defaults=True)) for each in receipts])
    text = _ID.sub(lambda found: b"#%d" % numbers.setdefault(found[0], len(numbers)), text)
    return hashlib.sha256(text.replace(bytes(folder), b"")).hexdigest()


def _judged(value):
    if isinstance(value, dict) and all(_ID.fullmatch(name.encode()) for name in value):
        return sorted(canonical(_judged(each)).decode() for each in value.values())  # Ids sort differently in each run.
    if isinstance(value, dict):
        return {name: _judged(each) for name, each in value.items() if name not in _LEFT_OUT}
    return [_judged(each) for each in value] if isinstance(value, list | tuple) else value
