"""A scorekeeper 0.4 board, with its statuses and links. Its files are only read."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Commitment, Speaker
from scorekeeper.events.errors import BadInput, TooLarge
from scorekeeper.events.inputs import CarriedOver
from scorekeeper.events.json_values import Json, label, mapping, moment, word
from scorekeeper.events.rules import Rule
from scorekeeper.services import door
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.adapters.common.sink import turn_key
from scorekeeper.services.app.items import Carried, Item, Rejected
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope

AGENT = "scorekeeper-0.4"
_MAX_FILE_BYTES = 100_000
_MAX_DEPTH = 20
_MAX_ALIASES = 10
_SOURCES: dict[str, Speaker] = {"user_utterance": "human", "tool_output": "evidence", "document": "document"}


def is_board(path: Path) -> bool:
    return path.is_dir() and any(path.glob("commitments/c-*.yaml"))


def read_board(folder: Path, board: str | None) -> Iterator[Item]:
    import yaml

    records: dict[Path, Json] = {}
    for path in sorted(folder.glob("commitments/c-*.yaml")):
        try:
            records[path] = mapping(_load(path.read_bytes()))
        except BadInput as error:
            yield Rejected(str(path), str(error))
        except (yaml.YAMLError, OSError, ValueError) as error:
            yield Rejected(str(path), f"not valid YAML: {error}")
    by_id = {word(record, "id"): record for record in records.values()}
    for path, record in records.items():
        turn_id = turn_key(AGENT, word(record, "id"), word(record, "claim"))
        try:
            commitment = _commitment(record, by_id, ids.receipt_id(board or ids.DEFAULT_BOARD, turn_id))
            yield Carried(board or ids.DEFAULT_BOARD, turn_id, CarriedOver(commitments=(commitment,)), str(path))
        except BadInput as error:
            yield Rejected(str(path), str(error))


def _load(data: bytes) -> object:
    """Aliases can expand exponentially, and deep nesting overflows the loader's stack, so both are counted first."""
    import yaml

    if len(data) > _MAX_FILE_BYTES:
        raise TooLarge(f"it is over the limit of {_MAX_FILE_BYTES} bytes")
    loader, depth, aliases = getattr(yaml, "CSafeLoader", yaml.SafeLoader), 0, 0
    for event in yaml.parse(data, loader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        aliases += isinstance(event, yaml.AliasEvent)
        if depth > _MAX_DEPTH or aliases > _MAX_ALIASES:
            raise TooLarge(f"it is past the limit of {_MAX_DEPTH} levels or {_MAX_ALIASES} aliases")
    return yaml.load(data, loader)


def _commitment(record: Json, by_id: dict[str, Json], receipt_id: str) -> Commitment:
    entitlement, claim = mapping(record.get("entitlement")), word(record, "claim")[:MAX_QUOTE_CHARACTERS]
    source = _SOURCES.get(word(entitlement, "source"), "agent")
    rivals = [
        by_id[each]
        for each in texts(record.get("incompatible_with"))
        if each in by_id and by_id[each].get("status") == "conflicted"
    ]
    # In 0.4 both sides of a conflict were binding. Here only one is: the human's, or else the older.
    incumbents = (
        [word(each, "id") for each in rivals if _precedence(each) < _precedence(record)]
        if record.get("status") == "conflicted"
        else []
    )
    scope = texts(record.get("scope"))
    rules = [rule for tag in scope for rule in _rules(tag) if rule.mode != "only" or source == "human"]
    fields = {
        "id": word(record, "id") or None,
        "claim": claim or None,
        "kind": record.get("kind", "decision"),
        "status": "active" if record.get("status") == "conflicted" and not rivals else record.get("status", "active"),
        "scope": scope,
        "rules": rules,
        "standing": "read" if rules else "noted",
        "agent": AGENT,
        "session": label(word(record, "session")),
        "entitlement": {
            "source": source,
            "quote": word(entitlement, "note")[:MAX_QUOTE_CHARACTERS] or claim,
            "receipt_id": receipt_id,
        },
        "time": moment(record.get("ts")) or moment(word(record, "id")[2:12]),
        "receipt_id": receipt_id,
        "challenged": word(entitlement, "source") == "none",
        "conflicts_with": incumbents,
        "supersedes": texts(record.get("supersedes")),
        "superseded_by": word(record, "superseded_by") or None,
        "note": "; ".join(texts(record.get("consequences"))),
    }
    return door.validate(Commitment, fields)


def _precedence(record: Json) -> tuple[bool, str]:
    return mapping(record.get("entitlement")).get("source") != "user_utterance", word(record, "id")


def _rules(tag: str) -> tuple[Rule, ...]:
    with suppress(BadInput):  # Any text was a valid tag in 0.4.
        return parse_scope([tag], Catalogue.load())
    return ()
