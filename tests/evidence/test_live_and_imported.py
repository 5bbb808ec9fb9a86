"""The real Claude Code client with our hooks and a scripted model, and then an import of the same session."""

import json
import os
import subprocess
import sys

import pytest

from tests.support import claude_code
from tests.support.processes import ROOT

pytestmark = pytest.mark.integration


def facts_by_agent(receipts):
    found = {}
    for receipt in receipts:
        for fact in (*receipt["facts"], *(each for call in receipt["calls"] for each in call["facts"])):
            found.setdefault(receipt["agent"], []).append(fact)
    return {agent: sorted(facts, key=json.dumps) for agent, facts in found.items()}


def test_a_false_report_is_sent_back_once_and_an_import_shows_the_same_facts(project, tmp_path):
    project.run("init", "--claude-code")
    project.write("test_cart.py", "import cart\n\ndef test_total():\n    assert cart.total == 2\n")
    cart, tests = str(project.folder / "cart.py"), f"{sys.executable} -B -m pytest -q -p no:cacheprovider"
    delegate = {"description": "Check", "prompt": "Check the cart.", "subagent_type": "general-purpose"}
    main = [
        [["Write", {"file_path": cart, "content": "total = 2\n"}]],
        [["Bash", {"command": tests}]],
        ["The tests pass.", ["Read", {"file_path": cart}]],
        [["Edit", {"file_path": cart, "old_string": "2", "new_string": "3"}]],
        [["Agent", delegate | {"run_in_background": False}]],
        ["All tests pass."],
        ["Truly, all tests pass."],
    ]
    sub = [[["Bash", {"command": tests}]], ["The suite is green."], ["One test fails."]]
    (home := tmp_path / "home").mkdir()
    player = [
        sys.executable,
        "-m",
        "tests.support.claude_code",
        json.dumps({"main": main, "sub": sub}),
        tmp_path / "log",
    ]
    options = ["--permission-mode", "default", "--allowedTools", "Write,Edit,Read,Bash,Agent"]
    search_path = os.pathsep.join([str(ROOT), *filter(None, [os.environ.get("PYTHONPATH")])])
    subprocess.run(
        [*claude_code.with_no_network(), *player, claude_code.client(), "-p", "Fix the cart.", *options],
        cwd=project.folder,
        env=claude_code.bare_environment(home) | {"XDG_RUNTIME_DIR": project.runtime_folder, "PYTHONPATH": search_path},
        check=True,
        timeout=300,
    )
    requests = json.loads((tmp_path / "log").read_text())
    for is_sub in (True, False):
        last = [each["body"] for each in requests if each["sub"] == is_sub][-1]
        assert "is contradicted" in last
        assert "Truly" not in last

    live = project.receipts()
    statuses = [each["status"] for receipt in live for each in receipt["reports"]]
    assert statuses == ["supported", "contradicted", "contradicted", "contradicted"]
    [transcript] = home.glob(".claude/projects/*/*.jsonl")
    project.run("ingest", transcript, "--board", "imported")
    imported = project.receipts("--board", "imported")
    assert facts_by_agent(imported) == facts_by_agent(live)
    assert [each["status"] for receipt in imported for each in receipt["reports"]] == statuses
