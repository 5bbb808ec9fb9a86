"""Personal data is replaced by marks. Equal values get equal marks, so policies and approvals can still compare."""

from scorekeeper.services.door.personal.marking import Marker, blanked, mismatch

__all__ = ["Marker", "blanked", "mismatch"]
