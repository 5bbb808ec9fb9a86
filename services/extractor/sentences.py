"""A line to sentences, each with its tokens."""

import re
from collections.abc import Callable, Iterator, Set
from dataclasses import dataclass

from scorekeeper.events.rules import topics_in
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.tokens import Token, tags_of, values

# A stop inside quotes, a name or an abbreviation ends nothing, but one just before a closing quote does.
_SENTENCE = re.compile(
    r"""((?:[^.!?`"“]++|`[^`\n]{1,200}+`|["“][^"“”\n]{1,600}+(?<![.!?])["”]|(?!["“][^"“”\n]{1,600}+["”])[`"“]"""
    r"""|[.!?](?=[^\s.!?])|\.(?=\./)|(?<=e\.g|i\.e|etc| vs)\.|(?<=add )\.)*+(?:["“][^"“”\n]{1,600}+["”])?)([.!?]*)"""
)
_NAMING = ("ACT", "SLANG", "TECH", "CONSTRUCT", "AREA", "CHECK", "MESSAGE")
MAX_TOKENS_IN_A_SENTENCE = 200
_MAX_WORDS_TAGGED = 10 * MAX_TOKENS_IN_A_SENTENCE
"""A token has fewer than ten words, so this is enough to tell that a sentence is too long."""


@dataclass
class Sentence:
    text: str
    tokens: list[Token]
    line: Line
    asks: bool
    tags: Set[str]
    was_cut: bool = False

    def has(self, *tags: str) -> bool:
        return not self.tags.isdisjoint(tags)

    def values(self, tag: str) -> list[str]:
        return values(self.tokens, tag) if tag in self.tags else []

    def topics(self, lexicon: Lexicon) -> set[str]:
        """What it names, in the terms of rules: "ship it" is about pushing, and "Mongo" about the database."""
        if not self.has(*_NAMING, "FAMILY"):
            return set()
        named = " ".join(each for tag in _NAMING for each in self.values(tag))
        technologies = (lexicon.catalogue.technologies[each] for each in self.values("TECH"))
        families = " ".join(self.values("FAMILY")).split()
        return topics_in(named).union(families, *(each.families for each in technologies))

    @property
    def is_first(self) -> bool:
        return self.line.text.startswith(self.text)


def sentences_of(
    line: Line, lexicon: Lexicon, worth_reading: Callable[[str], bool] | None = None
) -> Iterator[Sentence]:
    """Most sentences hold nothing for us, and `worth_reading` spares them from being tagged."""
    for found in _SENTENCE.finditer(line.text):
        if worth_reading is None or worth_reading(found[0]):
            every = lexicon.tokens(line.text, found.start(), found.end(1), _MAX_WORDS_TAGGED)
            if tokens := every[:MAX_TOKENS_IN_A_SENTENCE]:
                text = line.text[tokens[0].start : found.end()].rstrip()
                yield Sentence(text, tokens, line, "?" in found[2], tags_of(tokens), len(every) > len(tokens))
