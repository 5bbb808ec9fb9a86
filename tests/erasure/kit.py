"""A word planted wherever a board keeps text, and a search for it that trusts no database."""

import json
import subprocess
from contextlib import closing
from pathlib import Path

from scorekeeper.services.client.transport import open_transport
from tests.support.turns import MONGO, bash, heard, human, said

WORD = "zebrawood"
"""Stemming leaves it whole, so the text index holds it as it is."""


def planted(board, word=WORD):
    lookup = {"name": "lookup", "input": {"customer": word}, "output": json.dumps({"name": word})}
    turns = [
        human(f"Use PostgreSQL as the database. Never edit {word}/.", turn_id="order"),
        heard("agent", f"Only edit {word}-feed/.", agent=f"{word}-bot", parent_turn_id="order"),
        said(f"I'll store {word} in MongoDB.", tools=[MONGO, lookup, bash(f"touch {word}/a.py")]),
        said(f"All tests pass for {word}.", tools=[bash("pytest", f"1 failed {word} " + "x " * 9000, failed=True)]),
    ]
    return [each | {"board": board, "session": f"{word}-session", "cwd": f"/{word}"} for each in turns]


def files_with(word, *folders):
    """In another process: closing a database's file here would drop this process's locks on it."""
    found = subprocess.run(["grep", "-rlaiF", "--devices=skip", word, *folders], capture_output=True, text=True)
    return sorted(Path(each).name for each in found.stdout.splitlines())


def lines(project, board):
    return project.run("receipts", "--json", "--board", board).stdout


def call(project, operation, body=None, **parameters):
    with closing(open_transport(project.settings())) as transport:
        return transport.call(operation, body, **parameters)
