"""A policy as people edit it: its versions as YAML, and a draft checked and rehearsed before it is applied."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import orjson

from scorekeeper.events.errors import NotFound, NotPermitted, TooLarge, Unavailable
from scorekeeper.events.policies import POLICY_BOARD, Policy
from scorekeeper.events.stages import Receipt
from scorekeeper.events.turn import Instant, Lenient
from scorekeeper.events.wire import decode
from scorekeeper.projections.explanations import explain_rule
from scorekeeper.projections.policies import commitment_of
from scorekeeper.services import door
from scorekeeper.services.app.operations.requests import Operation, Request
from scorekeeper.services.app.steps import Steps, until

REHEARSAL_SECONDS = 300
MAX_CHANGES = 100


class PolicyDraft(Lenient):
    text: str
    """YAML or JSON."""
    since: Instant | None = None
    """For a rehearsal: leave out what was recorded before then."""


def policy_versions(request: Request) -> dict[str, Any]:
    """A policy's versions, the latest first, and the `text` and `rules` of one `version`, by default the latest."""
    import yaml  # Other operations should not pay for it.

    request.grant.require(board=POLICY_BOARD)
    views, name = request.views, request.parameters["name"]
    applied = (decode(Receipt, stored).policy for _, stored in views.history.stream(POLICY_BOARD))
    versions = {each.number: each for each in applied if each and each.policy.name == name}
    if not versions:
        raise NotFound(f"there is no policy {name!r}")
    if (chosen := versions.get(number := request.number("version", max(versions)))) is None:
        raise NotFound(f"policy {name!r} has no version {number}")
    written = chosen.policy.model_dump(mode="json", exclude_defaults=True)
    written = {"name": name, "boards": list(chosen.policy.boards), "mode": chosen.policy.mode} | written
    rules = [commitment_of(chosen, each) for each in chosen.policy.rules]
    return {
        "versions": [
            each.model_dump(exclude={"policy"}) | {"mode": each.policy.mode, "rules": len(each.policy.rules)}
            for each in reversed(versions.values())
        ],
        "number": number,
        "text": yaml.safe_dump(written, sort_keys=False, allow_unicode=True, width=120),
        "rules": [explain_rule(each).model_dump() | {"fired": views.tallies.firings(each.id)} for each in rules],
    }


def check_policy(request: Request) -> dict[str, Any]:
    """Read a policy's text, and answer with the JSON that applies it. Nothing is changed."""
    return _read(request, door.validate(PolicyDraft, request.body)).model_dump(mode="json")


def rehearse_policy(request: Request) -> Steps[Any]:
    """What a draft would have stopped in the stored log, against the version in force. It lists 100 `changes`."""
    draft, settings = door.validate(PolicyDraft, request.body), request.service.settings
    if request.grant.boards:
        raise NotPermitted("a rehearsal reads every board, and the token is for some only")
    policy = _read(request, draft)
    environment = {**settings.environment, "SCOREKEEPER_HOME": str(settings.home), "SCOREKEEPER_URL": ""}
    # In a process of its own, since it judges the whole log again and must not slow the gate.
    with tempfile.TemporaryDirectory() as folder:
        written, answer, errors = (Path(folder, each) for each in ("policy.json", "answer", "errors"))
        written.write_bytes(orjson.dumps(policy.model_dump(mode="json")))
        command = [sys.executable, "-Pm", "scorekeeper.services.launch", "policy", "rehearse", str(written), "--json"]
        command += ["--since", draft.since] if draft.since else []
        with answer.open("w") as out, errors.open("w") as err:
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, env=environment)
        try:
            if not (yield from until(lambda: process.poll() is not None, time.monotonic() + REHEARSAL_SECONDS)):
                raise TooLarge(f"the rehearsal took over {REHEARSAL_SECONDS} s; give a later 'since'")
        finally:
            process.kill()
            process.wait()
        if process.returncode:
            raise Unavailable("the rehearsal failed: " + errors.read_text().strip().rpartition("\n")[2])
        found = orjson.loads(answer.read_bytes())
    return found | {"changed": len(found["changes"]), "changes": found["changes"][:MAX_CHANGES]}


def _read(request: Request, draft: PolicyDraft) -> Policy:
    from scorekeeper.services.operator_policy.files import read_policy

    request.grant.require(board=POLICY_BOARD)
    return read_policy(draft.text, "draft", request.service.catalogue, door.redact)[0].policy


OPERATIONS = [
    Operation(policy_versions, "reader", query=("version",)),
    Operation(check_policy, "operator", PolicyDraft),
    Operation(rehearse_policy, "operator", PolicyDraft),
]
