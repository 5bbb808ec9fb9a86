"""The embedded runtime for a home that is thrown away: it logs no input and signs nothing."""

from collections.abc import Sequence
from contextlib import closing
from functools import cached_property

from scorekeeper.events.log.interface import Admission, admissions
from scorekeeper.events.stages import Entry, Header
from scorekeeper.events.wire import encode
from scorekeeper.projections.audit_views import AuditViews
from scorekeeper.services.runtime.embedded import EmbeddedRuntime


class ScratchRuntime(EmbeddedRuntime):
    _waiting: Sequence[tuple[Entry, bytes]] = ()
    """The last batch, which is judged when the next one comes, so that helpers can read it meanwhile."""

    @cached_property
    def views(self) -> AuditViews:
        return self._opened.enter_context(closing(AuditViews(self._views_path)))

    def submit(self, entries: Sequence[Entry], *, all_or_none: bool = False) -> list[Admission]:
        waiting = {each.receipt_id: each.input_hash for each, _ in self._waiting}

        def known_hash(entry: Header) -> str | None:
            judged = self.views.board(entry.board).turn(entry.receipt_id)
            return judged.input_hash if judged else waiting.get(entry.receipt_id)

        outcomes = admissions(entries, known_hash, all_or_none=all_or_none)
        new = [entry for entry, outcome in zip(entries, outcomes, strict=True) if outcome == "new"]
        sent = [b""] * len(new)
        if self._ahead and self._ahead.is_running:
            self._ahead.start(sent := [encode(each) for each in new])
        self.catch_up()
        self._waiting = list(zip(new, sent, strict=True))
        return outcomes

    def catch_up(self) -> None:
        batch, self._waiting = self._waiting, ()
        # All are read first: each stage runs faster when it has the processor's caches to itself.
        readings = [(self._ahead and self._ahead.take(sent)) or self._pipeline.read(entry) for entry, sent in batch]
        with self.views.writing():
            for reading in readings:
                self.views.take(self._pipeline.decide(self.views.board(reading.board), reading))
