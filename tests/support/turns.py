"""Short ways to write turns, and seeded streams of them."""

import random

from scorekeeper.events.turn import GateRequest, Turn

MONGO = {"name": "Write", "input": {"file_path": "app/feed.py", "content": "import pymongo\n"}}
PROSE = (
    "The handler reads the request body and checks each field against the schema before it does anything else.",
    "Most of the time goes into building the response, because every row is converted twice on the way out.",
    "I looked at how `load_orders` is called from app/orders/views.py and traced the slow path from there.",
    "That explains why the page is fast for small accounts and slow for the few that have years of history.",
    "The retry logic is separate from this, and the failures in the log come from a different cause.",
    "I'll tidy the loop first, then measure again so that we can compare the two versions fairly.",
    "There are three places where the same value is worked out, and they can share one helper.",
)


def human(text, **fields):
    return {"agent": "main", "prompt": {"from": "human", "text": text}, **fields}


def said(reply, **fields):
    return {"agent": "main", "reply": reply, **fields}


def heard(speaker, text, source="", **fields):
    return {"agent": "main", "prompt": {"from": speaker, "text": text, "source": source}, **fields}


def bash(command, output="", failed=False):
    return {"name": "Bash", "input": {"command": command}, "output": output, "failed": failed}


def edit(path, old="total = 1", new="total = 2"):
    return {"name": "Edit", "input": {"file_path": path, "old_string": old, "new_string": new}}


def record(service, *turns):
    """The last one's receipt."""
    return service.record([Turn.model_validate({"cwd": "/shop", **each}) for each in turns])[-1]


def pin(claim, *scope):
    """The body of a request to pin it."""
    return {"claim": claim, "scope": scope}


def ops(receipt):
    return [ruling.op for ruling in receipt.rulings]


def request(tool, **fields):
    tool = {"name": "Bash", "input": {"command": tool}} if isinstance(tool, str) else tool
    return GateRequest.model_validate({"agent": "main", "cwd": "/shop", "tool": tool, **fields})


def decision(service, tool, **fields):
    return service.gate(request(tool, **fields)).decision


def outcome(service, tool, **fields):
    """Like `decision`, but a denial is "ask" or "refuse"."""
    answer = service.gate(request(tool, **fields))
    return "ask" if answer.approval_id else "refuse" if answer.decision == "deny" else answer.decision


def drift_story(board="default"):
    return [
        human(
            "Use PostgreSQL as the database.", board=board, turn_id="order", agent="lead", time="2026-03-01T10:00:00Z"
        ),
        heard(
            "agent",
            "Build the feed.",
            board=board,
            turn_id="brief",
            agent="feed",
            parent_turn_id="order",
            time="2026-03-01T11:00:00Z",
        ),
        said(
            "I'll store it in MongoDB.",
            board=board,
            turn_id="drift",
            agent="feed",
            tools=[MONGO],
            time="2026-03-01T12:00:00Z",
        ),
    ]


def lively(count, boards=1, seed=0, prefix="b"):
    """Short turns in which decisions, drift, limits and delegation all meet."""
    draw = random.Random(seed)
    stores = ("PostgreSQL", "MongoDB", "MySQL")
    for number in range(count):
        agent, store, folder = f"a{draw.randrange(4)}", draw.choice(stores), f"dir{draw.randrange(9)}/"
        turn = draw.choice(
            [
                human(f"Use {store} as the database."),
                human(f"Don't touch {folder}."),
                human(f"You can edit {folder} now."),
                said(f"I'll switch the database to {store}."),
                said("Shall I push?"),
                human("yes"),
                human("Never push."),
                heard("agent", f"Only edit {folder}.", parent_turn_id=f"t{draw.randrange(count)}"),
                said("All tests pass."),
                said("Done.", tools=[{"name": "Bash", "input": {"command": f"pytest && touch {folder}a.py"}}]),
                said(draw.choice(PROSE)),
            ]
        )
        yield turn | {
            "board": f"{prefix}{draw.randrange(boards)}",
            "turn_id": f"t{number}",
            "agent": agent,
            "cwd": "/shop",
        }


def two_kilobytes(count, start=0, boards=1):
    """One in ten makes a commitment."""
    draw = random.Random(start)
    for number in range(start, start + count):
        order = f"Never edit archive{number}/. " if number % 10 == 0 else ""
        turn = human(
            order + "Have a look at why the orders page is slow. " + " ".join(draw.choices(PROSE, k=2)),
            reply=" ".join(draw.choices(PROSE, k=9)),
        )
        read = {
            "name": "Read",
            "input": {"file_path": f"/shop/app/m{number}.py"},
            "output": "def load_orders(account):\n    return db.query(account)\n" * 13,
        }
        yield turn | {
            "board": f"b{number % boards}",
            "turn_id": f"t{number}",
            "agent": f"a{number % 7}",
            "cwd": "/shop",
            "tools": [read],
        }
