"""A webhook signed as Standard Webhooks specifies, and Slack's incoming webhook."""

import base64
import hmac
import re
import time
from collections.abc import Sequence
from contextlib import suppress

import orjson

from scorekeeper.events.errors import BadConfig
from scorekeeper.events.stages import Op, Receipt
from scorekeeper.events.wire import structured
from scorekeeper.projections.exports import slack
from scorekeeper.projections.exports.otlp import Traced
from scorekeeper.services.workers.exporter.posting import Endpoint

_ALARMS = frozenset({Op.BRANCH_CONFLICT, Op.DENY, Op.APPROVE, Op.DECLINE})
_PREFIX = "whsec_"
_BASE64 = re.compile(r"(?:[A-Za-z0-9+/]{4})*[A-Za-z0-9+/]{2,4}={0,2}")


def is_alarm(receipt: Receipt) -> bool:
    """An erasure too, since the receiver holds what was sent of that board."""
    return receipt.erases or any(ruling.op in _ALARMS for ruling in receipt.rulings)


class SignedWebhook:
    def __init__(self, url: str, secret: str | None) -> None:
        if not secret:
            raise BadConfig("a webhook needs SCOREKEEPER_WEBHOOK_SECRET, with which it is signed")
        self._endpoint, self._keys = Endpoint(url, "SCOREKEEPER_WEBHOOK_URL").checked(), _keys_of(secret)

    def send(self, batch: Sequence[Traced]) -> None:
        for receipt, stored, *_ in batch:
            body, now = structured(receipt, stored), str(int(time.time()))
            digests = (hmac.digest(key, f"{receipt.receipt_id}.{now}.".encode() + body, "sha256") for key in self._keys)
            headers = {
                "Content-Type": "application/cloudevents+json",
                "webhook-id": receipt.receipt_id,
                "webhook-timestamp": now,
                "webhook-signature": " ".join(f"v1,{base64.b64encode(each).decode()}" for each in digests),
            }
            self._endpoint.post(body, headers)


def _keys_of(secret: str) -> list[bytes]:
    """Libraries decode a secret as base64, prefix or not. Release 0.1.0 took a bare one as it was, so it signs too."""
    encoded = secret.removeprefix(_PREFIX)
    if encoded != secret and not _BASE64.fullmatch(encoded):
        raise BadConfig(f"SCOREKEEPER_WEBHOOK_SECRET starts with {_PREFIX}, so the rest must be base64")
    keys = [secret.encode()] if encoded == secret else []
    with suppress(ValueError):
        keys.insert(0, base64.b64decode(encoded + "=="))
    return list(filter(None, keys))


class SlackWebhook:
    def __init__(self, url: str) -> None:
        self._endpoint = Endpoint(url, "SCOREKEEPER_SLACK_URL").checked()

    def send(self, batch: Sequence[Traced]) -> None:
        for each in batch:
            self._endpoint.post(orjson.dumps(slack.message(each.receipt)), {"Content-Type": "application/json"})
