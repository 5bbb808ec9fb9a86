"""Which technologies a clause picks, leaves or rejects, and which version floors it sets."""

from typing import Literal, NamedTuple, cast

from scorekeeper.events.rules import FLOOR, Environment, Rule
from scorekeeper.services.catalogue import Catalogue, Technology
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.lexicon import END, Token
from scorekeeper.services.extractor.targets import CLOSERS

Stand = Literal["chosen", "left", "rejected"]

_FOLLOWS_A_NAME = (
    *CLOSERS,
    "FOR",
    "IN",
    "VIA",
    "FAMILY",
    "VERSION",
    "IS",
    "RATHER",
    "FROM",
    "ENV",
    "TECH",
    "IF",
    "FILLER",
    "ALL",
    "PART",
)
_PICKING_VERBS = ("USE", "BUILD", "SWITCH", "REPLACE", "DROP")
# In these a project has one member, so to pick one in passing is to decide. In others it may be for one job.
_STRUCTURAL = (
    "persistence.", "caching.", "web.framework", "frontend.", "orm", "messaging.", "js.package_manager",
    "python.package_manager", "test.framework", "jobs.", "search.", "bundler", "payments.",
)  # fmt: skip


class Pick(NamedTuple):
    stand: Stand
    technology: Technology
    rule: Rule
    settled: bool
    """It is a decision about the project, and not just the tool for one step."""
    partial: bool


def picks(
    clause: Clause, catalogue: Catalogue, *, component: str, listed: bool = False, by_agent: bool = False
) -> list[Pick]:
    """`listed`: the clause is an item under a heading such as "Tech stack"."""
    body, found = clause.body, list[tuple[int, Stand]]()
    for index, token in enumerate(body):
        if "TECH" not in token.tags or not _at(body, index + 1).has(*_FOLLOWS_A_NAME):
            continue
        cue = _cue(body, index)
        if cue.has("OR") and found and found[-1][1] == "chosen":
            return []  # "Postgres or MySQL" leaves it open.
        joined = cue.has("AND", "TECH") or (
            cue.has("VIA") and found and found[-1][0] == index - 2 and found[-1][1] == "chosen"
        )
        stand = _stand(clause, index, cue, listed, by_agent) or (found[-1][1] if joined and found else None)
        is_plain_word = catalogue.technologies[token.tags["TECH"]].common_word and not _shown_to_be_a_name(
            clause, index, cue, catalogue
        )
        if stand and not is_plain_word:
            found.append((index, stand))
    ends = [index for index, _ in found[1:]] + [len(body)]
    alone = sum(stand == "chosen" for _, stand in found) == 1
    return [
        pick
        for (index, stand), end in zip(found, ends, strict=False)
        if (
            pick := _pick(
                clause,
                stand,
                body[index],
                clause.tokens if alone else body[index + 1 : end],
                catalogue,
                component,
                listed,
            )
        )
    ]


def component_named(clause: Clause) -> str:
    """As in "the orders service", or "in desktop/"."""
    tokens = clause.tokens
    for index, token in enumerate(tokens):
        before = _at(tokens, index - 1)
        if token.text.endswith("/") and "PATH" in token.tags:
            return token.text.strip("`/").rpartition("/")[2]
        is_a_name = (
            before.text.replace("-", "").isalpha()
            and before.tags.keys() <= {"FAMILY", "NAME", "OTHERS"}
            and before.text not in ("web", "http", "backend", "rest")
        )
        if (
            token.has("PART")
            and is_a_name
            and (index == 1 or _at(tokens, index - 2).text in ("the", "our", "new", "for"))
        ):
            return before.text
    return ""


