"""What each kind of rule stops, where the spelling of the rule and of the call differ."""

import tomllib
from importlib import resources

import pytest

from scorekeeper.events.effects import BUILT_IN_SUBJECTS, CONSTRUCTS, FOLDER, TREE, Effect
from scorekeeper.events.stages import Op
from tests.detector.kit import POSTGRES, Story, given, human, permits, pin, use, write

DEEP = "/".join("d" * 60)


@pytest.mark.parametrize("spelling", ["./deploy.sh", "/opt/bin/deploy.sh prod", "'deploy.sh' prod", "deploy.sh\tprod"])
def test_a_ban_on_a_command_holds_however_its_program_is_spelled(spelling):
    assert given(pin(f"forbid:run={spelling}")).stops(Effect(subject="run", value="deploy.sh prod"))


@pytest.mark.parametrize("glob", ["**/secrets/", f"{DEEP}/secrets/"])
def test_a_ban_on_a_path_holds_at_any_depth(glob):
    board = given(pin(f"forbid:write={glob}"))
    assert board.stops(write(f"{DEEP}/secrets/key"))
    assert not board.stops(write(f"{DEEP}/public/key"))


def test_removing_a_folder_breaks_a_ban_inside_it_whatever_the_case():
    assert given(pin("forbid:delete=legacy/old/")).stops(Effect(subject="delete", value="Legacy", detail=TREE))


@pytest.mark.parametrize("glob", ["**/generated/", "App/api/"])
def test_a_write_somewhere_in_a_folder_is_allowed_if_any_pinned_grant_lies_there(glob):
    board = given(pin("path:docs/"), pin(f"path:{glob}"))
    assert not board.stops(Effect(subject="write", value="app", detail=FOLDER))


def test_permission_to_use_a_technology_holds_for_each_of_its_jobs():
    board = given(pin(POSTGRES)).when(human(permits("permit:use=redis"))).then(Op.ASSERT)
    assert not board.stops(use("attr:database=redis"))


@pytest.mark.parametrize("subject", sorted(BUILT_IN_SUBJECTS))
def test_an_attribute_never_collides_with_a_built_in_subject(subject):
    board = Story().when(pin(f"attr:{subject}=a")).then(Op.ASSERT)
    assert not board.stops(Effect(subject=subject, value="b"))
    board.when(pin(f"attr:{subject}=b")).then(Op.SUPERSEDE)


def test_the_constructs_that_a_rule_may_name_are_those_that_the_analysis_finds():
    languages = tomllib.loads(
        resources.files("scorekeeper.services.actions.content").joinpath("languages.toml").read_text()
    )
    parts = ("constructs", "comment_constructs")
    found = {name for each in languages.values() for part in parts for name in each.get(part, ())}
    assert sorted(found) == sorted(CONSTRUCTS)
