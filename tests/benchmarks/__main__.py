"""Every speed figure: `make bench`, or `make bench BENCH="gate hook"` for some.

BENCH_SESSIONS names a folder of real sessions, for `ingest` and `audit`. BENCH_SCALE=0.1 runs those two and `fleet`
and `hook` at a tenth of their size.
"""

import importlib
import sys
import tempfile
from pathlib import Path

NAMES = (
    "gate",
    "policies",
    "hook",
    "proxy",
    "adapters",
    "ingest",
    "audit",
    "history",
    "console",
    "postgres",
    "fleet",
    "fleet_rate",
    "load",
    "isolation",
    "fuzz",
    "growth",
    "redaction",
    "export",
)

for name in sys.argv[1:] or NAMES:
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        for line in importlib.import_module(f"tests.benchmarks.{name}").measure(Path(scratch)):
            print(f"  {line}", flush=True)
