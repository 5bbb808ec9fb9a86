"""What a clause's verbs and objects name. An object counts only if nothing after it narrows it:

"never commit" names an act, and "never commit secrets" names nothing that the gate could enforce.
"""

from scorekeeper.services.extractor.targets.names import goes_elsewhere
from scorekeeper.services.extractor.targets.objects import CLOSERS, ban, glob_of
from scorekeeper.services.extractor.targets.reader import TargetReader, Targets

__all__ = ["CLOSERS", "TargetReader", "Targets", "ban", "glob_of", "goes_elsewhere"]
