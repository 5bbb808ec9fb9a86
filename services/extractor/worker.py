"""An entry in, a reading out. It keeps no state, and no input can make it fail."""

import re
from collections.abc import Iterator
from typing import Any

from scorekeeper.events import ids
from scorekeeper.events.commitment import Claim, Speaker
from scorekeeper.events.inputs import Exchange, Pin
from scorekeeper.events.json_values import Json, mappings, word
from scorekeeper.events.stages import EDITED, REMOVED, Call, Document, Entry, Reading
from scorekeeper.events.turn import Prompt, ToolCall
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.actions.spelling import translate
from scorekeeper.services.extractor.facts import Evidence
from scorekeeper.services.extractor.lexicon import lexicon_for
from scorekeeper.services.extractor.orders import read_prompt
from scorekeeper.services.extractor.passages import lines_of
from scorekeeper.services.extractor.replies import read_reply
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope

RULES_VERSION = "1"
# With these, a reading and its verdict each fit in a Kafka record.
MAX_CLAIMS = 150
MAX_EFFECTS = 1200
MAX_LINES = 3000
_EXCERPT_CHARACTERS = 160
_INSTRUCTION_FILE = re.compile(
    r"(?i)(AGENTS|CLAUDE|GEMINI)(\.local)?\.md|\.cursorrules|copilot-instructions\.md|\.claude/rules/"
)
SPEAKERS: dict[str, Speaker] = {"human": "human", "instructions": "instructions", "agent": "brief"}


def extract(entry: Entry, catalogue: Catalogue) -> Reading:
    version = f"{RULES_VERSION}+{catalogue.fingerprint}" if catalogue.fingerprint else RULES_VERSION
    try:
        match entry.body:
            case Exchange():
                found = _read_exchange(entry, entry.body, catalogue)
            case Pin():
                found = _read_pin(entry, entry.body, catalogue)
            case command:
                found = {"command": command}
        return Reading(**entry.header(), rules_version=version, **found)
    except Exception as error:  # The turn still gets its receipt, which says why nothing was found.
        problem = f"it could not be read: {type(error).__name__}: {error}"[:300]
        return Reading(**entry.header(), rules_version=version, problem=problem)


def _read_pin(entry: Entry, pin: Pin, catalogue: Catalogue) -> dict[str, Any]:
    claim = Claim(
        speaker="agent" if entry.role == "agent" else "human",
        kind=pin.kind,
        text=pin.claim,
        quote=pin.claim,
        rules=parse_scope(pin.scope, catalogue),
        scope=pin.scope,
        reach=pin.reach,
        replaces=pin.replaces,
    )
    return {"claims": (claim,), "excerpt": pin.claim[:_EXCERPT_CHARACTERS]}


def _read_exchange(entry: Entry, exchange: Exchange, catalogue: Catalogue) -> dict[str, Any]:
    lexicon, prompt, root = lexicon_for(catalogue), exchange.prompt, entry.root.rstrip("/")
    claims: list[Claim] = []
    if prompt and prompt.speaker in SPEAKERS:
        claims += read_prompt(prompt.text, SPEAKERS[prompt.speaker], lexicon, root)
    if exchange.reply:
        shown = prompt.text if prompt and "```" in prompt.text else ""
        claims += read_reply(exchange.reply, Evidence(exchange.tools, shown), lexicon, root)
    calls, all_calls = _calls(exchange.tools, Place(entry.cwd, entry.root), catalogue)
    opening = prompt.text if prompt else exchange.reply or ", ".join(call.summary for call in calls[:3])
    return {
        "prompt_from": prompt and prompt.speaker,
        "excerpt": " ".join(opening[: 2 * _EXCERPT_CHARACTERS].split())[:_EXCERPT_CHARACTERS],
        "replied": bool(exchange.reply),
        "claims": tuple(claims[:MAX_CLAIMS]),
        "calls": calls,
        "document": _document(entry, prompt) if prompt and prompt.speaker == "instructions" else None,
        "edited_lines": tuple(sorted(set(_edited_lines(exchange.tools, calls))))[:MAX_LINES],
        "problem": ""
        if all_calls and len(claims) <= MAX_CLAIMS
        else f"only its first {MAX_CLAIMS} claims and {MAX_EFFECTS} effects were judged",
    }


def _calls(tools: tuple[ToolCall, ...], place: Place, catalogue: Catalogue) -> tuple[tuple[Call, ...], bool]:
    calls, room = [], MAX_EFFECTS
    for tool in tools:
        effects = tuple(analyse(tool, place, catalogue))
        named = word(tool.input, "command", "file_path", "notebook_path", "path")
        summary = f"{tool.name} {named.removeprefix(place.root + '/')}".strip()[:_EXCERPT_CHARACTERS]
        calls.append(Call(tool=tool.name, summary=summary, effects=effects[:room], failed=tool.failed))
        if (room := room - max(len(effects), 1)) < 0:
            break
    return tuple(calls), room >= 0


def _document(entry: Entry, prompt: Prompt) -> Document:
    """With no file named, a text that opens with the same line is taken for a new version of the same one."""
    lines = [line.id for line in lines_of(prompt.text, authored=True)]
    name = prompt.source.removeprefix(entry.root + "/") or "#" + ids.derive(entry.agent, *lines[:1], length=8)
    return Document(
        name=name, lines=tuple(lines[:MAX_LINES]), whole=len(lines) <= MAX_LINES and "\n[cut: " not in prompt.text
    )


def _edited_lines(tools: tuple[ToolCall, ...], calls: tuple[Call, ...]) -> Iterator[str]:
    for tool, call in zip(tools, calls, strict=False):
        written = (each.value for each in call.effects if each.subject == "write")
        if not call.failed and any(map(_INSTRUCTION_FILE.search, written)):
            for each in translate(tool.name, tool.input):
                for edit in mappings(each.input.get("edits")) or [each.input]:
                    yield from _lines_changed_by(edit)


def _lines_changed_by(edit: Json) -> Iterator[str]:
    old, new = word(edit, "old_string"), word(edit, "new_string", "content", "command")
    before, after = set(old.splitlines()), set(new.splitlines())
    if "command" in edit:  # The text is somewhere among the command's quotes.
        after.update(re.split(r"\n|\\n|['\"/|]", new))
    # Only an edit of whole lines says all that it took out.
    if not old.lstrip().startswith(("- ", "* ")):
        yield EDITED
    yield from (ids.line_id(line) for line in after - before if line.strip())
    yield from (REMOVED + ids.line_id(line) for line in before - after if line.strip())
