"""The `scorekeeper` command. A hook runs before every tool call, so it must not pay for loading the rest."""

import gc
import sys
from itertools import pairwise

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
"""Our objects seldom form cycles, and the default of 700 spends a twentieth of an import looking for them."""


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["hook"] and len(sys.argv) > 2 and not sys.argv[2].startswith("-"):
        from scorekeeper.services.adapters.hooks.thin import DEFAULT_HARNESS, run

        words = [word for each in sys.argv[3:] for word in each.split("=", 1)]
        run(sys.argv[2], dict(pairwise(words)).get("--harness", DEFAULT_HARNESS))
    else:
        from scorekeeper.services.cli.main import run_command

        try:
            run_command()
        finally:
            gc.freeze()  # On its way out, Python would search every object for cycles, several times.


if __name__ == "__main__":
    main()
