"""An audit signs nothing and shares sessions out among processes. Neither changes what it finds."""

import json
import os
import signal

import pytest

from scorekeeper.projections import audit
from scorekeeper.services.adapters.history import find_sources
from scorekeeper.services.adapters.independent import likely_parts
from scorekeeper.services.runtime import processes
from tests.support.processes import children, eventually
from tests.support.turns import lively

needs_cores = pytest.mark.skipif(processes.cores() < 2, reason="some tests need two cores")
PUSH = {"type": "tool_use", "id": "push", "name": "Bash", "input": {"command": "git push"}}
DELEGATE = {"type": "tool_use", "id": "task", "name": "Task", "input": {"prompt": "Ship it."}}


def rows(session, cwd, minute, *contents, **fields):
    """A text is a prompt, and anything else a call."""
    for number, each in enumerate(contents):
        kind, content = ("user", each) if isinstance(each, str) else ("assistant", [each])
        stamps = {
            "uuid": f"{session}-{cwd}-{minute}-{number}",
            "timestamp": f"2026-03-01T10:{minute:02}:00.{number:06}Z",
        }
        yield {"type": kind, "sessionId": session, "cwd": cwd, "message": {"content": content}} | stamps | fields


def write_sessions(project, **sessions):
    for name, each in sessions.items():
        project.write_lines(f"history/{name}.jsonl", each)
    return project.folder / "history"


def as_ingested(project, path):
    project.run("ingest", path)
    with project.service() as service:
        return placeless(json.loads(json.dumps(audit.report(service.views, lambda *_: ""))))


def placeless(report):
    for finding in (each for board in report["boards"] for each in board["findings"]):
        for each in (finding, *finding["broke"]):
            del each["where"]
    return {name: report[name] for name in ("summary", "boards")}


def test_it_finds_what_the_signed_pipeline_finds(project):
    turns = (each | {"time": f"2026-03-01T10:00:00.{n:06}Z"} for n, each in enumerate(lively(120, boards=2)))
    path = project.write_lines("turns.jsonl", turns)
    report = placeless(project.json("audit", path))
    assert len(report["summary"]) > 3
    assert report == as_ingested(project, path)


def test_sessions_stay_together_if_they_share_a_project_or_a_delegation(project):
    folder = write_sessions(
        project,
        a1=rows("a1", "/a", 1, "Hello."),
        b=rows("b", "/b", 2, "Hello.", DELEGATE),
        a2=rows("a2", "/a", 3, "Hello."),
        delegate=rows("b", "/elsewhere", 4, "Ship it.", isSidechain=True, agentId="x"),
        c=rows("c", "/c", 5, "Hello."),
    )
    parts = likely_parts(find_sources([folder]), None)
    assert sorted([each.path.stem for each in part.sources] for part in parts) == [
        ["a1", "a2"],
        ["b", "delegate"],
        ["c"],
    ]
    assert len(likely_parts(find_sources([folder]), "one")) == 1


@needs_cores
def test_parts_that_turn_out_to_be_tied_are_judged_again_as_one(project):
    folder = write_sessions(
        project,
        lead=[*rows("first", "/a", 1, "Hello."), *rows("second", "/a", 2, "Never push.", DELEGATE)],
        delegate=rows("second", "/elsewhere", 3, "Ship it.", PUSH, isSidechain=True, agentId="x"),
        other=rows("other", "/b", 4, "Never push.", PUSH),
    )
    assert len(likely_parts(find_sources([folder]), None)) == 3
    report = project.json("audit", folder)
    assert [len(each["findings"]) for each in report["boards"]] == [1, 1]
    assert (report["read"]["tool_calls"], len(report["read"]["boards"])) == (3, 2)
    assert placeless(report) == as_ingested(project, folder)


@pytest.mark.slow
@needs_cores
@pytest.mark.parametrize("ending", ["a helper is killed", "Ctrl-C"])
def test_it_outlives_a_helper_and_stops_when_told(project, ending):
    sessions = {name: rows(name, f"/{name}", 1, *["Never push.", PUSH] * 200) for name in "abc"}
    auditing = project.start("audit", write_sessions(project, **sessions))
    helpers = eventually(lambda: len(found := children(auditing.pid)) > 1 and found)
    os.kill(*((auditing.pid, signal.SIGINT) if ending == "Ctrl-C" else (helpers[0], signal.SIGKILL)))
    status, shown = auditing.wait(60), auditing.log.read_text()
    assert (status == 0, "600 findings" in shown, "Traceback" in shown) == (ending != "Ctrl-C",) * 2 + (False,)
