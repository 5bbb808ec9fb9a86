"""Words to tokens. The longest known phrase wins, and carries every part that it can play."""

import re
import sys
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product

from scorekeeper.services.extractor.tokens import Tags, Token
from scorekeeper.services.extractor.vocabulary import Phrases, Vocabulary, slips_in
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import BUILT_IN

LONGEST_CODE_SPAN = 200
_WORD = re.compile(
    r"[A-Za-z]++(?=[ ,])|"  # Only a short cut for the commonest case.
    rf"`[^`\n]{{1,{LONGEST_CODE_SPAN}}}+`(?:-\w++)?"
    r"""|"[^"\n]{1,600}+"|“[^“”\n]{1,600}+”|(?<![\w'])'[^'\n]{3,200}+'(?!\w)"""
    r"""|e\.g\.|i\.e\.|etc\.|vs\.|(?:(?<![\w`-])--?|[@~#]|\.{1,2}/|[./*]{1,20}+)?\w(?:[\w@*/'+=]|-(?!-)|[.:](?=[\w*/]))*(?:\(\)"""
    r"""|!(?=\())?|\S"""
)
_FILE = re.compile(
    r"(?:[\w*.-]*\.(?:py|pyi|[cm]?[jt]sx?|go|rs|rb|java|kt|swift|php|cs|c|h|cpp|vue|svelte|s?css|html|json"
    r"|ya?ml|toml|ini|cfg|conf|md|rst|txt"
    r"|sql|sh|tf|lock|xml|proto|prisma|csv|env|mod|sum|ipynb|gradle|pem|key|tfvars|tfstate|snap"
    r"|graphql|gql|mdx|jsonc|hcl|plist|pbxproj|gemspec|csproj|dart|scala|exs?|zig|hpp|cc|svg|png|po|properties)|\.[a-z][\w.*-]+)"
)
_IDENTIFIER = re.compile(
    r"[A-Za-z](?:[^\W_]*+_\w+|\w*+(?:\.[A-Za-z_]\w++)++(?:\(\))?|\w*+\(\))|[a-z]+[A-Z]\w*|[A-Z][a-z]+[A-Z]\w*"
)
_COMMAND = re.compile(
    r"(?!(?:from|import|export|raise|return|def|class|except|new|await|async|as|let|const|if|for|use) )"
    r"(?:[A-Z_]++=\S*+ )*+[a-z./][\w./-]*+ [^=(].*"
)
_IMPORT_PATH = re.compile(r"^\w[\w.-]*\.(com|org|io|net|dev|in)/|\.\.\.")
_VERSION = re.compile(r"v?(\d+(?:\.\d+)*)(?:\.x)?\+?")
_MESSAGE_FORMAT = re.compile(r"<?type>?\[?\(<?scope>?\)\]?!?: ")
_FLAG = re.compile(r"--[A-Za-z][\w-]+")
_OPENING_ONLY = frozenset({"QUESTION", "PROPOSE", "IF"})
_CLOSING_ONLY = frozenset({"ADOPTS", "ASSENT", "GO", "REFUSAL"})
_ALTERNATIVES = frozenset({"ACT", "TECH", "EDIT", "DELETE", "CREATE", "SKIP"})
"""Joined by a slash, as in "commit/push", these are no path."""
_STOPS = frozenset(",.:;()-—")
_NO_TAGS: Tags = {}
_LONGEST_COMMAND = 8
_SHORTEST_SLIP = 5
_SHORTEST_MISSPELT_NAME = 7


