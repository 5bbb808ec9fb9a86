"""Reading a policy from the disk."""

from pathlib import Path

from scorekeeper.events.errors import BadInput
from scorekeeper.services.door import redact
from scorekeeper.services.door.text_files import UNREADABLE, open_text
from scorekeeper.services.operator_policy.files import MAX_FILE_CHARACTERS, PolicyFile, Source, read_policy
from scorekeeper.services.policy.catalogue import Catalogue


def open_policy(path: Path, catalogue: Catalogue) -> tuple[PolicyFile, Source]:
    return read_policy(text_of(path), "standard input" if str(path) == "-" else str(path), catalogue, redact)


def text_of(path: Path) -> str:
    """A little more than a policy may have, so that the excess is noticed."""
    try:
        with open_text(path) as file:
            return file.read(MAX_FILE_CHARACTERS + 2).removeprefix("\ufeff")
    except UNREADABLE as error:
        raise BadInput(f"{path} cannot be read: {getattr(error, 'strerror', None) or error}") from None
