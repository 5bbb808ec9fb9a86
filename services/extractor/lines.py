"""A text to lines, each with the headings and lead-ins that govern it."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from scorekeeper.events.ids import line_id
from scorekeeper.services.extractor.pasted import own_rows
from scorekeeper.services.policy.instruction_syntax import front_matter_lines

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

Form = Literal["prose", "heading", "row", "code"]

_MARKDOWN = re.compile(r"\n[ \t]*+(?:[-*+•>|#]|\d{1,9}[.)]|```|~~~|===)")
_MARKERS = re.compile(r"(?:\s*+(?:>|#{1,6}\s|[-*+•]\s|\d{1,3}[.)]\s|\[[ x]\]\s|\[![A-Z]+\]))*+\s*")
_ALL_BOLD = re.compile(r"\s*\*\*[^*]+(?<![.!])\*\*:?\s*$")
_EMPHASIS = re.compile(
    r"(?<!/)\*\*(?=\w|`)|(?<=[\w:.`!)+])\*\*(?![/`])|(?<!\w)__(?=[A-Z])|(?<![\w*/`])\*(?=\w[\w ]{0,60}\*)"
    r"|(?<=\w)\*(?=[\s,.]|$)(?<![/._]\*)(?!\.\w)"
)
_LINK = re.compile(r"\[([^\[\]\n]{1,200}+)\]\([^()\s]{1,300}+\)")
_RESIDUE = re.compile(r"\x1b\[[\d;]*m|[\0\u200b\ufeff\ufe0f]|</?(?:b|i|em|strong)>|&nbsp;")
"""What copying from a terminal or a page leaves in a text."""
LEAD_CHARACTERS = 300
"""How much of the end of a lead-in is read."""
_WRAP_WIDTH = 60
_MAX_DEPTH = 20
_MAX_CONTEXT = 3


class Line(NamedTuple):
    text: str
    """Without its Markdown. A table's row reads `cell: cell`."""
    raw: str
    own: bool
    form: Form = "prose"
    lead: str = ""
    """What introduces the list, table or code block that it is in: a paragraph, an outer item, or else the heading."""
    context: tuple[str, ...] = ()
    """The lead-ins and headings further above it, nearest first."""

    @property
    def id(self) -> str:
        return _id_of(self.raw)

    @property
    def introduces(self) -> bool:
        return self.form == "heading" or self.text.endswith(":")


class _Block(NamedTuple):
    form: Form
    start: int
    end: int
    """Its first row, and the one after its last."""
    depth: int = 0
    """How many lists it is in, or a heading's level."""


@lru_cache(maxsize=2)
def _id_of(raw: str) -> str:
    """Cached, because each claim in a line asks for it."""
    return line_id(raw.partition("\n")[0])


def lines_of(text: str, *, authored: bool = False) -> list[Line]:
    """An `authored` text, such as an instruction file, has nothing forwarded in it."""
    rows = text.lstrip("\ufeff").splitlines()[front_matter_lines(text) if authored else 0 :]
    blocks = list(_blocks(rows))
    code = {row for block in blocks if block.form == "code" for row in range(block.start, block.end)}
    own, outline = list(own_rows(rows, code, authored=authored)), _Outline()
    found: list[Line] = []
    for block in blocks:
        lead, context = outline.above(block) if found else ("", ())
        if block.form == "code":
            found += _code(rows[block.start + 1 : block.end], lead, context)
            continue
        for index, raw in _unwrapped(rows, block, authored):
            if plain := _plain(raw, block.form):
                found.append(Line(plain, raw, own[index], block.form, lead, context))
                outline.note(block, found[-1])
    return found


