"""Asks, budgets and contradicted reports, from the gateway's metrics to the alerts."""

import json
import subprocess

import pytest
from prometheus_client import REGISTRY

from scorekeeper.services.gateway import board_metrics
from tests.operator_policy.kit import apply, call, gate, operate
from tests.support.processes import ROOT, need
from tests.support.turns import bash, record, said


def value(name, **labels):
    return REGISTRY.get_sample_value(f"scorekeeper_{name}", labels)


def counts():
    asks = [value("asks_total", outcome=each) for each in ("asked", "approved", "declined")]
    return [*asks, value("contradicted_reports_total")]


def test_the_metrics_follow_asks_budgets_and_reports(service, monkeypatch):
    monkeypatch.setattr(board_metrics, "_SLOW_GAUGE_SECONDS", 0)
    (metrics := board_metrics.BoardMetrics(service)).count_new_receipts()
    before = counts()
    daily = {"id": "daily", "tool": "tip", "budget": {"amount": "args.amount", "limit": 100, "per": "day"}}
    apply(
        service,
        {"tool": "refund", "then": "ask"},
        daily,
        {"id": "each", "tool": "tip", "budget": {"by": "args.to", "limit": 4}},
    )
    asks = [gate(service, call("refund", amount=each)).approval_id for each in (1, 1, 2, 3)]
    operate(service, "answer_ask", {"approve": True}, id=asks[0])
    operate(service, "answer_ask", {"approve": False}, id=asks[2])
    for to in "aab":
        gate(service, call("tip", amount=30, to=to))
    record(service, said("All tests pass.", tools=[bash("pytest", "1 failed, 2 passed in 0.1s", failed=True)]))
    metrics.count_new_receipts()
    metrics.measure()
    assert [now - was for now, was in zip(counts(), before, strict=True)] == [3, 1, 1, 1]
    assert [value("asks_waiting", approver=each) for each in ("operator", "user")] == [1, 0]
    assert value("oldest_ask_seconds", approver="operator") > value("oldest_ask_seconds", approver="user") == 0
    assert value("budget_used_ratio", policy="shop", rule="daily", shared="true") == 0.9
    assert value("budget_used_ratio", policy="shop", rule="each", shared="false") == 0.5
    operate(service, "remove_policy", name="shop")
    metrics.measure()
    assert value("budget_used_ratio", policy="shop", rule="daily", shared="true") is None
    assert value("asks_waiting", approver="operator") == 0


@pytest.mark.integration
def test_each_alert_fires_when_it_should_and_only_then(tmp_path):
    need("promtool")
    series = {
        'scorekeeper_oldest_ask_seconds{approver="operator"}': "0 840 960 0 0 0 0",
        'scorekeeper_oldest_ask_seconds{approver="user"}': "5000+60x6",
        'scorekeeper_budget_used_ratio{policy="p",rule="all",shared="true"}': "0 0.79 0.79 0.8 1 0.2 0.2",
        'scorekeeper_budget_used_ratio{policy="p",rule="each",shared="false"}': "1x6",
        "scorekeeper_contradicted_reports_total": "2 2 2 2 2 0 1",
    }
    firing = {1: None, 2: "AskWaiting", 3: "BudgetLow", 4: "BudgetSpent", 5: None, 6: "ReportContradicted"}
    checks = [
        {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="Scorekeeper{alert}"}}', "value": 1}] if alert else [],
        }
        for minute, alert in firing.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
    rules = str(ROOT / "deploy/prometheus/alerts.yml")
    (path := tmp_path / "alerts.json").write_text(json.dumps({"rule_files": [rules], "tests": [case]}))
    subprocess.run(["promtool", "test", "rules", path], check=True)
