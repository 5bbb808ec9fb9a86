"""Applying an operator's policies, and looking at them."""

from typing import Any

from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.inputs import ApplyPolicy
from scorekeeper.events.policies import POLICY_BOARD, Policy, PolicyVersion
from scorekeeper.events.turn import Caller
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.app.operations.writes import carry_out
from scorekeeper.services.app.service import OPERATOR
from scorekeeper.services.app.steps import Steps


def apply_policy(request: Request) -> Steps[Any]:
    """Replace a policy. Its receipt holds the new version as `policy`, unless nothing changed."""
    from scorekeeper.services.operator_policy.files import checked  # Other operations should not pay for YAML.

    name, body = request.parameters["name"], request.body
    if isinstance(body, dict) and (body := {"name": name} | body)["name"] != name:
        raise BadInput("field 'name': it differs from the name in the path")
    return _apply(request, checked(body, request.service.catalogue, door.redact).policy)


def remove_policy(request: Request) -> Steps[Any]:
    """End a policy, by a version that has no rules and covers no board."""
    return _apply(request, _named(request).policy.but(boards=(), rules=()))


def policies(request: Request) -> dict[str, Any]:
    """The latest version of each policy."""
    return {"policies": [each.model_dump(exclude_defaults=True) for each in _applied(request)]}


def policy(request: Request) -> dict[str, Any]:
    """A policy's latest version, with who applied it and when."""
    return _named(request).model_dump(exclude_defaults=True)


def _apply(request: Request, new: Policy) -> Steps[Any]:
    request.grant.require(board=POLICY_BOARD)
    caller = door.validate(
        Caller, {"board": POLICY_BOARD, "agent": request.author(request.parameters.get("agent", OPERATOR))}
    )
    return carry_out(request, caller, ApplyPolicy(policy=new))


def _applied(request: Request) -> list[PolicyVersion]:
    request.grant.require(board=POLICY_BOARD)
    return [each for each in request.service.board(POLICY_BOARD).policies() if each.policy.boards or each.policy.rules]


def _named(request: Request) -> PolicyVersion:
    name = request.parameters["name"]
    if (found := next((each for each in _applied(request) if each.policy.name == name), None)) is None:
        raise NotFound(f"there is no policy {name!r}")
    return found


OPERATIONS = [
    Operation(apply_policy, "operator", Policy, ("agent",)),
    Operation(remove_policy, "operator", query=("agent",)),
    Operation(policies, "reader"),
    Operation(policy, "reader"),
]
