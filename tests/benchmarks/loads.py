"""What the benchmarks put through the pipeline, besides `two_kilobytes`."""

import json
import os
import random
from pathlib import Path

from tests.support.case_files import FILES
from tests.support.turns import two_kilobytes

NO_SESSIONS = "real sessions: not run, since BENCH_SESSIONS names no folder of them"


def sessions():
    folder = os.environ.get("BENCH_SESSIONS")
    return sorted(Path(folder).resolve().rglob("*.jsonl")) if folder else []


def megabytes(paths):
    return sum(each.stat().st_size for each in paths) / 1e6


def _replies(value):
    if isinstance(value, dict) and isinstance(value.get("reply"), str):
        yield value["reply"]
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _replies(each)


def dense(count):
    """Each reply is twenty of the case files' one-line replies, most of which make a claim."""
    cases = [json.loads(line) for path in FILES for line in path.read_text().splitlines() if line.strip()]
    replies, draw = sorted({each for each in _replies(cases) if "\n" not in each and len(each) < 200}), random.Random(0)
    return (turn | {"reply": " ".join(draw.choices(replies, k=20))} for turn in two_kilobytes(count))


def of_agents(count, agents):
    return (turn | {"agent": f"a{number % agents}"} for number, turn in enumerate(two_kilobytes(count)))


def delegated(count, depth):
    """A chain of hand-offs under a human's limit, whose agents then take turns."""
    for number, turn in enumerate(of_agents(count, depth)):
        if number == 0:
            turn["prompt"]["text"] = "Only touch app/."
        elif number < depth:
            turn |= {
                "prompt": {"from": "agent", "text": "Look at the slow page."},
                "parent_turn_id": f"t{number - 1}",
            }
        yield turn
