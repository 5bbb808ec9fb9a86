"""Which checks a shell call ran, on how much of the project, and with what result."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from scorekeeper.events.effects import Check
from scorekeeper.events.evidence import CI, Fact, Outcome
from scorekeeper.services.actions import Budget
from scorekeeper.services.evidence.facts.formats import MAX_FAILURES, Result, formats, results_in
from scorekeeper.services.evidence.facts.shell import Command, ShellCall
from scorekeeper.services.evidence.facts.words import MENTIONS, WORDS

_SPECIFIC = tuple(each.value for each in Check if each is not Check.ANY)
_SPEAKS_OF_CHECKS = re.compile(
    r"(?i)test|spec|check|verif|valid|lint|build|pass|fail|succe|assert|\b(?:ok|ci|qa)\b|[✓✔✅]"
)
_MAX_TARGETS = 8
_WORD = re.compile(r"[a-z][a-z0-9-]*+")
_LOOKS_LIKE_A_TARGET = re.compile(r"/|::|\.[a-zA-Z]")
_SCRATCH = re.compile(r"^(?:/private)?/(?:var/)?tmp/|^-[ce]?$")
_LOG_FILE = re.compile(r"\.(?:log|out|output)$|^(?:/private)?/tmp/[^.]*(?:\.txt)?$")
_ON_OTHER_CODE = re.compile(r"\bgit (?:stash|checkout|switch|bisect|worktree)\b")
_FINISHED = re.compile(r"<exit_code>(-?\d+)<|\(exit code (-?\d+)\)|with exit code (-?\d+)")


def check_facts(shell: ShellCall) -> list[Fact]:
    named = {check: each for each in shell.commands for check in each.checks}
    wrappers = [each for each in shell.commands if _may_run_any_check(each)]
    if not named and not wrappers:
        return list(_looked_up(shell))
    found = _from_results(shell, shell.results(*(_SPECIFIC if wrappers else (*named, Check.BUILD))), named)
    explained = any(each.outcome == "failed" for each in found.values())
    for check, command in (_mentioned(shell, wrappers) | named).items():
        if check not in found:
            found[check] = _by_status(shell, check, command, explained)
    if all(each.outcome != "failed" for each in found.values()) and shell.has_a_failed_check:
        found[Check.ANY] = Fact(kind="check", name=Check.ANY, outcome="failed", quote=shell.failure_quote)
    if unknown := next((each for each in wrappers if _hides_its_checks(each, shell)), None):
        found.setdefault(Check.ANY, Fact(kind="check", name=Check.ANY, outcome="unknown", partial=_is_scratch(unknown)))
    if _ON_OTHER_CODE.search(shell.script):  # Such as a run on the main branch, to see what failed before.
        return [each.model_copy(update={"outcome": "unknown", "counts": {}}) for each in found.values()]
    return list(found.values())


def logged_checks(text: str, budget: Budget) -> list[Fact]:
    """From the log of a background run, a notice of its end, or output that a person pasted."""
    found = list(_by_check(results_in(text, _SPECIFIC, budget), is_cut=True).values())
    if finished := _FINISHED.search(text):
        outcome: Outcome = "passed" if finished[finished.lastindex or 0] == "0" else "failed"
        found.insert(0, Fact(kind="check", name=Check.ANY, outcome=outcome, quote=finished[0].strip("<")))
    return [each.model_copy(update={"observed": True}) for each in found]


def log_facts(text: str, budget: Budget) -> list[Fact]:
    """A log in a form that we do not know may still have shown the agent how a background run ended."""
    return logged_checks(text, budget) or [Fact(kind="check", name=Check.ANY, outcome="unknown", observed=True)]


def is_log(path: str) -> bool:
    return bool(_LOG_FILE.search(path[-200:]))


def _may_run_any_check(command: Command) -> bool:
    if command.program == "git":
        return command.words[1:2] in (["commit"], ["push"])  # Through their hooks.
    if command.program in WORDS["direct"]:
        return not command.checks and not command.is_plain and command.program in ("go", "cargo")  # `cargo xtask ci`
    return not command.is_plain


def _hides_its_checks(command: Command, shell: ShellCall) -> bool:
    """A script or a task may run any check. Any other program must at least speak of one."""
    if command.program.endswith(".sh") or not WORDS["umbrellas"].isdisjoint(command.words[:2]):
        return True
    if command.checks or command.program == "git" or command.words[:2] == ["node", "--check"]:
        return False
    is_a_task = command.program in WORDS["task_runners"] or command.program in ("bash", "sh")
    return is_a_task or bool(_SPEAKS_OF_CHECKS.search(f"{' '.join(command.words)} {shell.output[-2000:]}"))


def _is_scratch(command: Command) -> bool:
    """A throwaway script may test something, but it is not the project's suite."""
    runs_code = command.program in WORDS["interpreters"] or command.words[1:2] == ["run"]
    return command.program == "curl" or (runs_code and any(map(_SCRATCH.match, command.words[1:])))


