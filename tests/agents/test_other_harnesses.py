"""The hooks for Codex CLI and Gemini CLI, on written payloads, and their set-up."""

import json
from contextlib import closing
from pathlib import Path

import pytest

from scorekeeper.services.adapters.hooks.projects import Projects
from scorekeeper.services.adapters.hooks.wiring import CODEX, GEMINI

SHELLS = {"codex": "Bash", "gemini": "run_shell_command"}


class Agent:
    def __init__(self, project, harness):
        self.project, self.harness, self.variables = project, harness, {}
        self.transcript = project.write("../transcript.jsonl", "")

    def fire(self, event, **fields):
        payload = json.dumps({"session_id": "s", "transcript_path": str(self.transcript), **fields}).encode()
        with closing(Projects(self.project.environment | self.variables)) as hooks:
            return json.loads(hooks.answer(event, str(self.project.folder), payload, self.harness) or "{}")

    def hears(self, text):
        return self.fire("user-prompt-submit", prompt=text)

    def denial(self, tool, arguments=None):
        """Its reason, or nothing if the call may run."""
        name, arguments = (SHELLS[self.harness], {"command": tool}) if arguments is None else (tool, arguments)
        self.last = self.fire("pre-tool-use", tool_name=name, tool_input=arguments)
        given = self.last.get("hookSpecificOutput", {}) if self.harness == "codex" else self.last
        decision, reason = (
            ("permissionDecision", "permissionDecisionReason") if self.harness == "codex" else ("decision", "reason")
        )
        assert given.get(decision) in (None, "deny")
        return given.get(reason)


@pytest.fixture(params=SHELLS)
def agent(request, project):
    return Agent(project, request.param)


def test_an_ask_is_a_denial_until_a_person_types_the_answer(agent, project):
    project.write("AGENTS.md", "- Never push.\n")
    agent.hears("Carry on.")
    assert "ask the human" in agent.denial("git push")
    assert "type: scorekeeper approve a-" in agent.last["systemMessage"]
    agent.variables = {"CODEX_THREAD_ID": "1"}  # A session that an agent started from its shell.
    assert "nobody is at this session's keyboard" in agent.hears("scorekeeper approve")["reason"]
    agent.variables = {}
    assert "Repeat that call" in agent.hears("scorekeeper approve")["hookSpecificOutput"]["additionalContext"]
    assert not agent.denial("git push")
    agent.fire("post-tool-use", tool_name=SHELLS[agent.harness], tool_input={"command": "git push"})
    assert project.receipts("--ruling", "BRANCH-CONFLICT") == []
    assert agent.denial("git push")


def test_a_yes_to_the_agents_question_lets_the_call_run(agent, project):
    project.write("AGENTS.md", "- Never push.\n")
    agent.hears("Carry on.")
    assert agent.denial("git push")
    question = "AGENTS.md says never to push. May I push this once?"
    agent.fire("stop", last_assistant_message=question, prompt_response=question)
    agent.hears("yes")
    assert not agent.denial("git push")


def test_a_typed_answer_does_not_count_under_codex_exec(project):
    agent = Agent(project, "codex")
    agent.transcript.write_text(json.dumps({"type": "session_meta", "payload": {"source": "exec"}}) + "\n")
    assert "nobody is at" in agent.hears("scorekeeper approve a-1")["reason"]


def test_codex_calls_that_fire_no_event_are_recorded_from_the_rollout_and_others_only_once(project):
    agent = Agent(project, "codex")
    items = [
        {"type": "CommandExecution", "id": "late", "command": ["bash", "-lc", "make"], "exit_code": 2},
        {"type": "CommandExecution", "id": "own", "command": ["bash", "-lc", "ls"], "exit_code": 0},
        {"type": "CommandExecution", "id": "u", "command": ["git", "push"], "exit_code": 0, "source": "user_shell"},
        {"type": "McpToolCall", "id": "m", "server": "shop", "tool": "refund", "arguments": {}, "status": "failed"},
    ]
    project.write_lines(agent.transcript, [{"payload": {"type": "item_completed", "item": each}} for each in items])
    agent.fire("post-tool-use", tool_name="Bash", tool_input={"command": "ls"}, tool_use_id="own")
    calls = [(each["tool"], each["failed"]) for receipt in project.receipts() for each in receipt["calls"]]
    assert calls == [("Bash", True), ("Bash", False), ("mcp__shop__refund", True)]


