"""A word or phrase, with the parts that it can play."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

Tags = Mapping[str, str]
"""Each part, with a value: a verb's ending, or the act, path or technology that is meant."""
THINGS = ("PATH", "TECH", "COMMAND", "FLAG", "CONSTRUCT", "NAME", "AREA", "DEPENDENCIES", "BRANCH")
"""The tags of what a rule can be about, apart from acts."""
LOOKS = ("REVIEW", "READ", "INSPECT", "ONLY_LOOKS")
"""The verbs that ask for no change."""


@dataclass(slots=True)
class Token:
    text: str
    tags: Tags
    start: int
    end: int

    def has(self, *tags: str) -> bool:
        return not self.tags.keys().isdisjoint(tags)

    def orders(self, *verbs: str) -> bool:
        """Whether it is one of these verbs in its plain form: "edit", and not "edited" or "editing"."""
        return "" in map(self.tags.get, verbs)

    @property
    def is_past(self) -> bool:
        return "ed" in self.tags.values()


END = Token("", {"END": ""}, 0, 0)
"""What lies beyond either end of a list of tokens."""


def implied(tag: str, value: str = "") -> Token:
    """A word that was meant but not said."""
    return Token("", {tag: value}, 0, 0)


def plain_form(verb: Token) -> Token:
    """ "Edit", for "edited" or "editing"."""
    return Token("", {tag: value if tag == "ACT" else "" for tag, value in verb.tags.items()}, 0, 0)


def at(tokens: Sequence[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else END


def first(tokens: Sequence[Token], *tags: str) -> int | None:
    for index, token in enumerate(tokens):
        if token.tags and not token.tags.keys().isdisjoint(tags):
            return index
    return None


def holds(tokens: Sequence[Token], *tags: str) -> bool:
    return first(tokens, *tags) is not None


def only(tokens: Sequence[Token], *tags: str) -> bool:
    """Whether each token has one of these tags."""
    return all(token.has(*tags) for token in tokens)


def tags_of(tokens: Iterable[Token]) -> set[str]:
    return set().union(*[token.tags for token in tokens])


def values(tokens: Sequence[Token], tag: str) -> list[str]:
    return [token.tags[tag] for token in tokens if tag in token.tags]
