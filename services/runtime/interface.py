"""What the application asks of a runtime."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from scorekeeper.events.log.interface import Admission, Log
from scorekeeper.events.stages import Entry
from scorekeeper.projections.read_models import ReadModels


class Watcher(Protocol):
    """The gate's own connection to the read models. It never waits for the runtime's thread, a lock or a broker."""

    views: ReadModels
    follower: "Runtime"
    """A runtime of the gate's own, with which another thread can bring `views` up to the log."""

    def stall(self, board: str) -> str | None:
        """Why there is no use in waiting for that board, if there is none."""

    def freshness_test(self, board: str) -> Callable[[], bool]:
        """A test of whether `views` hold everything that the board has accepted by now."""

    def close(self) -> None: ...


class Runtime(Protocol):
    """Any number may be open on one home. One thread at a time may use each, but any may call the last two methods."""

    @property
    def log(self) -> Log:
        """It is opened at its first use, so that the gate can answer while the log is out of reach."""

    @property
    def views(self) -> ReadModels: ...

    def bulk(self, size: int) -> AbstractContextManager[None]:
        """For a command's import of so many bytes, or 0 if that is not known. The runtime may take more cores for it.

        Enter it first, before the process has a thread or an open database.
        """

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        """Return once the new entries are durable. With `all_or_none`, a reused id raises and none is stored."""

    def catch_up(self) -> None:
        """Bring the read models up to the log."""

    def advance(self, board: str | None = None) -> bool:
        """A short part of `catch_up`, in which no board waits behind another's backlog.

        Returns whether another call would do more for that board, or with None, for any.
        """

    def rebuild(self) -> None:
        """Start the read models again from the beginning of the log. A `catch_up` finishes the work."""

    def lag(self) -> dict[str, int]:
        """For each stage, how many records wait for it."""

    def close(self) -> None: ...

    def watcher(self) -> Watcher: ...

    def stall(self, board: str | None = None) -> str | None:
        """Why that board's inputs are not getting receipts, if they are not. With no board, why any are not."""
