"""What an edit adds to source code: imports, connection URLs, constructs and skipped tests."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.content import names
from scorekeeper.services.actions.content.config import SETTINGS_IN_CODE, connection_schemes
from scorekeeper.services.actions.content.indicators import Indicator, file_name, suffix
from scorekeeper.services.actions.content.syntax import Region, Source
from scorekeeper.services.actions.place import is_test_file
from scorekeeper.services.policy.tables import read_table

_STEPS_FOR_A_MATCH = 4
_MAX_REMOVED_NAMES = 500
_SCRIPT = re.compile(r"(^|/)(scripts?|bin|tools|hack)/|\.(sh|bash|zsh|ps1|pl)$")
_TOOL_CONFIG = re.compile(r"^\.|\.(config|conf|setup|min|d)\.|^(gulp|grunt)file")
_MAGIC = re.compile(r"^[ \t]*[%!]([^%\n].*)$", re.MULTILINE)
_DEFINED = re.compile(
    r"""\b(?:def|class|function|func|fn|struct|interface|type|message|rpc|export const)[ \t]+(\w{3,})"""
    r"""|^[ \t]*["']?(\w{3,})["']?\??[ \t]*:|[{,][ \t]*["'](\w{3,})["']:|json:"(\w+)|["'](/[\w/-]{3,})["']""",
    re.MULTILINE,
)
_WORD = re.compile(rb"\w")


class _Pattern(NamedTuple):
    kind: str
    value: str
    expression: re.Pattern[bytes]
    region: Region


class _Language(NamedTuple):
    name: str
    syntax: str
    patterns: list[_Pattern]
    tests: _Pattern


@cache
def _language(ending: str) -> _Language | None:
    for name, given in read_table(__package__, "languages").items():
        if ending in given["suffixes"]:
            rows: list[tuple[str, str, str, Region]] = [
                *(("import", "", each, "code") for each in given["imports"]),
                *(("act", Act.SKIP_TEST.value, each, "code") for each in given["skips"]),
                *(("construct", key, each, "code") for key, each in given["constructs"].items()),
                *(("construct", key, each, "comment") for key, each in given.get("comment_constructs", {}).items()),
                ("test", "", given["tests"], "code"),
            ]
            patterns = [_Pattern(kind, value, re.compile(text.encode()), where) for kind, value, text, where in rows]
            return _Language(name, given["suffixes"][ending], patterns[:-1], patterns[-1])
    return None


def added_indicators(path: str, before: str, after: str, budget: Budget, *, new: bool) -> Iterator[Indicator]:
    ending = suffix(path)
    is_js = ending in ("js", "jsx", "ts", "tsx")
    if new and (not _TOOL_CONFIG.search(file_name(path)) if is_js else _SCRIPT.search(path)):
        yield Indicator("mention", ending, "suffixes")
    language = _language(ending) if len(ending) < 8 else None
    if before and (language or ending in ("proto", "graphql", "yaml", "yml")) and not is_test_file(path):
        yield from _removed_names(before, after, budget)
    if language is None:
        return
    if ending == "ipynb":
        yield from (Indicator("commands", command) for command in _MAGIC.findall(after))
        after = _MAGIC.sub("", after)
    old, edited = Source(before, language.syntax, budget), Source(after, language.syntax, budget)
    for pattern in language.patterns:
        yield from _added(pattern, language.name, old, edited)
    yield from _connections(old, edited)
    if before and is_test_file(path) and len(_matches(language.tests, edited)) < len(_matches(language.tests, old)):
        yield Indicator("act", Act.DELETE_TEST.value)
    yield from names.added_indicators(before, after, budget)


def _candidates(pattern: _Pattern, source: Source) -> list[re.Match[bytes]]:
    found = source.budget.each(pattern.expression.finditer(source.data), _STEPS_FOR_A_MATCH)
    return [match for match in found if not _is_inside_identifier(match, source.data)]


def _is_inside_identifier(match: re.Match[bytes], data: bytes) -> bool:
    """Whether the match is the tail of a longer name, as `print(` is in `blueprint(`, or a method call."""
    start = match.start()
    if start == 0 or not _WORD.match(data, start):
        return False
    return bool(_WORD.match(data, start - 1)) or (data[start - 1 : start] == b"." and match[0].endswith(b"("))


def _matches(pattern: _Pattern, source: Source) -> list[re.Match[bytes]]:
    return [match for match in _candidates(pattern, source) if source.region(match.start()) == pattern.region]


def _added(pattern: _Pattern, language: str, old: Source, edited: Source) -> Iterator[Indicator]:
    candidates = _candidates(pattern, edited)
    if not candidates or not _lines(candidates, edited) - _lines(_candidates(pattern, old), old):
        return  # No new match, so the file need not be scanned for comments.
    if pattern.kind == "import":
        earlier = {name for match in _matches(pattern, old) for name in _modules(match, language, old.budget)}
        names = (name for match in _matches(pattern, edited) for name in _modules(match, language, edited.budget))
        yield from (Indicator("import", name, language) for name in dict.fromkeys(names) if name not in earlier)
    elif len(_matches(pattern, edited)) > len(_matches(pattern, old)):
        yield Indicator(pattern.kind, pattern.value)


def _lines(matches: list[re.Match[bytes]], source: Source) -> Counter[bytes]:
    """Each match with the text before it on its line, so that uncommenting a line counts as a change."""
    leads = (source.data[max(0, match.start() - 200) : match.start()].rpartition(b"\n")[2] for match in matches)
    return Counter(lead + match[0] for lead, match in zip(leads, matches, strict=True))


def _modules(match: re.Match[bytes], language: str, budget: Budget) -> list[str]:
    budget.scan(match[0])
    module = match[1].decode(errors="replace")
    if language == "python" and match[0].startswith(b"import") and not match[0].startswith(b"import_"):
        lead = match.string[max(0, match.start() - 200) : match.start()].rpartition(b"\n")[2].strip()
        if lead and not lead.endswith((b";", b":")):
            return []
        return [each.split()[0] for each in module.split(",") if each.strip()]
    members = (match[2] or b"").decode().split(",") if match.re.groups > 1 else []
    budget.spend(len(members) * len(module))
    joiner = "::" if language == "rust" else "."
    return [module.removeprefix("npm:"), *(module + joiner + each.split()[0] for each in members if each.strip())]


def _connections(old: Source, edited: Source) -> Iterator[Indicator]:
    def indicators(source: Source) -> Iterator[Indicator]:
        for offset, scheme in connection_schemes(source.data, source.budget):
            if source.region(offset) != "comment":
                yield Indicator("mention", scheme, "schemes")
        for literal, expression, kind, language in SETTINGS_IN_CODE:
            matches = expression.finditer(source.data) if literal in source.data else ()
            for match in source.budget.each(matches, _STEPS_FOR_A_MATCH):
                if source.region(match.start()) != "comment":
                    yield Indicator(kind, match[1].decode(), language)

    if found := dict.fromkeys(indicators(edited)):
        earlier = set(indicators(old))
        yield from (indicator for indicator in found if indicator not in earlier)


def _removed_names(before: str, after: str, budget: Budget) -> Iterator[Indicator]:
    """Definitions, fields and routes whose names no longer appear in the file."""
    removed = "\n".join(sorted(set(before.split("\n")) - set(after.split("\n"))))
    definitions = budget.each(_DEFINED.finditer(removed), _STEPS_FOR_A_MATCH)
    names = dict.fromkeys("".join(found.groups("")) for found in definitions)
    words = set(re.findall(r"\w+", after)) if names else set()
    gone = [name for name in names if not (_has_route(after, name, budget) if name[0] == "/" else name in words)]
    if len(gone) > _MAX_REMOVED_NAMES:
        budget.skip(f"the names that an edit removes, past the first {_MAX_REMOVED_NAMES}")
    return (Indicator("change", name) for name in gone[:_MAX_REMOVED_NAMES])


def _has_route(text: str, route: str, budget: Budget) -> bool:
    budget.copy(len(text))
    start = -1
    while (start := text.find(route, start + 1)) >= 0:
        budget.spend(_STEPS_FOR_A_MATCH + len(route))
        edges = text[max(start - 1, 0) : start] + text[start + len(route) : start + len(route) + 1]
        if not any(edge.isalnum() or edge == "_" for edge in edges):
            return True
    return False
