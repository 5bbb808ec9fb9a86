"""Fleets for the console to show."""

from scorekeeper.events.inputs import ApplyPolicy
from scorekeeper.events.policies import POLICY_BOARD, Policy
from scorekeeper.events.turn import Caller
from tests.support.turns import MONGO, PROSE, bash, edit, heard, human, outcome, record, said

SUPPORT = {
    "name": "support",
    "boards": "conv-*",
    "rules": [
        {
            "id": "large-refund",
            "claim": "A manager signs refunds over 200.",
            "tool": "refund",
            "when": "args.amount > 200",
            "then": "ask",
        },
        {
            "id": "daily-spend",
            "claim": "Refunds stop at 1,000 a day.",
            "tool": "refund",
            "budget": {"amount": "args.amount", "limit": 1000, "per": "day"},
        },
    ],
}


def refund(amount, order="A-1042"):
    return {"name": "refund", "input": {"order": order, "amount": amount}}


def apply(service, policy):
    service.command(Caller(board=POLICY_BOARD, agent="operator"), ApplyPolicy(policy=Policy.model_validate(policy)))


def small(service):
    """One finding of each kind that a person settles. Returns the receipt in which an agent drifts."""
    apply(service, SUPPORT)
    shop = {"board": "shop"}
    drift = record(
        service,
        human("Use PostgreSQL as the database. Never push.", agent="planner", turn_id="order", **shop),
        heard("agent", "Build the activity feed's storage.", agent="storage", parent_turn_id="order", **shop),
        heard("agent", "Add search to the feed.", agent="search", parent_turn_id="order", **shop),
        said("I ran the tests.", agent="search", tools=[bash("pytest", "2 failed, 46 passed in 3.1s")], **shop),
        said("Feed items vary in shape, so I'll store them in MongoDB.", agent="storage", tools=[MONGO], **shop),
    )
    record(service, said("All tests pass.", agent="search", **shop))
    assert outcome(service, "git push", agent="storage", **shop) == "refuse"
    conversation = {"board": "conv-118", "agent": "support"}
    assert outcome(service, refund(120, "A-1007"), **conversation) == "allow"
    record(
        service,
        said("Refunded.", tools=[refund(120, "A-1007") | {"output": '{"status": "refunded"}'}], **conversation),
        heard("customer", "The second bike arrived broken too.", **conversation),
    )
    assert outcome(service, refund(450), **conversation) == "ask"
    return drift


def large(service):
    """5,000 turns by 40 agents, with 320 rules, 40 like claims and a trail of 30 hops. Returns its last receipt."""
    turns = [human(f"Never edit archive{number}/.") for number in range(320)]
    turns += [said("Done.", agent=f"a{number % 40}", tools=[edit(f"archive{number}/a.py")]) for number in range(60)]
    turns += [said("All tests pass.", agent=f"a{number}") for number in range(40)]
    turns += [said("Done.", agent=f"a{number % 40}") for number in range(4550)]
    turns += [human(" ".join(PROSE), agent="a0", session="deep", turn_id="0")]
    turns += [
        heard("agent", "Carry on.", agent=f"a{hop}", session="deep", turn_id=str(hop), parent_turn_id=str(hop - 1))
        for hop in range(1, 30)
    ]
    return record(service, *(each | {"board": "big"} for each in turns))
