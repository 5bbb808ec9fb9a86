"""The words of each language, read from the files beside this one. en.toml explains their tables."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping
from importlib import resources
from itertools import product
from typing import Any, NamedTuple

_GROUP = re.compile(r"\(((?:[^()]|\([^()]*\))*\|(?:[^()]|\([^()]*\))*)\)")
_TAG_OF_TABLE = {
    "acts": "ACT",
    "slang": "SLANG",
    "checks": "CHECK",
    "environments": "ENV",
    "runtimes": "RUNTIME",
    "areas": "AREA",
    "constructs": "CONSTRUCT",
}


class Phrase(NamedTuple):
    text: str
    tag: str
    value: str = ""


class Vocabulary:
    def __init__(self) -> None:
        folder = resources.files(__package__)
        files = sorted((each for each in folder.iterdir() if each.name.endswith(".toml")), key=str)
        self._languages = [tomllib.loads(each.read_text(encoding="utf-8")) for each in files]
        self._need_their_apostrophe = self.listed("spelling", "need_their_apostrophe")
        self._double_their_end = self.listed("spelling", "double_their_end")

    def tags(self, table: str) -> set[str]:
        return {tag for language in self._languages for tag in language.get(table, ())}

    def listed(self, table: str, key: str) -> set[str]:
        """A plain list of words, from all languages."""
        return {word for language in self._languages for word in language.get(table, {}).get(key, "").split()}

    def phrases(self) -> Iterator[Phrase]:
        for language in self._languages:
            for table in ("openers", "words", "idioms"):
                yield from (Phrase(text, tag) for tag, text in _entries(language, table))
            for table, tag in _TAG_OF_TABLE.items():
                yield from (Phrase(text, tag, value) for value, text in _entries(language, table))
            for tag, text in _entries(language, "verbs"):
                yield from (Phrase(form, tag, ending) for ending, form in self._inflected(text, language["irregular"]))

    def spellings(self, text: str) -> set[str]:
        """People leave out accents and apostrophes."""
        found = {text}
        if not text.isascii():
            found.add(unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode() or text)
        if text not in self._need_their_apostrophe:
            found.add(text.replace("'", ""))
        return found

    def _inflected(self, text: str, irregular: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        verb, space, rest = text.partition(" ")
        stem = verb + verb[-1] if verb in self._double_their_end else verb.removesuffix("e")
        soft = verb[:-1] + "i" if re.search("[^aeiou]y$", verb) else None
        forms = [
            ("", verb),
            ("ing", stem + "ing"),
            ("s", (soft or verb) + ("es" if soft or verb.endswith(("ch", "sh", "x", "o", "s")) else "s")),
            *(("ed", past) for past in irregular.get(verb, (soft or stem) + "ed").split()),
        ]
        return ((ending, form + space + rest) for ending, form in forms)


def slips_in(word: str) -> Iterator[str]:
    """Two letters swapped, one doubled, or one left out. Other near misses are mostly real words."""
    for place in range(1, len(word)):
        head, letter, tail = word[:place], word[place], word[place + 1 :]
        yield head + letter + letter + tail
        if tail:
            yield head + tail[0] + letter + tail[1:]
            yield head + tail


def _entries(language: Mapping[str, Any], table: str) -> Iterator[tuple[str, str]]:
    for key, listed in language.get(table, {}).items():
        for entry in listed.replace("\n", " ").split(","):
            yield from ((key, " ".join(each.split())) for each in _expanded(entry) if each.strip())


def _expanded(entry: str) -> list[str]:
    parts = _GROUP.split(entry)
    options = [
        [each for choice in re.split(r"\|(?![^(]*\))", part) for each in _expanded(choice)] if index % 2 else [part]
        for index, part in enumerate(parts)
    ]
    return ["".join(each) for each in product(*options)]
