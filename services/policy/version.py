"""The version of the rules, which every receipt names."""

from scorekeeper.services.policy.catalogue import Catalogue

RULES_VERSION = "4"
"""It is raised whenever the same input may get other rulings, by `python -m tests.support.rules_version`."""
VERDICTS_HASH = "39f02c9beaeb1229"
"""Of this version and its verdicts for the case files. A test fails if they change and the version does not."""


def rules_version(catalogue: Catalogue) -> str:
    return f"{RULES_VERSION}+{catalogue.fingerprint}" if catalogue.fingerprint else RULES_VERSION
