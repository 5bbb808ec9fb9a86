"""Whatever is sent, the door accepts it in a form that can be stored and read back, or refuses it by name."""

import json
import math
import random
import struct
from contextlib import suppress

import pytest
import rfc8785

from scorekeeper.events.errors import BadInput, TooLarge
from scorekeeper.events.inputs import Challenge, GateFinding, ModelAnswer, Pin
from scorekeeper.events.model import canonical
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller, ToolCall, Turn
from scorekeeper.events.wire import decode, encode, kafka_headers
from scorekeeper.services import door
from scorekeeper.services.adapters.common.content import output_text
from tests.support.turns import said

TEXTS = ["", "a", "\0", "\ud800", "x\udfffy", "😀", "\uffff", "\ue000", "é", "token", "value", "1", "k" * 300, "\\"]
NUMBERS = [0, -0.0, 1.0, 99.5, 1e-7, 2e-6, 1e21, 2**53, -(2**63), 2**64, 10**400, 10**5000, math.nan, -math.inf]
RAW = [b"NaN", b"1e999", b"9" * 5000, b'"\\ud800"', b'"\0"', b'"\xff"', b'{"\\udc00":1}', b"\xef\xbb\xbf", b"{", b""]
RAW += [b"[" * depth + b"]" * depth for depth in (99, 300, 1000, 5000)]


def nested(depth, key="a"):
    value = 1
    for _ in range(depth):
        value = {key: value}
    return value


def odd(draw, depth=0):
    match draw.randrange(6 if depth < 3 else 4):
        case 0 | 1:
            return draw.choice(TEXTS)
        case 2:
            return draw.choice(NUMBERS)
        case 3:
            return draw.choice([None, True, b"\xff", {1}, (1, "a"), nested(draw.choice([9, 90, 300, 5000]))])
        case 4:
            return [odd(draw, depth + 1) for _ in range(draw.randrange(4))]
    keys = draw.choices([*TEXTS, *NUMBERS, None, (1, 2)], k=draw.randrange(5))
    return {key: odd(draw, depth + 1) for key in keys}


def odd_turn(draw, value):
    call, prompt = {"name": "T", "input": {}}, {"from": "agent", "text": "x"}
    turn = {"agent": "a", "prompt": prompt, "tools": [call]}
    holder, keys = draw.choice(
        [
            (turn, [*Turn.model_fields, *TEXTS, 1]),
            (prompt, ["from", "text", "source"]),
            (call, [*ToolCall.model_fields, "output"]),
            (call["input"], TEXTS),
        ]
    )
    holder[draw.choice(keys)] = value
    return turn


def is_stored(admit, *given):
    try:
        entry = admit(*given)
    except BadInput as error:
        assert door.dead_letter("test", str(error), b"", "agent").model_dump_json()
        return False
    assert encode(entry) == rfc8785.dumps(entry.model_dump())
    assert decode(Entry, encode(entry)) == entry
    assert kafka_headers(entry)
    return True


def admit_turn(data):
    return door.admit(door.validate(Turn, data), "harness")


def test_any_value_anywhere_in_a_turn_is_stored_or_refused():
    draw = random.Random(0)
    stored = sum(is_stored(admit_turn, odd_turn(draw, odd(draw))) for _ in range(3000))
    assert 1000 < stored < 2900


def test_any_bytes_are_stored_or_refused_and_fit_a_dead_letter():
    draw, stored = random.Random(0), 0
    for _ in range(1500):
        data = json.dumps(odd_turn(draw, "HERE")).encode().replace(b'"HERE"', draw.choice(RAW))
        data = draw.choice([data, b"\xef\xbb\xbf" + data, data[: draw.randrange(len(data))], draw.randbytes(5) + data])
        stored += is_stored(lambda data: admit_turn(door.parse_json(data)), data)
        assert door.dead_letter(draw.choice(TEXTS), "a reason", data, "agent", draw.choice(TEXTS)).model_dump_json()
    assert 100 < stored < 1400


def test_any_value_anywhere_in_a_command_is_stored_or_refused():
    commands = {
        Pin: {"claim": "Use x."},
        Challenge: {"commitment_id": "c-1"},
        GateFinding: {"decision": "deny", "tool": "T", "reason": "No."},
        ModelAnswer: {"model": "m"},
    }

    def admit(kind, fields):
        return door.admit_command(Caller(agent="a"), door.validate(kind, fields), "operator")

    values = [*TEXTS, *NUMBERS, *([each] for each in TEXTS), nested(5000), "x" * 1_000_000]
    outcomes = [
        is_stored(admit, kind, fields | {name: value})
        for kind, fields in commands.items()
        for name in kind.model_fields
        for value in values
    ]
    assert set(outcomes) == {True, False}


@pytest.mark.parametrize("depth", [300, 5000])
def test_a_deep_output_is_accepted_and_its_cut_is_marked(depth):
    entry = admit_turn(said("", tools=[{"name": "T", "output": nested(depth)}]))
    assert "[cut: nested too deeply]" in entry.body.tools[0].output
    assert output_text(nested(depth, "content")) == "1"


def test_an_input_with_more_values_than_could_fit_is_refused():
    with pytest.raises(TooLarge, match="450000 values"):
        door.clean_call(ToolCall(name="T", input={"rows": [0] * 500_000}))


def cleaned(value):
    return door.clean_call(ToolCall(name="T", input={"x": value})).input["x"]


@pytest.mark.parametrize(
    ("number", "stored"),
    [
        (99.5, b"99.5"),
        (100.0, b"100"),
        (-0.0, b"0"),
        (2**53 - 1, b"9007199254740991"),
        (2**53, b'"9007199254740992"'),
        (1e21, b'"1e+21"'),
        (2e-6, b'"2e-06"'),
        (math.nan, b'"nan"'),
    ],
)
def test_a_number_stays_a_number_unless_readers_would_disagree_on_it(number, stored):
    assert canonical(cleaned(number)) == stored


def test_the_canonical_bytes_of_any_cleaned_value_are_rfc_8785():
    draw = random.Random(0)
    values = [struct.unpack("d", draw.randbytes(8))[0] for _ in range(3000)]
    values += [round(draw.uniform(-10, 10), draw.randrange(17)) * 10.0 ** draw.randint(-12, 22) for _ in range(3000)]
    values += [{"😀": 1, "\uffff": 2}, *(odd(draw) for _ in range(1000))]
    for value in values:
        with suppress(TooLarge):
            assert canonical(once := cleaned(value)) == rfc8785.dumps(once)
            assert cleaned(once) == once


def test_the_gate_and_the_log_see_the_same_call():
    given = {"amount": 99.5, "count": 3.0, "token": "abc", "fits": "x" * 256_000, "cut": "y" * 256_001, "😀": None}
    call = ToolCall(name="T", input=given, output="z" * 20_000)
    assert admit_turn(said("", tools=[call])).body.tools == (once := door.clean_call(call),)
    assert once.input["fits"] == given["fits"]
    assert "[cut: 1 characters]" in once.input["cut"]
    assert door.clean_call(once) == once
