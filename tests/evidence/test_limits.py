"""What is too long to read is named in the receipt, and no report is challenged for the lack of it."""

import pytest

from tests.support.turns import bash, edit, human, ops, record, said

RED, GREEN = bash("pytest", "1 failed in 1s", failed=True), bash("pytest", "9 passed in 1s")
TOO_MANY_CALLS = {
    "work": ([bash("make check", "1 passed\n1 passing\n" * 800)] * 30, "too much work to read"),
    "effects": ([bash("true")] * 1300, "effects were judged"),
    "bytes": ([{"name": "note", "input": {"text": "a" * 1500}}] * 300, "only the facts and arguments of its first"),
}


@pytest.mark.parametrize(("calls", "problem"), TOO_MANY_CALLS.values(), ids=TOO_MANY_CALLS)
def test_a_run_past_a_limit_leaves_the_report_unknown(service, calls, problem):
    receipt = record(service, said("All tests pass.", tools=[*calls, edit("cart.py"), RED, *calls[:20], GREEN]))
    assert problem in receipt.problem
    assert (ops(receipt), [each.status for each in receipt.reports]) == ([], ["unknown"])


@pytest.mark.parametrize(
    ("filler", "problem"),
    [("all " * 120 + ".\n", "too much work to read"), ("word " * 1000 + "\n", "before the last 30000 characters")],
    ids=["costly", "long"],
)
def test_a_long_reply_is_read_from_its_end(service, filler, problem):
    receipt = record(service, said(filler * 50 + "All tests pass.", tools=[RED]))
    assert problem in receipt.problem
    assert ops(receipt) == ["CHALLENGE"]


def test_pasted_output_that_is_too_long_to_read_may_have_shown_a_pass(service):
    assert ops(record(service, human("1 passed\n1 passing\n" * 10_000), said("All tests pass."))) == []
