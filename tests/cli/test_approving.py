"""`approvals`, `approve`, `confirm` and `check`, as a person uses them."""

import pytest

from scorekeeper.services.client import Client
from tests.support.tokens import Tokens

PUSH = ("Bash", {"command": "git push # \x1b[2J [bold]"})


def coder(project, **variables):
    client = Client("coder", session="s1", settings=project.settings(**variables))
    client.hear("# Git\n\n- Never push.\n- Never stash.\n", "instructions", source="docs/AGENTS.md")
    return client


@pytest.fixture(params=["here", "through a gateway"])
def where(request, project, tmp_path):
    if request.param == "here":
        return {}
    remote = {"HOME": tmp_path / "remote"}
    token = Tokens(project.settings(**remote)).create("desk", "harness")
    return {"URL": project.serve(**remote).url, "TOKEN": token}


def test_a_person_sees_the_call_and_answers_it(project, where):
    with coder(project, **where) as agent:
        asked = agent.gate(*PUSH).approval_id
        shown = project.run("approvals", **where).stdout
        for part in (asked, "git push", "[bold]", "Never push.", "docs/AGENTS.md:3", "forbid:push", "instruction file"):
            assert part in shown
        assert "\x1b" not in shown
        assert project.json("approve", asked, **where)["rulings"][0]["op"] == "APPROVE"
        assert "already approved" in project.run("approve", asked, status=2, **where).stderr
        assert agent.gate(*PUSH).allowed
        assert "RETRACT" in project.run("approve", agent.gate(*PUSH).approval_id, "--decline", "--drop", **where).stdout
        assert agent.gate(*PUSH).allowed
        [rule] = agent.gate("Bash", {"command": "git stash"}).commitment_ids
        assert project.json("confirm", rule, **where)["commitments"][0]["standing"] == "confirmed"
        assert project.json("approvals", **where) == {"approvals": []}
        if where:
            assert "operator" in project.run("retract", rule, status=2, **where).stderr


def test_mistakes_are_named(project):
    assert "there is no" in project.run("approvals", status=2).stderr
    with coder(project) as agent:
        asked = agent.gate(*PUSH).approval_id
    assert "one of --keep and --drop" in project.run("approve", asked, "--keep", "--drop", status=2).stderr
    assert "no approval 'a-1'" in project.run("approve", "a-1", status=2).stderr


def test_check_offers_an_id_only_for_an_ask_that_was_recorded(project):
    check = ("check", "Bash", "git push", "--agent", "coder", "--session", "s1")
    with coder(project) as agent:
        unrecorded = project.json(*check, status=1)
        assert (unrecorded["asks"], "approval_id" in unrecorded, agent.approvals()) == (True, False, [])
        assert "nothing to approve" in unrecorded["reason"]
        asked = agent.gate("Bash", {"command": "git push"}).approval_id
        assert project.json(*check, status=1)["approval_id"] == asked
        agent.approve(asked)
    assert project.json(*check)["decision"] == "allow"


def test_check_judges_as_a_session_that_has_loaded_the_projects_files(project):
    project.git("init")
    project.write("AGENTS.md", "- Never push.\n- Never edit `vendor/`.\n")
    project.git("add", "-A")
    project.git("commit", "-m", "Start")
    project.run("review")
    project.write("vendor/a.py", "")
    assert project.run("check", "Bash", "git push", status=1).stdout.startswith("ASK")
    assert "AGENTS.md:2" in project.json("check", "--diff", "HEAD", status=1)["reason"]
    assert project.json("check", "Bash", "git push", "--session", "another")["decision"] == "allow"
