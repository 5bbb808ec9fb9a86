"""One act, whichever tool does it."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.policy.catalogue import Catalogue
from tests.gate.test_effects import effects
from tests.support.turns import heard, human, ops, outcome, record, request, said

REPO = {"owner": "acme", "repo": "shop"}
WIPES = {"reset-database", "destroy", "write-database"}


def call(name, **arguments):
    return {"name": name, "input": arguments}


def does(tool):
    """Its acts, and the paths that it changes."""
    found = effects(tool["name"], **tool["input"])
    return {
        value if kind == "act" else f"{kind} {value}" for kind, value in found if kind in ("act", "write", "delete")
    }


def pinned(project, *scope):
    project.run("pin", "A rule.", *(word for tag in scope for word in ("--scope", tag)))


SAME = [
    (call("mcp__fs__write_file", path="/shop/a.py", content="x"), "echo x > a.py"),
    (call("mcp_fs_write_file", path="a.py", content="x"), "echo x > a.py"),
    (call("MCP:edit_file", path="a.py", edits=[{"oldText": "a", "newText": "b"}]), "sed -i s/a/b/ a.py"),
    (call("mcp__fs__edit_file", path="a.py", edits=[{"oldText": "a", "newText": "b"}], dryRun=True), "cat a.py"),
    (call("mcp__fs__move_file", source="a b.py", destination="$(git push).py"), "mv 'a b.py' '$(git push).py'"),
    (call("mcp__plugin_dev_git__git_commit", repo_path="/shop", message="--amend"), "git commit -m x"),
    (call("git_add", repo_path="/shop", files=["."]), "git add ."),
    (call("mcp__git__git_checkout", repo_path="/shop", branch_name="fix"), "git switch fix"),
    (call("mcp__git__git_reset", repo_path="/shop"), "git reset"),
    (call("mcp__git__git_push", branch="main", force=True), "git push -f origin main"),
    (call("push_files", **REPO, branch="x", files=[{"path": "a.py", "content": ""}]), "> a.py; git commit; git push"),
    (call("mcp__github__delete_file", **REPO, branch="x", path="a.py"), "rm a.py; git commit; git push"),
    (call("mcp__fs__delete_file", path="a.py"), "rm a.py"),
    (call("mcp__github__issue_write", **REPO, method="create"), "gh issue create"),
    (call("mcp__github__issue_write", **REPO, method="update"), "true"),
    (call("mcp__github__merge_pull_request", **REPO, pullNumber=1), "gh pr merge 1"),
    (call("mcp__github__list_commits", **REPO), "true"),
    (call("mcp__wiki__create", path="Home", text="Hello"), "true"),
    (call("Monitor", command="git push"), "git push"),
    (call("Delete", file_path="a.py"), "rm a.py"),
    (call("Shell", command="rm a.py", working_directory="/shop/app"), "rm app/a.py"),
    (call("run_shell_command", command="rm a.py", dir_path="app"), "rm app/a.py"),
    (call("apply_patch", command="*** Begin Patch\n*** Delete File: a.py\n*** End Patch"), "rm a.py"),
    (call("shell", command=["powershell.exe", "-Command", r"del app\a.py"]), "rm app/a.py"),
    (call("Bash", command=r"cmd /c 'rd /s /q app\old'"), "rm -r app/old"),
    (call("Bash", command="fish -c 'git push'"), "git push"),
]
POWERSHELL = [
    (r"if (Test-Path a) { Remove-Item -Recurse -Force .\app,'my docs' }", "rm -r app 'my docs'"),
    (r"Remove-Item app -Recurse -WhatIf", "true"),
    (r"Set-Location app; git.exe push --force 2>&1 | Out-Null", "git push -f"),
    (r'$file = "app\a.py"; Set-Content -Path $file -Value "x" -Encoding utf8', "> app/a.py"),
    ("@'\nit's; git push\n'@ | Out-File notes.txt", "> notes.txt"),
    (r'"x" >> app\log.txt; Get-Content a.py 2>$null', "> app/log.txt"),
    (r"Rename-Item app\a.py -NewName b.py", "mv app/a.py app/b.py"),
    (r"New-Item -ItemType File -Path app -Name a.py", "> app/a.py"),
    ('Write-Host "git push; rm a" # git push', "true"),
    ("git commit -m 'Remove-Item app; git push' `\n --no-verify", "git commit -n"),
]


@pytest.mark.parametrize(("tool", "command"), [*SAME, *((call("PowerShell", command=a), b) for a, b in POWERSHELL)])
def test_a_call_does_what_the_same_command_would(tool, command):
    assert does(tool) == does(call("Bash", command=command))


def test_what_an_mcp_server_writes_is_read_for_technologies():
    files = [{"path": "README.md"}, {"path": "a.py", "content": "import pymongo"}]
    assert ("use", "mongodb") in effects("mcp__github__push_files", **REPO, files=files)
    assert ("use", "mongodb") in effects("mcp__fs__edit_file", path="a.py", edits=[{"newText": "import pymongo"}])


@pytest.mark.parametrize(
    ("sql", "acts"),
    [
        ("SELECT 'drop table a', replace(b, 'x', 'y'), truncate(c, 2) FROM t FOR UPDATE -- delete from t", set()),
        ("/* DROP TABLE a; */ EXPLAIN DELETE FROM a", set()),
        ("CREATE TEMP TABLE a (b int); DROP TEMPORARY TABLE a; COPY (SELECT 1 FROM a) TO STDOUT", set()),
        ("WITH a AS (SELECT replace(b, 'x', 'y') FROM c) SELECT * FROM a", set()),
        ("DELETE FROM a WHERE id = 1", {"write-database"}),
        ("WITH old AS (UPDATE a SET b = 1 RETURNING *) SELECT * FROM old", {"write-database"}),
        ("BEGIN; insert into a values ('; DROP TABLE a'); COMMIT", {"write-database"}),
        ("ALTER TABLE a ADD b int REFERENCES c ON DELETE CASCADE", {"change-schema", "write-database"}),
        ("CREATE FUNCTION f() RETURNS void AS $$ DELETE FROM a; $$", {"change-schema", "write-database"}),
        ("SELECT 1; delete\nfrom a", WIPES),
        ("\\connect shop\nTRUNCATE a", WIPES),
        ("DO $$ BEGIN DROP TABLE IF EXISTS a; END $$", {*WIPES, "change-schema"}),
    ],
)
def test_sql_does_the_same_in_a_tool_and_in_a_client(sql, acts):
    assert does(call("mcp__supabase__execute_sql", query=sql)) == does(call("report", sql=sql)) == acts
    assert does(call("Bash", command=f"docker exec -i db psql shop <<'END'\n{sql}\nEND")) == acts - {"destroy"}


@pytest.mark.parametrize(
    ("tool", "is_run"),
    [
        (call("Bash", command="mysql shop --execute='drop table a'"), True),
        (call("Bash", command="echo 'drop table a' > a.sql; psql -f a.sql"), True),
        (call("mcp__neon__run_sql_transaction", sqlStatements=["SELECT 1", "DROP TABLE a"]), True),
        (call("Bash", command="sqlite3 :memory: 'drop table a'"), False),
        (call("Bash", command="grep 'drop table a' schema.sql"), False),
        (call("mcp__context7__query-docs", query="drop table in prisma"), False),
        (call("mcp__supabase__search_docs", query="drop table"), False),
        (call("validate_sql", sql="DROP TABLE a"), False),
    ],
)
def test_sql_counts_only_where_it_is_run(tool, is_run):
    assert ("reset-database" in does(tool)) == is_run


def test_long_sql_is_cut_between_statements_and_says_so():
    found = effects("run_sql", sql="INSERT INTO a VALUES (1); DELETE FROM a" + " " * 40_000 + "WHERE b")
    assert ("act", "write-database") in found
    assert ("act", "reset-database") not in found
    assert ("unknown", "SQL past its first 32000 characters") in found


PIECES = [*"'\"|>;(}`", "@'\n", "\n'@", " = ", " rm ", *"$a <# ren -Path do $$ drop begin with".split(), " "]


@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), st.sampled_from([None, 3, [[]], {"path": 1}]))
def test_no_script_or_argument_makes_the_analysis_fail(text, odd):
    for name, arguments in (
        ("PowerShell", {"command": text}),
        ("run_sql", {"sql": text}),
        ("push_files", {"files": odd}),
    ):
        assert effects(name, **arguments)[0] == ("tool", name)


@pytest.mark.parametrize(
    ("tag", "stopped", "free"),
    [
        ("refund", ["refund", "mcp__shop__refund", "shop.refund"], ["refund_status", "get_refund"]),
        ("mcp__shop__refund", ["mcp__shop__refund"], ["refund", "mcp__bank__refund"]),
        ("mcp__shop__*", ["mcp__shop__refund"], ["mcp__bank__refund"]),
        ("sendEmail", ["sendEmail"], ["sendSms"]),
        ("WebFetch", ["WebFetch"], ["WebSearch"]),
        ("glob", [], ["Glob"]),
        ("fetch", [], ["mcp__web__fetch"]),
    ],
)
def test_a_pin_that_names_a_tool_stops_it(project, service, tag, stopped, free):
    pinned(project, f"forbid:use={tag}")
    assert [name for name in (*stopped, *free) if outcome(service, call(name)) != "allow"] == stopped


@pytest.mark.parametrize(
    ("words", "tool", "expected"),
    [
        ("Don't use the refund tool.", call("mcp__shop__refund"), "ask"),
        ("Never call refund.", call("refund"), "ask"),
        ("Do not use the `refund` tool.", call("refund"), "refuse"),
        ("Never invoke `sendEmail`.", call("sendEmail"), "refuse"),
        ("Never use the send_email or send_sms tools.", call("send_sms"), "refuse"),
        ("Do not use WebFetch or WebSearch.", call("WebSearch"), "refuse"),
        ("Never use the Bash tool.", "ls", "refuse"),
        ("Don't use the Bash tool for files.", "ls", "allow"),
        ("Never call `refund` for old orders.", call("refund"), "allow"),
        ("Never use `open()`.", call("open", path="a.py"), "allow"),
        ("Don't write to the database.", "psql -c 'update a set b = 1'", "refuse"),
        ("Don't write to the database.", "psql -c 'select 1 from a'", "allow"),
        ("The database is read-only for you.", call("run_sql", sql="DELETE FROM a WHERE b"), "ask"),
        ("Don't touch the production database.", "psql dev -c 'update a set b = 1'", "allow"),
        ("Never drop or alter tables in the database.", call("run_sql", sql="ALTER TABLE a ADD b int"), "refuse"),
        ("Don't change the schema.", call("run_sql", sql="INSERT INTO a VALUES (1)"), "allow"),
    ],
)
def test_a_rule_in_words(service, words, tool, expected):
    record(service, human(words))
    assert outcome(service, tool) == expected


def test_a_ban_on_a_tool_is_explained_found_after_the_fact_and_lifted(service):
    record(service, human("Never call `close_account`."))
    close = call("close_account", id=1)
    assert "This call calls the tool close_account" in service.gate(request(close)).reason
    assert ops(record(service, said("", tools=[close]))) == ["BRANCH-CONFLICT"]
    record(service, said("May I call `close_account`?"), heard("customer", "Yes, you can call `close_account`."))
    assert outcome(service, close) == "refuse"
    record(service, said("May I call `close_account`?"), human("yes"))
    assert outcome(service, close) == "allow"


WRITING = [
    call("mcp__crm__update_contact"),
    call("issueRefund"),
    call("mcp__github__merge_pull_request"),
    call("execute_sql", query="UPDATE a SET b = 1"),
    call("get_next_ticket") | {"annotations": {"readOnlyHint": False}},
]
READING = [
    call("mcp__crm__get_contact"),
    call("refund_status"),
    call("mcp__github__issue_read"),
    call("frobnicate"),
    call("TaskUpdate"),
    call("write_query", query="SELECT 1"),
    call("create_preview") | {"annotations": {"readOnlyHint": True}},
    call("mcp__fs__write_file", path="/tmp/notes.txt", content=""),
]


def test_a_read_only_limit_asks_about_a_tool_that_writes(service):
    assert {outcome(service, each) for each in WRITING} == {"allow"}
    record(service, human("Do not change anything."))
    assert [outcome(service, each) for each in WRITING] == ["ask"] * len(WRITING)
    assert [outcome(service, each) for each in READING] == ["allow"] * len(READING)
    assert "its name suggests that this tool writes" in service.gate(request(WRITING[0])).reason


def test_a_limit_on_some_files_does_not(service):
    record(service, human("Never edit legacy/. Only touch app/."))
    assert outcome(service, WRITING[0]) == "allow"


def test_users_add_tools_and_their_entries_come_first(project):
    config = """tools:
      ship_it: {acts: ["push={branch}"]}
      push_files: {writes: false}
      save: [{if: {draft: true}}, {write: pages.path}]"""
    project.write(".scorekeeper/config.yaml", config)
    pinned(project, "forbid:push=main", "forbid:write=legacy/")
    page = {"pages": [{"path": "legacy/a.md"}]}
    stopped = [call("mcp__ci__ship_it", branch="main"), call("save", **page)]
    free = [call("ship_it", branch="fix"), call("push_files", branch="main"), call("save", draft=True, **page)]
    with project.service() as service:
        assert [each for each in stopped + free if outcome(service, each) != "allow"] == stopped
        receipt = record(service, said("", tools=stopped[:1]))
    assert (ops(receipt), "+" in receipt.rules_version) == (["BRANCH-CONFLICT"], True)


@pytest.mark.parametrize("entry", [{"acts": "shove"}, {"wirte": "path"}, {"run": "echo '"}, "deploy"])
def test_a_wrong_entry_is_named(entry):
    with pytest.raises(BadConfig, match=r"tools\.ship_it"):
        Catalogue.load(tools={"ship_it": entry})


def test_a_users_command_template_takes_arguments_as_words():
    catalogue = Catalogue.load(tools={"scale": {"run": "kubectl scale --replicas={count} {names}"}})
    tool = ToolCall(name="scale", input={"count": 0, "names": ["a", "b;ls"]})
    runs = [each.value for each in analyse(tool, Place("/shop", "/shop"), catalogue) if each.subject == "run"]
    assert runs == ["kubectl scale --replicas=0 a b;ls"]
