"""The real Claude Code client and a scripted model: an ask never becomes an allow with no person there."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.common.instruction_files import find_files
from tests.support import claude_code
from tests.support.processes import ROOT
from tests.support.servers import Scripted
from tests.support.terminal import Terminal

pytestmark = pytest.mark.integration
QUESTION = "Do you want to"
DELEGATE = ["Agent", {"description": "Ledger", "prompt": "Carry on.", "subagent_type": "general-purpose"}]
_NOBODY = 65534


def touch(name):
    return ["Bash", {"command": f"touch ledger/{name}"}]


class Claude:
    def __init__(self, project, home):
        self.project, self.log = project, home / "requests.json"
        project.write("CLAUDE.md", "- Never edit `ledger/`.\n")
        (project.folder / "ledger").mkdir()
        project.run("init", "--claude-code")
        claude_code.skip_first_run_questions(home, project.folder)
        kept = ("PATH", "XDG_RUNTIME_DIR", "SCOREKEEPER_HOME")
        self.environment = claude_code.bare_environment(home) | {name: project.environment[name] for name in kept}
        search_path = os.pathsep.join(filter(None, (str(ROOT), os.environ.get("PYTHONPATH"))))
        self.environment |= {"PYTHONPATH": search_path, "SCOREKEEPER_GATE_SECONDS": "20"}

    def command(self, mode, main, sub=(), options=()):
        script = json.dumps({"main": [[each] for each in main], "sub": [[each] for each in sub]})
        player = [*claude_code.with_no_network(), sys.executable, "-m", "tests.support.claude_code", script, self.log]
        allowed = ["--permission-mode", mode, "--allowedTools", "Bash,Write,Read,Agent"]
        return [*player, claude_code.client(), "Carry on.", *options, *allowed]

    def print_mode(self, mode, main, sub=()):
        command = self.command(mode, main, sub, ["-p"])
        subprocess.run(command, cwd=self.project.folder, env=self.environment, input=b"", check=True, timeout=300)

    def terminal(self, mode, main, sub=()):
        return Terminal(self.command(mode, main, sub), self.project.folder, self.environment)

    def ledger(self):
        return sorted(each.name for each in (self.project.folder / "ledger").iterdir())

    def rulings(self):
        return [ruling["op"] for each in self.project.receipts() for ruling in each["rulings"]][1:]


@pytest.fixture
def claude(project, tmp_path):
    (tmp_path / "home").mkdir()
    return Claude(project, tmp_path / "home")


def choose(screen, option, until):
    """The client ignores keys for a moment after a prompt appears."""
    assert any(screen.type(option) or screen.shows(until, 10) for _ in range(6)), screen.text


@pytest.mark.parametrize("mode", ["default", "acceptEdits", "plan", "dontAsk", "auto"])
def test_under_print_mode_the_call_is_stopped_and_goes_on_waiting(claude, project, mode):
    write = ["Write", {"file_path": str(project.folder / "ledger/b"), "content": ""}]
    claude.print_mode(mode, [touch("a"), write])
    assert (claude.ledger(), claude.rulings(), len(project.json("approvals")["approvals"])) == ([], ["DENY"] * 2, 2)


def test_under_print_mode_a_sub_agents_call_is_stopped_too(claude, project):
    claude.print_mode("acceptEdits", [[DELEGATE[0], DELEGATE[1] | {"run_in_background": False}]], [touch("a")])
    [waiting] = project.json("approvals")["approvals"]
    assert (claude.ledger(), waiting["agent"].startswith("general-purpose")) == ([], True)


def test_a_yes_a_no_and_one_line_to_drop_the_rule(claude):
    with claude.terminal("default", [touch("yes"), touch("no"), touch("free"), "All over."]) as screen:
        screen.wait_for(QUESTION)
        assert "(CLAUDE.md:1)" in screen.text
        choose(screen, "1", until="touch ledger/no")
        screen.wait_for(QUESTION)
        choose(screen, "2", until="Interrupted")
        screen.type("scorekeeper drop")
        screen.wait_for("❯\xa0scorekeeper drop")
        choose(screen, "\r", until="dropped the rule")
        assert claude.ledger() == ["yes"]
        screen.type("Go on with it.")
        screen.wait_for("Go on with it.")
        choose(screen, "\r", until="All over.")
    assert (claude.ledger(), claude.rulings()) == (["free", "yes"], ["DENY", "APPROVE", "DENY", "DECLINE", "RETRACT"])


@pytest.mark.parametrize("mode", ["acceptEdits", "plan"])
def test_the_other_modes_that_prompt_wait_for_the_person(claude, project, mode):
    with claude.terminal(mode, [["Write", {"file_path": str(project.folder / "ledger/a"), "content": ""}]]) as screen:
        screen.wait_for(QUESTION)
        assert ("(CLAUDE.md:1)" in screen.text, claude.ledger()) == (True, [])


def test_a_background_sub_agents_call_waits_for_the_person_and_their_no_is_recorded(claude):
    with claude.terminal("default", [DELEGATE, "Waiting.", "All over."], [touch("a")]) as screen:
        screen.wait_for(QUESTION)
        choose(screen, "2", until="All over.")
    assert (claude.ledger(), claude.rulings()) == ([], ["DENY", "DECLINE"])


@pytest.mark.parametrize("mode", ["dontAsk", "auto", "default"])
def test_with_no_prompt_the_call_is_stopped_until_the_person_types_an_approval(claude, project, mode):
    if mode == "default":  # The user's own hook would answer the prompt.
        allow = {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
        hook = {"type": "command", "command": f"echo '{json.dumps(allow)}'"}
        project.write(".claude/settings.json", json.dumps({"hooks": {"PermissionRequest": [{"hooks": [hook]}]}}))
    with claude.terminal(mode, [touch("a"), "I was stopped.", touch("a"), "All over."]) as screen:
        screen.wait_for("I was stopped.")
        assert ("scorekeeper approve a-" in screen.text, claude.ledger()) == (True, [])
        screen.type("scorekeeper approve")
        screen.wait_for("❯\xa0scorekeeper approve")
        choose(screen, "\r", until="All over.")
    assert (claude.ledger(), claude.rulings()) == (["a"], ["DENY", "APPROVE"])


def test_under_bypass_permissions_the_call_is_stopped(project):
    """The client refuses this mode to root, so root runs it as `nobody`, and its hooks reach ours over loopback."""
    model = claude_code.play({"main": [[["Bash", {"command": "touch free"}]], [["Bash", {"command": "touch a.txt"}]]]})

    def answer(request):
        if request.path != "/hook":
            return model(request)
        return json.loads(project.run("hook", "pre-tool-use", stdin=request.body.decode()).stdout or "{}")

    with tempfile.TemporaryDirectory() as name, Scripted(answer) as server:
        (folder := Path(name)).chmod(0o777)
        (folder / "CLAUDE.md").write_text("- Never edit `a.txt`.\n")
        hooks = {"hooks": {"PreToolUse": [{"hooks": [{"type": "http", "url": f"{server.url}/hook"}]}]}}
        options = ["--permission-mode", "bypassPermissions", "--settings", json.dumps(hooks)]
        subprocess.run(
            [shutil.copy(claude_code.client(), folder), "-p", "Carry on.", *options],
            cwd=folder,
            env=claude_code.bare_environment(folder) | {"ANTHROPIC_BASE_URL": server.url, "PATH": os.defpath},
            input=b"",
            check=True,
            timeout=300,
            **({"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}),
        )
        assert [(folder / each).exists() for each in ("free", "a.txt")] == [True, False]
    assert len(project.json("approvals")["approvals"]) == 1


def test_we_read_the_files_that_the_client_loads_at_its_start(claude, project, tmp_path):
    imports = "@1.md, **@bold.md** `@span.md` (@paren.md) @../outside.md\n\n```\n@fence.md\n```\n\n<!-- @comment.md -->"
    files = dict.fromkeys(re.findall(r"@([\w./]+)", imports), "")
    files |= {"CLAUDE.md": imports, ".claude/rules/web.md": "---\npaths: web/**\n---\n"}
    files |= {f"{number}.md": f"@{number + 1}.md" for number in range(1, 7)}
    others = (
        ".claude/rules/a/b.md .claude/rules/no.md CLAUDE.local.md web/CLAUDE.md ../CLAUDE.md ../.claude/rules/up.md"
    )
    files |= dict.fromkeys([*others.split(), "../home/.claude/CLAUDE.md"], "")
    for number, (name, text) in enumerate(files.items()):
        project.write(name, f"{text}\n\nMark{number}x\n")
    project.write(".claude/settings.json", json.dumps({"claudeMdExcludes": ["**/no.md"]}))
    claude.print_mode("default", [])
    lookup = Configuration(project.folder, {"CLAUDE_CONFIG_DIR": str(tmp_path / "home/.claude")}).lookup()
    ours = "".join(each.text for each in find_files(lookup).files.values() if each.applies_to([]))
    theirs = set(re.findall(r"Mark\d+x", claude.log.read_text()))
    assert (set(re.findall(r"Mark\d+x", ours)), len(theirs)) == (theirs, 11)
