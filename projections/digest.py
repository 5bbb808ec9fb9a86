"""What an agent is told about its board: at its start, after compaction, and on delegation."""

from collections.abc import Sequence

from scorekeeper.events.commitment import Actor, Commitment
from scorekeeper.projections.board import Board, rank, ranked
from scorekeeper.projections.policies import coming_changes
from scorekeeper.projections.scoreboard import backing
from scorekeeper.projections.text import one_line

# With these, a digest stays under 50 lines and under the 10,000 characters that a hook may inject.
MAX_COMMITMENTS = 42
MAX_CONFLICTED = 12
_LINE_CHARACTERS = 220


def digest(board: Board, holders: Sequence[Actor] | None = None) -> str:
    """Empty for an empty board. With `holders`, the limits that others hold are left out."""
    conflicted = _conflicts(board, holders)
    shown = {commitment.id for commitment in conflicted}
    coming = coming_changes(board)
    stored = ranked(board, MAX_COMMITMENTS + len(shown) + len(coming) + 1, holders)
    latest = ({each.id: each for each in stored} | coming).values()
    live = sorted((each for each in latest if each.live and each.id not in shown), key=rank)
    room = MAX_COMMITMENTS - len(conflicted)
    if not conflicted and not live:
        return ""
    lines = [f"Commitments on board {one_line(board.name, 80)!r}. Only the human can change or lift one."]
    if conflicted:
        lines += ["In conflict; the earlier side binds until the human settles it:", *map(_line, conflicted)]
    if live:
        lines += ["In force:", *map(_line, live[:room])]
    if len(live) > room:
        lines.append("There are more; `scorekeeper board` lists them all.")
    return "\n".join(lines)


def _conflicts(board: Board, holders: Sequence[Actor] | None) -> list[Commitment]:
    """Each incumbent and its first challenger, capped so that a noisy agent cannot fill the digest."""
    lines: dict[str, Commitment] = {}
    for incumbent in board.find(["contested"], holders, limit=MAX_CONFLICTED // 2):
        lines[incumbent.id] = incumbent
        lines |= {each.id: each for each in board.find([f"against:{incumbent.id}"], limit=1)}
    return list(lines.values())


def _line(commitment: Commitment) -> str:
    tail = f" [{commitment.id}, {one_line(backing(commitment), 70)}, {commitment.standing}]"
    lead = "  - challenger, not binding: " if commitment.conflicts_with else "- "
    return lead + one_line(commitment.claim, _LINE_CHARACTERS - len(lead) - len(tail)) + tail
