"""The facts of one tool call."""

import re
from collections.abc import Iterator, Sequence

from scorekeeper.events.actions import shortened
from scorekeeper.events.effects import SHELL_OR_FILE, Act, Effect
from scorekeeper.events.evidence import Fact
from scorekeeper.events.json_values import Json
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.facts.acts import act_facts, posting_key
from scorekeeper.services.evidence.facts.changes import CODE, RESTORE, WHOLE_TREE, file_facts
from scorekeeper.services.evidence.facts.checks import check_facts, is_log, log_facts, logged_checks
from scorekeeper.services.evidence.facts.shell import ShellCall, last_line
from scorekeeper.services.evidence.facts.side_effects import as_request
from scorekeeper.services.evidence.facts.tools import WRITE, tool_facts
from scorekeeper.services.evidence.facts.turns import DELEGATING, result_of_delegate
from scorekeeper.services.evidence.facts.words import TOOL_WORDS
from scorekeeper.services.evidence.values import values_in

_DELIVERING = frozenset({"BashOutput", "TaskOutput", "AgentOutputTool", "Monitor", "write_stdin"})
_RESTORING = (["git", "checkout"], ["git", "restore"], ["git", "reset"], ["git", "clean"])
_MERGING = (["git", "pull"], ["git", "merge"], ["git", "rebase"])
_BRINGS_IN_CODE = re.compile(r"^(?:Fast-forward|Merge made by|Successfully rebased)", re.MULTILINE)
_FILE_TOOLS = frozenset({"Bash", "Edit", "MultiEdit", "NotebookEdit", "Read", "Write"})


def facts_of(call: ToolCall, effects: Sequence[Effect], budget: Budget) -> list[Fact]:
    """In the order in which they happened, as far as that is known."""
    if call.name in DELEGATING:
        has_ended = call.output and not call.failed and not call.output.startswith("Async agent launched")
        return [result_of_delegate(call.output)] if has_ended else []
    if call.name in _DELIVERING:
        if "<task_type>local_agent" in call.output[:300]:
            return [result_of_delegate(call.output.partition("<output>")[2])]
        return (logged_checks if "<status>running" in call.output[:300] else log_facts)(call.output, budget)
    if is_business_tool(call, effects):
        return list(tool_facts(call, budget))
    if request := as_request(call, effects):
        return list(tool_facts(request, budget))
    if any(each.subject == "run" for each in effects):
        return list(_shell_facts(ShellCall(call, effects, budget), call))
    if call.name in TOOL_WORDS["acting"] and not call.failed:
        return [Fact(kind="call", name=call.name, outcome="unknown", detail=WRITE)]
    if call.failed or call.name in TOOL_WORDS["internal"]:
        return []
    logs = any(each.subject == "read" and is_log(each.value) for each in effects)
    return [*file_facts(effects, call.input), *(log_facts(call.output, budget) if logs else ())]


def arguments_of(call: ToolCall, effects: Sequence[Effect]) -> Json:
    return shortened(call.input) if is_business_tool(call, effects) else {}


def is_business_tool(call: ToolCall, effects: Sequence[Effect]) -> bool:
    """Any tool but the harness's own, and those for the shell and files."""
    is_known = call.name in _FILE_TOOLS or call.name in TOOL_WORDS["internal"] or call.name in DELEGATING | _DELIVERING
    return not is_known and all(each.detail != SHELL_OR_FILE for each in effects)


def _shell_facts(shell: ShellCall, call: ToolCall) -> Iterator[Fact]:
    if shell.was_refused:
        yield from act_facts(shell)
        return
    files = [] if call.failed else list(_files(shell))
    writes_last = _writes_after_checking(shell.effects)
    yield from () if writes_last else files
    yield from check_facts(shell)
    yield from files if writes_last else ()
    yield from act_facts(shell)
    yield _run_fact(shell)


def _run_fact(shell: ShellCall) -> Fact:
    """For the call as a whole, named after its main command."""
    weighed = (each for each in shell.commands if not each.is_plain or each.program in ("git", "gh", "glab"))
    command = next(weighed, shell.commands[0])
    outcome, name = shell.outcome_by_status(command), " ".join(command.words[:2])[:60]
    quote = last_line(shell.output) if outcome == "failed" else ""
    if key := posting_key(shell.script):
        name, values = " ".join(command.words[:3]), values_in(shell.output)
        return Fact(kind="call", name=name, outcome=outcome, detail=WRITE, values=values, key=key, quote=quote)
    return Fact(kind="run", name=name, outcome=outcome, observed=command.is_plain, quote=quote)


def _files(shell: ShellCall) -> Iterator[Fact]:
    restores = any(each.words[:2] in _RESTORING for each in shell.commands)
    yield from file_facts(shell.effects, {}, restores=restores)
    if any(each.words[:2] in _MERGING and "-i" not in each.words for each in shell.commands):
        if _BRINGS_IN_CODE.search(shell.output):
            yield Fact(kind="change", name=WHOLE_TREE, detail=CODE, observed=True, quote="commits were merged in")
    elif any(act.value == Act.ADD_DEPENDENCY and not act.path for each in shell.commands for act in each.acts):
        yield Fact(kind="change", name=WHOLE_TREE, detail=CODE, observed=True, quote="a dependency was added")
    elif any(each.words[:3] in (["git", "stash", "pop"], ["git", "stash", "apply"]) for each in shell.commands):
        yield Fact(kind="change", name="", detail=RESTORE, observed=True)


def _writes_after_checking(effects: Sequence[Effect]) -> bool:
    order = [each.subject for each in effects if each.subject == "check" or (each.subject == "write" and each.path)]
    return order[:1] == ["check"] and order[-1] == "write"
