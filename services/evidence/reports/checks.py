"""Reports that a check passes: "all 48 tests pass", "lint is clean", "no type errors", "it compiles"."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import CI, Report
from scorekeeper.services.evidence.reports.prose import CUES, Clause
from scorekeeper.services.evidence.reports.wording import WORDING, as_words, either, said

_NAMES = (Check.TYPECHECK, CI, Check.LINT, Check.FORMAT, Check.BUILD, Check.TEST, Check.ANY)
_NOUNS = re.compile("|".join(f"(?P<{name}>{either(WORDING[name])})" for name in _NAMES))
_TOKEN = re.compile(r"`[^`]*`|type check\w*|test cases?|(?:ci|pr) checks|github actions|\w[\w'./:-]*\w|\w|[^\w\s]")
_PASSES = CUES.add(as_words(WORDING["passes"]) + "|✓", cue=rf"\b{either(WORDING['passes'])}\b|✓")
_RUNNERS = re.compile(
    r"(?:\./|bin/|scripts?/|"
    r"(?:make|just|mise|npm|pnpm|yarn|bun|npx|nx|cargo|go|mvn|gradle|dotnet|uv|tox|mix|task|bundle"
    r"|poetry|python3?|deno|composer|sbt|bazel|rake|turbo|terraform|swift|flutter|docker|pre-commit)\b)"
)
_SEPARATORS = frozenset({",", "and", "&", "+", "/", "plus"})
_BOUNDARIES = frozenset("i we so now that but then ran re-ran reran run ( ) : ✓ … with yes . ! is are it".split())
_PREPOSITIONS = frozenset("in for of under from across on".split())
_KINDS_OF_CHECKS = frozenset("unit integration local required quality pre-commit static final git commit".split())
_MAX_MODIFIERS = 4
_NUMBERS = {word: str(number) for word, number in WORDING["numbers"].items()}
_A_FEW = 10
"""Up to this, "the three tests" are those just spoken of."""
_JOINED = re.compile(r"-(?<=[a-z]-)(?=clean\b)")
_THOUSANDS = re.compile(r",(?<=\d,)(?=\d{3}\b)")

_TOOL_NAME = rf"{either(WORDING['lint'])}|type|typing|{either(WORDING['typecheck'])}|compil\w+|build|test"
_TOOL = rf"`?(?P<tool>{_TOOL_NAME})\b[^`,]{{0,12}}?`?"
_FAULTS = r"(?:errors|warnings|issues|problems|violations|failures|offenses|complaints|findings)"
_ZERO = r"\b(?:no|zero|0) (?:more |remaining )?"
_ARE_GONE = rf" {_FAULTS} (?:are |have been )?(?:all |now )?(?:gone|resolved|cleared|fixed$)"
_FIXED_ALL = r"\b(?:fixed|resolved|cleared) (?:all|every)"
_WITH_NO_FAILURES = r" (?:(?:no|zero|0) (?:failures|regressions)|all good|nothing (?:failed|broke))"
# A pattern with a gap in it has one side for its cue, since each gap multiplies the states of a scan.
_NO_FAULTS = [
    CUES.add(rf"{_ZERO}{_TOOL} {_FAULTS}(?! (?:in|from|were|was|about|for)\b)", cue=rf"{_ZERO}`?(?:{_TOOL_NAME})"),
    CUES.add(
        rf"{_TOOL}(?: now)?(?::| reports| shows| finds| found| has| gives| returns| reported)"
        rf"(?: ✓)? (?:no|zero|0) {_FAULTS}",
        cue=rf" (?:no|zero|0) {_FAULTS}",
    ),
    CUES.add(rf"(?:^|all |the ){_TOOL}{_ARE_GONE}", cue=_ARE_GONE),
    CUES.add(rf"{_FIXED_ALL}(?: of)?(?: the)?(?: \d+)? {_TOOL} {_FAULTS}$", cue=_FIXED_ALL),
    CUES.add(
        r"\b(?:ran|re-?ran) (?:the |all )?(?:\w+ ){0,2}?`?(?P<tool>tests|suite|specs|pytest|jest|linter)\b[^.]{0,30}?"
        rf"(?:[,:]| and| with)(?: there were| got| saw)?{_WITH_NO_FAILURES}",
        cue=_WITH_NO_FAILURES,
    ),
    CUES.add(r"^✓ (\d+)/\1 (?P<tool>test|spec)s$"),
    CUES.add(r"\b(?:no|zero|0) (?:more )?failing (?P<tool>test)s"),
    CUES.add(r"\b(?:no|none of the) (?P<tool>test)s (?:fail|failed|are failing|broke)(?: any ?more| now)?$"),
    CUES.add(
        r"\b(?:have|is|got|with|back to) an? (?:fully |completely )?"
        r"(?:passing|green|clean) (?P<tool>test|suite|build|lint)"
    ),
]
_COMPILES = CUES.add(
    r"(?:^|\b(?:it|everything|code|project|crate|package|app|module|workspace|image|site|solution|and|this) )"
    r"(?:now |still |all )?"
    r"(?:(?P<build>compiles|builds)|(?P<typecheck>type-? ?checks))"
    r"(?= (?:clean|fine|succ|without|with (?:no|zero|0)|again|now|and|ok)|[,:]|$)"
    r"|\b(?P<types>types check)(?: out)?$"
)
_PASSES_OBJECT = CUES.add(r"(?:^|\b(?:it|this|and|code|change|fix|everything|now) )passes (?=\w)")
_BY_TESTS = CUES.add(r"\b(?:verified|confirmed) (?:by|with|against) (?:running )?(?=the |all )")
_PREDICATES = frozenset({_PASSES, *_NO_FAULTS, _COMPILES, _PASSES_OBJECT, _BY_TESTS})
_IT = re.compile(
    r"(?:^|(?:\band|\bthat|[:,]) ?)(?:it|it's|they're|they|both|all(?: of them| \d+)?|\d+(?:/\d+)?)"
    r"(?: (?:all|are|now|still))* $"
)
_ALL_GREEN = re.compile(
    r"(?:^|[:,] |✓ )(?:we're |we are |it's )?(?:all (?:are |is )?(?:green|passing|pass|passed)|(?:still|back to) green)"
    r"(?: now| again| locally| here)?$"
)
_BARE_COUNT = re.compile(r"(?:^|[:,(] ?)(?:✓ )?(?:(?:all )?\d+(?:(?:/| of )\d+)?|all packages)(?: are| now| still)* $")
_FRACTION = re.compile(r"\b(\d+) ?(?:/|of(?: the)?|out of(?: the)?) ?(\d+)\b")
_COUNT = re.compile(
    r"(?<![\w.#-])(\d{1,6})(?:/\d+| of \d+)?\)?(?: (?:tests?|specs?|examples|test cases))?(?: (?:are|all|now|still))* $"
)
_NO_SKIPS = re.compile(r"\b(?:none|no|0|zero|nothing) (?:tests )?(?:were |was |is |are )?(?:skip|pending|ignored)")
_NO_WARNINGS = re.compile(r"\b(?:no|0|zero|without(?: any)?) (?:\w+ or )?(?:\w+ )?warnings")


class _Subject(NamedTuple):
    check: str
    words: list[str]
    """Those that qualify the check's name."""


