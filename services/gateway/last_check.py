"""When the tokens were last known to be current, so that a gateway that restarts during an outage can go on."""

import math
import time
from contextlib import suppress
from pathlib import Path

_RECORDING_SECONDS = 5


class LastCheck:
    """`state` names the log and how far its tokens' board reached. A lost or damaged file vouches for nothing."""

    def __init__(self, home: Path, grace_seconds: float) -> None:
        self._path, self._grace = home / "tokens.checked", grace_seconds
        self._recorded = ("", -math.inf)

    def record(self, state: str, current_at: float) -> None:
        if state != self._recorded[0] or current_at - self._recorded[1] > _RECORDING_SECONDS:
            self._recorded = (state, current_at)
            with suppress(OSError):
                self._path.write_text(f"{time.time() - (time.monotonic() - current_at)}\n{state}\n")

    def time_of(self, state: str) -> float:
        """By `time.monotonic`, if that state was current within the grace."""
        with suppress(OSError, ValueError):
            when, recorded = self._path.read_text().splitlines()
            if recorded == state and 0 <= (age := time.time() - float(when)) <= self._grace:
                return time.monotonic() - age
        return -math.inf
