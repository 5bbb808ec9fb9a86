"""A few seeds. `python -m tests.simulator 1000` runs more."""

from collections import Counter

from tests.simulator.run import simulate


def test_every_invariant_holds_through_faults_of_every_kind():
    faults = sum(map(simulate, range(14)), Counter())
    assert {"crash", "harm", "interleaving", "lost key", "rebalance"} <= faults.keys()
