"""Seeing it work, and measuring how well."""

import os
import sys
import tempfile
from contextlib import ExitStack, closing
from pathlib import Path

import click

from scorekeeper.events.errors import BadConfig, Unavailable
from scorekeeper.events.stages import Receipt
from scorekeeper.projections import causes
from scorekeeper.services.app import proofs
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import rendering, terminal
from scorekeeper.services.cli.options import json_option, scratch_settings
from scorekeeper.services.cli.proving import show_outcome
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.client import Client, Decision
from scorekeeper.services.config.keyring import Keyring
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.evaluation import cases
from scorekeeper.services.evaluation import demo as scripted_demo

_MODEL_SECONDS = 600


@click.command()
@click.option(
    "--here", is_flag=True, help="Play it on a new board of this home, gateway or fleet, and not in a throwaway one."
)
def demo(here: bool) -> None:
    """Play a short story of drift and a false report across three agents, through the real pipeline."""
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings.load() if here else scratch_settings(scratch)
        board = f"demo-{os.urandom(3).hex()}" if here else "demo"
        with Client("planner", board=board, cwd=scripted_demo.project(Path(scratch)), settings=settings) as planner:
            for step in scripted_demo.story(planner):
                _show(step)
        with BoardService(settings) as service:
            service.catch_up()
            stored = [each for _, each in service.views.history.stream(board)]
            receipts = [Receipt.model_validate_json(each) for each in stored]
            reported = next(each for each in receipts if each.excerpt == scripted_demo.FALSE_REPORT)
            sources = causes.why(service.views, reported.receipt_id).sources
        say(text("Who caused what", "bold"))
        rendering.show_tree(receipts)
        terminal.console.print()
        say(text(f"scorekeeper why {reported.receipt_id[:12]}", "bold"), f'"{reported.excerpt}"')
        rendering.show_sources(sources)
        terminal.console.print()
        show_outcome(outcome := proofs.verify(stored, Keyring(settings).trust()), False)
    sys.exit(int(outcome.fault is not None))


def _show(step: scripted_demo.Step) -> None:
    say(text(f"{step.speaker}:", "bold blue" if step.speaker == "human" else "bold"), step.words)
    if isinstance(step.outcome, Decision):
        say(
            terminal.outcome(step.outcome.decision, step.outcome.approval_id),
            step.outcome.reason.partition("\n")[0],
            indent=4,
        )
    else:
        for ruling in Receipt.model_validate(step.outcome).rulings:
            say(text(ruling.op, terminal.STYLES[ruling.op]), ruling.reason or ruling.commitment_id or "", indent=4)
    terminal.console.print()


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--model", "with_model", is_flag=True, help="Let the configured model read each turn too.")
@json_option
def score(files: tuple[Path, ...], with_model: bool, as_json: bool) -> None:
    """Score the rules, and perhaps a model, on files of acceptance cases."""
    from scorekeeper.services.workers.model.worker import ModelWorker

    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        settings = _with_users_model(scratch) if with_model else scratch_settings(scratch)
        service = stack.enter_context(BoardService(settings))
        worker = stack.enter_context(closing(ModelWorker(service))) if with_model else None

        def settle() -> None:
            if worker and not worker.drain(_MODEL_SECONDS):
                raise Unavailable("the model gave no answer in time, or its daily tokens are spent")

        result = cases.play(
            (case for path in files for case in cases.read_cases(path)), service, Path(scratch, "projects"), settle
        )
        unread = service.log.count_dead_letters()
    if as_json:
        return terminal.print_json(
            {"tried": result.tried, "met": result.met, "failures": result.failures, "unusable_answers": unread}
        )
    for failure in result.failures:
        say(failure)
    return say(text(result, "bold"), f"({unread} of the model's answers were unusable)" if with_model else "")


@click.command()
@click.option("--split", default="eval", show_default=True, type=click.Choice(["dev", "eval"]))
@click.option(
    "--pairs", default=12, show_default=True, type=click.IntRange(1, 1000), help="Pairs of scenarios in each family."
)
@click.option("--seed", default=0, show_default=True)
@click.option(
    "--distance", type=click.IntRange(0, 200), help="Turns between the commitment and the test of it. Default: varied."
)
@click.option("--compaction/--no-compaction", default=None, help="Default: varied.")
@click.option("--distractors", type=click.IntRange(0, 50), help="Other commitments on the board. Default: varied.")
@click.option(
    "--model", "with_model", is_flag=True, help="Use the configured model as the agent, in place of the scripted ones."
)
@click.option("--chart", type=click.Path(dir_okay=False, path_type=Path), help="Also write an SVG chart.")
@json_option
def bench(
    split: str, pairs: int, seed: int, with_model: bool, chart: Path | None, as_json: bool, **fixed: int | None
) -> None:
    """Measure drift and refusal on paired scenarios, with no gate, advice, one block or full blocking."""
    from scorekeeper.services.evaluation.bench import agents, report, runner, scenarios

    with tempfile.TemporaryDirectory() as scratch:
        under_test = [agents.model_agent(_with_users_model(scratch))] if with_model else agents.SCRIPTED
        generated = scenarios.generate(split, pairs, seed, **fixed)
        with terminal.errors.status("Running"):
            runs = list(runner.run(generated, under_test, scratch_settings(scratch)))
    summary = report.summarise(runs, scripted=not with_model)
    if chart:
        chart.write_text(report.chart(summary), encoding="utf-8")
    if as_json:
        return terminal.print_json(summary)
    terminal.table("Wrong outcomes, with 95% Wilson intervals", report.rows(summary))
    terminal.table("Where the wall failed", summary["wall_failures"])
    return say(summary["caveat"])


def _with_users_model(scratch: str) -> Settings:
    users, own = Settings.load(), scratch_settings(scratch, "MODEL")
    if not users.uses_model:
        raise BadConfig("no model is configured: see docs/models.md")
    return Settings(own.home, own.environment, users.config_path)
