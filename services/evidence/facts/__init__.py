"""What a turn shows to have happened. Like the rest of the extractor, this knows nothing of the board."""

from scorekeeper.services.evidence.facts.calls import arguments_of, facts_of
from scorekeeper.services.evidence.facts.turns import names_met, spoken_facts

__all__ = ["arguments_of", "facts_of", "names_met", "spoken_facts"]
