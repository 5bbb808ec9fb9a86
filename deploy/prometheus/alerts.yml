# docs/export.md has each alert's remedy. Every gateway reports the whole fleet, so they are joined with max.
groups:
  - name: scorekeeper
    rules:
      - alert: ScorekeeperConflictOpen
        expr: max(scorekeeper_open_conflicts) > 0
        labels: {severity: warning}
        annotations: {summary: "An agent has gone against a commitment, and nobody has settled it."}
      - alert: ScorekeeperBoardHalted
        expr: max(scorekeeper_halted_boards) > 0
        labels: {severity: critical}
        annotations: {summary: "A board's receipts have forked or been forged."}
      - alert: ScorekeeperUnhealthy
        expr: scorekeeper_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: "Inputs are not getting receipts, so the gate at {{ $labels.instance }} may lack rules."}
      - alert: ScorekeeperProblems
        expr: max(increase(scorekeeper_problems_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "Some input was not read or judged in full."}
      - alert: ScorekeeperFallingBehind
        expr: max by (stage) (scorekeeper_lag_records) > 1000
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Records are piling up before the {{ $labels.stage }}."}
      - alert: ScorekeeperWorkerStalled
        expr: time() - scorekeeper_worker_progress_timestamp_seconds > 180
        labels: {severity: critical}
        annotations: {summary: "The {{ $labels.worker }} is up, but making no progress."}
      - alert: ScorekeeperDown
        expr: up{job="scorekeeper"} == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "{{ $labels.instance }} does not answer."}
      - alert: ScorekeeperDeadLetters
        expr: max(scorekeeper_dead_letters) > 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Some input was not accepted."}
      - alert: ScorekeeperAskWaiting
        expr: max(scorekeeper_oldest_ask_seconds{approver="operator"}) > 900
        labels: {severity: warning}
        annotations: {summary: "A call has waited over 15 minutes for an approver."}
      - alert: ScorekeeperBudgetLow
        expr: max by (policy, rule) (scorekeeper_budget_used_ratio{shared="true"}) >= 0.8 < 1
        labels: {severity: warning}
        annotations: {summary: "Budget {{ $labels.rule }} of policy {{ $labels.policy }} is nearly spent."}
      - alert: ScorekeeperBudgetSpent
        expr: max by (policy, rule) (scorekeeper_budget_used_ratio{shared="true"}) >= 1
        labels: {severity: critical}
        annotations: {summary: "Budget {{ $labels.rule }} of policy {{ $labels.policy }} is spent."}
      - alert: ScorekeeperReportContradicted
        expr: max(increase(scorekeeper_contradicted_reports_total[15m])) > 0
        labels: {severity: warning}
        annotations: {summary: "An agent reported something that its own tools showed to be false."}
