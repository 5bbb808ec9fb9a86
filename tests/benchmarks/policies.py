"""The gate under a large policy, and a policy over many boards."""

import time
from contextlib import ExitStack
from functools import partial

from tests.benchmarks.timing import interleaved, percentile, seconds
from tests.operator_policy.kit import apply, call, conflicts, ran
from tests.support.processes import Project
from tests.support.turns import outcome, record, request, said

RULES, CALLS, TOOLS, BOARDS = 200, 200, 20, 10_000
CONDITIONS = (
    "args.amount > {n}000",
    'agent == "intern-{n}"',
    '!args.to.endsWith("@shop.example") && args.amount > {n}',
    '!calls.exists(c, c.tool == "verify" && !c.failed && c.result.verified)',
    'calls.exists(c, c.tool == "lookup" && c.result.order == args.order && c.result.status == "state-{n}")',
)
WHOLE_HISTORY = 'calls.exists(c, c.result.order == args.order && c.result.status == "state-{n}")'
ARGUMENTS = {"order": "order-7", "amount": 25.5, "to": "someone@shop.example"}


def _rules(tools, conditions=CONDITIONS):
    each = RULES // tools
    return [{"tool": f"act{n // each}", "when": conditions[n % len(conditions)].format(n=n + 1)} for n in range(RULES)]


def _history():
    for n in range(CALLS):
        tool = "verify" if n == 0 else "lookup" if n % 10 == 0 else f"read{n % TOOLS}"
        yield call(tool, {"order": f"order-{n}", "status": "open", "verified": True, "total": n}, order=f"order-{n}")


def measure(folder):
    yield from _gate(folder)
    with Project(folder / "boards") as project, project.service() as service:
        names = [f"conv-{n}" for n in range(BOARDS)]
        record(service, *(said("Hello.", board=each) for each in names))
        before = service.views.history.last_row()
        took = seconds(lambda: apply(service, *_rules(TOOLS)[:-1], {"tool": "export"}, boards="conv-*"))
        receipts = service.views.history.last_row() - before
        stopping = sum(service.judge(request(call("export"), board=each)).decision == "deny" for each in names)
        assert conflicts(ran(service, call("export"), board=names[-1]))
        yield f"{BOARDS} boards: {receipts} receipt in {took:.2f} s, and then {stopping} of them stop the call"


def _gate(folder):
    """Each policy has a home of its own, with the same history. No rule stops the call, so all must be tried."""
    policies = {
        "no policy": None,
        f"{RULES} rules on {TOOLS} tools": _rules(TOOLS),
        f"the same, with one rule in {len(CONDITIONS)} reading the whole history": _rules(
            TOOLS, (*CONDITIONS[:-1], WHOLE_HISTORY)
        ),
        f"{RULES} rules, all on this tool": _rules(1),
    }
    with ExitStack() as stack:
        inside, over_http = {}, {}
        for number, (name, rules) in enumerate(policies.items()):
            project = stack.enter_context(Project(folder / str(number), RATE_LIMIT=10**6))
            service = stack.enter_context(project.service())
            if rules:
                apply(service, *rules)
            ran(service, *_history())
            tool = call("act0", **ARGUMENTS)
            assert outcome(service, tool) == "allow"
            inside[name] = partial(service.gate, asked := request(tool))
            over_http[name] = partial(project.serve(), "/v1/boards/default/gate", asked.model_dump())
        routes = {"in process, CPU time": (inside, time.process_time), "over HTTP": (over_http, time.perf_counter)}
        for route, (works, clock) in routes.items():
            interleaved(works, 20)
            medians = {name: percentile(samples, 0.5) for name, samples in interleaved(works, 500, clock).items()}
            for name, median in medians.items():
                yield f"{route}, {name}: p50 {1000 * median:.2f} ms, {median / medians['no policy']:.2f} times"
