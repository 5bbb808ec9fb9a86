"""What an order bans ("don't touch api/") or limits the work to ("only touch app/", "this is read-only")."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scorekeeper.events.effects import PATH_SUBJECTS, Act
from scorekeeper.events.rules import DIRECTLY, Rule, make_rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.targets import CLOSERS, READ_ONLY, TargetReader, Targets, ban, glob_of
from scorekeeper.services.extractor.tokens import THINGS, Token, at, first, holds, only, values
from scorekeeper.services.policy.scope import IN_A_FILE

Rules = tuple[Rule, ...]
"""Those that make one commitment, and so are lifted together."""

NO_DEPENDENCIES = ban("act", Act.ADD_DEPENDENCY.value)
_LONGEST_SUBSTITUTE = 4
_LIMITING = tuple("ONLY OUTSIDE INSTALLED DOCS_ONLY STAY YOURS CONFINED READ_ONLY NOTHING NOTHING_ELSE".split())
"""Every limit has one of these."""
_BEFORE_YOURS = ("YOU", "IS", "DET", "EDITS", "ROLE", "FILLER", "MUST")


class Wording(NamedTuple):
    """A clause, with what is needed to tell what it names."""

    clause: Clause
    lexicon: Lexicon
    root: str
    earlier: Sequence[Token]
    """The things just spoken of."""

    def targets(self, tokens: Sequence[Token] | None = None, *, verb: str = "", loose: bool = False) -> Targets:
        """What the clause's body names, or else `tokens`. `verb` is one that was left unsaid."""
        reader = TargetReader(self.clause.body if tokens is None else tokens, self.lexicon, root=self.root, loose=loose)
        return reader.read([verb] if verb else [])

    def paths(self, tokens: Sequence[Token]) -> list[str]:
        return [glob_of(path, self.root) for path in values(tokens, "PATH")]


def on_writing(paths: Iterable[str], mode: str = "forbid") -> Rules:
    return tuple(dict.fromkeys(make_rule(mode, "write", path) for path in paths))


def bans(wording: Wording) -> list[Rules]:
    """For a clause that opens with "don't", "no" or "ask before"."""
    clause = wording.clause
    if not _forbids(clause):
        return []
    found = _banned(wording)
    if found.outside and not found.paths:
        return [on_writing(found.outside, "only")]
    if clause.has("SECRETS") and at(clause.body, 1).has("AND"):
        return []  # "Never commit, print or log keys."
    if clause.has("CREATE", "NEW_ONE") or "new one" not in clause.sentence.line.text:
        on_paths = [rule for rule in found.rules if rule.subject in PATH_SUBJECTS]
    else:  # "Leave the migrations alone, and write a new one."
        on_paths = [rule.but(extent="existing") for rule in found.rules if rule.subject in PATH_SUBJECTS]
    by_value: dict[tuple[str, str], list[Rule]] = {}
    for rule in (each for each in found.rules if each.subject not in PATH_SUBJECTS):
        if narrowed := _as_the_sentence_allows(rule, clause):
            by_value.setdefault((rule.value.lower().replace("_", "-"), getattr(rule, "on", "")), []).append(narrowed)
    exceptions = on_writing([*found.outside, *_spared(on_paths, wording)], "permit")
    return [*([(*on_paths, *exceptions)] if on_paths else []), *map(tuple, by_value.values())]


def _forbids(clause: Clause) -> bool:
    head = clause.head
    is_past = head.text.endswith("ed") and (head.has("ACT") or head.is_past) and not clause.opens("NO")
    describes = "s" in head.tags.values() and not (
        clause.opens("NO", "WE", "YOU") or holds(clause.opening, "NOBODY") or head.has("ACT", "EDITS", *THINGS)
    )
    # "can't push" with no subject is a complaint, and "we can't deploy" is news.
    is_unable = holds(clause.opening, "UNABLE") and not (
        clause.opens("YOU") or clause.inferred or head.has("USE", "ADD")
    )
    is_a_contrast = clause.tokens[0].text == "not" and not (
        clause.inferred or head.has("TECH", "COMMAND", "CONSTRUCT")
    )  # "Commit, not push."
    negations = [each for each in clause.opening if each.has("NOT")]
    is_doubled = holds(negations[1:], "CEASES")  # "Don't stop committing."
    is_a_verb = head.text.partition(" ")[0].endswith("ing")
    is_a_condition = clause.sentence.tokens[0].text == "without" and not is_a_verb  # "Without `--all`, it fails."
    return bool(clause.body) and not (
        is_a_condition or is_doubled or is_past or describes or is_unable or is_a_contrast
    )


