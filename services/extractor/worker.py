"""An entry in, a reading out. It keeps no state, and no input can make it fail."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, islice
from typing import Any, TypeVar

from pydantic_core import to_json

from scorekeeper.events import ids
from scorekeeper.events.actions import Action, call_key, summary_of
from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.effects import Effect
from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.inputs import Exchange, ModelAnswer, Pin
from scorekeeper.events.stages import Document, Entry, Reading
from scorekeeper.events.turn import PEOPLE, Prompt, ToolCall
from scorekeeper.services.actions import CUT_MARK, Budget, Place, analyse
from scorekeeper.services.extractor import instruction_files
from scorekeeper.services.extractor.budgets import (
    MAX_LINES_IN_A_TEXT,
    MAX_STEPS_IN_A_TEXT,
    MAX_STEPS_IN_INSTRUCTIONS,
    TOO_LONG,
)
from scorekeeper.services.extractor.confirmations import agreement_in, asks_something
from scorekeeper.services.extractor.evidence import (
    UNREAD_FACTS,
    asserted_in,
    note_skipped,
    spoken_evidence,
    statements,
    with_facts,
)
from scorekeeper.services.extractor.lexicon import lexicon_for
from scorekeeper.services.extractor.prompts import read_prompt
from scorekeeper.services.extractor.replies import read_reply
from scorekeeper.services.extractor.tool_output import Evidence
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope
from scorekeeper.services.policy.version import rules_version

Item = TypeVar("Item", Claim, Effect)

# With these, a reading and its verdict each fit in a Kafka record.
MAX_CLAIMS = 150
MAX_EFFECTS = 1200
MAX_PART_BYTES = 600_000
MAX_LINES = 3000
MAX_STEPS_IN_CALLS = 700_000
_EXCERPT_CHARACTERS = 160
SPEAKERS: dict[str, Speaker] = {"human": "human", "instructions": "instructions", "agent": "brief"}


def extract(entry: Entry, catalogue: Catalogue) -> Reading:
    problems = _Problems()
    found: dict[str, Any] = {}
    with problems.catch("the input"):
        match entry.body:
            case Exchange():
                found = _read_exchange(entry, entry.body, catalogue, problems)
            case Pin():
                found = _read_pin(entry, entry.body, catalogue)
            case ModelAnswer(source=source) if source:  # So that its rules bind, and end, with that file.
                document = Document(name=source, lines=(), is_file=True, whole=False)
                found = {"command": entry.body, "document": document}
            case command:
                found = {"command": command}
    return Reading(
        **entry.header(), rules_version=rules_version(catalogue), root=entry.root, problem=str(problems), **found
    )


class _Problems(dict[str, None]):
    """Why parts of a turn were left unread. The other parts still count, and the receipt lists these."""

    @contextmanager
    def catch(self, part: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Only our own messages are sure not to quote the turn.
            cause = str(error) if isinstance(error, ScorekeeperError) else f"reading it raised {type(error).__name__}"
            self[f"{part} could not be read: {cause}"[:300]] = None

    def note(self, problem: str) -> None:
        self[problem] = None

    def capped(self, noun: str, items: Sequence[Item], most: int) -> Sequence[Item]:
        """The first items, up to `most` of them and MAX_PART_BYTES."""
        if not items or (len(items) <= most and len(to_json(items)) <= MAX_PART_BYTES):
            return items
        sizes = accumulate(len(to_json(each)) for each in items[:most])
        kept = sum(size <= MAX_PART_BYTES for size in sizes)
        if kept < len(items):
            self[f"only the first {kept} of its {len(items)} {noun} were judged"] = None
        return items[:kept]

    def __str__(self) -> str:
        return "; ".join(self)


def _read_pin(entry: Entry, pin: Pin, catalogue: Catalogue) -> dict[str, Any]:
    claim = Claim(
        speaker="agent" if entry.role == "agent" else "operator" if pin.locked else "human",
        kind=pin.kind,
        standing="read" if entry.role == "agent" else "confirmed",
        text=pin.claim,
        quote=pin.claim,
        rules=parse_scope(pin.scope, catalogue),
        scope=pin.scope,
        reach=pin.reach,
        replaces=pin.replaces,
    )
    return {"claims": (claim,), "excerpt": pin.claim[:_EXCERPT_CHARACTERS]}


def _read_exchange(entry: Entry, exchange: Exchange, catalogue: Catalogue, problems: _Problems) -> dict[str, Any]:
    lexicon, prompt, root = lexicon_for(catalogue), exchange.prompt, entry.root.rstrip("/")
    claims: list[Claim] = []
    mentions: tuple[str, ...] | None = None
    for_prompt = Budget(
        MAX_STEPS_IN_INSTRUCTIONS if prompt and prompt.speaker == "instructions" else MAX_STEPS_IN_A_TEXT
    )
    for_reply = Budget(MAX_STEPS_IN_A_TEXT)
    document, edited_lines, asserted = None, set[str](), []
    with problems.catch("the prompt"):
        if prompt and prompt.speaker == "customer":  # The words are read as a human's are. Only the authority differs.
            claims, mentions = read_prompt(prompt.text, "human", lexicon, root, for_prompt)
            claims = [each.model_copy(update={"speaker": "customer"}) for each in claims]
        elif prompt and prompt.speaker in SPEAKERS:
            claims, mentions = read_prompt(prompt.text, SPEAKERS[prompt.speaker], lexicon, root, for_prompt)
            document = _document(entry, prompt) if prompt.speaker == "instructions" else None
            claims = list(instruction_files.placed(claims, prompt)) if document else claims
    with problems.catch("the reply"):
        if exchange.reply:
            asserted = asserted_in(exchange.reply, problems.note)
            shown = prompt.text if prompt and "```" in prompt.text else ""
            evidence = Evidence(exchange.tools, shown, for_reply)
            claims += read_reply(exchange.reply, evidence, lexicon, root, for_reply)
            with for_reply.attempt(TOO_LONG):
                claims += statements(asserted, evidence, catalogue)
    note_skipped(for_prompt, problems.note)
    note_skipped(for_reply, problems.note)
    actions, spoken = _actions(entry, exchange.tools, catalogue, problems), dict[str, Any]()
    with problems.catch("its evidence"):
        actions = with_facts(actions, exchange.tools, problems.note)
        spoken = spoken_evidence(exchange, asserted, problems.note)
    with problems.catch("an edit to an instruction file"):
        edited_lines.update(instruction_files.edited_lines(exchange.tools, actions))
    if len(edited_lines) > MAX_LINES:
        problems[f"only {MAX_LINES} of its changes to instruction files were noted"] = None
    opening = prompt.text if prompt else exchange.reply or ", ".join(each.summary for each in actions[:3])
    return spoken | {
        "prompt_from": prompt and prompt.speaker,
        "excerpt": " ".join(opening[: 2 * _EXCERPT_CHARACTERS].split())[:_EXCERPT_CHARACTERS],
        "agreement": agreement_in(prompt.text) if prompt and prompt.speaker in PEOPLE else None,
        "replied": bool(exchange.reply),
        "asks": asks_something(exchange.reply),
        "claims": tuple(problems.capped("claims", claims, MAX_CLAIMS)),
        "mentions": mentions if prompt else (),
        "calls": actions,
        "document": document,
        "edited_lines": tuple(sorted(edited_lines))[:MAX_LINES],
    }


def _actions(entry: Entry, tools: Sequence[ToolCall], catalogue: Catalogue, problems: _Problems) -> tuple[Action, ...]:
    analysed: list[list[Effect]] = [[] for _ in tools]
    budget = Budget(MAX_STEPS_IN_CALLS)
    for tool, effects in zip(tools, analysed, strict=True):
        with problems.catch("a tool call"):
            effects += analyse(tool, Place(entry.cwd, entry.root), catalogue, budget)
    capped = problems.capped("effects", [each for effects in analysed for each in effects], MAX_EFFECTS)
    kept, ends = iter(capped), accumulate(map(len, analysed))
    return tuple(
        Action(
            tool=tool.name,
            summary=summary_of(tool, entry.root),
            call_key=call_key(entry.actor, tool),
            effects=tuple(islice(kept, len(effects))),
            failed=tool.failed,
            input=tool.input,
            output=tool.output,
            facts=UNREAD_FACTS if end > len(capped) and any(each.subject != "unknown" for each in effects) else (),
        )
        for tool, effects, end in zip(tools, analysed, ends, strict=True)
    )


def _document(entry: Entry, prompt: Prompt) -> Document:
    """With no file named, a text that opens with the same line is taken for a new version of the same one."""
    rows = prompt.text.lstrip("\ufeff").splitlines()
    lines = [ids.line_id(row) for row in rows[:MAX_LINES_IN_A_TEXT] if row.strip()]
    name = prompt.source.removeprefix(entry.root + "/") or "#" + ids.derive(entry.agent, *lines[:1], length=8)
    return Document(
        name=name,
        is_file=bool(prompt.source),
        lines=tuple(lines[:MAX_LINES]),
        whole=len(lines) <= MAX_LINES and len(rows) <= MAX_LINES_IN_A_TEXT and CUT_MARK not in prompt.text,
    )