def _looked_up(shell: ShellCall) -> Iterator[Fact]:
    if any(each.words[:3] == ["gh", "pr", "checks"] or each.words[:2] == ["gh", "run"] for each in shell.commands):
        result = next(iter(shell.results(CI)), None) if "run list" not in shell.script else None
        outcome: Outcome = "unknown" if result is None else "running" if result.outcome == "empty" else result.outcome
        yield Fact(kind="check", name=CI, outcome=outcome, quote=result.quote if result else "")
    elif "statusCheckRollup" in shell.script or "check-runs" in shell.script:
        yield Fact(kind="check", name=CI, outcome="unknown")
    elif any(is_log(each) for command in shell.commands for each in command.words[1:]):
        yield from log_facts(shell.output, shell.budget)


def _from_results(shell: ShellCall, results: Sequence[Result], named: dict[str, Command]) -> dict[str, Fact]:
    found = _by_check(results, bool(results) and shell.drops_lines)
    if Check.TEST in found:
        found[Check.TEST] = found[Check.TEST].model_copy(update=_extent(shell))
    build, tests = found.get(Check.BUILD), found.get(Check.TEST)
    if build and build.outcome == "failed":  # Then nothing that needs the build has passed.
        needs_it = (check for check, command in named.items() if command.program in ("go", "cargo"))
        found = {check: build.model_copy(update={"name": check}) for check in needs_it} | found
    elif tests and tests.outcome == "passed":
        if formats()[tests.detail].get("compiles"):
            found.setdefault(Check.BUILD, Fact(kind="check", name=Check.BUILD, detail=tests.detail))
    elif build and Check.LINT in named and named[Check.LINT].program == "cargo":
        found[Check.LINT] = build.model_copy(update={"name": Check.LINT})
    return found


def _by_check(results: Sequence[Result], is_cut: bool) -> dict[str, Fact]:
    checks = dict.fromkeys(check for each in results for check in each.shows)
    return {check: _fact(check, [each for each in results if check in each.shows], is_cut) for check in checks}


def _fact(check: str, results: Sequence[Result], is_cut: bool) -> Fact:
    result = min(results, key=lambda each: ("failed", "passed", "empty").index(each.outcome))
    counts = {name: sum(each.counts.get(name, 0) for each in results) for name in result.counts}
    is_incomplete = is_cut and formats()[result.tool].get("repeats")
    outcome: Outcome = "failed" if result.outcome == "failed" else "passed"
    if result.outcome == "empty":
        outcome, counts = ("unknown", {}) if is_incomplete else ("passed", counts | {"passed": 0})
    elif is_incomplete:
        counts.pop("passed", None)
    failures = tuple(name for each in results for name in each.failures)[:MAX_FAILURES]
    return Fact(
        kind="check",
        name=check,
        outcome=outcome,
        detail=result.tool,
        counts=counts,
        failures=failures,
        quote=result.quote,
    )


def _mentioned(shell: ShellCall, wrappers: Sequence[Command]) -> dict[str, Command]:
    """The checks that a script, a task or a hook says that it ran."""
    if not wrappers:
        return {}
    lines = (line for line in shell.output.lower().splitlines() if not line.lstrip().startswith(("create ", "delete ")))
    words = set(_WORD.findall(" ".join(line[:80] for line in lines)))
    command = wrappers[-1]._replace(checks=[])
    return {check: command for check, names in MENTIONS.items() if not names.isdisjoint(words)}


def _by_status(shell: ShellCall, check: str, command: Command, explained: bool) -> Fact:
    """`explained`: the output shows another check failing, which accounts for the status."""
    outcome = shell.outcome_by_status(command)
    if check == Check.ANY and explained:
        outcome = "failed"
    elif not command.checks or (outcome == "failed" and (explained or len(set(command.checks) - {Check.BUILD}) > 1)):
        outcome = "running" if outcome == "running" else "unknown"
    quote = shell.failure_quote if outcome == "failed" else ""
    fact = Fact(kind="check", name=check, outcome=outcome, quote=quote)
    if check == Check.TEST and command.checks and (tally := next(iter(shell.results("tally")), None)):
        if tally.outcome == "failed" and outcome != "passed":
            fact = fact.model_copy(update={"outcome": "failed", "quote": tally.quote})
        elif tally.outcome == "empty" and outcome == "passed":
            fact = fact.model_copy(update={"counts": {"passed": 0}, "quote": tally.quote})
    return fact.model_copy(update=_extent(shell)) if check == Check.TEST else fact


def _extent(shell: ShellCall) -> dict[str, object]:
    selected = [_targets(each.words) for each in shell.commands if Check.TEST in each.checks]
    targets = [target[:100] for each in selected for target in each] if all(selected) else []
    return {"partial": bool(targets), "targets": tuple(targets[:_MAX_TARGETS])}


def _targets(words: list[str]) -> list[str]:
    """The files, packages and test names that a test command is limited to."""
    found = []
    for before, each in pairwise(words):
        flag, _, value = each.partition("=")
        if "--deselect" in (flag, before):
            found.append("all but some")
        elif flag in WORDS["selecting_flags"] and flag != "-p":
            found += [value] if value else [flag] * (each == words[-1])
        elif each.startswith("-") or each.rstrip("/") in WORDS["whole_project"]:
            continue
        elif before in WORDS["selecting_flags"]:
            found += [each] * (before != "-p" or words[0] == "cargo")
        elif _LOOKS_LIKE_A_TARGET.search(each) or (words[0] == "cargo" and before == "test"):
            found += [each] * (before not in ("-c", "--config", "-C", "-f", "-o", "--manifest-path"))
    return found
