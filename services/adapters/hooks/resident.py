"""Answers hooks on a private socket, and exits when it has been idle, or its projects are gone."""

import fcntl
import os
import signal
import socketserver
import sys
import time
from pathlib import Path

from scorekeeper.services.adapters.hooks.projects import Projects

IDLE_SECONDS = 900
_UNUSED_SECONDS = 120
_LARGEST_REQUEST = 64 * 2**20


def serve(address: Path) -> None:
    projects = Projects(os.environ, resident=True)
    last_used, started_in = time.monotonic(), Path.cwd()
    idle = int(os.environ.get("SCOREKEEPER_RESIDENT_SECONDS") or IDLE_SECONDS)

    class Handler(socketserver.StreamRequestHandler):
        timeout = 30

        def handle(self) -> None:
            nonlocal last_used
            event, harness, cwd = (os.fsdecode(self.rfile.readline(8192).rstrip(b"\n")) for _ in range(3))
            self.wfile.write(projects.answer(event, cwd, self.rfile.read(_LARGEST_REQUEST), harness) + b"\0")
            last_used = time.monotonic()

    address.unlink(missing_ok=True)
    with socketserver.ThreadingUnixStreamServer(str(address), Handler) as server:
        server.timeout = 1
        try:
            while (
                time.monotonic() - last_used < (idle if projects.in_use() else min(idle, _UNUSED_SECONDS))
                and started_in.exists()
            ):
                server.handle_request()
        finally:
            address.unlink(missing_ok=True)
    projects.close()


def main() -> None:
    address = Path(sys.argv[1])
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with address.with_suffix(".pid").open("a+") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return
        lock.truncate(0)
        print(os.getpid(), file=lock, flush=True)
        try:
            serve(address)
        finally:
            address.with_suffix(".pid").unlink(missing_ok=True)


if __name__ == "__main__":
    main()
