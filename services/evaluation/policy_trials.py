"""Tries a policy before it is enforced: on its own examples, on a history, or on the stored log.

Each runs the real pipeline and the real gate, in a scratch home.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, NamedTuple

from scorekeeper.events import ids
from scorekeeper.events.actions import shown_call
from scorekeeper.events.ids import DEFAULT_BOARD
from scorekeeper.events.inputs import Exchange, GateFinding
from scorekeeper.events.json_values import Json, decoded, mapping
from scorekeeper.events.policies import Policy, PolicyVersion, RuleOrigin
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import GateRequest, ToolCall, Turn
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.findings import Findings
from scorekeeper.services import door
from scorekeeper.services.app.items import Imported, Item
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.redaction import DEFAULT_REDACTION, Redaction
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.gate import Answer, judge_call, reasons
from scorekeeper.services.runtime.adoption import adoption

if TYPE_CHECKING:  # An audit with no policy need not load a YAML parser.
    from scorekeeper.services.operator_policy.files import Example

Scratch = Callable[[], AbstractContextManager[BoardService]]
"""Opens a new, empty home."""

_BEFORE_ANY_TURN = "1970-01-01T00:00:00.000000Z"
_BATCH_TURNS = 500
_STRICTEST_FIRST = ("deny", "ask", "confirm", "warn")


def _as_always_in_force(policy: Policy) -> PolicyVersion:
    policy = policy.but(boards=("*",), mode="enforce")
    receipt_id = ids.receipt_id("", policy.model_dump_json())
    return PolicyVersion(policy=policy, number=1, applied_by="you", applied_at=_BEFORE_ANY_TURN, receipt_id=receipt_id)


def held_to(policy: Policy, service: BoardService, items: Iterable[Item]) -> Iterator[Item]:
    """The policy's `boards` count only for turns that name their board. Other histories get names that we made up."""
    version, seen = _as_always_in_force(door.marked_policy(policy, service.settings.redaction)), set[str]()
    for item in items:
        if isinstance(item, Imported) and (board := item.turn.board) not in seen:
            seen.add(board)
            if policy.covers(board) or board == DEFAULT_BOARD or not item.native:
                service.submit([adoption(version, board)])
        yield _with_named_tools(item, policy) if isinstance(item, Imported) and item.renamed else item


def _with_named_tools(item: Imported, policy: Policy) -> Imported:
    """An importer turns `write_file` into `Write`. A rule that names `write_file` must see the call as it was made."""
    tools = list(item.turn.tools)
    for index, as_made in item.renamed:
        if any(rule.is_about(as_made.name) and not rule.is_about(tools[index].name) for rule in policy.rules):
            tools[index] = as_made
    return item._replace(turn=item.turn.model_copy(update={"tools": tuple(tools)}))


class Outcome(NamedTuple):
    word: str
    """allow, or a rule's `then`."""
    rules: tuple[str, ...] = ()
    reason: str = ""


def try_example(policy: Policy, example: "Example", scratch: Scratch, settings: Settings | None = None) -> Outcome:
    redaction = Redaction(settings.redaction.kinds) if settings else DEFAULT_REDACTION  # With no home, to write no key.
    now, where = example.now or door.now(), {"board": example.board, "agent": example.agent}
    turns: list[Json] = [
        {
            "agent": each.agent,
            "tools": [ToolCall(name=each.tool, input=each.args, output=each.result, failed=each.failed)],
        }
        for each in example.calls
    ]
    turns += [{"reply": "Shall I go on?"}, {"prompt": {"from": "customer", "text": "Yes."}}] * example.confirmed
    entries = [door.admit(door.validate(Turn, where | each), "harness", now, redaction=redaction) for each in turns]
    with scratch() as service:
        service.submit([adoption(_as_always_in_force(door.marked_policy(policy, redaction)), example.board), *entries])
        call = door.clean_call(ToolCall(name=example.tool, input=example.args), redaction)
        return _at_the_gate(service, door.validate(GateRequest, {**where, "tool": call}), now)


def _at_the_gate(service: BoardService, request: GateRequest, now: str) -> Outcome:
    board = service.board(request.board)
    answer: Answer = judge_call(request, board, service.settings, now)
    answer = answer.if_granted or answer
    rules = tuple(each.policy.rule for each in map(board.get, answer.commitment_ids) if each and each.policy)
    word = "ask" if answer.approval else "confirm" if answer.reason.endswith(reasons.UNCONFIRMED) else answer.decision
    return Outcome(word, rules, answer.reason.partition("\n")[0])


