"""What a release promises to keep: its public surface, and what it stored. `record_release.py` records both."""

import ast
import asyncio
import inspect
import sqlite3
from contextlib import closing

import click
import mcp
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from scorekeeper.events.proof.signing import PrivateKey
from scorekeeper.services import client, frameworks
from scorekeeper.services.cli.main import scorekeeper
from scorekeeper.services.gateway.openapi import asyncapi, openapi
from tests.support.processes import ROOT

FOLDER = ROOT / "tests/releases"
SIGNING_KEY = PrivateKey(Ed25519PrivateKey.from_private_bytes(bytes(32)))
"""No secret: a recorded board can be carried on only with the key that began it."""
REDACTION_KEY = "0" * 32
_WORDS = (("description", str), ("title", str))


def surface():
    """A line for each command, option, route, name and argument."""
    routes = (f"{method.upper()} {path}" for path, methods in openapi()["paths"].items() for method in methods)
    names = (line for name in client.__all__ for line in _members(name, getattr(client, name)))
    return sorted({*_commands("scorekeeper", scorekeeper), *routes, *names, *_adapters()})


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


def _adapters():
    """From their source, since the frameworks that they import are not installed here."""
    yield from (f"frameworks.{name}" for name in frameworks.__all__)
    for path in (ROOT / "services/frameworks").glob("*.py"):
        for kind in ast.parse(path.read_text()).body:
            if getattr(kind, "name", "") in ("Scorekeeper", "Tracker"):
                yield (name := f"frameworks.{path.stem}.{kind.name}")
                for each in kind.body:
                    if getattr(each, "name", "") in ("__init__", "hear", "track", "register", "listen"):
                        yield from (f"{name}.{each.name}({it.arg} at {at})" for at, it in enumerate(each.args.args))
                        yield from (f"{name}.{each.name}({it.arg} by name)" for it in each.args.kwonlyargs)


def event_schemas():
    """Without their descriptions, which may be reworded."""

    def shape(value):
        if isinstance(value, dict):
            return {key: shape(each) for key, each in value.items() if (key, type(each)) not in _WORDS}
        return list(map(shape, value)) if isinstance(value, list) else value

    return shape(asyncapi()["components"]["schemas"])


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
