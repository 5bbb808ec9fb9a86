"""A report on a history, made in a home that is then thrown away."""

import sys
import tempfile
from functools import partial
from itertools import islice
from pathlib import Path

import click

from scorekeeper.events.json_values import Json
from scorekeeper.projections import audit as audits
from scorekeeper.projections.audit_page import as_html
from scorekeeper.projections.text import counted
from scorekeeper.services.adapters.history import find_sources
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.importing import customers_option, into_option, paths_argument, progress_of, warn_of
from scorekeeper.services.cli.options import json_option, scratch_settings
from scorekeeper.services.cli.policies import POLICY_FILE, read_policy_file
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.evaluation.audits import Audit

_MAX_GROUPS = 10
_MAX_FINDINGS = 20
_STYLES = {"refused": "bold red", "asked": "yellow", "warned": "yellow", "challenged": "yellow"}


@click.command()
@paths_argument
@into_option
@customers_option
@click.option(
    "--html", "page", type=click.Path(dir_okay=False, path_type=Path), help="Also write the report as one HTML file."
)
@click.option("--policy", metavar="FILE", type=POLICY_FILE, help="Also hold every call against this policy.")
@click.option("--strict", is_flag=True, help="Exit 1 if a commitment was broken.")
@json_option
def audit(
    paths: tuple[Path, ...],
    board: str | None,
    customers: bool,
    page: Path | None,
    policy: Path | None,
    strict: bool,
    as_json: bool,
) -> None:
    """Report what would have been refused, asked about or challenged."""
    rules = read_policy_file(policy)[0].policy if policy else None
    sources = find_sources(paths)
    with tempfile.TemporaryDirectory() as scratch:
        trial = Audit(scratch_settings(scratch), board, customers, rules)
        report, tally = trial.run(sources, partial(progress_of, sources))
    warn_of(tally)
    report["read"] = tally.as_json()
    if page:
        page.write_text(as_html(report), encoding="utf-8")
    if as_json:
        terminal.print_json(report)
    else:
        _show(report)
    broken = any(finding["broke"] for each in report["boards"] for finding in each["findings"])
    sys.exit(1 if tally.rejected or (strict and broken) else 0)


def _show(report: Json) -> None:
    say(text(audits.headline(report), "bold"))
    if not (summary := report["summary"]):
        return
    terminal.console.print()
    for group in summary[:_MAX_GROUPS]:
        outcome = group["outcome"]
        lead = terminal.padded(f"{group['findings']:>4} {audits.OUTCOMES[outcome]:<11}", _STYLES[outcome])
        subject = f'"{group["subject"]}"' if group["source"] else group["subject"]
        say(lead, text(subject, width=100), text(group["source"] and f"({group['source']})", "dim"))
    if len(summary) > _MAX_GROUPS:
        say(text(f"and {counted(len(summary) - _MAX_GROUPS, 'more subject')}", "dim"), indent=5)
    groups = audits.ranked(report["boards"])
    for finding in (shown := _examples(groups)):
        _show_finding(finding, with_board=len(report["boards"]) > 1)
    if (total := sum(map(len, groups))) > len(shown):
        terminal.console.print()
        say(text(f"These are {len(shown)} of the {total} findings. --json and --html have them all.", "dim"))


def _examples(groups: list[list[Json]]) -> list[Json]:
    """In rank order. Each group gets one place before any gets a second."""
    places = sorted((index, rank) for rank, group in enumerate(groups) for index in range(len(group)))
    return [groups[rank][index] for index, rank in sorted(islice(places, _MAX_FINDINGS), key=lambda each: each[::-1])]


def _show_finding(finding: Json, *, with_board: bool) -> None:
    """A file may hold many conversations on one line, and then only the board tells them apart."""
    terminal.console.print()
    times = f", {finding['count']} times" if finding["count"] > 1 else ""
    say(
        text(finding["where"], "cyan"),
        text(finding["op"], terminal.STYLES[finding["op"]]),
        text(finding["agent"] + times, "bold"),
        text(f"on {finding['board']}" if with_board else "", "dim"),
        text("" if finding["op"] == "CHALLENGE" else f"(would have been {audits.OUTCOMES[finding['outcome']]})", "dim"),
    )
    say(text(f'"{finding["quote"]}": {finding["reason"]}', width=400), indent=2)
    for each in finding["broke"]:
        source = ", ".join(filter(None, (each["source"], each["where"])))
        say(text("against", "dim"), text(f'"{each["quote"]}"', width=300), text(f"({source})", "dim"), indent=2)
