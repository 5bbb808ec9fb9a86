"""What a clause's verbs and objects name. A rule that loses its object is dropped, never widened:

"never commit" names an act, and "never commit secrets" names nothing that the gate could enforce.
"""

from scorekeeper.services.extractor.targets.objects import CLOSERS, READ_ONLY, ban, glob_of, goes_elsewhere
from scorekeeper.services.extractor.targets.reader import TargetReader, Targets

__all__ = ["CLOSERS", "READ_ONLY", "TargetReader", "Targets", "ban", "glob_of", "goes_elsewhere"]
