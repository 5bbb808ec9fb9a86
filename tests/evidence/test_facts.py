"""Tool calls and their results, as facts."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.facts.formats import formats, results_in
from scorekeeper.services.evidence.reports import clauses_of, read_reports
from tests.support.turns import bash, edit, record, said

RECORDED = [json.loads(line) for line in Path(__file__).with_name("outputs.jsonl").read_text().splitlines()]
"""What pytest, unittest, ruff, mypy, go, cargo, node, jest, vitest, mocha, eslint, tsc, make, git and Maven printed."""


def facts(service, call, *kinds):
    return [each for each in record(service, said("", tools=[call])).calls[0].facts if each.kind in kinds]


@pytest.mark.parametrize("run", RECORDED, ids=lambda run: run["command"])
def test_real_output_gives_the_real_result(run, service):
    found = facts(service, bash(run["command"], run["output"], run["failed"]), "check", "act")
    outcomes = {
        each.name: "empty" if each.counts.get("passed") == 0 and each.outcome == "passed" else each.outcome
        for each in found
    }
    assert {name: outcomes.get(name) for name in run["expect"]} == run["expect"]


@pytest.mark.parametrize(
    ("line", "counts"),
    [
        ("[api:test] 2 failed, 88 passed, 1 warning in 6.02s", {"failed": 2, "passed": 88, "warnings": 1}),
        ("web:test:  Tests  1 failed | 30 passed (31)", {"failed": 1, "passed": 30}),
        ("\x1b[32m41 examples, 1 failure, 2 pending\x1b[0m\r", {"failed": 1, "passed": 38, "skipped": 2}),
        ("12 runs, 30 assertions, 0 failures, 1 errors, 0 skips", {"failed": 1, "passed": 11}),
        ("Tests: 30, Assertions: 71, Failures: 1.", {"failed": 1, "passed": 29}),
        ("OK (30 tests, 71 assertions)", {"passed": 30}),
        ("Passed!  - Failed:     0, Passed:    61, Skipped:     2, Total:    63", {"passed": 61, "skipped": 2}),
        ("88 tests completed, 2 failed", {"failed": 2, "passed": 86}),
        ("[info] Tests: succeeded 9, failed 1, canceled 0, ignored 0, pending 0", {"failed": 1, "passed": 9}),
        ("2 doctests, 8 tests, 0 failures", {"passed": 10}),
    ],
)
def test_a_summary_gives_its_counts(line, counts):
    assert [each.counts for each in results_in(line, ["test"], Budget(1000))] == [counts]


def test_a_file_that_quotes_a_result_is_not_a_run(service):
    assert facts(service, bash("cat README.md", "12 passed in 1s"), "check") == []


@pytest.mark.parametrize(
    ("command", "targets"),
    [
        ("pytest -n 4 --timeout 30 tests/", ()),
        ("pytest -k login", ("login",)),
        ("go test -race ./...", ()),
        ("go test ./cart -run TestTotal", ("./cart", "TestTotal")),
        ("cargo test totals", ("totals",)),
        ("mvn test -Dtest=CartTest", ("CartTest",)),
    ],
)
def test_a_run_knows_what_it_was_limited_to(command, targets, service):
    [run] = [each for each in facts(service, bash(command), "check") if each.name == "test"]
    assert (run.targets, run.partial) == (targets, bool(targets))


@pytest.mark.parametrize(
    ("call", "detail"),
    [
        (edit("cart.py", "qty * price", "qty * cost"), "code"),
        (edit("cart.py", "x = 1  # recieve", "x = 1  # receive"), "other"),
        (edit("cart.go", "package a", "//go:build linux\npackage a"), "code"),
        (edit("docs/cart.md"), "other"),
        (edit("package.json"), "code"),
    ],
)
def test_only_a_change_to_code_is_one(call, detail, service):
    assert [each.detail for each in facts(service, call, "change")] == [detail]


def test_a_receipt_keeps_a_business_call_but_not_its_output(service):
    call = {
        "name": "refund",
        "input": {"order": "A1", "note": "n" * 3000},
        "output": {"id": "re_77", "log": "x" * 9000},
    }
    receipt = record(service, said("", tools=[call]))
    [kept] = receipt.calls
    assert kept.arguments["order"] == "A1"
    assert kept.arguments["note"].endswith("[cut: 1000 characters]")
    assert [(each.outcome, each.values) for each in kept.facts] == [("passed", ("re_77",))]
    assert "x" * 200 not in receipt.model_dump_json()


def test_a_receipt_does_not_grow_with_its_session(service):
    def turn(number):
        return said("All tests pass.", tools=[edit(f"m{number}.py"), bash("pytest", "9 passed in 1s")])

    early = record(service, *map(turn, range(100, 103)))
    late = record(service, *map(turn, range(103, 500)))
    assert len(late.model_dump_json()) <= len(early.model_dump_json()) + 20


WORDS = "all the tests lint pass passes green not and , : ` ( 12 / no errors i've pushed refunded in it ✓ \n - |".split(
    " "
)


@given(st.lists(st.lists(st.sampled_from(WORDS), max_size=12).map(" ".join), min_size=30, max_size=30))
def test_any_words_can_be_read(sentences):
    for text in sentences:
        assert all(each.quote for each in read_reports(text, clauses_of(text, Budget(10_000))))
        assert all(each.tool in formats() for each in results_in(text, ["test", "lint"], Budget(1000)))
