"""Agents getting in each other's way: one destroying another's uncommitted work, or repeating a side effect."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from scorekeeper.events.effects import PATH_SUBJECTS, WHOLE, Act, Effect
from scorekeeper.events.evidence import Consent, Hazard
from scorekeeper.events.json_values import word
from scorekeeper.events.times import later_by
from scorekeeper.events.turn import ToolCall
from scorekeeper.projections.board import KnownFact, Moment
from scorekeeper.services.evidence.facts.acts import posting_key
from scorekeeper.services.evidence.facts.calls import is_business_tool
from scorekeeper.services.evidence.facts.side_effects import as_request, side_effect_key
from scorekeeper.services.evidence.judging.finding import cite
from scorekeeper.services.evidence.record import WINDOW, Record, lies_in

LIVE_SECONDS = 3600
"""An agent that has not had a turn for this long is taken to have left."""
REMEMBERED_SECONDS = 86_400
_MAX_NAMED = 3
_MAX_DELEGATORS = 16


class Collision(NamedTuple):
    reason: str
    cited: tuple[KnownFact, ...]


def hazard_of(call: ToolCall, effects: Sequence[Effect]) -> Hazard | None:
    """What the call could destroy or repeat, whatever is on the board."""
    tool = call if is_business_tool(call, effects) else as_request(call, effects)
    key = side_effect_key(tool) if tool else posting_key(word(call.input, "command", "cmd"))
    inside = [each for each in effects if each.subject in PATH_SUBJECTS and not each.value.startswith("/")]
    tracked, untracked = [], []
    for words, written in _git_commands(effects):
        if words[1] in ("checkout", "switch", "restore", "reset"):
            tracked += written
        elif words[1] == "clean":
            untracked += written
        elif words[1] == "stash" and "No local changes to save" not in call.output:
            tracked += written
            untracked += written * bool({"-u", "-a", "--include-untracked", "--all"}.intersection(words))
    # What a call reads, or moves, is not lost by it.
    moves = any(each.subject == "run" and each.value.startswith(("mv ", "git mv ")) for each in effects)
    removed = [] if moves else [each.value for each in inside if each.subject == "delete"]
    read = {each.value for each in inside if each.subject == "read"}
    whole = [each.value for each in inside if each.detail == WHOLE and each.value not in read]
    if not (tracked or untracked or removed or whole or key):
        return None
    return Hazard(
        tracked=_once(*tracked, *removed), untracked=_once(*untracked, *removed), overwritten=_once(*whole), key=key
    )


def _git_commands(effects: Sequence[Effect]) -> list[tuple[list[str], list[str]]]:
    """The words of each, and the paths that it writes or stashes."""
    commands: list[tuple[list[str], list[str]]] = []
    for effect in effects:
        if effect.subject == "run":
            commands.append((effect.value.split(), []))
        elif commands and (effect.subject == "write" or effect.value == Act.STASH):
            path = effect.value if effect.subject == "write" else effect.path
            commands[-1][1].extend([] if path.startswith("/") else [path.rstrip("/")])
    return [(words, written) for words, written in commands if words[:1] == ["git"] and words[1:]]


def _once(*paths: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(paths))


def collision(hazard: Hazard, record: Record, now: str, consents: Sequence[Consent]) -> Collision | None:
    """`consents` are those in the human's latest prompt to the actor. Those to its delegators count too."""
    found = _repeated(hazard, record, now) if hazard.key else _destroyed(hazard, record, now)
    if found:
        above = islice(record.board.delegators(record.actor), _MAX_DELEGATORS)
        given = {*consents, *(each for actor in above for each in record.board.memory(actor).consents)}
        return None if ("repeat" if hazard.key else "discard") in given else found
    return None


def _repeated(hazard: Hazard, record: Record, now: str) -> Collision | None:
    since = later_by(now, -REMEMBERED_SECONDS)
    for earlier in record.with_key("call", hazard.key):
        # A person who has spoken to the agent since it did this may well have asked for another.
        was_asked_anew = earlier.actor in record.team and not record.is_since_prompt(earlier)
        if earlier.fact.outcome == "passed" and earlier.moment.time > since and not was_asked_anew:
            return Collision(f"repeats {cite(earlier, record)}, which succeeded with the same arguments", (earlier,))
    return None


def _destroyed(hazard: Hazard, record: Record, now: str) -> Collision | None:
    since = Moment(later_by(now, -REMEMBERED_SECONDS), 0)
    others = (each.fact.name for each in record.in_project("change", since) if each.actor != record.actor)
    folders = (*hazard.tracked, *hazard.untracked, *hazard.overwritten)
    if not any(lies_in(path, each) for path in others for each in folders):
        return None
    lost = [each for each in _at_risk(hazard, record, since) if _is_live(each, record, now)]
    if not lost:
        return None
    paths = list(dict.fromkeys(each.fact.name for each in lost))
    named = ", ".join(paths[:_MAX_NAMED]) + (f" and {len(paths) - _MAX_NAMED} more" if paths[_MAX_NAMED:] else "")
    agents = ", ".join(list(dict.fromkeys(each.actor.agent for each in lost))[:_MAX_NAMED])
    return Collision(f"discards the uncommitted work of {agents} in {named}", tuple(lost[:_MAX_NAMED]))


def _at_risk(hazard: Hazard, record: Record, since: Moment) -> Iterator[KnownFact]:
    """What its own delegates did is the actor's to throw away."""
    for change in (each for each in record.uncommitted(since) if each.actor not in record.team):
        path, fact = change.fact.name, change.fact
        # Unless a file was edited, it may or may not be new.
        may_be_new = fact.created or not change.call.startswith(("Edit", "MultiEdit"))
        folders = (*(() if fact.created else hazard.tracked), *(hazard.untracked if may_be_new else ()))
        if any(lies_in(path, each) for each in folders):
            yield change
        elif path in hazard.overwritten:
            seen = [*record.of_team("read", change.moment), *record.of_team("change", change.moment)]
            if len(seen) < WINDOW and all(each.fact.name != path or each.call.startswith("Edit") for each in seen):
                yield change


def _is_live(change: KnownFact, record: Record, now: str) -> bool:
    latest = record.board.turn(record.board.last_receipt_id(change.actor) or "")
    return latest is not None and latest.time > later_by(now, -LIVE_SECONDS)
