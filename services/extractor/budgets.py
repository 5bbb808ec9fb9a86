"""Bounds the work spent on one prompt or reply. What is left unread is noted in the budget's `skipped`."""

from collections.abc import Iterable, Iterator

from scorekeeper.services.actions import CUT_MARK, Budget
from scorekeeper.services.extractor.lexicon import LONGEST_CODE_SPAN, Lexicon
from scorekeeper.services.extractor.lines import LEAD_CHARACTERS, Line, lines_of
from scorekeeper.services.extractor.prefilter import Filter
from scorekeeper.services.extractor.sentences import MAX_TOKENS_IN_A_SENTENCE, Sentence, sentences_of
from scorekeeper.services.extractor.targets.commands import steps_for_command

MAX_STEPS_IN_A_TEXT = 500_000
MAX_STEPS_IN_INSTRUCTIONS = 3_000_000
"""Instruction files are long, and are read only once in a session."""
MAX_LINES_IN_A_TEXT = 5000
TOO_LONG = "the end of a text that takes too much work to read"
_STEPS_TO_FILTER = 10
_STEPS_FOR_A_SENTENCE = 100
_STEPS_FOR_A_TOKEN = 30


def bounded_lines(text: str, budget: Budget, *, authored: bool = False) -> list[Line]:
    if CUT_MARK in text:
        budget.skip("the middle of a text that was cut to size")
    if len(text) > MAX_LINES_IN_A_TEXT and len(rows := text.splitlines(keepends=True)) > MAX_LINES_IN_A_TEXT:
        budget.skip(f"a text past its first {MAX_LINES_IN_A_TEXT} lines")
        text = "".join(rows[:MAX_LINES_IN_A_TEXT])
    return lines_of(text, authored=authored)


def bounded_sentences(
    lines: Iterable[Line], lexicon: Lexicon, budget: Budget, worth_reading: Filter | None = None
) -> Iterator[Sentence]:
    """The first sentences of the lines: as many as most of the budget can pay to read. The reader spends the rest."""

    def paid_filter(text: str) -> bool:
        budget.spend(_STEPS_TO_FILTER)
        return worth_reading is None or worth_reading(text)

    with budget.attempt(TOO_LONG, reserve=budget.left // 5):
        for line in lines:
            for sentence in sentences_of(line, lexicon, paid_filter):
                budget.spend(_steps_to_read(sentence))
                budget.copy(len(line.raw))  # A claim's quote is looked up in its line.
                if sentence.was_cut:
                    budget.skip(f"a sentence past its first {MAX_TOKENS_IN_A_SENTENCE} words")
                if max(map(len, sentence.text.split("`")[1:-1:2]), default=0) > LONGEST_CODE_SPAN:
                    budget.skip(f"code in backticks of over {LONGEST_CODE_SPAN} characters")
                yield sentence


def steps_for_line(line: Line) -> int:
    """For one that is read without being split into clauses: a command, or a line in another language."""
    return _STEPS_FOR_A_SENTENCE + steps_for_command(line.text)


def _steps_to_read(sentence: Sentence) -> int:
    """Splitting a sentence into clauses is quadratic in its tokens, and each is read with the leads above it."""
    tokens = len(sentence.tokens)
    return (
        _STEPS_FOR_A_SENTENCE
        + tokens * (_STEPS_FOR_A_TOKEN + 2 * tokens)
        + sum(map(steps_for_command, sentence.values("COMMAND")))
        + sum([min(len(lead), LEAD_CHARACTERS) for lead in (sentence.line.lead, *sentence.line.context)])
    )
