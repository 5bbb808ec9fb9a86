"""`scorekeeper review`, as a listing and on a terminal."""

import pytest

from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.review.suggestions import suggest
from tests.support.hooks import HookSession
from tests.support.processes import BIN
from tests.support.terminal import Terminal
from tests.support.tokens import Tokens
from tests.support.turns import human, record, said

RULES = "# Rules\n\n- Never push.\n- Never edit `docs/`.\n- Never stash.\n- Never commit.\n"
NO = "The user doesn't want to proceed with this tool use."


def ran(command, session, refused=False):
    call = {"name": "Bash", "input": {"command": command}, "failed": refused, "output": NO if refused else ""}
    return said("", session=session, tools=[call])


@pytest.fixture
def repository(project):
    project.git("init")
    project.write("AGENTS.md", RULES)
    project.write(".cursorrules", "Never push.\n")
    project.write("web/CLAUDE.md", "- Never use lodash.\n")
    project.write(".cursor/rules/release.mdc", "---\nalwaysApply: false\n---\nNever tag.\n")
    for number in range(4):
        project.write(f"docs/{number}.md", "Text.\n")
        project.git("add", "-A")
        project.git("commit", "-m", f"Write page {number}")
    return project


def test_it_reads_the_files_itself_and_warns_where_commits_keep_breaking_a_rule(repository):
    report = repository.json("review")
    rules = {each["scope"][0]: each for each in report["rules"]}
    assert rules["forbid:push"]["sources"] == [".cursorrules:1", "AGENTS.md:3"]
    assert (rules["forbid:use=lodash"]["paths"], list(report["skipped"])) == (["web/**"], [".cursor/rules/release.mdc"])
    [warned] = [each for each in report["rules"] if each["broken_by"]]
    assert (warned["sources"], len(warned["broken_by"]["commits"]), report["commits_judged"]) == (["AGENTS.md:4"], 3, 3)
    assert repository.json("review") == report
    assert "3 of the last 3 commits break it" in repository.run("review").stdout


def test_init_offers_it_and_each_key_settles_a_rule(repository, service):
    record(service, *(ran("git commit --amend", each, refused=True) for each in "ab"))
    record(service, *(ran("make deploy-preview", each, refused=True) for each in "abc"))
    assert repository.run("init").stdout.endswith(": scorekeeper review\n")
    with Terminal([BIN / "scorekeeper", "init"], repository.folder, repository.environment) as screen:
        screen.wait_for("Should agents ask you")
        screen.type("n\r")
        screen.wait_for("Review the rules")
        screen.type("\r")
        screen.wait_for("[n]arrow")
        screen.press("n")
        screen.wait_for("scope> 'forbid:write=docs/**'")
        screen.type(" nonsense\r")
        screen.wait_for("[n]arrow", times=2)
        assert "write one of" in screen.text
        screen.press("n")
        screen.wait_for("scope> ", times=2)
        screen.press(" permit:write=docs/notes/\r")
        for place, key in (("2/", "c"), ("3/", "d"), ("4/", "d"), ("5/", "\r"), ("6/", "d"), ("7/", "a")):
            screen.wait_for(f"  {place}")
            screen.press(key)
        assert screen.exit_status() == 0, screen.text
    session = HookSession(repository)
    calls = ("touch docs/a", "touch docs/notes/a", "git push", "git stash", "git commit", "git commit --amend")
    assert [session.tries(each) for each in calls] == ["deny", "allow", "deny", "allow", "allow", "deny"]
    report = repository.json("review")
    assert ([each["scope"] for each in report["rules"] if each["standing"] == "read"], report["suggestions"]) == (
        [["forbid:use=lodash"]],
        [],
    )


def test_through_a_gateway_with_histories_from_files(repository, tmp_path):
    remote = {"HOME": tmp_path / "remote"}
    tokens = {role: Tokens(repository.settings(**remote)).create(role, role) for role in ("harness", "reader")}
    url = repository.serve(**remote).url
    history = repository.write_lines("../old.jsonl", [ran("git rebase main", each, refused=True) for each in "ab"])
    report = repository.json("review", "--history", history, URL=url, TOKEN=tokens["harness"])
    assert (len(report["rules"]), report["suggestions"][0]["scope"]) == (5, ["forbid:rebase"])
    done = repository.run("review", URL=url, TOKEN=tokens["reader"])
    assert ("were not sent" in done.stderr, "AGENTS.md:4" in done.stdout) == (True, True)


def test_in_an_empty_folder_it_says_so(project):
    assert "Read 0 instruction files." in project.run("review").stdout


def _sessions(names, *turns):
    return [each | {"session": name} for name in names for each in turns]


@pytest.mark.parametrize(
    ("turns", "scopes"),
    [
        (_sessions("ab", ran("git stash", "", refused=True)), ["forbid:stash"]),
        (_sessions("ab", ran("git push --force", "", refused=True)), ["forbid:force-push"]),
        (_sessions("aa", ran("git stash", "", refused=True)), []),
        (_sessions("ab", ran("git stash", "", refused=True), *[ran("git stash", "")] * 9), []),
        (_sessions("ab", human("Push it."), ran("git push", "", refused=True)), []),
        (_sessions("ab", human("Please don't rebase.")), ["forbid:rebase"]),
        (_sessions("ab", human("Don't edit any files yet.")), []),
        (_sessions("ab", said("Don't rebase. I won't rebase.")), []),
        (_sessions("ab", ran("touch a.py && git commit", ""), human("lint is failing")), ["require:lint@commit"]),
        (_sessions("ab", ran("touch a.py && ruff check && git commit", ""), human("lint is failing")), []),
    ],
    ids="refused;narrowest;one session;mostly allowed;asked for;corrected;one task;agent;no check;check".split(";"),
)
def test_what_is_suggested(service, turns, scopes):
    entries = (door.admit(Turn.model_validate({"cwd": "/shop", **each}), "harness") for each in turns)
    assert [each.scope[0] for each in suggest(entries, service.catalogue)] == scopes
