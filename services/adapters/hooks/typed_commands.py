"""Our commands, typed by the person as a prompt or into a permission prompt's text field."""

import re
import shlex
import sys
from pathlib import Path
from typing import NamedTuple

from scorekeeper.events.errors import BadInput, NotPermitted, ScorekeeperError
from scorekeeper.events.json_values import Json
from scorekeeper.projections.text import one_line
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.adapters.hooks.asks import rule_lines

_COMMAND = re.compile(
    r"[/`]?scorekeeper[ :](board|review|approvals|approve|decline|drop|retract|keep|confirm|resolve(?= --keep))"
    r"((?: +(?:[ac]-[\w-]+|--decline|--keep|--drop))*)[.`]*"
)
_RULE_ANSWERS = {"drop": "drop", "retract": "drop", "keep": "keep", "confirm": "keep"}
_RULE_OPERATIONS = {"drop": "retract", "keep": "confirm"}
_RULING_WORDS = {
    "APPROVE": "allowed once:",
    "DECLINE": "declined:",
    "RETRACT": "dropped the rule:",
    "SUPPORT": "confirmed the rule:",
    "SUPERSEDE": "now in force:",
}


class Command(NamedTuple):
    verb: str
    target: str
    """An approval's or a commitment's id, if one was named."""
    flags: frozenset[str]


class Outcome(NamedTuple):
    message: str
    released: str = ""
    """The stopped call that may now run, if there is one."""


def parse(text: str) -> Command | None:
    if (found := _COMMAND.fullmatch(text.strip())) is None:
        return None
    words = found[2].split()
    target = next((each for each in words if not each.startswith("--")), "")
    return Command(found[1], target, frozenset(each[2:] for each in words if each.startswith("--")))


def carry_out(command: Command, connection: BoardConnection, latest_ask: str | None, *, attended: bool) -> Outcome:
    try:
        if command.verb == "board":
            return Outcome(str(connection.call("digest")["digest"]) or "The board is empty.")
        if command.verb == "review":  # It needs a terminal of its own, and the plugin's copy is not on the path.
            program = shlex.quote(str(Path(sys.executable).with_name("scorekeeper")))
            return Outcome(f"run this in a terminal, in the project's folder: {program} review")
        if command.verb == "approvals":
            return Outcome(_listed(connection.call("approvals")["approvals"]))
        if not attended:  # An agent can start such a session from its shell.
            raise NotPermitted("nobody is at this session's keyboard, so run that command in a terminal")
        outcome = _change(command, connection, latest_ask)
    except ScorekeeperError as error:
        return Outcome(one_line(str(error)))
    connection.publish()
    return outcome


def _change(command: Command, connection: BoardConnection, latest_ask: str | None) -> Outcome:
    if command.verb == "resolve":
        return Outcome(_summary(connection.call("resolve", {"keep": command.target})))
    if {"keep", "drop"} <= command.flags:
        raise BadInput("a rule is either kept or dropped: give one of --keep and --drop")
    rule = _RULE_ANSWERS.get(command.verb) or next(iter(command.flags & {"keep", "drop"}), None)
    if command.verb in _RULE_ANSWERS and command.target.startswith("c-"):
        return Outcome(_summary(connection.call(_RULE_OPERATIONS[_RULE_ANSWERS[command.verb]], id=command.target)))
    if not (approval_id := command.target or latest_ask):
        raise BadInput("no question is open in this session, so name an id")
    approval = connection.call("approval", id=approval_id)
    if rule and approval["status"] != "waiting":  # The call was answered in the prompt. This is about its rules.
        receipts = [
            connection.call(_RULE_OPERATIONS[rule], id=each["id"]) for each in approval["rules"] if each["asks"]
        ]
        return Outcome(_summary(*receipts) or "that rule has already been kept, dropped or lifted")
    approve = "decline" not in (command.verb, *command.flags) and (command.verb == "approve" or rule == "drop")
    receipt = connection.call("answer_ask", {"approve": approve, "rule": rule}, id=approval_id, role="harness")
    return Outcome(_summary(receipt), approval["summary"] if approve else "")


def _summary(*receipts: Json) -> str:
    if problem := next(filter(None, (each["problem"] for each in receipts)), None):
        raise BadInput(problem)
    rulings = (ruling for each in receipts for ruling in each["rulings"])
    return "; ".join(
        f'{_RULING_WORDS.get(each["op"], each["op"])} "{one_line(each["claim"] or each["quote"], 200)}"'
        for each in rulings
    )


def _listed(approvals: list[Json]) -> str:
    lines = [
        line
        for each in approvals
        for line in (
            f"{each['id']} {one_line(each['agent'])}: {one_line(each['summary'])}",
            *(f"  {line}" for rule in each["rules"] for line in rule_lines(rule)),
        )
    ]
    return "\n".join(["these calls are waiting:", *lines]) if lines else "no call is waiting for an answer"
