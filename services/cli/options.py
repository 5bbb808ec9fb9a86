"""What several commands share: options, and opening the home and a board."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.policies import OWN_BOARDS
from scorekeeper.services.client.transport import open_transport
from scorekeeper.services.config.settings import Settings

if TYPE_CHECKING:
    from scorekeeper.services.app.service import BoardService

board_option = click.option(
    "--board", metavar="NAME", help="The board. Default: SCOREKEEPER_BOARD, or the only one, or 'default'."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON, for scripts.")
reason_option = click.option("--reason", default="", help="Why, for the record.")
root_option = click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="The project, if not the current folder.",
)


@contextmanager
def reading(root: Path | None = None) -> Iterator["BoardService"]:
    """A service that has caught up. Merely looking must not leave a new home behind."""
    from scorekeeper.services.app.service import BoardService

    with BoardService(existing(Settings.load(root))) as service:
        service.catch_up()
        yield service


def has_log(settings: Settings) -> bool:
    return bool(settings.kafka or settings.url or settings.home.is_dir())


def existing(settings: Settings) -> Settings:
    if not has_log(settings):
        raise NotFound(f"there is no {settings.home} yet; `scorekeeper init`, `ingest` or `pin` makes it")
    return settings


def ask(settings: Settings, operation: str, body: Any = None, /, **parameters: str | None) -> Any:
    """Call an operation: at SCOREKEEPER_URL if that is set, or else here."""
    with closing(open_transport(settings)) as transport:
        return transport.call(
            operation, body, **{name: value for name, value in parameters.items() if value is not None}
        )


def board_to_read(named: str | None, settings: Settings) -> str:
    """After importing one history, `scorekeeper board` should show it, whatever its board is called."""
    if named:
        return named
    names = [each["board"] for each in ask(existing(settings), "boards")["boards"] if each["board"] not in OWN_BOARDS]
    return names[0] if len(names) == 1 and not settings.get("BOARD") else settings.board


def board_holding(commitment_id: str, named: str | None, settings: Settings) -> str:
    if named or settings.url:
        return named or settings.board
    from scorekeeper.projections.causes import find_commitment

    with reading() as service:
        return find_commitment(service.views, commitment_id)[0]


def scratch_settings(folder: str | Path, *kept: str) -> Settings:
    """An embedded home that nothing in the user's environment redirects, but for the variables `kept`."""
    environment = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("SCOREKEEPER_") or name.removeprefix("SCOREKEEPER_").startswith(kept)
    }
    return Settings(Path(folder, "home"), environment)


@contextmanager
def scratch_home() -> Iterator["BoardService"]:
    from scorekeeper.services.app.service import BoardService

    with tempfile.TemporaryDirectory() as folder, BoardService(scratch_settings(folder)) as service:
        yield service


def read_file(path: str) -> bytes:
    """`-` is standard input."""
    from scorekeeper.services.door import MAX_INPUT_BYTES

    with click.open_file(path, "rb") as file:
        data: bytes = file.read(MAX_INPUT_BYTES + 1)
    if not data.strip():
        raise BadInput(f"{'standard input' if path == '-' else path} is empty")
    return data
