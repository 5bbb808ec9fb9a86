"""For a long import: spare cores run the extractor, which keeps no state, ahead of the detector.

It only saves time. A turn that was not read ahead, for whatever reason, is read when its turn comes.
"""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.stages import Entry, Reading
from scorekeeper.events.wire import decode, encode
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.runtime import processes
from scorekeeper.services.runtime.pipeline import Pipeline

_FEWEST_BYTES = 500_000
"""Less is read sooner than a helper can load the rules."""
_CHUNK_TURNS = 50
_PATIENCE_SECONDS = 30
_PROCESSES = 2
"""The detector and the notary could not keep up with more."""
_NICENESS = 5
"""Where cores are few, the parent goes first: its work cannot be shared out."""

_Places = dict[bytes, tuple[Future[list[bytes]], int]]
"""For each entry, the readings of its chunk and its place among them."""

Additions = Sequence[Mapping[str, Any] | None]
"""What the user added to the catalogue, as `Catalogue.load` takes it."""


class ReadAhead:
    def __init__(self, additions: Additions, size: int) -> None:
        """It takes the user's additions and not the catalogue, which is too large to hand over without waiting."""
        self._additions = additions
        self._helpers: processes.Helpers | None = None
        self._failed = False
        self._previous: _Places = {}
        self._latest: _Places = {}
        if processes.cores() > 1 and not 0 < size < _FEWEST_BYTES:
            with suppress(*processes.FAILURES):
                self._helpers = processes.Helpers(_PROCESSES, _NICENESS)

    @property
    def is_running(self) -> bool:
        return self._helpers is not None and not self._failed

    def start(self, entries: Sequence[bytes]) -> None:
        """Begin on a batch. Results from two batches ago are dropped: another process has signed those turns."""
        self._previous, self._latest = self._latest, {}
        if self._helpers is None or self._failed:
            return
        with suppress(*processes.FAILURES):
            for start in range(0, len(entries), _CHUNK_TURNS):
                chunk = entries[start : start + _CHUNK_TURNS]
                readings = self._helpers.submit(_read, chunk, self._additions)
                self._latest |= {entry: (readings, index) for index, entry in enumerate(chunk)}

    def take(self, entry: bytes) -> Reading | None:
        place = self._previous.pop(entry, None) or self._latest.pop(entry, None)
        if place is None or self._failed:
            return None
        readings, index = place
        try:
            return decode(Reading, readings.result(_PATIENCE_SECONDS)[index])
        except processes.FAILURES:
            self._failed = True
        except ScorekeeperError:
            pass  # Another entry of its chunk is at fault.
        return None

    def close(self) -> None:
        if self._helpers:
            self._helpers.close()


def _read(entries: Sequence[bytes], additions: Additions) -> list[bytes]:
    pipeline = Pipeline(Catalogue.load(*additions))
    return [encode(pipeline.read(decode(Entry, each))) for each in entries]
