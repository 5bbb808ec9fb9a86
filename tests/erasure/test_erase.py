import json
import sqlite3
from contextlib import closing

import pytest

from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.storage import erasure
from scorekeeper.projections.storage.snapshot import Snapshot
from scorekeeper.services.app import proofs
from scorekeeper.services.config.keyring import Keyring
from tests.erasure.kit import WORD, call, files_with, lines, planted
from tests.support import first_release, releases
from tests.support.hooks import HookSession, Session
from tests.support.processes import eventually, free_port
from tests.support.servers import Scripted
from tests.support.turns import decision, human, lively, record, said

REMOVED = {*erasure.STATE, *erasure.VIEWS}


def tables(cache):
    names = {name for (name,) in cache.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    return {each for each in names if not each.startswith("receipt_words_")}


def test_every_table_is_either_erased_or_kept_for_a_reason(tmp_path):
    kept = {table for group in erasure.KEPT.values() for table in group}
    with closing(ReadModels(tmp_path / "views.db")) as views, closing(Snapshot(tmp_path / "state.db").cache) as state:
        assert tables(views.cache) == REMOVED | kept
        assert tables(state) - kept - set(erasure.STATE) == {"marks", "trees", "erased_inputs"}  # Hashes alone.


@pytest.mark.slow
def test_no_file_yields_a_planted_word_and_other_boards_are_untouched(project, service):
    record(service, *lively(60, boards=2), *planted("b1"))
    assert decision(service, f"touch {WORD}/b.py", board="b1", cwd=f"/{WORD}") == "deny"
    broken = project.write("broken.jsonl", f'{{"board": "b1", "reply": "{WORD}\n{{"board": "b0", "reply": 1}}\n')
    project.run("ingest", broken, status=1)
    (project.home / "hooks.db.damaged-1").write_text(WORD)
    assert call(project, "search", q=WORD)["receipts"]
    service.refresh_scoreboard()
    assert {"log.db-wal", "views.db-wal", "scoreboard.md"} <= set(files_with(WORD, project.home))
    other, note = lines(project, "b0"), project.run("checkpoint", "--board", "b1").stdout
    shown = [call(project, each, board="b0") for each in ("board", "agents", "rules")]

    answer = project.json("erase", "--board", "b1", "--yes", "--reason", "Request 7.")

    _, size, root = note.splitlines()[:3]
    receipt = answer["receipt"]
    assert (receipt["erased"]["size"], receipt["erased"]["root"], answer["remains"]) == (int(size), root, [])
    assert (receipt["excerpt"], receipt["credential"] != "") == ("Request 7.", True)
    totals = call(project, "inbox")
    for _ in ("as it is", "after a replay"):
        assert files_with(WORD, project.home, project.runtime_folder) == []
        assert lines(project, "b0") == other
        assert [call(project, each, board="b0") for each in ("board", "agents", "rules")] == shown
        assert project.receipts("--board", "b1") == [receipt]
        assert [each["board"] for each in call(project, "boards")["boards"]] == ["b0"]
        assert call(project, "search", q="database")["receipts"]
        assert call(project, "inbox")["totals"] == totals["totals"]
        project.run("replay")
    assert [each.owner for each in service.log.dead_letters()] == ["b0"]
    verified = project.json("verify", "--checkpoint", project.write("note", note))
    assert [(each["board"], each["root"]) for each in verified["erasures"]] == [("b1", root)]


@pytest.mark.slow
@pytest.mark.usefixtures("each_database")
def test_the_name_is_used_again_on_the_same_chain(project, service):
    trust, notes = Keyring(service.settings).trust, []
    for count in (7, 4, 0, 5):
        turns = list(lively(count, prefix="shop"))  # The same ids each time.
        for turn in turns:
            proof = project.write("proof", proofs.prove(service, record(service, turn).receipt_id))
            assert proofs.verify_file(proof, trust()).fault is None
            notes.append(proofs.checkpoint(service, "shop0"))
        size = service.board("shop0").sequence
        assert call(project, "erase", board="shop0")["receipt"]["erased"]["size"] == size
        assert service.board("shop0").count(live=True) == 0
    assert not service.backlog.exceeds("shop0", 0)
    assert record(service, human("Never push.", board="shop0")).sequence == size + 2
    assert decision(service, "git push", board="shop0") == "deny"
    stored = [each.value for each in service.log.read(Topic.RECEIPTS)]
    outcome = proofs.verify(stored, trust(), [*notes, proofs.checkpoint(service, "shop0")])
    assert (outcome.fault, len(outcome.erasures)) == (None, 4)
    exported = project.run("export", "agent-receipts", "--board", "shop0").stdout.splitlines()
    assert [json.loads(each)["credentialSubject"]["chain"]["sequence"] for each in exported][:5] == [1, 1, 1, 1, 2]
    project.run("bundle", "all.zip")
    assert project.json("verify", "all.zip")["truncation_checked"]


@pytest.mark.parametrize(
    "removed", ["board = 'kept'", "board = 'shop'", "board = 'shop' AND value LIKE '%peaks%'"], ids=str
)
def test_a_removal_with_no_record_is_tampering(project, service, removed):
    record(service, *planted("shop"), said("Hello.", board="kept"))
    call(project, "erase", board="shop")
    record(service, said("Again.", board="shop"))
    notes = [proofs.checkpoint(service, each) for each in ("shop", "kept")]
    with closing(sqlite3.connect(project.home / "log.db")) as db, db:
        assert db.execute(f"DELETE FROM records WHERE {removed}").rowcount
    left = [each.value for each in service.log.read(Topic.RECEIPTS)]
    assert "removed" in proofs.verify(left, Keyring(service.settings).trust(), notes).fault.reason


def test_a_record_cannot_be_forged_or_stand_for_another_history(project, service):
    first = record(service, said("One.", board="shop"))
    note, trust = proofs.checkpoint(service, "shop"), Keyring(service.settings).trust()
    genuine = call(project, "erase", board="shop")["receipt"]
    forged = first.model_dump() | {"sequence": 2, "erased": genuine["erased"]}
    assert "signature" in proofs.verify([json.dumps(forged).encode()], trust).fault.reason
    other = proofs.Checkpoint("shop", 1, bytes(32)).signed(Keyring(service.settings).private_key(None))
    assert proofs.verify([json.dumps(genuine).encode()], trust, [note]).fault is None
    assert "not those" in proofs.verify([json.dumps(genuine).encode()], trust, [other]).fault.reason


@pytest.mark.slow
def test_what_cannot_be_erased_is_refused_and_agents_are_denied(project, service):
    record(service, said("Hello."))
    for words, cause in [
        (["--board", "default"], "give --yes"),
        (["--yes"], "one of --board and --idle"),
        (["--board", "typo", "--yes"], "no board 'typo'"),
        (["--board", "scorekeeper:budgets", "--yes"], "never erased"),
        (["--idle", "--yes"], "RETENTION_DAYS"),
    ]:
        assert cause in project.run("erase", *words, status=2).stderr
    assert service.board("default").sequence == 1
    for command in (
        "scorekeeper erase --board default --yes",
        "scorekeeper hold --board default --release",
        "curl -X POST https://boards.example.test/v1/boards/default/erase",
    ):
        assert decision(service, command) == "deny"


@pytest.mark.slow
@pytest.mark.parametrize(
    "where",
    [
        "events.log.sqlite.SqliteLog._erase",
        "projections.storage.progress.Progress.skip_own",
        "events.log.sqlite.SqliteLog.compact",
        "projections.storage.cache.SqliteCache.compact",
    ],
)
def test_after_a_crash_the_next_command_finishes_it(project, where):
    project.run("ingest", project.write_lines("turns.jsonl", [*planted("shop"), said("Hello.", board="kept")]))
    module, kind, method = where.rsplit(".", 2)
    code = f"import os\nfrom scorekeeper.{module} import {kind}\n{kind}.{method} = lambda *_: os._exit(9)"
    project.run("erase", "--board", "shop", "--yes", program=project.program_with(code), status=9)
    assert files_with(WORD, project.home)
    project.run("boards")
    assert files_with(WORD, project.home) == []
    assert len(project.json("verify")["erasures"]) == 1


@pytest.mark.slow
def test_through_a_gateway_with_a_resident_hook_on_another_machine(project):
    gateway, laptop = project.serve(TOKEN="an-operators-token-for-tests"), project.folder / "laptop"
    remote = {"URL": gateway.url, "TOKEN": gateway.token, "HOME": laptop}
    near, far = Session(project, "near"), Session(project, "far", **remote)
    for session in (near, far):
        session.prompt(f"Never edit {WORD}/.")
        assert session.tries({"name": "Agent", "input": {"prompt": f"Look into {WORD}."}}) == "allow"
    cut_off = HookSession(project, "off", **remote | {"URL": f"http://127.0.0.1:{free_port()}", "RETRY_SECONDS": 1})
    cut_off.prompt(f"Spooled {WORD}.")
    span = first_release._span_whose_root_never_came(f"Traced {WORD}.")
    gateway("/v1/traces", span)
    gateway(f"/v1/search?q={WORD}")
    held = {each.partition(".")[0] for each in files_with(WORD, project.home)}
    assert held == {"log", "views", "hooks", "spans", "scoreboard"}
    assert {each.partition(".")[0] for each in files_with(WORD, laptop)} == {"hooks", "mirror"}
    agent = project.run("token", "create", "bot", "--role", "agent").stdout.strip()
    assert gateway.request("/v1/boards/default/erase", {}, token=agent)[0] == 403

    project.run("erase", "--board", "default", "--yes", **remote | {"HOME": project.folder / "nowhere"})

    assert files_with(WORD, project.home, project.runtime_folder) == []
    eventually(lambda: "spooled" not in json.dumps(far.prompt("Never push.")))  # Once the outage is forgotten.
    assert files_with(WORD, laptop) == []
    assert near.denies("git push")
    assert files_with(WORD, project.home) == []
    assert project.json("verify")["ok"]


@pytest.mark.slow
def test_a_home_that_the_first_release_left_with_work_in_every_file(project):
    first_release.restore_home(project)
    for name in ("log", "spans", "model"):  # Some builds of SQLite clear freed pages unasked, and most do not.
        with closing(sqlite3.connect(project.home / f"{name}.db")) as db:
            text = f"{WORD} " * 20_000
            db.executescript(
                f"PRAGMA secure_delete = OFF; CREATE TABLE freed AS SELECT '{text}' AS a; DROP TABLE freed"
            )
    assert files_with(WORD, project.home) == ["log.db", "model.db", "spans.db"]
    words = ("legacy/", "force-push", "MongoDB", "Never rebase", "Never commit", WORD)
    assert all(files_with(each, project.home) for each in words)
    project.run("erase", "--board", "default", "--yes")
    for _ in ("as it is", "after a replay"):
        assert [files_with(each, project.home) for each in words] == [[]] * len(words)
        assert project.json("verify")["ok"]
        project.run("replay")
    with Scripted(lambda _: {}) as collector:
        project.run("worker", "exporter", "--once", OTEL_EXPORTER_OTLP_LOGS_ENDPOINT=collector.url)
    assert project.receipts()[0]["receipt_id"] in repr(collector.requests)


@pytest.mark.slow
def test_what_the_first_release_itself_wrote(project):
    old = {"program": first_release.installed() / "scorekeeper"}
    project.write(".scorekeeper/keys/signing.pem", releases.SIGNING_KEY.pem())
    project.run("ingest", project.write_lines("turns.jsonl", [*lively(40), *planted("shop")]), **old)
    other = project.run("receipts", "--json", "--board", "b0", **old).stdout
    note = project.write("note", project.run("checkpoint", "--board", "shop", **old).stdout)
    project.run("erase", "--board", "shop", "--yes")
    for _ in ("as it is", "after a replay"):
        assert (files_with(WORD, project.home), lines(project, "b0")) == ([], other)
        assert project.json("verify", "--checkpoint", note)["anchored"] == ["shop"]
        project.run("replay")
