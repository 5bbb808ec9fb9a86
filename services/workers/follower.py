"""The loop that runs a worker that follows the log."""

import fcntl
import logging
import threading
from collections.abc import Callable
from pathlib import Path

from scorekeeper.events.errors import Unavailable
from scorekeeper.services.config.metrics import note_progress

_RETRY_SECONDS = 1.0

log = logging.getLogger("scorekeeper.worker")


def run_follower(
    worker: str, step: Callable[[], int], home: Path, stop: threading.Event, *, once: bool = False
) -> None:
    """`step` returns how much is left to do. Of the copies that share a home, one works and the others stand by."""
    with (home / f"{worker}.lock").open("w") as lock:
        while not stop.is_set():
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                if not step() and once:
                    return
            except BlockingIOError:
                stop.wait(_RETRY_SECONDS)
            except Unavailable as error:
                log.warning("%s", error, extra={"worker": worker})
                stop.wait(_RETRY_SECONDS)
            note_progress(worker)
