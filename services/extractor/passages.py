"""Tells a speaker's own lines from what they pasted, quoted or forwarded."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from scorekeeper.events.ids import line_id

_FENCE = re.compile(r"\s*(```|~~~|\"\"\")")
_FORWARDED = re.compile(
    r"(?i)\s*(-+\s*(forwarded|original) message|begin forwarded|from:\s.+|on .{5,80} wrote:\s*$|(subject|body):\s)"
)
_LOG = re.compile(
    r"\s*(>|\$ |at \S+ ?\(|File \"|Traceback|\[?\d{4}-\d\d-\d\d[ T]\d|\[?\d\d:\d\d|\[?(ERROR|WARN|WARNING"
    r"|INFO|DEBUG|FATAL|FAIL|FAILED)\]?[\s:]"
    r"|[\w.]*(Error|Exception|Warning)\b[^:\n]{0,20}:|(error|warning|fatal|hint|remote|panic)(\[\w+\])?:"
    r"|npm (ERR|WARN|warn|error)|\S+:\d+(:\d+)?:|// |<\w+> )"
)
_INTRODUCES = re.compile(
    r"(?i)\b(says?|said|wrote|writes|commented|replied|suggested|sent|posted|pasted?|pasting|forwarded|forwarding|e-?mail|ticket|issue"
    r"|thread|slack|message|comment|readme|article|post|"
    r"log|logs|output|error|getting this|got this|found this|this from|transcript|draft|suggestion|feedback"
    r"|notes from|summari[sz]e|translate|proofread)\b[^:]{0,60}:\s*$"
)
_ANNOUNCES = re.compile(
    r"(?i)\b(past(e|ed|ing)|forward(ed|ing)|e-?mail|ticket|thread|message|comment)\b.{0,40}\bbelow\b|^past(ed|ing)\b"
    r"|\w (says|said|wrote|reads)\s*$"
)
_GREETING = re.compile(r"(Hi|Hello|Dear|Hey) [\w ]{2,20},\s*$")
_TAGGED = re.compile(
    r"\s*<(/?)(?:!--|(document|email|ticket|log|output|pasted\w*|example|quote|file\w*|issue\w*|pr_description)\b)"
)
_BULLET = re.compile(r"\s*(?:[-*+•]|\d{1,3}[.)])\s+(?:\[[ x]\]\s+)?")
_HEADING = re.compile(r"\s*#{1,6}\s+")
_ALL_BOLD = re.compile(r"\s*\*\*[^*]+(?<![.!])\*\*:?\s*$")
_RULE = re.compile(r"(?=[\s:|-]*+$)[\s:|-]*-{3}")
_EMPHASIS = re.compile(
    r"\*\*(?=\w|`)|(?<=[\w:.`!])\*\*|(?<!\w)__(?=[A-Z])|(?<![\w*/])\*(?=\w+\*)|(?<=\w)\*(?=\s|$)(?<![/._]\*)"
)
_RESIDUE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff]|</?(?:b|i|em|strong)>|&nbsp;")
"""What copying from a terminal or a page leaves in a text."""
_WRAP_WIDTH = 60


class Line(NamedTuple):
    text: str
    """Without its Markdown. A table's row reads `cell: cell`."""
    raw: str
    own: bool
    lead: str = ""
    """For an item of a list or a table: the heading or the line that introduces it."""
    introduces: bool = False
    """It is a heading, or leads into a list."""

    @property
    def id(self) -> str:
        return _id_of(self.raw)


@lru_cache(maxsize=2)
def _id_of(raw: str) -> str:
    """Cached, because each claim in a line asks for it."""
    return line_id(raw.partition("\n")[0])


