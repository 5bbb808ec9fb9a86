"""For a long import: spare cores run the extractor, which keeps no state, ahead of the detector.

It only saves time. A turn that was not read ahead, for whatever reason, is read when its turn comes.
"""

import gc
import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any

from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.stages import Entry, Reading
from scorekeeper.events.wire import decode, encode
from scorekeeper.services.policy.catalogue import Catalogue

_FEWEST_TURNS = 250
"""Reading fewer takes less time than starting a process."""
_CHUNK_TURNS = 50
_PATIENCE_SECONDS = 30
_PROCESSES = 2
"""The detector and the notary could not keep up with more."""
_NICENESS = 5
"""Where cores are few, the parent goes first: its work cannot be shared out."""
_FAILURES = (BrokenExecutor, OSError, NotImplementedError)
"""A process was killed or is stuck, or this system does not let us start any."""

_Places = dict[bytes, tuple[Future[list[bytes]], int]]
"""For each entry, the readings of its chunk and its place among them."""

Additions = Sequence[Mapping[str, Any] | None]
"""What the user added to the catalogue, as `Catalogue.load` takes it."""


class ReadAhead:
    """The processes import `__main__`, as multiprocessing's do, so this is not for use inside a user's program."""

    def __init__(self, additions: Additions) -> None:
        """It takes the user's additions and not the catalogue, which is too large to hand over without waiting."""
        self._additions = additions
        self._pool: ProcessPoolExecutor | None = None
        self._failed = False
        self._previous: _Places = {}
        self._latest: _Places = {}

    def start(self, entries: Sequence[bytes]) -> None:
        """Begin on a batch. Results from two batches ago are dropped: another process has signed those turns."""
        self._previous, self._latest = self._latest, {}
        if self._failed or len(entries) < _FEWEST_TURNS or not _has_spare_cores():
            return
        with suppress(*_FAILURES):
            if self._pool is None:  # Not by fork, since this process has threads and open databases.
                spawning = multiprocessing.get_context("spawn")
                self._pool = ProcessPoolExecutor(_PROCESSES, spawning, _prepare, (gc.get_threshold(),))
            for start in range(0, len(entries), _CHUNK_TURNS):
                chunk = entries[start : start + _CHUNK_TURNS]
                with _interrupts_blocked():
                    readings = self._pool.submit(_read, chunk, self._additions)
                self._latest |= {entry: (readings, index) for index, entry in enumerate(chunk)}

    def take(self, entry: bytes) -> Reading | None:
        place = self._previous.pop(entry, None) or self._latest.pop(entry, None)
        if place is None or self._failed:
            return None
        readings, index = place
        try:
            return decode(Reading, readings.result(_PATIENCE_SECONDS)[index])
        except _FAILURES:
            self._failed = True
        except ScorekeeperError:
            pass  # Another entry of its chunk is at fault.
        return None

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(cancel_futures=True)


def _has_spare_cores() -> bool:
    return (len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1) > 1


@contextmanager
def _interrupts_blocked() -> Iterator[None]:
    """Processes that start meanwhile inherit it, and leave Ctrl-C to this one."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _prepare(thresholds: tuple[int, int, int]) -> None:
    os.nice(_NICENESS)
    gc.set_threshold(*thresholds)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After a kill -9, a pool's processes would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _read(entries: Sequence[bytes], additions: Additions) -> list[bytes]:
    from scorekeeper.services.runtime.pipeline import Pipeline

    pipeline = Pipeline(Catalogue.load(*additions))
    return [encode(pipeline.read(decode(Entry, each))) for each in entries]
