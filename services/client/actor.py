"""Who a client is, and how far it has got. Nothing here talks to the board."""

import copy
import json
import os
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

from scorekeeper.events.errors import BadInput
from scorekeeper.services.client.answers import Receipt
from scorekeeper.services.client.connection import Connection, Fail
from scorekeeper.services.config.settings import Settings

DEFAULT_AGENT = "main"
_SAVED = ("agent", "session", "board", "cwd", "last_receipt_id")


@dataclass
class Progress:
    parent: str | None = None
    """The receipt that the actor's next turn names as its cause."""
    first_agent: str | None = None
    """After a handoff: the agent that the conversation began with."""
    sequence: int = 0
    findings_read: int = 0
    was_sent_back: bool = False

    def reach(self, receipt: Receipt) -> None:
        self.sequence = max(self.sequence, receipt["sequence"])


class Actor:
    def __init__(
        self,
        agent: str | None = None,
        *,
        board: str | None = None,
        session: str | None = None,
        cwd: str | Path | None = None,
        home: str | Path | None = None,
        url: str | None = None,
        token: str | None = None,
        kafka: str | None = None,
        settings: Settings | None = None,
        timeout: float | None = None,
        fail: Fail | None = None,
        traceparent: str | None = None,
    ) -> None:
        """What is not given comes from the SCOREKEEPER_* variables, so a delegate's process needs no arguments.

        `timeout` is the longest wait for a gateway, in seconds. In an outage, calls raise `Unavailable`, unless `fail`
        is set: then turns are held until it is over, and the gate warns ("open") or denies ("closed").
        """
        self.cwd = str(Path(cwd or ".").absolute())
        given = {"HOME": home, "URL": url or ("" if home or kafka else None), "TOKEN": token, "KAFKA": kafka}
        variables = {f"SCOREKEEPER_{name}": str(value) for name, value in given.items() if value is not None}
        self._settings = settings or Settings.load(Path(self.cwd), os.environ | variables)
        self.board = board or self._settings.board
        self.agent = agent or self._settings.get("AGENT") or DEFAULT_AGENT
        self.session = session or self._settings.get("SESSION") or os.urandom(6).hex()
        self._is_session_named = bool(session or self._settings.get("SESSION"))
        self.root = ""
        """The project's folder, where the board cannot tell it from `cwd`."""
        self.traceparent = traceparent
        """W3C trace context for this actor's turns. Default: that of the current OpenTelemetry span."""
        self.last_receipt_id: str | None = None
        self._progress, self._last_digest = Progress(self._settings.get("PARENT_RECEIPT_ID")), ""
        self._connection, self._owns_connection = Connection(self._settings, timeout, fail), True

    def another(
        self, agent: str, *, session: str | None = None, board: str | None = None, cwd: str | Path | None = None
    ) -> Self:
        """A client for another actor, on this one's connection. An agent and a session name one actor."""
        other = copy.copy(self)
        other.agent, other.session = agent, session or os.urandom(6).hex()
        other._is_session_named, other.root = True, "" if cwd else self.root
        other.board, other.cwd = board or self.board, str(Path(cwd or self.cwd).absolute())
        other.last_receipt_id, other._progress, other._last_digest, other._owns_connection = None, Progress(), "", False
        return other

    def save(self) -> str:
        """This actor as a line of JSON, for `resume`. It holds no token. Keep it where the agent cannot change it."""
        return json.dumps({name: getattr(self, name) for name in _SAVED} | {"progress": asdict(self._progress)})

    def resume(self, saved: str) -> Self:
        """A client for the actor that was saved, perhaps by another process, on this one's connection."""
        try:
            state = json.loads(saved)
            other = self.another(state["agent"], session=state["session"], board=state["board"], cwd=state["cwd"])
            other.last_receipt_id, other._progress = state["last_receipt_id"], Progress(**state["progress"])
        except (ValueError, TypeError, KeyError):
            raise BadInput("that is not what `save` returned") from None
        return other

    def environment(self) -> dict[str, str]:
        """The variables with which `Client()` in a subprocess is this actor. The token is not among them."""
        settings = self._settings
        values = {
            "HOME": str(settings.home),
            "URL": settings.url,
            "KAFKA": settings.kafka,
            "BOARD": self.board,
            "AGENT": self.agent,
            "SESSION": self.session,
            "PARENT_RECEIPT_ID": self._progress.parent,
        }
        return {f"SCOREKEEPER_{name}": value or "" for name, value in values.items()}

    def _caller(self) -> dict[str, Any]:
        trace = self.traceparent or _current_trace()
        optional = {"root": self.root, "parent_receipt_id": self._progress.parent, "traceparent": trace}
        named = {"board": self.board, "agent": self.agent, "session": self.session, "cwd": self.cwd}
        return named | {name: value for name, value in optional.items() if value}

    def _noted(self, receipt: Receipt) -> Receipt:
        self.last_receipt_id, self._progress.parent = receipt["receipt_id"], None
        self._progress.reach(receipt)
        return receipt


def _current_trace() -> str | None:
    """A program that has not imported OpenTelemetry has no span."""
    trace = sys.modules.get("opentelemetry.trace")
    span = trace and trace.get_current_span().get_span_context()
    return f"00-{span.trace_id:032x}-{span.span_id:016x}-{span.trace_flags:02x}" if span and span.is_valid else None
