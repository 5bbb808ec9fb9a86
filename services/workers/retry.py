"""Dead letters, tried again with the authority that each first had."""

from contextlib import closing

from scorekeeper.events.errors import BadInput, NotPermitted
from scorekeeper.events.log.interface import DeadLetter
from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.app.items import identified
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.workers.model.worker import ORIGIN, ModelWorker

_MODEL_WAIT_SECONDS = 300


def retry(service: BoardService, letter: DeadLetter, mended: bytes | None = None) -> str | None:
    """What is still wrong with it, if anything."""
    try:
        if letter.origin.startswith(ORIGIN):
            return _read_again(service, letter)
        service.record([_turn_in(letter, mended)], letter.role)
    except (BadInput, NotPermitted) as error:
        return str(error)
    service.log.clear_dead_letters([letter.id])
    return None


def _turn_in(letter: DeadLetter, mended: bytes | None) -> Turn:
    if not (mended or letter.payload):
        raise BadInput(letter.reason)
    turn = door.validate(Turn, door.parse_json(mended or letter.payload.encode()))
    if letter.board and "board" not in turn.model_fields_set:
        turn = turn.model_copy(update={"board": letter.board})
    return identified(turn, letter.id)


def _read_again(service: BoardService, letter: DeadLetter) -> str | None:
    with closing(ModelWorker(service)) as worker:
        worker.read_again(letter.board or "", letter.origin.removeprefix(ORIGIN))
        service.log.clear_dead_letters([letter.id])
        worker.drain(_MODEL_WAIT_SECONDS)
    return next((each.reason for each in service.log.dead_letters() if each.id == letter.id), None)
