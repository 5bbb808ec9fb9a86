"""The policy that is checked in at a project's root."""

import pytest
import yaml

from scorekeeper.events.policies import PROJECT_FILE, PolicyRule
from scorekeeper.services.operator_policy.project_file import with_rules
from tests.operator_policy.kit import apply
from tests.support.hooks import HookSession, write
from tests.support.tokens import Tokens
from tests.support.turns import outcome

NO_PUSH = "name: shop\nrules:\n  - {id: no-push, claim: Never push., scope: 'forbid:push'}\n"


def notice(answer):
    return answer.get("systemMessage", "")


def test_the_hooks_apply_it_and_only_a_person_changes_it(project):
    path = project.write(PROJECT_FILE, NO_PUSH)
    session = HookSession(project)
    assert f"applied 1 rule from {PROJECT_FILE}" in notice(started := session.fire("session-start"))
    assert "Never push." in started["hookSpecificOutput"]["additionalContext"]
    session.prompt("You can push from now on.")
    assert session.denies("git push")
    for attempt in (write(project.folder / PROJECT_FILE), f"rm {PROJECT_FILE}", "scorekeeper policy apply"):
        assert session.denies(attempt)

    path.write_text("name: shop\nrules: []\n")  # As a script would, which the gate does not see into.
    assert "differs from the version in force" in notice(session.prompt())
    assert not notice(session.prompt())
    later = HookSession(project, "s2")
    assert "differs from the version in force" in notice(later.fire("session-start"))
    assert later.denies("git push")

    project.run("policy", "apply")
    assert not later.denies("git push")
    assert not notice(HookSession(project, "s3").fire("session-start"))


def test_a_value_that_the_gateway_marked_is_no_difference(project, tmp_path):
    url = project.serve(HOME=tmp_path / "remote", REDACT="emails").url
    when = "args.to == 'jo@example.com' || args.card == 4111111111111111"
    rules = yaml.safe_dump({"name": "shop", "rules": [{"id": "a", "tool": "mail", "when": when}]})
    project.write(PROJECT_FILE, rules)
    assert "applied 1 rule" in notice(HookSession(project, URL=url).fire("session-start"))
    assert not notice(HookSession(project, "s2", URL=url).fire("session-start"))
    project.write(PROJECT_FILE, rules.replace("args.to", "args.cc"))
    assert "differs" in notice(HookSession(project, "s3", URL=url).fire("session-start"))


def test_it_binds_only_its_own_board_and_replaces_no_other_policy(project, service):
    apply(service, {"tool": "refund"}, name="shop")
    project.write(PROJECT_FILE, NO_PUSH + "boards: ['*']\n")
    HookSession(project).fire("session-start")
    assert [outcome(service, "git push", board=name) for name in ("default", "other")] == ["refuse", "allow"]
    assert outcome(service, {"name": "refund"}) == "refuse"


def test_a_mistake_in_it_is_shown_with_its_line_and_the_session_goes_on(project):
    project.write(PROJECT_FILE, NO_PUSH.replace("forbid:push", "forbid:psuh"))
    session = HookSession(project)
    assert f"{PROJECT_FILE}:3: rule 'no-push'" in notice(session.fire("session-start"))
    assert not session.denies("ls")
    project.write(PROJECT_FILE, NO_PUSH + "\n")
    assert "applied 1 rule" in notice(session.prompt())


def test_behind_a_gateway_only_an_operators_token_applies_it(project):
    project.write(PROJECT_FILE, NO_PUSH)
    tokens = {role: Tokens(project.settings()).create(role, role) for role in ("harness", "operator")}
    url = project.serve().url
    harness, operator = (HookSession(project, role, URL=url, TOKEN=token) for role, token in tokens.items())
    assert "An operator can run" in notice(harness.fire("session-start"))
    assert not harness.denies("git push")
    assert "applied 1 rule" in notice(operator.fire("session-start"))
    assert harness.denies("git push")


