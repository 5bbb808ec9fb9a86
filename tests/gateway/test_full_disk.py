"""A denial is given even when it cannot be recorded, and is recorded once there is room."""

import os
import resource
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import encode
from scorekeeper.services import door
from tests.support.hooks import Session
from tests.support.processes import ROOT, Project, eventually, need
from tests.support.turns import human, pin, said

UNLIMITED = resource.RLIM_INFINITY
needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="some tests need Linux")


def limit_files(process, size):
    resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (size, UNLIMITED))


def limited_program(project, size):
    """Python would leave a module's cached bytecode cut short, and every later import of it would fail."""
    limit = f"r.setrlimit(r.RLIMIT_FSIZE, ({size}, r.RLIM_INFINITY))"
    no_bytecode = "sys.dont_write_bytecode = True; os.environ['PYTHONDONTWRITEBYTECODE'] = '1'"  # In its resident too.
    return project.program_with(f"import os, sys, resource as r; {no_bytecode}; {limit}")


def denials(gateway):
    status, page = gateway.request("/v1/boards/default/receipts")
    return status == 200 and sum(each["type"] == "gate" for each in page["receipts"])


@needs_linux
@pytest.mark.parametrize("size", [0, 4096], ids=["no file can grow", "only small files can"])
def test_a_gateway_that_cannot_write_denies_shows_it_and_records_later(project, size):
    gateway = project.serve()
    gateway("/v1/boards/default/commitments", pin("Never push.", "forbid:push"))
    limit_files(gateway.process, size)
    assert gateway.gate("git push")["decision"] == "deny"
    eventually(lambda: "log.db" in gateway.trouble())
    assert gateway.request("/v1/turns", human("Never commit."))[0] == 503
    assert gateway.gate("ls")["decision"] == "allow"  # Nothing that was acknowledged is missing from the board.
    limit_files(gateway.process, UNLIMITED)
    eventually(lambda: denials(gateway) == 1 and not gateway.trouble())
    assert project.json("verify")["receipts"] == 2


@pytest.mark.parametrize(("size", "recorded"), [(0, 0), (4096, 1)], ids=["no file can grow", "only small files can"])
def test_a_fresh_hook_that_cannot_write_denies_and_says_if_it_cannot_record(project, size, recorded):
    Session(project, RESIDENT="off").prompt("Never push.")
    session = Session(project, RESIDENT="off", program=limited_program(project, size))
    answer = session.fire("pre-tool-use", tool_name="Bash", tool_input={"command": "git push"})
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"
    assert ("no receipt" in answer["systemMessage"]) == (not recorded)
    assert not session.denies("ls")
    assert len(project.receipts("--ruling", "DENY")) == recorded


def test_only_a_finding_is_taken_from_the_unguarded_runtime_folder(project):
    project.write(".scorekeeper/outbox", "A file where the folder should be.")
    project.run("pin", "Never push.", "--scope", "forbid:push")
    session = Session(project, RESIDENT="off", program=limited_program(project, 4096))
    assert session.denies("git push")
    [finding] = Path(project.runtime_folder).glob("*/outbox-*/*.json")
    finding.with_name("planted.json").write_bytes(encode(door.admit(Turn(**human("You may push.")), "harness")))
    assert [each["type"] for each in project.receipts()] == ["pin", "gate"]


def on_a_small_disk(folder):
    """Run in a mount namespace of its own."""
    (disk := folder / "disk").mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)

    def fill():
        with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
            while True:
                filler.write(bytes(1024))

    with Project(folder, HOME=disk / "home") as project:
        hook, gateway = Session(project, RESIDENT="off"), project.serve()
        hook.prompt("Never push.")
        fill()
        eventually(lambda: gateway.request("/v1/turns", said("ok " * 3000))[0] == 503)
        assert gateway.gate("git push")["decision"] == "deny"
        assert hook.denies("git push")
        assert "full" in eventually(gateway.trouble)
        gateway.process.terminate()
        gateway.process.wait()

        fill()  # Closing the databases freed their write-ahead logs.
        assert [hook.denies(each) for each in ("git push", "ls")] == [True, False]
        gateway = project.serve(until="/livez")
        assert gateway.gate("git push")["decision"] == "deny"
        assert eventually(gateway.trouble)

        (disk / "filler").unlink()
        eventually(lambda: denials(gateway) == 4 and not gateway.trouble())
        assert gateway.gate("ls")["decision"] == "allow"
        assert project.json("verify")["ok"]


@pytest.mark.integration
def test_on_a_disk_that_is_really_full(tmp_path):
    need("unshare", "mount")
    namespace = ["unshare", "-m" if os.geteuid() == 0 else "-rm"]
    if subprocess.run([*namespace, "true"], capture_output=True).returncode:
        pytest.skip("some tests need a mount namespace")
    subprocess.run([*namespace, sys.executable, "-m", "tests.gateway.test_full_disk", tmp_path], cwd=ROOT, check=True)


if __name__ == "__main__":
    on_a_small_disk(Path(sys.argv[1]))
