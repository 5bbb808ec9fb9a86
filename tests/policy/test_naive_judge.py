"""The index finds what a scan of every commitment finds."""

import pytest

from scorekeeper.events.rules import Requirement
from scorekeeper.services.detector import decide
from scorekeeper.services.policy.kinds.acts import with_acts_within
from scorekeeper.services.policy.relations import excepts
from tests.detector import kit
from tests.policy import naive
from tests.policy.boards import ACTORS, RandomBoard

TURNS = 30


def random_board(seed):
    board = RandomBoard(seed)
    if seed % 10 == 0:
        board.crowd(200)
    board.fill(TURNS)
    return board


def check_calls(board):
    """Returns how many calls broke something."""
    stopped = 0
    for _ in range(40):
        actor, link = board.draw.choice(ACTORS), board.draw.choice([None, None, "continuation"])
        parent = (turn_id := board.parent(board.story.board.sequence)) and kit.receipt_id(turn_id)
        effects = [board.effect() for _ in range(3)]
        indexed = {(each.commitment.id, each.effect) for each in board.story.breaches(effects, actor, parent, link)}
        binding, checks = board.naive.binding(actor, parent, link), board.story.board.project("").checks
        assert indexed == naive.broken(effects, binding, checks)
        stopped += bool(indexed)
    return stopped


def check_permissions_and_withdrawals(board):
    """The human's word reaches every commitment that it is about. Returns how many that was."""
    touched = 0
    for _ in range(10):
        actor = board.draw.choice(ACTORS)
        # A one-off permission is left out, since it lapses at the very prompt that is tried here.
        binding = [each for each in board.naive.binding(actor) if each.duration == "standing"]
        permission, withdrawal = kit.permits(f"permit:{board.target()}"), kit.withdraws(board.rule())
        excepted = {each.id for each in binding if _is_excepted(each, with_acts_within(permission.rules))}
        withdrawn = {each.id for each in binding if _is_withdrawn(each, withdrawal.rules[0])}
        assert {each for ruling in _rulings(board, actor, permission) for each in ruling.against} == excepted
        assert {ruling.commitment_id for ruling in _rulings(board, actor, withdrawal)} == withdrawn
        touched += len(excepted) + len(withdrawn)
    return touched


def _rulings(board, actor, claim):
    reading = board.story.reading(**kit.human(claim, to=actor.agent, session=actor.session))
    return decide(board.story.board, reading, kit.CATALOGUE).rulings


def _is_excepted(commitment, permits):
    if commitment.rules and isinstance(commitment.rules[0], Requirement):
        return False  # Leave to commit does not waive the checks before it.

    def is_granted(permit):
        return any(rule.mode == "only" and naive.globs.within(permit.value, rule.value) for rule in commitment.rules)

    return any(
        excepts(permit, rule, kit.CATALOGUE) and not (rule.mode == "only" and is_granted(permit))
        for permit in permits
        for rule in commitment.rules
    )


def _is_withdrawn(commitment, named):
    return any(
        (rule.subject, rule.value) == (named.subject, named.value) and rule.mode in (named.mode, "only")
        for rule in commitment.rules
    )


@pytest.mark.parametrize("seed", range(30))
def test_the_indexed_judge_agrees_with_the_naive_one(seed):
    board = random_board(seed)
    assert check_calls(board) + check_permissions_and_withdrawals(board) > 0