def floor_named(clause: Clause) -> tuple[Rule, bool] | None:
    """The floor, and whether the clause gives that version up."""
    tokens = clause.tokens
    versions = [(index, token) for index, token in enumerate(tokens) if "VERSION" in token.tags]
    runtimes = [token.tags["RUNTIME"] for token in clause.sentence.tokens if "RUNTIME" in token.tags]
    named = [(index, token) for index, token in versions if _at(tokens, index - 1).has("RUNTIME", "IS", "VIA", "RAISE")]
    if (
        not named
        or not runtimes
        or not any(
            _at(clause.sentence.tokens, at - 1).has("RUNTIME")
            or _at(clause.sentence.tokens, at - 2).has("RUNTIME")
            or _at(clause.sentence.tokens, at - 3).has("RUNTIME")
            for at, each in enumerate(clause.sentence.tokens)
            if "VERSION" in each.tags
        )
    ):
        return None
    index, version = named[-1] if clause.head.has("RAISE", "SWITCH") else named[0]
    dropped = clause.head.has("DROP") or (clause.opens("NOT") and clause.head.has("SUPPORT"))
    meant = (
        clause.has("MINIMUM", "SUPPORT")
        or clause.head.has("RAISE", "DROP")
        or version.text.endswith("+")
        or (clause.opens("NOT") and clause.head.text == "break")
    )
    if (
        not meant
        or (clause.opens("NOT") and clause.head.has("RAISE"))
        or (clause.has("TESTS") and not clause.has("MINIMUM"))
    ):
        return None
    runtime = _at(tokens, index - 1).tags.get("RUNTIME", runtimes[0])
    return Rule(mode="choose", subject=FLOOR + runtime, value=version.tags["VERSION"]), dropped and not (
        clause.opens("NOT") and clause.head.has("DROP")
    )


