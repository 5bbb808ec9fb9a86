"""Questions to a million receipts on one board.

The receipts are made up and folded straight into the read models, unsigned: only the queries are timed.
"""

from scorekeeper.events.model import canonical
from scorekeeper.events.stages import Receipt
from tests.benchmarks.timing import command
from tests.support.processes import Project
from tests.support.turns import human, record, said

SIZE, STRETCH = 1_000_000, 10_000


def _id(number):
    return f"r-{number:032x}"


def _parent(number):
    stretch, place = divmod(number - 1, STRETCH)
    if not place:
        return _id(1) if stretch else None
    return _id(STRETCH + 1 if stretch == 1 else number - 1)


def _made_up(order, plain):
    """One turn in a hundred commits. The first stretch is one deep chain, the next one wide; the rest are long."""
    order, plain = order.model_dump(), plain.model_dump()
    for number in range(1, SIZE + 1):
        stretch, place = divmod(number - 1, STRETCH)
        delegates = stretch < 2 or not place
        fields = {
            "board": "big",
            "sequence": number,
            "receipt_id": _id(number),
            "time": f"2026-03-01T10:00:00.{number - 1:06}Z",
            "agent": f"a{number}" if stretch < 2 else f"long{stretch}",
            "link": "delegation" if delegates else "continuation",
            "parent_receipt_id": _parent(number),
            "files": [] if number % 10 else [f"app/m{number % 500}.py"],
        }
        if number % 100 == 1:
            made = order["commitments"][0] | {"id": f"c-{number:012x}", "receipt_id": _id(number)}
            fields |= {"commitments": [made], "prompt_from": "human" if number == 1 else None}
        yield plain | fields


def measure(folder):
    with Project(folder) as project:
        with project.service() as service:
            receipts = _made_up(record(service, human("Never push.")), record(service, said("Done.")))
            with service.views.writing():
                for document in receipts:
                    service.views.fold(Receipt.model_validate(document), canonical(document))
        questions = {
            "why, at the end": ["why", _id(SIZE)],
            "why, through 10,000 delegations": ["why", _id(STRETCH)],
            "impact, 10,000 turns downstream": ["impact", f"c-{50 * STRETCH + 1:012x}"],
            "impact of the root, which stops at 100,000": ["impact", _id(1)],
            "a chain, a page of 200": ["chain", _id(SIZE // 2 + 5000)],
            "a chain 10,000 deep": ["chain", _id(STRETCH), "--limit", STRETCH],
            "a chain 10,000 wide": ["chain", _id(STRETCH + 1), "--limit", STRETCH],
            "board --at a receipt": ["board", "--board", "big", "--at", _id(SIZE // 2)],
            "board --at a time": ["board", "--board", "big", "--at", "2026-03-01T10:00:00.9Z"],
        }
        yield f"start-up alone: {command(project, 'dead-letters').seconds:.2f} s"
        for name, words in questions.items():
            yield f"{name}: {min(command(project, *words, '--json').seconds for _ in range(2)):.2f} s"
