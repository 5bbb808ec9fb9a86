"""Speech that is too long to read whole is judged by its start, and the receipt says what was left out."""

import pytest

from tests.support.turns import decision, heard, human, record, said

PUSH = {"name": "Bash", "input": {"command": "git push"}}
LONG = {
    "many sentences": ("Never edit a/, b/ or c/ and never use it. " * 4000, "too much work"),
    "long sentences": (("never " * 150 + ". ") * 200, "too much work"),
    "a long heading": ("Never edit " + "a/ " * 150 + ":\n" + "- b\n- not it\n" * 2000, "too much work"),
    "references": ("Edit " + "a" * 20_000 + "/b. " + "don't edit it, " * 48 + ".", "of its 51 claims were judged"),
    "past the door's limit": ("Go on. " * 30_000, "the middle of a text"),
    "many lines": ("a\n" * 50_000, "past its first 5000 lines"),
    "one sentence": ("Fix " + "the page and " * 100 + "never edit vendor/.", "a sentence past its first 200 words"),
    "open quotes": ("“" * 150_000, "a sentence past its first 200 words"),
    "a long command": (f"Never run `make {'a ' * 150}`.", "code in backticks"),
}


@pytest.mark.parametrize(("text", "problem"), LONG.values(), ids=LONG)
def test_a_prompt_that_is_not_read_whole_says_so(service, text, problem):
    receipt = record(service, human(f"Never push.\n\n{text}"))
    assert problem in receipt.problem
    assert decision(service, PUSH) == "deny"


def test_a_reply_that_searches_too_much_evidence_says_so(service):
    read = {"name": "Read", "input": {"file_path": "a.py"}, "output": "x" * 15_000}
    reply = " ".join(f"`name_{number}` returns a list." for number in range(300))
    searched, plain = record(service, said(reply, tools=[read] * 50)), record(service, said(reply))
    assert "too much work" in searched.problem
    assert "too much work" not in plain.problem


@pytest.mark.parametrize(
    "line",
    ["-" * 190_000 + "a", " " * 190_000 + "a", "a" + "_" * 190_000 + "-a"],
    ids=["dashes", "spaces", "underscores"],
)
def test_a_rule_after_one_very_long_line_is_read(service, line):
    record(service, heard("instructions", f"{line}\n\nNever push.", source="AGENTS.md"))
    assert decision(service, PUSH) == "deny"


def test_an_edit_to_more_lines_of_an_instruction_file_than_are_noted_says_so(service):
    content = "".join(f"- Rule {number}.\n" for number in range(3500))
    receipt = record(
        service, said("", tools=[{"name": "Write", "input": {"file_path": "AGENTS.md", "content": content}}])
    )
    assert "changes to instruction files" in receipt.problem


def test_a_command_whose_middle_the_door_cut_says_so(service):
    command = "# Nothing yet.\n" * 10_000 + "git push\n" + "# Nothing more.\n" * 10_000
    receipt = record(service, said("", tools=[{"name": "Bash", "input": {"command": command}}]))
    assert "the middle of an argument that was cut to size" in receipt.unknown


def test_the_calls_of_a_turn_share_one_budget(service):
    long_script = {"name": "Bash", "input": {"command": "a=1; " * 400 + "touch last"}}
    alone, among_many = (record(service, said("", tools=[long_script] * count)) for count in (1, 100))
    assert not alone.unknown
    assert any("too much work" in each for each in among_many.unknown)
