"""What counts as personal data, and what its marks keep."""

import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import encode
from scorekeeper.services import door
from scorekeeper.services.config.redaction import KINDS, Redaction
from scorekeeper.services.door.cleaning import clean_value
from scorekeeper.services.door.personal import Marker

ALL = Redaction(frozenset(KINDS))
VISA = "4111111111111111"


def marked(text, redaction=ALL):
    return Marker(redaction).text(text)


def kinds_only(text):
    return re.sub(r"\[([a-z-]+):[a-z2-7]{16}\]", r"<\1>", text)


ISSUED = """4242424242424242 4222222222222 4111111111111111110 5555555555554444 2223003122003222 378282246310005
6011111111111117 30569309025904 36227206271667 3566002020360505 6200000000000005 6205500000000000004
6759649826438453 2200000000000004""".split()


@pytest.mark.parametrize("number", [*ISSUED, "3782 822463 10005", "3056-930902-5904", "6205 5000 0000 0000 004"])
def test_each_issuers_cards_are_replaced_by_default(number):
    assert kinds_only(marked(f"It is {number}.", Redaction())) == "It is <card>."


@pytest.mark.parametrize("gap", ["", " ", "  ", "-", " - ", ".", "\u00a0", "\u2013", "\n", "\\n", "%20", "+"])
def test_a_card_has_one_mark_however_it_is_written(gap):
    assert marked(gap.join(["4111", "1111", "1111", "1111"])) == marked(VISA) != marked("4242424242424242")
    assert marked("４１１１１１１１１１１１１１１１") == marked(VISA)


@pytest.mark.parametrize(
    "around",
    ["{} 12/28 123", "{} 1228", "in 2024 {}", "{} {}", "card#{}", "card-{}", "visa{}", "a,{},b", "?pan={}&a", "a\\n{}",
     "\x1b[1m{}\x1b[0m", "%22{}%22", "is%20{}", "卡号{}。", "**{}**", ";{}=2812", "- {}"],
)  # fmt: skip
@pytest.mark.parametrize("number", [VISA, "4111 1111 1111 1111"])
def test_a_card_is_found_among_other_text(around, number):
    assert kinds_only(marked(around.replace("{}", number))) == around.replace("{}", "<card>")


@pytest.mark.parametrize(
    "text",
    ["4111111111111112", "1700000000000004", "1735689600006", "20261230101500003", "9111111111111110", f"0.{VISA}",
     f"{VISA}.25", f"ab{VISA}", f"{VISA}cd", f"ORD-{VISA}", f"ch_{VISA}", f"/orders/{VISA}", f"9{VISA}999999",
     "aaaaaaaa-4111-1111-1111-1111aaaaaaaa", "411-1111111-1111111", "4006381333931", "2026-12-30 10:15:00.123",
     "192.168.100.200", "git@github.com:a/b.git", "left-pad@1.3.0", "logo@2x.png", "@pytest.mark.slow",
     "/Users/a/Drive-jo@example.com/app.py", "+1234567.891", "4155550123", "123456789", "000-12-3456", "12345678A",
     "111.444.777-36", "@@ -1234,10 +1234,12 @@"],
)  # fmt: skip
def test_other_numbers_and_names_are_left(text):
    assert marked(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to Jo.Ng+shop@mail.example.co.uk.", "Write to <email>@mail.example.co.uk."),
        ("to='o'neil@example.com', b\\njo@example.com", "to='<email>@example.com', b\\n<email>@example.com"),
        ("?to=jo%2Bshop%40example.com&a", "?to=<email>%40example.com&a"),
        ("+44 20 7946 0958, (415) 555-0123 or 415.555.0123", "<phone>, <phone> or <phone>"),
        ("+14155550123; 07700 900123; call me on 4155550123", "<phone>; <phone>; call me on <phone>"),
        ("078-05-1120, AB 12 34 56 C, 130-692-544", "<national-id>, <national-id>, <national-id>"),
        ("111.444.777-35 12345678Z 11010519491231002X", "<national-id> <national-id> <national-id>"),
        ("my SSN is 078051120", "my SSN is <national-id>"),
    ],
)
def test_the_other_kinds_are_replaced_only_when_asked_for(text, expected):
    assert (kinds_only(marked(text)), marked(text, Redaction())) == (expected, text)


def test_json_stays_json_and_a_value_has_one_mark_as_text_and_as_a_structure():
    value = {"a": int(VISA), "b": [float(VISA), 7], VISA: f"is {VISA}", "phone": 4155550123, "ssn": "078051120"}
    structure, card = clean_value(value, 1000, ALL), marked(VISA)
    assert structure == {"a": card, "b": [card, 7], card: f"is {card}"} | {
        "phone": marked("+1 415 555 0123"),
        "ssn": marked("078-05-1120"),
    }
    assert json.loads(marked(json.dumps(value, indent=1))) == structure
    nested = marked(json.dumps({"text": json.dumps({"a": int(VISA)})}))
    assert json.loads(json.loads(nested)["text"]) == {"a": card}


PIECES = [VISA, "4111 1111", " 1111", "jo", "@", "example.com", "+1", "415-555-0123", "078-05-1120", *' -.:"\\/n(']


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_marking_twice_changes_nothing_and_keeps_json_valid(text):
    assert marked(marked(text)) == marked(text)
    assert isinstance(json.loads(marked(json.dumps([text])))[0], str)


def test_a_cut_keeps_no_part_of_a_card():
    turn = {"agent": "a", "tools": [{"name": "T", "output": "x" * 7985 + f" {VISA} " + "y " * 500_000}]}
    assert b"41111" not in encode(door.admit(door.validate(Turn, turn), "harness"))


def test_a_mark_depends_on_the_key_which_each_home_makes_once(project, tmp_path):
    here, again = (marked(VISA, project.settings().redaction) for _ in range(2))
    assert here == again != marked(VISA, project.settings(HOME=tmp_path / "other").redaction)
    shared = {marked(VISA, project.settings(HOME=tmp_path / each, REDACTION_KEY="k" * 32).redaction) for each in "ab"}
    assert len(shared) == 1
    assert (project.home / "keys/redaction.key").stat().st_mode & 0o077 == 0


def test_the_setting_adds_kinds_and_a_mistake_in_it_is_refused(project):
    project.write(".scorekeeper/config.yaml", "redact: [emails]")
    assert project.settings().redaction.kinds == {"cards", "emails"}
    assert project.settings(REDACT="no_cards, phones").redaction.kinds == {"phones"}
    for mistake, message in (({"REDACT": "email"}, "'email'"), ({"REDACTION_KEY": "short"}, "at least 32")):
        with pytest.raises(BadConfig, match=message):
            project.settings(**mistake).check()


def test_the_first_releases_hash_is_recognised_but_never_stored():
    first_release = "2bfd6604bccdcb8f8906e6c444639425e132c2360fc414be91682c738fd62d5f"
    turn = {"agent": "a", "turn_id": "t", "reply": "Charged 4111 1111 1111 1111."}
    entry = door.admit(
        door.validate(Turn, turn | {"tools": [{"name": "pay", "input": {"card": int(VISA)}}]}), "harness"
    )
    assert entry.repeats(f"sha256:{first_release}")
    assert first_release.encode() not in encode(entry)
