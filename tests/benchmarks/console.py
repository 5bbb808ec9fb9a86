"""The inbox and a search on 1,000,000 receipts and 10,000 boards, against a hundredth of that.

One board of 100 turns goes through the pipeline. Its receipts are copied to the other boards under new ids, and folded
straight into the read models. One board in ten has an ask that waits. BOARDS in the environment sets another size.
"""

import os
import re
from contextlib import ExitStack
from functools import partial
from statistics import median

from scorekeeper.events.ids import derive
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Request
from scorekeeper.services.app.steps import finish
from scorekeeper.services.config.tokens import OWNER
from tests.benchmarks.timing import interleaved, seconds
from tests.support.processes import Project
from tests.support.turns import PROSE, drift_story, heard, outcome, record, said

BOARDS = int(os.environ.get("BOARDS", 10_000))
QUESTIONS = {
    "the inbox": ("inbox", {}),
    "the inbox of one board": ("inbox", {"board": "b0"}),
    "the inbox's denials": ("inbox", {"status": "recorded"}),
    "a search of the inbox": ("inbox_items", {"q": "mongodb"}),
    "a search for a common word": ("search", {"q": "response"}),
    "a search for a rare word": ("search", {"q": "b0"}),
    "a search for two words on one board": ("search", {"q": "slow path", "board": "b0"}),
    "a search for the start of a common word": ("search", {"q": "postg"}),
    "the status that the console polls": ("status", {}),
}
_ID = re.compile(rb'(?<=["( ][rca]-)[0-9a-f]{12}')


def one_board(service):
    record(service, *drift_story("model"), heard("instructions", "Never stash.", board="model"))
    record(service, said("All tests pass.", board="model"))
    record(service, *(said(PROSE[each % len(PROSE)], board="model", agent=f"a{each % 5}") for each in range(93)))
    assert [outcome(service, each, board="model") for each in ("pip install pymongo", "git stash")] == ["refuse", "ask"]
    return [stored for _, stored in service.views.history.stream("model")]


def _fill(service, boards):
    *model, ask = one_board(service)
    for number in range(boards - 1):
        name = f"b{number}"
        with service.views.writing():
            for stored in [*model, ask] if number % 10 == 0 else model:
                copy = _ID.sub(lambda found, name=name: derive(name, found[0].decode(), length=12).encode(), stored)
                copy = copy.replace(b'"board":"model"', f'"board":"{name}"'.encode())
                service.views.fold(decode(Receipt, copy), copy)


def _index(service):
    while service.views.text.backlog():
        service.views.text.extend()


def _ask(service, operation, parameters):
    answer = finish(OPERATIONS[operation].steps(Request(service, OWNER, parameters)))
    assert any(answer.get(each) for each in ("groups", "items", "receipts", "open"))


def measure(folder):
    with ExitStack() as stack:
        services = {}
        for boards in (BOARDS // 100, BOARDS):
            project = stack.enter_context(Project(folder / str(boards)))
            _fill(service := services.setdefault(boards, stack.enter_context(project.service())), boards)
            took = seconds(partial(_index, service))
            yield f"{service.views.history.last_row():,} receipts on {boards:,} boards, indexed once in {took:.1f} s"
        for name, question in QUESTIONS.items():
            samples = interleaved({size: partial(_ask, each, *question) for size, each in services.items()}, 31)
            small, large = (median(each) * 1000 for each in samples.values())
            yield f"{name}: {small:.2f} ms, then {large:.2f} ms, {large / small:.1f} times as long"
