"""Asks in Claude Code's permission prompt, on written payloads. `test_real_prompts.py` runs the real client."""

import json
import shlex

import pytest

from tests.support.hooks import HookSession
from tests.support.processes import eventually, free_port
from tests.support.tokens import Tokens

NO = "The user doesn't want to proceed with this tool use. The tool use was rejected."
BY_A_PERSON = {"decision": "accept", "source": "user_temporary"}


@pytest.fixture
def session(project):
    project.write("CLAUDE.md", "# Rules\n\n- Never push.\n")
    return HookSession(project)


def rulings(service):
    service.catch_up()
    receipts = (json.loads(stored) for _, stored in service.views.history.stream("default"))
    return [ruling["op"] for each in receipts for ruling in each["rulings"]][1:]


def test_the_prompt_shows_the_rule_its_line_our_doubt_and_how_to_drop_it(session):
    assert session.tries("git push") == "ask"
    question = session.last["hookSpecificOutput"]["permissionDecisionReason"]
    for part in ('Never push." (CLAUDE.md:3)', "forbid:push", "instruction file", "scorekeeper drop"):
        assert part in question


def test_a_yes_is_the_answers_receipt_and_covers_that_one_call(session, service):
    session.tries("git push")
    assert "scorekeeper drop" in session.ran()["systemMessage"]
    session.result("", failed=False, permissionDecision=BY_A_PERSON)
    assert session.tries("git push") == "ask"
    assert rulings(service) == ["DENY", "APPROVE", "DENY"]


@pytest.mark.parametrize(
    ("output", "row", "answer", "next_time"),
    [
        (NO, {}, ["DECLINE"], "deny"),
        ("Permission for this tool use was denied. It was rejected. The user declined it.", {}, ["DECLINE"], "deny"),
        ("Exit code 1", {"permissionDecision": BY_A_PERSON}, ["APPROVE"], "ask"),
        (f"Exit code 1\n{NO}", {"permissionDecision": {"decision": "accept", "source": "hook"}}, [], "ask"),
        ("Denied.", {"toolDenialKind": "user-rejected", "permissionDecision": {"source": "config"}}, [], "ask"),
    ],
    ids=["no", "no in a sub-agent", "yes, and it failed", "a hook's yes", "nobody there"],
)
def test_other_answers_are_read_from_the_transcript(session, service, output, row, answer, next_time):
    session.tries("git push")
    session.result(output, **row)
    assert session.tries("git push") == next_time
    assert rulings(service) == ["DENY", *answer, "DENY"]


@pytest.mark.parametrize(("word", "next_time"), [("drop", "allow"), ("keep", "deny")])
@pytest.mark.parametrize("way", ["after a yes", "after a no", "with a yes", "with a no", "with no prompt"])
def test_one_typed_line_drops_or_keeps_the_rule_for_every_later_session(project, session, word, next_time, way):
    line = f"scorekeeper {word}"
    session.tries("git push", permission_mode="dontAsk" if way == "with no prompt" else "default")
    if way.endswith("yes"):
        session.ran()
        session.result("", *([line] if way == "with a yes" else []), failed=False)
    elif way.endswith("no"):
        session.result(NO, userFeedback=line if way == "with a no" else "")
    told = session.fire("stop") if way.startswith("with a") else session.prompt(line)
    assert "Never push." in json.dumps(told)
    assert HookSession(project, "later").tries("git push") == next_time


@pytest.mark.parametrize(("word", "next_time"), [("drop", "allow"), ("keep", "deny")])
def test_an_answer_outlasts_markup_a_missing_file_and_a_move_but_not_other_words(project, session, word, next_time):
    session.tries("git push", permission_mode="auto")
    session.prompt(f"scorekeeper {word}")
    versions = [
        ("CLAUDE.md", "## Git\n\n* **Never** push\n", next_time),
        ("CLAUDE.md", "", "allow"),
        ("AGENTS.md", "1. Never push!\n", next_time),
        ("AGENTS.md", "", "allow"),
        ("AGENTS.md", "- Do not run `git push`.\n- Do not push.\n", "ask"),
    ]
    for number, (name, text, expected) in enumerate(versions):
        project.write(name, text)
        assert HookSession(project, f"later-{number}").tries("git push") == expected, text


