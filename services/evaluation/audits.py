"""Judges a history in homes that are then thrown away, with its independent parts shared out among the cores."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events import ids
from scorekeeper.events.json_values import Json
from scorekeeper.events.policies import Policy
from scorekeeper.projections import audit
from scorekeeper.projections.storage.worker_state import WorkerState
from scorekeeper.services.adapters.common.sink import Delegations
from scorekeeper.services.adapters.history import Source, read_sources
from scorekeeper.services.adapters.independent import Part, joined, likely_parts
from scorekeeper.services.app.ingest import Ingestion, Tally
from scorekeeper.services.app.items import Imported, Item, as_customers
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.evaluation.policy_trials import held_to
from scorekeeper.services.runtime import processes
from scorekeeper.services.runtime.scratch import ScratchRuntime

_ORIGINS_IN_A_WRITE = 1000
_BYTES_TO_READ_AHEAD = 5_000_000
"""A session is mostly tool output, so a smaller one has too few turns to share out."""
_LARGEST_SHARE = 0.6
"""Of the bytes. Beside a larger part the other cores would idle, and do better to read ahead for one process."""

Progress = Callable[[], AbstractContextManager[Callable[[int], None] | None]]
"""Starts to show progress, and gives a function that hears of each number of bytes done."""


class _Result(NamedTuple):
    part: Part
    """With the ties that it turned out to have."""
    boards: list[Json]
    tally: Tally


class Audit(NamedTuple):
    settings: Settings
    """Its homes are made inside this one, which the caller removes."""
    board: str | None = None
    customers: bool = False
    policy: Policy | None = None

    def run(self, sources: Sequence[Source], progress: Progress = nullcontext) -> tuple[Json, Tally]:
        self.settings.home.mkdir(exist_ok=True)
        results = self._shared_out(sources, progress) or [self._judge(Part(tuple(sources)), progress)]
        boards = sorted((board for each in results for board in each.boards), key=lambda board: board["board"])
        return audit.of_boards(boards), Tally.total(each.tally for each in results)

    def _shared_out(self, sources: Sequence[Source], progress: Progress) -> list[_Result]:
        """Nothing, if one process is to do it all. A budget is counted across boards, so it ties them all."""
        has_budget = self.policy and any(each.budget for each in self.policy.rules)
        if len(sources) < 2 or processes.cores() < 2 or has_budget:
            return []
        parts = sorted(likely_parts(sources, self.board), key=lambda each: -each.size)
        if parts[0].size >= _LARGEST_SHARE * sum(each.size for each in parts):
            return []
        done: dict[tuple[Source, ...], _Result] = {}
        with (
            suppress(*processes.FAILURES),
            closing(processes.Helpers(min(len(parts), processes.cores()))) as helpers,
            progress() as advance,
        ):
            while waiting := [(each, helpers.submit(self._judge, each)) for each in parts if each.sources not in done]:
                for part, result in waiting:
                    done[part.sources] = result.result()
                    if advance:
                        advance(part.size)
                parts = joined((done[each.sources].part for each in parts), sources)
            return [done[each.sources] for each in sorted(parts, key=lambda each: sources.index(each.sources[0]))]
        return []

    def _judge(self, part: Part, progress: Progress | None = None) -> _Result:
        """With `progress` it runs in the command's own process, and may use the other cores."""
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(dir=self.settings.home)))
            settings = replace(self.settings, home=folder / "home")
            runtime = stack.enter_context(closing(ScratchRuntime(settings)))
            if progress and not 0 < part.size < _BYTES_TO_READ_AHEAD:
                stack.enter_context(runtime.bulk(part.size))
            advance = stack.enter_context(progress()) if progress else None
            origins = _Origins(stack.enter_context(closing(WorkerState(folder / "origins.db"))))
            service, delegations = BoardService(settings, runtime), Delegations()
            ingestion = Ingestion(service, board=self.board)
            items = read_sources(part.sources, self.board, ingestion.knows, advance, delegations)
            items = map(as_customers, items) if self.customers else items
            items = held_to(self.policy, service, items) if self.policy else items
            tally = ingestion.run(origins.noting(items), wait=False)
            part = part._replace(ties=part.ties | tally.boards | delegations.sessions)
            return _Result(part, audit.report(runtime.views, origins.locate)["boards"], tally)


class _Origins:
    """The file and line of each turn and call. They are kept on disk, so that memory does not grow with the history."""

    def __init__(self, store: WorkerState) -> None:
        self._store = store

    def noting(self, items: Iterable[Item]) -> Iterator[Item]:
        batch: dict[str, list[str]] = {}
        for item in items:
            if isinstance(item, Imported) and item.turn.turn_id:
                batch[ids.receipt_id(item.turn.board, item.turn.turn_id)] = [item.origin, *item.call_origins]
            if len(batch) >= _ORIGINS_IN_A_WRITE:
                self._write(batch)
            yield item
        self._write(batch)

    def locate(self, receipt_id: str, call: int | None) -> str:
        turn, *calls = self._store.get(receipt_id) or [""]
        return str(calls[call] if calls and call is not None else turn)

    def _write(self, batch: dict[str, list[str]]) -> None:
        with self._store.transaction():
            self._store.put(**batch)
        batch.clear()
