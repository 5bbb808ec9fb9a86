"""Many calls at once, through two gateways, on both runtimes."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from http.client import HTTPException

import pytest

from tests.support.processes import eventually

CALLS, COVERED = 200, 50


@contextmanager
def two_gateways(runtime, board, tmp_path, *rules):
    """On Kafka they share nothing but the broker."""
    homes = [{"HOME": tmp_path / name} if runtime.settings().kafka else {} for name in "ab"]
    gateways = [runtime.serve(GATE_SECONDS=80, **each) for each in homes]
    try:
        gateways[0](f"/v1/policies/{board}", {"boards": f"{board}-*", "rules": rules}, method="PUT")
        eventually(lambda: gateways[1].answers(f"/v1/policies/{board}"))
        yield gateways
    finally:
        for each in gateways:
            each.process.kill()


def ask(gateway, board, tool, agent="main", **arguments):
    try:
        return gateway(f"/v1/boards/{board}/gate", {"agent": agent, "tool": {"name": tool, "input": arguments}})
    except (OSError, HTTPException):
        return {"decision": "no answer"}


def race(gateways, board, on_first_pass=lambda: None):
    decisions = Counter()
    with ThreadPoolExecutor(CALLS) as pool:
        calls = [
            pool.submit(ask, gateways[n % 2], f"{board}-{n % 7}", "buy", f"agent-{n % 11}", order=n, price=20)
            for n in range(CALLS)
        ]
        for each in as_completed(calls):
            decisions[decision := each.result()["decision"]] += 1
            if decision == "allow" and decisions[decision] == 1:
                on_first_pass()
    return decisions


BUDGET = {"id": "spend", "tool": "buy", "budget": {"amount": "args.price", "limit": 20 * COVERED, "per": "day"}}


def test_exactly_as_many_calls_pass_as_the_budget_covers(runtime, board, tmp_path):
    with two_gateways(runtime, board, tmp_path, BUDGET) as gateways:
        assert race(gateways, board) == {"allow": COVERED, "deny": CALLS - COVERED}


@pytest.mark.slow
def test_no_more_pass_if_a_gateway_is_killed_midway(runtime, board, tmp_path):
    with two_gateways(runtime, board, tmp_path, BUDGET) as gateways:
        first = race(gateways, board, gateways[0].process.kill)
        second = race([gateways[1]] * 2, board)
        assert first["no answer"] > 0
        assert 0 < first["allow"] + second["allow"] <= COVERED
        assert set(first + second) == {"allow", "deny", "no answer"}


def test_one_approval_and_one_yes_each_let_one_call_pass_and_the_losers_shares_go_back(runtime, board, tmp_path):
    rules = [{"id": each, "tool": each, "then": each} for each in ("ask", "confirm")]
    with two_gateways(runtime, board, tmp_path, *rules, {"id": "all", "budget": {"limit": 40}}) as gateways:
        name, first = f"{board}-1", gateways[0]
        first(f"/v1/approvals/{ask(first, name, 'ask')['approval_id']}", {"approve": True})
        talk = [{"reply": "Shall I?"}, {"prompt": {"from": "customer", "text": "Yes."}}]
        first("/v1/turns?wait=true", [{"board": name, "agent": "main", **each} for each in talk])
        with ThreadPoolExecutor(20) as pool:
            for tool in ("ask", "confirm"):
                answers = pool.map(lambda gateway, tool=tool: ask(gateway, name, tool), gateways * 10)
                assert Counter(each["decision"] for each in answers) == {"allow": 1, "deny": 19}
        assert [ask(first, name, "other")["decision"] for _ in range(39)] == ["allow"] * 38 + ["deny"]
