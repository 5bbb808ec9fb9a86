"""Gives each run of an agent in a trace an actor of its own, and links it to its delegator."""

import re
from collections import Counter

from scorekeeper.services.actions import Budget
from scorekeeper.services.adapters.common.sink import Sink
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.adapters.otlp import conventions
from scorekeeper.services.adapters.otlp.runs import Run, Tree
from scorekeeper.services.adapters.otlp.spans import Span

_MANAGED = re.compile(r"You're a helpful agent named '([^']+)'")
"""How smolagents begins a brief."""
_SHORTEST_QUOTED_BRIEF = 20
_SESSION_CHARACTERS = 180
"""So that a run's number still fits."""


class Actors:
    def __init__(self, tree: Tree, sink: Sink, board: str, session: str, budget: Budget) -> None:
        self._tree, self._sink, self._board, self._session, self._budget = tree, sink, board, session, budget
        self.threads: list[Thread] = []
        self._by_run: dict[str, Thread] = {}
        self._by_name: dict[str, Thread] = {}
        self._by_prompt: dict[tuple[str, str], Thread] = {}
        self._last_to_hear: dict[str, Thread] = {}
        self._busy_until: dict[Thread, str] = {}
        self._unnamed: dict[str, str] = {}
        self._run_counts = Counter[str]()
        self._arguments: list[tuple[str, Thread]] = []
        """Strings that agents passed to tools. A delegate's brief may be one of them."""

    def of_span(self, span: Span, system: str, prompts: list[str]) -> Thread:
        """`prompts` are the call's messages that have the user's role."""
        opening, runs = next(iter(prompts), ""), self._tree.runs_around(span)
        run = runs[0] if runs else Run(self._name_by_prompt(span, system, opening), None)
        thread = self._by_run.get(run.span.span_id) if run.span else None
        thread = thread or self._resumed(run, opening) or self._start(run.agent, runs[1:], opening)
        if run.span:
            self._by_run[run.span.span_id], self._busy_until[thread] = thread, run.span.end
        for text in prompts:
            self._by_prompt[run.agent, text] = self._last_to_hear[text] = thread
        return thread

    def around(self, span: Span) -> Thread | None:
        return next(map(self._thread_of, self._tree.runs_around(span)), None)

    def note_argument(self, text: str, thread: Thread) -> None:
        self._arguments.append((text, thread))

    def _thread_of(self, run: Run) -> Thread | None:
        return self._by_run.get(run.span.span_id) if run.span else self._by_name.get(run.agent)

    def _resumed(self, run: Run, opening: str) -> Thread | None:
        """The same agent goes on with the same conversation, unless the two runs overlap."""
        thread = self._by_prompt.get((run.agent, opening)) if opening else self._by_name.get(run.agent)
        return None if thread and run.span and run.span.start < self._busy_until.get(thread, "") else thread

    def _start(self, name: str, outer: list[Run], opening: str) -> Thread:
        """A run that the program started belongs to the first agent, so that no sibling's brief binds it."""
        took_over_from = None if (name, opening) in self._by_prompt else self._last_to_hear.get(opening)
        delegator = next(filter(None, map(self._thread_of, outer)), None) or self._sender_of(opening)
        delegator = delegator or took_over_from or next(iter(self.threads), None)
        self._run_counts[name] += 1
        number = self._run_counts[name]
        session = f"{self._session[:_SESSION_CHARACTERS]}/{number}" if number > 1 else self._session
        thread = Thread(self._sink, self._board, name, session, parent=delegator.last_turn_id if delegator else None)
        self.threads.append(thread)
        self._by_name[name] = thread
        return thread

    def _sender_of(self, brief: str) -> Thread | None:
        self._budget.copy(len(self._arguments) * (len(brief) // 8 + 8))
        for argument, thread in reversed(self._arguments):
            if argument == brief or (len(argument) > _SHORTEST_QUOTED_BRIEF and argument in brief):
                return thread
        return None

    def _name_by_prompt(self, span: Span, system: str, opening: str) -> str:
        """Where no span names the agent, only its graph node or its system prompt tells it from another."""
        if node := conventions.node_of(span):
            return node
        managed = _MANAGED.search(opening[:200])
        plain = f"agent-{len(self._unnamed) + 1}" if self._unnamed else "agent"
        return self._unnamed.setdefault(system[:200] or next(iter(self._unnamed), ""), managed[1] if managed else plain)
