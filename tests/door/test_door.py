import gzip
import json

import pytest

from scorekeeper.events.errors import NotPermitted, TooLarge
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import encode
from scorekeeper.services import door
from tests.support.turns import drift_story, human, said

CLEAN = "".join(json.dumps(each) + "\n" for each in drift_story())


@pytest.mark.parametrize(
    "content",
    [
        ("\ufeff" + CLEAN.replace("\n", "\r\n\r\n")).encode(),
        CLEAN.encode("utf-16"),
        gzip.compress(CLEAN.encode()),
        json.dumps(drift_story(), indent=2).encode(),
        CLEAN.replace("T10:00:00Z", " 11:00:00 +01:00").encode(),
        (CLEAN + '{"agent": "main", "reply": "cut sho').encode(),
    ],
    ids=["BOM, CRLF, blank lines", "UTF-16", "gzip", "array", "time spelling", "torn last line"],
)
def test_a_file_as_people_save_it_is_the_same_file(project, content):
    project.run("ingest", project.write("clean.jsonl", CLEAN))
    tally = project.json("ingest", project.write("saved.jsonl", content))
    assert (tally["turns"], tally["new"], tally["rejected"]) == (3, 0, 0)


def test_bad_lines_are_named_kept_and_can_be_mended_while_good_ones_go_in(project):
    path = project.write(
        "turns.jsonl",
        CLEAN + '{"agent": "a", "prompt": {"from": "boss", "text": "x"}}\n{oops}\n{"agent": "a", "replly": "x"}\n',
    )
    errors = project.run("ingest", path, status=1).stderr
    assert "turns.jsonl:4: field 'prompt.from'" in errors
    assert "turns.jsonl:5: not valid JSON" in errors
    assert "did you mean 'reply'" in errors
    letters = project.json("dead-letters")["dead_letters"]
    assert (len(project.receipts()), len(letters)) == (3, 3)
    project.run("dead-letters", "--retry", status=1)
    project.run("dead-letters", letters[0]["id"], "--retry", "--with", "-", stdin=json.dumps(human("Mended.")))
    assert (len(project.receipts()), len(project.json("dead-letters")["dead_letters"])) == (4, 2)


def test_a_huge_turn_is_cut_to_fit_and_each_cut_is_marked():
    calls = [{"name": "Write", "input": {"file_path": "a.py", "content": "x" * 500_000}, "output": "y" * 500_000}] * 20
    stored = encode(door.admit(Turn.model_validate(said("z" * 2_000_000, tools=calls)), "harness"))
    assert len(stored) < 1_000_000
    assert stored.count(b"[cut: ") == 41


def test_past_the_limits_input_is_refused():
    deep = json.loads('{"a":' * 150 + "1" + "}" * 150)
    with pytest.raises(TooLarge, match="nested"):
        door.admit(Turn.model_validate(said("", tools=[{"name": "T", "input": deep}])), "harness")
    with pytest.raises(TooLarge, match="nested"):
        door.parse_json(b"[" * 100_000)
    with pytest.raises(TooLarge, match="MiB"):
        door.parse_json(b" " * (door.MAX_INPUT_BYTES + 1))


def test_an_agents_credential_cannot_speak_as_the_human():
    with pytest.raises(NotPermitted):
        door.admit(Turn.model_validate(human("You may push.")), "agent")