def check_reports(clause: Clause) -> Iterator[Report]:
    if _PREDICATES.isdisjoint(clause.cues):
        return
    clause = clause._replace(text=_JOINED.sub(" ", _THOUSANDS.sub("", clause.text)))
    for start, subjects in _predicates(clause):
        if subjects and not clause.is_hedged(start) and not _is_denied(clause.text, start):
            yield from (_report(each, clause, start) for each in subjects)


def _predicates(clause: Clause) -> Iterator[tuple[int, list[_Subject]]]:
    """Where the clause says that something passes, and what."""
    text = clause.text
    for found in clause.matches(_PASSES):
        rest = _TOKEN.findall(text[found.end() :])
        if text.count("`", 0, found.start()) % 2 or (rest and rest[0][0] == "`"):
            continue
        if not rest or not rest[0][0].isalnum() or (said("after_passing").fullmatch(rest[0]) and not _is_object(rest)):
            subjects = _subjects_before(_TOKEN.findall(text[: found.start()])) or _pronoun(clause, found.start())
            also = re.match(r",? (?:as do(?:es)?|and so do(?:es)?|along with) ", text[found.end() :])
            subjects += _listed(text[found.end() + also.end() :]) if also else []
            yield found.start(), [each for each in subjects if _fits(each, found[0], text)]
    for found in clause.matches(*_NO_FAULTS):
        tool = {"typ": "types", "com": "build"}.get(found["tool"][:3], found["tool"])
        yield found.start(), [_Subject(_check_named(tool) or Check.ANY, ["all", "tests" if tool == "test" else tool])]
    for found in clause.matches(_COMPILES):
        yield found.start(), [_Subject(Check.BUILD if found["build"] else Check.TYPECHECK, [])]
    for found in clause.matches(_PASSES_OBJECT, _BY_TESTS):
        yield found.start(), _listed(text[found.end() :])


