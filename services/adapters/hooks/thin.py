"""Hands a hook's input to the resident process, and prints its answer.

This runs before every tool call, so it imports next to nothing. With no resident, it starts one for next time,
and does the work itself.
"""

import _socket
import os
import sys
import zlib

from scorekeeper.services.config.home import private_folder
from scorekeeper.services.config.markers import IN_AN_AGENTS_SHELL, INSIDE_MODEL

DEFAULT_HARNESS = "claude-code"

_ANSWER_SECONDS = 25
_SETTINGS = (
    "SCOREKEEPER_",
    "ANTHROPIC_",
    "CLAUDE_CONFIG_DIR",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ATTENDED",
    "CODEX_HOME",
    "GEMINI_CLI_HOME",
    "GEMINI_PROJECT_DIR",
    *IN_AN_AGENTS_SHELL,
)


def run(event: str, harness: str) -> None:
    payload = sys.stdin.buffer.read()
    if os.environ.get(INSIDE_MODEL):
        return
    address = socket_path()
    header = f"{event}\n{harness}\n{os.getcwd()}\n".encode(errors="surrogateescape")
    answer = _ask(address, header + payload) if address else None
    if answer is None:
        if address:
            _start_resident(address)
        from scorekeeper.services.adapters.hooks.projects import Projects

        projects = Projects(os.environ)
        answer = projects.answer(event, os.getcwd(), payload, harness)
        projects.close()
    sys.stdout.buffer.write(answer)


def socket_path() -> str | None:
    """In a folder that only this user can enter. Other settings, or another install, get another resident."""
    if os.environ.get("SCOREKEEPER_RESIDENT") == "off" or not (folder := private_folder(os.environ)):
        return None
    settings = sorted(each for each in os.environ.items() if each[0].startswith(_SETTINGS))
    project = os.environ.get("CLAUDE_PROJECT_DIR") or f"none, in {os.getcwd()}"
    identity = ascii([sys.executable, __file__, os.stat(__file__).st_mtime_ns, project, settings]).encode()
    path = f"{folder}/{zlib.crc32(identity):08x}{zlib.adler32(identity):08x}.sock"
    return path if len(path) < 100 else None


def _ask(address: str, request: bytes) -> bytes | None:
    connection = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
    connection.settimeout(_ANSWER_SECONDS)
    try:
        connection.connect(address)
        connection.sendall(request)
        connection.shutdown(_socket.SHUT_WR)
        answer = b"".join(iter(lambda: connection.recv(65536), b""))
    except OSError:
        return None
    finally:
        connection.close()
    return answer[:-1] if answer.endswith(b"\0") else None  # Without its last byte, the resident died on the way.


def _start_resident(address: str) -> None:
    silenced = [(os.POSIX_SPAWN_OPEN, each, os.devnull, os.O_RDWR, 0) for each in range(3)]
    command = [sys.executable, "-P", "-m", "scorekeeper.services.adapters.hooks.resident", address]
    try:  # noqa: SIM105
        os.posix_spawn(sys.executable, command, os.environ, file_actions=silenced, setsid=True)
    except (OSError, NotImplementedError):
        pass  # Each hook then does its own work, only slower.
