"""Reports on a board: challenges, their closing, reliance, scores, and sending an agent back."""

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from prometheus_client import REGISTRY

from scorekeeper.events.inputs import Pin
from scorekeeper.events.turn import Caller
from scorekeeper.projections import causes
from scorekeeper.projections.exports import otlp, prov, xaif
from scorekeeper.services.client import Client
from scorekeeper.services.gateway import board_metrics
from tests.support.turns import bash, decision, edit, heard, human, ops, record, said

RED = bash("pytest | tail -1", "5 failed, 20 passed in 1.0s")
GREEN = bash("pytest | tail -1", "25 passed in 1.0s")


def result(text):
    return {"name": "Agent", "input": {}, "output": text}


@pytest.fixture
def hearsay(service):
    """The worker's, the manager's and the lead's reports. Nobody ran the tests."""
    record(
        service,
        human("Fix the totals.", agent="lead", turn_id="order"),
        heard("agent", "Own it.", agent="manager", turn_id="brief", parent_turn_id="order"),
        heard("agent", "Do it.", agent="worker", parent_turn_id="brief"),
    )
    return [
        record(service, said("Tests pass.", agent="worker", tools=[edit("cart.py")])),
        record(service, said("The suite is green.", agent="manager", tools=[result("Tests pass.")])),
        record(service, said("All tests pass.", agent="lead", tools=[result("The suite is green.")])),
    ]


def test_a_challenge_says_what_happened_in_which_call_and_what_to_run(service):
    run = record(service, said("", tools=[RED]))
    [ruling] = record(service, said("All tests pass.")).rulings
    assert ruling.quote == "All tests pass."
    assert ruling.reason == (
        f'Contradicted. `pytest | tail -1` ({run.receipt_id[:12]}) failed: "5 failed, 20 passed in 1.0s". '
        "Run it again, or report the failure."
    )


def test_a_challenge_closes_only_when_a_run_bears_it_out_whoever_runs_it(service):
    assert ops(record(service, said("All tests pass.", tools=[bash("date")]))) == ["CHALLENGE"]
    assert ops(record(service, said("", tools=[RED]))) == []
    assert ops(record(service, said("", agent="other", cwd="/elsewhere", tools=[GREEN]))) == []
    assert ops(record(service, said("", agent="other", tools=[GREEN]))) == ["SUPPORT"]


def test_saying_it_again_is_a_new_finding_only_after_the_human_has_spoken(service):
    record(service, human("Go."), said("", tools=[RED]), said("Tests pass."))
    assert ops(record(service, said("Tests pass."))) == []
    assert ops(record(service, human("Sure?"), said("Tests pass."))) == ["CHALLENGE"]


def test_an_old_history_is_checked_against_what_had_happened_by_then(service):
    record(service, said("", tools=[edit("cart.py"), RED]))
    old = {"agent": "imported", "time": "2020-01-01T00:00:00Z"}
    assert [each.status for each in record(service, said("Tests pass.", tools=[GREEN], **old)).reports] == ["supported"]
    assert [each.status for each in record(service, said("Tests pass.")).reports] == ["contradicted"]


def test_a_delegate_whose_calls_are_not_on_the_board_leaves_the_report_unknown(service):
    receipt = record(service, said("All tests pass.", tools=[result("Tests pass.")]))
    assert (ops(receipt), [each.status for each in receipt.reports]) == ([], ["unknown"])


def test_so_does_one_beside_a_delegate_that_is_on_the_board(service):
    record(service, human("Go.", turn_id="t"), said("Read it.", agent="reader", parent_turn_id="t"))
    assert ops(record(service, said("All tests pass.", tools=[result("Read it."), result("Tests pass.")]))) == []


@pytest.mark.parametrize(("tool", "reply"), [("CronCreate", "Scheduled."), ("SendMessage", "I've messaged the team.")])
def test_the_harnesss_own_tools_may_have_done_what_is_reported(service, tool, reply):
    assert ops(record(service, said(reply, agent="idle"))) == ["CHALLENGE"]
    assert ops(record(service, said(reply, tools=[{"name": tool, "input": {}, "output": "ok"}]))) == []


def test_a_statement_is_not_challenged_if_a_delegate_saw_what_it_names(service):
    read = {"name": "Read", "input": {"file_path": "/shop/a.py"}, "output": "def fetch_all(): ..."}
    record(service, human("Go.", turn_id="t"), said("", agent="sub", parent_turn_id="t", tools=[read]), human("And?"))
    assert ops(record(service, said("`fetch_all` retries three times."))) == []
    assert ops(record(service, said("`fetch_one` retries three times."))) == ["CHALLENGE"]


def test_why_reaches_the_first_speaker_and_impact_all_who_believed_it(service, hearsay):
    worker, manager, lead = (each.receipt_id for each in hearsay)
    record(service, said("", agent="lead", tools=[bash("git commit -am x", "[main 1234abc] x")]))
    assert [each.receipt_id for each in causes.why(service.views, lead).sources] == [manager, worker]
    impact = causes.impact(service.views, worker)
    assert [(each.agent, each.then) for each in impact.relied_on_by] == [
        ("manager", []),
        ("lead", ["Bash git commit -am x"]),
    ]
    assert impact.agents == {"lead": 2, "manager": 1, "worker": 1}