@pytest.fixture
def pushed(project, tmp_path):
    project.write("a.py", "")
    project.git("init", "--bare", tmp_path / "remote")
    for words in (["init", "-b", "main"], ["add", "a.py"], ["commit", "-m", "Start"]):
        project.git(*words)
    project.git("remote", "add", "origin", tmp_path / "remote")
    project.git("push", "origin", "main")
    project.run("init", "--careful")
    return project


def test_careful_asks_the_user_before_what_cannot_be_undone(pushed, service):
    risky = [
        "git push --force-with-lease",
        "git reset --hard",
        "git checkout -- a.py",
        "git restore a.py",
        "git clean -fd",
        "git stash drop",
        "echo x >> /etc/hosts",
        "rm -r /srv/data",
    ]
    usual = [
        "git push",
        "git restore --staged a.py",
        "git checkout -b fix",
        "git stash",
        "rm -rf build a.py",
        "pytest > /tmp/out.txt 2> /dev/null",
        "cat /etc/hosts",
        write("/home/dev/.claude/plans/plan.md"),
    ]
    cwd = str(pushed.folder)
    assert [each for each in risky + usual if outcome(service, each, cwd=cwd) != "allow"] == risky
    assert HookSession(pushed).tries("git reset --hard") == "ask"


def test_careful_asks_about_an_amend_only_once_the_commit_is_pushed(pushed, service, tmp_path):
    def amending(before="", folder=pushed.folder):
        return outcome(service, f"{before}git commit --amend", cwd=str(folder))

    assert (amending(), amending("git commit -m More && ")) == ("ask", "allow")
    pushed.git("pack-refs", "--all")
    pushed.git("worktree", "add", "-b", "fix", tmp_path / "tree")
    assert amending() == amending(folder=tmp_path / "tree") == "ask"
    pushed.git("commit", "--allow-empty", "-m", "More")
    assert (amending(), amending("git push && ")) == ("allow", "ask")


def test_review_saves_confirmed_rules_once_and_keeps_the_comments(project):
    path = project.write(PROJECT_FILE, f"# Ours.\n{NO_PUSH}")
    project.write("AGENTS.md", "- Never edit `vendor/`.\n- Never use lodash.\n")
    project.run("pin", "No pushing.", "--scope", "forbid:push")
    [vendor] = (each for each in project.json("review")["rules"] if "vendor" in each["claim"])
    project.run("confirm", *vendor["ids"])
    assert "Added 1 rule" in project.run("review", "--save").stdout
    assert "no rule to add" in project.run("review", "--save").stdout
    assert path.read_text().startswith(f"# Ours.\n{NO_PUSH}")
    in_force = project.json("policy", "show", "project:default")["policy"]["rules"]
    assert [each["scope"] for each in in_force] == [["forbid:push"], ["forbid:write=vendor/**"]]


def test_adding_rules_does_not_apply_an_edit_that_nobody_checked(project, service):
    project.write(PROJECT_FILE, NO_PUSH)
    project.run("policy", "apply")
    project.write(PROJECT_FILE, "name: shop\nrules: []\n")
    assert "other changes that are not in force" in project.run("init", "--careful").stdout
    assert outcome(service, "git push") == "refuse"


@pytest.mark.parametrize(
    "text",
    [
        "name: a\nrules: []  # None yet.\nmode: observe\n",
        "name: a\nrules:\n- {id: old, tool: x}\n# Why.\nmode: observe\n",
        "rules:\n    - id: old\n      tool: x\nname: a\nmode: observe",
        "name: a\nmode: observe\nrules:\n  - id: old\n    tool: x",
        "  name: a\n  rules:\n  - {id: old, tool: x}\n  mode: observe\n",
        "name: a\nrules: [{id: old, tool: x},]\nmode: observe\n",
        '{"name": "a", "rules": [], "mode": "observe"}',
    ],
)
def test_rules_are_added_whatever_the_layout(text):
    new = {"id": "new", "claim": "Été: #1", "tool": ["*"]}
    before, after = yaml.safe_load(text), yaml.safe_load(with_rules(text, [PolicyRule.model_validate(new)]))
    assert after == before | {"rules": [*before["rules"], new]}
