"""Checking a history, and handing it to someone else."""

import sys
from dataclasses import asdict
from pathlib import Path

import click

from scorekeeper.events.errors import BadConfig, NotFound
from scorekeeper.events.proof.signing import Trust
from scorekeeper.events.stages import Receipt
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.text import counted
from scorekeeper.services.app import proofs
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import board_option, board_to_read, existing, json_option, read_file, reading
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.config.keyring import Keyring, read_public
from scorekeeper.services.config.settings import Settings

_ERASURES_SHOWN = 20


@click.command()
@click.argument("file", required=False, type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--key", "keys", multiple=True, help="A public key to trust, in place of the home's: a file, or hex.")
@click.option("--checkpoint", "notes", multiple=True, metavar="FILE", help="A checkpoint that the receipts must reach.")
@json_option
def verify(file: Path | None, keys: tuple[str, ...], notes: tuple[str, ...], as_json: bool) -> None:
    """Check the log, or a FILE of receipts, a bundle or a proof. Exit 1 if anything was altered."""
    settings, checkpoints = Settings.load(), [read_file(each).decode(errors="replace") for each in notes]
    trust = Trust(lambda: map(read_public, keys)) if keys else Keyring(settings).trust()
    if not trust.keys:
        raise BadConfig(f"there is no public key in {settings.home / 'keys'}; give one with --key")
    if file:
        outcome = proofs.verify_file(file, trust, checkpoints)
    else:
        with BoardService(existing(settings)) as service:
            known = {name: head.sequence for name, head in service.views.heads().items()}
            records = (record.value for record in service.log.read(Topic.RECEIPTS))
            outcome = proofs.verify(records, trust, checkpoints, known=known, at_least_once=bool(settings.kafka))
    checked = bool(outcome.boards) and len(outcome.anchored) >= outcome.boards
    if as_json:
        terminal.print_json(
            asdict(outcome)
            | {
                "fault": outcome.fault and outcome.fault._asdict(),
                "ok": not outcome.fault,
                "truncation_checked": checked,
            }
        )
    else:
        show_outcome(outcome, checked)
    sys.exit(int(outcome.fault is not None))


def show_outcome(outcome: proofs.Outcome, truncation_checked: bool) -> None:
    if fault := outcome.fault:
        where = [
            f"{name} {value}"
            for name, value in (
                ("receipt", fault.receipt_id),
                ("board", fault.board),
                ("sequence", fault.sequence),
                ("line", outcome.line),
            )
            if value
        ]
        say(text("ALTERED", "bold red"), f"{', '.join(where)}: {fault.reason}")
    elif not outcome.receipts:
        say(text("There are no receipts to verify.", "yellow"))
    else:
        say(
            text("VERIFIED", "bold green"),
            (
                f"{counted(outcome.receipts, 'receipt')} on {counted(outcome.boards, 'board')}: signatures "
                "and hash chains hold."
            ),
        )
        for each in outcome.erasures[-_ERASURES_SHOWN:]:
            who = each["credential"] or each["agent"]
            say(
                text("ERASED", "bold yellow"),
                f"board {each['board']!r}, up to sequence {each['size']}, by {who} at {each['recorded_at']}.",
            )
        if len(outcome.erasures) > _ERASURES_SHOWN:
            say(f"Those are the latest of {len(outcome.erasures)} erasures. --json lists all.")
        say(
            text(
                "Truncation was checked, against a checkpoint."
                if truncation_checked
                else "Truncation was not checked: that takes a --checkpoint for each board.",
                "dim",
            )
        )


@click.command()
@board_option
def checkpoint(board: str | None) -> None:
    """Print a signed checkpoint of a board. Kept elsewhere, it shows if the log is later cut."""
    name = board_to_read(board, Settings.load())
    with reading() as service:
        sys.stdout.buffer.write(proofs.checkpoint(service, name).encode())


@click.command()
@click.argument("receipt")
def prove(receipt: str) -> None:
    """Print one receipt with a proof that it is in its board, and nothing of the others."""
    with reading() as service:
        sys.stdout.buffer.write(proofs.prove(service, service.views.history.complete(receipt)).encode())


@click.command()
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@click.option("--board", "boards", multiple=True, metavar="NAME", help="Default: every board.")
def bundle(file: Path, boards: tuple[str, ...]) -> None:
    """Write a zip of receipts and checkpoints that verifies anywhere with the public key."""
    with reading() as service:
        proofs.write_bundle(service, boards or list(service.views.heads()), file)
        signers = {
            decode(Receipt, next(service.views.history.stream(name))[1]).key_id
            for name in boards or service.views.heads()
        }
        keys = Keyring(service.settings).trust().keys
    say(
        f"Wrote {file}. Check it with: scorekeeper verify {file}",
        *(f"--key {keys[each].raw.hex()}" for each in sorted(signers) if each in keys),
    )


@click.command("rotate-key")
def rotate_key() -> None:
    """Start signing with a new key. Old receipts stay verifiable."""
    with reading() as service:
        key = proofs.rotate_key(service)
    say(f"Every board now signs with {key.id}. Its public key is {key.raw.hex()}")


@click.command()
@click.argument("form", metavar="prov|xaif|agent-receipts", type=click.Choice(["prov", "xaif", "agent-receipts"]))
@board_option
def export(form: str, board: str | None) -> None:
    """Print a board as W3C PROV-O, xAIF or Agent Receipts."""
    from scorekeeper.projections.exports import agent_receipts, prov, xaif

    name = board_to_read(board, Settings.load())
    with reading() as service:
        if not (head := service.views.head(name)).sequence:
            raise NotFound(f"board {name!r} has no receipts")
        stored = (each for _, each in service.views.history.stream(name))
        if form == "agent-receipts":
            for each in agent_receipts.agent_receipts(stored, Keyring(service.settings).private_key(head.key_id)):
                terminal.print_json(each)
        elif form == "xaif":
            terminal.print_json(xaif.xaif(decode(Receipt, each) for each in stored))
        else:
            sys.stdout.buffer.writelines(
                each.encode() for each in prov.turtle(decode(Receipt, each) for each in stored)
            )
