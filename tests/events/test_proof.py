import hashlib
import json
import sqlite3
import zipfile
from contextlib import closing

import pytest

from scorekeeper.events.proof.merkle import Tree, inclusion_path, root_from_path
from tests.support.processes import Project
from tests.support.turns import drift_story, lively


@pytest.fixture
def lines(project):
    project.run("ingest", project.write_lines("turns.jsonl", lively(8)))
    return project.run("receipts", "--json").stdout.splitlines()


def _edited(lines, index, **changes):
    return [*lines[:index], json.dumps(json.loads(lines[index]) | changes), *lines[index + 1 :]]


@pytest.mark.parametrize(
    ("alter", "sequence", "reason"),
    [
        (lambda lines: _edited(lines, 3, agent="someone"), 4, "signature"),
        (lambda lines: _edited(lines, 3, approved=True), 4, "signature"),
        (lambda lines: lines[:3] + lines[4:], 5, "sequence 4 should stand before it"),
        (lambda lines: lines[1:], 2, "sequence 1 should stand before it"),
        (lambda lines: [*lines[:2], lines[3], lines[2], *lines[4:]], 4, "removed or moved"),
        (lambda lines: [*lines, lines[2]], 3, "repeated"),
    ],
    ids=["edited", "extra field", "removed", "first removed", "reordered", "repeated"],
)
def test_verify_names_the_first_altered_receipt(project, lines, alter, sequence, reason):
    fault = project.json("verify", project.write("altered.jsonl", "\n".join(alter(lines))), status=1)["fault"]
    assert fault["receipt_id"] == json.loads(lines[sequence - 1])["receipt_id"]
    assert reason in fault["reason"]


def test_a_file_that_was_only_saved_another_way_verifies(project, lines):
    respaced = "\r\n\r\n".join(json.dumps(json.loads(each)) for each in lines)
    assert project.json("verify", project.write("saved.jsonl", respaced.encode("utf-16")))["receipts"] == 8


def test_an_edit_in_the_log_itself_is_found_and_halts_the_board_on_replay(project, lines):
    with closing(sqlite3.connect(project.home / "log.db")) as db, db:
        edit = ("harness", "operator", json.loads(lines[4])["receipt_id"])
        db.execute("UPDATE records SET value = replace(value, ?, ?) WHERE receipt_id = ?", edit)
    assert project.json("verify", status=1)["fault"]["sequence"] == 5
    assert "halted" in project.run("replay", status=1).stderr
    assert "halted" in project.run("check", "Bash", "ls", status=1).stderr


def test_a_cut_tail_is_caught_only_with_a_checkpoint_and_verify_says_so(project, lines):
    note = project.write("checkpoint.txt", project.run("checkpoint").stdout)
    cut = project.write("cut.jsonl", "\n".join(lines[:6]))
    assert project.json("verify", cut)["truncation_checked"] is False
    assert project.json("verify", cut, "--checkpoint", note, status=1)["fault"]["sequence"] == 7
    project.run("pin", "A later receipt.", "--board", "b0")
    assert project.json("verify", "--checkpoint", note)["truncation_checked"] is True
    forged = project.write("forged.txt", note.read_text().replace("\n8\n", "\n6\n"))
    assert "not signed" in project.run("verify", cut, "--checkpoint", forged, status=1).stderr


def test_one_receipt_is_proved_without_the_rest(project, lines):
    proof = project.run("prove", json.loads(lines[5])["receipt_id"]).stdout
    assert project.json("verify", project.write("proof.txt", proof))["ok"]
    project.run("verify", project.write("moved.txt", proof.replace("index 5", "index 4")), status=1)


def test_a_bundle_verifies_elsewhere_with_only_the_first_public_key_across_a_rotation(project, lines, tmp_path):
    [first_key] = [each.read_text() for each in project.home.glob("keys/*.pub")]
    project.run("rotate-key")
    project.run("ingest", project.write_lines("more.jsonl", drift_story("b0")))
    assert len({each["key_id"] for each in project.receipts()}) == 2
    assert project.json("verify")["ok"]
    project.run("bundle", bundle := tmp_path / "evidence.zip")
    with Project(tmp_path / "elsewhere") as other:
        outcome = other.json("verify", bundle, "--key", other.write("key.pub", first_key))
        assert (outcome["receipts"], outcome["truncation_checked"]) == (12, True)
        other.run("init")
        other.run("verify", bundle, status=1)
    assert not any(b"PRIVATE" in zipfile.ZipFile(bundle).read(name) for name in zipfile.ZipFile(bundle).namelist())


def _by_definition(leaves):
    if len(leaves) == 1:
        return hashlib.sha256(b"\0" + leaves[0]).digest()
    split = 1 << (len(leaves) - 1).bit_length() - 1
    return hashlib.sha256(b"\1" + _by_definition(leaves[:split]) + _by_definition(leaves[split:])).digest()


def test_roots_and_paths_agree_with_the_recursive_definition():
    tree, leaves = Tree(), []
    for size in range(1, 35):
        leaves.append(b"%d" % size)
        tree.add(leaves[-1])
        assert tree.root() == _by_definition(leaves)
        assert all(
            root_from_path(leaf, n, size, inclusion_path(leaves, n)) == tree.root() for n, leaf in enumerate(leaves)
        )


def test_the_certificate_transparency_test_vector():
    tree = Tree()
    for leaf in ("", "00", "10", "2021", "3031", "40414243", "5051525354555657", "606162636465666768696a6b6c6d6e6f"):
        tree.add(bytes.fromhex(leaf))
    assert tree.root().hex() == "5dc9da79a70659a9ad559cb701ded9a2ab9d823aad2f4960cfe370eff4604328"