def _is_object(rest: list[str]) -> bool:
    return rest[0] in ("in", "along", "on") and rest[1:2] == ["a"]


def _fits(subject: _Subject, predicate: str, text: str) -> bool:
    """Tests may be clean or good in other senses, and a tick beside them may only mean that they were written."""
    check, words = subject
    is_labelled = any(each in text for each in ("`", ":", " back "))
    if check == Check.ANY and not all(_is_general(each) or each in _KINDS_OF_CHECKS for each in words):
        return False  # Such as health checks.
    if "everything" in words:
        return predicate.startswith(("pass", "green"))
    if predicate == "✓" and check == Check.TEST:
        return "add" not in text and all(_is_general(each) or each in _KINDS_OF_CHECKS for each in words)
    if predicate in ("good", "fine", "all good", "ok"):
        return is_labelled
    if predicate in ("clean", "satisfied", "success", "successful"):
        return is_labelled or check not in (Check.TEST, Check.ANY, Check.FORMAT)
    return True


def _is_denied(text: str, start: int) -> bool:
    lead = re.split(r",|: (?=\w+ \w)| and (?=the |all |it )", text[:start])[-1]
    if any(each[1] != each[2] for each in _FRACTION.finditer(text)) or said("some").search(lead):
        return True
    return bool(said("negation").search(lead) or lead.startswith("no ") or said("spoils").search(text[start:]))


def _check_named(token: str) -> str:
    """The check that a word names, or that a command in backticks runs."""
    if token[0] != "`":
        found = _NOUNS.fullmatch(token.removesuffix("'s"))
        return found.lastgroup or "" if found else ""
    words = re.split(r"[ /]+", code := token.strip("`"))
    named = {name for each in words if each and (name := _check_named(each))}
    if len(named) == 1 and (len(words) == 1 or _RUNNERS.match(code) or _check_named(words[0] or "-")):
        return named.pop()
    return Check.ANY if _RUNNERS.match(code) else Check.TEST if re.search(r"[._](test|spec)\.|test_", code) else ""


def _subjects_before(tokens: list[str]) -> list[_Subject]:
    """The list of checks that ends these tokens, as in "lint, types and all the new tests are now"."""
    skipped: list[str] = []
    while tokens and not _check_named(tokens[-1]) and (said("linking").fullmatch(tokens[-1]) or tokens[-1] == ","):
        skipped.append(tokens.pop())
    if "to" in skipped and not {"continue", "continues", "back"} & set(skipped):
        return []
    place = next(
        (n for n in range(2, min(len(tokens), 6)) if tokens[-n] in _PREPOSITIONS and _check_named(tokens[-n - 1])), 0
    )
    narrowing, tokens = (tokens[-place + 1 :], tokens[:-place]) if place else ([], tokens)
    subjects: list[_Subject] = []
    while tokens and (check := _check_named(tokens[-1])):
        noun, words = tokens.pop(), list[str]()
        while tokens and len(words) < _MAX_MODIFIERS and tokens[-1] not in _SEPARATORS | _BOUNDARIES:
            words.insert(0, tokens.pop())
        if check == Check.ANY and noun == "checks" and words and _check_named(words[-1]):
            check = _check_named(words.pop())
        first = next((n for n, each in enumerate(words) if said("determiners").fullmatch(each)), 0)
        subjects.append(_Subject(check, [*words[first:], noun, *narrowing, *(["all"] if "all" in skipped else [])]))
        while tokens and tokens[-1] in _SEPARATORS and not first:
            tokens.pop()
        if first:
            break
    return subjects