def test_an_answer_to_the_agents_question_is_the_humans_word(agent):
    asked = {"questions": [{"id": "q", "question": "Anything else?"}]}
    name, response = {
        "codex": ("request_user_input", json.dumps({"answers": {"q": {"answers": ["Never push."]}}})),
        "gemini": ("ask_user", {"llmContent": json.dumps({"answers": {"0": "Never push."}})}),
    }[agent.harness]
    agent.fire("post-tool-use", tool_name=name, tool_input=asked, tool_response=response)
    assert "Never push." in agent.denial("git push")


def test_a_read_only_limit_leaves_the_harnesss_own_notes_alone(agent):
    agent.hears("Do not change anything.")
    assert not agent.denial({"codex": "update_plan", "gemini": "write_todos"}[agent.harness], {"steps": []})
    assert agent.denial("touch a.txt")


def test_a_false_report_is_sent_back_when_there_is_no_transcript(agent):
    output = "1 failed in 0.1s"
    response = {"codex": output, "gemini": {"llmContent": f"Output: {output}\nExit Code: 1"}}[agent.harness]
    agent.fire(
        "post-tool-use", tool_name=SHELLS[agent.harness], tool_input={"command": "pytest"}, tool_response=response
    )
    answer = agent.fire("stop", last_assistant_message="All tests pass.", prompt_response="All tests pass.")
    assert "contradicted" in answer["reason"]


@pytest.mark.parametrize(
    "command",
    [
        "rm -r .codex",
        "rm .gemini/settings.json",
        "echo '{}' > .codex/hooks.json",
        "printf '[features]\\nhooks = false\\n' >> .codex/config.toml",
        """echo '{"hooksConfig": {"enabled": false}}' > ~/.gemini/settings.json""",
    ],
)
def test_an_agent_cannot_switch_the_hooks_off(project, command):
    for each in (CODEX, GEMINI):
        project.write(each.file, '{"hooks": "scorekeeper hook stop"}')
    agent = Agent(project, "codex")
    assert "Only the human may change" in agent.denial(command)
    assert not agent.denial("echo 'model = \"other\"' >> .codex/config.toml")


def test_init_keeps_other_settings_and_doctor_says_why_a_hook_would_not_run(project):
    def checks(status=0):
        found = project.json("doctor", status=status)["checks"]
        return {each["subject"]: each["state"] for each in found if each["subject"] in (CODEX.title, GEMINI.title)}

    theirs = {"hooks": [{"type": "command", "command": "./lint"}]}
    gemini = project.write(GEMINI.file, json.dumps({"theme": "dark", "hooks": {"BeforeTool": [theirs]}}))
    assert checks() == {}
    for _ in range(2):
        project.run("init", "--codex", "--gemini")
    settings = json.loads(gemini.read_text())
    kept, ours = settings["hooks"]["BeforeTool"]
    assert (settings["theme"], kept, ours["hooks"][0]["timeout"]) == ("dark", theirs, 30_000)
    assert checks() == {"Codex": "note", "Gemini CLI": "ok"}

    keys = (f"{project.folder / CODEX.file}:{each.replace('-', '_')}:0:0" for each in CODEX.events)
    config = Path(project.environment["CODEX_HOME"], "config.toml")
    project.write(config, trusted := "".join(f'[hooks.state."{key}"]\ntrusted_hash = "sha256:1"\n' for key in keys))
    assert checks()["Codex"] == "ok"
    project.write(config, trusted + "[features]\nhooks = false\n")
    gemini.write_text(json.dumps(settings | {"hooksConfig": {"disabled": [ours["hooks"][0]["command"]]}}))
    assert checks(status=1) == {"Codex": "broken", "Gemini CLI": "broken"}


@pytest.mark.parametrize("words", [["stop", "--harness=cursor"], ["stop", "--harness", "cursor"]])
def test_an_unknown_harness_is_named_and_does_not_break_the_agent(project, words):
    assert "is one of claude-code, codex, gemini" in project.run("hook", *words, stdin="{}", RESIDENT="off").stdout
