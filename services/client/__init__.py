"""A typed client for a board, embedded, on Kafka or behind a gateway. Importing it loads none of them."""

from scorekeeper.events.errors import BadInput, NotFound, NotPermitted, ScorekeeperError, Unavailable
from scorekeeper.services.client.answers import Approval, Commitment, Decision, Receipt, Ruling, ToolUse
from scorekeeper.services.client.asynchronous import AsyncClient
from scorekeeper.services.client.synchronous import Client

__all__ = [
    "Approval",
    "AsyncClient",
    "BadInput",
    "Client",
    "Commitment",
    "Decision",
    "NotFound",
    "NotPermitted",
    "Receipt",
    "Ruling",
    "ScorekeeperError",
    "ToolUse",
    "Unavailable",
]
