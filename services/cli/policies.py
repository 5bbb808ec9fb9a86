"""Applying an operator's policies, and trying them first."""

import getpass
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import orjson

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import Json
from scorekeeper.events.policies import POLICY_BOARD, PROJECT_FILE, Policy
from scorekeeper.events.times import parse_instant
from scorekeeper.projections.text import counted, to_the_minute
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.drafting import draft
from scorekeeper.services.cli.options import ask, existing, json_option, reading, scratch_home
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import Settings

if TYPE_CHECKING:
    from scorekeeper.services.evaluation.policy_trials import Change, Outcome
    from scorekeeper.services.operator_policy.files import PolicyFile, Source

POLICY_FILE = click.Path(path_type=Path, allow_dash=True, exists=True, dir_okay=False)
file_argument = click.argument("path", metavar="FILE", type=POLICY_FILE)
_MAX_CHANGES_SHOWN = 20


@click.group()
def policy() -> None:
    """Apply, test and rehearse policies: rules on any tool, for many boards."""


policy.add_command(draft)


@policy.command()
@click.argument("path", metavar="[FILE]", type=POLICY_FILE, required=False)
@json_option
def apply(path: Path | None, as_json: bool) -> None:
    """Replace the policy of that name with the one in a YAML or JSON file. Default: this project's policy file."""
    if path is None and not _project_file().exists():
        raise BadInput(f"name a file, or write {_project_file()}")
    apply_policy(_to_apply(path or _project_file()), Settings.load(), as_json=as_json)


def apply_policy(new: Policy, settings: Settings, *, as_json: bool = False) -> None:
    receipt = ask(settings, "apply_policy", new.model_dump(mode="json"), name=new.name, agent=_user())
    terminal.show_result(receipt, as_json)
    if as_json:
        return
    if version := receipt.get("policy"):
        does = "is enforced on" if new.mode == "enforce" else "observes, and stops nothing, on"
        say(f"Version {version['number']} of policy {new.name} {does} boards {', '.join(new.boards) or '(none)'}.")
    else:
        say(f"Policy {new.name} is already in force as it is written here.")


@policy.command()
@click.argument("name")
@json_option
def remove(name: str, as_json: bool) -> None:
    """End a policy. Its versions stay in the log."""
    terminal.show_result(ask(existing(Settings.load()), "remove_policy", name=name, agent=_user()), as_json)


@policy.command("list")
@json_option
def list_policies(as_json: bool) -> None:
    """List the policies in force."""
    answer = ask(existing(Settings.load()), "policies")
    if as_json:
        terminal.print_json(answer)
    elif answer["policies"]:
        terminal.table("Policies", [_row(each) for each in answer["policies"]])
    else:
        say("There is no policy. `scorekeeper policy apply FILE` adds one.")


@policy.command()
@click.argument("name")
@json_option
def show(name: str, as_json: bool) -> None:
    """Print a policy as it is in force."""
    import yaml

    version = ask(existing(Settings.load()), "policy", name=name)
    if as_json:
        terminal.print_json(version)
    else:
        row = _row(version)
        say(text(f"# Version {row['version']}, applied by {row['applied by']} at {row['at']}", "dim"))
        click.echo(yaml.safe_dump(version["policy"], sort_keys=False, allow_unicode=True, width=120), nl=False)


@policy.command()
def schema() -> None:
    """Print the JSON Schema of a policy file, for editors."""
    from scorekeeper.services.operator_policy.files import PolicyFile

    document = {"$schema": "https://json-schema.org/draft/2020-12/schema", **PolicyFile.model_json_schema()}
    terminal.print_line(orjson.dumps(document, option=orjson.OPT_INDENT_2))


