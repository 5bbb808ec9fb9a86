"""How sure a rule that was taken from words is, and if it is not plain, why."""

from typing import Literal, NamedTuple

from scorekeeper.events.commitment import Standing

Setting = Literal["prompt", "long prompt", "instructions", "plan", "foreign"]


class Grounds(NamedTuple):
    """What is known about the words that a rule was taken from."""

    setting: Setting
    is_a_choice: bool = False
    is_sweeping: bool = False
    """It stops every edit, or all but a few."""
    in_a_table: bool = False
    for_some_cases: bool = False
    """It hangs on a condition that no call shows: "unless necessary", "when releasing"."""
    inferred: bool = False
    """It was not put as an order, or did not name its object exactly."""
    qualified: bool = False
    """Its sentence is long, or goes on after the order."""


def standing_of(grounds: Grounds) -> tuple[Standing, str]:
    """The standing, and the doubt that follows "We ask because". The first row that holds decides."""
    setting, is_written = grounds.setting, grounds.setting == "instructions"
    rows: tuple[tuple[bool, Standing, str], ...] = (
        (grounds.for_some_cases, "noted", "it holds only in some cases, and we cannot tell which"),
        (grounds.in_a_table and not is_written, "noted", "it stands in a table, which may only describe"),
        (setting == "plan" and not grounds.is_a_choice, "noted", "it stands in a plan, which describes the work"),
        (setting == "plan", "read", "it was read from a plan, which may only mention the technology"),
        (is_written and grounds.is_sweeping and grounds.inferred, "noted", "it would stop nearly all work"),
        (is_written, "read", "it was read from an instruction file, and nobody has confirmed that reading"),
        (setting == "foreign", "read", "it is in a language of which we know only a few words"),
        (setting == "long prompt", "read", "it was read from a long prompt, whose other words may bear on it"),
        (grounds.inferred, "read", "it was not put as a plain order, so we may have misread it"),
        (grounds.qualified, "read", "its sentence says more than we understood"),
    )
    return next(((standing, doubt) for holds, standing, doubt in rows if holds), ("plain", ""))


AGENTS_WORD = "it was read from an agent's own words"
ANSWER = "it was taken from a short answer to the agent's question"
