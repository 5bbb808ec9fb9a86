"""Each operation's HTTP method and path. The gateway serves these, and the client calls them."""

_BOARD = "/v1/boards/{board}"
_COMMITMENT = _BOARD + "/commitments/{id}"
ROUTES = {
    "post_turns": ("POST", "/v1/turns"),
    "gate": ("POST", f"{_BOARD}/gate"),
    "post_finding": ("POST", f"{_BOARD}/findings"),
    "pin": ("POST", f"{_BOARD}/commitments"),
    "challenge": ("POST", f"{_COMMITMENT}/challenge"),
    "withdraw": ("POST", f"{_COMMITMENT}/withdraw"),
    "retract": ("POST", f"{_COMMITMENT}/retract"),
    "confirm": ("POST", f"{_COMMITMENT}/confirm"),
    "approvals": ("GET", "/v1/approvals"),
    "approval": ("GET", "/v1/approvals/{id}"),
    "answer_ask": ("POST", "/v1/approvals/{id}"),
    "apply_policy": ("PUT", "/v1/policies/{name}"),
    "remove_policy": ("DELETE", "/v1/policies/{name}"),
    "policies": ("GET", "/v1/policies"),
    "policy": ("GET", "/v1/policies/{name}"),
    "resolve": ("POST", f"{_BOARD}/resolve"),
    "rehearse": ("POST", f"{_BOARD}/rehearsals"),
    "boards": ("GET", "/v1/boards"),
    "board": ("GET", _BOARD),
    "agents": ("GET", f"{_BOARD}/agents"),
    "digest": ("GET", f"{_BOARD}/digest"),
    "findings": ("GET", f"{_BOARD}/findings"),
    "receipts": ("GET", f"{_BOARD}/receipts"),
    "receipt": ("GET", "/v1/receipts/{id}"),
    "chain": ("GET", "/v1/receipts/{id}/chain"),
    "why": ("GET", "/v1/receipts/{id}/why"),
}