@policy.command()
@file_argument
@json_option
def test(path: Path, as_json: bool) -> None:
    """Check a policy file, and put each of its examples to the gate. Exits 1 if one has another outcome."""
    from scorekeeper.services.evaluation.policy_trials import try_example

    (written, source), results = read_policy_file(path), []
    for index, example in enumerate(written.examples):
        outcome = try_example(written.policy, example, scratch_home, Settings.load())
        passed = outcome.word == example.expect and example.rule in (None, *outcome.rules)
        named = {"where": source.place_of(("examples", index)), "name": example.name or example.tool}
        wanted = {"expected": example.expect, "expected_rule": example.rule}
        results.append({**named, "passed": passed, **wanted, **_shown(outcome)})
    met = {rule for each in results for rule in each["rules"]}
    untried, failed = [each.id for each in written.rules if each.id not in met], [e for e in results if not e["passed"]]
    if as_json:
        terminal.print_json({"examples": results, "untried_rules": untried})
    else:
        for each in failed:
            expected = " by ".join(filter(None, (each["expected"], each["expected_rule"])))
            say(text(each["where"], "cyan"), f"{each['name']}: expected {expected}, got {each['outcome']}.")
            say(text(each["reason"], "dim"), indent=2)
        say(f"The policy is valid. {len(results) - len(failed)} of {counted(len(results), 'example')} passed.")
        if untried:
            say(text(f"No example meets these rules: {', '.join(untried)}.", "yellow"))
    sys.exit(1 if failed else 0)


@policy.command()
@file_argument
@click.option("--since", type=parse_instant, metavar="TIME", help="Leave out what was recorded before then.")
@json_option
def rehearse(path: Path, since: str | None, as_json: bool) -> None:
    """Say what a new version would have stopped in the stored log, against the one in force. Nothing is changed."""
    from scorekeeper.services.evaluation import policy_trials

    new = _to_apply(path)
    with reading() as service:
        old = next(
            (each.policy for each in service.views.board(POLICY_BOARD).policies() if each.policy.name == new.name), None
        )
        found = policy_trials.rehearse(new, old, service, since or "", scratch_home)
    rows = [
        {"rule": each, "in_force": found.in_force.get(each), "new": found.new.get(each)}
        for each in found.new | found.in_force
    ]
    if as_json:
        changes = [each._asdict() | {"was": _shown(each.was), "now": _shown(each.now)} for each in found.changes]
        return terminal.print_json({"calls": found.calls, "rules": rows, "changes": changes})
    terminal.table("Calls that each rule meets", rows)
    for each in found.changes[:_MAX_CHANGES_SHOWN]:
        _show_change(each)
    against = "the version in force" if old else "no policy"
    more = " --json lists them all." if len(found.changes) > _MAX_CHANGES_SHOWN else ""
    return say(
        f"Of {counted(found.calls, 'call')}, {len(found.changes)} would go otherwise than under {against}.{more}"
    )


def _project_file() -> Path:
    return Path(project_root(str(Path.cwd())), PROJECT_FILE)


def _to_apply(path: Path) -> Policy:
    """The project's file is applied as the hooks apply it."""
    from scorekeeper.services.operator_policy.project_file import for_board

    written = read_policy_file(path)[0].policy
    return for_board(written, Settings.load().board) if path.resolve() == _project_file().resolve() else written


def read_policy_file(path: Path) -> "tuple[PolicyFile, Source]":
    from scorekeeper.services.app.policy_files import open_policy

    return open_policy(path, Settings.load().catalogue)


def _user() -> str | None:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # A container may run as an id that has no name.
        return None


def _row(version: Json) -> dict[str, Any]:
    written = version["policy"]
    return {
        "name": written["name"],
        "version": version["number"],
        "mode": written.get("mode", "enforce"),
        "rules": len(written["rules"]),
        "boards": ", ".join(written.get("boards", "*")),
        "applied by": version["applied_by"],
        "at": to_the_minute(version["applied_at"]),
    }


def _shown(outcome: "Outcome") -> dict[str, Any]:
    return {"outcome": outcome.word, "rules": outcome.rules, "reason": outcome.reason}


def _show_change(change: "Change") -> None:
    rules = ", ".join(change.now.rules or change.was.rules)
    say(
        text(f"{change.was.word} → {change.now.word}", "bold"), text(change.call, width=100), text(f"({rules})", "cyan")
    )
    did = "ran" if change.ran else "was stopped"
    say(
        text(f"{change.receipt_id[:12]} {change.agent} on {change.board}, {did} at {change.time[:19]}", "dim"), indent=2
    )