def _at(tokens: list[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else END


def _cue(body: list[Token], index: int) -> Token:
    """The word that governs a name, past any articles and adjectives."""
    before = (
        token for token in reversed(body[:index]) if not token.has("DET", "VERSION") or token.has("RATHER", "TECH")
    )
    return next(before, END)


def _stand(clause: Clause, index: int, cue: Token, listed: bool, by_agent: bool) -> Stand | None:
    head, turning = clause.head, clause.has("SWITCH", "REPLACE")
    if cue.has("RATHER"):
        return "left" if cue.text.startswith(("instead", "rather", "in place", "over")) else "rejected"
    if cue is END:
        return _as_subject(clause, index, listed)
    if not _decides(clause, index, by_agent) or clause.opens("NOT", "NO"):
        return None
    if (
        (cue.has("FROM") and turning)
        or (cue is head and head.has("REPLACE", "DROP"))
        or (cue is head and head.has("SWITCH") and any(each.has("VIA") for each in clause.body[index:]))
    ):
        return "left"
    swapped_for = cue.has("FOR") and head.has("REPLACE", "DROP")
    is_value = cue.has("IS") and (
        clause.has("FAMILY", "ENV", "STACK", "PART") or clause.sentence.has("RATHER") or listed
    )
    through = (
        cue.has("VIA")
        and (cue.text not in ("to", "into") or turning or any(each.text in ("go", "goes") for each in clause.body))
        and any(each.has(*_PICKING_VERBS) for each in clause.body[:index])
    )
    return "chosen" if cue.has("USE") or swapped_for or is_value or through else None


def _as_subject(clause: Clause, index: int, listed: bool) -> Stand | None:
    """The name comes first: "Postgres in production", "Redis is the cache", or just "postgres"."""
    rest = [token for token in clause.body[index + 1 :] if not token.has("VERSION", "DET") or token.has("ENV", "ALL")]
    if clause.opens("NOT", "NO"):
        return "rejected" if not rest and clause.sentence.has("IS", "USE") else None
    if clause.opens("I") and not clause.opens("PLEASE"):
        return None
    role = (
        _at(rest, 0).has("IS", "FOR", "IN")
        and any(token.has("FAMILY", "ENV", "ALL", "PART") for token in rest[1:3])
        and not clause.has("OTHERS")
    )
    complains = (_at(rest, 0).has("IS") and not _at(rest, len(rest) - 1).has("FAMILY", *CLOSERS)) or (
        _at(rest, 0).has("IN") and any(token.has("IS") or not token.tags for token in rest)
    )
    bare = all(token.has("TAIL", "ALWAYS", "TASK") for token in rest) or _at(rest, 0).has("RATHER")
    return (
        "chosen"
        if listed
        or (role and not complains)
        or (bare and (len(clause.sentence.tokens) < 6 or clause.sentence.has("RATHER")))
        else None
    )


def _decides(clause: Clause, index: int, by_agent: bool) -> bool:
    """Whether the clause orders or states what this project does, and is not about the past or someone else."""
    body, head = clause.body[:index], clause.head
    if any(
        token.has("OTHERS", "QUESTION", "IF", "REPORTS")
        or token.text in ("doesn't", "isn't", "was", "were", "not", "never")
        for token in body
    ):
        return False
    forms = {head.tags[verb] for verb in _PICKING_VERBS if verb in head.tags}
    if by_agent and forms:
        return True
    if clause.opens("I") and not clause.opens("PLEASE"):
        return head.text in (
            "going with",
            "went with",
            "chose",
            "chosen",
            "picked",
            "settled on",
            "decided on",
            "switching",
            "go with",
        )
    if forms and not (head.has("FAMILY", "TESTS") and _at(body, 1).has("IS", "MUST", "FAMILY", "USE")):
        return "" in forms or (
            clause.opens("WE")
            and head.text not in ("used", "ran", "built", "wrote", "did", "tested", "wanted", "ran on")
        )
    verb = next(
        (
            at
            for at, token in enumerate(body)
            if at and (token.has("IS") or any(token.tags.get(each) in ("", "s") for each in _PICKING_VERBS))
        ),
        None,
    )
    if verb is None:  # "For the unit tests use SQLite" has its verb after a phrase; "it's Yarn" has no subject.
        return head.has("IS")
    subject = clause.tokens[: len(clause.tokens) - len(clause.body) + verb]
    passive = body[verb].has("IS") and _at(body, verb + 1).has(*_PICKING_VERBS)
    is_imperative = head.has("EDIT", "CREATE", "REVIEW", "READ", "ADD") and not head.has("FAMILY", "OURS")
    return not is_imperative and (
        passive
        or head.has("FOR", "IN")
        or body[verb].text in ("live", "lives", "go", "goes")
        or any(token.has("OURS", "FAMILY", "ENV", "PART", "PATH", "STACK", "AND", "ALWAYS") for token in subject)
    )


def _shown_to_be_a_name(clause: Clause, index: int, cue: Token, catalogue: Catalogue) -> bool:
    """Whether "express" or "requests" is the technology here."""
    token, following = clause.body[index], _at(clause.body, index + 1)
    families = set(catalogue.technologies[token.tags["TECH"]].families)
    kin = [
        catalogue.technologies[each.tags["TECH"]].families
        for each in clause.sentence.tokens
        if "TECH" in each.tags and each.text != token.text
    ]
    named = [each.tags["FAMILY"].split() for each in clause.sentence.tokens if "FAMILY" in each.tags]
    if token.has("NAME") or any(families.intersection(each) for each in (*kin, *named)):
        return True
    direct = not _at(clause.body, index - 1).has("DET") and (
        following.has(*CLOSERS) or _at(clause.body, index + 2).has("ALL")
    )
    return direct and (cue.has("USE") or (cue.has("VIA") and (clause.head.has("SWITCH") or clause.has("OURS"))))


def _pick(
    clause: Clause, stand: Stand, token: Token, around: list[Token], catalogue: Catalogue, component: str, listed: bool
) -> Pick | None:
    technology = catalogue.technologies[token.tags["TECH"]]
    if not technology.families:
        return (
            Pick(stand, technology, Rule(mode="forbid", subject="use", value=technology.id), False, False)
            if stand != "chosen"
            else None
        )
    said = [family for each in around if each is not token for family in each.tags.get("FAMILY", "").split()]
    family = next((each for each in said if each in technology.families), technology.families[0])
    for_its_job = family in said
    environments = [
        each.tags["ENV"]
        for each in around
        if "ENV" in each.tags
        and not (family.startswith("test.") or (each is clause.head and each.has("BUILD") and clause.opens("WE")))
    ]
    rule = Rule(
        mode="choose",
        subject=family,
        value=technology.id,
        environment=cast(Environment, next(iter(environments), "")),
        component=component,
    )
    general = (
        listed
        or clause.opens("ALWAYS", "WE")
        or any(each.has("ALWAYS", "STACK") or each.text in ("all", "everything") for each in clause.tokens)
    )
    purposes = [
        _at(around, at + 1 + _at(around, at + 1).has("DET")) for at, each in enumerate(around) if each.text == "for"
    ]
    for_one_thing = any(not each.has("ALL", "OURS", "ENV", "END", "TECH") for each in purposes) or (
        clause.head.has("BUILD") and not clause.has("OURS", "ALL")
    )
    partial = for_one_thing and not (for_its_job or general or environments or component)
    if (family == "scripts.language" and not for_its_job) or (family == "js.dialect" and not (for_its_job or general)):
        return None
    return Pick(
        stand,
        technology,
        rule,
        for_its_job or general or family.startswith(_STRUCTURAL) or clause.has("RATHER", "SWITCH", "REPLACE"),
        partial,
    )
