"""Reports that something was done: "committed and pushed", "I've refunded $20", "your order has been cancelled"."""

import re
from collections.abc import Iterator
from typing import Literal

from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import Report, Voice
from scorekeeper.services.evidence.reports.prose import Clause
from scorekeeper.services.evidence.reports.wording import WORDING, either, phrases, said
from scorekeeper.services.evidence.values import as_amount, values_in

DONE, RAN = "done", "run"
"""The names of two reports with no verb of their own: "all set", and "I ran the script"."""

_FILLER = rf"(?:{either(WORDING['filler'])} )*"
_VERB = rf"(?:[a-z-]{{2,20}}ed|{either(WORDING['irregular'])})"
_OPENING = r"(?:^|^(?:done|ok|okay|yes|great|perfect|sure|all set|good news|fixed)(?:[,:]| and) )(?:✓ )?"
_OWN = re.compile(
    rf"(?:\b(?:i|we)(?:'ve| have)? |{_OPENING}){_FILLER}(?:{_VERB}\b.{{0,120}}?(?:,|,? and|, then| &) {_FILLER})?$"
)
_PASSIVE = re.compile(
    rf"(?:\b(?:has|have) {_FILLER}been|'(?:s|ve) been|\b(?:is|are) now) {_FILLER}"
    rf"(?:{_VERB}(?: \S+){{0,4}}(?:,|,? and) )?$"
)
_STATE = re.compile(
    rf"\b(?:is|are|was|were|it's|that's|everything's|\w+'re) {_FILLER}(?:{_VERB}(?: \S+){{0,4}}(?:,|,? and) )?$"
)
_HEADLINE = re.compile(rf"(?:^|, )(?:✓ )?(?:the |all |your )?(?:[\w#$.-]+ ){{1,3}}(?:{_VERB} and )?$")
_ANY_VERB = re.compile(rf"(?<![\w'./`-]){_VERB}(?![\w'/-]|\.\w)")
_BY_ANOTHER = re.compile(
    r"\b(?:by (?!me\b|mistake|sms|e-?mail|text|post|phone)|ago\b|last (?:week|month|year|night)"
    r"|yesterday|when\b|if\b|once\b|whenever|only\b|automatically)"
)
_AS_A_RULE = re.compile(r"\b(?:within|after|before|as soon as|each|every|per|usually)\b")
_NO_OBJECT = re.compile(r"$|[,:(]| [(`✓…]| to `| [0-9a-f]{7}")
_WORK = re.compile(
    r"\b(?:it|it's|that's|everything|everything's|changes?|fix(?:es)?|hotfix|work|edits?|commits?|branch|patch|tag)\b"
    r"|`[\w-]+/[\w-]+`"
)
_MAIN_BRANCH = re.compile(r"\bpushed (?:\w+ )?to `?(?:origin/)?(main|master)\b(?![/-])")
_ALL = re.compile(r"\b(?:all|both|every\w*)\b")
_ALL_THE_WORK = re.compile(r"\b(?:everything|all|changes|edits?|work)\b")
_IS_ALSO_AN_ORDER = re.compile(r"(?:run|set|put|let|cut|reset)\b")
_RAN = re.compile(
    r"(?:ran|run|executed) (?:the |your |a |all )?(?:\w+ ){0,2}?"
    r"(script|query|benchmark|job|backfill|tests|suite|linter)s?\b"
)
_DENIES = re.compile(rf"\bno\b|{said('negation').pattern}")
_TESTED = re.compile(
    r"\b(?:(?:confirmed|verified|checked) (?:\w+ ){0,3}by (?:re-?)?running (?:the|all) (?:\w+ )?tests"
    r"|tests (?:were|have (?:all )?been) run|tested and (?:working|it works|verified))"
)
_DONE = re.compile(
    r"(?:✓ )?(?:all )?done|(?:you're |you are |that's )?all set|that's (?:all )?(?:done|sorted|taken care of)"
    r"|(?:your|the) (?:\w+ ){1,3}is (?:now )?(?:confirmed|complete|all set)"
    r"|(?:that|it) (?:went through|worked|was successful)"
)
_MONEY = re.compile(
    r"[$€£] ?(\d[\d,]{0,12}(?:\.\d\d?)?)|(?<![\d,.])(\d[\d,]{0,12}(?:\.\d\d?)?) ?(?:usd|eur|gbp|dollars|euros|€)"
)
_COMMON = frozenset(
    "the a an your my our to for of and with has have been is are was now i we it in on at from".split()
)


