"""A clause, with what is needed to tell what it names."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import EVERYWHERE, Rule, make_rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.targets import TargetReader, Targets, ban, glob_of
from scorekeeper.services.extractor.tokens import Token, values

Rules = tuple[Rule, ...]
"""Those that make one commitment, and so are lifted together."""

READ_ONLY = ban("write", EVERYWHERE)
NO_DEPENDENCIES = ban("act", Act.ADD_DEPENDENCY.value)


class Wording(NamedTuple):
    clause: Clause
    lead: Sequence[Token]
    """The heading of its list."""
    lexicon: Lexicon
    root: str
    earlier: Sequence[str]
    """The paths that "it" or "nothing else" may stand for."""

    def targets(self, tokens: Sequence[Token] | None = None, *, verb: str = "", loose: bool = False) -> Targets:
        """What the clause's body names, or else `tokens`. `verb` is one that was left unsaid."""
        tokens = self.clause.body if tokens is None else tokens
        reader = TargetReader(tokens, self.lexicon, root=self.root, earlier=self.earlier, loose=loose)
        return reader.read([verb] if verb else [])

    def spared(self, bans: Sequence[Rule]) -> Rules:
        """A ban on changing "the source code" leaves the tests free."""
        spares = READ_ONLY in bans and self.clause.has("SOURCE") and not self.clause.has("TESTS", "ALLOWED")
        return on_writing(self.lexicon.area("tests"), "permit") if spares else ()

    def paths(self, tokens: Sequence[Token]) -> list[str]:
        return [glob_of(path, self.root) for path in values(tokens, "PATH")]


def on_writing(paths: Iterable[str], mode: str = "forbid") -> Rules:
    return tuple(dict.fromkeys(make_rule(mode, "write", path) for path in paths))
