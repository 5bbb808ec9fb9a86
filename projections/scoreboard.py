"""The scoreboard: in sections, and as Markdown."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from scorekeeper.events.commitment import Commitment
from scorekeeper.projections.board import Board, rank, ranked
from scorekeeper.projections.text import markdown, to_the_minute

# The file is rewritten as a board changes, so its cost is bounded.
MAX_BOARDS_IN_FILE = 20
MAX_ROWS_IN_FILE = 200


def backing(commitment: Commitment) -> str:
    """Whose word it is and whom it binds, in a few words."""
    source = commitment.entitlement.source
    if commitment.policy:
        return f"policy {commitment.policy.name}"
    words = {
        "operator": "the operator",
        "human": "the human",
        "customer": "the customer",
        "instructions": commitment.entitlement.document.rpartition("/")[2].partition("#")[0] or "instructions",
        "brief": f"the brief to {commitment.agent}",
        "agent": f"agent {commitment.agent}",
    }.get(source, source)
    if commitment.inherited_from:
        return f"{'a delegator' if source in ('agent', 'brief') else words}, on board {commitment.inherited_from}"
    if commitment.adopted_from not in (None, source):
        speaker = f"agent {commitment.agent}" if commitment.adopted_from == "agent" else commitment.adopted_from
        return f"{speaker}, kept by {commitment.settled.by if commitment.settled and commitment.live else words}"
    if commitment.challenged:
        return f"{words}, unbacked"
    if commitment.kind == "assumption":
        return f"{words}, assumed"
    if commitment.reach == "lineage" and source in ("operator", "human", "instructions", "customer"):
        return f"{words}, to {commitment.agent}"
    return words


def source_of(commitment: Commitment) -> str:
    """Where a person can look it up: `docs/rules.md:12` for an instruction file, and otherwise whose word it is."""
    document = commitment.entitlement.document
    if commitment.entitlement.source != "instructions" or not document or document.startswith("#"):
        return backing(commitment)
    return f"{document}:{commitment.line_number}" if commitment.line_number else document


def doubt_of(commitment: Commitment) -> str:
    """Why a rule asks and does not refuse."""
    if commitment.policy:
        return "the policy leaves this call to a person"
    by_source = {
        "instructions": "it was read from an instruction file, and nobody has confirmed that we read it rightly",
        **dict.fromkeys(("human", "customer"), "it was read from a prompt that may mean something else"),
    }
    return commitment.doubt or by_source.get(commitment.entitlement.source, "it was read from an agent's words")


def grouped(commitments: Iterable[Commitment]) -> dict[str, list[Commitment]]:
    """The non-empty parts of a board, most pressing first. A challenger follows what it challenges."""
    parts: dict[str, list[Commitment]] = {"Conflicts": [], "In force": [], "Unbacked claims": [], "Ended": []}
    for each in commitments:
        live_part = "Conflicts" if each.status == "conflicted" else "Unbacked claims" if each.challenged else "In force"
        parts[live_part if each.live else "Ended"].append(each)
    parts["Conflicts"].sort(key=lambda each: (*each.conflicts_with[:1], each.id))
    parts["In force"].sort(key=rank)
    return {title: rows for title, rows in parts.items() if rows}


def _most_important(board: Board, limit: int) -> Iterable[Commitment]:
    contested = board.find(["contested"], limit=limit)
    challengers = board.find([f"against:{each.id}" for each in contested], limit=limit)
    return {each.id: each for each in (*contested, *challengers, *ranked(board, limit), *board.ended(limit))}.values()


def status_of(commitment: Commitment) -> str:
    """Its status, with the other side where there is one, and who settled it."""
    settled = commitment.settled
    return _status(commitment) + (f" ({settled.by}, {to_the_minute(settled.at)})" if settled else "")


def _status(commitment: Commitment) -> str:
    if commitment.conflicts_with and commitment.live:
        return f"challenges {', '.join(commitment.conflicts_with)}"
    if commitment.superseded_by:
        return f"{commitment.status} by {commitment.superseded_by}"
    return "binds, contested" if commitment.status == "conflicted" else commitment.status


def as_markdown(boards: Sequence[Board], scores_of: Callable[[str], Sequence[Mapping[str, Any]]]) -> str:
    lines = ["# Scoreboard", "", "Generated from the signed receipts. Editing this file changes nothing."]
    for board in boards[:MAX_BOARDS_IN_FILE]:
        lines += ["", f"## {markdown(board.name)}"]
        lines += markdown_sections(shown := list(_most_important(board, MAX_ROWS_IN_FILE)))
        if (left_out := board.count(live=True) + board.count(live=False) - len(shown)) > 0:
            lines += ["", f"`scorekeeper board --json` has {left_out} more."]
        lines += _reports_section(records_of(scores_of(board.name)))
    if len(boards) > MAX_BOARDS_IN_FILE:
        lines += ["", f"`scorekeeper boards` lists {len(boards) - MAX_BOARDS_IN_FILE} more boards."]
    return "\n".join(lines) + "\n"


def records_of(scores: Iterable[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """For each agent that has made a report: how many, and how they stood."""
    columns = ("agent", "reports", "supported", "contradicted")
    return [{name: each[name] for name in columns} for each in scores if each.get("reports")]


def _reports_section(records: Sequence[Mapping[str, Any]]) -> list[str]:
    rows = [f"| {' | '.join(markdown(str(cell)) for cell in each.values())} |" for each in records[:MAX_ROWS_IN_FILE]]
    more = ["", f"{len(records) - len(rows)} more agents are left out."] if len(records) > len(rows) else []
    head = ["", "### Reports", "", "| Agent | Made | Supported | Contradicted |", "| --- | --- | --- | --- |"]
    return [*head, *rows, *more] if rows else []


def markdown_sections(commitments: Iterable[Commitment]) -> list[str]:
    head = ["| Commitment | Backed by | Scope | Standing | Status | Id |", "| --- | --- | --- | --- | --- | --- |"]
    return [
        line
        for title, rows in grouped(commitments).items()
        for line in ("", f"### {title}", "", *head, *map(_row, rows))
    ]


def _row(each: Commitment) -> str:
    cells = (each.claim, backing(each), ", ".join(each.scope), each.standing, status_of(each), each.id)
    return f"| {' | '.join(map(markdown, cells))} |"
