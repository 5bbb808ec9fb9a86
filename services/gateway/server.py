"""The operations on aiohttp, with the routes that only a server has."""

import asyncio
import signal
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from importlib import resources
from itertools import islice

from aiohttp import web
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from scorekeeper.events.errors import BadConfig, BadInput, NotFound
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import decode, structured
from scorekeeper.services import door
from scorekeeper.services.app.operations import reads, writes
from scorekeeper.services.app.operations.requests import Accepted, Request, Route
from scorekeeper.services.config import metrics
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.config.tokens import Grant, Tokens, Unauthenticated
from scorekeeper.services.gateway import guards, openapi, traces
from scorekeeper.services.gateway.database_thread import DatabaseThread
from scorekeeper.services.gateway.guards import reply
from scorekeeper.services.workers.model import background

_PAGE_TYPES = {
    "index.html": "text/html",
    "page.css": "text/css",
    "page.js": "text/javascript",
    "graph.js": "text/javascript",
}
_STREAM_PAGE = 200
_STREAM_SECONDS = 0.25
_KEEP_ALIVE_ROUNDS = 60


class Gateway:
    def __init__(self, settings: Settings, desk: DatabaseThread) -> None:
        self._settings, self._desk, self._tokens = settings, desk, Tokens(settings)
        self._rate = guards.RateLimit(settings.number("RATE_LIMIT", guards.DEFAULT_RATE))
        self.stopping = asyncio.Event()

    def application(self, *, local: bool) -> web.Application:
        app = web.Application(middlewares=[guards.guard(local=local)], client_max_size=door.MAX_INPUT_BYTES)
        for route in (*reads.ROUTES, *writes.ROUTES):
            app.router.add_route(route.method, route.path.replace("}", ":[^/]+}"), partial(self._operate, route))
        app.router.add_post("/v1/traces", self._traces)
        pages = {
            "/v1/events": self._events,
            "/healthz": self._ready,
            "/livez": self._alive,
            "/metrics": self._metrics,
            "/openapi.json": self._openapi,
        }
        for path, handler in (pages | {"/": self._page, "/page/{name}": self._page}).items():
            app.router.add_get(path, handler)
        return app

    def _authenticate(self, request: web.Request) -> Grant:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return self._tokens.authenticate(token.strip() if scheme.lower() == "bearer" else "")

    def _grant(self, request: web.Request) -> Grant:
        grant = self._authenticate(request)
        self._rate.spend(grant.name)
        if request.method == "POST" and not request.path.endswith("/gate") and self._desk.backlog > guards.MAX_BACKLOG:
            raise guards.Busy(f"the workers are more than {guards.MAX_BACKLOG} records behind")
        return grant

    async def _operate(self, route: Route, request: web.Request) -> web.Response:
        began, grant = time.perf_counter(), self._grant(request)
        grant.require(route.role)
        if not all(text.isprintable() for text in (*request.match_info.values(), *request.query.values())):
            raise BadInput("the path or a parameter holds control characters, or is not UTF-8")
        body = door.parse_json(data) if (data := await request.read()) else None
        answer = await self._desk.finish(
            route.steps(Request(self._desk.service, grant, request.match_info, request.query, body))
        )
        if route.handler is writes.gate:
            metrics.GATE_DECISIONS.labels(answer["decision"]).inc()
            metrics.GATE_SECONDS.observe(time.perf_counter() - began)
        return reply(answer.body, 202) if isinstance(answer, Accepted) else reply(answer)

    async def _traces(self, request: web.Request) -> web.Response:
        grant = self._grant(request)
        grant.require("harness")  # A trace says what the user said.
        is_protobuf, data = "protobuf" in request.content_type, await request.read()
        spans = await self._desk.call(
            traces.placed_spans,
            data,
            is_protobuf,
            request.headers.get("Scorekeeper-Board"),
            grant,
            self._settings.board,
        )
        await self._desk.call(self._desk.spool.keep, spans)
        return web.Response(
            body=traces.acknowledgement(spans, is_protobuf),
            content_type="application/x-protobuf" if is_protobuf else "application/json",
        )

    async def _events(self, request: web.Request) -> web.StreamResponse:
        """Receipts as CloudEvents, in a server-sent stream that resumes from `Last-Event-ID` or `after`."""
        grant, board = self._grant(request), request.query.get("board")
        grant.require(board=board)
        last_seen = request.headers.get("Last-Event-ID") or request.query.get("after", "0")
        after, idle = Request(self._desk.service, grant, {}, {"after": last_seen}).number("after", 0), 0
        response = web.StreamResponse(headers={"Content-Type": "text/event-stream", "Cache-Control": "no-store"})
        await response.prepare(request)
        with suppress(ConnectionError, Unauthenticated):
            while not self.stopping.is_set():
                receipts = islice(self._desk.service.views.history.stream(board, after), _STREAM_PAGE)
                page: list[tuple[int, bytes]] = await self._desk.call(list, receipts)
                # After the read, so that nothing recorded since a revocation is sent.
                grant = self._authenticate(request)
                for after, stored in page:
                    if grant.sees((receipt := decode(Receipt, stored)).board):
                        await response.write(b"id: %d\ndata: %s\n\n" % (after, structured(receipt, stored)))
                if not page:
                    if request.query.get("follow") == "false":
                        break
                    if (idle := idle + 1) % _KEEP_ALIVE_ROUNDS == 0:
                        await response.write(b": alive\n\n")
                    await asyncio.sleep(_STREAM_SECONDS)
        return response

    async def _ready(self, _: web.Request) -> web.Response:
        trouble = self._desk.trouble
        return (
            reply({"status": "unready", "reason": trouble}, 503)
            if trouble
            else reply({"status": "ok", "runtime": "kafka" if self._settings.kafka else "embedded"})
        )

    async def _alive(self, _: web.Request) -> web.Response:
        return reply({"alive": self._desk.alive}, 200 if self._desk.alive else 503)

    async def _metrics(self, _: web.Request) -> web.Response:
        if not self._desk.trouble:
            await self._desk.call(self._desk.metrics.count_new_receipts)
        return web.Response(body=generate_latest(), headers={"Content-Type": CONTENT_TYPE_LATEST})

    async def _openapi(self, _: web.Request) -> web.Response:
        return reply(openapi.openapi())

    async def _page(self, request: web.Request) -> web.Response:
        if (name := request.match_info.get("name", "index.html")) not in _PAGE_TYPES:
            raise NotFound("there is no such file")
        return web.Response(
            body=resources.files(__package__).joinpath("page", name).read_bytes(),
            content_type=_PAGE_TYPES[name],
            charset="utf-8",
        )


async def serve(settings: Settings, host: str, port: int, announce: Callable[[str], None]) -> None:
    local = guards.is_loopback(host)
    if not local and not Tokens(settings).required:
        raise BadConfig(
            f"to listen on {host} the gateway needs a token: set SCOREKEEPER_TOKEN, or run `scorekeeper token create`"
        )
    settings.check()
    desk = DatabaseThread(settings)
    gateway = Gateway(settings, desk)
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, gateway.stopping.set)
    runner = web.AppRunner(gateway.application(local=local), access_log=None, shutdown_timeout=10)
    await runner.setup()
    keeping_up = asyncio.create_task(desk.keep_up())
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
        await desk.close()
