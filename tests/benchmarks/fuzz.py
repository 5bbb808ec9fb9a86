"""Awkward commands, patches and sentences for a bounded time. Any exception ends it."""

import json
import random
import time

from scorekeeper.events.turn import ToolCall, Turn
from scorekeeper.services import door
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.policy.catalogue import Catalogue
from tests.benchmarks.timing import seconds
from tests.support.fuzzing import PATCH_PIECES, SHELL_PIECES
from tests.support.processes import ROOT
from tests.support.turns import human

SECONDS = 20


def measure(folder):
    draw, catalogue = random.Random(0), Catalogue.load()
    steps = [
        step
        for path in sorted(ROOT.glob("tests/cases/*.jsonl"))
        for line in path.read_text().splitlines()
        for step in json.loads(line)["steps"]
    ]
    commands = [each["action"]["input"]["command"] for each in steps if each.get("action", {}).get("name") == "Bash"]
    sentences = [
        text
        for each in steps
        if "turn" in each
        for text in (each["turn"].get("prompt", {}).get("text"), each["turn"].get("reply"))
        if text
    ]

    def mutated(texts, pieces):
        words = draw.choice(texts).split(" ")
        for _ in range(draw.randrange(5)):
            at = draw.randrange(len(words) + 1)
            words[at : at + draw.randrange(3)] = draw.choices(pieces, k=draw.randrange(4))
        return " ".join(words)

    def effects(name, **given):
        found = analyse(
            ToolCall(name=name, input=given), Place(str(folder), str(folder), draw.random() < 0.5), catalogue
        )
        assert "\0" in str(*given.values()) or not any("could not be followed" in each.value for each in found), given

    def reading():
        text = mutated(sentences, draw.choice(sentences).split())
        assert not extract(door.admit(Turn.model_validate(human(text, reply=text)), "harness"), catalogue).problem, text

    kinds = {
        "commands": lambda: effects(
            "Bash",
            command=mutated(commands, SHELL_PIECES)
            if draw.random() < 0.5
            else " ".join(draw.choices(SHELL_PIECES, k=12)),
        ),
        "patches": lambda: effects(
            "apply_patch", input="\n".join(["*** Begin Patch", *draw.choices(PATCH_PIECES, k=12)])
        ),
        "sentences": reading,
    }
    for name, attempt in kinds.items():
        end, times = time.monotonic() + SECONDS, []
        while time.monotonic() < end:
            times.append(seconds(attempt))
        yield f"{len(times)} {name}, no failure; the slowest took {1000 * max(times):.0f} ms"
