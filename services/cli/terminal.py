"""Drawing in the terminal. Words go in as `Text`, cleaned, so that no escape code or markup of an agent's is obeyed."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

import orjson
from rich.console import Console
from rich.table import Table
from rich.text import Text

from scorekeeper.events.errors import BadInput
from scorekeeper.events.stages import Ruling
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
