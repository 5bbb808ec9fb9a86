import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.policy.catalogue import Catalogue
from tests.support.fuzzing import PATCH_PIECES, SHELL_PIECES


def effects(name, **given):
    return [
        (each.subject, each.value)
        for each in analyse(ToolCall(name=name, input=given), Place("/shop", "/shop"), Catalogue.load())
    ]


def test_a_codex_patch_is_read_file_by_file():
    patch = (
        "*** Begin Patch\n*** Update File: a.py\n*** Move to: b.py\n@@\n-import psycopg\n+import pymongo\n*** "
        "Delete File: old.py\n*** End Patch"
    )
    expected = {("persistence.primary_db", "mongodb"), ("write", "b.py"), ("delete", "a.py"), ("delete", "old.py")}
    assert expected <= set(effects("apply_patch", input=patch))


@pytest.mark.parametrize(
    "command", ['"$TOOL" --go', 'echo x > "$OUT"', "./build.sh", "cd $WHERE && touch a", "$(" * 500 + "ls" + ")" * 500]
)
def test_what_cannot_be_understood_is_recorded_as_unknown(command):
    found = effects("Bash", command=command)
    assert "unknown" in dict(found)
    assert "write" not in dict(found)


def test_a_long_chain_is_not_too_deep():
    assert ("act", "push") in effects("Bash", command="true && " * 500 + "git push")


def test_a_huge_write_is_judged_by_its_start_and_says_so():
    found = effects("Write", file_path="a.py", content="import pymongo\n" + "x = 1\n" * 1_000_000)
    assert ("use", "mongodb") in found
    assert "unknown" in dict(found)


@settings(max_examples=400)
@given(st.lists(st.sampled_from(SHELL_PIECES) | st.text(max_size=3), max_size=20))
def test_any_command_is_analysed_the_same_way_twice(pieces):
    assert effects("Bash", command=" ".join(pieces)) == effects("Bash", command=" ".join(pieces))


@settings(max_examples=200)
@given(st.lists(st.sampled_from(SHELL_PIECES), max_size=12))
def test_quoted_text_does_nothing(pieces):
    quoted = " ".join(pieces).replace("'", "").replace("\0", "")
    assert [subject for subject, _ in effects("Bash", command=f"echo '{quoted}'")] == ["run"]


@settings(max_examples=200)
@given(st.lists(st.sampled_from(PATCH_PIECES), max_size=14))
def test_a_patch_that_adds_no_line_brings_in_no_technology(pieces):
    patch = "\n".join(["*** Begin Patch", *(each for each in pieces if not each.startswith("+"))])
    assert "use" not in dict(effects("apply_patch", input=patch))


@given(
    st.sampled_from(["Write", "Edit", "MultiEdit", "NotebookEdit", "Bash", "shell"]),
    st.dictionaries(
        st.sampled_from(["file_path", "content", "edits", "command", "new_source", "old_string"]),
        st.none() | st.integers(0, 9) | st.text(max_size=9) | st.lists(st.text(max_size=3), max_size=2),
    ),
)
def test_inputs_of_the_wrong_shape_give_only_well_formed_effects(name, given):
    assert all(subject and isinstance(value, str) for subject, value in effects(name, **given))
