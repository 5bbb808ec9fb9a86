"""Receipts, commitments and chains of delegation, drawn in the terminal."""

from collections.abc import Iterable, Sequence

from rich.text import Text

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.projections.causes import Reliant
from scorekeeper.projections.scoreboard import backing, status_of
from scorekeeper.services.cli.terminal import say, show_ruling, table, text
from scorekeeper.services.door.stamping import local_credential

_OUTCOMES = {"passed": ("succeeded", "green"), "failed": ("failed", "red"), "running": ("pending", "yellow")}
_MAX_INDENT = 12


def commitment_row(each: Commitment) -> dict[str, object]:
    style = "dim" if not each.live else "red" if each.conflicts_with else "yellow" if each.challenged else ""
    return {
        "id": text(each.id, "dim"),
        "commitment": text(each.claim, style, 200),
        "backed by": backing(each),
        "scope": text(" ".join(each.scope), "cyan", 80),
        "standing": each.standing,
        "status": status_of(each),
    }


def show_receipt(receipt: Receipt, lead: str = "", *, marked: bool = False) -> None:
    speaker = f"{receipt.prompt_from} → {receipt.agent}" if receipt.prompt_from else receipt.agent
    head = Text.assemble((lead, "dim"), text(receipt.receipt_id[:12], "reverse" if marked else "dim"))
    margin = "".join("│" if each in "│├" else " " for each in lead) + "  "
    is_named = not receipt.excerpt or receipt.type in ("erase", "hold", "release")  # Their excerpt is a reason.
    words = receipt.token_change.name if receipt.token_change else receipt.excerpt
    said = f"({receipt.type}) {words}".rstrip() if is_named else receipt.excerpt
    via = "" if receipt.credential in ("", local_credential()) else f"via {receipt.credential}"
    say(head, text(speaker, "bold"), text(said, width=90), text(via, "dim"))
    for call in receipt.calls:
        if call.outcome:
            say(text(call.shown, "cyan"), text(*_OUTCOMES.get(call.outcome, ("outcome unknown", "dim"))), indent=margin)
    for ruling in receipt.rulings:
        if ruling.op in (Op.DENY, Op.WARN) and ruling.quote:
            say(text(ruling.quote, "cyan"), indent=margin)
        show_ruling(ruling, indent=margin)
    if receipt.problem:
        say(text(receipt.problem, "yellow"), indent=margin)


def show_sources(sources: Sequence[Receipt]) -> None:
    if sources:
        say(text("It relied on", "bold"))
    for receipt in sources:
        show_receipt(receipt, "← ")
        for call in receipt.calls:
            for fact in (each for each in call.facts if each.kind in ("check", "act", "call")):
                say(
                    text(call.summary, "cyan", 80),
                    text(f"{fact.name} {fact.outcome}"),
                    text(fact.quote, "dim"),
                    indent=4,
                )


def show_relied_on_by(turns: Sequence[Reliant]) -> None:
    rows = [
        {
            "id": each.receipt_id[:12],
            "agent": each.agent,
            "said": text(each.excerpt, width=60),
            "then": "; ".join(each.then),
        }
        for each in turns
    ]
    table("Relied on by", rows)


def show_tree(receipts: Iterable[Receipt], marked: str = "") -> None:
    """An actor's own turns stay in one column, and each delegation steps to the right."""
    listed = {each.receipt_id: each for each in receipts}
    children: dict[str | None, list[Receipt]] = {}
    for index, each in enumerate(listed.values()):
        parent = each.parent_receipt_id if index and each.parent_receipt_id in listed else None
        children.setdefault(parent, []).append(each)
    pending = [(each, 0, False) for each in reversed(children.get(None, []))]
    while pending:
        receipt, depth, steps_in = pending.pop()
        columns = ["│  "] * min(depth, _MAX_INDENT)
        lead = "".join([*columns[1:], "├─ "] if steps_in else columns)
        show_receipt(receipt, lead, marked=receipt.receipt_id == marked)
        below = children.get(receipt.receipt_id, [])
        for each in sorted(below, key=lambda each: (each.actor == receipt.actor, each.sequence), reverse=True):
            is_another = each.actor != receipt.actor
            pending.append((each, depth + 1 if is_another else depth, is_another))
