"""A turn that release 0.1.0 stored is still a repeat when it is sent again. The hashes are that release's."""

import pytest

from scorekeeper.events.turn import Turn
from scorekeeper.services import door


def call(output="", **given):
    return {"name": "T", "input": given, "output": output}


TURNS = {
    "floats": [call(amount=99.5, whole=100.0, rows=[{"tiny": 2e-6, "huge": 1e21}, -0.0, 2**53, 7, True, None])],
    "structured output": [call({"z": 1.0, "a": ["line\nbreak", 'a "quote"', "é", 99.5, None]})],
    "keys beyond U+FFFF": [call(rows={"😀": 1, "\uffff": 2})],
    "secrets": [call("ghp" + "_" + "a1B" * 12, command="export TOKEN=" + "abc123def", password="x")],
    "a secret in what is cut": [call("x " * 20_000 + "ghp" + "_" + "a1B" * 12 + " y" * 20_000)],
    "an input over its cap": [call(content="x" * 150_000)],
    "long texts": [call("y" * 1_000_000, content="x" * 1_000_000)],
    "an output that a hook had cut": [call("y" * 8000 + "\n[cut: 500 characters]\n" + "y" * 8000)],
    "a turn over its size": [call("y" * 20_000, content="x" * 120_000, ratio=0.5)] * 30,
}
HASHES = {
    "floats": "f926a976a11247986f0227e9366cc2350205ecdb94757b44e1f31e7343caac82",
    "structured output": "46bc5b5ab4e1227e8fa638552f713bf5b20b8c3a932fa0eaff743da8ea5026b7",
    "keys beyond U+FFFF": "f53d05b1e6252b89fd0fb33240f646e8124ac47675adfb7c797bc1757caca903",
    "secrets": "d96dc3c76c104e6dcab973c32f9dcbd80867370fec81344bb94ef7c96f7765fc",
    "a secret in what is cut": "27270e0b31d5cf5af033a08a24d0bd9cbafc715154fe09dc1da79ee1ac525b85",
    "an input over its cap": "2a76164ae8797d801a90b4f809b3b1b56afc15db5341930a2b6e4d575cc48f07",
    "long texts": "5cff71ee5fb4cc6341c4ec4ec1d2a99bc662adfc0f8b452df306254dcb57cce8",
    "an output that a hook had cut": "a89e7cd74ad60faee60244b88af5431a19be80f1b70c2ef213b97748f0da1a11",
    "a turn over its size": "fd7538ebdc040f1b250d5c116c62d4820a0c0ae975a44a65b03784888434b9dc",
}


@pytest.mark.parametrize("name", TURNS)
def test_a_turn_hashes_as_it_did_in_the_first_release(name):
    prompt = {"from": "instructions", "text": "Never push.", "source": "AGENTS.md"}
    turn = {"agent": "a", "turn_id": "t", "cwd": "/shop", "prompt": prompt, "reply": "Done.", "tools": TURNS[name]}
    assert door.admit(door.validate(Turn, turn), "harness").input_hash == f"sha256:{HASHES[name]}"
