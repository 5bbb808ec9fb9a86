"""Costly calls stop at a counted bound, say so, and are still judged by the part that was read."""

import pytest

from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget, Place, analyse
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue
from tests.gate.test_effects import effects

PUSH = ("act", "push")
SIXTY_FOUR = "{1,2}" * 6
NAMES = [f"f{number}" for number in range(250)]
WORDS = " ".join(NAMES)


def unknown(found):
    return "\n".join(value for subject, value in found if subject == "unknown")


def on_disk(folder, command):
    call = ToolCall(name="Bash", input={"command": command})
    return [
        (each.subject, each.value) for each in analyse(call, Place.here(str(folder), str(folder)), Catalogue.load())
    ]


COSTLY = {
    "a scanner that rereads the script": "a=(" * 33_000,
    "a pipeline that ends in an error": "a|" * 50_000 + ")",
    "nested loops": f"for a in {SIXTY_FOUR}; do " * 5 + "b=1; " + "done; " * 5,
    "a variable that doubles": "a=a; " + "a=$a$a; " * 60,
    "braces": "echo " + "{a,b}" * 60,
    "eval of itself": "a='eval $a; eval $a'; eval $a",
    "find within find": "find . " + "-exec find . " * 200,
    "wrappers": "sudo " * 2000 + "ls",
    "printf": f"printf '%s{'a' * 100_000}' {WORDS}",
    "a sed script that multiplies a file": "echo e > a; sed -i '" + "s/e/eeeeeeee/g;" * 30 + "' a",
    "a Python string that doubles": 'python -c \'a = "a"\n' + "a = a + a\n" * 60 + "'",
}


@pytest.mark.parametrize("command", COSTLY.values(), ids=COSTLY)
def test_a_costly_command_is_cut_short_and_what_came_before_is_judged(command):
    found = effects("Bash", command=f"git push; {command}")
    assert PUSH in found
    assert "too much work" in unknown(found) or "the rest of a Python script" in unknown(found)


def test_a_command_that_is_cut_short_is_not_cut_inside_a_word():
    found = effects("Bash", command="rm " + "/tmp/scratch/one " * 15_000)
    assert "too much work to parse" in unknown(found)
    assert {value for subject, value in found if subject == "delete"} == {"/tmp/scratch/one"}


def test_commands_after_a_costly_file_are_judged():
    found = effects("Bash", command="cat > a.py <<'E'\n" + "print(" * 40_000 + "\nE\ngit push")
    assert "the rest of the content of a.py" in unknown(found)
    assert PUSH in found


def test_calls_that_share_a_budget_cannot_hide_a_short_one():
    shared, place = Budget(100_000), Place("/shop", "/shop")
    *_, costly, short = (
        analyse(ToolCall(name="Bash", input={"command": command}), place, Catalogue.load(), shared)
        for command in [COSTLY["nested loops"]] * 3 + ["git add -A && git push"]
    )
    assert shared.left == 0
    assert costly[-1].subject == "unknown"
    assert [each.value for each in short if each.subject in ("act", "unknown")] == ["stage-all", "push"]


@pytest.mark.parametrize("command", ["docker run a " * 300, "echo $(" * 100 + ")" * 100, f"python -c '{'a+' * 900}a'"])
def test_deep_nesting_gives_the_same_result_however_deep_the_callers_stack_is(command):
    def from_depth(depth):
        return from_depth(depth - 1) if depth else effects("Bash", command=command)

    assert from_depth(0) == from_depth(200)
    assert "too deeply nested" in unknown(from_depth(0)) or "does not parse" in unknown(from_depth(0))


def test_a_large_code_point_after_a_brace_does_not_crash_the_parser():
    assert {PUSH, ("write", "é.py")} <= set(effects("Bash", command="echo {1..\U0010ffff} > é.py; git push"))


@pytest.mark.parametrize(
    ("path", "broken"),
    [
        ("a.py", "::+" * 30_000),
        ("a.py", "".join(" " * depth + "if x:\n" for depth in range(600)) + " " * 600 + "x = 'a'"),
        ("a.go", "}&+" * 30_000),
        ("a.js", ">-}" * 30_000),
        ("a.rs", ",|!" * 30_000),
    ],
    ids=["python", "python indents", "go", "js", "rust"],
)
def test_broken_code_is_read_to_its_end(path, broken):
    found = effects("Write", file_path=path, content=f"{broken}\n{'#' if path == 'a.py' else '//'} TODO")
    assert ("construct", "todo") in found
    assert not unknown(found)


