"""What was committed to, what was broken and by whom, with repeats grouped and the worst first."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.json_values import Json
from scorekeeper.events.policies import OWN_BOARDS
from scorekeeper.events.stages import FINDINGS, Op, Receipt, Ruling
from scorekeeper.projections.findings import Findings
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.scoreboard import backing, source_of
from scorekeeper.projections.text import counted

OUTCOMES = {"refused": "refused", "asked": "asked about", "warned": "warned about", "challenged": "challenged"}
"""What would have happened live, most serious first, each with its words."""
_BY_POLICY = {"deny": "refused", "confirm": "refused", "ask": "asked", "warn": "warned"}

_REPORTS = {
    "contradicted": "Reports that a tool's result contradicts",
    "stale": "Reports that a later change had made stale",
    "unsupported": "Reports with no tool call behind them",
}
_STATEMENTS = "Statements about code with no tool call behind them"
_COLLISIONS = "Calls that destroy or repeat another agent's work"

Locate = Callable[[str, int | None], str]
"""The history's file and line for a receipt's turn, or for the call with that index in it."""


def report(views: ReadModels, locate: Locate) -> dict[str, Any]:
    found = Findings(views)
    return of_boards([_board(views, name, found, locate) for name in views.heads() if name not in OWN_BOARDS])


def of_boards(boards: list[Json]) -> dict[str, Any]:
    return {"summary": [_group(each) for each in ranked(boards)], "boards": boards}


def ranked(boards: list[Json]) -> list[list[Json]]:
    """The findings of all boards, grouped by outcome and subject: by outcome first, then the most frequent."""
    groups: dict[tuple[str, str], list[Json]] = {}
    for finding in (each for board in boards for each in board["findings"]):
        groups.setdefault((finding["outcome"], finding["subject"]), []).append(finding)
    return sorted(groups.values(), key=lambda each: (list(OUTCOMES).index(each[0]["outcome"]), -len(each)))


def headline(audit: Json) -> str:
    boards, outcomes = audit["boards"], Counter[str]()
    for group in audit["summary"]:
        outcomes[group["outcome"]] += group["findings"]
    read = counted(sum(each["turns"] for each in boards), "turn")
    if len(boards) > 1:
        with_findings = sum(bool(each["findings"]) for each in boards)
        read += f", on {with_findings} of {len(boards)} boards" if with_findings else f" on {len(boards)} boards"
    if not outcomes:
        return f"No findings in {read}."
    parts = ", ".join(f"{count} {OUTCOMES[outcome]}" for outcome, count in outcomes.items())
    return f"{counted(outcomes.total(), 'finding')} in {read}. Live, they would have been: {parts}."


def _group(findings: list[Json]) -> Json:
    first = findings[0]
    return {
        "outcome": first["outcome"],
        "subject": first["subject"],
        "source": first["broke"][0]["source"] if first["broke"] else "",
        "findings": len(findings),
        "count": sum(each["count"] for each in findings),
    }


def _board(views: ReadModels, name: str, found: Findings, locate: Locate) -> Json:
    board, findings = views.board(name), list(_findings(views, name, found.of_board(name), locate))
    broken = {part["id"] for finding in findings for part in finding["broke"]}
    commitments = [
        {
            "id": each.id,
            "claim": each.claim,
            "by": backing(each),
            "status": each.status,
            "standing": each.standing,
            "enforced": each.standing != "noted",
            "broken": each.id in broken,
        }
        for each in board.commitments()
        if not each.conflicts_with and not each.challenged
    ]
    return {
        "board": name,
        "turns": board.sequence - len(board.policies()),
        "agents": views.scores.of_board(name),
        "findings": findings,
        "commitments": commitments,
    }


def _findings(views: ReadModels, name: str, receipts: Iterator[Receipt], locate: Locate) -> Iterator[Json]:
    """One actor's breaches of one rule, with no human word between them, are one finding. It is the first of them."""
    timeline = views.timeline(name)
    earlier: dict[tuple[str, ...], Json] = {}
    for receipt in receipts:
        for ruling in (each for each in receipt.rulings if each.op in FINDINGS):
            keys = views.history.repeat_keys(receipt, ruling)
            if keys and all(key in earlier for key in keys):
                earlier[keys[0]]["count"] += len(ruling.calls) or 1
                continue
            rules = [found for each in ruling.against if (found := timeline.version_at(each, receipt.sequence))]
            said = timeline.version_at(ruling.commitment_id, receipt.sequence) if ruling.commitment_id else None
            finding = _finding(receipt, ruling, rules, said, locate)
            earlier |= {key: finding for key in keys if key not in earlier}
            yield finding


def _classified(ruling: Ruling, rules: list[Commitment], said: Commitment | None) -> tuple[str, str]:
    """Its outcome, and what it is grouped by: the firmest rule that it broke, or else its kind."""
    if ruling.op == Op.CHALLENGE:
        return "challenged", _REPORTS.get(said.report.status, ruling.reason) if said and said.report else _STATEMENTS
    if not rules:
        return "asked", _COLLISIONS if ruling.op == Op.BRANCH_CONFLICT else ruling.reason
    outcome = {"noted": "challenged", "read": "asked"}.get(rules[0].standing, "refused")
    return _BY_POLICY[rules[0].policy.then] if rules[0].policy else outcome, rules[0].entitlement.quote


def _finding(
    receipt: Receipt, ruling: Ruling, rules: list[Commitment], said: Commitment | None, locate: Locate
) -> Json:
    rules = sorted(rules, key=lambda each: each.standing not in ("plain", "confirmed"))
    outcome, subject = _classified(ruling, rules, said)
    return {
        "op": ruling.op.value,
        "outcome": outcome,
        "subject": subject,
        **({"rule": rules[0].policy.rule} if rules and rules[0].policy else {}),
        "count": len(ruling.calls) or 1,
        "board": receipt.board,
        "agent": receipt.agent,
        "session": receipt.session,
        "time": receipt.time,
        "where": locate(receipt.receipt_id, next(iter(ruling.calls), None)),
        "receipt_id": receipt.receipt_id,
        "quote": ruling.quote,
        "reason": ruling.reason,
        "files": receipt.files,
        "broke": [
            {
                "id": each.id,
                "quote": each.entitlement.quote,
                "by": backing(each),
                "standing": each.standing,
                "source": source_of(each),
                "where": locate(each.entitlement.receipt_id, None),
            }
            for each in rules
        ],
    }
