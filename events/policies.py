"""An operator's policy: standing commitments for many boards and any tool. `services/operator_policy` applies one."""

from fnmatch import fnmatchcase
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, NonNegativeFloat, model_validator

from scorekeeper.events.model import Frozen

PROJECT_FILE = "scorekeeper.policy.yaml"
"""At a project's root. The hooks apply it."""
POLICY_BOARD = "scorekeeper:policies"
"""Every version of every policy is applied here first."""
BUDGET_BOARD = "scorekeeper:budgets"
"""Every share of every budget is taken here, so that all gates agree on who had the last one."""
TOKEN_BOARD = "scorekeeper:tokens"
"""Every token is issued and revoked here."""
OWN_BOARDS = (POLICY_BOARD, BUDGET_BOARD, TOKEN_BOARD)
RESERVED_BOARD_PREFIX = "scorekeeper:"

MAX_RULES = 500
MAX_EXPRESSION_CHARACTERS = 4000
MAX_AMOUNT = 10**12
PERIODS = {"minute": 60, "hour": 3600, "day": 86_400}

Then = Literal["deny", "ask", "confirm", "warn"]
Approver = Literal["operator", "user"]


def _listed(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _spelled(value: object) -> object:
    """YAML reads `when: true` and `amount: 5` as values, and they are CEL too."""
    return str(value).lower() if isinstance(value, int | float) else value


def _limit(number: object) -> float:
    """A whole float and a tiny one have no single spelling in signed JSON."""
    if not isinstance(number, int | float) or isinstance(number, bool) or not 0 <= number <= MAX_AMOUNT:
        raise ValueError(f"must be a number from 0 to {MAX_AMOUNT:,}")
    if 0 < number < 0.0001:
        raise ValueError("must be 0, or at least 0.0001")
    return int(number) if number == int(number) else number


def _one_line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("must not hold control characters")
    return text


Identifier = Annotated[str, Field(pattern=r"\S", max_length=100), AfterValidator(_one_line)]
Glob = Annotated[str, Field(min_length=1, max_length=256), AfterValidator(_one_line)]
Globs = Annotated[
    tuple[Glob, ...], Field(max_length=200), BeforeValidator(_listed, json_schema_input_type=Glob | list[Glob])
]
Expression = Annotated[
    str,
    Field(pattern=r"\S", max_length=MAX_EXPRESSION_CHARACTERS),
    BeforeValidator(_spelled, json_schema_input_type=str | float | bool),
]


class Budget(Frozen):
    amount: Expression = Field(default="1", description="CEL: what one call takes.")
    limit: Annotated[int | float, BeforeValidator(_limit, json_schema_input_type=NonNegativeFloat)]
    per: Literal["minute", "hour", "day"] | None = Field(default=None, description="Sliding. Left out: for ever.")
    by: Expression | None = Field(default=None, description="CEL: each value has a count of its own.")


class PolicyRule(Frozen):
    id: Identifier
    claim: str = Field(default="", max_length=500, description="The rule in words, as agents and approvers read it.")
    tool: Globs = Field(default=(), description="The tools that it is about. Left out: all.")
    scope: Globs = Field(
        default=(), description="Scope tags, as for a pin. The rule is about the calls that break one."
    )
    when: Expression | None = Field(default=None, description="CEL. Left out: every such call.")
    budget: Budget | None = Field(default=None, description="The rule is about the calls that would exceed it.")
    then: Then = "deny"
    approver: Approver = Field(default="operator", description="`user`: the person in the conversation may answer.")
    expires_after: int = Field(default=86_400, ge=1, le=366 * 86_400, description="Seconds that an ask stays open.")

    @model_validator(mode="after")
    def _names_some_calls(self) -> Self:
        if not (self.tool or self.scope or self.when or self.budget):
            raise ValueError('a rule needs one of tool, scope, when and budget; for every call, write tool: "*"')
        return self

    def is_about(self, tool: str) -> bool:
        return not self.tool or any(fnmatchcase(tool, each) for each in self.tool)


class Policy(Frozen):
    name: Annotated[str, Field(pattern=r"^[^/\s]([^/]*[^/\s])?$", max_length=100), AfterValidator(_one_line)]
    boards: Globs = Field(default=("*",), description="Boards made later are covered too.")
    mode: Literal["enforce", "observe"] = Field(default="enforce", description="`observe` stops nothing.")
    rules: tuple[PolicyRule, ...] = Field(max_length=MAX_RULES)

    def covers(self, board: str) -> bool:
        return board not in OWN_BOARDS and any(fnmatchcase(board, each) for each in self.boards)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class PolicyVersion(Frozen):
    policy: Policy
    number: int
    """From 1, for each name."""
    applied_by: str
    applied_at: str
    receipt_id: str
    """On the board of policies."""


class RuleOrigin(Frozen):
    """The rule that a commitment stands for."""

    name: str
    rule: str
    then: Then
