"""From what a caller sent to the entry that the log keeps."""

import json
import os
import pwd
import uuid
from datetime import UTC, datetime
from functools import cache
from typing import TypeVar

import orjson
from pydantic import BaseModel, ValidationError

from scorekeeper.events import ids
from scorekeeper.events.credentials import LOCAL, TokenChange
from scorekeeper.events.errors import BadInput, NotPermitted, TooLarge
from scorekeeper.events.inputs import (
    Body,
    Challenge,
    Command,
    Exchange,
    GateFinding,
    GrantPass,
    Inherit,
    Pin,
    Retract,
    SettlePass,
)
from scorekeeper.events.json_values import dumped
from scorekeeper.events.log.interface import DeadLetter
from scorekeeper.events.model import canonical, sha256
from scorekeeper.events.policies import RESERVED_BOARD_PREFIX, TOKEN_BOARD
from scorekeeper.events.stages import Entry, Role
from scorekeeper.events.times import instant
from scorekeeper.events.turn import MAX_NAME_CHARACTERS, MAX_PATH_CHARACTERS, PEOPLE, Caller, Turn
from scorekeeper.events.wire import describe
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.redaction import DEFAULT_REDACTION, NO_REDACTION, Redaction
from scorekeeper.services.door.cleaning import clean, redact_field
from scorekeeper.services.door.commands import redacted_command
from scorekeeper.services.door.exchange import exchange_of
from scorekeeper.services.door.limits import MAX_ENTRY_BYTES, MAX_TOOL_CALLS
from scorekeeper.services.door.personal import Marker

Model = TypeVar("Model", bound=BaseModel)

_OPEN_TO_AGENTS = (Pin, Retract, Challenge, GateFinding, GrantPass, SettlePass)
_DEAD_LETTER_CHARACTERS = 140_000  # Six bytes a character at worst, and it too must fit in a record.


def now() -> str:
    return instant(datetime.now(UTC))


@cache
def local_credential() -> str:
    """For an input that names none. It is the account that runs this process, which no variable can change."""
    try:
        return LOCAL + pwd.getpwuid(os.getuid()).pw_name
    except KeyError:  # A container's user often has no name.
        return f"{LOCAL}{os.getuid()}"


def require_ordinary(board: str) -> None:
    if board.startswith(RESERVED_BOARD_PREFIX):
        raise NotPermitted(f"field 'board': names that start with {RESERVED_BOARD_PREFIX!r} are reserved")


def validate(model: type[Model], data: object) -> Model:
    if not isinstance(data, dict):
        raise BadInput(f"a JSON object was expected, not {'null' if data is None else type(data).__name__}")
    try:
        return model.model_validate(data)
    except ValidationError as error:
        raise BadInput(describe(error)) from None
    except ValueError:  # Pydantic lets this through when it turns an integer into text.
        raise TooLarge("a field holds an integer with too many digits") from None


def admit(
    turn: Turn,
    role: Role,
    recorded_at: str | None = None,
    *,
    credential: str = "",
    redaction: Redaction = DEFAULT_REDACTION,
) -> Entry:
    if role == "agent" and turn.prompt and turn.prompt.speaker in (*PEOPLE, "instructions"):
        raise NotPermitted(f"field 'prompt.from': an agent's credential cannot speak as {turn.prompt.speaker!r}")
    require_ordinary(turn.board)
    if len(turn.tools) > MAX_TOOL_CALLS:
        raise TooLarge(f"field 'tools': a turn may hold at most {MAX_TOOL_CALLS} calls")
    exchange, contents = exchange_of(turn, redaction)
    body = Exchange.model_validate(exchange)
    return _stamp(_redacted_caller(turn), body, contents, role, turn.turn_id, turn.time, recorded_at, credential)


