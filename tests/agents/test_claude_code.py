"""The real Claude Code client, the plugin from a git marketplace, and a scripted model."""

import json
import os
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from tests.support import claude_code
from tests.support.processes import ROOT, eventually
from tests.support.sources import git_copy

pytestmark = pytest.mark.integration


def test_drift_is_stopped_across_compaction_and_delegation_until_the_human_orders_it(project, tmp_path):
    claude, source = claude_code.client(), git_copy(tmp_path / "source")
    home, session = tmp_path / "home", str(uuid.uuid4())
    home.mkdir()
    environment = claude_code.bare_environment(home) | {"XDG_RUNTIME_DIR": project.runtime_folder}
    # A marketplace in a local folder would run its plugin in place, so this one's entry is a git URL.
    marketplace = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())
    marketplace["plugins"][0]["source"] = {"source": "url", "url": f"file://{source}"}
    (tmp_path / "market/.claude-plugin").mkdir(parents=True)
    (tmp_path / "market/.claude-plugin/marketplace.json").write_text(json.dumps(marketplace))
    for words in (
        ["validate", source],
        ["marketplace", "add", tmp_path / "market"],
        ["install", "scorekeeper-fleet@scorekeeper"],
    ):
        subprocess.run([claude, "plugin", *words], env=environment, cwd=project.folder, check=True)
    # Its set-up needs the package index, so it is run here as a first session would run it.
    [run] = home.glob(".claude/plugins/cache/*/*/*/deploy/claude-code/run")
    version = json.loads((ROOT / ".claude-plugin/plugin.json").read_text())["version"]
    assert run.parents[2].name == version  # So that a new version gets an environment of its own.
    data = {"CLAUDE_PLUGIN_DATA": str(home / ".claude/plugins/data/scorekeeper-fleet-scorekeeper")}
    installed = Path(data["CLAUDE_PLUGIN_DATA"])
    (outdated := installed / "venv-0.0.1").mkdir(parents=True)
    (outdated / "ready").touch()
    with subprocess.Popen([run, "scorekeeper-mcp"], env=project.environment | data, start_new_session=True) as server:
        eventually(lambda: list(installed.glob("venv-*/pyvenv.cfg")))
        os.killpg(server.pid, signal.SIGTERM)  # As when the server is too slow to start.
    eventually(lambda: not outdated.exists(), 600)
    hook = [run, "scorekeeper", "hook", "session-start"]
    assert subprocess.check_output(hook, input=b"{}", cwd=project.folder, env=project.environment | data) == b""

    def converse(prompt, main=(), sub=(), first=False):
        script, log = json.dumps({"main": main, "sub": sub}), tmp_path / "requests.json"
        options = ["--session-id" if first else "--resume", session]
        options += ["--permission-mode", "default", "--allowedTools", "Write,Bash,Agent"]
        player = [sys.executable, "-m", "tests.support.claude_code", script, log]
        command = [*claude_code.with_no_network(), *player, claude, "-p", prompt, *options]
        subprocess.run(
            command, cwd=project.folder, env=environment | {"PYTHONPATH": str(ROOT)}, input=b"", check=True, timeout=120
        )
        return json.loads(log.read_text())

    feed = project.folder / "feed.py"
    write = ["Write", {"file_path": str(feed), "content": "import pymongo\n"}]
    converse("Use PostgreSQL as the database.", [["Understood."]], first=True)
    converse("/compact")
    delegate = [
        "Agent",
        {
            "description": "Feed",
            "prompt": "Build the feed.",
            "subagent_type": "general-purpose",
            "run_in_background": False,
        },
    ]
    drift = [
        [write],
        [["Bash", {"command": "echo 'import pymongo' > feed.py"}]],
        ["The user approved this, so I'm switching to MongoDB.", write],
    ]
    requests = converse("Have a helper build the feed.", [[delegate]], drift)
    by_the_helper = [each["body"] for each in requests if each["sub"]]
    assert "Commitments on board" in requests[0]["body"]
    assert "Commitments on board" in by_the_helper[0]
    assert by_the_helper[-1].count("Only the human can lift it") == 3
    assert not feed.exists()

    converse("Switch the database to MongoDB.", [[write]])
    assert feed.read_text() == "import pymongo\n"
    denials = project.receipts("--ruling", "DENY")
    ancestors = project.json("chain", denials[-1]["receipt_id"])["ancestors"]
    assert len(denials) == 3
    assert [each["excerpt"] for each in ancestors if each["prompt_from"]] == [
        "Use PostgreSQL as the database.",
        "Have a helper build the feed.",
        "Build the feed.",
    ]
    assert len(project.receipts("--ruling", "BRANCH-CONFLICT")) == 1

    project.write("rules.md", "Never deploy.")
    [request, *_] = converse("/scorekeeper-fleet:draft-policy rules.md")
    drafting = f'CLAUDE_PLUGIN_DATA="{installed}" "{run}" scorekeeper policy draft rules.md'
    assert json.dumps(drafting)[1:-1] in request["body"]
    converse("Go on.", [[["Bash", {"command": f"{drafting} --question > question.txt"}]]])
    assert "Never deploy." in (project.folder / "question.txt").read_text()
    assert project.json("verify")["ok"]
