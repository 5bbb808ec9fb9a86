"""A cheap first look at a sentence: could it hold anything? It errs towards yes."""

import re
from collections.abc import Callable
from functools import lru_cache

from scorekeeper.services.extractor.lexicon import Lexicon

Sieve = Callable[[str], bool]

_CODE_LIKE = re.compile(r"[`/_\d]|\.\w|[A-Z](?<=[a-z].)| -\w")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else 32 for code in range(128)).lower().ljust(256)
_NAMES = ("TECH", "ACT", "COMMAND", "TESTS", "AREA", "CONSTRUCT")
_COMMON_NOUNS = ("DEPENDENCIES", "DATABASE", "FOLDER", "FILES")
_ORDERS = tuple(
    "NOT NO ONLY ASK HABIT FORMAL BANNED ALLOWED KEEPS READ_ONLY YOURS STAY RULE NOTHING NOTHING_ELSE WORKS REVISES "
    "ADOPTS DOCS_ONLY EXTENDS GO GIT WITHHELD MESSAGE STOPS PAUSES SLANG ONTO_THE_REMOTE SHOWS_ME CAN_WE "
    "INSTALLED".split()
)
_OPENINGS = tuple("ASSENT REFUSAL USE SWITCH PLEASE QUESTION HEDGE REVIEW READ INSPECT ONLY_LOOKS PICKS".split())
_NUMBER = re.compile(r" \d")
_SHORT_WORDS = 6
_SUBJECT_CHARACTERS = 16


def _words(text: str) -> list[str]:
    return text.replace("’", "").encode(errors="replace").translate(_LETTERS_ONLY, b"'").decode().split()


class _Phrases:
    """Whether some words hold all those of any one phrase, in whatever order."""

    def __init__(self, lexicon: Lexicon, *tags: str) -> None:
        phrases = {frozenset(_words(each)) for each in lexicon.spellings(*tags)} - {frozenset()}
        self._single = {word for phrase in phrases if len(phrase) == 1 for word in phrase}
        self._by_longest: dict[str, list[frozenset[str]]] = {}
        for phrase in (each for each in phrases if self._single.isdisjoint(each)):
            self._by_longest.setdefault(max(sorted(phrase), key=len), []).append(phrase)
        self._longest = frozenset(self._by_longest)

    def among(self, words: set[str]) -> bool:
        if not self._single.isdisjoint(words):
            return True
        for word in words.intersection(self._longest):  # noqa: SIM110
            if any(map(words.issuperset, self._by_longest[word])):
                return True
        return False


@lru_cache(maxsize=4)
def for_prompts(lexicon: Lexicon) -> Sieve:
    """It must name a thing, give an order, or open with an answer. A common word counts only beside a verb."""
    orders, answers = _Phrases(lexicon, *_NAMES, *_ORDERS), _Phrases(lexicon, *_OPENINGS)
    common, verbs = _Phrases(lexicon, *_COMMON_NOUNS, "MAY", "AS_IT_IS"), _Phrases(lexicon, *lexicon.verbs, "MUST")
    pointers, jobs = _Phrases(lexicon, "POINTS_BACK"), _Phrases(lexicon, "FAMILY", "USE")

    def worth_reading(text: str) -> bool:
        words = set(listed := _words(text))
        if "?" in text or not text.isascii() or orders.among(words) or _CODE_LIKE.search(text):
            return True
        if (common.among(words) and verbs.among(words)) or (pointers.among(words) and jobs.among(words)):
            return True
        return answers.among(set(listed[:_SHORT_WORDS]))

    return worth_reading


@lru_cache(maxsize=4)
def for_replies(lexicon: Lexicon) -> Sieve:
    """It must name a thing, and either undertake something or state a fact."""
    things = _Phrases(lexicon, *_NAMES, *_COMMON_NOUNS)
    code, facts = _Phrases(lexicon, "CODE"), _Phrases(lexicon, "FACT")
    asides = _Phrases(lexicon, "ASSUME", "MISTAKEN", "OFFERS", "PASSES", "NOBODY_USES")
    deeds = _Phrases(lexicon, *"EDIT CREATE DELETE RENAME RUN ADD USE SWITCH RAISE DROP NOT".split())
    undertakings = _Phrases(lexicon, "I", "WE", "WILL", "MUST", "DECISION", "SUGGEST")

    def worth_reading(text: str) -> bool:
        words = set(listed := _words(text))
        if "?" in text or asides.among(words):
            return True
        in_code = _CODE_LIKE.search(text)
        if not (in_code or things.among(words)):
            return code.among(words) and facts.among(words)
        if facts.among(words) or (in_code and (in_code.start() < _SUBJECT_CHARACTERS or _NUMBER.search(text))):
            return True
        is_spoken = bool(listed) and (listed[0].endswith(("ing", "ed")) or "will" in words or undertakings.among(words))
        return is_spoken and (things.among(words) or deeds.among(words))

    return worth_reading
