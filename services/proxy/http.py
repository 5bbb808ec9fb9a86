"""The proxy on streamable HTTP, in front of a server's URL."""

import asyncio
import re
import signal
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import suppress

import aiohttp
import orjson
from aiohttp import web

from scorekeeper.events import ids
from scorekeeper.events.errors import BadConfig, BadInput, ScorekeeperError
from scorekeeper.events.json_values import Json, mapping, mappings
from scorekeeper.services import door
from scorekeeper.services.gateway import guards
from scorekeeper.services.proxy import messages
from scorekeeper.services.proxy.session import Proxy, Route, Session, remember

_SESSION_HEADER = "Mcp-Session-Id"
_CALLER_HEADERS = {"agent": "Scorekeeper-Agent", "session": "Scorekeeper-Session"}
_NOT_PASSED_ON = frozenset(
    "accept-encoding connection content-encoding content-length date host keep-alive origin proxy-authorization te "
    "trailer transfer-encoding upgrade scorekeeper-agent scorekeeper-session".split()
)
_EVENT_STREAM = "text/event-stream"
_AFTER_AN_EVENT = re.compile(rb"(?<=\n\n)|(?<=\n\r\n)")
_CONNECT_SECONDS = 30


async def serve(proxy: Proxy, upstream: str, host: str, port: int, announce: Callable[[str], None]) -> None:
    stopping = asyncio.Event()
    for each in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(each, stopping.set)
    async with aiohttp.ClientSession(
        connector=aiohttp.TCPConnector(limit=0),  # Each host may keep a stream open.
        cookie_jar=aiohttp.DummyCookieJar(),  # One host's cookies must not go out with another's requests.
        timeout=aiohttp.ClientTimeout(sock_connect=_CONNECT_SECONDS),
    ) as client:
        endpoint = _Endpoint(proxy, client, upstream, local=guards.is_loopback(host))
        application = web.Application(client_max_size=door.MAX_INPUT_BYTES)
        application.router.add_route("*", "/mcp{slash:/?}", endpoint.handle)
        # From revision 2026-07-28, hanging up is how a host cancels a call.
        runner = web.AppRunner(application, access_log=None, handler_cancellation=True, shutdown_timeout=2)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, port).start()
            except OSError as error:
                raise BadConfig(f"cannot listen on {host}:{port}: {error.strerror}") from None
            announce(f"http://{f'[{host}]' if ':' in host else host}:{runner.addresses[0][1]}/mcp")
            await stopping.wait()
        finally:
            await runner.cleanup()
            await endpoint.close()


class _Endpoint:
    def __init__(self, proxy: Proxy, client: aiohttp.ClientSession, upstream: str, *, local: bool) -> None:
        self.client, self.upstream, self._proxy, self._local = client, upstream, proxy, local
        self._sessions: dict[str, Session] = {}

    async def handle(self, request: web.Request) -> web.StreamResponse:
        try:
            guards.check_origin(request, self._local)  # The server sees only the proxy's address, so it cannot.
        except ScorekeeperError as error:
            return guards.reply(messages.error(messages.INVALID_REQUEST, str(error)), 403)
        try:
            message = door.parse_json(body) if (body := await request.read()) else {}
        except BadInput as error:
            return guards.reply(messages.error(messages.PARSE_ERROR, f"a message was not passed on: {error}"), 400)
        if isinstance(message, list) and any(map(messages.is_call, message)):
            return guards.reply(messages.error(messages.INVALID_REQUEST, "send calls singly, not in a batch"), 400)
        session_id = request.headers.get(_SESSION_HEADER, "")
        session = self._sessions.get(session_id) or Session(self._proxy)
        await self.keep(session, session_id, request)
        exchange = _Exchange(self, request, body, mapping(message), session)
        try:
            if held := await session.from_host(mapping(message), Route(exchange.forward, exchange.reply)):
                try:
                    await asyncio.wait([held])
                finally:
                    held.cancel()
        finally:
            if not session_id:
                await session.close()
            elif exchange.ends_session:
                self._sessions.pop(session_id, None)
                await session.stop_waiting()
                await session.close()
        return web.Response(status=202) if exchange.response is None else exchange.response

    async def keep(self, session: Session, session_id: str, request: web.Request) -> None:
        """Each MCP session is an actor of its own. Its id may be a credential, so the board gets only a hash."""
        named = {key: request.headers[name] for key, name in _CALLER_HEADERS.items() if request.headers.get(name)}
        hashed = {"session": self._proxy.caller["session"] or ids.derive(session_id, length=16)} if session_id else {}
        session.caller = self._proxy.caller | hashed | named
        if session_id and (oldest := remember(self._sessions, session_id, session)):
            await oldest.close()

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


