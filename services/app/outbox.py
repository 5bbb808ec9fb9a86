"""The gate's findings, on their way to the log. A denial is given at once, and recorded when the log allows."""

from contextlib import suppress
from pathlib import Path

from scorekeeper.events.errors import BadInput
from scorekeeper.events.stages import Entry
from scorekeeper.events.wire import decode, encode
from scorekeeper.services.config.home import write_atomically
from scorekeeper.services.runtime.interface import Runtime


class Outbox:
    """A file for each entry, so that any process on this home can send it. Any thread may use it."""

    def __init__(self, home: Path) -> None:
        self._folder = home / "outbox"
        self._unsaved: dict[str, Entry] = {}
        """Those that the disk had no room for."""

    def add(self, entry: Entry) -> None:
        try:
            self._folder.mkdir(exist_ok=True)
            write_atomically(str(self._path(entry)), encode(entry).decode(), mode=0o600)
        except OSError:
            self._unsaved[entry.receipt_id] = entry

    def entries(self) -> list[Entry]:
        """Oldest first."""
        found = list(self._unsaved.copy().values())
        for path in self._folder.glob("*.json"):
            with suppress(OSError, BadInput):  # Another process has just sent it, or it is no entry.
                found.append(decode(Entry, path.read_bytes()))
        return sorted(found, key=lambda entry: entry.recorded_at)

    def flush(self, runtime: Runtime) -> None:
        """Two processes may both send an entry, and the second is then a repeat."""
        if entries := self.entries():
            runtime.submit(entries)
        for entry in entries:
            self._unsaved.pop(entry.receipt_id, None)
            with suppress(OSError):
                self._path(entry).unlink()

    def _path(self, entry: Entry) -> Path:
        return self._folder / f"{entry.receipt_id}.json"