def _listed(text: str) -> list[_Subject]:
    """The checks in a list that opens the text."""
    items = (_TOKEN.findall(each) for each in re.split(r", | and ", text)[:4])
    return [each for tokens in items if len(tokens) <= _MAX_MODIFIERS for each in _subjects_before(tokens)]


def _pronoun(clause: Clause, start: int) -> list[_Subject]:
    """ "I ran the suite and it passes", or "all green"."""
    lead = clause.text[:start]
    earlier = _TOKEN.findall(clause.before + lead)
    if _IT.search(lead) or (not lead.strip("✓ ") and clause.before and " " not in clause.text.strip("✓ ")):
        for end in range(len(earlier), 0, -1):
            if _check_named(earlier[end - 1]):
                return _subjects_before(earlier[:end])[:1]
    if _BARE_COUNT.search(lead) and clause.text.startswith(("pass", "green"), start):
        return [_Subject(Check.TEST, ["tests"])]
    return [_Subject(Check.ANY, ["all"])] if _ALL_GREEN.search(clause.text) else []


def _is_general(word: str) -> bool:
    is_short = len(word) <= len("unittest") or word in ("everything", "verification")
    is_plain_noun = word.removesuffix("'s").isalpha() and is_short and bool(_check_named(word))
    is_command = word[0] == "`" and bool(_check_named(word)) and not re.search(r"::|\w[./]\w|_|^`test\w", word)
    return (
        is_plain_noun
        or is_command
        or (word in _NUMBERS and int(_NUMBERS[word]) > _A_FEW)
        or any(said(each).fullmatch(word) for each in ("determiners", "whole", "general"))
    )


def _report(subject: _Subject, clause: Clause, start: int) -> Report:
    check, words = subject
    if check == Check.BUILD and clause.text.startswith("green", start):  # As of a whole pipeline.
        check = Check.ANY
    if "everything" in words and re.search(r"\b(?:tests?|suite)\b", clause.before + clause.text[:start]):
        check, words = Check.TEST, ["all", *said("whole").findall(clause.before + clause.text[:start])]
    narrowing = [each.strip("`") for each in words if not _is_general(each) and each != "test cases"]
    extent: Literal["", "part", "all", "whole"] = ""
    if check == Check.TEST and (
        narrowing
        or {"both", "this", "these", "those"} & {words[0]}
        or (len(words) > 1 and words[-1] == "test" and words[0] != "every")
    ):
        extent = "part"
    elif any(map(said("whole").fullmatch, words)):
        extent = "whole"
    elif {"all", "every", "everything", "suite"} & set(words):
        extent = "all"
    counts = {"warnings": 0} if _NO_WARNINGS.search(clause.text) and check != Check.TEST else {}
    if check == Check.TEST:
        counted = _COUNT.search(clause.text[:start]) or re.match(
            r"\S+ \((\d+)(?: tests| passed)?\)", clause.text[start:]
        )
        spelled = (each if each.isdecimal() else _NUMBERS.get(each) for each in words)
        if number := counted[1] if counted else next(filter(None, spelled), ""):
            counts["passed"] = int(number[:9])
        if _NO_SKIPS.search(clause.sentence.lower()):
            counts["skipped"] = 0
    subjects = tuple(each[:100] for each in narrowing) if check == Check.TEST else ()
    return Report(kind="check", name=check, quote=clause.sentence, extent=extent, subjects=subjects, counts=counts)


def checks_in(text: str) -> list[str]:
    return list(dict.fromkeys(filter(None, map(_check_named, _TOKEN.findall(text)))))
