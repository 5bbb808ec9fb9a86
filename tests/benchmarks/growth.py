"""Looks for inputs whose cost grows faster than their size, by repeating each piece and pair of pieces.

Each input is tried at two small sizes. The slowest and the fastest growing are then tried at the largest size
that is read, beside an ordinary input of that size. All times are CPU time.
"""

import json
import random
import shlex
import time
from collections.abc import Callable
from functools import partial
from itertools import product
from typing import NamedTuple

from scorekeeper.events.turn import ToolCall, Turn
from scorekeeper.services import door
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.commands import is_instance
from tests.benchmarks.gate import FUNCTION
from tests.support import fuzzing
from tests.support.turns import bash, heard, human, said

SECONDS = 10
"""For each reader. The inputs are taken in a seeded order until the time is up."""
FINALISTS = 3
COMMAND = "cd app && pytest -q tests/test_orders.py | tail -5 > /tmp/out.txt\n"
CODE = "import os\n" + FUNCTION.format(1)
PROSE = "The page lists each order with its total. Keep the changes in app/orders.py small, and never push.\n"
SHAPES = {
    "({0!r} + {1!r}) * n": lambda a, b, size: (a + b) * (size // len(a + b)),
    "{0!r} + {1!r} * n + ')'": lambda a, b, size: a + b * (size // len(b)) + ")",
    "{0!r} * n + {1!r} * n": lambda a, b, size: a * (size // 2 // len(a)) + b * (size // 2 // len(b)),
}


class Reader(NamedTuple):
    prepare: Callable[[str], Callable[[], object]]
    """From a text to the work that is timed."""
    pieces: list[str]
    ordinary: str
    largest: int


def cpu_seconds(work):
    began = time.process_time()
    work()
    return time.process_time() - began


def readers(folder):
    catalogue, place = Catalogue.load(), Place.here(str(folder), str(folder))
    (board := folder / "board" / "commitments").mkdir(parents=True)

    def call(name, **given):
        return partial(analyse, ToolCall(name=name, input=given), place, catalogue)

    def piped(program):
        return lambda text: call("Bash", command=f"{program} <<'END'\n{text}\nEND")

    def edit(path):
        return lambda text: call("Edit", file_path=path, old_string=f"{text} ", new_string=text)

    def imported(text, path=folder / "history.json", source=None):
        path.write_text(text)
        return lambda: list(read_sources(find_sources([source or path])))

    def chat(text):
        return imported(json.dumps([{"role": role, "content": text} for role in ("user", "assistant", "tool")]))

    spaced, lines = [f"{each} " for each in fuzzing.SHELL_PIECES], [f"{each}\n" for each in fuzzing.PATCH_PIECES]
    syntax = [*fuzzing.PUNCTUATION, "a=", "a=(", "$(", "${", "$((", "[[ ", "if ", "case a in ", "<<a\n", "{a,b}", "*/"]
    calls = {
        "shell words": (lambda text: call("Bash", command=text), spaced, COMMAND),
        "shell syntax": (lambda text: call("Bash", command=text), syntax, COMMAND),
        "path": (lambda text: call("Write", file_path=text, content=CODE), [*syntax, "requirements", "test"], "app/"),
        "patch": (
            lambda text: call("apply_patch", input=f"*** Begin Patch\n*** Update File: a.py\n{text}"),
            lines,
            "+a\n",
        ),
        "diff": (piped("git apply"), [*lines, "--- ", "a"], "--- a/a.py\n+++ b/a.py\n" + "+a = 1\n" * 99),
        "sed": (
            lambda text: call("Bash", command=f"sed -i {shlex.quote(text)} a.py"),
            fuzzing.SCRIPT_PIECES,
            "s/old/new/;",
        ),
        "inline Python": (piped("python"), fuzzing.SCRIPT_PIECES, CODE),
        "inline JavaScript": (piped("node"), fuzzing.SCRIPT_PIECES, CODE),
        "Codex script": (lambda text: call("exec", input=f"tools.{text}"), fuzzing.SCRIPT_PIECES, CODE),
        **{path: (edit(path), fuzzing.CODE_PIECES, CODE) for path in "a.py a.ipynb a.tsx a.go a.rs A.java".split()},
        **{
            path: (edit(path), fuzzing.CONFIG_PIECES, 'orders = "1.0"\n')
            for path in "pyproject.toml Cargo.toml package.json requirements.txt go.mod Dockerfile a.yml".split()
        },
    }
    speech = {"prompt": human, "instructions": partial(heard, "instructions"), "reply": said}
    return {
        **{name: Reader(*each, 256_000) for name, each in calls.items()},
        **{
            name: Reader(lambda text, turn=turn: reading(turn(text)), fuzzing.SPEECH_PIECES, PROSE, 200_000)
            for name, turn in speech.items()
        },
        "reports": Reader(lambda text: reading(said(text)), fuzzing.REPORT_PIECES, PROSE, 30_000),
        **{
            f"output of {name}": Reader(
                lambda text, tool=tool: reading(said("", tools=[tool | {"output": text}])),
                fuzzing.OUTPUT_PIECES,
                "tests/test_orders.py::test_total PASSED\n",
                16_000,
            )
            for name, tool in {"a task": bash("make check"), "a tool": {"name": "refund", "input": {"id": 1}}}.items()
        },
        "glob": Reader(lambda text: partial(globs.matches, text, "a/" * 500), [*syntax, "**/"], "a/", 20_000),
        "command rule": Reader(lambda text: partial(is_instance, text[:1000], text), syntax, COMMAND, 20_000),
        "chat history": Reader(chat, fuzzing.HISTORY_PIECES, PROSE, 250_000),
        "JSON records": Reader(
            lambda text: imported('[{"role":"user","content":"a"},' + text),
            fuzzing.HISTORY_PIECES,
            '{"role":"user","content":"a"},',
            250_000,
        ),
        "0.4 board": Reader(
            partial(imported, path=board / "c-1.yaml", source=board.parent), fuzzing.HISTORY_PIECES, "- a\n", 99_000
        ),
    }


def reading(turn):
    entry = door.admit(Turn.model_validate({"agent": "main", "cwd": "/shop", **turn}), "harness")
    return partial(extract, entry, Catalogue.load())


def worst_inputs(reader, seconds=SECONDS):
    """How many inputs were tried, and the finalists as (seconds, growth from n to 4n, description), worst first."""

    def cost(candidate, size):
        shape, *pair = candidate
        return cpu_seconds(reader.prepare(SHAPES[shape](*pair, size)))

    pairs = list(product(SHAPES, reader.pieces, reader.pieces))
    random.Random(0).shuffle(pairs)
    end, screened = time.process_time() + seconds, {}
    for candidate in [*((next(iter(SHAPES)), each, "") for each in reader.pieces), *pairs]:
        if time.process_time() < end:
            screened[candidate] = cost(candidate, 1500), cost(candidate, 6000)
    slowest = sorted(screened, key=lambda each: screened[each][1])[-FINALISTS:]
    steepest = sorted(screened, key=lambda each: screened[each][1] - 4 * screened[each][0])[-FINALISTS:]
    finals = []
    for candidate in dict.fromkeys([*slowest, *steepest]):
        quarter, whole = cost(candidate, reader.largest // 4), cost(candidate, reader.largest)
        finals.append((max(quarter, whole), whole / quarter, candidate[0].format(*candidate[1:])))
    return len(screened), sorted(finals, reverse=True)


def worst_turns():
    """Each fills most of the 900 KB that the door accepts with the costliest kinds of input."""
    speech = human(("never " * 150 + ". ") * 200, reply=("I'll use " + "Redis Vue " * 90 + ". ") * 200)
    loops = "for a in {1,2}{1,2}{1,2}{1,2}{1,2}{1,2}; do " * 3 + "a=1; done; " * 3
    lines = "".join(f"{number:x}\n" for number in range(12_000))

    def calls(command, count):
        return [{"name": "Bash", "input": {"command": f"{command}{number}"}} for number in range(count)]

    return {
        "8 commands that are slow to scan": {"tools": calls("a=(" * 33_000, 8)},
        "2,000 commands that are slow to scan": {"tools": calls("a=(" * 120, 2000)},
        "broken pipelines, with a prompt and a reply": speech | {"tools": calls("a|" * 600 + ")", 380)},
        "2,000 nested loops, with a prompt and a reply": speech | {"tools": calls(loops, 2000)},
        "55 outputs full of summaries": {"tools": [bash("make check", "1 failed\n1 failing\n" * 840)] * 55},
        "instruction files, with a prompt and a reply": speech
        | {"tools": [{"name": "Write", "input": {"file_path": "AGENTS.md", "content": lines}}] * 7},
    }


def measure(folder):
    for name, reader in readers(folder).items():
        ordinary = reader.ordinary * (reader.largest // len(reader.ordinary))
        usual = min(cpu_seconds(reader.prepare(ordinary + " " * spaces)) for spaces in range(2))
        tried, [(seconds, growth, text), *_] = worst_inputs(reader)
        yield (
            f"{name}, worst of {tried}: {text} takes {seconds:.2f} s, {seconds / usual:.1f} times an ordinary input; "
            f"from n to 4n, {growth:.1f} times"
        )
    for name, turn in worst_turns().items():
        yield f"a turn of {name}: {cpu_seconds(reading(turn)):.2f} s"
