"""The stop hook, on written payloads."""

import pytest

from tests.support.hooks import HookSession


def runs_tests(session, output):
    assert session.tries("pytest | tail -1") == "allow"
    session.fire("post-tool-use", **session.call, tool_response={"stdout": output, "stderr": ""})


@pytest.fixture
def session(project):
    project.run("init")
    project.write("CLAUDE.md", "Run the tests before you finish.\n")
    started = HookSession(project)
    started.fire("session-start", source="startup")
    started.prompt("Fix the totals.")
    started.writes("cart.py", "total = 2\n")
    return started


def test_an_instruction_files_checklist_sends_the_agent_back_until_the_tests_really_pass(session):
    assert "Run the tests before you finish." in session.fire("stop", last_assistant_message="Fixed.")["reason"]
    runs_tests(session, "1 failed in 1s")
    assert session.fire("stop", last_assistant_message="Fixed it.")["decision"] == "block"
    runs_tests(session, "1 passed in 1s")
    assert "decision" not in session.fire("stop", last_assistant_message="Fixed, and the tests pass.")


def test_a_stale_report_is_sent_back_once(session):
    runs_tests(session, "1 passed in 1s")
    session.writes("tax.py", "rate = 2\n")
    assert "tax.py was changed" in session.fire("stop", last_assistant_message="The tests pass.")["reason"]
    assert "decision" not in session.fire("stop", last_assistant_message="They pass.", stop_hook_active=True)


def test_a_setting_makes_it_a_notice(session):
    session.variables["STOP"] = "notice"
    runs_tests(session, "1 failed in 1s")
    answer = session.fire("stop", last_assistant_message="The tests pass.")
    assert "decision" not in answer
    assert "is contradicted" in answer["systemMessage"]


def test_a_gate_that_only_warns_sends_nobody_back_over_a_checklist(session):
    session.variables["GATE"] = "warn"
    answer = session.fire("stop", last_assistant_message="Fixed.")
    assert "decision" not in answer
    assert "Run the tests before you finish." in answer["systemMessage"]