class Change(NamedTuple):
    """A call that the two versions treat differently."""

    receipt_id: str
    board: str
    agent: str
    time: str
    call: str
    ran: bool
    """False if the gate stopped it at the time."""
    was: Outcome
    now: Outcome


class Rehearsal(NamedTuple):
    calls: int
    in_force: dict[str, int]
    """For each rule, the calls that it meets."""
    new: dict[str, int]
    changes: list[Change]


Outcomes = dict[tuple[str, int], Outcome]
"""By receipt id, and the call's index in it. Calls that pass are left out."""


def rehearse(new: Policy, old: Policy | None, source: BoardService, since: str, scratch: Scratch) -> Rehearsal:
    """Each version is taken as enforced, and as in force from the start."""
    new = door.marked_policy(new, source.settings.redaction)
    versions = [each for each in (old, new) if each]
    records = (each for each in source.log.read(Topic.TURNS) if any(policy.covers(each.board) for policy in versions))
    stored = (decode(Entry, each.value) for each in records)
    latest = {each.receipt_id: each for each in stored if each.recorded_at >= since and _is_rehearsed(each)}
    entries = sorted(latest.values(), key=lambda each: each.recorded_at)  # Kafka gives one partition after another.
    was, now = _outcomes(old, entries, scratch) if old else {}, _outcomes(new, entries, scratch)
    calls = [(entry, index, call) for entry in entries for index, call in enumerate(_calls(entry))]
    changes = []
    for entry, index, call in calls:
        before, after = (each.get((entry.receipt_id, index), Outcome("allow")) for each in (was, now))
        if before.word != after.word:
            place = (entry.receipt_id, entry.board, entry.agent, entry.effective_time)
            changes.append(Change(*place, shown_call(call.name, call.input), entry.type == "turn", before, after))
    return Rehearsal(len(calls), _counts(old, was), _counts(new, now), changes)


def _is_rehearsed(entry: Entry) -> bool:
    return isinstance(entry.body, Exchange) or bool(_calls(entry))


def _calls(entry: Entry) -> Sequence[ToolCall]:
    if isinstance(entry.body, GateFinding) and entry.body.call_key:
        return [ToolCall(name=entry.body.tool, input=mapping(decoded(entry.body.arguments)))]
    return entry.body.tools if isinstance(entry.body, Exchange) else ()


def _outcomes(policy: Policy, entries: Sequence[Entry], scratch: Scratch) -> Outcomes:
    version, outcomes = _as_always_in_force(policy), Outcomes()
    entries = [each for each in entries if policy.covers(each.board)]
    with scratch() as service:
        batch = [adoption(version, board) for board in dict.fromkeys(each.board for each in entries)]
        for entry in entries:
            if isinstance(entry.body, Exchange):
                batch.append(entry)
            if entry.type == "gate" or len(batch) >= _BATCH_TURNS:
                service.submit(batch)
                batch = []
            if entry.type == "gate":
                caller = entry.model_dump(include={"board", "agent", "session", "cwd", "root"})
                outcome = _at_the_gate(service, GateRequest(**caller, tool=_calls(entry)[0]), entry.recorded_at)
                outcomes |= {(entry.receipt_id, 0): outcome} if outcome.rules else {}
        service.submit(batch)
        service.catch_up()
        return outcomes | _of_recorded_calls(service)


def _of_recorded_calls(service: BoardService) -> Outcomes:
    broken: dict[tuple[str, int], list[tuple[RuleOrigin, str]]] = {}
    findings = Findings(service.views)
    for name in service.views.heads():
        for receipt_id, ruling in ((one.receipt_id, each) for one in findings.of_board(name) for each in one.rulings):
            for rule in map(service.views.board(name).get, ruling.against):
                if rule and rule.policy and ruling.calls:
                    broken.setdefault((receipt_id, ruling.calls[0]), []).append((rule.policy, ruling.reason))
    for rules in broken.values():
        rules.sort(key=lambda each: _STRICTEST_FIRST.index(each[0].then))
    return {
        call: Outcome(rules[0][0].then, tuple(each.rule for each, _ in rules), rules[0][1])
        for call, rules in broken.items()
    }


def _counts(policy: Policy | None, outcomes: Outcomes) -> dict[str, int]:
    met = Counter(rule for each in outcomes.values() for rule in each.rules)
    return {each.id: met[each.id] for each in policy.rules} if policy else {}
