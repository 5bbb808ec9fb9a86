"""What a trace's tree says: which run of which agent a span is part of, and which words came from outside."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from scorekeeper.services.adapters.otlp import conventions
from scorekeeper.services.adapters.otlp.spans import Span

_MAX_DEPTH = 200


class Run(NamedTuple):
    agent: str
    span: Span | None
    """None if only the spans inside the run name its agent."""


class Tree:
    def __init__(self, spans: Sequence[Span]) -> None:
        self._by_id = {span.span_id: span for span in spans}
        self.spans = sorted(spans, key=lambda span: (span.start, span.span_id))
        self.kinds = {span.span_id: conventions.kind_of(span) for span in spans}
        self.models = [span for span in self.spans if self.kinds[span.span_id] == "model"]
        self._agents = {span.span_id: conventions.agent_of(span) for span in spans}
        self._speakers = {span.span_id: conventions.speaker_of(span) for span in spans}

    def runs_around(self, span: Span) -> list[Run]:
        """The innermost first. Spans of one agent with no tool call between them are one run, seen twice."""
        runs: list[Run] = []
        is_across_call = False
        for each in self._ancestry(span):
            name, kind = self._agents[each.span_id], self.kinds[each.span_id]
            is_across_call |= kind == "tool" and bool(runs and runs[-1].span)
            is_same = bool(runs) and runs[-1].agent == name and not is_across_call
            if name and (kind == "agent" or not is_same):
                runs[len(runs) - is_same :] = [Run(name, each if kind == "agent" else None)]
                is_across_call = False
        return runs

    def stated_speaker(self, span: Span) -> str:
        return next(filter(None, (self._speakers[each.span_id] for each in self._ancestry(span))), "")

    def is_inside_call(self, span: Span) -> bool:
        return any(self.kinds[each.span_id] == "tool" for each in self._ancestry(span))

    @cached_property
    def graph(self) -> Span | None:
        """The outermost span above the first model call that records a whole graph's input."""
        above = reversed(list(self._ancestry(self.models[0]))) if self.models else ()
        return next((each for each in above if conventions.graph_input(each)), None)

    def _ancestry(self, span: Span) -> Iterator[Span]:
        for _ in range(_MAX_DEPTH):
            yield span
            if span.parent_id not in self._by_id:
                return
            span = self._by_id[span.parent_id]