def admit_command(
    caller: Caller,
    command: Pin | Command,
    role: Role,
    *,
    turn_id: str | None = None,
    time: str | None = None,
    credential: str = "",
    redaction: Redaction = DEFAULT_REDACTION,
) -> Entry:
    if role == "agent" and not isinstance(command, _OPEN_TO_AGENTS):
        raise NotPermitted(f"an agent's credential cannot send a {command.type!r} command")
    if isinstance(command, Pin) and command.locked and role != "operator":
        raise NotPermitted("field 'locked': only an operator's credential can lock a pin")
    if isinstance(command, Pin | GateFinding):
        require_ordinary(caller.board)
    if isinstance(command, TokenChange) and (role, caller.board) != ("operator", TOKEN_BOARD):
        raise NotPermitted(f"only an operator's credential changes tokens, and only on {TOKEN_BOARD}")
    fields = command.model_dump()
    _require_fit(dumped(fields).encode())  # Before the cost of redaction, and again after it.
    marker = Marker(redaction)
    # A token's change holds only names, and inherited rules are copies from the log.
    is_marked = not isinstance(command, Inherit)
    redacted = fields if isinstance(command, TokenChange) else redacted_command(fields, marker if is_marked else None)
    forms = [redacted, *(redacted_command(fields, Marker(each)) for each in redaction.earlier(marker.replaced))]
    try:
        contents = [orjson.dumps(each, option=orjson.OPT_SORT_KEYS | orjson.OPT_STRICT_INTEGER) for each in forms]
    except orjson.JSONEncodeError:
        raise TooLarge("the command holds an integer of 2^53 or more") from None
    _require_fit(contents[0])
    body = validate(type(command), redacted)
    return _stamp(_redacted_caller(caller), body, contents, role, turn_id, time, None, credential)


def dead_letter(
    origin: str,
    reason: str,
    payload: bytes,
    role: Role,
    board: str | None = None,
    *,
    redaction: Redaction = DEFAULT_REDACTION,
) -> DeadLetter:
    text = clean(payload.decode(json.detect_encoding(payload), errors="replace"), _DEAD_LETTER_CHARACTERS, redaction)
    return DeadLetter(
        id="d-" + ids.derive(origin, text, length=12),
        origin=clean(origin, MAX_PATH_CHARACTERS, NO_REDACTION),
        reason=clean(reason, 2000, redaction),
        payload=text,
        board=board and clean(board, MAX_NAME_CHARACTERS, NO_REDACTION),
        role=role,
        recorded_at=now(),
    )


def _require_fit(command: bytes) -> None:
    if len(command) > MAX_ENTRY_BYTES:
        raise TooLarge(f"the command is over {MAX_ENTRY_BYTES} bytes")


def _redacted_caller(caller: Caller) -> Caller:
    """Names and ids stay as they are: redaction could make two of them the same."""
    limits = {"cwd": MAX_PATH_CHARACTERS, "root": MAX_PATH_CHARACTERS, "traceparent": MAX_NAME_CHARACTERS}
    return caller.model_copy(update={name: redact_field(getattr(caller, name), each) for name, each in limits.items()})


def _stamp(
    caller: Caller,
    body: Body,
    contents: list[bytes],
    role: Role,
    turn_id: str | None,
    time: str | None,
    recorded_at: str | None,
    credential: str,
) -> Entry:
    recorded_at, turn_id, parent = recorded_at or now(), turn_id or uuid.uuid4().hex, caller.parent
    context = [caller.board, turn_id, caller.agent, caller.session, caller.cwd, time, parent, caller.link]
    input_hash, *former_hashes = (sha256(canonical(context) + each) for each in contents)
    return Entry(
        type=body.type,
        board=caller.board,
        turn_id=turn_id,
        receipt_id=ids.receipt_id(caller.board, turn_id),
        agent=caller.agent,
        session=caller.session,
        role=role,
        credential=credential or local_credential(),
        time=time or recorded_at,
        recorded_at=recorded_at,
        parent_receipt_id=parent,
        link=caller.link if parent else None,
        traceparent=caller.traceparent,
        input_hash=input_hash,
        former_hashes=tuple(former_hashes),
        cwd=caller.cwd,
        root=caller.root or project_root(caller.cwd),
        body=body,
    )
