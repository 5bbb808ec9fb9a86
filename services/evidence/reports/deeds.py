"""Reports that something was done: "committed and pushed", "I've refunded $20", "your order has been cancelled"."""

import re
from collections.abc import Iterator
from typing import Literal

from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import Report, Voice
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING, add_phrases, as_words, either, phrases, said
from scorekeeper.services.evidence.values import as_amount, values_in

DONE, RAN = "done", "run"
"""The names of two reports with no verb of their own: "all set", and "I ran the script"."""

_FILLER = rf"(?:{either(WORDING['filler'])} )*"
_VERB = rf"(?:[a-z-]{{2,20}}ed|{either(WORDING['irregular'])})"
_OPENING = r"(?:^|^(?:done|ok|okay|yes|great|perfect|sure|all set|good news|fixed)(?:[,:]| and) )(?:✓ )?"
_I = rf"(?:\b(?:i|we)(?:'ve| have)? |{_OPENING}){_FILLER}"
_HAS_BEEN = rf"(?:\b(?:has|have) {_FILLER}been|'(?:s|ve) been|\b(?:is|are) now) {_FILLER}"
_IS = rf"\b(?:is|are|was|were|it's|that's|everything's|\w+'re) {_FILLER}"
_A_NOUN = r"(?:^|, )(?:✓ )?(?:the |all |your )?(?:[\w#$.-]+ ){1,3}"
_EARLIER_VERB = rf"(?:{_VERB}(?: \S+){{0,4}}(?:,|,? and) )?$"
_ENDS_A_HEADLINE = re.compile(r"$|[,:(]| [(`✓…]| to | [0-9a-f]{7}| and | successfully| as | for ")
# Each of these four is matched against the words before a verb.
_OWN = CUES.add(rf"{_I}(?:{_VERB}\b.{{0,120}}?(?:,|,? and|, then| &) {_FILLER})?$", cue=rf"{_I}{_VERB}\b")
_PASSIVE = CUES.add(_HAS_BEEN + _EARLIER_VERB, cue=_HAS_BEEN + _VERB)
_STATE = CUES.add(_IS + _EARLIER_VERB, cue=_IS + _VERB)
_HEADLINE = CUES.add(rf"{_A_NOUN}(?:{_VERB} and )?$", cue=rf"{_A_NOUN}{_VERB}(?:{_ENDS_A_HEADLINE.pattern})")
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
_IS_PARTICULAR = re.compile(_WORK.pattern + r"|\b(?:your|you|you're|both|was|were|prod\w*|staging)\b|\d")
_MAIN_BRANCH = re.compile(r"\bpushed (?:\w+ )?to `?(?:origin/)?(main|master)\b(?![/-])")
_ALL = re.compile(r"\b(?:all|both|every\w*)\b")
_ALL_THE_WORK = re.compile(r"\b(?:everything|all|changes|edits?|work)\b")
_IS_ALSO_AN_ORDER = re.compile(r"(?:run|set|put|let|cut|reset)\b")
_RAN = CUES.add(
    r"(?:ran|run|executed) (?:the |your |a |all )?(?:\w+ ){0,2}?"
    r"(script|query|benchmark|job|backfill|tests|suite|linter)s?\b"
)
_DENIES = re.compile(rf"\bno\b|{as_words(WORDING['negation'])}")
_TESTED = CUES.add(
    r"\b(?:(?:confirmed|verified|checked) (?:\w+ ){0,3}by (?:re-?)?running (?:the|all) (?:\w+ )?tests"
    r"|tests (?:were|have (?:all )?been) run|tested and (?:working|it works|verified))"
)
_DONE = CUES.add(
    r"^(?:(?:✓ )?(?:all )?done|(?:you're |you are |that's )?all set|that's (?:all )?(?:done|sorted|taken care of)"
    r"|(?:your|the) (?:\w+ ){1,3}is (?:now )?(?:confirmed|complete|all set)"
    r"|(?:that|it) (?:went through|worked|was successful))$"
)
_ACTS = {add_phrases(CUES, listed): act for act, listed in WORDING["acts"].items()}
_DEEDS = {add_phrases(CUES, deed["said"]): name for name, deed in WORDING["deeds"].items()}
_VOICES = frozenset({_OWN, _PASSIVE, _STATE, _HEADLINE})
_ALL_CUES = frozenset({_DONE, _TESTED, _RAN, *_ACTS, *_DEEDS, *_VOICES})
_MONEY = CUES.add(
    r"[$€£] ?(\d[\d,]{0,12}(?:\.\d\d?)?)|(?<![\d,.])(\d[\d,]{0,12}(?:\.\d\d?)?) ?(?:usd|eur|gbp|dollars|euros|€)",
    cue=r"\d",
)
_COMMON = frozenset(
    "the a an your my our to for of and with has have been is are was now i we it in on at from".split()
)


