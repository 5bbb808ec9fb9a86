"""Whatever is wrong with the hooks' own files or their gateway, what is known to be forbidden is denied."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.hooks import HookSession, Session
from tests.support.processes import free_port
from tests.support.servers import Scripted
from tests.support.turns import pin

PAGE_BYTES = 4096


def overwrite(path):
    path.write_bytes(b"not a database, " * 1000)


def overwrite_tables(path):
    """It still opens: the damage is met only by a query."""
    data = path.read_bytes()
    path.write_bytes(data[:PAGE_BYTES] + b"\xff" * (len(data) - PAGE_BYTES))


def garble_values(path):
    hooks = "REPLACE INTO notes VALUES ('resting log', '{'); INSERT INTO spool VALUES (NULL, '{')"
    with closing(sqlite3.connect(path)) as db:
        db.executescript(hooks if path.name == "hooks.db" else "UPDATE commitments SET commitment = '{'")


HARMS = [overwrite, overwrite_tables, garble_values]


@pytest.fixture
def gateway(project, tmp_path):
    return project.serve(HOME=tmp_path / "remote")


def test_a_damaged_state_file_costs_no_denial_and_no_later_rule(project):
    session = Session(project, RESIDENT="off")
    session.prompt("Never push.")
    for harm, act in [(overwrite, "commit"), (overwrite_tables, "rebase")]:
        harm(project.home / "hooks.db")
        assert session.denies("git push")
        harm(project.home / "hooks.db")
        assert "hooks.db was damaged" in session.prompt(f"Never {act}.")["systemMessage"]
        assert session.denies(f"git {act}")


def test_with_a_gateway_neither_file_costs_a_denial_and_the_mirror_is_rebuilt(project, gateway):
    session = Session(project, URL=gateway.url, RESIDENT="off")
    session.prompt("Never push.")
    for name, harm in [("hooks.db", each) for each in HARMS] + [("mirror.db", each) for each in HARMS[:2]]:
        harm(project.home / name)
        assert session.denies("git push"), (name, harm)
    gateway.process.kill()
    assert session.denies("git push")


def test_the_key_that_init_made_does_not_empty_the_mirror_and_a_wrong_one_is_reported(project, gateway, tmp_path):
    own_key = re.search("[0-9a-f]{64}", project.run("init", URL=gateway.url).stdout)[0]
    session = HookSession(project, URL=gateway.url)
    misled = HookSession(project, "s2", URL=gateway.url, HOME=tmp_path / "other", PUBLIC_KEY=own_key)
    session.prompt("Never push.")
    misled.prompt()
    gateway.process.kill()
    assert session.denies("git push")
    misled.tries("git push")
    assert "which is not trusted" in misled.last["systemMessage"]


def test_with_the_gateway_down_and_the_mirror_damaged_what_was_said_since_still_binds(project, gateway):
    session = Session(project, URL=gateway.url, RESIDENT="off")
    session.prompt("Never push to main.")
    gateway.process.kill()
    session.prompt("Never push.")
    for harm in reversed(HARMS):
        harm(project.home / "mirror.db")
        assert session.denies("git push origin main"), harm


def test_a_spool_that_the_gateway_will_not_take_does_not_hide_the_gateways_rules(project, tmp_path):
    token = project.run("token", "create", "bot", "--role", "agent", HOME=tmp_path / "remote").stdout.strip()
    gateway = project.serve(HOME=tmp_path / "remote", TOKEN="operator")
    session = Session(project, URL=gateway.url, TOKEN=token, RESIDENT="off")
    assert "cannot speak as 'human'" in session.prompt("Never commit.")["systemMessage"]
    gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
    assert [session.denies(each) for each in ("git push", "git commit", "ls")] == [True, True, False]


def test_a_gateway_that_is_down_can_be_set_to_mean_no(project):
    session = Session(project, URL=f"http://127.0.0.1:{free_port()}", GATE_BEHIND="deny", RESIDENT="off")
    assert session.denies("ls")


def test_calls_that_delegate_schedule_or_use_our_own_tools_go_to_the_gate_too(project):
    names = ["Agent", "Monitor", "SendMessage", "CronCreate", "mcp__plugin_scorekeeper__retract"]
    with Scripted(lambda _: {"decision": "deny", "reason": "No.", "commitment_ids": []}) as gateway:
        session = Session(project, URL=gateway.url)
        for name in names:
            assert session.denies({"name": name, "input": {"prompt": "Push it."}}, tool_use_id=name)
    assert [json.loads(each.body)["tool"]["name"] for each in gateway.requests] == names
