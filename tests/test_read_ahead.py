"""A long import reads ahead in other processes. That changes nothing but its speed, whatever befalls them."""

import os
import signal
import sys
from pathlib import Path

import pytest

from scorekeeper.events.turn import Turn
from scorekeeper.events.wire import encode
from scorekeeper.services import door
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.runtime import parallel, processes
from tests.support.processes import children, eventually
from tests.support.turns import human, lively

needs_helpers = pytest.mark.skipif(
    not (Path("/proc/self").exists() and processes.cores() > 1), reason="some tests need Linux and two cores"
)
TURNS = 4000


def _helpers(process):
    found = children(process.pid)
    return found if len(found) == 2 else []


def _has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


@pytest.mark.slow
@needs_helpers
def test_the_readings_are_the_same_with_the_users_own_technologies_too():
    catalogue = Catalogue.load(technologies := {"acmedb": {"family": "database"}})
    entries = [door.admit(Turn(**each), "harness") for each in (*lively(300), human("Use acmedb as the database."))]
    ahead = parallel.ReadAhead([technologies], 0)
    ahead.start([encode(each) for each in entries])
    readings = [ahead.take(encode(each)) for each in entries]
    ahead.close()
    assert readings == [extract(each, catalogue) for each in entries]
    assert readings[-1].claims[0].rules[0].value == "acmedb"


@pytest.mark.slow
@needs_helpers
def test_an_import_finishes_alone_if_a_helper_is_killed(project):
    importing = project.start("ingest", project.write_lines("turns.jsonl", lively(TURNS)))
    os.kill(eventually(lambda: _helpers(importing))[0], signal.SIGKILL)
    assert importing.wait(120) == 0
    assert "Traceback" not in importing.log.read_text()
    assert [each["turn_id"] for each in project.receipts("--board", "b0")] == [f"t{n}" for n in range(TURNS)]


@pytest.mark.slow
@needs_helpers
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_the_helpers_end_with_the_import(project, ending):
    importing = project.start("ingest", project.write_lines("turns.jsonl", lively(5 * TURNS)))
    helpers = eventually(lambda: _helpers(importing))
    for pid in (importing.pid, *helpers) if ending == signal.SIGINT else [importing.pid]:  # Ctrl-C reaches all.
        os.kill(pid, ending)
    assert importing.wait(60) != 0
    eventually(lambda: all(map(_has_ended, helpers)))
    assert ending == signal.SIGKILL or "Traceback" not in importing.log.read_text()


SWALLOWING = """
import time
from scorekeeper.services.cli import main

class Swallows:
    def __del__(self):
        raise KeyboardInterrupt

def work(**_):
    Swallows()
    time.sleep(50)

main.scorekeeper = work
main.run_command()
"""


def test_a_ctrl_c_that_a_library_swallows_still_ends_the_command(project):
    assert project.start("-c", SWALLOWING, program=sys.executable).wait(60) == -signal.SIGINT
