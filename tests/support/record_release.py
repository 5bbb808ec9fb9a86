"""`python -m tests.support.record_release VERSION` fills tests/releases/VERSION/, which is never edited afterwards."""

import json
import sys
import tempfile
from pathlib import Path
from unittest import mock

from scorekeeper.events.log.board_keys import BoardKeys
from scorekeeper.events.stages import VERSION
from tests.support import kafka, releases, topics
from tests.support.processes import BIN, Project
from tests.support.tokens import Tokens
from tests.support.turns import MONGO, bash, decision, drift_story, edit, heard, human, outcome, record, request, said

POLICY = """
name: support
boards: ["chat-*"]
rules:
  - {id: large, claim: A manager signs refunds over 80., tool: refund, when: args.amount > 80, then: ask}
  - id: each-card
    claim: A card gets 100 at most.
    tool: refund
    budget: {amount: args.amount, limit: 100, by: args.card}
"""
CARD, OTHER_CARD = "4111 1111 1111 1111", "5555 5555 5555 4444"


def _refund(amount, card):
    return {"name": "refund", "input": {"amount": amount, "card": card}}


def _run_a_project(project, service):
    """Rulings and commands of most kinds, and a dead letter."""
    challenger = record(service, *drift_story()).rulings[0].commitment_id
    decision(service, MONGO, agent="feed")
    record(service, heard("instructions", "- Never push.\n- Run the tests before committing.\n", "AGENTS.md"))
    record(service, human("Only touch src/."), human("Only touch src/ui/. Use SQLite for local development."))
    failing = [edit("src/ui/cart.py"), bash("pytest", "1 failed, 2 passed in 1s")]
    record(service, said("All tests pass. May I push?", tools=failing), human("Yes."))
    delegator = record(service, human("Never push."))
    record(service, heard("agent", "Write the docs.", board="docs", parent_receipt_id=delegator.receipt_id))
    project.run("resolve", "--keep", challenger)
    project.run("retract", project.json("pin", "Prices are whole cents.")["rulings"][0]["commitment_id"])
    project.run("ingest", "-", stdin='{"reply": "No agent."}\n', status=1)


def _run_a_fleet(project, service):
    """A policy, an approval, a spent budget, a hold, an erasure and tokens. Returns the token that is left."""
    project.run("policy", "apply", project.write("policy.yaml", POLICY))
    record(service, heard("customer", "I want my money back.", board="chat-1"))
    project.run("approve", service.gate(request(_refund(90, CARD), board="chat-1")).approval_id)
    assert decision(service, _refund(90, CARD), board="chat-1") == "allow"
    record(service, said("Refunded.", tools=[_refund(90, CARD) | {"output": "ok"}], board="chat-1"))
    project.run("hold", "--board", "chat-1")
    record(service, human("Never deploy.", board="erased"))
    project.run("erase", "--board", "erased", "--yes")
    tokens = Tokens(project.settings())
    tokens.create("bot", "agent", ["chat-*"])
    tokens.revoke("bot")
    with mock.patch("secrets.token_urlsafe", return_value="no-secret"):
        return tokens.create("wall", "reader")


def _home(project):
    project.write(".scorekeeper/keys/signing.pem", releases.SIGNING_KEY.pem())
    with project.service() as service:
        _run_a_project(project, service)
        shown = {"token": _run_a_fleet(project, service)}
        files = {
            "log.sql": releases.dump(project.home / "log.db"),
            "tokens.json": (project.home / "tokens.json").read_text().rstrip("\n"),
            "checkpoint.txt": project.run("checkpoint").stdout.rstrip("\n"),
        }
        shown |= {command: project.json(command) for command in ("board", "dead-letters")}
        calls = [_refund(20, CARD), _refund(20, OTHER_CARD), _refund(81, "none")]
        shown["gate"] = [[each, outcome(service, each, board="chat-1")] for each in calls]
    return files | {"shown.json": json.dumps(shown)}


def _encrypted(folder):
    folder.mkdir()
    sealed = BoardKeys(folder).seal("shop", b"A record.")
    [key] = folder.glob("*/*")
    place = {"key file": str(key.relative_to(folder)), "key": key.read_bytes().hex()}
    return json.dumps(place | {"record": sealed.hex(), "value": "A record."}, indent=1)


def _record(release, scratch):
    with Project(scratch / "embedded", REDACTION_KEY=releases.REDACTION_KEY) as project:
        files = _home(project) | {
            "surface.txt": "\n".join(releases.surface()),
            "mcp-tools.json": json.dumps(releases.mcp_tools(BIN / "scorekeeper-mcp", project.environment), indent=1),
            "events.json": json.dumps({"version": VERSION, "schemas": releases.event_schemas()}),
            "encrypted.json": _encrypted(scratch / "keys"),
        }
    with (
        kafka.Broker(scratch) as broker,
        kafka.fleet(broker, scratch, topics.PARTITIONS, releases.SIGNING_KEY) as fleet,
    ):
        fleet.environment |= {"SCOREKEEPER_REDACTION_KEY": releases.REDACTION_KEY, "SCOREKEEPER_GATE_SECONDS": "60"}
        kafka.start_workers(fleet)
        with fleet.service() as service:
            _run_a_project(fleet, service)
            _run_a_fleet(fleet, service)
        files["topics.json"] = topics.recording(fleet)
    release.mkdir()
    for name, text in files.items():
        (release / name).write_text(text + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch_folder:
        _record(releases.FOLDER / sys.argv[1], Path(scratch_folder))
