"""The operations that the gateway serves and the client calls, by name. They know no server."""

from scorekeeper.services.app.operations import (
    approvals,
    erasures,
    inbox,
    investigations,
    overviews,
    policies,
    policy_drafts,
    reads,
    tokens,
    writes,
)
from scorekeeper.services.app.operations.requests import Operation

_MODULES = (writes, reads, approvals, policies, policy_drafts, inbox, overviews, investigations, tokens, erasures)
OPERATIONS: dict[str, Operation] = {each.handler.__name__: each for module in _MODULES for each in module.OPERATIONS}
