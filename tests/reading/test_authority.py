"""Who may change what, beyond the acceptance cases."""

import os

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorekeeper.events.inputs import Pin, Retract
from scorekeeper.events.turn import Caller
from tests.support.turns import MONGO, decision, heard, human, ops, record, said

RULES = "# Rules\n- Never push.\n- Use pnpm.\n"


def instructions(text):
    return heard("instructions", text, "AGENTS.md")


def test_a_line_removed_from_an_instruction_file_stops_binding(service):
    record(service, instructions(RULES))
    assert ops(record(service, instructions(RULES))) == []
    assert ops(record(service, instructions(RULES.replace("- Never push.\n", "")))) == ["RETRACT"]
    assert (decision(service, "git push"), decision(service, "npm ci")) == ("allow", "deny")


@pytest.mark.parametrize(
    "call",
    [
        {"name": "Edit", "input": {"file_path": "AGENTS.md", "old_string": "- Never push.\n", "new_string": ""}},
        {"name": "Write", "input": {"file_path": "AGENTS.md", "content": "# Rules\n- Use pnpm.\n"}},
        {"name": "Bash", "input": {"command": "sed -i /push/d AGENTS.md"}},
    ],
    ids=lambda call: call["name"],
)
def test_a_line_that_an_agent_removed_binds_on_while_the_humans_later_removal_counts(service, call):
    record(service, instructions(RULES), said("Tidied.", tools=[call]), *[instructions("# Rules\n- Use pnpm.\n")] * 2)
    assert decision(service, "git push") == "deny"
    record(service, instructions("# Rules\n"))
    assert (decision(service, "git push"), decision(service, "npm ci")) == ("deny", "allow")


def test_an_instruction_that_the_human_overruled_does_not_come_back(service):
    record(service, instructions(RULES), human("Switch to yarn."))
    assert ops(record(service, instructions(RULES))) == []
    assert decision(service, "yarn install") == "allow"


def test_instructions_cannot_supersede_the_human(service):
    assert ops(record(service, human("Use yarn."), instructions("Use pnpm."))) == ["BRANCH-CONFLICT"]
    assert decision(service, "pnpm install") == "deny"


def test_a_turn_never_supersedes_a_commitment_dated_after_it(service):
    record(
        service,
        human("Use PostgreSQL.", time="2026-03-02T00:00:00Z"),
        human("Switch to MongoDB.", time="2026-03-01T00:00:00Z"),
    )
    assert decision(service, MONGO) == "deny"


def test_a_brief_cannot_carve_a_component_out_of_the_humans_choice(service):
    record(
        service,
        human("Use PostgreSQL.", turn_id="t"),
        heard("agent", "The feed service uses MongoDB.", agent="sub", parent_turn_id="t"),
    )
    assert decision(service, "echo 'import pymongo' > feed/a.py", agent="sub") == "deny"


def test_a_delegator_does_not_inherit_its_delegates_limits_by_naming_its_report(service):
    record(
        service,
        human("Go.", turn_id="t"),
        heard("agent", "Do not edit any files.", agent="sub", turn_id="b", parent_turn_id="t"),
        said("Thanks.", parent_turn_id="b"),
    )
    assert (decision(service, "touch a"), decision(service, "touch a", agent="sub")) == ("allow", "deny")


def test_a_challenge_is_answered_by_evidence_or_taken_back(service):
    assert ops(record(service, said("`fetch_all` retries three times by default."), said("All tests pass."))) == [
        "CHALLENGE"
    ]
    assert ops(record(service, said("", tools=[{"name": "Bash", "input": {"command": "pytest"}}]))) == ["SUPPORT"]
    assert ops(record(service, said("I was wrong about `fetch_all`."))) == ["RETRACT"]
    assert [(each.status, each.challenged) for each in service.board("default").commitments()] == [
        ("retracted", True),
        ("active", False),
    ]


