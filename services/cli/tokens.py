"""Tokens: at SCOREKEEPER_URL if that is set, or else in this home's log."""

import re

import click

from scorekeeper.events.credentials import ROLES, AccessRole
from scorekeeper.events.times import later_by, parse_instant
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import ask, existing, json_option
from scorekeeper.services.config.settings import Settings

_DURATION = re.compile(r"([0-9]{1,5})([smhd])")
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


def _expiry(given: str) -> str:
    from scorekeeper.services.door import now

    if duration := _DURATION.fullmatch(given):
        return later_by(now(), int(duration[1]) * _SECONDS[duration[2]])
    try:
        return parse_instant(given)
    except ValueError:
        raise click.BadParameter("write a duration like 30d, 12h or 15m, or a time like 2027-06-30T00:00Z") from None


@click.group()
def token() -> None:
    """Make, list and revoke the gateways' tokens."""


@token.command()
@click.argument("name")
@click.option("--role", required=True, type=click.Choice(ROLES))
@click.option("--board", "boards", multiple=True, metavar="GLOB", help="Limit it to these boards. Repeat it for more.")
@click.option("--agent", "agents", multiple=True, metavar="GLOB", help="Let it act only as these agents. Likewise.")
@click.option("--expires", type=_expiry, metavar="WHEN", help="A duration such as 30d or 12h, or a time.")
def create(name: str, role: AccessRole, boards: tuple[str, ...], agents: tuple[str, ...], expires: str | None) -> None:
    """Print a new token. Only its hash is kept, so it is shown just this once."""
    wanted = {"name": name, "role": role, "boards": boards, "agents": agents, "expires_at": expires}
    made = ask(Settings.load(), "create_token", wanted)
    click.echo(made["token"])
    if made["pending"]:
        terminal.warn(f"It will work once it has its receipt: {made['pending']}")


@token.command("list")
@click.option("--all", "with_revoked", is_flag=True, help="List revoked tokens too.")
@json_option
def list_tokens(with_revoked: bool, as_json: bool) -> None:
    """List the tokens."""
    settings = Settings.load()
    found = ask(settings, "tokens")["tokens"] if settings.url or settings.kafka or settings.home.is_dir() else []
    listed = [each for each in found if with_revoked or each["status"] != "revoked"]
    if as_json:
        return terminal.print_json({"tokens": listed})
    rows = [
        {
            "name": each["name"],
            "role": each["role"],
            "boards": ", ".join(each["boards"]) or "all",
            "agents": ", ".join(each["agents"]) or "any",
            "expires": each["expires_at"][:19] + "Z" if each["expires_at"] else "never",
            "status": each["status"],
            "made by": each["created_by"],
        }
        for each in listed
    ]
    return terminal.table("Tokens", rows) if rows else terminal.say("There are no tokens.")


@token.command()
@click.argument("name")
def revoke(name: str) -> None:
    """Revoke a token. Within seconds every gateway refuses it, and ends its event streams."""
    ask(existing(Settings.load()), "revoke_token", name=name)