class _Outline:
    """The headings and lead-ins that are open at a point in a text."""

    def __init__(self) -> None:
        self._headings: dict[int, str] = {}
        self._latest: dict[int, Line] = {}
        """The last line of prose at each depth of list."""

    def above(self, block: _Block) -> tuple[str, tuple[str, ...]]:
        if block.form == "heading":
            self._headings = {level: text for level, text in self._headings.items() if level < block.depth}
            self._latest = {}
        nested = block.depth + (block.form != "prose")
        self._latest = {depth: line for depth, line in self._latest.items() if depth < nested}
        # Any paragraph leads into code, and any item into its own list. A list needs a colon or a line in bold.
        leads = [
            line.text
            for depth, line in self._latest.items()
            if depth or block.form == "code" or line.introduces or _ALL_BOLD.match(line.raw)
        ]
        chain = [*self._headings.values(), *leads][::-1][:_MAX_CONTEXT]
        return (chain[0], tuple(chain[1:])) if chain and nested and block.form != "heading" else ("", tuple(chain))

    def note(self, block: _Block, line: Line) -> None:
        if block.form == "heading":
            self._headings[block.depth] = line.text
        elif block.form == "prose":
            self._latest[block.depth] = line


@cache
def _parser() -> "MarkdownIt":
    """Blocks only. People indent what they type and wrap prompts in tags, so neither of those makes a block here."""
    from markdown_it import MarkdownIt  # Many turns never need it.

    parser = MarkdownIt("commonmark", {"maxNesting": _MAX_DEPTH}).enable("table")
    return parser.disable(["inline", "text_join", "code", "html_block", "reference", "lheading"])


def _blocks(rows: Sequence[str]) -> Iterator[_Block]:
    """Rows that the parser passes over, such as those nested too deeply, come as plain prose."""
    text = "\n".join(rows).replace("•", "-")
    depth = done = 0
    for token in _parser().parse(text) if _MARKDOWN.search("\n" + text) else ():
        if token.type.startswith("list_item_"):
            depth += token.nesting
        elif token.map and token.type in ("paragraph_open", "heading_open", "fence", "thead_open", "tbody_open", "hr"):
            start, end = token.map
            if start > done and token.type != "tbody_open":
                yield from (_Block("prose", row, row + 1) for row in range(done, start) if rows[row].strip("> \t"))
            done = end + (token.type == "thead_open")
            if token.type == "heading_open":
                yield _Block("heading", start, end, len(token.markup))
            elif form := _FORMS.get(token.type):
                yield _Block(form, start, end, depth)
    yield _Block("prose", done, len(rows))


_FORMS: dict[str, Form] = {"paragraph_open": "prose", "fence": "code", "tbody_open": "row"}


def _code(rows: Sequence[str], lead: str, context: tuple[str, ...]) -> Iterator[Line]:
    """A comment leads into the commands below it."""
    comment = ""
    for row in rows:
        if (text := row.strip()).startswith("#") or not text:
            comment = text.lstrip("# ")
        elif not text.startswith(("```", "~~~")):
            yield Line(text, row, False, "code", comment or lead, (lead, *context) if comment else context)


def _plain(raw: str, form: Form) -> str:
    text = "\n".join(row[_MARKERS.match(row).end() :].rstrip() for row in raw.split("\n"))  # type: ignore[union-attr]
    text = _RESIDUE.sub("", text) if "<" in text or "&" in text or not text.isascii() or "\x1b" in text else text
    text = _EMPHASIS.sub("", text) if "*" in text or "__" in text else text
    text = _LINK.sub(r"\1", text) if "](" in text else text
    return ": ".join(cell.strip() for cell in text.strip("|").split("|")) if form == "row" else text.replace("\n", " ")


def _unwrapped(rows: Sequence[str], block: _Block, authored: bool) -> Iterator[tuple[int, str]]:
    """Each line of a block, by its first row, with the rows that it runs on into."""
    start = block.start
    for index in range(block.start + 1, block.end + 1):
        ends = index == block.end or block.form == "row"
        if ends or not _runs_on(rows[start], rows[index - 1], rows[index], authored):
            yield start, "\n".join(rows[start:index])
            start = index


def _runs_on(first: str, last: str, row: str, authored: bool) -> bool:
    """Whether a row carries on a wrapped sentence. In a chat, each row may just as well be a new one."""
    last, start = last.rstrip(), row.lstrip("> ")[:1]
    if len(last) < _WRAP_WIDTH or not start:
        return False
    if authored:
        return last[-1] not in ".:!?" and (not start.isupper() or row.startswith("  ") or last[-1] == ",")
    return (last[-1].isalpha() or last[-1] == ",") and start.islower() and first[:9].lstrip("-* ")[:1].isupper()