class Lexicon:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue, vocabulary = catalogue, Vocabulary()
        self.openers, self.verbs = vocabulary.tags("openers"), vocabulary.tags("verbs")
        self._programs = vocabulary.listed("shell", "programs")
        self._subcommands = vocabulary.listed("shell", "subcommands")
        self._verbs_too = vocabulary.listed("shell", "verbs_too")
        self._after_verbs_too = vocabulary.listed("shell", "after_verbs_too")
        self._before_a_dot = vocabulary.listed("shell", "before_a_dot")
        self._phrases: dict[str, dict[str, str]] = {}
        self._next_words: dict[str, set[str]] = {}
        """By the first words of each longer phrase."""
        self._by_tag: dict[str, list[str]] = {}
        for tag, value, phrases in (*vocabulary.phrases(), *_phrases_of(catalogue)):
            self._add(vocabulary.spellings(phrases), tag, value)
        self._slips = {
            slip: word
            for word in (*sorted(vocabulary.listed("spelling", "often_misspelt")), *_distinctive_names(catalogue))
            for slip in slips_in(word)
            if len(slip) >= _SHORTEST_SLIP and slip not in self._phrases
        }

    def _add(self, phrases: list[str], tag: str, value: str) -> None:
        spaced = {each: " ".join(_WORD.findall(each)) for each in phrases if not _is_plain(each)}
        self._by_tag.setdefault(tag, []).extend(keys := [*phrases, *spaced.values()])
        for key in keys:
            self._phrases.setdefault(key, {}).setdefault(tag, value)
        for phrase in phrases:
            stem, _, word = spaced.get(phrase, phrase).rpartition(" ")
            while stem and stem not in self._next_words:
                self._next_words[stem] = {word}
                stem, _, word = stem.rpartition(" ")
            if stem:
                self._next_words[stem].add(word)

    def spellings(self, *tags: str) -> Iterator[str]:
        """Every phrase that has one of these tags, and each slip of the fingers in a word of one."""
        phrases = {phrase for tag in tags for phrase in self._by_tag.get(tag, ())}
        words = set(" ".join(phrases).split())
        yield from phrases
        yield from (slip for slip, word in self._slips.items() if word in words)
        if "COMMAND" in tags:
            yield from map(" ".join, product(self._programs, self._subcommands))

    def area(self, name: str) -> list[str]:
        """The globs of a part of a project, such as "docs"."""
        return self._phrases[name]["AREA"].split()

    def tokens(self, text: str, begin: int = 0, stop: int = sys.maxsize, max_words: int | None = None) -> list[Token]:
        found = list(islice(_WORD.finditer(_with_plain_apostrophes(text), begin, stop), max_words))
        lowered = [each[0].lower() for each in found]
        words = list(map(self._slips.get, lowered, lowered))
        phrases, next_words = self._phrases, self._next_words
        tokens: list[Token] = []
        end = 0
        for start, (match, word, following) in enumerate(zip(found, words, [*words[1:], ""], strict=False)):
            if start < end:
                continue
            end, (left, right) = start + 1, match.span()
            if word in next_words and following in next_words[word]:
                word, end = self._longest_phrase(words, start, tokens)
                right = found[end - 1].end()
            if words[start] in self._programs and (length := self._command_length(words, start)) > end - start:
                end = start + length
                command = " ".join(each[0] for each in found[start:end])
                tokens.append(Token(word, {"COMMAND": command}, left, found[end - 1].end()))
            elif word in phrases:
                tokens.append(Token(word, phrases[word], left, right))
            elif word in _STOPS or (word.isalpha() and match[0][1:].islower()):
                tokens.append(Token(word, _NO_TAGS, left, right))
            else:
                tokens += self._by_shape(match[0], left, right)
        return tokens

    def _longest_phrase(self, words: list[str], start: int, before: list[Token]) -> tuple[str, int]:
        phrase = best = words[start]
        end = reach = start + 1
        while reach < len(words) and words[reach] in self._next_words.get(phrase, ()):
            phrase, reach = f"{phrase} {words[reach]}", reach + 1
            if phrase in self._phrases and self._fits(self._phrases[phrase], before, words[reach : reach + 1]):
                best, end = phrase, reach
        return best, end

    def _fits(self, tags: Tags, before: Sequence[Token], after: Sequence[str]) -> bool:
        """A phrase like "is the" asks only at a clause's start, and one like "do that" answers only at its end."""
        if tags.keys() <= _OPENING_ONLY:
            return not before or before[-1].has("FILLER", "BUT") or not before[-1].text[0].isalnum()
        if tags.keys() <= _CLOSING_ONLY and before and before[-1].has("NOT"):
            return False
        if tags.keys() <= _CLOSING_ONLY:
            return not after or not after[0][0].isalnum() or "AFTER_AN_ANSWER" in self._phrases.get(after[0], ())
        return True

    def _command_length(self, words: list[str], start: int) -> int:
        program, *following = words[start : start + _LONGEST_COMMAND]
        if program in self._verbs_too and self._after_verbs_too.isdisjoint(following[:1]):
            return 0
        taken = [program]
        for word in following:
            is_a_flag, is_a_path = word.startswith("-") and word.strip("-"), "/" in word or word == "."
            if not (word in self._subcommands or is_a_flag or (is_a_path and len(taken) > 1)):
                break
            taken.append(word)
        if taken[-1] == "." and taken[-2] not in self._before_a_dot:
            taken.pop()  # It ends the sentence.
        return len(taken)

    def _by_shape(self, word: str, start: int, end: int) -> list[Token]:
        lowered = word.lower()
        if word[0] == "`" != word[-1]:  # "`printf`-style" is not `printf`.
            return [Token(lowered, _NO_TAGS, start, end)]
        if len(word) > 2 and word[0] in "`\"“'":
            return [Token(lowered, self._quoted(word[1:-1].strip(), is_code=word[0] == "`"), start, end)]
        parts = lowered.split("/")
        if len(parts) > 1 and all(not _ALTERNATIVES.isdisjoint(self._phrases.get(part, ())) for part in parts):
            pieces = [piece for part in parts for piece in ("/", part)][1:]
            return [Token(piece, self._phrases[piece], start, end) for piece in pieces]
        return [Token(lowered, self._shape(word), start, end)]

    def _quoted(self, text: str, *, is_code: bool) -> Tags:
        known = {
            tag: value
            for tag, value in self._phrases.get(text.lower(), {}).items()
            if tag in ("TECH", "ACT", "CONSTRUCT", "BRANCH", "RUNTIME", "AREA", "MESSAGE")
        }
        if _MESSAGE_FORMAT.match(text):
            return {"MESSAGE": "conventional"}
        if text.lower() == "any":
            return {"CONSTRUCT": "any"}
        if " " in text and not known:
            is_command = is_code or text.partition(" ")[0] in self._programs
            return {"COMMAND": text} if is_command and _COMMAND.fullmatch(text) else {"QUOTE": text}
        return (
            {"NAME": text, **known, **({} if known else self._shape(text))}
            if is_code or known or self._shape(text)
            else {"QUOTE": text}
        )

    def _shape(self, word: str) -> Tags:
        if version := _VERSION.fullmatch(word):
            return {"VERSION": version[1]}
        if _FLAG.fullmatch(word):
            return {"FLAG": word}
        if word in BUILT_IN or word.startswith("mcp__"):
            return {"NAME": word, "TOOL": ""}
        if "://" in word or "=" in word or len(word) < 2 or word.replace("/", "").isdigit():
            return _NO_TAGS
        if "/" in word or _FILE.fullmatch(word):
            is_route = word.startswith("/") and not word.endswith("/") and "." not in word
            return {"NAME": word} if is_route or _IMPORT_PATH.search(word) else {"PATH": word.removeprefix("@")}
        if word[-1].isdigit() and not (word.isupper() and "-" in word) and (technology := self.catalogue.named(word)):
            return {"TECH": technology.id}
        return {"NAME": word.removesuffix("()")} if _IDENTIFIER.fullmatch(word) else _NO_TAGS


def _is_plain(phrase: str) -> bool:
    return phrase.replace(" ", "").isalpha()


@lru_cache(maxsize=2)
def _with_plain_apostrophes(line: str) -> str:
    """Cached, because it is needed for each sentence of the line."""
    return line.replace("’", "'")


@lru_cache(maxsize=4)
def lexicon_for(catalogue: Catalogue) -> Lexicon:
    return Lexicon(catalogue)


def _phrases_of(catalogue: Catalogue) -> Iterator[Phrases]:
    families: dict[str, list[str]] = {}
    for family, words in catalogue.family_words.items():
        for word in words:
            families.setdefault(word, []).append(family)
    yield from (Phrases("FAMILY", " ".join(named), [word]) for word, named in families.items())
    yield from (Phrases("TECH", technology.id, [name]) for name, technology in catalogue.names.items())


def _distinctive_names(catalogue: Catalogue) -> Iterator[str]:
    """Those that are still plain to see with a letter wrong."""
    for name, technology in catalogue.names.items():
        if len(name) >= _SHORTEST_MISSPELT_NAME and name.isalpha() and not technology.common_word:
            yield name
