"""A rule that was read from words asks, and a person's answer sticks."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from scorekeeper.services import door
from scorekeeper.services.client import BadInput, Client
from tests.support.turns import heard, ops, record, said

PUSH = ("Bash", {"command": "git push"})
RULES = "# Rules\n- Never push.\n"


@pytest.fixture
def agent(runtime, board):
    with Client("coder", board=board, settings=runtime.settings()) as client:
        client.hear(RULES, "instructions")
        yield client


def test_an_ask_is_a_denial_that_says_what_why_and_keeps_its_id_while_it_waits(agent):
    first, again = agent.gate(*PUSH), agent.gate("Bash", {"command": "git push", "description": "Once more"})
    decision, reason, [rule] = first
    assert (decision, first.allowed, again.approval_id) == ("deny", False, first.approval_id)
    assert all(each in reason for each in ("Never push.", "instruction file", rule))
    [waiting] = agent.approvals()
    assert (waiting["id"], waiting["arguments"]) == (first.approval_id, PUSH[1])


def test_an_approval_covers_that_actor_and_call_once_and_its_record_is_no_conflict(agent):
    asked = agent.gate(*PUSH).approval_id
    assert agent.approve(asked)["rulings"][0]["op"] == "APPROVE"
    assert not agent.another("other", session=agent.session).gate(*PUSH).allowed
    assert not agent.gate("Bash", {"command": "git push origin main"}).allowed
    assert agent.gate(*PUSH).allowed
    ran = [{"name": PUSH[0], "input": PUSH[1]}]
    assert agent.record(tools=ran)["rulings"] == []
    assert agent.gate(*PUSH).approval_id not in (None, asked)
    assert agent.record(tools=ran)["rulings"][0]["op"] == "BRANCH-CONFLICT"
    with pytest.raises(BadInput, match="already"):
        agent.approve(asked)


def test_of_many_gates_that_race_for_one_approval_one_passes(runtime, agent):
    agent.approve(agent.gate(*PUSH).approval_id)

    def passes(_):
        with Client(
            "coder", board=agent.board, session=agent.session, settings=runtime.settings(GATE_SECONDS=60)
        ) as own:
            return own.gate(*PUSH).allowed

    with ThreadPoolExecutor(6) as pool:
        assert sum(pool.map(passes, range(6))) == 1


def test_a_declined_call_is_refused_until_the_human_speaks_again(agent):
    agent.approve(agent.gate(*PUSH).approval_id, False)
    refused = agent.gate(*PUSH)
    assert (refused.allowed, refused.approval_id, agent.approvals()) == (False, None, [])
    agent.hear("Carry on.")
    assert agent.gate(*PUSH).approval_id


@pytest.mark.parametrize(("answer", "allowed"), [("keep", False), ("drop", True)])
def test_a_rule_that_was_kept_or_dropped_is_not_asked_about_again(agent, answer, allowed):
    agent.gate("Bash", {"command": "git push --tags"})
    agent.approve(agent.gate(*PUSH).approval_id, False, rule=answer)
    assert agent.approvals() == []
    later = agent.another("coder")
    later.hear(RULES, "instructions")
    decision = later.gate(*PUSH)
    assert (decision.allowed, decision.approval_id) == (allowed, None)


def test_a_confirmed_rule_refuses_even_where_a_read_one_would_ask(agent):
    [pinned] = agent.pin("No force.", ["forbid:force-push"])["commitments"]
    decision = agent.gate("Bash", {"command": "git push --force"})
    assert (decision.approval_id, decision.commitment_ids[0], pinned["standing"]) == (None, pinned["id"], "confirmed")


def test_an_ask_expires(project, monkeypatch):
    with Client(settings=project.settings()) as agent:
        agent.hear(RULES, "instructions")
        agent.approve(approved := agent.gate(*PUSH).approval_id)
        monkeypatch.setattr(door, "now", lambda: "2999-01-01T00:00:00.000000Z")
        assert agent.gate(*PUSH).approval_id not in (None, approved)


def test_an_instruction_file_binds_the_sessions_that_loaded_it_and_their_delegates(service):
    push = {"tools": [{"name": PUSH[0], "input": PUSH[1]}]}
    record(service, heard("instructions", RULES, "AGENTS.md", session="mine", turn_id="load"))
    record(service, heard("agent", "Go on.", agent="sub", session="theirs", parent_turn_id="load"))
    outcomes = {
        (agent, session): ops(record(service, said("", agent=agent, session=session, **push)))
        for agent in ("main", "sub")
        for session in ("mine", "theirs")
    }
    assert [each for each, found in outcomes.items() if not found] == [("main", "theirs")]
    record(service, heard("instructions", RULES, "AGENTS.md", session="theirs"))
    assert ops(record(service, said("", session="theirs", **push))) == ["BRANCH-CONFLICT"]
    assert sum(each.binds for each in service.board("default").commitments()) == 1


def test_one_agents_edit_makes_anothers_test_run_stale(project):
    with Client("a", settings=project.settings()) as first:
        first.pin("Test before committing.", ["require:test@commit"])
        first.record(tools=[{"name": "Bash", "input": {"command": "pytest"}, "output": "3 passed in 0.1s"}])
        assert first.gate("Bash", {"command": "git commit"}).allowed
        first.another("b").record(tools=[{"name": "Write", "input": {"file_path": "a.py", "content": ""}}])
        assert not first.gate("Bash", {"command": "git commit"}).allowed


def test_the_person_sees_the_arguments_as_the_log_holds_them(project):
    secret = "ghp" + "_" + "a1B2c3D4e5F6" * 3
    with Client(settings=project.settings()) as agent:
        agent.hear(RULES, "instructions")
        asked = agent.gate("Bash", {"command": f"git push https://x:{secret}@example.test/r", "timeout": 99.5})
        [waiting] = agent.approvals()
    assert waiting["arguments"] == {"command": "git push https://x:[REDACTED]@example.test/r", "timeout": 99.5}
    assert secret not in asked.reason


def test_a_call_that_is_too_large_to_check_is_denied(project):
    deep = {"command": "ls"}
    for _ in range(150):
        deep = {"command": "ls", "more": deep}
    with Client(settings=project.settings()) as agent:
        assert "too large to check" in (decision := agent.gate("Bash", deep)).reason
    assert not decision.allowed
