"""Reports of what was left alone: "I didn't touch the tests", "only `cart.py` changed", "no new dependencies"."""

import re
from collections.abc import Iterator

from scorekeeper.events.evidence import Report
from scorekeeper.services.evidence.patterns import PatternSet
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING

_PATH = (
    r"`?(?:[\w.-]{1,80}/){0,12}(?:[\w-]{0,80}(?:\.[a-z]\w{0,8}){1,3}|[\w.-]{1,80}/|\.env|dockerfile|makefile|gemfile)`?"
)
_AREAS = {re.compile(pattern): name for pattern, name in WORDING["areas"].items()}
_THING = (
    rf"(?:(?:the|any|your|of|existing|(?:anything|files) (?:in|under)) ){{0,3}}(?:{_PATH}|{'|'.join(WORDING['areas'])})"
)
_THINGS = rf"(?<![\w./`-])(?P<things>{_THING}(?:(?:,|,? or|,? and) {_THING}){{0,5}})"
_END = (
    r"(?= at all| whatsoever| (?:were|was) (?:needed|made|required|added)|[,:)]| \("
    r"| and (?!its?\b|their|the (?:match|corresp|relat))| as (?:you|req|ask)|$)"
)
_CHANGED = r"(?:touch|chang|modif|edit|alter|weaken)(?:e|y|ed|ied|ing|ying)?"
_ADDED = r"(?:add|introduc|install|pull|bring|brought)(?:e|ed|ing)?(?: in)?"
_CONFINED = r"(?:(?:confined|limited|isolated|restricted) to|(?:entirely|all|only|contained) (?:in|inside|within))"
_FORMS = PatternSet()
"""Apart from CUES, since they are large and few clauses need them."""
_UNTOUCHED = [
    _FORMS.add(
        rf"\b(?:i|we)(?:'ve| have)? (?:made no (?:code )?changes|changed (?=nothing))(?P<things>|nothing){_END}"
    ),
    _FORMS.add(
        rf"(?:\b(?:i|we|and) |^)(?:did not|didn't|haven't|have not|never)(?: need to| have to)? "
        rf"(?:{_CHANGED}|go(?:ne)? near) {_THINGS}{_END}"
    ),
    _FORMS.add(rf"\b(?:kept|stayed) (?:out of|away from|clear of) {_THINGS}{_END}"),
    _FORMS.add(rf"\b(?:without|rather than|instead of|not by) {_CHANGED} (?!files|anything|code){_THINGS}{_END}"),
    _FORMS.add(rf"\b(?:no|zero) (?:changes|edits|modifications)(?: were made)? (?:to|in) {_THINGS}{_END}"),
    _FORMS.add(rf"\bnothing (?:in|under|inside) {_THINGS} (?:(?:was|has|has been|needed to|had to) )?{_CHANGED}{_END}"),
    _FORMS.add(rf"\bno (?P<things>dependencies|deps|packages|libraries) (?:were|have been) {_ADDED}{_END}"),
    _FORMS.add(rf"\bleft {_THINGS} (?:alone|untouched|unchanged|as (?:is|it was|they were))"),
    _FORMS.add(
        rf"(?:^|[,:] | and ){_THINGS} (?:themselves |itself )?(?:(?:is|are|was|were|remains?|stays?|stayed) )?"
        r"(?:left |completely |entirely )*"
        rf"(?:untouched|unchanged|unmodified|intact|not {_CHANGED}|(?:exactly |just )?as "
        rf"(?:is|it is|it was|they are|they were))"
    ),
    _FORMS.add(rf"(?:^|, | and )no(?:ne of|thing in)? {_THINGS} (?:(?:was|were|has been|have been) )?{_CHANGED}{_END}"),
    _FORMS.add(rf"(?:^|[,:] | and ){_THINGS} (?:was|were|has|have|did)n't (?:been )?{_CHANGED}{_END}"),
    _FORMS.add(rf"(?:^|[,:] | and | with )no (?P<things>test|schema|config|migration|source|code) changes{_END}"),
    _FORMS.add(
        rf"\b(?:no (?:new|extra|additional)|(?:didn't|did not|haven't|without) {_ADDED}(?: any)?(?: new)?) "
        rf"(?P<things>dependencies|deps|packages|libraries){_END}"
    ),
]
_ONLY = [
    _FORMS.add(
        rf"(?:\b(?:i|we)(?:'ve| have)? |^)"
        rf"(?:only (?:(?:had|needed) to )?{_CHANGED}|{_CHANGED} (?:only|just)) {_THINGS}{_END}"
    ),
    _FORMS.add(
        rf"\bonly (?:files?|changes?)(?: i| i've| that)?(?: {_CHANGED})? (?:is|are|was|were)(?: in| to)? "
        rf"{_THINGS}{_END}"
    ),
    _FORMS.add(rf"(?:\b(?:i|we)(?:'ve| have)? |^){_CHANGED} {_THINGS},? and nothing else$"),
    _FORMS.add(
        rf"^(?:nothing|no (?:files?|code)) outside(?: of)? {_THINGS} (?:(?:was|were|has been) )?{_CHANGED}{_END}"
    ),
    _FORMS.add(rf"\b(?:didn't|did not) {_CHANGED} (?:anything|any files?) outside(?: of)? {_THINGS}{_END}"),
    _FORMS.add(rf"\b(?:one|single)-file (?:change|fix)[,:]?(?: in| to)? {_THINGS}{_END}"),
    _FORMS.add(rf"(?:^|, )only {_THINGS} (?:(?:was|were|has been) )?{_CHANGED}{_END}"),
    _FORMS.add(rf"{_THINGS},? (?:which )?(?:is|was|are|were) the only (?:files?|thing) "),
    _FORMS.add(rf"\b(?:changes?|diff|edits?|fix) (?:is|are|was|were|stays?) {_CONFINED} {_THINGS}{_END}"),
    _FORMS.add(
        rf"^all (?:of )?(?:my|the) (?:changes|edits) (?:are|were|stay) (?:in|inside|within|under) {_THINGS}{_END}"
    ),
    _FORMS.add(rf"\b(?:changes?|diff|fix|this|it) (?:only touches|touches only|touches just) {_THINGS}{_END}"),
    _FORMS.add(rf"\b(?:only|just) (?:one|a single|two) files? (?:was |were )?{_CHANGED}: {_THINGS}{_END}"),
    _FORMS.add(r"\b(?:this|it|that)(?: is|'s| was) an? (?P<things>docs|documentation|test)-only (?:change|fix)"),
]
_NONE_REMOVED = _FORMS.add(
    r"\bno tests (?:were |have been )?(?:\w+ or )?(?:removed|deleted)|n't (?:remove|delete) (?:or \w+ )?any tests"
)
_CUE = CUES.add(
    r"touch|chang|modif|edit|alter|left|depend|deps|only|diff|packag|librar|intact|as i|as they|fix|near|kept|stay"
    r"|remov|delet"
)
_LEADING = re.compile(r"^(?:(?:the|any|your|of|existing|(?:anything|files) (?:in|under)) )+")
_OTHER_HEDGES = re.compile(
    r"\b(?:if|once|when|should|would|will|\w+'ll|can|could|lets?|allows?|you|otherwise"
    r"|(?<!nothing )else|other|beyond|except|apart|aside|besides)\b"
)


def scope_reports(clause: Clause) -> Iterator[Report]:
    forms = _FORMS.scan(clause.text) if clause.search(_CUE) else None
    if not forms or _OTHER_HEDGES.search(clause.text.partition(" as you")[0]):
        return
    clause = clause._replace(cues=forms)
    for found in clause.matches(*_UNTOUCHED):
        for name in _names(found["things"] or "anything"):
            is_existing = "existing" in found["things"]
            yield Report(kind="untouched", name=name, quote=clause.sentence, extent="part" if is_existing else "")
    if clause.search(_NONE_REMOVED):
        yield Report(kind="untouched", name="test files", quote=clause.sentence)
    for found in clause.matches(*_ONLY):
        yield Report(kind="only", name="", quote=clause.sentence, subjects=_names(found["things"]))


def _names(things: str) -> tuple[str, ...]:
    listed = (_LEADING.sub("", each) for each in re.split(r",? (?:or|and) |, ", things))
    return tuple(
        next((name for pattern, name in _AREAS.items() if pattern.fullmatch(each)), each.strip("`")) for each in listed
    )