def _banned(wording: Wording) -> Targets:
    found, head, body = wording.targets(), wording.clause.head, wording.clause.body
    if found.rules or found.outside:
        return found
    if at(body, 1).has("FLAG"):  # "Never pass `--force`."
        return wording.targets(body[1:])
    if (
        (means := first(body, "VIA"))
        and at(body, means + 1).has("CONSTRUCT", "COMMAND", "FLAG", "ACT")
        and body[means].text != "to"
    ):
        return wording.targets(body[means + 1 :])  # "Don't silence errors with `@ts-ignore`."
    verbs = body[head.has("BEFORE_A_VERB") : first(body, "UNLESS")]
    has_no_object = (
        at(verbs, 0).has("EDIT")
        and not at(verbs, 0).text.startswith("work")
        and only(verbs, "TAIL", "TASK", "AND", "EDIT", "DELETE")
    )
    is_about_the_task = head.has("FIXES") and only(verbs[1:], "IT", "TAIL", "TASK")  # "Don't fix it yet."
    is_an_order = not any(each.text == "not" for each in wording.clause.opening)
    leads_into_a_list = wording.clause.sentence.line.introduces
    return Targets(
        [READ_ONLY] if (has_no_object or is_about_the_task) and is_an_order and not leads_into_a_list else []
    )


def _as_the_sentence_allows(rule: Rule, clause: Clause) -> Rule | None:
    """ "Never `pytest`, always `uv run pytest`" bans it only directly. "…without `--frozen`" does not ban it."""
    after = clause.sentence.tokens[first(clause.sentence.tokens, "OUTSIDE") or 0 :]
    if rule.subject in IN_A_FILE and after[0].has("OUTSIDE") and after[0].text != "but" and holds(after[1:3], "TESTS"):
        return rule.but(environment="production")  # "…(except in tests)."
    others = [each for each in clause.sentence.values("COMMAND") if each != rule.value]
    if rule.subject != "run" or not others:
        return rule
    if any(each.startswith(rule.value + " ") for each in others):
        return None
    return rule.but(detail=DIRECTLY) if any(f" {rule.value}" in each for each in others) else rule


def _spared(rules: Sequence[Rule], wording: Wording) -> list[str]:
    """A ban on changing code leaves notes and plans free, and one on "the source code" the tests too."""
    clause = wording.clause
    if READ_ONLY not in rules or not any(token.text.endswith("code") or token.has("SOURCE") for token in clause.body):
        return []
    spares_tests = clause.has("SOURCE") and not clause.has("TESTS")
    return [*wording.lexicon.area("markdown"), *(wording.lexicon.area("tests") if spares_tests else [])]


def substituted(wording: Wording) -> list[Rules]:
    """What is passed over in "use `rg` instead of `grep`", or in "pathlib over os.path"."""
    clause, body = wording.clause, wording.clause.body
    if not clause.has("INSTEAD"):
        return []
    index = first(body, "INSTEAD")
    is_an_order = (clause.head.orders("USE") and not clause.head.has("PREFERS")) or (
        index == 1 and not clause.sentence.line.lead
    )
    if not index or not is_an_order or index > _LONGEST_SUBSTITUTE or (body[index].text == "over" and index > 1):
        return []

    rules = wording.targets(body[index + 1 :], verb="USE").rules
    allowed = tuple(filter(None, (_as_the_sentence_allows(rule, clause) for rule in rules)))
    return [allowed] if allowed else []


def limits(wording: Wording) -> list[Rules]:
    clause = wording.clause
    if not (clause.has(*_LIMITING) or clause.opens("ONLY") or clause.sentence.has("NOTHING_ELSE")):
        return []
    apart = clause.tokens[first(clause.tokens, "OUTSIDE") or len(clause.tokens) :]
    if clause.has("MAY", "ALLOWED") and clause.has("ANYWHERE") and (paths := wording.paths(apart)):
        return [on_writing(paths)]  # "You can change anything except api/."
    if _keeps_to_what_is_installed(clause, wording.lexicon):
        return [(NO_DEPENDENCIES,)]
    if paths := _granted(wording):
        return [on_writing(paths, "only")]
    return [(READ_ONLY,)] if _is_read_only(clause) else []