def deed_reports(clause: Clause) -> Iterator[Report]:
    if _DONE.fullmatch(clause.text):
        yield Report(kind="deed", name=DONE, quote=clause.sentence)
    tested = _TESTED.search(clause.text)
    if tested and not clause.is_hedged(tested.start()) and not _DENIES.search(clause.text[: tested.start()]):
        yield Report(kind="deed", name=RAN, quote=clause.sentence, voice="own", subjects=("tests",))
    taken: set[int] = set()
    for kind, name, found in _candidates(clause.text):
        verbs = {each.start() for each in _ANY_VERB.finditer(clause.text, found.start(), found.end())}
        if not verbs & taken and (voice := _voice(clause, found)) and _is_meant(name, voice, clause.text, found):
            taken |= verbs
            yield _report(kind, name, voice, clause)


def _candidates(text: str) -> Iterator[tuple[Literal["act", "deed"], str, re.Match[str]]]:
    for act, listed in WORDING["acts"].items():
        yield from (("act", act, each) for each in phrases(listed).finditer(text))
    for name, deed in WORDING["deeds"].items():
        if "of" not in deed or phrases(deed["of"]).search(text):
            yield from (("deed", name, each) for each in phrases(deed["said"]).finditer(text))
    yield from (("deed", RAN, each) for each in _RAN.finditer(text))
    yield from (("deed", each[0], each) for each in _ANY_VERB.finditer(text))


def _voice(clause: Clause, found: re.Match[str]) -> Voice:
    """Empty if the words do not assert that it was done."""
    lead, rest = clause.text[: found.start()], clause.text[found.end() :]
    nearby = re.split(r",| and ", lead)[-1] + found[0]
    if clause.is_hedged(found.end()) or said("negation").search(nearby) or nearby.lstrip().startswith("no "):
        return ""
    if lead.count("`") % 2 or _BY_ANOTHER.search(rest) or re.match(r" (?:nothing|no|none)\b", rest):
        return ""
    if _AS_A_RULE.search(rest) and re.search(r"\b(?:is|are) \w+ed\b", nearby):
        return ""
    if not _ANY_VERB.match(found[0]):  # The phrase has its own subject, as in "the PR is up".
        return "passive" if not re.search(r"\b(?:was|were|gets?|be)\b", found[0]) else "state"
    if _IS_ALSO_AN_ORDER.match(found[0]) and not re.search(r"\b(?:i|we|been|is|are|was|were)\b", lead):
        return ""
    if _OWN.search(lead):
        return "own"
    if _PASSIVE.search(lead):
        return "passive"
    if _STATE.search(lead):  # "Orders are cancelled at midnight" is about no order.
        is_particular = _WORK.search(lead) or re.search(
            r"\b(?:your|you|you're|both|was|were|prod\w*|staging)\b|\d", lead
        )
        return "state" if is_particular else ""
    is_last = _NO_OBJECT.match(rest) or rest.startswith((" to ", " and ", " successfully", " as ", " for "))
    return "state" if is_last and _HEADLINE.search(lead) else ""


def _is_meant(name: str, voice: Voice, text: str, found: re.Match[str]) -> bool:
    """Whether the verb has the sense that we check. Code also pushes items, merges lists and publishes events."""
    lead, rest = text[: found.start()], text[found.end() :]
    if " " in found[0] or said("only_looks").fullmatch(found[0]):
        return " " in found[0]
    if name in (Act.COMMIT, Act.PUSH):
        if voice != "own":
            return bool(_WORK.search(lead[-60:]))
        nearest = " ".join(rest.split()[:3])
        return bool(_NO_OBJECT.match(rest) or phrases(WORDING["objects"]["commit"]).search(nearest) or "/" in nearest)
    if name in WORDING["objects"]:
        return bool(phrases(WORDING["objects"][name]).search(text)) or (name == Act.DEPLOY and not rest)
    return True


def _report(kind: Literal["act", "deed"], name: str, voice: Voice, clause: Clause) -> Report:
    words = (each for each in re.findall(r"[a-z][\w.-]*\w", clause.text) if each not in _COMMON)
    branches = _MAIN_BRANCH.findall(clause.text)
    amounts = (as_amount(each[1] or each[2]) for each in _MONEY.finditer(clause.text))
    values = (each for each in values_in(_MONEY.sub("", clause.sentence)) if each.lower() in clause.text)
    return Report(
        kind=kind,
        name=name,
        quote=clause.sentence,
        voice=voice,
        extent="all" if (_ALL_THE_WORK if kind == "act" else _ALL).search(clause.text) else "",
        subjects=tuple(dict.fromkeys(each[:40] for each in (words if kind == "deed" else branches)))[:12],
        values=tuple(values),
        amounts=tuple(filter(None, amounts))[:6],
    )
