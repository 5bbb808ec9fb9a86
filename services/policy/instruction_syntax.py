"""How instruction files are named, what they import, and which paths they are limited to."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import TYPE_CHECKING

from scorekeeper.events.rules import EVERYWHERE
from scorekeeper.services.policy import globs

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

SINGLE_FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "CLAUDE.local.md",
    "GEMINI.md",
    ".cursorrules",
    ".github/copilot-instructions.md",
)
RULE_FOLDERS = {".claude/rules": ".md", ".cursor/rules": ".mdc", ".github/instructions": ".instructions.md"}
"""Each with the ending of its files, which may lie at any depth."""

_NAMES = "|".join(re.escape(name) for name in (*SINGLE_FILES, *RULE_FOLDERS))
_KNOWN_NAME = re.compile(rf"(?i)(?:^|/)(?:{_NAMES})(?:/|$)")
_PROSE_NAME = re.compile(r"(?i)(?:^|/)(?:[^/.]+|[^/]+\.(?:md|mdc|mdx|markdown|txt|rst))$")
_IMPORT = re.compile(r"(?<!\S)@((?:\\ |[^\s#])+)")
_FRONT_MATTER = re.compile(r"\A[\s\ufeff]*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$", re.DOTALL | re.MULTILINE)
_LIMIT = re.compile(r"^(?:paths|globs|applyTo)[ \t]*:(.*(?:\n(?![\w]).*)*)", re.MULTILINE)
_ALWAYS = re.compile(r"^alwaysApply[ \t]*:\W*(true|false)", re.MULTILINE | re.IGNORECASE)
_GLOB = re.compile(r"(?:\{[^{}\n]*\}|[^,\"'\n])+")
_COMMENT = re.compile(r"\s#.*")
_YAML_SYNTAX = re.compile(r"(?m)^\s*- |\A\s*(?:\[|[|>]-?\s*$|null\s*$)|\]\s*\Z")


def is_instruction_file(path: str) -> bool:
    """By its name alone. Any file that `may_be_imported` can become one too."""
    return bool(_KNOWN_NAME.search(path))


def may_be_imported(path: str) -> bool:
    """Claude Code imports any text file. Code and settings hold no orders, and may hold secrets."""
    return bool(_PROSE_NAME.search(path))


def imports_of(name: str, text: str) -> list[str]:
    """The files that a whole file imports. An `@path` in code or in a comment is no import."""
    if "@" not in text:
        return []
    spans = (span for block in _markdown().parse(text) for span in block.children or () if span.type == "text")
    return list(dict.fromkeys(each for span in spans for each in named_imports(name, span.content)))


def named_imports(name: str, words: str) -> Iterator[str]:
    """Each `@path` in some words of the file `name`, resolved against that file's folder, or Cursor's project."""
    project, is_cursor_rule, _ = name.partition(".cursor/rules/")
    folder = project if is_cursor_rule else posixpath.dirname(name)
    for found in _IMPORT.findall(words):
        if may_be_imported(path := found.replace("\\ ", " ").rstrip(".,;:!?)")):
            start = posixpath.dirname(name) if path.startswith(("./", "../")) else folder
            yield path if path.startswith("~/") else posixpath.normpath(posixpath.join(start, path))


def front_matter_lines(text: str) -> int:
    return found[0].count("\n") + 1 if (found := _FRONT_MATTER.match(text)) else 0


def limits_of(name: str, text: str, folder: str = "") -> tuple[str, ...] | None:
    """The globs that a file is limited to: none if it applies everywhere, and None if only when someone calls it up.

    `folder` is the part of the project that it belongs to. Front matter is not parsed as YAML, because Cursor writes
    globs unquoted, which YAML rejects.
    """
    header = found[1] if (found := _FRONT_MATTER.match(text)) else ""
    always = found[1].lower() if (found := _ALWAYS.search(header)) else ""
    named = [] if always == "true" else [each for value in _LIMIT.findall(header) for each in _globs(value, folder)]
    if not named and always != "true" and (always or name.endswith((".mdc", ".instructions.md"))):
        return None
    return () if named == [EVERYWHERE] else tuple(named or ([f"{folder}/**"] if folder else []))


def covers(limits: Sequence[str], path: str) -> bool:
    matched = [glob for glob in limits if globs.matches(glob.removeprefix("!"), path)]
    return bool(matched) and not any(glob.startswith("!") for glob in matched)


def _globs(value: str, folder: str) -> Iterator[str]:
    for each in filter(None, map(str.strip, _GLOB.findall(_YAML_SYNTAX.sub("", _COMMENT.sub("", value))))):
        sign, glob = ("!", each[1:]) if each.startswith("!") else ("", each)
        anchored = glob.lstrip("/") if "/" in glob or glob == EVERYWHERE else f"**/{glob}"
        yield sign + globs.normalise(posixpath.join(folder, anchored))


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # Most files import nothing, and a hook should not pay for loading this.

    return MarkdownIt()
