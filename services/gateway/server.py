"""The operations on aiohttp, with the routes that only a server has."""

import asyncio
import resource
import signal
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import NamedTuple

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from scorekeeper.events import ids
from scorekeeper.events.errors import BadConfig, BadInput, Unavailable
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode, structured
from scorekeeper.services import door
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Accepted, Request
from scorekeeper.services.app.operations.writes import MAX_TURNS_IN_A_REQUEST
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.client.routes import ROUTES
from scorekeeper.services.config import metrics
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.config.tokens import Grant, Unauthenticated
from scorekeeper.services.gateway import console_files, guards, old_clients, openapi, traces
from scorekeeper.services.gateway.authentication import Authenticator, has_tokens
from scorekeeper.services.gateway.database_thread import DatabaseThread
from scorekeeper.services.gateway.guards import reply
from scorekeeper.services.gateway.upkeep import Upkeep
from scorekeeper.services.workers.model import background

_STREAM_PAGE = 200
_STREAM_SECONDS = 0.25
_KEEP_ALIVE_ROUNDS = 60
_SWITCH_SECONDS = 0.0001
"""The gate gives up the interpreter at each of its queries, and by default would wait 5 ms to have it back."""


class _Event(NamedTuple):
    id: int
    board: str
    text: bytes


class Gateway:
    """The gate has a thread and a rate limit of its own, so that no other traffic can hold it up."""

    def __init__(self, settings: Settings, *, local: bool) -> None:
        self._settings, self._service = settings, BoardService(settings)
        self._thread, self._gate_thread = DatabaseThread("boards"), DatabaseThread("gate")
        self._rate, self._gate_rate = (
            guards.RateLimit(settings.number("RATE_LIMIT", guards.DEFAULT_RATE)) for _ in range(2)
        )
        self._requests, self._streams = guards.Slots("requests"), guards.Slots("event streams")
        with suppress(Unavailable):  # A bad setting stops the start. An outage only shows in /healthz.
            _ = self._service.log
        self._tokens = Authenticator(settings, self._service.runtime.watcher, local=local)
        self.upkeep, self.stopping = Upkeep(self._service, self._thread), asyncio.Event()

    def application(self, *, local: bool) -> web.Application:
        app = web.Application(middlewares=[guards.guard(local=local)], client_max_size=door.MAX_INPUT_BYTES)
        for name, (method, path) in ROUTES.items():
            app.router.add_route(
                method, path.replace("}", ":[^/]+}"), self._gate if name == "gate" else partial(self._operate, name)
            )
        for name, each in traces.SIGNALS.items():
            app.router.add_post(f"/v1/{name}", partial(self._otlp, each))
        pages = {
            "/v1/events": self._events,
            "/healthz": self._health,
            "/readyz": self._ready,
            "/livez": self._alive,
            "/metrics": self._metrics,
            "/openapi.json": self._openapi,
        }
        for path, handler in (pages | {"/": console_files.serve, "/console/{name:.+}": console_files.serve}).items():
            app.router.add_get(path, handler)
        return app

    async def close(self) -> None:
        self._tokens.close()
        self._gate_thread.close()
        await self._thread.call(self.upkeep.spool.close)
        await self._thread.call(self._service.close)
        self._thread.close()

    async def _grant(self, request: web.Request) -> Grant:
        grant = await self._tokens.authenticate(request)
        self._rate.spend(grant.name)
        return grant

    async def _require_room(self, boards: Sequence[str]) -> None:
        """Past the backlog limit, only the boards that filled it are refused."""
        if (backlog := self.upkeep.backlog) < guards.MAX_BACKLOG:
            return
        share, exceeds = guards.MAX_BACKLOG // guards.SMALL_SHARE, self._service.backlog.exceeds
        has_its_share = await self._thread.call(lambda: any(exceeds(each, share) for each in boards), queue=boards[0])
        if guards.is_full(backlog, guards.MAX_BACKLOG, has_its_share):
            raise guards.Busy(f"the workers are more than {guards.MAX_BACKLOG} records behind")

    async def _gate(self, request: web.Request) -> web.Response:
        began, grant = time.monotonic(), await self._tokens.authenticate(request)
        self._gate_rate.spend(grant.name)
        asked = await self._read("gate", grant, request)
        answer = await self._gate_thread.finish(OPERATIONS["gate"].steps(asked), asked.board)
        metrics.GATE_DECISIONS.labels(answer["decision"]).inc()
        metrics.GATE_SECONDS.observe(time.monotonic() - began)
        return reply(answer)

    async def _operate(self, name: str, request: web.Request) -> web.Response:
        asked = await self._read(name, await self._grant(request), request)
        self.upkeep.require_log()
        boards = _boards_of(asked) or [""]
        with self._requests.one(boards[0]):
            if request.method == "POST":
                await self._require_room(boards)
            answer = await self._thread.finish(OPERATIONS[name].steps(asked), boards[0])
        if isinstance(answer, Accepted):
            return reply(answer.body | {"cause": answer.cause}, 202)
        return reply(old_clients.for_release_0_1(name, answer) if old_clients.is_from_release_0_1(request) else answer)

    async def _read(self, name: str, grant: Grant, request: web.Request) -> Request:
        """The body is read first, so that one that stalls holds no slot and no thread."""
        grant.require(OPERATIONS[name].role)
        parameters = {**request.query, **request.match_info}
        if not all(map(str.isprintable, parameters.values())):
            raise BadInput("the path or a parameter holds control characters, or is not UTF-8")
        body = door.parse_json(data) if (data := await guards.read_body(request)) else None
        return Request(self._service, grant, parameters, body)

    async def _otlp(self, kind: traces.Signal, request: web.Request) -> web.Response:
        is_protobuf, named_board = "protobuf" in request.content_type, request.headers.get("Scorekeeper-Board")
        try:
            grant = await self._grant(request)
            grant.require("harness")  # A trace says what the user said.
            data = await guards.read_body(request)
            with self._requests.one(named_board):
                call = partial(self._thread.call, queue=named_board)
                spans = await call(
                    traces.placed_spans, kind, data, is_protobuf, named_board, grant, self._settings.board
                )
                await self._require_room([*{board for board, _ in spans}] or [""])
                await call(self.upkeep.spool.keep, spans)
        except Exception as error:
            return traces.as_status(guards.failure(error), is_protobuf)
        return web.Response(
            body=traces.acknowledgement(kind, spans, is_protobuf),
            content_type=traces.PROTOBUF if is_protobuf else "application/json",
        )

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """Receipts as CloudEvents, in a server-sent stream that resumes from `Last-Event-ID` or `after`."""
        grant, board = await self._grant(request), request.query.get("board")
        grant.require(board=board)
        last_seen = request.headers.get("Last-Event-ID") or request.query.get("after", "0")
        after, idle = Request(self._service, grant, {"after": last_seen}).number("after", 0), 0
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"})
        with self._streams.one(board), suppress(ConnectionError, Unauthenticated, Unavailable):
            await response.prepare(request)
            while not self.stopping.is_set():
                page = await self._thread.call(self._events_after, board, after, queue=self._streams)
                # After the read, so that nothing recorded since a revocation is sent.
                grant = await self._tokens.authenticate(request)
                if page:
                    after = page[-1].id
                    await response.write(b"".join(each.text for each in page if grant.sees(each.board)))
                else:
                    if request.query.get("follow") == "false" or request.transport is None:
                        break
                    if (idle := idle + 1) % _KEEP_ALIVE_ROUNDS == 0:
                        await response.write(b": alive\n\n")
                    await asyncio.sleep(_STREAM_SECONDS)
        return response

    def _events_after(self, board: str | None, after: int) -> list[_Event]:
        """Not on the event loop, where many streams that replay a history would hold up the gate."""
        page = islice(self._service.views.history.stream(board, after), _STREAM_PAGE)
        receipts = ((number, decode(Receipt, stored), stored) for number, stored in page)
        return [
            _Event(number, receipt.board, b"id: %d\ndata: %s\n\n" % (number, structured(receipt, stored)))
            for number, receipt, stored in receipts
        ]

    async def _health(self, _: web.Request) -> web.Response:
        """A halted board is counted, but does not make the gateway unhealthy for the other boards."""
        if trouble := self.upkeep.trouble or self._tokens.trouble:
            return reply({"status": "unready", "reason": trouble}, 503)
        runtime = "kafka" if self._settings.kafka else "embedded"
        return reply({"status": "ok", "runtime": runtime, "halted_boards": self.upkeep.halted_boards})

    async def _ready(self, _: web.Request) -> web.Response:
        return reply({"ready": self.upkeep.ready}, 200 if self.upkeep.ready else 503)

    async def _alive(self, _: web.Request) -> web.Response:
        return reply({"alive": self.upkeep.alive}, 200 if self.upkeep.alive else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        if not self.upkeep.trouble:
            await self._thread.call(self.upkeep.metrics.count_new_receipts, queue=self.upkeep)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _openapi(self, _: web.Request) -> web.Response:
        return reply(openapi.openapi())


def _boards_of(asked: Request) -> list[str]:
    """The boards that a request names. It is not validated yet, so this only chooses where it queues."""
    if "board" in asked.parameters:
        return [asked.board]
    given = asked.body if isinstance(asked.body, list) else [asked.body]
    named = (each.get("board", ids.DEFAULT_BOARD) for each in given[:MAX_TURNS_IN_A_REQUEST] if isinstance(each, dict))
    return list(dict.fromkeys(each for each in named if isinstance(each, str)))


async def serve(settings: Settings, host: str, port: int, announce: Callable[[str], None]) -> None:
    local = guards.is_loopback(host)
    if not (local or has_tokens(settings)):
        raise BadConfig(
            f"to listen on {host} the gateway needs a token: set SCOREKEEPER_TOKEN, or run `scorekeeper token create`"
        )
    settings.check()
    _allow_many_connections()
    sys.setswitchinterval(_SWITCH_SECONDS)
    gateway = Gateway(settings, local=local)
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, gateway.stopping.set)
    runner = web.AppRunner(gateway.application(local=local), access_log=None, shutdown_timeout=10)
    await runner.setup()
    keeping_up = asyncio.create_task(gateway.upkeep.run())
    try:
        try:
            await web.TCPSite(runner, host, port, backlog=1024).start()
        except OSError as error:
            raise BadConfig(f"cannot listen on {host}:{port}: {error.strerror}") from None
        announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}")
        with background.reading(settings):
            await gateway.stopping.wait()
    finally:
        await runner.cleanup()
        keeping_up.cancel()
        await gateway.close()


def _allow_many_connections() -> None:
    """The usual soft limit of 1,024 open files is within reach of idle streams and stalled uploads."""
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
