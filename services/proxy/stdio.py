"""The proxy on standard input and output, with the server as its child."""

import asyncio
import os
import signal
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import suppress

import orjson

from scorekeeper.events.errors import BadConfig, BadInput
from scorekeeper.events.json_values import Json, mapping, mappings
from scorekeeper.services import door
from scorekeeper.services.proxy import messages
from scorekeeper.services.proxy.session import Proxy, Route, Session


async def run(proxy: Proxy, command: Sequence[str]) -> int:
    """Returns the server's exit status."""
    environment = {name: value for name, value in os.environ.items() if name != "SCOREKEEPER_TOKEN"}
    pipe = asyncio.subprocess.PIPE
    try:
        server = await asyncio.create_subprocess_exec(
            *command, stdin=pipe, stdout=pipe, env=environment, limit=sys.maxsize
        )
    except OSError as error:
        raise BadConfig(f"cannot start the server {command[0]}: {error.strerror}") from None
    await _Relay(Session(proxy), server).run()
    status = await server.wait()
    return status if status >= 0 else 128 - status


class _Relay:
    def __init__(self, session: Session, server: asyncio.subprocess.Process) -> None:
        assert server.stdin
        assert server.stdout
        self._session, self._server, self._loop = session, server, asyncio.get_running_loop()
        self._server_input, self._server_output = server.stdin, server.stdout
        self._writer = ThreadPoolExecutor(1, "stdout")

    async def run(self) -> None:
        for each in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            self._loop.add_signal_handler(each, self._pass_signal, each)
        threading.Thread(target=self._read_host, daemon=True).start()
        while line := await self._server_output.readline():
            if self._session.awaits_response:
                with suppress(BadInput):  # Servers do print other things.
                    for message in mappings(door.parse_json(line)):
                        await self._session.from_server(message)
            await self._to_host(line)
        await self._end_input()
        await self._session.close()
        self._writer.shutdown()

    def _pass_signal(self, number: int) -> None:
        with suppress(ProcessLookupError):
            self._server.send_signal(number)

    def _read_host(self) -> None:
        """On a thread, as asyncio cannot read every kind of standard input.

        It has a reader of its own, since Python cannot exit while a thread holds the lock of `sys.stdin`.
        """
        with suppress(RuntimeError, CancelledError), open(sys.stdin.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                asyncio.run_coroutine_threadsafe(self._from_host(line), self._loop).result()
            asyncio.run_coroutine_threadsafe(self._end_input(), self._loop).result()

    async def _from_host(self, line: bytes) -> None:
        try:
            message = door.parse_json(line) if line.strip() else {}
        except BadInput as error:  # The server might read it as a call.
            await self._reply(messages.error(messages.PARSE_ERROR, f"a message was not passed on: {error}"))
            return
        if isinstance(message, list) and any(map(messages.is_call, message)):
            for each in mappings(message):  # A batch, whose calls may not all be allowed.
                await self._from_host(_line(each))
            return

        async def forward(changed: Json | None) -> None:
            with suppress(ConnectionError):  # The server has exited, which ends the proxy too.
                self._server_input.write(_line(changed) if changed else line)
                await self._server_input.drain()

        await self._session.from_host(mapping(message), Route(forward, self._reply))

    async def _end_input(self) -> None:
        await self._session.stop_waiting()
        self._server_input.close()

    async def _reply(self, message: Json) -> None:
        await self._to_host(_line(message))

    async def _to_host(self, data: bytes) -> None:
        await self._loop.run_in_executor(self._writer, _write, data)


def _line(message: Json) -> bytes:
    return orjson.dumps(message, option=orjson.OPT_APPEND_NEWLINE)


def _write(data: bytes) -> None:
    with suppress(BrokenPipeError):  # The host has gone, and the results that are still to come are recorded.
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