class _Exchange:
    """One request from the host, and the response to it."""

    def __init__(self, endpoint: _Endpoint, request: web.Request, body: bytes, message: Json, session: Session) -> None:
        self._endpoint, self._request, self._session = endpoint, request, session
        self._body, self._message = body, message
        self.response: web.StreamResponse | None = None
        self.ends_session = False

    async def reply(self, message: Json) -> None:
        """A question to the user needs a stream, and then all that follows goes on that stream."""
        if self.response is None and "method" not in message:
            self.response = guards.reply(message)
            return
        if self.response is None:
            self.response = web.StreamResponse(headers={"Content-Type": _EVENT_STREAM, "Cache-Control": "no-cache"})
        await self._write(b"event: message\ndata: " + orjson.dumps(message) + b"\n\n")

    async def forward(self, changed: Json | None) -> None:
        request, endpoint = self._request, self._endpoint
        try:
            async with endpoint.client.request(
                request.method,
                endpoint.upstream,
                params=request.query,
                headers=_passed_on(request.headers),
                data=orjson.dumps(changed) if changed else self._body or None,
            ) as answer:
                await self._relay(answer)
        except aiohttp.ClientError as error:
            failure = self._failure(f"no answer from the server: {error}")
            if isinstance(error, aiohttp.ClientConnectorError):  # It was never sent.
                await self._session.from_server(failure)
            if self.response is None:
                self.response = guards.reply(failure, 502)
            elif request.transport:  # As the server's stream broke off, so that the host resumes it.
                request.transport.close()

    async def _relay(self, answer: aiohttp.ClientResponse) -> None:
        self.ends_session = answer.status == 404 or (self._request.method == "DELETE" and answer.ok)
        if _SESSION_HEADER not in self._request.headers and (session_id := answer.headers.get(_SESSION_HEADER)):
            await self._endpoint.keep(self._session, session_id, self._request)
        if answer.content_type == _EVENT_STREAM:
            if self.response is None:
                self.response = web.StreamResponse(status=answer.status, headers=_passed_on(answer.headers))
                await self.response.prepare(self._request)
            async for event in _events(answer.content):
                await self._observe(b"\n".join(each[5:] for each in event.splitlines() if each.startswith(b"data:")))
                await self._write(event)
            return
        await self._observe(body := await answer.read())
        failure = self._failure(f"the server answered with HTTP status {answer.status}")
        if 400 <= answer.status < 500:  # It turned the request away, so a call did not run.
            await self._session.from_server(failure)
        if self.response is None:
            self.response = web.Response(status=answer.status, headers=_passed_on(answer.headers), body=body)
        else:
            await self.reply(_parsed(body)[0] if answer.ok and _parsed(body) else failure)

    async def _observe(self, data: bytes) -> None:
        for message in _parsed(data) if self._session.awaits_response else ():
            await self._session.from_server(message)

    async def _write(self, data: bytes) -> None:
        assert self.response is not None
        with suppress(ConnectionError):  # The host has hung up, which cancels this handler.
            await self.response.prepare(self._request)
            await self.response.write(data)

    def _failure(self, text: str) -> Json:
        request_id = self._message.get("id") if "method" in self._message else None
        return messages.error(messages.INTERNAL_ERROR, text) | {"id": request_id}


def _passed_on(headers: Mapping[str, str]) -> list[tuple[str, str]]:
    return [(name, value) for name, value in headers.items() if name.lower() not in _NOT_PASSED_ON]


def _parsed(data: bytes) -> list[Json]:
    with suppress(BadInput):
        return mappings(door.parse_json(data))
    return []


async def _events(stream: aiohttp.StreamReader) -> AsyncIterator[bytes]:
    """Whole server-sent events, byte for byte. The stream's own `readline` limits a line's length."""
    unfinished = bytearray()
    async for chunk in stream.iter_any():
        unfinished += chunk
        if b"\n" in chunk:
            *events, rest = _AFTER_AN_EVENT.split(bytes(unfinished))
            unfinished = bytearray(rest)
            for event in events:
                yield event
    if unfinished:
        yield bytes(unfinished)
