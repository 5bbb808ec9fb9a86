"""The `scorekeeper` command. A hook runs before every tool call, so it must not pay for loading the rest."""

import gc
import sys

_ALLOCATIONS_BETWEEN_COLLECTIONS = 20_000
"""Our objects seldom form cycles, and the default of 700 spends a twentieth of an import looking for them."""


def main() -> None:
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    if sys.argv[1:2] == ["hook"] and len(sys.argv) > 2 and not sys.argv[2].startswith("-"):
        from scorekeeper.services.adapters.hooks.thin import run

        run(sys.argv[2])
    else:
        from scorekeeper.services.cli.main import run_command

        run_command()


if __name__ == "__main__":
    main()
