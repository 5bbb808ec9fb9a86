"""A home that has lost its key, and a read-only copy of one."""

import json
import os
import shutil
import subprocess

import pytest

from scorekeeper.events.errors import NoReceipt
from scorekeeper.events.inputs import KeyRotation, Pin
from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.events.turn import Caller
from scorekeeper.services import door
from tests.support.processes import BIN, need
from tests.support.turns import decision

NO_PUSH, NO_COMMIT = (Pin(claim=f"Never {act}", scope=(f"forbid:{act}",)) for act in ("push", "commit"))
SHOP, BLOG = (Caller(board=name, agent="operator") for name in ("shop", "blog"))


def _files(folder):
    return {path: path.is_file() and (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*")}


@pytest.mark.parametrize("lost", ["signing.pem", "*"])
def test_a_lost_key_is_reported_and_never_replaced_and_what_waited_is_signed_once_it_is_back(project, lost):
    with project.service() as service:
        service.command(SHOP, NO_PUSH)
    backup = shutil.copytree(project.home / "keys", project.folder / "backup")
    for each in (project.home / "keys").glob(lost):
        each.unlink()
    with project.service() as service:
        with pytest.raises(NoReceipt, match=r"signing\.pem is missing"):
            service.command(SHOP, NO_COMMIT)
        assert [each.claim for each in service.board("shop").commitments()] == ["Never push"]
        assert decision(service, "git push", board="shop") == "deny"
        assert decision(service, "git commit", board="shop") == "warn"
        assert decision(service, "git push", board="blog") == "allow"
        assert "signing.pem is missing" in project.run("init", status=2).stderr
        assert not (project.home / "keys" / "signing.pem").exists()

        shutil.copytree(backup, project.home / "keys", dirs_exist_ok=True)
        assert service.board("shop").sequence == 3  # The second pin, and the denial.
        assert decision(service, "git commit", board="shop") == "deny"
    assert project.json("verify")["ok"]


def test_a_board_whose_own_key_is_lost_stalls_alone(project):
    own = PrivateKey()
    with project.service() as service:
        service.command(SHOP, KeyRotation(public_key=own.public.raw.hex()))
        with pytest.raises(NoReceipt, match=f"{own.public.id}, but that private key is not in"):
            service.command(SHOP, NO_PUSH)
        assert service.command(BLOG, NO_PUSH).sequence == 1
        (project.home / "keys" / "own.retired").write_text(own.pem())
        assert service.board("shop").sequence == 2
        assert service.runtime.stall() is None


def _read_only(project, home):
    """Runs commands on that home. Root writes anywhere, so it gives up that right for them."""
    for path in [*home.rglob("*"), home]:
        path.chmod(0o500 if path.is_dir() else 0o400)
    confined = []
    if os.geteuid() == 0:
        need("setpriv")
        confined = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]
    assert subprocess.run([*confined, "touch", home / "probe"], capture_output=True).returncode

    def run(*words, status=0):
        environment = project.environment | {"SCOREKEEPER_HOME": str(home)}
        command = [*confined, BIN / "scorekeeper", *words]
        done = subprocess.run(command, env=environment, cwd=project.folder, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (status, False), done.stdout + done.stderr
        return done

    return run


@pytest.mark.parametrize("in_use", [False, True], ids=["closed", "with a write-ahead log"])
def test_a_read_only_copy_can_be_read_and_verified_and_no_file_changes(project, in_use):
    copy = project.folder / "copy"
    with project.service() as service:
        receipts = [service.command(SHOP, each).receipt_id for each in (NO_PUSH, NO_COMMIT)]
        service.submit([door.admit_command(SHOP, Pin(claim="It has no receipt yet"), "operator")])
        if in_use:
            subprocess.run(["cp", "-R", project.home, copy], check=True)  # To close a file here would drop its locks.
    if not in_use:
        shutil.copytree(project.home, copy)
    assert (copy / "log.db-wal").exists() == in_use
    run, before = _read_only(project, copy), _files(copy)

    outcome = json.loads(run("verify", "--json").stdout)
    assert (outcome["ok"], outcome["receipts"]) == (True, 2)
    assert [each["claim"] for each in json.loads(run("board", "--json").stdout)["commitments"]] == [
        "Never push",
        "Never commit",
    ]
    assert [json.loads(each)["receipt_id"] for each in run("receipts", "--json").stdout.splitlines()] == receipts
    assert "readonly" in run("pin", "Never deploy", status=2).stderr
    assert _files(copy) == before
