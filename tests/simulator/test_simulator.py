"""A few seeds. `python -m tests.simulator 1000` runs more."""

from collections import Counter

import pytest

from tests.simulator.run import simulate


@pytest.mark.parametrize("seeds", [range(4), pytest.param(range(4, 20), marks=pytest.mark.slow)], ids=str)
def test_every_invariant_holds_through_faults_of_every_kind(seeds):
    faults = sum(map(simulate, seeds), Counter())
    assert {"crash", "harm", "interleaving", "lost key", "rebalance"} <= faults.keys()
