"""What must come first: "run the tests before committing", or "never push without running them"."""

from scorekeeper.events.rules import make_rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions.wording import Rules
from scorekeeper.services.extractor.tokens import Token, first, holds, values
from scorekeeper.services.policy.catalogue import Catalogue

_CHECK_BY_FAMILY = {"test.framework": "test", "linter": "lint", "type_checker": "typecheck", "formatter": "format"}


def requirements(clause: Clause, catalogue: Catalogue) -> list[Rules]:
    act_words, needs = _sides(clause)
    if not any(token.has("PASSES") or token.tags.get("RUN") in ("", "ing", "ed") for token in needs):
        return []
    checks = [check for token in needs if (check := _check_named(token, catalogue))]
    rules = [make_rule("require", "act", act, check) for act in values(act_words, "ACT") for check in checks]
    return [tuple(dict.fromkeys(rules))] if rules else []


def _sides(clause: Clause) -> tuple[list[Token], list[Token]]:
    """The sentence's words about the act, and those about what it needs."""
    tokens, negated = clause.sentence.tokens, clause.opens("NOT", "NO", "ONLY")
    pivot = first(tokens, "BEFORE", "UNLESS", "IF") if negated else first(tokens, "BEFORE")
    is_part_of_it = clause.has("COMMAND", "CHECK", "TECH") or (negated and clause.has("ACT"))
    if pivot is None or not is_part_of_it or clause.opens("ASK", "I") or holds(tokens[pivot:], "CONSENT"):
        return [], []
    before, after = tokens[:pivot], tokens[pivot + 1 :]
    if negated:
        return before, after
    act = first(after[:4], "ACT")
    return ([], []) if act is None else (after[: act + 3], [*before, *after[act + 1 :]])


def _check_named(token: Token, catalogue: Catalogue) -> str | None:
    technology = catalogue.technologies.get(token.tags.get("TECH", ""))
    by_tool = _CHECK_BY_FAMILY.get(technology.families[0]) if technology and technology.families else None
    return token.tags.get("COMMAND") or token.tags.get("CHECK") or by_tool
