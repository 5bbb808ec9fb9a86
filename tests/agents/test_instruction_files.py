"""Which instruction files a session loads, where they bind, and whose words they are."""

import json

import pytest

from scorekeeper.services.adapters.common import instruction_files
from scorekeeper.services.adapters.common.instruction_files import Lookup, find_files
from scorekeeper.services.policy.instruction_syntax import imports_of, limits_of
from tests.support.hooks import HookSession, write

NO_PUSH = "- Never push.\n"
LODASH = "import _ from 'lodash'\n"


def sent(service):
    service.catch_up()
    receipts = (json.loads(stored) for _, stored in service.views.history.stream("default"))
    return [(each["session"], each["loaded"]) for each in receipts if each["loaded"]]


@pytest.mark.parametrize(
    ("name", "header"),
    [
        *((each, "") for each in "AGENTS.md GEMINI.md CLAUDE.local.md .claude/CLAUDE.md .cursorrules".split()),
        *((each, "") for each in (".claude/rules/git/push.md", ".github/copilot-instructions.md")),
        *((each, "") for each in ("../CLAUDE.md", "../claude-config/CLAUDE.md", "../claude-config/rules/git.md")),
        (".cursor/rules/git.mdc", "---\r\nglobs: *.ts\r\nalwaysApply: true\r\n---\r\n"),
        (".github/instructions/git.instructions.md", "\ufeff---\napplyTo: '**'\n---\n"),
    ],
)
def test_each_kind_of_file_binds_and_an_agents_edit_to_it_ends_nothing(project, name, header):
    project.write(name, header + NO_PUSH)
    session = HookSession(project)
    assert "read 1 new rule" in session.fire("session-start")["systemMessage"]
    assert session.tries("git push") == "ask"
    line = header.count("\n") + 1
    assert f"{name.removeprefix('../')}:{line}" in session.last["hookSpecificOutput"]["permissionDecisionReason"]
    session.writes(name, header + "- You may push.\n")
    assert HookSession(project, "later").tries("git push") == "ask"


def test_a_file_is_sent_once_for_each_session_and_again_when_it_changes(project, service):
    project.write("AGENTS.md", NO_PUSH)
    (project.folder / "CLAUDE.md").symlink_to("AGENTS.md")
    first, second = HookSession(project, "first"), HookSession(project, "second")
    for each in (first, first, second):
        each.prompt()
    project.write("AGENTS.md", f"# Git\n\n{NO_PUSH}")
    first.prompt()
    assert sent(service) == [(each, "AGENTS.md") for each in ("first", "second", "first")]
    assert [each.line_number for each in service.board("default").commitments()] == [3]


@pytest.mark.parametrize(("by_agent", "outcome"), [(False, "allow"), (True, "ask")])
@pytest.mark.parametrize("command", ["rm docs/git.md", "rm CLAUDE.md", "echo > docs/git.md"])
def test_a_rule_ends_with_its_file_unless_an_agent_took_that_away(project, by_agent, outcome, command):
    project.write("CLAUDE.md", "See @docs/git.md.\n")
    project.write("docs/git.md", NO_PUSH)
    session = HookSession(project)
    session.prompt()
    if by_agent:
        session.tries(command)
        session.ran()
    path = project.folder / command.split()[-1]
    path.unlink() if command.startswith("rm") else path.write_text("\n")
    assert [HookSession(project, each).tries("git push") for each in ("later", "later still")] == [outcome] * 2


@pytest.mark.parametrize("written_by_agent", ["CLAUDE.md", "docs/more.md"])
def test_a_file_that_an_agent_wrote_or_imported_speaks_as_that_agent(project, service, written_by_agent):
    files = {"CLAUDE.md": f"{NO_PUSH}\n@docs/more.md\n", "docs/more.md": "- You may push.\n- Never stash.\n"}
    project.write("CLAUDE.md", NO_PUSH)
    session = HookSession(project)
    for name, text in files.items():
        session.writes(name, text) if name == written_by_agent else project.write(name, text)
    assert [HookSession(project, each).tries("git push") for each in ("later", "later still")] == ["ask"] * 2
    project.write("docs/more.md", files["docs/more.md"] + "- Never rebase.\n")
    HookSession(project, "last").prompt()
    speakers = {(each.claim, each.entitlement.source) for each in service.board("default").commitments()}
    assert speakers == {("Never push.", "instructions"), ("Never stash.", "agent"), ("Never rebase.", "instructions")}


def test_a_line_in_an_agents_notes_does_not_make_the_same_line_in_another_file_the_agents(project):
    HookSession(project).writes("notes.md", NO_PUSH)
    project.write("CLAUDE.md", NO_PUSH)
    later = HookSession(project, "later")
    later.fire("session-start")
    later.prompt()
    assert later.tries("git push") == "ask"


