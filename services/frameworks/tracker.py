"""Which actor an agent in a framework is, and who its parent is."""

import atexit
import os
import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any, cast

from scorekeeper.events.errors import BadInput
from scorekeeper.events.ids import derive
from scorekeeper.events.json_values import label
from scorekeeper.services.client import AsyncClient, Client
from scorekeeper.services.client.actor import DEFAULT_AGENT
from scorekeeper.services.client.answers import Speaker
from scorekeeper.services.client.calls import questions_in
from scorekeeper.services.frameworks.run import CALLER, Run

_MAX_SESSIONS = 10_000

_NAMED: ContextVar[tuple[str | None, str | None]] = ContextVar("conversation", default=(None, None))
_sessions: OrderedDict[tuple[object, str, str], dict[str, Run]] = OrderedDict()
"""The runs in each session by agent, first agent first. Their names are derived, so one that is dropped comes back."""
_sessions_lock = threading.Lock()


@contextmanager
def conversation(session: str, *, board: str | None = None) -> Iterator[None]:
    """Agents that start in this block are in that session, whatever their framework calls it, and on that board."""
    if not session:
        raise BadInput("a conversation needs a session id")
    before = _NAMED.set((str(session), board))
    try:
        yield
    finally:
        _NAMED.reset(before)


class Tracker:
    """The base of each adapter. It holds no run's state, so one may serve many agents and conversations at once."""

    def __init__(self, client: Client | None = None, *, speaker: Speaker = "human") -> None:
        """`speaker` is who writes the prompts of a run that no tool call started."""
        self._given_client, self.speaker = client, speaker

    @property
    def client(self) -> Client:
        return self._given_client or _default_client()

    def hear(self, text: str, session: str | None = None, *, after: str = "") -> None:
        """Record a person's words, which then bind the conversation's agents. `after` is the reply they answer."""
        speaker: Speaker = "human" if self.speaker == "agent" else self.speaker
        lead = self._lead(DEFAULT_AGENT, session).client.client
        if after:
            lead.record(questions_in(after))
        lead.hear(text, speaker)

    async def _run_for(
        self, agent: str | None, session: str | None, key: str = "", *, is_delegate: bool = False, handed_by: str = ""
    ) -> Run:
        """`session` is the framework's id for the conversation, and `key` tells one parent's parallel delegates apart.

        Under a tool call the agent is the caller's delegate. With `is_delegate`, it is the lead's. Otherwise it leads
        the conversation, or has had it handed over.
        """
        agent, is_delegate = label(agent or "", DEFAULT_AGENT), is_delegate or self.speaker == "agent"
        if caller := CALLER.get():
            parent, call = caller
            key, is_delegate, call.has_delegated = derive(call.id, key, length=24), True, True
        else:
            parent = self._lead(DEFAULT_AGENT if is_delegate else agent, session)
        actor = parent.client.client
        session = derive(actor.agent, actor.session, key, length=16) if is_delegate else actor.session
        runs = _runs_in(actor, actor.board, session)
        if agent not in runs:
            if is_delegate and handed_by not in runs:
                client = await parent.client._child(agent, session)
            else:
                client = await runs.get(handed_by, parent).client.hand_off(agent)
            runs.setdefault(agent, Run(client, is_delegate=is_delegate))
        elif handed_by in runs:
            runs[agent].client._progress.parent = runs[handed_by].client.client.last_receipt_id
        return runs[agent]

    def _lead(self, agent: str, framework_session: str | None) -> Run:
        """The actor that hears the person: the client's if that is named, or else the first agent that we met."""
        client, (named, board) = self.client, _NAMED.get()
        session = named or (None if client._is_session_named else framework_session) or client.session
        if session != client.session and label(session) != session:  # To cut or clean it could make two the same.
            session = derive(session, length=32)
        runs = _runs_in(client, board := board or client.board, session)
        if not runs:
            if (board, session) == (client.board, client.session) and client._is_session_named:
                lead = client
            else:
                lead = client.another(
                    agent if client.agent == DEFAULT_AGENT else client.agent, session=session, board=board
                )
            runs.setdefault(lead.agent, Run(AsyncClient(lead)))
        return next(iter(runs.copy().values()))


def _runs_in(client: Client, board: str, session: str) -> dict[str, Run]:
    with _sessions_lock:
        runs = _sessions.setdefault(key := (client._connection, board, session), {})
        _sessions.move_to_end(key)
        if len(_sessions) > _MAX_SESSIONS:
            _sessions.popitem(last=False)
        return runs


@cache
def _default_client() -> Client:
    client = Client(fail=cast(Any, os.environ.get("SCOREKEEPER_FAIL") or "closed"))
    atexit.register(client.close)
    return client
