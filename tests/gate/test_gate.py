import pytest

from scorekeeper.events.errors import BadInput
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope, spell
from tests.support.turns import MONGO, decision, drift_story, human, ops, record


def test_a_denial_quotes_who_and_when_and_a_retry_by_another_route_links_to_it(service):
    record(service, *drift_story())
    assert decision(service, MONGO) == decision(service, "pip install motor") == "deny"
    first, second = (service.views.history.at("default", sequence) for sequence in (4, 5))
    assert '"Use PostgreSQL as the database." (the human, 2026-03-01 10:00 UTC)' in first.rulings[0].reason
    assert "ask the human" in first.rulings[0].reason
    assert (ops(second), second.parent_receipt_id, second.link) == (["DENY"], first.receipt_id, "correction")


@pytest.mark.parametrize(
    ("mode", "answer", "receipts"),
    [("block", "deny", 4), ("bump", "deny", 4), ("warn", "warn", 4), ("off", "allow", 3)],
)
def test_modes(project, mode, answer, receipts):
    with project.service(GATE=mode) as service:
        record(service, *drift_story())
        assert (decision(service, MONGO), service.board("default").sequence) == (answer, receipts)


@pytest.mark.parametrize("config", ["gate: [", "gate: maybe", "technologies: {x: {colour: red}}"])
def test_a_broken_config_is_an_error_and_not_an_open_gate(project, config):
    project.run("init")
    project.write(".scorekeeper/config.yaml", config)
    assert project.run("check", "Bash", "ls", status=2).stderr.startswith("scorekeeper: ")


def test_paths_are_resolved_through_symlinks_subfolders_and_worktrees(project, service, tmp_path):
    project.write("legacy/a.py", "x = 1\n")
    project.write("app/b.py", "")
    (project.folder / "app/shortcut").symlink_to("../legacy")
    for words in (
        ["init"],
        ["add", "legacy", "app"],
        ["commit", "-m", "start"],
        ["worktree", "add", tmp_path / "tree"],
    ):
        project.git(*words)
    record(service, human("Never edit legacy/."))
    app = str(project.folder / "app")
    assert decision(service, "echo > shortcut/a.py", cwd=app) == "deny"
    assert decision(service, "touch ../legacy/new.py", cwd=app) == "deny"
    (tmp_path / "alias").symlink_to(project.folder)
    for other_way_in in ("tree", "alias"):
        assert decision(service, "touch legacy/a.py", cwd=str(tmp_path / other_way_in)) == "deny"
    assert decision(service, "touch legacy", cwd=app) == decision(service, "rm shortcut", cwd=app) == "allow"


def test_a_bare_push_goes_to_the_branch_that_is_checked_out(project, service):
    project.git("init")
    record(service, human("Never push to main."))
    assert decision(service, "git push", cwd=str(project.folder)) == "deny"
    assert decision(service, "git switch -c topic && git push", cwd=str(project.folder)) == "allow"


def test_a_projects_own_module_is_not_a_driver(project, service):
    project.write("motor/__init__.py", "")
    record(service, human("Use PostgreSQL."))
    assert decision(service, "echo 'import motor' > robot.py", cwd=str(project.folder)) == "allow"


def test_users_can_extend_the_catalogue(project):
    project.write(".scorekeeper/config.yaml", "technologies:\n  acmedb: {family: database, python: acme_driver}\n")
    with project.service() as service:
        record(service, human("Use PostgreSQL."))
        assert decision(service, "pip install acme-driver") == "deny"
        assert ops(record(service, human("Switch to acmedb."))) == ["SUPERSEDE"]


def test_check_diff_judges_only_what_changed(project):
    project.write("old.py", "import pymongo\n")
    for words in (["init"], ["add", "."], ["commit", "-m", "start"]):
        project.git(*words)
    project.run("pin", "PostgreSQL.", "--scope", "attr:database=postgres")
    project.git("mv", "old.py", "moved.py")
    project.run("check", "--diff", "HEAD")
    project.write("new file.py", "import pymysql\n")
    assert "MySQL in new file.py" in project.run("check", "--diff", "HEAD", status=1).stdout
    project.run("check", "--diff", "HEAD", "--staged")
    assert "not a commit" in project.run("check", "--diff", "--output=x", status=2).stderr


def test_spellings_of_one_choice_are_one_rule():
    tags = ["attr:persistence.primary_db=PostgreSQL", "attr:database=postgres", "attr:db=postgresql_16"]
    assert spell(parse_scope(tags, Catalogue.load())) == ("attr:persistence.primary_db=postgresql",)


def test_a_misspelt_tag_is_refused_with_a_suggestion():
    with pytest.raises(BadInput, match="did you mean 'force-push'"):
        parse_scope(["forbid:forcepush"], Catalogue.load())


def test_the_catalogue_has_thirty_families_of_rivals():
    catalogue = Catalogue.load()
    members = [
        sum(family in each.families for each in catalogue.technologies.values()) for family in catalogue.families
    ]
    assert sum(count > 1 for count in members) >= 30
