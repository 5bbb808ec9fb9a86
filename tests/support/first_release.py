"""Release 0.1.0 itself, installed from this repository's history, and the unfinished work that it may leave behind.

`python -m tests.support.first_release` recorded that work in tests/releases/0.1.0/.
"""

import fcntl
import json
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import pytest

from tests.support import kafka, releases, topics
from tests.support.hooks import Session
from tests.support.processes import CACHE, ROOT, Project, eventually, free_port
from tests.support.servers import Scripted
from tests.support.turns import heard, human, pin, said

COMMIT = "bcc4642"
FOLDER = releases.FOLDER / "0.1.0"
REFUND = {"name": "refund", "input": {"order": "A1", "amount": 99.5}, "output": "ok"}
HISTORY = [
    human("Don't touch legacy/.", cwd="/shop"),
    heard("instructions", "- Never force-push.\n", "AGENTS.md", cwd="/shop"),
    said("Refunded.", tools=[REFUND], cwd="/shop"),
]
FROM_THE_FUTURE = said("I'll use MongoDB as the database.", time="2099-01-01T00:00:00Z")
_STORE_ONLY = """
import json, sys
from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.keeper import Keeper
from scorekeeper.services.settings import Settings
Keeper(Settings.load()).submit([door.admit(Turn(**json.loads(sys.argv[1])), "harness")])
"""


def installed():
    """The folder of its programs. They ignore PYTHONPATH, which may lead to today's code."""
    folder = CACHE / f"release-{COMMIT}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "programs").is_dir():
            _install(folder)
    return folder / "programs"


def _install(folder):
    archive = subprocess.run(["git", "archive", COMMIT], cwd=ROOT, capture_output=True)
    if archive.returncode:
        pytest.skip(f"release 0.1.0 is commit {COMMIT}, which this clone lacks; run `git fetch --unshallow`")
    subprocess.run([sys.executable, "-m", "venv", "--clear", "--without-pip", folder], check=True)
    with tempfile.TemporaryDirectory() as source:
        subprocess.run(["tar", "-x", "-C", source], input=archive.stdout, check=True)
        pip = [sys.executable, "-I", "-m", "pip", "--quiet", "--python", folder / "bin/python"]
        subprocess.run([*pip, "install", "--no-compile", "-c", f"{source}/constraints.txt", source], check=True)
    (draft := folder / "draft").mkdir()
    for name in ("python", "scorekeeper", "scorekeeper-mcp"):
        (draft / name).write_text(f'#!/bin/sh\nunset PYTHONPATH\nexec "{folder}/bin/{name}" "$@"\n')
        (draft / name).chmod(0o755)
    draft.rename(folder / "programs")


def leave_a_home(project):
    """Stops with work waiting in each file. The hooks' spool is in a second home, `laptop`."""
    old = {"program": installed() / "scorekeeper"}
    project.write(".scorekeeper/keys/signing.pem", releases.SIGNING_KEY.pem())
    project.run("pin", "Never push.", "--scope", "forbid:push", **old)
    project.run("ingest", project.write_lines("history.jsonl", HISTORY), **old)
    with Scripted(lambda _: {}) as collector:
        project.run("worker", "exporter", "--once", OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=collector.url, **old)
    gateway = project.serve(**old)
    gateway("/v1/turns?wait=true&role=agent", FROM_THE_FUTURE)
    with Scripted(lambda _: (503, {})) as model:
        worker = project.start("worker", "model", MODEL_URL=model.url, **old)
        eventually(lambda: model.requests)
        _stop(worker)
    gateway("/v1/traces", _span_whose_root_never_came("Never rebase."))
    _stop(gateway.process)
    project.run("-c", _STORE_ONLY, json.dumps(human("Never commit.")), program=installed() / "python")
    cut_off = {"URL": f"http://127.0.0.1:{free_port()}", "HOME": project.folder / "laptop", "RESIDENT": "off"}
    Session(project, **cut_off, **old).fire(
        "user-prompt-submit", prompt="Never deploy.", cwd="/shop", transcript_path=""
    )


def leave_topics(fleet):
    """Stops one worker after another, so that each topic is left with a pin and a turn that went no further."""
    old = {"program": installed() / "scorekeeper"}
    workers, gateway = kafka.start_workers(fleet, **old), fleet.serve(**old)
    gateway(
        "/v1/turns?wait=true&timeout=120", [each | {"board": name} for name in ("default", "web") for each in HISTORY]
    )
    gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
    for kind, last_topic, pinned, spoken in [
        ("notary", "rulings", "deploy", "Never rebase."),
        ("detector", "claims", "publish", "Never commit."),
        ("extractor", "turns", "sudo", "Never stash."),
    ]:
        _stop(workers[kind])
        expected = len(topics.records(fleet, last_topic)) + 2
        gateway("/v1/turns", human(spoken, tools=[REFUND]))
        command = fleet.start("pin", f"No {pinned}.", "--scope", f"forbid:{pinned}", **old)
        eventually(lambda topic=last_topic, expected=expected: len(topics.records(fleet, topic)) == expected)
        command.kill()
        if kind == "notary":
            gateway("/v1/turns?role=agent", FROM_THE_FUTURE)
            eventually(lambda expected=expected: len(topics.records(fleet, "rulings")) > expected)
    kafka.publish(fleet, "inbox", human("Never amend."), key="default")
    _stop(gateway.process)


def restore_home(project):
    project.write(".scorekeeper/keys/signing.pem", releases.SIGNING_KEY.pem())
    for dump in (FOLDER / "unfinished").glob("*.sql"):
        home = project.folder / "laptop" if dump.stem == "hooks" else project.home
        home.mkdir(exist_ok=True)
        with closing(sqlite3.connect(home / f"{dump.stem}.db")) as db:
            db.executescript(dump.read_text())


def _stop(process):
    process.terminate()
    process.wait()


def _span_whose_root_never_came(prompt):
    messages = json.dumps([{"role": "user", "parts": [{"type": "text", "content": prompt}]}])
    attributes = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": messages}
    listed = [{"key": key, "value": {"stringValue": value}} for key, value in attributes.items()]
    span = {"traceId": "ab" * 16, "spanId": "2" * 16, "parentSpanId": "1" * 16, "attributes": listed}
    return {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}


def _record(scratch):
    with Project(scratch / "embedded") as project:
        leave_a_home(project)
        files = {
            "mcp-tools.json": json.dumps(
                releases.mcp_tools(installed() / "scorekeeper-mcp", project.environment), indent=1
            )
        }
        paths = [project.home / f"{name}.db" for name in ("log", "spans", "model", "exporter")]
        for path in (*paths, project.folder / "laptop/hooks.db"):
            files[f"unfinished/{path.stem}.sql"] = releases.dump(path)
    with (
        kafka.Broker(scratch) as broker,
        kafka.fleet(
            broker, scratch, topics.PARTITIONS, releases.SIGNING_KEY, program=installed() / "scorekeeper"
        ) as fleet,
    ):
        leave_topics(fleet)
        files["topics.json"] = topics.recording(fleet)
    (FOLDER / "unfinished").mkdir()
    for name, text in files.items():
        with (FOLDER / name).open("x") as file:
            file.write(text + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        _record(Path(scratch_folder))
