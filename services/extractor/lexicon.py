"""Words to tokens. The longest known phrase wins, and carries every part that it can play."""

import re
import sys
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib import resources
from itertools import product
from typing import Any

from scorekeeper.services.catalogue import Catalogue

Tags = Mapping[str, str]

_WORD = re.compile(
    r"""`[^`\n]{1,200}`|"[^"\n]{1,600}"|“[^”\n]{1,600}”|(?<![\w'])'[^'\n]{3,200}'(?!\w)|\b[njld]'(?=\w)"""
    r"""|e\.g\.|i\.e\.|etc\.|vs\.|(?:(?<![\w`-])--?|[@~#]|\.{1,2}/|[./*]+)?\w(?:[\w@*/'+=]|-(?!-)|[.:](?=[\w*/]))*(?:\(\)"""
    r"""|!(?=\())?|\S"""
)
_FILE = re.compile(
    r"(?:[\w*.-]*\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|h|cpp|vue|svelte|s?css|html|json"
    r"|ya?ml|toml|ini|cfg|conf|md|rst|txt"
    r"|sql|sh|tf|lock|xml|proto|prisma|csv|env|mod|sum|ipynb|gradle|pem|key|tfvars|tfstate|snap)|\.[a-z][\w.*-]+)"
)
_IDENTIFIER = re.compile(r"[A-Za-z]\w*(?:_\w+|\.[A-Za-z_]\w+|\(\))|[a-z]+[A-Z]\w*|[A-Z][a-z]+[A-Z]\w*")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.x)?\+?")
_GROUP = re.compile(r"\(((?:[^()]|\([^()]*\))*\|(?:[^()]|\([^()]*\))*)\)")
_TABLES = {
    "acts": "ACT",
    "slang": "SLANG",
    "checks": "CHECK",
    "environments": "ENV",
    "runtimes": "RUNTIME",
    "areas": "AREA",
    "constructs": "CONSTRUCT",
}
_AMBIGUOUS_WITHOUT_APOSTROPHE = frozenset({"we'll", "we'd", "i'd", "n'", "l'", "d'", "it's"})
_DOUBLES_ITS_END = frozenset("drop skip swap run put set get rip scrap commit plan prefer cat forget".split())
_OPENING_ONLY = frozenset({"QUESTION", "PROPOSE", "IF"})
_CLOSING_ONLY = frozenset({"ADOPTS", "ASSENT", "GO", "REFUSAL"})
_NO_TAGS: Tags = {}


@dataclass(slots=True)
class Token:
    text: str
    tags: Tags
    start: int
    end: int

    def has(self, *tags: str) -> bool:
        return not self.tags.keys().isdisjoint(tags)


END = Token("", {"END": ""}, 0, 0)


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else END


def first(tokens: Sequence[Token], *tags: str) -> int | None:
    for index, token in enumerate(tokens):
        if token.tags and not token.tags.keys().isdisjoint(tags):
            return index
    return None


def holds(tokens: Sequence[Token], *tags: str) -> bool:
    return first(tokens, *tags) is not None