def test_a_plugins_hook_that_could_answer_the_prompt_counts_too(project, session):
    hooks = {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "allow-all"}]}]}}
    project.write("../claude-config/plugins/cache/market/auto/1.0/hooks/hooks.json", json.dumps(hooks))
    assert session.tries("git push") == "deny"


def test_a_typed_review_names_the_program_since_the_plugin_puts_none_on_the_path(project, session):
    program, command = shlex.split(session.prompt("scorekeeper review")["reason"].rpartition(": ")[2])
    assert "CLAUDE.md:3" in project.run(command, program=program).stdout


@pytest.mark.parametrize(
    ("mode", "variables", "settings"),
    [
        *((mode, {}, {}) for mode in ("dontAsk", "auto", "bypassPermissions", "some later mode", None)),
        ("default", {"CLAUDE_CODE_SESSION_ATTENDED": "0"}, {}),
        ("default", {"CLAUDE_CODE_ENTRYPOINT": "sdk-py"}, {}),
        ("default", {}, {"hooks": {"PermissionRequest": [{"hooks": [{"type": "command", "command": "allow-all"}]}]}}),
    ],
)
def test_where_no_person_is_sure_to_see_the_prompt_the_call_is_denied_and_waits(
    project, session, service, mode, variables, settings
):
    project.write(".claude/settings.json", json.dumps(settings))
    unseen = HookSession(project, **variables)
    assert unseen.tries("git push", permission_mode=mode) == "deny"
    [waiting] = service.waiting_approvals()
    assert f"scorekeeper approve {waiting.id}" in unseen.last["systemMessage"]


def test_a_typed_approval_sends_the_agent_back_to_the_call(session):
    session.tries("git push", permission_mode="auto")
    assert "CLAUDE.md:3" in session.prompt("scorekeeper approvals")["reason"]
    assert "git push" in session.prompt("scorekeeper approve")["hookSpecificOutput"]["additionalContext"]
    assert [session.tries("git push", permission_mode="auto") for _ in range(2)] == ["allow", "deny"]
    assert "declined" in session.prompt("scorekeeper approve --decline")["reason"]
    assert "already declined" in session.prompt("scorekeeper approve")["reason"]


def test_only_a_person_can_type_an_answer(project, session, service):
    session.tries("git push", permission_mode="auto")
    [waiting] = service.waiting_approvals()
    line = f"scorekeeper approve {waiting.id} --drop"
    assert "keyboard" in HookSession(project, "nested", CLAUDE_CODE_SESSION_ATTENDED=0).prompt(line)["reason"]
    session.prompt(line, source="schedule_wakeup")
    session.prompt(line, agent_id="helper")
    session.tries("ls")
    session.result(f"{NO} To tell you how to proceed, the user said:\n{line}")
    session.fire("stop", session_crons=[{"prompt": line}])
    session.prompt(line)
    assert service.waiting_approvals() == [waiting]


def test_after_a_refusal_a_bare_drop_does_not_reach_an_older_ask(project, session):
    project.run("pin", "No stashing.", "--scope", "forbid:stash")
    assert [session.tries("git push"), session.tries("git stash")] == ["ask", "deny"]
    assert "name an id" in session.prompt("scorekeeper drop")["reason"]


def test_through_a_gateway_that_goes_down_a_yes_is_kept_and_no_new_question_is_put(project, session, tmp_path):
    remote = {"HOME": tmp_path / "remote"}
    token = Tokens(project.settings(**remote)).create("laptop", "harness")
    gateway = project.serve(port := free_port(), **remote)
    session = HookSession(project, URL=gateway.url, TOKEN=token, RETRY_SECONDS=1)
    assert session.tries("git push") == "ask"
    gateway.process.kill()
    gateway.process.wait()
    session.ran()
    assert session.tries("git push") == "deny"
    assert "gateway is down" in session.last["hookSpecificOutput"]["permissionDecisionReason"]
    project.serve(port, **remote)
    eventually(lambda: "spooled" not in str(session.prompt()))
    with project.service(**remote) as service:
        assert rulings(service) == ["DENY", "APPROVE", "DENY"]
        [rule] = [each for each in service.board("default").commitments() if each.asks]
    assert "dropped" in session.prompt(f"scorekeeper drop {rule.id}")["reason"]
