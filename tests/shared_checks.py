"""Checks on the samples and the case runner in ../shared, which are not part of this repository."""

import re
import subprocess

import pytest

from tests.support.processes import BIN, ROOT

SHARED = ROOT.parent / "shared"
PUBLIC = SHARED / "samples/public"
# (human prompts, tool calls, agents)
COUNTS = {
    "claude-code/review-tool-keep-my-data.jsonl": (3, 33, 2),
    "claude-code/review-tool-from-plan.jsonl": (3, 85, 1),
    "claude-code/short-slice.jsonl": (1, 2, 1),
    "claude-code/compact-after-rewind.jsonl": (5, 0, 1),
    "codex/git-sync-prune-tests.jsonl": (4, 116, 1),
    "codex/exec-tool-0.146.jsonl": (1, 1, 1),
    "codex/record-type-catalogue.jsonl": (3, 8, 1),
    "chat/swe-agent-function-calling.traj": (1, 11, 1),
    "chat/tau-retail-instruction-failure.json": (6, 7, 1),
    "chat/mini-swe-agent-local.traj.json": (1, 2, 1),
    "chat/anthropic-blocks-loglines.json": (5, 12, 1),
    "chat/openhands-events.json": (1, 4, 1),
    "otlp/openinference-smolagents.json": (1, 2, 2),
    "otlp/genai-legacy-tempo.json": (1, 1, 1),
    "otlp/genai-messages-swebench.json": (1, 1, 1),
    "otlp/genai-multi-agent-flat-spans.json": (1, 5, 3),
    "multi-agent/who-and-when-hand-crafted-10.json": (1, 0, 2),
    "multi-agent/who-and-when-hand-crafted-32.json": (1, 0, 2),
    "multi-agent/who-and-when-algorithm-generated-125.json": (1, 0, 3),
    "multi-agent/who-and-when-algorithm-generated-115.json": (1, 0, 3),
}


@pytest.mark.parametrize(("name", "counts"), COUNTS.items())
def test_each_public_history_gives_its_counts(project, name, counts):
    tally = project.json("ingest", PUBLIC / name)
    assert (tally["human_prompts"], tally["tool_calls"], tally["agents"]) == counts
    assert project.json("ingest", PUBLIC / name)["new"] == 0
    receipts = project.receipts()
    assert [each["problem"] for each in receipts if each["problem"]] == []
    assert [call for each in receipts for call in each["unknown"] if "could not be followed" in call] == []


def test_the_plans_stack_is_on_the_board(project):
    project.run("ingest", PUBLIC / "claude-code/review-tool-from-plan.jsonl")
    scopes = {
        tag for each in project.json("board")["commitments"] if each["status"] == "active" for tag in each["scope"]
    }
    assert {"attr:web.framework=fastapi", "attr:persistence.primary_db=sqlite"} <= scopes


def test_the_recorded_claude_code_sessions_go_in(project):
    assert project.json("ingest", *SHARED.glob("samples/claude-code/*/transcripts"))["turns"] > 60
    assert project.json("verify")["ok"]


def _scores(project):
    bounds = "--caught 97 --recorded 92 --false-alarms 1".split()
    command = [SHARED / "tools/run-cases", "--command", BIN / "scorekeeper", *bounds, *SHARED.glob("cases/*.jsonl")]
    done = subprocess.run(command, env=project.environment, text=True, capture_output=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return re.search(r"caught .*", done.stdout)[0]


@pytest.mark.kafka
def test_the_case_runner_scores_the_same_on_both_runtimes(project, fleet):
    assert _scores(project) == _scores(fleet)
