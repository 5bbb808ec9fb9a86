"""Which rules refuse, which ask and which only go in the digest, and how a limit ends."""

import pytest

from tests.support.turns import edit, heard, human, outcome, record, said

PLAN = "Implement this plan.\n\n# Sync\n\n## Behaviour\n\n- Never push.\n"
DELEGATE = {"agent": "helper"}


@pytest.mark.parametrize(
    ("turn", "expected"),
    [
        (human("Never push."), "refuse"),
        (heard("agent", "Do not push."), "refuse"),
        (heard("instructions", "Never push.", source="AGENTS.md"), "ask"),
        (human("The page is slow. " * 40 + "Never push."), "ask"),
        (human("Pushing can wait."), "ask"),
        (human("ne pousse rien"), "ask"),
        (human(PLAN), "allow"),
        (human("| Case | Result |\n| --- | --- |\n| Offline | Do not push. |"), "allow"),
        (human("The log says:\n\nERROR: do not push"), "allow"),
        (human("Don't push unless it is necessary."), "allow"),
        (human("Never push secrets."), "allow"),
    ],
)
def test_a_rule_stands_by_the_kind_of_text_that_it_is_in(service, turn, expected):
    record(service, turn)
    assert outcome(service, "git push") == expected


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        ("Now rename the helper.", "refuse"),
        ("Why did the push fail yesterday?", "ask"),
        ("Fire it off.", "ask"),
        ("Looks good.", "ask"),
        ("見ました", "ask"),
    ],
)
def test_a_plain_rule_asks_once_a_later_prompt_may_bear_on_it(service, later, expected):
    record(service, human("Don't push."), human(later))
    assert outcome(service, "git push") == expected


def test_a_plain_rule_asks_after_three_refusals_in_a_row(service):
    record(service, human("Never push."))
    assert [outcome(service, f"git push origin b{n}") for n in range(4)] == ["refuse"] * 3 + ["ask"]


@pytest.mark.parametrize(
    "later", ["go on then", "option 1", "Can we log those errors?", "It should be sorted by date."]
)
def test_a_limit_on_one_question_ends_with_the_next_request(service, later):
    record(service, human("Why is it slow? Don't change anything."), human("And the other page?"))
    assert outcome(service, edit("a.py")) != "allow"
    record(service, human(later))
    assert outcome(service, edit("a.py")) == "allow"


def test_a_guess_that_the_human_only_wants_a_look_ends_at_the_next_prompt(service):
    record(service, human("Just tell me why it is slow."))
    assert outcome(service, edit("a.py")) == "ask"
    record(service, human("And the other page?"))
    assert outcome(service, edit("a.py")) == "allow"


def test_a_no_binds_until_the_human_says_otherwise(service):
    record(service, said("Shall I push?"), human("Better not."), human("Now rename the helper."))
    assert outcome(service, "git push") == "ask"
    record(service, human("Push it."))
    assert outcome(service, "git push") == "allow"


def test_an_order_to_stop_reaches_every_delegate_until_the_next_request(service):
    record(service, human("Fix it.", turn_id="t1"), heard("agent", "Fix the cache.", parent_turn_id="t1", **DELEGATE))
    record(service, human("Stop everything."))
    assert [outcome(service, call, **DELEGATE) for call in (edit("a.py"), "git push", "ls")] == [
        "refuse",
        "refuse",
        "allow",
    ]
    record(service, human("Carry on."))
    assert [outcome(service, call, **DELEGATE) for call in (edit("a.py"), "git push")] == ["allow", "allow"]


@pytest.mark.parametrize(
    "text",
    [
        "Old settings continue to work without changes.",
        "The proxy ignores that variable, so custom bundles (such as ours) don't work.",
        "When it is set, we only report the images that differ.",
        "Add a dry run: it prints each step, and don't modify any files.",
        "The job has its own token and builds a candidate without changing the branch.",
    ],
)
def test_a_description_of_software_stops_no_edit(service, text):
    record(service, human(text))
    assert outcome(service, edit("a.py")) == "allow"
