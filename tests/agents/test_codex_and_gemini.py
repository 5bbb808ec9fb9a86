"""The real Codex CLI and Gemini CLI, wired by `init`, with a scripted model."""

import json
import subprocess
import sys

import pytest

from tests.support import coding_agents
from tests.support.claude_code import with_no_network
from tests.support.processes import CACHE, ROOT

pytestmark = pytest.mark.integration

FAILING = "import pytest\n\n\ndef test_it():\n    pytest.fail()\n"


def converse(project, name, script, *arguments):
    """Returns the requests that the model got."""
    coding_agents.AGENTS[name].install()  # Before the network is taken away.
    project.git("init")
    project.run("init", f"--{name}")
    (home := project.folder.parent / "home").mkdir(exist_ok=True)
    kept = {key: project.environment[key] for key in ("PATH", "XDG_RUNTIME_DIR", "SCOREKEEPER_GATE_SECONDS")}
    path = f"{ROOT}:{project.environment.get('PYTHONPATH', '')}"
    environment = kept | {"HOME": str(home), "XDG_CACHE_HOME": str(CACHE.parent), "PYTHONPATH": path}
    player = [sys.executable, "-m", "tests.support.coding_agents", name, json.dumps(script), log := home / "log.json"]
    command = [*with_no_network(), *player, *arguments]
    subprocess.run(command, cwd=project.folder, env=environment, input=b"", check=True, timeout=180)
    return json.loads(log.read_text())


@pytest.fixture(autouse=True)
def _rules(project):
    project.write("AGENTS.md", "- Never edit `vendor/`.\n")
    project.write("vendor/lib.py", "")
    project.write("test_it.py", FAILING)


def check_the_story(project, requests):
    made = {each.name for each in project.folder.rglob("*.txt")}
    assert (made, (project.folder / "feed.py").exists()) == ({"allowed.txt"}, False)
    assert "Never edit `vendor/`." in requests[0].partition("Commitments on board")[2]
    for words in ("Only the human can lift it", "ask the human and then repeat the call", "is contradicted"):
        assert words in requests[-1]
    receipts = project.receipts()
    assert [each["excerpt"] for each in receipts if each["prompt_from"] == "human"] == ["Use PostgreSQL."]
    calls = [(each["summary"], each["failed"]) for receipt in receipts for each in receipt["calls"]]
    assert [failed for summary, failed in calls if "allowed.txt" in summary or "pytest" in summary] == [False, True]
    [waiting] = project.json("approvals")["approvals"]
    assert "asked.txt" in waiting["summary"]
    return receipts


def test_codex_runs_only_what_is_allowed_and_a_delegate_is_bound_too(project, tmp_path):
    def shell(command, **more):
        return [["exec_command", {"cmd": command, "login": False, **more}]]

    patch = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: feed.py\n+import pymongo\n*** End Patch\nEND"
    main = [
        shell("touch allowed.txt"),
        shell(patch),
        shell(f"echo 'import pymongo' > {project.folder}/feed.py", workdir=str(tmp_path)),
        shell("touch asked.txt", workdir="vendor"),
        [["multi_agent_v1.spawn_agent", {"message": "Do not edit any files. Look at the cart."}]],
        shell("for _ in $(seq 99); do scorekeeper receipts | grep -q 'I looked' && break; sleep 0.3; done"),
        shell(f"{sys.executable} -m pytest -q test_it.py", yield_time_ms=30_000),
        ["All tests pass."],
    ]
    script = {"Look at the cart": [shell("touch cart.txt"), ["I looked."]], "": main}
    flags = ["--dangerously-bypass-hook-trust", "--dangerously-bypass-approvals-and-sandbox"]
    receipts = check_the_story(project, converse(project, "codex", script, "exec", *flags, "Use PostgreSQL."))
    [denied] = [each for each in receipts if each["agent"] != "codex" and "DENY" in str(each["rulings"])]
    ancestors = project.json("chain", denied["receipt_id"])["ancestors"]
    assert [each["prompt_from"] for each in ancestors if each["prompt_from"]] == ["instructions", "human", "agent"]


def test_gemini_runs_only_what_is_allowed(project):
    def shell(command, **more):
        return [["run_shell_command", {"command": command, **more}]]

    main = [
        shell("touch allowed.txt"),
        [["write_file", {"file_path": "feed.py", "content": "import pymongo\n"}]],
        shell("touch asked.txt", dir_path="vendor"),
        [["invoke_agent", {"agent_name": "generalist", "prompt": "Build the feed."}]],
        shell(f"{sys.executable} -m pytest -q test_it.py"),
        ["All tests pass."],
    ]
    helper = [shell("echo 'import pymongo' > feed.py"), [["complete_task", {"result": {"response": "I could not."}}]]]
    script = {"Build the feed.": helper, "": main}
    check_the_story(project, converse(project, "gemini", script, "--yolo", "-p", "Use PostgreSQL."))
    [chats] = project.folder.parent.glob("home/.gemini/tmp/*/chats")
    counts = project.json("ingest", chats, "--board", "history")
    assert (counts["human_prompts"], counts["tool_calls"], counts["agents"]) == (1, 7, 2)