def lines_of(text: str, *, authored: bool = False) -> list[Line]:
    """An `authored` text, such as an instruction file, has nothing forwarded in it."""
    rows = _unwrapped(text.lstrip("\ufeff").splitlines(), authored)
    found: list[Line] = []
    lead = ""
    for index, (raw, own) in enumerate(zip(rows, _ownership(rows, authored), strict=True)):
        is_header = raw.lstrip().startswith("|") and index + 1 < len(rows) and _RULE.match(rows[index + 1])
        if not raw.strip() or _RULE.match(raw) or is_header:
            continue
        item, heading = _BULLET.match(raw), _is_a_heading(raw, rows[index + 1 : index + 3])
        plain = raw[item.end() if item else 0 :].strip().lstrip("#> ")
        plain = _RESIDUE.sub("", plain) if "<" in plain or "&" in plain or not plain.isprintable() else plain
        plain = _EMPHASIS.sub("", plain) if "*" in plain or "__" in plain else plain
        if in_table := plain.startswith("|"):
            plain = ": ".join(cell.strip() for cell in plain.strip("|").split("|"))
        introduces = heading or plain.endswith(":")
        found.append(Line(plain, raw, own, lead if item or in_table else "", introduces))
        if introduces or not (item or in_table):
            lead = plain if introduces else ""
    return found


def _is_a_heading(row: str, following: list[str]) -> bool:
    """A line all in bold heads the list that follows it. By itself, it is something said loudly."""
    if not _ALL_BOLD.match(row):
        return bool(_HEADING.match(row))
    after = next((each.lstrip() for each in following if each.strip()), "")
    return bool(_BULLET.match(after)) or after.startswith(("|", "`"))


def _unwrapped(rows: list[str], authored: bool) -> list[str]:
    joined: list[list[str]] = []
    for row in rows:
        if joined and _runs_on(joined[-1], row, authored):
            joined[-1].append(row)
        else:
            joined.append([row])
    return ["\n".join(each) for each in joined]


def _runs_on(paragraph: list[str], row: str, authored: bool) -> bool:
    """Whether a row carries on a wrapped sentence. In a chat, each line may just as well be a new one."""
    last, start = paragraph[-1].rstrip(), row.lstrip()[:1]
    if len(last) < _WRAP_WIDTH or last.lstrip()[0] in "#|>" or _FENCE.match(row):
        return False
    if authored:
        is_indented = row.startswith("  ") and bool(start) and not _BULLET.match(row)
        return last[-1] not in ".:!?" and (start.islower() or start == "(" or is_indented)
    return (
        (last[-1].isalpha() or last[-1] == ",")
        and start.islower()
        and paragraph[0][:_WRAP_WIDTH].lstrip("-* ")[:1].isupper()
    )


def _ownership(rows: list[str], authored: bool) -> Iterator[bool]:
    fenced = tagged = forwarded = introduced = False
    # After something pasted, people go on in their own words in a last paragraph.
    last_break = max(
        (index for index, row in enumerate(rows[:-1]) if not row.strip() and rows[index + 1].strip()), default=-1
    )
    pasted_lines = 0
    for index, row in enumerate(rows):
        fence, tag = _FENCE.match(row), _TAGGED.match(row)
        marked = bool(
            fence or tag or fenced or tagged or (_LOG.match(row) and not (authored and row.lstrip()[:1] in ">W"))
        )
        if fence:
            fenced = not fenced and row.count(fence[1]) == 1
        elif tag or row.rstrip().endswith("-->"):
            tagged = bool(tag and not tag[1]) and "</" not in row and "-->" not in row
        forwarded = forwarded or (
            not authored and not marked and bool(_FORWARDED.match(row) or (index and _GREETING.match(row)))
        )
        if introduced and (marked or (index == last_break and pasted_lines)):
            introduced = False
        pasted_lines += bool(introduced and row.strip())
        yield not (marked or forwarded or introduced)
        if not (authored or marked) and _introduces_a_paste(row):
            introduced, pasted_lines = True, 0


def _introduces_a_paste(row: str) -> bool:
    return bool(
        _INTRODUCES.search(row[-120:]) if row.rstrip().endswith(":") else len(row) < 200 and _ANNOUNCES.search(row)
    )
