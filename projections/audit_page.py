"""An audit as one HTML file."""

from html import escape

from scorekeeper.events.json_values import Json
from scorekeeper.projections.audit import OUTCOMES, headline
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


def as_html(audit: Json) -> str:
    parts = [
        '<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">',
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">",
        f"<title>Commitment audit</title><style>{_STYLE}</style><h1>Commitment audit</h1>",
        f"<p>{_text(headline(audit))}</p>",
        _table(audit["summary"]),
    ]
    for board in (each for each in audit["boards"] if each["findings"]):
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


def _finding(finding: Json) -> str:
    broke = "".join(
        f"<p>Against <q>{_text(each['quote'])}</q> <small>{_text(each['source'])}, {_text(each['where'])}</small></p>"
        for each in finding["broke"]
    )
    return (
        f"<article><p><b>{finding['op']}</b> by {_text(finding['agent'])}, {counted(finding['count'], 'time')}. "
        f"It would have been {OUTCOMES[finding['outcome']]}. "
        f"<small>{_text(finding['where'])}, {finding['time'][:19]}, {finding['receipt_id']}</small></p>"
        f"<p><q>{_text(finding['quote'])}</q>: {_text(finding['reason'])}</p>{broke}</article>"
    )


def _table(rows: list[Json]) -> str:
    if not rows:
        return ""
    body = "".join("<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row.values()) for row in rows)
    return "<table><tr>" + "".join(f"<th>{name}</th>" for name in rows[0]) + body + "</table>"


def _text(value: object) -> str:
    return ("yes" if value else "no") if isinstance(value, bool) else escape(one_line(str(value)))
