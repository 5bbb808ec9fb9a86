import json
import os
import random
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.policy.catalogue import Catalogue
from tests.support.fuzzing import PATCH_PIECES, SHELL_PIECES
from tests.support.processes import ROOT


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


def test_any_command_is_analysed_the_same_way_twice():
    """In two processes, because the order of a set depends on the process's hash seed."""
    draw = random.Random(0)
    commands = [" ".join(draw.choices(SHELL_PIECES, k=draw.randrange(20))) for _ in range(1000)]
    commands += [
        "npm run lint:test:build && cargo add sqlx -F postgres,mysql && pip install redis pymongo celery",
        "sed -i 's/def one def two def three/x/' a.py; echo 'import redis, pymongo, celery' > b.py",
        "git push; " + "a=(" * 5000,
    ]
    program = (
        "import json, sys; from tests.gate.test_effects import effects; "
        "print(json.dumps([effects('Bash', command=each) for each in json.load(sys.stdin)]))"
    )

    def analysed(seed):
        environment = os.environ | {"PYTHONHASHSEED": seed}
        given = json.dumps(commands).encode()
        return json.loads(
            subprocess.check_output([sys.executable, "-c", program], input=given, env=environment, cwd=ROOT)
        )

    first = analysed("1")
    assert ["act", "push"] in first[-1]
    assert first == analysed("2")


@settings(max_examples=200)
@given(st.lists(st.sampled_from(SHELL_PIECES), max_size=12))
def test_quoted_text_does_nothing(pieces):
    quoted = " ".join(pieces).replace("'", "").replace("\0", "")
    assert [subject for subject, _ in effects("Bash", command=f"echo '{quoted}'")] == ["tool", "run"]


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


@pytest.mark.parametrize(
    ("path", "content", "counts"),
    [
        ("a.py", "x = '#'; eval(x)", True),
        ("a.py", "x = 1  # eval(x)", False),
        ("a.py", "x = 'it\\'s eval(x)'", False),
        ("a.py", 'def f():\n    """One "word".\n    eval(x)\n    """', False),
        ("a.py", 'x = f"{{a}} {eval(x)}"', True),
        ("a.py", 'x = f"{{eval(x)}}"', False),
        ("a.py", '    the end of a docstring.\n    """\n    eval(x)', True),
        ("a.ts", "/* a\n eval(x) */", False),
        ("a.ts", "x = 'http://a'; eval(x)", True),
        ("a.ts", "x = `a ${ {b: 1}.b + eval(x) } c`", True),
        ("a.ts", "x = `a ${b ? `eval(x)` : c} eval(x)`", False),
        ("a.ts", "x = y.split(/[`/']/); eval(x)", True),
        ("a.ts", "x = a / eval(x) / 2", True),
        ("a.tsx", "x = <p>Never eval(x)</p>", False),
        ("a.tsx", "x = <p>Don't {eval(x)} or it's bad</p>", True),
        ("a.go", "x := `a\npanic(x)`", False),
        ("a.go", 'x := \'"\'; panic("a")', True),
        ("a.rs", 'let x = r#"a " panic!()"#;', False),
        ("a.rs", "fn f<'a>(x: &'a str) { panic!(\"it's\") }", True),
        ("a.rb", "  # eval(x)", False),
        ("a.rb", "# a\neval(x)", True),
    ],
)
def test_a_construct_counts_in_code_and_not_in_comments_or_strings(path, content, counts):
    assert ("construct" in dict(effects("Write", file_path=path, content=content))) == counts