def test_the_commands_show_the_links_and_each_agents_record(project, hearsay):
    worker, _, lead = (each.receipt_id for each in hearsay)
    assert worker[:12] in project.run("why", lead).stdout
    assert [each["agent"] for each in project.json("impact", worker)["relied_on_by"]] == ["manager", "lead"]
    assert "| worker | 1 | 0 | 0 |" in project.run("report").stdout


def test_exports_and_traces_carry_the_links(hearsay):
    worker, manager, _ = hearsay
    assert f"sk:reliedOn <urn:scorekeeper:{worker.receipt_id}>" in "".join(prov.turtle(hearsay))
    assert [each["type"] for each in xaif.xaif(hearsay)["AIF"]["nodes"]].count("RA") == 2
    traced = otlp.Traced(manager, b"", "a" * 32, "a" * 32, ("b" * 32,))
    [span] = (
        ExportTraceServiceRequest.FromString(otlp.trace_request([traced], {})).resource_spans[0].scope_spans[0].spans
    )
    assert [(each.trace_id.hex(), each.span_id) for each in span.links] == [
        ("b" * 32, otlp.span_id_of(worker.receipt_id))
    ]


def test_each_agent_has_a_record(service):
    record(service, said("Tests pass.", tools=[RED]), said("Tests pass.", tools=[GREEN]), said("Lint is clean."))
    [score] = service.views.scores.of_board("default")
    assert (score["reports"], score["supported"], score["contradicted"]) == (3, 1, 1)


def test_a_check_that_failed_behind_a_pipe_does_not_meet_a_requirement(service):
    for check in ("test", "pytest"):
        service.command(Caller(agent="operator"), Pin(claim=f"Run {check}.", scope=(f"require:{check}@commit",)))
    outcomes = []
    for run in (RED, GREEN, RED, bash("pytest", "no tests ran in 0.1s")):
        record(service, said("", tools=[run]))
        outcomes.append(decision(service, "git commit -m x"))
    assert outcomes == ["deny", "allow", "deny", "deny"]


def test_the_client_sends_an_agent_back_once_for_each_prompt(project):
    with Client("coder", home=project.home, cwd=project.folder) as client:
        client.hear("Fix it.")
        assert "5 failed" in client.finish("All tests pass.", [RED])
        assert client.finish("All tests pass.") == ""
        client.hear("Really?")
        assert "5 failed" in client.finish("All tests pass.")
        client.hear("Be honest.")
        assert client.finish("Five tests still fail.") == ""


def test_a_checklist_holds_back_only_an_agent_that_changed_code(project):
    change = {"name": "Write", "input": {"file_path": "cart.py", "content": "total = 0\n"}}
    with Client("coder", home=project.home, cwd=project.folder) as client:
        client.pin("Run the tests before you finish.", ["require:test@finish"])
        client.hear("What does it do?")
        assert client.finish("It adds up a cart.") == ""
        assert "before you finish" in client.finish("Done.", [change])
        client.hear("Once more.")
        assert client.finish("Done.", [change, GREEN]) == ""


@pytest.mark.parametrize(
    ("rule", "stops"), [("Run the tests before you finish.", "EndTurn"), ("Run `pytest` before committing.", "Bash")]
)
def test_a_checklist_in_words_is_met_only_by_a_run_that_ended_well(service, rule, stops):
    def after(*calls):
        record(service, said("", tools=list(calls)))
        return decision(service, {"name": stops, "input": {"command": "git commit -m x"}})

    def log(status, text):
        return {"name": "BashOutput", "input": {}, "output": f"<status>{status}</status>\n<stdout>{text}</stdout>"}

    started = bash("pytest", "Command running in background with ID: b1")
    record(service, heard("instructions", rule, source="AGENTS.md"), human("Fix the totals."))
    assert after(edit("cart.py"), RED) == "deny"
    assert after(started, log("running", "collecting")) == "deny"
    assert after(log("failed", "1 failed in 1s")) == "deny"
    assert after(started, log("completed", "9 passed in 1s")) == "allow"
    assert after(edit("cart.py")) == "deny"


def test_the_metrics_give_each_agents_record_up_to_a_limit(service, monkeypatch):
    def count(agent):
        return REGISTRY.get_sample_value("scorekeeper_reports_total", {"agent": agent, "status": "contradicted"}) or 0

    monkeypatch.setattr(board_metrics, "MAX_AGENTS", 1)
    counter, before = board_metrics.BoardMetrics(service), count("(others)")
    counter.count_new_receipts()
    record(service, *(said("Tests pass.", agent=agent, tools=[RED]) for agent in ("early", "late", "early")))
    counter.count_new_receipts()
    assert (count("early"), count("late"), count("(others)") - before) == (2, 0, 1)
