"""The words that the reader knows, from the files beside this one. Each explains its tables."""

import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from scorekeeper.services.policy.tables import read_table

_GROUP = re.compile(r"\(((?:[^()]|\([^()]*\))*\|(?:[^()]|\([^()]*\))*)\)")
_BAR = re.compile(r"\|(?![^(]*\))")
_TAG_OF_TABLE = {
    "acts": "ACT",
    "posted": "POSTED",
    "withheld": "WITHHELD",
    "checklists": "CHECKLIST",
    "messages": "MESSAGE",
    "slang": "SLANG",
    "checks": "CHECK",
    "environments": "ENV",
    "runtimes": "RUNTIME",
    "areas": "AREA",
    "constructs": "CONSTRUCT",
}


class Phrases(NamedTuple):
    tag: str
    value: str
    texts: list[str]


def words_of(language: str) -> dict[str, Any]:
    return read_table(__package__, language)


class Vocabulary:
    def __init__(self) -> None:
        self._tables = words_of("en")
        self._need_their_apostrophe = self.listed("spelling", "need_their_apostrophe")
        self._double_their_end = self.listed("spelling", "double_their_end")

    def tags(self, name: str) -> set[str]:
        return set(self._tables[name])

    def listed(self, name: str, key: str) -> set[str]:
        """A plain list of words."""
        return set(self._tables[name][key].split())

    def phrases(self) -> Iterator[Phrases]:
        for name in ("openers", "words"):
            yield from (Phrases(tag, "", _entries(listed)) for tag, listed in self._tables[name].items())
        for name, tag in _TAG_OF_TABLE.items():
            yield from (Phrases(tag, value, _entries(listed)) for value, listed in self._tables[name].items())
        for tag, listed in self._tables["verbs"].items():
            forms = [form for text in _entries(listed) for form in self._inflected(text, self._tables["irregular"])]
            for ending in ("", "ing", "s", "ed"):
                yield Phrases(tag, ending, [form for its_ending, form in forms if its_ending == ending])

    def spellings(self, texts: list[str]) -> list[str]:
        """People leave out apostrophes."""
        loose = (each for each in texts if "'" in each and each not in self._need_their_apostrophe)
        return [*texts, *(each.replace("'", "") for each in loose)]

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


def _entries(listed: str) -> list[str]:
    expanded = (each.split() for entry in listed.replace("\n", " ").split(",") for each in _expanded(entry))
    return list(map(" ".join, filter(None, expanded)))


def _expanded(entry: str) -> list[str]:
    if "|" not in entry:
        return [entry]
    options = [
        [each for choice in _BAR.split(part) for each in _expanded(choice)] if index % 2 else [part]
        for index, part in enumerate(_GROUP.split(entry))
    ]
    return list(map("".join, product(*options)))
