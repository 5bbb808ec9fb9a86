"""What a release promises to keep: its public surface, and what it stored.

`python -m tests.support.releases VERSION` records both in tests/releases/VERSION/, never to be edited.
"""

import asyncio
import inspect
import json
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from unittest import mock

import click
import mcp
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.services import client
from scorekeeper.services.cli.main import scorekeeper
from scorekeeper.services.gateway.openapi import openapi
from tests.support.processes import BIN, ROOT, Project
from tests.support.tokens import Tokens
from tests.support.turns import MONGO, decision, drift_story, heard, human, record, said

FOLDER = ROOT / "tests/releases"
SIGNING_KEY = PrivateKey(Ed25519PrivateKey.from_private_bytes(bytes(32)))
"""No secret: a recorded board can be carried on only with the key that began it."""


def surface():
    """A line for each command, option, route, name and argument."""
    routes = (f"{method.upper()} {path}" for path, methods in openapi()["paths"].items() for method in methods)
    names = (line for name in client.__all__ for line in _members(name, getattr(client, name)))
    return sorted({*_commands("scorekeeper", scorekeeper), *routes, *names})


def _commands(name, command):
    yield name
    yield from (
        f"{name} {flag}" for each in command.params for flag in each.opts + each.secondary_opts if flag.startswith("-")
    )
    if isinstance(command, click.Group):
        for each in command.list_commands(None):
            yield from _commands(f"{name} {each}", command.get_command(None, each))


def _members(name, kind):
    yield name
    yield from (f"{name}.{field}" for field in inspect.get_annotations(kind))
    for member, function in inspect.getmembers(kind, inspect.isfunction):
        if function.__module__.startswith(client.__name__) and (member == "__init__" or member[0] != "_"):
            for place, each in enumerate(inspect.signature(function).parameters.values()):
                position = "by name" if each.kind is each.KEYWORD_ONLY else f"at {place}"
                yield f"{name}.{member}({each.name} {position})"


def mcp_tools(program, environment):
    """For each tool, its arguments and which of them are required."""

    async def listed():
        async with mcp.Client(mcp.StdioServerParameters(command=str(program), env=environment)) as client:
            return {each.name: each.input_schema for each in (await client.list_tools()).tools}

    return {
        name: {"arguments": sorted(schema.get("properties", ())), "required": sorted(schema.get("required", ()))}
        for name, schema in asyncio.run(listed()).items()
    }


def restore(release, project):
    """Lays the recorded home out in a project."""
    project.write(".scorekeeper/keys/signing.pem", SIGNING_KEY.pem())
    project.write(".scorekeeper/tokens.json", (release / "tokens.json").read_text())
    with closing(sqlite3.connect(project.home / "log.db")) as db:
        db.executescript((release / "log.sql").read_text())


def dump(database):
    with closing(sqlite3.connect(database)) as db:
        [(version,)] = db.execute("PRAGMA user_version")
        return "\n".join([*db.iterdump(), f"PRAGMA user_version = {version};"])


def _live_a_little(project):
    """Rulings and commands of most kinds, a dead letter, and a token."""
    with project.service() as service:
        challenger = record(service, *drift_story()).rulings[0].commitment_id
        decision(service, MONGO, agent="feed")
        record(service, heard("instructions", "- Never push.\n- Run the tests before committing.\n", "AGENTS.md"))
        record(service, human("Only touch src/."), human("Only touch src/ui/. Use SQLite for local development."))
        record(service, said("All tests pass. May I push?"), human("Yes."), human("Never push."))
    project.run("resolve", "--keep", challenger)
    project.run("retract", project.json("pin", "Prices are whole cents.")["rulings"][0]["commitment_id"])
    project.run("ingest", "-", stdin='{"reply": "No agent."}\n', status=1)
    with mock.patch("secrets.token_urlsafe", return_value="no-secret"):
        return Tokens(project.settings()).create("wall", "reader")


def _record(release, project):
    project.write(".scorekeeper/keys/signing.pem", SIGNING_KEY.pem())
    token = _live_a_little(project)
    shown = {"token": token, "board": project.json("board"), "dead-letters": project.json("dead-letters")}
    files = {
        "surface.txt": "\n".join(surface()),
        "mcp-tools.json": json.dumps(mcp_tools(BIN / "scorekeeper-mcp", project.environment), indent=1),
        "log.sql": dump(project.home / "log.db"),
        "tokens.json": (project.home / "tokens.json").read_text(),
        "checkpoint.txt": project.run("checkpoint").stdout.rstrip("\n"),
        "shown.json": json.dumps(shown),
    }
    release.mkdir(parents=True)
    for name, text in files.items():
        (release / name).write_text(text + "\n")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, Project(Path(scratch)) as scratch_project:
        _record(FOLDER / sys.argv[1], scratch_project)