LATE = {
    "loop value": (f"for a in {WORDS}; do touch $a; done", ("write", "f249")),
    "brace alternative": (f"touch {{{','.join(NAMES)}}}", ("write", "f249")),
    "brace group": ("touch {a,b}{a,b}{a,b}{a,b}", ("write", "bbbb")),
    "xargs argument": (f"echo {WORDS} | xargs touch", ("write", "f249")),
    "printf value": (f"printf '%s\\n' {WORDS} | xargs touch", ("write", "f249")),
    "wrapper": ("nice " * 12 + "git push", PUSH),
    "find action": ("find . " + "-true " * 60 + "-exec git push ';'", PUSH),
    "flag": (f"docker buildx build {' '.join(NAMES[:30])} --push", ("act", "publish")),
    "sed edit": ("sed -i '" + "s/a/b/;" * 30 + "s/c/import pymongo/' a.py", ("use", "mongodb")),
    "sed text": (f"sed -i 's/c/{'x' * 5000}\\nimport pymongo/' a.py", ("use", "mongodb")),
    "file of cat": ("echo > a; echo 'import pymongo' > b; cat " + "a " * 10 + "b > c.py", ("use", "mongodb")),
    "package in a build step": (f"echo 'RUN pip install {WORDS} pymongo' > Dockerfile", ("use", "mongodb")),
    "match in a file": ("cat > a.py <<E\n" + "# eval(x)\n" * 2500 + "eval(x)\nE", ("construct", "eval")),
}


@pytest.mark.parametrize(("command", "effect"), LATE.values(), ids=LATE)
def test_the_last_item_of_a_long_list_is_judged(command, effect):
    assert effect in effects("Bash", command=command)


@pytest.mark.parametrize(
    ("name", "given", "report"),
    [
        ("Write", {"file_path": "a/" * 600 + "b.sql"}, "past its first 1000 characters"),
        ("Bash", {"command": f"curl {'a' * 600}"}, "past its first 500 characters"),
        ("Bash", {"command": f"docker run a ls {'a' * 600}"}, "past its first 500 characters"),
        ("Bash", {"command": "touch " + "{1,2}" * 12}, "the rest of a call"),
        ("shell", {"command": ["ls", "a " * 200_000]}, "an argument past its first 256000 characters"),
        (
            "Edit",
            {"file_path": "a.py", "old_string": "".join(f"def old{n}\n" for n in range(600)), "new_string": ""},
            "the names that an edit removes",
        ),
    ],
    ids=["path", "word", "word in a container", "effects", "argument", "removed names"],
)
def test_a_cut_is_reported(name, given, report):
    assert report in unknown(effects(name, **given))


def test_a_glob_is_expanded_as_the_shell_does_and_a_cut_is_reported(tmp_path):
    for name in [*NAMES, ".hidden"]:
        (tmp_path / name).mkdir()
    (tmp_path / "f7" / "a.py").touch()
    (tmp_path / ".hidden" / "a.py").touch()
    assert [each for each in on_disk(tmp_path, "cat */*.py */b.py") if each[0] == "read"] == [
        ("read", "f7/a.py"),
        ("read", "*/b.py"),
    ]
    assert "the files past the first 200 that match f*" in unknown(on_disk(tmp_path, "cat f*"))
    assert "too much work" in unknown(on_disk(tmp_path, "cat */../*/../*/../*/none"))


def test_a_script_on_disk_that_is_cut_says_so(tmp_path):
    (tmp_path / "long.sh").write_text("#" * 300_000 + "\ngit push\n")
    assert "past its first 256000 characters" in unknown(on_disk(tmp_path, "bash long.sh"))


@pytest.mark.parametrize(
    ("glob", "path", "expected"),
    [
        (f"{{{','.join(NAMES)}}}/**", "f249/a.py", True),
        ("{a,b}" * 100, "b" * 100, True),
        ("{a,b}" * 100, "b" * 99 + "c", False),
        ("**/a/" * 200 + "b", "a/" * 450 + "c", False),
        ("{**/,src/}db/*.sql", "x/y/DB/a.sql", True),
        ("a/**/b", "a/b/c", True),
        ("a/*/b", "a/x/y/b", False),
        ("a**/b", "a/x/b", False),
        ("app/[id]/?.ts", "app/[id]/a.ts", True),
        ("a?b", "a/b", False),
        ("app", "application/a.py", False),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_rules_glob_may_have_any_number_of_alternatives(glob, path, expected):
    assert globs.matches(glob, path) == expected
