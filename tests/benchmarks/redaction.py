"""Redaction of texts that are built to be slow: every rule's keywords and delimiters, repeated."""

import random
import time

from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.config.redaction import KINDS, NO_REDACTION, Redaction
from scorekeeper.services.door.cleaning import clean
from scorekeeper.services.door.personal import Marker
from scorekeeper.services.door.secrets.redaction import all_rules
from tests.support.secrets import PIECES
from tests.support.turns import two_kilobytes

SIZES = SMALL, LARGE = 8_000, 64_000
DRAWS = 3000


def cpu(work, text):
    began = time.process_time()
    work(text)
    return time.process_time() - began


def personal_data():
    draw, marker = random.Random(0), Marker(Redaction(frozenset(KINDS)))
    pieces = [
        "4111",
        "4111111111111111",
        "1",
        "A1",
        "jo",
        "@",
        "a.bc",
        "phone",
        "ssn",
        "%20",
        "415-555-0123",
        *' -.+(:"\\{',
    ]
    shapes = ["".join(draw.choices(pieces, k=draw.randint(1, 4))) for _ in range(300)]

    def costs(shape, rounds):
        return [min(cpu(marker.text, shape * (size // len(shape))) for _ in range(rounds)) / size for size in SIZES]

    first = {shape: costs(shape, 1) for shape in shapes}
    suspects = sorted(shapes, key=lambda shape: first[shape][1] / first[shape][0])[-15:]
    growth, shape = max((large / small, shape) for shape in suspects for small, large in [costs(shape, 5)])
    yield f"personal data, every kind: a character's cost grows at most {growth:.1f}x, for {shape!r}"
    slowest = max(shapes, key=lambda shape: first[shape][1])
    yield f"  the slowest costs {1e6 * costs(slowest, 3)[1]:.1f} microseconds a character: {slowest!r}"
    turns = [door.validate(Turn, each) for each in two_kilobytes(2000)]
    none, cards, every = (
        min(cpu(lambda kinds: [door.admit(turn, "harness", redaction=kinds) for turn in turns], each) for _ in range(5))
        for each in (NO_REDACTION, Redaction(), Redaction(frozenset(KINDS)))
    )
    yield f"  admitting a turn of 2 kB costs {cards / none:.2f}x with cards, and {every / none:.2f}x with every kind"


def measure(folder):
    yield from personal_data()
    draw = random.Random(0)
    keywords = sorted({keyword for rule in all_rules().rules for keyword in rule.keywords})
    shapes = [
        ("", spelling + filler)
        for keyword in keywords
        for spelling in (keyword, keyword.upper())
        for filler in ("", "=", " ", "a1" * 10)
    ]
    shapes += [("", filler.join(keywords)) for filler in (" ", "=", " \\n")]
    shapes += [(opening, piece) for opening in ("", 'password="', "token=", '{"secret":') for piece in PIECES]
    shapes += [
        ("".join(draw.choices(PIECES, k=draw.randrange(3))), "".join(draw.choices(PIECES, k=draw.randint(1, 4))))
        for _ in range(DRAWS)
    ]

    def built(shape, size):
        return shape[0] + shape[1] * (size // len(shape[1]))

    def costs(shape, rounds):
        return [min(cpu(door.redact, built(shape, size)) for _ in range(rounds)) / size for size in (SMALL, LARGE)]

    first = {shape: costs(shape, 1) for shape in shapes}
    suspects = sorted(shapes, key=lambda shape: first[shape][1] / first[shape][0])[-40:]
    growth, shape = max((large / small, shape) for shape in suspects for small, large in [costs(shape, 5)])
    yield f"{len(shapes)} shapes; at {LARGE // SMALL} times the length, a character's cost grows at most {growth:.1f}x"
    yield f"  that is {shape!r:.100}"
    slowest = max(shapes, key=lambda shape: first[shape][1])
    yield f"the slowest costs {1e6 * costs(slowest, 3)[1]:.1f} microseconds a character: {slowest!r:.100}"
    huge = built(slowest, door.MAX_INPUT_BYTES)
    yield f"32 MiB of it, as a tool's output: {cpu(lambda text: clean(text, 16_000), huge):.2f} s"