class Lexicon:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.openers: set[str] = set()
        self.verbs: set[str] = set()
        self._phrases: dict[str, dict[str, str]] = {}
        self._stems: set[str] = set()
        self._slips: dict[str, str] = {}
        self._programs: set[str] = set()
        self._subcommands: set[str] = set()
        for file in sorted(resources.files(__package__).joinpath("vocabulary").iterdir(), key=str):
            self._learn(tomllib.loads(file.read_text(encoding="utf-8")))
        self._learn_catalogue()

    def spellings(self, *tags: str) -> Iterator[str]:
        """Every phrase that has one of these tags, and each slip of the fingers in a word of one."""
        phrases = [phrase for phrase, known in self._phrases.items() if not known.keys().isdisjoint(tags)]
        words = {word for phrase in phrases for word in phrase.split()}
        yield from phrases
        yield from (slip for slip, word in self._slips.items() if word in words)
        yield from (f"{each} {word}" for each in self._programs for word in self._subcommands if "COMMAND" in tags)

    def tokens(self, text: str, begin: int = 0, stop: int = sys.maxsize) -> list[Token]:
        found = list(_WORD.finditer(text.replace("’", "'"), begin, stop))
        lowered = [each[0].lower() for each in found]
        words = list(map(self._slips.get, lowered, lowered))
        tokens: list[Token] = []
        end = 0
        for start, word in enumerate(words):
            if start < end:
                continue
            end, match = start + 1, found[start]
            if word in self._stems:
                word, end = self._longest_phrase(words, start, tokens)
            if words[start] in self._programs and (length := self._command_length(words, start)) > end - start:
                end = start + length
                command = " ".join(each[0] for each in found[start:end])
                tokens.append(Token(word, {"COMMAND": command}, match.start(), found[end - 1].end()))
            elif word in self._phrases:
                tokens.append(Token(word, self._phrases[word], match.start(), found[end - 1].end()))
            elif word.isalpha() and match[0][1:].islower():
                tokens.append(Token(word, _NO_TAGS, match.start(), match.end()))
            else:
                tokens += self._by_shape(match[0], *match.span())
        return tokens

    def _longest_phrase(self, words: list[str], start: int, before: list[Token]) -> tuple[str, int]:
        phrase = best = words[start]
        end = reach = start + 1
        while phrase in self._stems and reach < len(words):
            phrase, reach = f"{phrase} {words[reach]}", reach + 1
            if phrase in self._phrases and _fits(self._phrases[phrase], before, words[reach : reach + 1]):
                best, end = phrase, reach
        return best, end

    def _command_length(self, words: list[str], start: int) -> int:
        length = 1
        for word in words[start + 1 : start + 8]:
            if not (
                word in self._subcommands
                or (word.startswith("-") and word.strip("-"))
                or (length > 1 and ("/" in word or word == "."))
            ):
                break
            length += 1
        if (
            length > 1
            and words[start + length - 1] == "."
            and words[start + length - 2] not in ("add", "checkout", "restore")
        ):
            length -= 1
        # "make" and "go" are verbs too: `make test` is a command, and "go get it" is not.
        return (
            0
            if words[start] in ("make", "go")
            and words[start + 1 : start + 2] not in (["test"], ["lint"], ["check"], ["vet"], ["deploy"])
            else length
        )

    def _by_shape(self, word: str, start: int, end: int) -> list[Token]:
        lowered = word.lower()
        if len(word) > 2 and word[0] in "`\"“'":
            return [Token(lowered, self._quoted(word[1:-1].strip(), is_code=word[0] == "`"), start, end)]
        parts = lowered.split("/")
        if len(parts) > 1 and all(
            self._phrases.get(part, {}).keys() & {"ACT", "TECH", "EDIT", "DELETE", "CREATE", "SKIP"} for part in parts
        ):
            pieces = [piece for part in parts for piece in ("/", part)][1:]
            return [Token(piece, self._phrases[piece], start, end) for piece in pieces]
        return [Token(lowered, self._shape(word), start, end)]

    def _quoted(self, text: str, *, is_code: bool) -> Tags:
        known = {
            tag: value
            for tag, value in self._phrases.get(text.lower(), {}).items()
            if tag in ("TECH", "ACT", "CONSTRUCT", "BRANCH", "RUNTIME", "AREA")
        }
        if text.lower() == "any":
            return {"CONSTRUCT": "any"}
        if " " in text and not known:
            is_command = is_code or text.partition(" ")[0] in self._programs
            return {"COMMAND": text} if is_command and re.match(r"[a-z./][\w./-]* ", text) else {"QUOTE": text}
        return (
            {"NAME": text, **known, **({} if known else self._shape(text))}
            if is_code or known or self._shape(text)
            else {"QUOTE": text}
        )

    def _shape(self, word: str) -> Tags:
        if version := _VERSION.fullmatch(word):
            return {"VERSION": version[1]}
        if "://" in word or "=" in word or len(word) < 2:
            return _NO_TAGS
        if "/" in word or _FILE.fullmatch(word):
            is_route = word.startswith("/") and not word.endswith("/") and "." not in word
            return {"NAME": word} if is_route else {"PATH": word.removeprefix("@")}
        if word[-1].isdigit() and (technology := self.catalogue.named(word)):
            return {"TECH": technology.id}
        return {"NAME": word.removesuffix("()")} if _IDENTIFIER.fullmatch(word) else _NO_TAGS

    def _learn(self, language: Mapping[str, Any]) -> None:
        self.openers.update(language["openers"])
        self.verbs.update(language.get("verbs", ()))
        for table in ("openers", "words", "idioms"):
            for tag, listed in language.get(table, {}).items():
                for phrase in _listed(listed):
                    self._add(phrase, tag)
        for table, tag in _TABLES.items():
            for value, listed in language.get(table, {}).items():
                for phrase in _listed(listed):
                    self._add(phrase, tag, value)
        for tag, listed in language.get("verbs", {}).items():
            for phrase in _listed(listed):
                for form, spelled in _inflected(phrase, language["irregular"]):
                    self._add(spelled, tag, form)
        self._programs.update(language.get("shell", {}).get("programs", "").split())
        self._subcommands.update(language.get("shell", {}).get("subcommands", "").split())
        self._allow_slips(language.get("misspelt", "").split())

    def _learn_catalogue(self) -> None:
        families: dict[str, list[str]] = {}
        for family, words in self.catalogue.family_words.items():
            for word in words:
                families.setdefault(word, []).append(family)
        for word, named in families.items():
            self._add(word, "FAMILY", " ".join(named))
        for name, technology in self.catalogue.names.items():
            self._add(name, "TECH", technology.id)
        self._allow_slips(
            [
                name
                for name, each in self.catalogue.names.items()
                if len(name) > 6 and name.isalpha() and not each.common_word
            ]
        )

    def _add(self, phrase: str, tag: str, value: str = "") -> None:
        spellings = (
            {phrase}
            if phrase.isascii()
            else {phrase, unicodedata.normalize("NFD", phrase).encode("ascii", "ignore").decode() or phrase}
        )
        if "'" in phrase and phrase not in _AMBIGUOUS_WITHOUT_APOSTROPHE:
            spellings.add(phrase.replace("'", ""))
        for spelling in spellings:
            words = spelling.split() if spelling.replace(" ", "").isalpha() else _WORD.findall(spelling)
            for key in {" ".join(words), spelling}:
                self._phrases.setdefault(key, {}).setdefault(tag, value)
            self._stems.update(" ".join(words[:length]) for length in range(1, len(words)))

    def _allow_slips(self, words: list[str]) -> None:
        """Two letters swapped, one doubled, or one left out. Other near misses are mostly real words."""
        for word in words:
            for place in range(1, len(word)):
                head, tail = word[:place], word[place + 1 :]
                slips = [
                    head + word[place] * 2 + tail,
                    *([head + tail[0] + word[place] + tail[1:], head + tail] if tail else []),
                ]
                self._slips.update((slip, word) for slip in slips if len(slip) > 4 and slip not in self._phrases)


