"""The gate's findings, on their way to the log. A denial is given at once, and recorded when the log allows."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.errors import BadInput
from scorekeeper.events.stages import Entry
from scorekeeper.events.wire import decode, encode
from scorekeeper.services.config.home import private_folder, write_atomically


class Outbox:
    """A file for each entry, so that any process on this home can send it. Any thread may use it.

    If the home's disk is full, the file goes in the user's runtime folder. If that is full too, it stays in memory.
    """

    def __init__(self, home: Path, environment: Mapping[str, str]) -> None:
        self._folder, self._environment = home / "outbox", environment
        self._spare_name = f"outbox-{ids.derive(str(home), length=16)}"
        self._unsaved: dict[str, Entry] = {}
        self._in_memory: dict[str, Entry] = {}

    @property
    def has_unsaved(self) -> bool:
        """Whether an entry would be lost with this process."""
        return bool(self._unsaved)

    def add(self, entry: Entry) -> None:
        is_saved = _save(entry, self._folder) or (entry.type == "gate" and _save(entry, self._spare(create=True)))
        if not is_saved:
            self._unsaved[entry.receipt_id] = entry

    def add_in_memory(self, entry: Entry) -> None:
        """For an entry that is of no use once this process has gone, such as a request for a share of a budget."""
        self._in_memory[entry.receipt_id] = entry

    def flush(self, submit: Callable[[Sequence[Entry]], object]) -> None:
        """Oldest first. Two processes may both send an entry, and the second is then a repeat."""
        unsaved, saved = self._unsaved | self._in_memory, dict(_read(self._folder))
        # The gate does not guard the runtime folder, so nothing but a finding is taken from there.
        saved |= {path: entry for path, entry in _read(self._spare(create=False)) if entry.type == "gate"}
        if entries := sorted([*unsaved.values(), *saved.values()], key=lambda entry: entry.recorded_at):
            submit(entries)
        for receipt_id in unsaved:
            self._unsaved.pop(receipt_id, None)
            self._in_memory.pop(receipt_id, None)
        for path in saved:
            with suppress(OSError):
                path.unlink()

    def discard(self, until: Mapping[str, str]) -> None:
        """Each board's saved entries that were stamped by that time."""
        for path, entry in (*_read(self._folder), *_read(self._spare(create=False))):
            if entry.recorded_at <= until.get(entry.board, ""):
                path.unlink(missing_ok=True)

    def _spare(self, *, create: bool) -> Path | None:
        folder = private_folder(self._environment, create=create)
        return Path(folder, self._spare_name) if folder else None


def _save(entry: Entry, folder: Path | None) -> bool:
    if folder:
        with suppress(OSError):
            folder.mkdir(exist_ok=True)
            write_atomically(str(folder / f"{entry.receipt_id}.json"), encode(entry).decode(), mode=0o600)
            return True
    return False


def _read(folder: Path | None) -> Iterator[tuple[Path, Entry]]:
    for path in folder.glob("*.json") if folder else ():
        with suppress(OSError, BadInput):  # Another process has just sent it, or it is no entry.
            yield path, decode(Entry, path.read_bytes())
