"""The version of the rules, which every receipt names."""

from scorekeeper.services.policy.catalogue import Catalogue

RULES_VERSION = "2"
"""Raise it whenever the same input may get other rulings. `tests/test_rules_version.py` fails until it is raised."""


def rules_version(catalogue: Catalogue) -> str:
    return f"{RULES_VERSION}+{catalogue.fingerprint}" if catalogue.fingerprint else RULES_VERSION