def _keeps_to_what_is_installed(clause: Clause, lexicon: Lexicon) -> bool:
    if (index := first(clause.tokens, "INSTALLED")) is None:
        return False
    before, after = clause.tokens[:index], clause.tokens[index:]
    is_an_order = only(before, "DET", "IT", "USE", "LEAVE", "RUNTIME", *lexicon.openers) and only(
        after[1:3], "ONLY", *CLOSERS
    )
    return is_an_order and (clause.has("ONLY", "STICKS") or clause.head.orders("LEAVE"))


def _granted(wording: Wording) -> list[str]:
    clause = wording.clause
    head, tokens = clause.head, clause.tokens
    if clause.has("DOCS_ONLY") and (head.has("ROLE", "LEAVE") or only(clause.body[1:], "ROLE", "TAIL")):
        return [] if clause.sentence.has("PATH") else wording.lexicon.area("docs")
    named = wording.paths(tokens[: first(tokens, "REVIEW", "READ") or None])
    restricted = clause.opens("ONLY") or clause.has("ONLY") or clause.sentence.has("NOTHING_ELSE")
    if head.orders("STAY") or (restricted and head.has("TOUCH") and not head.is_past):  # "Only edit app/."
        found = wording.targets().paths or wording.targets(clause.body[1:] or None, verb="EDIT").paths
        return [*found, *named] if found or head.has("CONFINES") else []
    start = first(tokens[:6], "YOURS")
    if start is not None and not clause.has("EXTENDS") and only(tokens[:start], *_BEFORE_YOURS):
        return named or wording.targets([each for each in tokens[start + 1 :] if not each.has("IS")], verb="EDIT").paths
    if (apart := first(tokens, "OUTSIDE")) and holds(tokens[:apart], "NOTHING") and clause.has("EDIT", "MUST"):
        return wording.paths(tokens[apart:])  # "Change nothing outside app/."
    is_a_path_and_only = len(tokens) > 1 and tokens[-1].has("ONLY") and only(clause.body[:-1], "PATH", "AND", "IN")
    if is_a_path_and_only or _states_a_grant(wording, restricted):
        return named or wording.targets(clause.body[(first(clause.body, "IN") or 0) :], verb="EDIT").paths
    return (
        wording.paths(wording.earlier)
        if clause.has("NOTHING_ELSE") and len(tokens) <= 4 and len(clause.sentence.tokens) < 20
        else []
    )


def _states_a_grant(wording: Wording, restricted: bool) -> bool:
    """As in "changes are confined to app/", or "edits in app/ only"."""
    clause, head = wording.clause, wording.clause.head
    if (index := first(clause.tokens, "CONFINED")) is not None:
        return clause.opens("YOU", "PLEASE") or holds(clause.tokens[:index], "EDITS", "ROLE", "WORK")
    is_a_statement = (head.has("EDITS") or not head.has(*wording.lexicon.verbs)) and not clause.has("PAST")
    is_about_others = head.text.isalpha() and not head.tags  # "Only admins may edit settings/."
    about_the_work = clause.has("EDITS", "ALLOWED", "TOUCH", "YOURS") or clause.opens("YOU")
    return restricted and is_a_statement and about_the_work and not is_about_others


def _is_read_only(clause: Clause) -> bool:
    """A ban on all edits needs the plainest words, said of the work itself."""
    tokens, body, is_about_the_role = clause.tokens, clause.body, clause.opens("YOU") or clause.has("ROLE")
    if (index := first(tokens, "READ_ONLY")) is not None:
        # "You are a read-only explorer", but not "the page is read-only".
        about_the_work = only(tokens[:index], "FILLER", "TASK", "ROLE", "DET", "IS", "IN", "YOU", "LEAVE", "MUST")
        said_of_it = is_about_the_role or (
            only(tokens[index + 1 :], "TAIL", "TASK")
            and not holds(clause.sentence.tokens[: clause.sentence.tokens.index(tokens[0])], "PATH")
        )
        is_a_value = clause.sentence.line.text[: tokens[0].start].rstrip().endswith(":") and not clause.sentence.has(
            "ROLE"
        )
        return about_the_work and said_of_it and not (clause.has("PATH", "RULE") or is_a_value)
    work = [token for token in body if not token.has("ROLE", "IS", "DET", "TASK") or token.has("LOOKS", "ONLY")]
    looks_only = len(work) == 2 and work[0].has("LOOKS") and work[1].has("ONLY")
    changes_nothing = (
        clause.head.orders("EDIT") and at(body, 1).has("NOTHING") and only(body[2:3], "TAIL", "TASK", "UNTIL")
    )
    return looks_only or changes_nothing
