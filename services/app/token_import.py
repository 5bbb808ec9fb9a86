"""Moves the tokens of release 0.1 from `tokens.json` into the log. Any process may, any number of times."""

from scorekeeper.events import ids
from scorekeeper.events.credentials import INTERNAL, IssueToken, Token
from scorekeeper.events.policies import TOKEN_BOARD
from scorekeeper.events.stages import Entry
from scorekeeper.events.turn import Caller
from scorekeeper.services import door
from scorekeeper.services.config.tokens import TokenFile
from scorekeeper.services.runtime.adoption import AGENT
from scorekeeper.services.runtime.interface import Runtime


def import_tokens(file: TokenFile, runtime: Runtime) -> list[Entry]:
    """Returns the entries that have no receipt yet. The file is emptied once there are none."""
    if not (tokens := file.tokens()):
        return []
    if missing := _missing(tokens, runtime):
        runtime.submit(missing)
        missing = _missing(tokens, runtime)
    if not missing:
        file.mark()
        file.clear()
    return missing


def _missing(tokens: list[Token], runtime: Runtime) -> list[Entry]:
    runtime.catch_up()
    known = {each.token.hash for each in runtime.views.tokens.all()}
    return [
        door.admit_command(
            Caller(board=TOKEN_BOARD, agent=AGENT),
            IssueToken(token=each),
            "operator",
            turn_id=ids.turn_key(each.model_dump_json()),
            credential=f"{INTERNAL}tokens.json",
        )
        for each in tokens
        if each.hash not in known
    ]