def deed_reports(clause: Clause) -> Iterator[Report]:
    if _ALL_CUES.isdisjoint(clause.cues):
        return
    if clause.search(_DONE):
        yield Report(kind="deed", name=DONE, quote=clause.sentence)
    tested = clause.search(_TESTED)
    if tested and not clause.is_hedged(tested.start()) and not _DENIES.search(clause.text[: tested.start()]):
        yield Report(kind="deed", name=RAN, quote=clause.sentence, voice="own", subjects=("tests",))
    taken: set[int] = set()
    for kind, name, found in _candidates(clause):
        if (voice := _voice(clause, found)) and _is_meant(name, voice, clause.text, found):
            verbs = {each.start() for each in _ANY_VERB.finditer(clause.text, found.start(), found.end())}
            if not verbs & taken and _is_asserted(clause, found):
                taken |= verbs
                yield _report(kind, name, voice, clause)


def act_reports(clause: Clause) -> list[Report]:
    return [] if clause.cues.isdisjoint(_ACTS) else [each for each in deed_reports(clause) if each.kind == "act"]


def _candidates(clause: Clause) -> Iterator[tuple[Literal["act", "deed"], str, re.Match[str]]]:
    for pattern in filter(clause.cues.__contains__, _ACTS):
        yield from (("act", _ACTS[pattern], each) for each in clause.matches(pattern))
    for pattern in filter(clause.cues.__contains__, _DEEDS):
        things = WORDING["deeds"][_DEEDS[pattern]].get("of")
        if not things or phrases(things).search(clause.text):
            yield from (("deed", _DEEDS[pattern], each) for each in clause.matches(pattern))
    yield from (("deed", RAN, each) for each in clause.matches(_RAN))
    if not _VOICES.isdisjoint(clause.cues):
        yield from (("deed", each[0], each) for each in _ANY_VERB.finditer(clause.text))


def _voice(clause: Clause, found: re.Match[str]) -> Voice:
    """Empty if the words before it do not make it a report."""
    lead, cues = clause.text[: found.start()], clause.cues
    if said("only_looks").fullmatch(found[0]):
        return ""
    if not _ANY_VERB.match(found[0]):  # The phrase has its own subject, as in "the PR is up".
        return "passive" if not re.search(r"\b(?:was|were|gets?|be)\b", found[0]) else "state"
    if _IS_ALSO_AN_ORDER.match(found[0]) and not re.search(r"\b(?:i|we|been|is|are|was|were)\b", lead):
        return ""
    if _OWN in cues and _OWN.regex.search(lead):
        return "own"
    if _PASSIVE in cues and _PASSIVE.regex.search(lead):
        return "passive"
    if _STATE in cues and _STATE.regex.search(lead):  # "Orders are cancelled at midnight" is about no order.
        return "state" if _IS_PARTICULAR.search(lead) else ""
    is_last = _ENDS_A_HEADLINE.match(clause.text, found.end())
    return "state" if is_last and _HEADLINE.regex.search(lead) else ""


def _is_asserted(clause: Clause, found: re.Match[str]) -> bool:
    lead, rest = clause.text[: found.start()], clause.text[found.end() :]
    nearby = re.split(r",| and ", lead)[-1] + found[0]
    if clause.is_hedged(found.end()) or said("negation").search(nearby) or nearby.lstrip().startswith("no "):
        return False
    if lead.count("`") % 2 or _BY_ANOTHER.search(rest) or re.match(r" (?:nothing|no|none)\b", rest):
        return False
    return not (_AS_A_RULE.search(rest) and re.search(r"\b(?:is|are) \w+ed\b", nearby))


def _is_meant(name: str, voice: Voice, text: str, found: re.Match[str]) -> bool:
    """Whether the verb has the sense that we check. Code also pushes items, merges lists and publishes events."""
    lead, rest = text[: found.start()], text[found.end() :]
    if " " in found[0]:
        return True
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
    amounts = (as_amount(each[1] or each[2]) for each in clause.matches(_MONEY))
    unpriced = _MONEY.regex.sub("", clause.sentence) if _MONEY in clause.cues else clause.sentence
    values = (each for each in values_in(unpriced) if each.lower() in clause.text)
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
