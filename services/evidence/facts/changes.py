"""Which files a call changed, and whether the change could alter the result of a check."""

import re
from collections.abc import Iterator, Sequence

from scorekeeper.events.effects import FOLDER, INCIDENTAL, Effect
from scorekeeper.events.evidence import Fact
from scorekeeper.events.json_values import Json, mappings, word
from scorekeeper.services.evidence.facts.formats import formats
from scorekeeper.services.evidence.facts.words import WORDS

CODE, DELETE, OTHER, RESTORE = "code", "delete", "other", "restore"
"""Kinds of change: to code, the removal of code, to anything else, and throwing changes away."""
WHOLE_TREE = "."

_CODE_SUFFIXES = WORDS["source_suffixes"] | WORDS["schema_suffixes"]
_NOT_THE_PRODUCT = re.compile(r"(?:^|/)(?:\.[\w-]+|docs?|examples?|scripts?|tmp|scratch|node_modules|dist)/")
# A comment that is addressed to a tool, such as `# type: ignore` or `//go:build`, counts as code.
_COMMENT = re.compile(
    r"(?:/(?<!\S/)[/*]|#(?<!\S#)|\n[ \t]*+\*)"
    r"(?![\[!]|include|define|if|else|endif|\w{2,12}:| ?(?:noqa|nolint|type:|pragma|eslint|@ts-)).*"
)
_OWN_VERSION = re.compile(r'(?m)^[ \t]{0,2}"?(?:__)?version(?:__)?"? ?[:=] ?"[\w.+-]{1,40}"')
_DOCSTRING = re.compile(r'"""[^"]*+"""')


def file_facts(effects: Sequence[Effect], inputs: Json, *, restores: bool = False) -> Iterator[Fact]:
    created = {each.value for each in effects if each.subject == "create"}
    deleted = {each.value for each in effects if each.subject == "delete"}
    for effect in dict.fromkeys(effects):
        path = effect.value
        if path.startswith("/") or effect.subject not in ("read", "write"):
            continue
        if effect.subject == "read":
            yield Fact(kind="read", name=path)
        elif restores:
            yield Fact(kind="change", name=path, detail=RESTORE)
        elif effect.detail not in (FOLDER, INCIDENTAL):
            if path in deleted:
                detail = DELETE if _is_code(path) else OTHER
            else:
                detail = CODE if _is_code(path) and not _changes_only_comments(inputs) else OTHER
            yield Fact(kind="change", name=path, detail=detail, created=path in created)


def is_read_by(tool: str, path: str) -> bool:
    """Whether a change to this code file can alter what that tool reports."""
    sources = formats().get(tool, {}).get("sources")
    return not sources or _suffix(path) not in WORDS["source_suffixes"] or _suffix(path) in sources.split()


def _is_code(path: str) -> bool:
    is_source = _suffix(path) in _CODE_SUFFIXES or path.rpartition("/")[2] in WORDS["manifests"]
    return is_source and not _NOT_THE_PRODUCT.search(path)


def _suffix(path: str) -> str:
    return path.rpartition(".")[2].lower()


def _changes_only_comments(inputs: Json) -> bool:
    edits = [each for each in mappings(inputs.get("edits")) or [inputs] if "old_string" in each]
    return bool(edits) and all(_code(word(each, "old_string")) == _code(word(each, "new_string")) for each in edits)


def _code(text: str) -> list[str]:
    code = _COMMENT.sub("\n", "\n" + _DOCSTRING.sub("", text))
    return (_OWN_VERSION.sub("", code) if "version" in code else code).split()
