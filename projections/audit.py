"""A report of what was committed to, what was broken, and by whom: as data, and as one HTML file."""

from html import escape
from typing import Any

from scorekeeper.events.stages import FINDINGS
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.scoreboard import backing
from scorekeeper.projections.text import counted, one_line

_STYLE = """
:root { color-scheme: light dark; --line: #8884; --bad: #d5402b }
body { font: 16px/1.5 system-ui, sans-serif; max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
td, th { text-align: left; padding: .35rem .6rem; border-bottom: 1px solid var(--line); overflow-wrap: anywhere }
article { border-left: 4px solid var(--bad); padding: .1rem 1rem; margin: 1rem 0; background: #8881 }
article b { color: var(--bad) }
small { opacity: .7 }
"""


def report(views: ReadModels) -> dict[str, Any]:
    return {"boards": [_board(views, name) for name in views.heads()]}


def _board(views: ReadModels, name: str) -> dict[str, Any]:
    board = views.board(name)
    findings: list[dict[str, Any]] = [
        {
            "op": ruling.op.value,
            "agent": receipt.agent,
            "time": receipt.time,
            "receipt_id": receipt.receipt_id,
            "quote": ruling.quote,
            "reason": ruling.reason,
            "files": receipt.files,
            "broke": [
                {"id": each.id, "quote": each.entitlement.quote, "by": backing(each)}
                for each in map(board.get, ruling.against)
                if each
            ],
        }
        for receipt in views.history.with_findings(name)
        for ruling in receipt.rulings
        if ruling.op in FINDINGS
    ]
    broken = {part["id"] for finding in findings for part in finding["broke"]}
    commitments = [
        {
            "id": each.id,
            "claim": each.claim,
            "by": backing(each),
            "status": each.status,
            "enforced": each.standing != "noted",
            "broken": each.id in broken,
        }
        for each in board.commitments()
        if not each.conflicts_with and not each.challenged
    ]
    return {
        "board": name,
        "turns": board.sequence,
        "agents": views.scores.of_board(name),
        "findings": findings,
        "commitments": commitments,
    }


def as_html(audit: dict[str, Any]) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>Commitment audit</title><style>{_STYLE}</style><h1>Commitment audit</h1>",
    ]
    for board in audit["boards"]:
        parts.append(
            f"<h2>{_text(board['board'])} <small>{counted(board['turns'], 'turn')}, "
            f"{counted(len(board['findings']), 'finding')}</small></h2>"
        )
        parts += map(_finding, board["findings"])
        parts += [
            "<h3>Agents</h3>",
            _table(board["agents"]),
            "<h3>Commitments</h3>",
            _table(board["commitments"]) or "<p>None were found.</p>",
        ]
    return "\n".join(parts) + "\n</html>\n"


def _finding(finding: dict[str, Any]) -> str:
    broke = "".join(
        f"<p>Against <q>{_text(each['quote'])}</q> <small>{_text(each['by'])}, {_text(each['id'])}</small></p>"
        for each in finding["broke"]
    )
    return (
        f"<article><p><b>{finding['op']}</b> by {_text(finding['agent'])} <small>{finding['time'][:19]}, "
        f"{finding['receipt_id']}</small></p>"
        f"<p><q>{_text(finding['quote'])}</q>: {_text(finding['reason'])}</p>{broke}</article>"
    )


def _table(rows: list[dict[str, Any]]) -> str:
    if not rows:
        return ""
    body = "".join("<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row.values()) for row in rows)
    return "<table><tr>" + "".join(f"<th>{name}</th>" for name in rows[0]) + body + "</table>"


def _text(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else escape(one_line(str(value)))
