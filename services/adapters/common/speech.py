"""Words said to an agent, with who said them."""

from typing import Literal, NamedTuple


class Speech(NamedTuple):
    speaker: Literal["human", "instructions", "agent", "automatic"]
    text: str
    source: str = ""
    """The instruction file."""
    question: str = ""
    """What the agent had asked, if this is an answer."""
