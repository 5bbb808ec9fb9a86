"""Tells a speaker's own rows from what they pasted, quoted or forwarded."""

import re
from collections.abc import Container, Iterator, Sequence

from scorekeeper.services.evidence.patterns import Pattern, PatternSet

_FORWARDED = re.compile(
    r"(?i)\s*(-+\s*(forwarded|original) message|begin forwarded|from:\s.+|on .{5,80} wrote:\s*$|(subject|body):\s)"
)
_GREETING = re.compile(r"(Hi|Hello|Dear|Hey) [\w ]{2,20},\s*$")
_LOG = re.compile(
    r"\s*([>│⎿❯⏺]|\$ |at \S+ ?\(|File \"|Traceback|\[?\d{4}-\d\d-\d\d[ T]\d|\[?\d\d:\d\d|\{\"|(---|===) [A-Z]+"
    r"|\[?(ERROR|WARN|WARNING|INFO|DEBUG|FATAL|FAIL|FAILED)\]?[\s:]"
    r"|[\w.]*(Error|Exception|Warning)\b[^:\n]{0,20}:|(error|warning|fatal|hint|remote|panic)(\[\w+\])?:"
    r"|npm (ERR|WARN|warn|error)|\S+:\d+(:\d+)?:|// |<\w+> )"
)
_INTRODUCES = Pattern(
    r"(?i)\b(says?|said|wrote|writes|commented|replied|suggested|sent|posted|pasted?|pasting|forwarded|forwarding"
    r"|e-?mail|ticket|issue|thread|slack|message|comments?|readme|article|post|logs?|output|error|transcript|draft"
    r"|(getting|got|found) this|this from|suggestion|feedback|(from|in) (the|a) (\w+ )?review|notes from|summari[sz]e"
    r"|translate|proofread)\b[^:]{0,60}:\s*$"
)
_ANNOUNCES = Pattern(
    r"(?i)\b(past(e|ed|ing)|forward(ed|ing)|e-?mail|ticket|thread|message|comment)\b.{0,40}\bbelow\b|^past(ed|ing)\b"
    r"|\w (says|said|wrote|reads)\s*$"
)
_ANNOUNCEMENTS = PatternSet(_ANNOUNCES)
_TAGGED = re.compile(
    r"\s*<(/?)(?:!--|(document|email|ticket|log|output|pasted\w*|example|quote|file\w*|issue\w*|pr_description)\b)"
)


def own_rows(rows: Sequence[str], code: Container[int], *, authored: bool) -> Iterator[bool]:
    """`code` holds the numbers of the rows in code blocks. An `authored` text quotes only in a block or a tag."""
    quoted = tagged = forwarded = introduced = False
    # After something pasted, people go on in their own words in a last paragraph.
    breaks = (index for index, row in enumerate(rows[:-1]) if not row.strip() and rows[index + 1].strip())
    last_break, pasted_rows = max(breaks, default=-1), 0
    for index, row in enumerate(rows):
        quotes, tag = row.lstrip().startswith('"""'), None if index in code else _TAGGED.match(row)
        marked = bool(index in code or quotes or tag or quoted or tagged or (not authored and _LOG.match(row)))
        is_set_off = bool(index in code or quotes or tag) or row.startswith(">")
        if quotes and index not in code:
            quoted = not quoted and row.count('"""') == 1
        elif tag or row.rstrip().endswith("-->"):
            tagged = bool(tag and not tag[1]) and "</" not in row and "-->" not in row
        if not (authored or marked or forwarded):
            forwarded = bool(_FORWARDED.match(row) or (index and _GREETING.match(row)))
        if introduced and ((is_set_off and not pasted_rows) or (index == last_break and pasted_rows)):
            introduced = False
        pasted_rows += bool(introduced and row.strip())
        yield not (marked or forwarded or introduced)
        if not (authored or marked) and index + 1 < len(rows) and _introduces_a_paste(row):
            introduced, pasted_rows = True, 0


def _introduces_a_paste(row: str) -> bool:
    if row.rstrip().endswith(":"):
        return bool(_INTRODUCES.regex.search(row[-120:]))
    return len(row) < 200 and bool(_ANNOUNCEMENTS.matching(row))