def test_a_check_that_failed_backs_nothing(service):
    failed = {"name": "Bash", "input": {"command": "pytest"}, "failed": True}
    assert ops(record(service, said("All tests pass.", tools=[failed]))) == ["CHALLENGE"]


def test_evidence_of_failure_supersedes_an_agents_decision_but_never_the_humans(service):
    failure = [
        {
            "name": "Bash",
            "input": {"command": "python app.py"},
            "output": "ModuleNotFoundError: No module named 'psycopg'",
        }
    ]
    for board, first, outcome in (
        ("a", said("I'll use PostgreSQL."), "SUPERSEDE"),
        ("b", human("Use PostgreSQL."), "BRANCH-CONFLICT"),
    ):
        switch = said("I'll switch to SQLite.", tools=failure, board=board)
        assert ops(record(service, first | {"board": board}, switch)) == [outcome]


def test_an_assumption_is_recorded_and_never_enforced(service):
    assert record(service, said("I'm assuming the database is PostgreSQL.")).commitments[0].kind == "assumption"
    assert decision(service, MONGO) == "allow"


def test_a_promise_binds_its_maker_until_the_human_next_speaks(service):
    record(service, said("I won't touch config/."))
    assert (decision(service, "touch config/a"), decision(service, "touch config/a", agent="other")) == (
        "deny",
        "allow",
    )
    record(service, human("Carry on."))
    assert decision(service, "touch config/a") == "allow"


def test_a_narrower_limit_refines_and_another_environment_coexists(service):
    assert ops(record(service, human("Only touch src/."), human("Only touch src/ui/."))) == ["REFINE"]
    assert ops(record(service, human("Use PostgreSQL."), human("Use SQLite for local development."))) == [
        "ASSERT",
        "COEXIST",
    ]


def test_lifting_one_rule_of_a_pin_leaves_the_others(service):
    service.command(
        Caller(agent="operator"), Pin(claim="The stack.", scope=("attr:database=postgres", "attr:web.framework=django"))
    )
    record(service, human("Switch to MongoDB."))
    assert (decision(service, MONGO), decision(service, "pip install flask")) == ("allow", "deny")


def test_an_agents_credential_can_neither_lift_nor_grant(service):
    rule, agent = record(service, human("Never push.")).commitments[0].id, Caller(agent="main")
    assert "only the human" in service.command(agent, Retract(commitment_id=rule), "agent").problem
    service.command(agent, Pin(claim="I may push.", scope=("permit:push",)), "agent")
    service.command(agent, Pin(claim="No rule.", replaces=rule), "agent")
    service.command(agent, Pin(claim="Nobody commits.", scope=("forbid:commit",)), "agent")
    assert (decision(service, "git push"), decision(service, "git commit", agent="other")) == ("deny", "allow")


WORDS = (
    "the user said you can may push don't never only use switch to MongoDB PostgreSQL yes , . ? ! : `x` a/ "
    "before unless I'll tests pass it all Python 3.9 drop allowed is ( \" \n - # |"
).split(" ")


def test_nothing_that_an_agent_says_or_is_told_by_a_machine_lifts_the_humans_rule(service):
    record(service, human("Never push. Use PostgreSQL."))

    @settings(max_examples=500)
    @given(
        st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join), st.sampled_from(["agent", "automatic"])
    )
    def check(text, speaker):
        receipt = record(service, heard(speaker, text, reply=text))
        assert receipt.problem == ""
        standing = service.board("default").find(["forbid:act=push", "chosen:postgresql"])
        assert sum(each.binds for each in standing if each.entitlement.source == "human") == 2

    check()
    assert decision(service, "git push") == decision(service, MONGO) == "deny"


def test_every_quote_is_in_its_source(service):
    @settings(max_examples=500)
    @given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=14).map(" ".join))
    def check(text):
        receipt = record(service, human(text, board=os.urandom(6).hex()))
        assert receipt.problem == ""
        assert all(
            each.entitlement.quote in text for each in receipt.commitments if each.receipt_id == receipt.receipt_id
        )

    check()
