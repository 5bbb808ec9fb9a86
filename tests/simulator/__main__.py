"""Runs many seeds: python -m tests.simulator SEEDS [--first SEED]. With one seed, a failure prints what led to it."""

import argparse
import logging
import sys
import traceback
from collections import Counter

from tests.simulator.run import Failure, simulate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("seeds", type=int)
parser.add_argument("--first", type=int, default=0)
options = parser.parse_args()
logging.disable()
faults, failures = Counter(), Counter()
for seed in range(options.first, options.first + options.seeds):
    try:
        faults += simulate(seed)
    except Failure as failure:
        failures[failure.name] += 1
        if options.seeds == 1:
            print(*failure.trace, sep="\n")
            traceback.print_exception(failure.__cause__, file=sys.stdout)
        print(failure, flush=True)
print(f"{options.seeds} seeds, {failures.total()} failed {dict(failures)}; faults: {dict(faults)}")
sys.exit(bool(failures))
