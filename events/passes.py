"""What the log knows of one call that needed an approval, a person's yes or a share of a budget."""

from typing import Any, Literal, Self

from scorekeeper.events.evidence import left_out_if_empty
from scorekeeper.events.model import Frozen

UNIT = 10**6
"""Amounts are counted in millionths, so that 0.1 and 0.2 make 0.3."""

PassStatus = Literal["granted", "ran", "returned", "ungated", "stopped"]
"""granted -> ran (the call was recorded), or granted -> returned (it failed, or the gate did not let it go after all).

ungated: the call was recorded without a grant. stopped: a policy kept it from running.
"""


class Charge(Frozen):
    """What one call takes from one budget."""

    commitment_id: str
    count: str
    """Stands for the policy, the rule and the value of its `by`."""
    amount: str
    """In millionths, like `limit`. They are text because signed JSON holds no number from 2^53."""
    limit: str
    seconds: int = 0
    """How far back the budget looks. 0 is for ever."""
    checked: bool = True
    """False if the limit is not to be held against it: a person approved the excess, or it is already reported."""


class Pass(Frozen):
    id: str
    status: PassStatus = "granted"
    call_key: str
    time: str
    approval_id: str = left_out_if_empty("")
    yes: str = left_out_if_empty("")
    """The receipt of the yes that it uses up."""
    charges: tuple[Charge, ...] = left_out_if_empty(())
    call: int = left_out_if_empty(0)
    """For an ungated call: its index in its turn."""

    @property
    def counts(self) -> bool:
        return self.status != "returned"

    @property
    def is_news_to_budgets(self) -> bool:
        """Whether the board of budgets has yet to hear of it. That board knows every grant, as it gave them."""
        return bool(self.charges) and self.status in ("returned", "ungated")

    @property
    def settlement_id(self) -> str:
        """The turn id under which it is told. Whoever tells it a second time sends a repeat."""
        return f"settle:{self.id}"

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)
