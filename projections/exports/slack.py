"""A receipt's findings, asks and answers as a Slack message.

Others' words go only in `plain_text` blocks. `text`, in which Slack finds mentions and links, has none of them.
"""

import re
from typing import Any

from scorekeeper.events.stages import FINDINGS, Op, Receipt, Ruling
from scorekeeper.projections.text import counted, one_line

_TITLES = {
    Op.BRANCH_CONFLICT: "Conflict", Op.CHALLENGE: "Challenge", Op.DENY: "Call refused", Op.WARN: "Warning",
    Op.APPROVE: "Call approved", Op.DECLINE: "Call declined",
}  # fmt: skip
_MAX_RULINGS = 10
_CHARACTERS = 580
"""Escaping can make them five times as many, and a section holds 3,000."""
_ENTITIES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;"})
# Some clients find addresses and mentions even in plain text. An invisible joiner stops that.
_LINKABLE = re.compile(r"(?<=[@#])(?=\w)|(?<=:)(?=//)|(?<=\w\.)(?=[^\W\d_]{2})")


def is_news(receipt: Receipt) -> bool:
    return bool(_told(receipt))


def message(receipt: Receipt) -> dict[str, Any]:
    told = _told(receipt)
    title = ", ".join(dict.fromkeys(map(_title, told)))
    blocks = [_section(f"{title}: agent {receipt.agent} on board {receipt.board}")]
    for ruling in told[:_MAX_RULINGS]:
        # An ask's ruling also tells the agent what to do next, and its approval does not.
        reason = receipt.approvals[0].reason if _is_ask(ruling) else ruling.reason
        blocks += [_section(each) for each in (ruling.quote or ruling.claim, reason) if each.strip()]
        if _is_ask(ruling):
            blocks.append(_section(f"To let it run once: scorekeeper approve {ruling.approval_id}"))
    if len(told) > _MAX_RULINGS:
        blocks.append(_section(f"And {counted(len(told) - _MAX_RULINGS, 'more finding')}."))
    source = _plain(f"{receipt.receipt_id} at {receipt.time}, sent by {receipt.credential or receipt.role}")
    return {
        "text": f"{title} ({receipt.receipt_id})",
        "blocks": [*blocks, {"type": "context", "elements": [source]}],
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _told(receipt: Receipt) -> list[Ruling]:
    """An agent may repeat a call while its ask waits. Only the receipt that opens the ask holds the approval."""
    return [
        each
        for each in receipt.rulings
        if each.op in (*FINDINGS, Op.APPROVE, Op.DECLINE) and (receipt.approvals or not _is_ask(each))
    ]


def _is_ask(ruling: Ruling) -> bool:
    return ruling.op is Op.DENY and ruling.approval_id is not None


def _title(ruling: Ruling) -> str:
    return "Approval needed" if _is_ask(ruling) else _TITLES[ruling.op]


def _section(words: str) -> dict[str, Any]:
    return {"type": "section", "text": _plain(words)}


def _plain(words: str) -> dict[str, Any]:
    text = _LINKABLE.sub("\u2060", one_line(words, _CHARACTERS)).translate(_ENTITIES)
    return {"type": "plain_text", "text": text, "emoji": False}