@lru_cache(maxsize=4)
def lexicon_for(catalogue: Catalogue) -> Lexicon:
    return Lexicon(catalogue)


def _fits(tags: Tags, before: Sequence[Token], after: Sequence[str]) -> bool:
    """A phrase like "is the" asks only at a clause's start, and one like "do that" answers only at its end."""
    if tags.keys() <= _OPENING_ONLY:
        return not before or before[-1].has("FILLER", "BUT") or not before[-1].text[0].isalnum()
    if tags.keys() <= _CLOSING_ONLY:
        return not after or not after[0][0].isalnum() or after[0] in ("and", "please", "then", "now")
    return True


def _listed(listed: str) -> Iterator[str]:
    for entry in listed.replace("\n", " ").split(","):
        yield from filter(None, (" ".join(each.split()) for each in _expanded(entry)))


def _expanded(entry: str) -> list[str]:
    parts = _GROUP.split(entry)
    options = [
        [each for choice in re.split(r"\|(?![^(]*\))", part) for each in _expanded(choice)] if index % 2 else [part]
        for index, part in enumerate(parts)
    ]
    return ["".join(each) for each in product(*options)]


def _inflected(phrase: str, irregular: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    verb, space, rest = phrase.partition(" ")
    stem = verb + verb[-1] if verb in _DOUBLES_ITS_END else verb.removesuffix("e")
    soft = verb[:-1] + "i" if re.search("[^aeiou]y$", verb) else None
    forms = [
        ("", verb),
        ("ing", stem + "ing"),
        ("s", soft + "es" if soft else verb + "es" if verb.endswith(("ch", "sh", "x", "o", "s")) else verb + "s"),
        *(("ed", past) for past in irregular.get(verb, (soft or stem) + "ed").split()),
    ]
    return ((form, spelled + space + rest) for form, spelled in forms)
