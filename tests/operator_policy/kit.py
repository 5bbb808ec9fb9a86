"""Short ways to apply a policy, and to make and record calls under it."""

from scorekeeper.events.stages import Op
from scorekeeper.events.turn import Turn
from scorekeeper.services.app import steps
from scorekeeper.services.app.operations import OPERATIONS
from scorekeeper.services.app.operations.requests import Request
from scorekeeper.services.config.tokens import Grant
from tests.support import turns


def operate(service, name, body=None, /, *, by="operator", **parameters):
    grant = Grant(name=f"the-{by}", role=by, hash="of a token")
    return steps.finish(OPERATIONS[name].steps(Request(service, grant, parameters, body)))


def apply(service, *rules, name="shop", **fields):
    numbered = [{"id": f"rule-{index}", **each} for index, each in enumerate(rules, 1)]
    operate(service, "apply_policy", {"rules": numbered, **fields}, name=name)


def call(tool, output="", failed=False, /, **arguments):
    return {"name": tool, "input": arguments, "output": output, "failed": failed}


def gate(service, tool, **who):
    return service.gate(turns.request(tool, **who))


def ran(service, *calls, role="harness", **who):
    """The receipt of a turn with those calls."""
    return service.record([Turn.model_validate({"agent": "main", "tools": calls, **who})], role)[0]


def conflicts(receipt):
    """The index of each call that broke a rule."""
    return [index for each in receipt.rulings if each.op == Op.BRANCH_CONFLICT for index in each.calls]


def talk(service, *lines, **who):
    """The agent's lines start with `>`. The others are the customer's."""
    said = (turns.said(each[1:], **who) if each[0] == ">" else turns.heard("customer", each, **who) for each in lines)
    turns.record(service, *said)
