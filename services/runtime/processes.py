"""Helper processes for a command's long work. They end with the command, however it ends."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

FAILURES = (BrokenExecutor, OSError, NotImplementedError)
"""A process was killed or is stuck, or this system does not let us start any."""
_START = "fork" if sys.platform == "linux" else "spawn"
"""A fork need not import everything again, but is safe only on Linux."""


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Helpers:
    """Make it before this process has a thread or an open database, and never inside a user's program."""

    def __init__(self, count: int, niceness: int = 0) -> None:
        self._others = set(multiprocessing.active_children())
        context = multiprocessing.get_context(_START)
        self._pool = ProcessPoolExecutor(count, context, _prepare, (niceness, gc.get_threshold()))
        gc.freeze()  # Or a helper's first collection would copy every page that it shares with us.
        self.submit(int)  # The first task starts them.

    def submit(self, work: Callable[..., Result], *arguments: Any) -> Future[Result]:
        before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})  # Those that start now inherit it.
        try:
            return self._pool.submit(_interruptible, work, *arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_SETMASK, before)

    def close(self) -> None:
        """Work that is under way is dropped. A kill could leave half a result, which the pool would wait on."""
        for each in set(multiprocessing.active_children()) - self._others:
            with suppress(ProcessLookupError):
                os.kill(cast(int, each.pid), signal.SIGINT)
        self._pool.shutdown(cancel_futures=True)


def _interruptible(work: Callable[..., Result], *arguments: Any) -> Result:
    """Between tasks an interrupt is held back, or the helper would die with a traceback."""
    try:
        try:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
            return work(*arguments)
        finally:
            signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    except KeyboardInterrupt:
        signal.raise_signal(signal.SIGINT)  # It ends the next task too.
        raise


def _prepare(niceness: int, thresholds: tuple[int, int, int]) -> None:
    os.nice(niceness)
    gc.set_threshold(*thresholds)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """After a kill -9, a pool's processes would wait for work for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
