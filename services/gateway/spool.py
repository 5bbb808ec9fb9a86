"""Spans that have been acknowledged, kept on disk until their trace can be read.

A span is sent when it ends, so children come before parents and a trace comes in pieces. A trace is read once
its root has come, or once it has been quiet for a while, and again whenever more of it arrives. Messages may
come apart from their spans, as log events, so a trace that lacks some waits for them as for its root.
"""

import time
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import orjson

from scorekeeper.events import ids
from scorekeeper.events.errors import TooLarge
from scorekeeper.events.json_values import dumped
from scorekeeper.projections.storage.spans import SpanStore
from scorekeeper.services.adapters.common.sink import Known, Sink
from scorekeeper.services.adapters.otlp import conventions, logs
from scorekeeper.services.adapters.otlp.spans import Span
from scorekeeper.services.adapters.otlp.traces import read_trace
from scorekeeper.services.app.items import Item, Rejected
from scorekeeper.services.config.redaction import DEFAULT_REDACTION, Redaction
from scorekeeper.services.door.cleaning import clean, clean_value

QUIET_SECONDS = 10.0
KEPT_SECONDS = 3600
MAX_SPANS_IN_A_TRACE = 20_000
_AFTER_ROOT_SECONDS = 0.5
_ATTRIBUTE_CHARACTERS = 4_000_000


class SpanSpool:
    def __init__(self, path: Path, redaction: Redaction = DEFAULT_REDACTION) -> None:
        self._path, self._redaction = path, redaction

    @cached_property
    def _store(self) -> SpanStore:
        """Opened at its first use, so that a full or read-only disk does not keep the gateway from starting."""
        return SpanStore(self._path)

    def close(self) -> None:
        if "_store" in vars(self):
            self._store.close()

    def keep(self, spans: Sequence[tuple[str, Span]]) -> None:
        """Each span comes with its board. It is redacted before it is written."""
        now, waits = time.time(), (_AFTER_ROOT_SECONDS, QUIET_SECONDS)
        with self._store.transaction():
            for board, span in (each for each in spans if each[1].span_id):
                is_read = conventions.kind_of(span) or conventions.session_of(span) or conventions.speaker_of(span)
                attributes = clean_value(span.attributes, _ATTRIBUTE_CHARACTERS, self._redaction) if is_read else {}
                name = clean(span.name, _ATTRIBUTE_CHARACTERS, self._redaction)
                stored = orjson.dumps(list(span._replace(name=name, attributes=attributes)))
                is_logged = logs.is_fragment(span)
                key = ids.derive(stored.decode(), length=32) if is_logged else span.span_id
                is_root = not (span.parent_id or is_logged)
                self._store.add((span.trace_id, board), key, stored, is_root=is_root, now=now, waits=waits)
            if any(self._store.count(each) > MAX_SPANS_IN_A_TRACE for each in {span.trace_id for _, span in spans}):
                raise TooLarge(f"a trace may hold at most {MAX_SPANS_IN_A_TRACE} spans and log events")

    def due(self, known: Known) -> Iterator[list[Item]]:
        """The turns of each trace that is ready. It counts as read only when the next is asked for."""
        if not self._path.exists():
            return
        for key in self._store.due(now := time.time()):
            spans, sink = (
                [Span(*orjson.loads(each)) for each in self._store.spans(key)],
                Sink(self._path, key[1], known),
            )
            try:
                is_waiting = any(map(conventions.lacks_content, logs.joined(spans)))
                if is_waiting and self._store.postpone(key, QUIET_SECONDS, now):
                    continue
                read_trace(spans, sink)
            except Exception as error:  # One odd trace must not hold up the rest.
                sink.items.append(
                    Rejected(
                        f"trace {key[0]}", f"reading it raised {type(error).__name__}", dumped(list(map(list, spans)))
                    )
                )
            yield sink.items
            self._store.mark_read(key)
        self._store.forget_read(now - KEPT_SECONDS)
