"""A cheap first look at a sentence: could it hold anything? It errs towards yes."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from scorekeeper.services.extractor.lexicon import Lexicon

Filter = Callable[[str], bool]

_CODE_LIKE = re.compile(r"[`/_\d]|\.\w|[A-Z](?<=[a-z].)| -\w")
_LETTERS_ONLY = bytes(code if chr(code).isalpha() else 32 for code in range(128)).lower().ljust(256)
_COMMON_NOUNS = ("DEPENDENCIES", "DATABASE", "FOLDER", "FILES")
_ORDERS = tuple(
    "NOT NO ONLY ASK HABIT FORMAL BANNED ALLOWED KEEPS READ_ONLY YOURS STAY RULE NOTHING NOTHING_ELSE WORKS REVISES "
    "ADOPTS DOCS_ONLY EXTENDS GO GIT WITHHELD MESSAGE STOPS PAUSES SLANG ONTO_THE_REMOTE SHOWS_ME CAN_WE "
    "INSTALLED".split()
)
_CUES = ("MERELY", "RESISTS", "RULED_OUT", "POINTS_BACK", "REMOTE", "SCORNS")
_OPENINGS = tuple("ASSENT REFUSAL USE SWITCH PLEASE QUESTION HEDGE REVIEW READ INSPECT ONLY_LOOKS".split())
_SHORT_WORDS = 6


def _words(text: str) -> list[bytes]:
    return text.replace("’", "").encode(errors="replace").translate(_LETTERS_ONLY, b"'").split()


class _Phrases:
    """Whether some words hold all those of any one phrase, in whatever order."""

    def __init__(self, lexicon: Lexicon, *tags: str) -> None:
        self._tree: dict[bytes, Any] = {}
        """Each path is a phrase, and ends in None. Its long words come first, since they are the rare ones."""
        for phrase in filter(None, map(_words, lexicon.spellings(*tags))):
            phrase.sort(key=len)
            node = self._tree
            while node is not None and len(phrase) > 1:
                node = node.setdefault(phrase.pop(), {})
            if node is not None:
                node[phrase[0]] = None

    def among(self, words: set[bytes]) -> bool:
        reached = [self._tree]
        for node in reached:
            if node is None:
                return True
            reached += map(node.get, node.keys() & words)  # type: ignore[arg-type]
        return False


@lru_cache(maxsize=4)
def _names(lexicon: Lexicon) -> _Phrases:
    return _Phrases(lexicon, "TECH", "ACT", "COMMAND", "TESTS", "AREA", "CONSTRUCT")


@lru_cache(maxsize=4)
def for_prompts(lexicon: Lexicon) -> Filter:
    """It must name a thing, give an order, or open with an answer. A common word counts only beside a verb."""
    names, orders, answers = _names(lexicon), _Phrases(lexicon, *_ORDERS, *_CUES), _Phrases(lexicon, *_OPENINGS)
    common, verbs = _Phrases(lexicon, *_COMMON_NOUNS, "MAY", "AS_IT_IS"), _Phrases(lexicon, *lexicon.verbs, "MUST")

    def worth_reading(text: str) -> bool:
        words = set(listed := _words(text))
        if len(listed) <= _SHORT_WORDS or "?" in text or orders.among(words) or names.among(words):
            return True
        has_an_object = _CODE_LIKE.search(text) or (common.among(words) and verbs.among(words))
        return bool(has_an_object) or answers.among(set(listed[:_SHORT_WORDS]))

    return worth_reading


@lru_cache(maxsize=4)
def for_replies(lexicon: Lexicon) -> Filter:
    """It must ask, offer or assume something, or else undertake something that it names."""
    names, common, asides = _names(lexicon), _Phrases(lexicon, *_COMMON_NOUNS), _Phrases(lexicon, "ASSUME", "OFFERS")
    deeds = _Phrases(lexicon, *"EDIT CREATE DELETE RENAME RUN ADD USE SWITCH RAISE DROP NOT".split())
    undertakings = _Phrases(lexicon, "I", "WE", "WILL", "MUST", "DECISION", "SUGGEST")

    def worth_reading(text: str) -> bool:
        words = set(listed := _words(text))
        if "?" in text or asides.among(words):
            return True
        if not (listed and (listed[0].endswith((b"ing", b"ed")) or b"will" in words or undertakings.among(words))):
            return False
        return names.among(words) or common.among(words) or bool(_CODE_LIKE.search(text) and deeds.among(words))

    return worth_reading
