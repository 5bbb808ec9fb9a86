"""The product as its users run it: real processes, in a folder of their own."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from contextlib import suppress
from pathlib import Path

import pytest

from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.settings import Settings
from tests.support.forking import Forked

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "scorekeeper-fleet"
GATE_SECONDS = 20
"""So that a busy machine does not make a board count as behind. A test of the deadline sets its own."""
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def need(*programs):
    if missing := [each for each in programs if not shutil.which(each)]:
        pytest.skip(f"some tests need {' and '.join(missing)}, which is not installed")


def eventually(probe, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := probe()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.05)
    return found


def children(pid):
    """The ids of the processes that this one's main thread started. Linux alone says."""
    try:
        return [int(each) for each in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]
    except OSError:
        return []


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def stop_residents(runtime_folder):
    for file in Path(runtime_folder).glob("*/*.pid"):
        with suppress(OSError, ValueError):
            os.kill(int(file.read_text()), signal.SIGTERM)


class Project:
    def __init__(self, folder, **variables):
        self.folder = (folder / "project").resolve()
        self.folder.mkdir(parents=True)
        self.home = self.folder / ".scorekeeper"
        self.runtime_folder = tempfile.mkdtemp(prefix="sk")  # A socket's path must be short.
        path = f"{BIN}{os.pathsep}{os.environ['PATH']}"
        self.environment = {
            **os.environ,
            "PATH": path,
            "SCOREKEEPER_HOME": str(self.home),
            "SCOREKEEPER_GATE_SECONDS": str(GATE_SECONDS),
            "XDG_RUNTIME_DIR": self.runtime_folder,
            "CLAUDE_CONFIG_DIR": str(folder / "claude-config"),
            "CODEX_HOME": str(folder / "codex-config"),
            "GEMINI_CLI_HOME": str(folder / "gemini-config"),
        } | _prefixed(variables)
        self.started = []

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.started:
            process.send_signal(signal.SIGCONT)
            process.terminate()
        for process in self.started:
            try:
                process.wait(30)
            except subprocess.TimeoutExpired:
                process.kill()
        stop_residents(self.runtime_folder)
        shutil.rmtree(self.runtime_folder, ignore_errors=True)

    def settings(self, **variables):
        environment = self.environment | _prefixed(variables)
        return Settings(Path(environment["SCOREKEEPER_HOME"]), environment)

    def service(self, **variables):
        return BoardService(self.settings(**variables))

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def write_lines(self, name, records):
        return self.write(name, "".join(json.dumps(each) + "\n" for each in records))

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test", "-c", "init.defaultBranch=main"]
        subprocess.run(["git", *identity, *map(str, words)], cwd=self.folder, check=True, capture_output=True)

    def run(self, *words, status=0, stdin="", program=None, **variables):
        """`program` is in place of the `scorekeeper` command, and is not forked."""
        where = (self.folder, self.environment | _prefixed(variables))
        if program:
            command = [program, *map(str, words)]
            done = subprocess.run(
                command, input=stdin, text=True, capture_output=True, cwd=where[0], env=where[1], timeout=300
            )
        else:
            done = _run_forked([BIN / "scorekeeper", *words], stdin, *where)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done

    def json(self, *words, **options):
        return json.loads(self.run(*words, "--json", **options).stdout)

    def receipts(self, *words, **options):
        return [json.loads(line) for line in self.run("receipts", "--json", *words, **options).stdout.splitlines()]

    def start(self, *words, program=BIN / "scorekeeper", **variables):
        log = self.folder.parent / f"process-{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [program, *map(str, words)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self.folder,
                env=self.environment | _prefixed(variables),
            )
        process.log = log
        self.started.append(process)
        return process

    def _fork(self, words, variables):
        (log := self.folder.parent / f"process-{len(self.started)}.log").touch()
        environment = self.environment | _prefixed(variables)
        process = Forked([BIN / "scorekeeper", *words], (os.devnull, log, log), self.folder, environment)
        process.log = log
        self.started.append(process)
        return process

    def serve(self, port=None, *, until="/healthz", program=None, **variables):
        port = port or free_port()
        gateway = Gateway(f"http://127.0.0.1:{port}", variables.get("TOKEN"))
        words = ("serve", "--port", port)
        gateway.process = self.start(*words, program=program, **variables) if program else self._fork(words, variables)
        eventually(lambda: gateway.answers(until) or gateway.process.poll() is not None)
        assert gateway.process.poll() is None, gateway.process.log.read_text()
        return gateway

    def program_with(self, code):
        """The `scorekeeper` command, with some code run first: to plant a bug or set a limit."""
        launch = "from scorekeeper.services.launch import main\nmain()"
        path = self.folder.parent / f"scorekeeper-{os.urandom(4).hex()}"
        path.write_text(f"#!{sys.executable}\n{code}\n{launch}\n")
        path.chmod(0o755)
        return path


class Gateway:
    def __init__(self, url, token=None):
        self.url, self.token = url, token

    def open(self, path, body=None, token=None, headers=None, method=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Authorization": f"Bearer {token or self.token}", **(headers or {})}
        try:
            return _DIRECT.open(urllib.request.Request(self.url + path, data, sent, method=method), timeout=90)
        except urllib.error.HTTPError as error:
            return error

    def request(self, path, body=None, token=None, headers=None, method=None):
        """(status, body), with the body parsed if it is JSON."""
        with self.open(path, body, token, headers, method) as response:
            content, is_json = response.read(), "application/json" in response.headers.get("Content-Type", "")
            return response.status, json.loads(content) if is_json else content

    def __call__(self, path, body=None, **options):
        status, answer = self.request(path, body, **options)
        assert status == 200, answer
        return answer

    def gate(self, command, board="default", **options):
        call = {"agent": "main", "cwd": "/shop", "tool": {"name": "Bash", "input": {"command": command}}}
        return self(f"/v1/boards/{board}/gate", call, **options)

    def trouble(self):
        """The reason that /healthz gives, or nothing if it is healthy."""
        status, answer = self.request("/healthz")
        assert (status, "reason" in answer) in ((200, False), (503, True))
        return answer.get("reason", "")

    def answers(self, path):
        with suppress(OSError):
            return self.request(path)[0] == 200


def _run_forked(command, stdin, cwd, environment):
    with tempfile.TemporaryDirectory() as folder:
        streams = [Path(folder, name) for name in ("in", "out", "error")]
        for path, text in zip(streams, (stdin, "", ""), strict=True):
            path.write_text(text)
        process = Forked(command, streams, cwd, environment)
        try:
            return subprocess.CompletedProcess(command, process.wait(300), *(each.read_text() for each in streams[1:]))
        finally:
            process.kill()


def _prefixed(variables):
    return {
        name if name.startswith(("OTEL_", "CLAUDE_", "ANTHROPIC_")) else f"SCOREKEEPER_{name}": str(value)
        for name, value in variables.items()
    }