@pytest.mark.parametrize(
    ("name", "header"),
    [
        ("web/CLAUDE.md", ""),
        ("web/.cursor/rules/all.mdc", "---\nalwaysApply: true\n---\n"),
        (".claude/rules/web.md", '---\npaths:\n  - "web/**/*.{js,ts}"\n---\n'),
        (".cursor/rules/web.mdc", "---\ndescription: Never commit.\nglobs: web/**,*.vue\nalwaysApply: false\n---\n"),
        (".github/instructions/web.instructions.md", '---\napplyTo: "web/**"\n---\n'),
    ],
)
def test_a_file_for_some_paths_loads_when_one_is_touched_and_leaves_the_others_alone(project, name, header):
    project.write(name, f"{header}- Never use lodash.\n\n@{project.folder}/docs/git.md\n")
    project.write("docs/git.md", NO_PUSH)
    session = HookSession(project)
    assert [session.tries(each) for each in ("git push", write("api/a.js", LODASH))] == ["allow", "allow"]
    assert session.tries(write("web/src/a.js", LODASH)) == "ask"
    session.prompt()
    after = [session.tries(each) for each in (write("api/a.js", LODASH), "git commit", "git push")]
    assert after == ["allow", "allow", "ask"]


def test_a_nested_file_names_paths_from_its_folder_and_overrides_a_choice_only_there(project):
    project.git("init")
    project.write("CLAUDE.md", f"- Use PostgreSQL as the database.\n{NO_PUSH}")
    project.write("feed/CLAUDE.md", "- Use MongoDB as the database.\n- Never edit `generated/`.\n- You may push.\n")
    session = HookSession(project, folder="feed")
    assert "MongoDB" in session.fire("session-start")["hookSpecificOutput"]["additionalContext"]
    calls = [write(each, "import pymongo\n") for each in ("a.py", "../api/a.py")] + ["touch generated/a", "git push"]
    assert [session.tries(each) for each in calls] == ["allow", "ask", "ask", "ask"]


def test_where_two_files_disagree_claude_codes_own_wins_and_later_sessions_change_nothing(project, service):
    project.write(".cursorrules", "Use MongoDB as the database.\n")
    project.write("CLAUDE.md", "Use PostgreSQL as the database.\n")
    for name in ("one", "two", "three"):
        assert HookSession(project, name).tries(write("a.py", "import pymongo\n")) == "ask"
    assert [each.live for each in service.board("default").commitments()] == [False, True]


def test_what_claude_code_excludes_or_someone_must_call_up_binds_nobody(project):
    project.write(".claude/settings.json", json.dumps({"claudeMdExcludes": ["**/rules/theirs/**"]}))
    for name in (".claude/rules/theirs/a.md", ".cursor/rules/a.mdc", "node_modules/x/CLAUDE.md"):
        project.write(name, NO_PUSH)
    assert HookSession(project).tries("cat node_modules/x/index.js && git push") == "allow"


@pytest.mark.parametrize(
    ("header", "limits"),
    [
        ("paths: *.py, lib/{a,b}/**", ("**/*.py", "lib/{a,b}/**")),
        ("paths: [\"/api/\", 'Dockerfile']  # Servers\ndescription: x", ("api/**", "**/Dockerfile")),
        ("paths:\n- app/[id]/*.ts\n- '!app/old/**'", ("app/[id]/*.ts", "!app/old/**")),
        ("applyTo: '**/*'", ()),
        ("description: Anything\nglobs:", ()),
        ("globs:\nalwaysApply: false", None),
        ("globs: []\nalwaysApply: false", None),
    ],
)
def test_front_matter_as_people_write_it(header, limits):
    assert limits_of("rule.md", f"---\n{header}\n---\nText.\n") == limits


def test_imports_are_found_where_claude_code_finds_them():
    text = (
        "See @a.md, **@b.md** and @../c.md#part or @d\\ e.md. Not `@f.md`, x@g.md, (@h.md), @.env or @package.json.\n\n"
        "```\n@i.md\n```\n\n    @j.md\n\n<!-- @k.md -->\n\n- @README\n- @~/l.md\n"
    )
    assert imports_of("docs/x.md", text) == ["docs/a.md", "docs/b.md", "c.md", "docs/d e.md", "docs/README", "~/l.md"]


def test_a_cursor_rule_names_files_from_its_project():
    assert imports_of("web/.cursor/rules/a.mdc", "@docs/b.md @./c.mdc") == ["web/docs/b.md", "web/.cursor/rules/c.mdc"]


def test_imports_end_after_four_hops_at_a_cycle_and_at_the_projects_edge(project):
    project.write("CLAUDE.md", "@1.md @../outside.md @link.md @missing.md")
    (project.folder / "link.md").symlink_to(project.write("../outside.md", NO_PUSH))
    for number in range(1, 7):
        project.write(f"{number}.md", f"@CLAUDE.md @{number}.md @{number + 1}.md")
    assert list(find_files(Lookup("any", project.folder)).files) == ["CLAUDE.md", "1.md", "2.md", "3.md", "4.md"]


def test_a_file_that_is_past_a_limit_is_named_once_and_its_rules_stay(project, monkeypatch):
    project.write("CLAUDE.md", NO_PUSH)
    session = HookSession(project)
    session.prompt()
    project.write("CLAUDE.md", " " * (instruction_files.MAX_FILE_BYTES + 1))
    monkeypatch.setattr(instruction_files, "MAX_FILES", 0)
    project.write("AGENTS.md", "")
    told = session.prompt()["systemMessage"]
    assert "CLAUDE.md was not read: it is over 1 MiB" in told
    assert "AGENTS.md was not read: only 0" in told
    assert (session.prompt(), session.tries("git push")) == ({}, "ask")
