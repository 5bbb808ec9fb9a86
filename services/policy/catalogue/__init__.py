"""Technologies as data: their names, their rivals, and the signs that one is in use."""

from scorekeeper.services.policy.catalogue.entries import Technology, package_key
from scorekeeper.services.policy.catalogue.index import Catalogue

__all__ = ["Catalogue", "Technology", "package_key"]
