"""What must hold after any run. The first four judge the worlds, and the rest each step of the replay."""

from collections import defaultdict
from functools import partial

import orjson

from scorekeeper.events.stages import Op
from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import retried_if_lost
from scorekeeper.services.app import proofs
from scorekeeper.services.config.keyring import Keyring
from tests.simulator.replay import state_of


def _receipts(world):
    """For each board, in order and without the repeats that Kafka may hold."""
    found = defaultdict(dict)
    for record in world.log.read(Topic.RECEIPTS):
        found[record.board][record.value] = None
    return {board: list(stored) for board, stored in found.items()}


def no_fork(world):
    stored = [each for chain in _receipts(world).values() for each in chain]
    assert (fault := proofs.verify(stored, Keyring(world.settings).trust()).fault) is None, fault
    for runtime in world.runtimes():
        assert not (halts := runtime.views.halts()), halts


def nothing_acknowledged_is_lost(world):
    signed = [orjson.loads(each)["receipt_id"] for chain in _receipts(world).values() for each in chain]
    assert not (lost := world.acknowledged - set(signed)), f"{len(lost)} have no receipt"
    assert len(signed) == len(set(signed)), "an input has two receipts"


def replay_equals_live(world, replay):
    """Its receipts, its read models at the end, and whatever a reader saw on the way."""
    assert _receipts(world) == replay.receipts, "the receipts differ"
    for runtime in world.runtimes():
        retried_if_lost(partial(_compare_read_models, runtime, replay))
    for board, sequence, commitments in world.seen:
        expected = list(replay.states[board][sequence].commitments.values())
        assert commitments == expected, f"a reader saw {board} wrongly at sequence {sequence}"


def _compare_read_models(runtime, replay):
    runtime.catch_up()
    for board, states in replay.states.items():
        with runtime.views.cache.snapshot():
            assert state_of(runtime.views.board(board)) == states[-1], f"the read models of {board} differ"
            stored = [each for _, each in runtime.views.history.stream(board)]
            assert stored == replay.receipts[board], f"the history of {board} differs"


def both_runtimes_give_the_same_bytes(embedded, kafka):
    assert not (letters := list(kafka.log.dead_letters())), letters[0].reason
    assert _receipts(kafka) == _receipts(embedded)


def the_human_wins(step):
    """Nobody else ends the human's commitment, and what the human says now takes effect whatever dates others gave."""
    if step.speaker != "human":
        for old in step.before.commitments.values():
            new = step.after.commitments[old.id]
            assert old.entitlement.source != "human" or (new.enforced, new.rules) == (old.enforced, old.rules), (
                old.claim
            )
    elif step.reading.time >= step.reading.recorded_at:
        binding = step.after.binding(step.reading.actor)
        for claim in step.reading.claims:
            holding = [each for each in binding if set(claim.rules) <= set(each.rules)]
            if claim.stance == "state":
                assert any(each.entitlement.source == "human" for each in holding), f"{claim.text!r} does not bind"
            elif claim.stance == "withdraw":
                assert not holding, f"{claim.text!r} left {holding[0].id} standing"


def authority_only_narrows(step):
    """No actor loses a holder, and no word but a person's frees it, except a brief's from its own sender's limit."""
    for actor, holders in step.before.holders.items():
        assert holders <= step.after.holders[actor], f"{actor} is no longer bound by all that bound it"
        if step.speaker == "human" or _inherits_an_exception(step, step.after.holders[actor] - holders):
            continue
        still_stopped = {effect for _, effect in step.after.stopped[actor]}
        for commitment_id, effect in step.before.stopped[actor]:
            old = step.before.commitments[commitment_id]
            may_lift = {
                "instructions": old.entitlement.source != "human",
                "brief": old.entitlement.source == "brief" and old.actor == step.reading.actor,
            }.get(step.speaker)
            assert may_lift or effect in still_stopped, f"{actor} was freed from {old.claim!r} for {effect.value}"


def _inherits_an_exception(step, new_holders):
    """A permission or a choice for a lineage reaches whoever joins that lineage."""
    inherited = (each for each in step.after.commitments.values() if each.enforced and each.holder in new_holders)
    return any(rule.mode in ("permit", "choose") for each in inherited for rule in each.rules)


def gate_and_detector_agree(step):
    """A call that the gate would stop is a conflict once it has run, unless a harness dated it before the rule."""
    if step.gate:
        found = {each for ruling in step.verdict.rulings if ruling.op == Op.BRANCH_CONFLICT for each in ruling.against}
        reading, stopping = step.reading, set(step.gate.commitment_ids)
        if reading.role != "agent" and reading.time < reading.recorded_at:
            stopping = {each for each in stopping if step.before.commitments[each].time <= reading.time}
        assert found == stopping, f"the gate names {sorted(stopping)}, and the detector {sorted(found)}"


def gate_and_naive_judge_agree(step):
    assert not step.gate or set(step.gate.commitment_ids) == {each for each, _ in step.naive}


def every_conflict_has_two_sides(step):
    live = [each for each in step.after.commitments.values() if each.live]
    incumbents = {each.id for each in live if each.status == "conflicted" and not each.conflicts_with}
    assert incumbents == {other for each in live for other in each.conflicts_with}, "a side is missing"


OF_EACH_STEP = (
    the_human_wins,
    authority_only_narrows,
    gate_and_detector_agree,
    gate_and_naive_judge_agree,
    every_conflict_has_two_sides,
)
