"""Receipts show what an agent did with other tools."""

import pytest

from tests.operator_policy.kit import call, ran
from tests.support.turns import human, outcome, record


@pytest.fixture
def history(project, service):
    ran(service, call("mcp__shop__refund", '{"status": "declined"}', order="A-17", amount=900, password="hunter2!x"))
    ran(service, call("get_order", '{"id": "B-4"}', id="B-4"))
    record(service, human("Never call `close_account`."))
    assert outcome(service, call("close_account", account="C-9", password="hunter2!x")) == "refuse"
    return project


def test_a_receipt_shows_the_tool_its_redacted_arguments_and_its_outcome(history):
    shown = " ".join(history.run("receipts").stdout.split())
    assert 'mcp__shop__refund {"amount":900,"order":"A-17"' in shown
    assert "failed" in shown.partition("get_order")[0]
    assert 'get_order {"id":"B-4"} succeeded' in shown
    assert 'close_account {"account":"C-9"' in shown
    assert "hunter2" not in shown + history.run("receipts", "--json").stdout


@pytest.mark.parametrize(
    ("words", "sequences"),
    [
        (["--tool", "refund"], [1]),
        (["--tool", "mcp__shop__*"], [1]),
        (["--tool", "close_account"], [4]),
        (["--tool", "order"], []),
        (["--text", "a-17"], [1]),
        (["--text", "declined"], [1]),
        (["--text", "C-9"], [4]),
        (["--tool", "get_order", "--text", "900"], []),
    ],
)
def test_calls_that_ran_or_were_stopped_are_found(history, words, sequences):
    assert [each["sequence"] for each in history.receipts(*words)] == sequences
