"""scorekeeper 0.4, in an environment of its own."""

import subprocess

from tests.benchmarks import installed
from tests.support.processes import CACHE

FOLDER = CACHE / "peer-0.4.0"
_SEED = """
import sys, time
from datetime import datetime, UTC
from scorekeeper import Commitment, Entitlement, ExtractedCommitment, Store, operators

store, count = Store(sys.argv[1]), int(sys.argv[2])
common = {"kind": "decision", "entitlement": Entitlement(source="user_utterance")}
store.init()
(store.dir / "config.yaml").write_text("tier0_gate: block")
for n in range(count):
    scope = ["attr:persistence.primary_db=postgresql"] if n == 0 else [f"topic:archive{n}"]
    claim = f"Never edit archive{n}/."
    store.save(Commitment(id=f"c-2026-01-01-{n + 1:04}", ts=datetime.now(UTC), claim=claim, scope=scope, **common))
began = time.perf_counter()
for n in range(3):
    operators.apply(store, [ExtractedCommitment(claim=f"Never edit later{n}/.", scope=[f"topic:later{n}"], **common)])
print((time.perf_counter() - began) / 3)
"""


def seed(project, commitments):
    """Fills a board, and returns the seconds that one more write takes. No model is called."""
    installed.from_index(FOLDER, "scorekeeper", "0.4.0")
    project.mkdir(parents=True)
    return float(
        subprocess.check_output(
            [FOLDER / "bin/python", "-c", _SEED, project, str(commitments - 3)], env={}, cwd=project
        )
    )
