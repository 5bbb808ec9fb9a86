"""Prometheus metrics. No label names a board, and each has few values."""

import threading
import time
from typing import TYPE_CHECKING, get_args
from wsgiref.simple_server import WSGIRequestHandler, make_server

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.evidence import ReportStatus
from scorekeeper.events.inputs import BodyType
from scorekeeper.events.stages import Op

if TYPE_CHECKING:
    from collections.abc import Iterable
    from wsgiref.types import StartResponse, WSGIEnvironment

STALLED_SECONDS = 180
OTHER_AGENTS = "(others)"

disable_created_metrics()  # type: ignore[no-untyped-call]
_FAST = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

TURNS = Counter("scorekeeper_turns", "Inputs that got a receipt.", ["type"])
RULINGS = Counter("scorekeeper_rulings", "Rulings, by operator.", ["op"])
REPORTS = Counter(
    "scorekeeper_reports", "Reports, by agent and by how they stood against the evidence.", ["agent", "status"]
)
CONTRADICTED = Counter("scorekeeper_contradicted_reports", "Reports that the evidence showed to be false.")
ASKS = Counter("scorekeeper_asks", "Calls that were put to a person, and the answers.", ["outcome"])
ASKS_WAITING = Gauge("scorekeeper_asks_waiting", "Asks with no answer yet, by who may answer.", ["approver"])
OLDEST_ASK = Gauge("scorekeeper_oldest_ask_seconds", "How long the oldest of those has waited.", ["approver"])
BUDGET_USED = Gauge(
    "scorekeeper_budget_used_ratio",
    "The part of a budget that is spent. With `by` it is not shared, and this is its fullest count.",
    ["policy", "rule", "shared"],
)
PROBLEMS = Counter("scorekeeper_problems", "Inputs that were not read or judged in full.")
GATE_DECISIONS = Counter("scorekeeper_gate_decisions", "The gate's answers.", ["decision"])
GATE_SECONDS = Histogram("scorekeeper_gate_seconds", "Time to answer a gate request.", buckets=_FAST)
RECEIPT_SECONDS = Histogram(
    "scorekeeper_turn_to_receipt_seconds", "From the door to the read models.", buckets=(*_FAST[2:], 30, 120)
)
OPEN_CONFLICTS = Gauge("scorekeeper_open_conflicts", "Commitments that are contested and not yet settled.")
HALTED_BOARDS = Gauge("scorekeeper_halted_boards", "Boards whose chain has forked or been forged.")
HEALTHY = Gauge("scorekeeper_healthy", "1 while the gateway's /healthz answers 200.")
DEAD_LETTERS = Gauge("scorekeeper_dead_letters", "Inputs that were not accepted, and wait to be mended.")
LAG = Gauge("scorekeeper_lag_records", "Records that wait for a stage.", ["stage"])
WORKER_RECORDS = Counter("scorekeeper_worker_records", "Records that a worker has handled.", ["worker", "outcome"])
WORKER_PROGRESS = Gauge(
    "scorekeeper_worker_progress_timestamp_seconds", "When a worker last finished a round.", ["worker"]
)
MODEL_CALLS = Counter("scorekeeper_model_calls", "Calls to the model.", ["outcome"])
MODEL_TOKENS = Counter("scorekeeper_model_tokens", "Tokens that the model used.", ["direction"])

# A series that first appears at 1 shows no increase, so each starts at 0.
for _counter, _values in (
    (TURNS, get_args(BodyType)),
    (RULINGS, tuple(Op)),
    (GATE_DECISIONS, ("allow", "warn", "deny")),
    (ASKS, ("asked", "approved", "declined")),
    (MODEL_CALLS, ("answered", "unavailable", "unusable")),
    (MODEL_TOKENS, ("input", "output")),
):
    for _value in _values:
        _counter.labels(_value)
for _value in get_args(ReportStatus):
    REPORTS.labels(OTHER_AGENTS, _value)

_progress: dict[str, float] = {}


def note_progress(worker: str) -> None:
    _progress[worker] = time.monotonic()
    WORKER_PROGRESS.labels(worker).set_to_current_time()


def serve_metrics(host: str, port: int) -> None:
    """A worker's /metrics, and a /livez that fails when one of its loops has stopped making progress."""
    exposition = make_wsgi_app()

    def answer(environment: "WSGIEnvironment", respond: "StartResponse") -> "Iterable[bytes]":
        if environment["PATH_INFO"] != "/livez":
            return list(exposition(environment, respond))
        stalled = [name for name, when in list(_progress.items()) if time.monotonic() - when > STALLED_SECONDS]
        respond("503 Service Unavailable" if stalled else "200 OK", [("Content-Type", "text/plain")])
        return [f"stalled: {', '.join(stalled)}\n".encode() if stalled else b"ok\n"]

    try:
        server = make_server(host, port, answer, ThreadingWSGIServer, _Quiet)
    except OSError as error:
        raise BadConfig(f"cannot serve metrics on {host}:{port}: {error.strerror}") from None
    threading.Thread(target=server.serve_forever, daemon=True).start()


class _Quiet(WSGIRequestHandler):
    def log_message(self, *_: object) -> None:
        pass
