"""Drawing in the terminal. Words go in as `Text`, cleaned, so that no escape code or markup of an agent's is obeyed."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import orjson
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.errors import BadInput
from scorekeeper.events.stages import Op, Receipt, Ruling
from scorekeeper.projections.causes import Reliant
from scorekeeper.projections.scoreboard import backing, status_of
from scorekeeper.projections.text import one_line

console = Console(highlight=False, markup=False, emoji=False, width=None if sys.stdout.isatty() else 130)
errors = Console(stderr=True, highlight=False, markup=False, emoji=False, soft_wrap=True)

STYLES = {
    "ASSERT": "green",
    "SUPPORT": "green",
    "REFINE": "cyan",
    "SUPERSEDE": "cyan",
    "COEXIST": "blue",
    "RETRACT": "magenta",
    "BRANCH-CONFLICT": "bold red",
    "DENY": "bold red",
    "CHALLENGE": "yellow",
    "WARN": "yellow",
    "ALLOW": "green",
    "ASK": "yellow",
    "APPROVE": "green",
    "DECLINE": "magenta",
}
_OUTCOMES = {"passed": ("succeeded", "green"), "failed": ("failed", "red"), "running": ("pending", "yellow")}
_MAX_INDENT = 12


def is_interactive() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def text(words: object, style: str = "", width: int | None = None) -> Text:
    return Text(one_line(str(words), width), style)


def padded(label: str, style: str = "") -> Text:
    """For our own words only: it keeps their spaces, and cleans nothing."""
    return Text(label, style)


def say(*parts: str | Text, indent: int | str = 0) -> None:
    line = Text(" ").join(part if isinstance(part, Text) else text(part) for part in parts if part)
    margin = Text(indent if isinstance(indent, str) else " " * indent, "dim")
    for part in line.wrap(console, max(console.width - len(margin), 20)) if indent else [line]:
        part.rstrip()
        console.print(Text.assemble(margin, part), soft_wrap=True)


def warn(message: str) -> None:
    errors.print(text(message, "yellow"))


def print_json(document: Any) -> None:
    print_line(orjson.dumps(document))


def print_line(data: bytes) -> None:
    sys.stdout.buffer.write(data + b"\n")


def table(title: str, rows: Sequence[Mapping[str, object]]) -> None:
    if rows:
        drawn = Table(title=text(title, "bold"), title_justify="left", box=None, header_style="dim", pad_edge=False)
        for name in rows[0]:
            drawn.add_column(name, no_wrap=name == "id", overflow="fold")
        for row in rows:
            drawn.add_row(
                *(cell if isinstance(cell, Text) else text("" if cell is None else cell) for cell in row.values())
            )
        console.print(drawn, "")


def outcome(decision: str, asks: object) -> Text:
    """The gate's answer in one word."""
    word = "ASK" if asks else decision.upper()
    return text(word, STYLES[word])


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


def show_ruling(ruling: Ruling, indent: int | str = 0) -> None:
    against = (
        f"against {', '.join(ruling.against)}"
        if ruling.against and ruling.op in ("BRANCH-CONFLICT", "DENY", "WARN")
        else ""
    )
    about = " ".join(filter(None, (ruling.commitment_id, against)))
    say(
        text(ruling.op, STYLES[ruling.op]),
        text(ruling.claim or ruling.quote or ruling.reason, width=200),
        text(about, "dim"),
        indent=indent,
    )


def show_result(receipt: Mapping[str, Any], as_json: bool) -> None:
    """Print what a command did, or raise the reason why it did nothing."""
    if receipt["problem"]:
        raise BadInput(receipt["problem"])
    if as_json:
        print_json(receipt)
    for ruling in () if as_json else receipt["rulings"]:
        show_ruling(Ruling.model_validate(ruling))


def show_receipt(receipt: Receipt, lead: str = "", *, marked: bool = False) -> None:
    speaker = f"{receipt.prompt_from} → {receipt.agent}" if receipt.prompt_from else receipt.agent
    head = Text.assemble((lead, "dim"), text(receipt.receipt_id[:12], "reverse" if marked else "dim"))
    margin = "".join("│" if each in "│├" else " " for each in lead) + "  "
    say(
        head,
        text(speaker, "bold"),
        text(receipt.excerpt or f"({receipt.type})", width=90),
        text(receipt.credential and f"via {receipt.credential}", "dim"),
    )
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


def show_reliant(turns: Sequence[Reliant]) -> None:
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
