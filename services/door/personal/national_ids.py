"""National ids, in their usual written form and with their check digit if they have one, or else under a name."""

import re
from collections.abc import Callable, Iterator

from scorekeeper.services.door.personal.found import (
    Found,
    before,
    digits_of,
    ends_alone,
    label,
    passes_luhn,
    starts_alone,
)


def _is_cpf(value: str) -> bool:
    def check(length: int) -> str:
        return str(10 * sum(int(each) * (length + 1 - index) for index, each in enumerate(value[:length])) % 11 % 10)

    return value[9:] == check(9) + check(10)


def _is_dni(value: str) -> bool:
    return value[-1] == "TRWAGMYFPDXBNJZSQVHLCKE"[int(value[:-1].translate(str.maketrans("XYZ", "012"))) % 23]


def _is_resident_id(value: str) -> bool:
    return int(value[:-1], 13) * 2 % 11 == (1 - int(value[-1].replace("X", "10"))) % 11


_FORMS: dict[str, tuple[str, Callable[[str], bool]]] = {
    "us": (r"(?!000|666)\d{3}(?:-(?!00)\d\d-| (?!00)\d\d )(?!0000)\d{4}", bool),
    "uk": (r"(?!BG|GB|KN|NK|NT|TN|ZZ)[A-CEGHJ-PR-TW-Z][A-CEGHJ-NPR-TW-Z](?: ?\d\d){3} ?[A-D]", bool),
    "canada": (r"[1-79]\d\d-\d{3}-\d{3}", lambda value: passes_luhn(digits_of(value))),
    "brazil": (r"\d{3}\.\d{3}\.\d{3}-\d\d", _is_cpf),
    "spain": (r"[\dXYZ]\d{7}-?[A-Z]", _is_dni),
    "china": (r"[1-8]\d{5}(?:19|20)\d\d[01]\d[0-3]\d{4}[\dX]", _is_resident_id),
}
_ID = re.compile("|".join(f"(?P<{name}>{pattern})" for name, (pattern, _) in _FORMS.items()), re.ASCII)
_NAMED = re.compile(r"[A-Z]{0,2}\d(?:[ .-]?\d){5,17}[A-Z]?", re.ASCII)
_START = re.compile(r"[\dA-Z](?<![\dA-Z]{2})(?=[A-Z]?(?:[ .-]?\d){6})", re.ASCII)
_LABEL = label(
    r"(?<![a-z])(?:ssn|sin|nino|cpf|dni|nie)|social[ _-]?(?:security|insurance)|national[ _-]?(?:id|insurance)"
    r"|aadhaa?r|tax[ _-]?id|passport"
)


def find(text: str, field: str) -> Iterator[Found]:
    position = 0
    for start in (each.start() for each in _START.finditer(text)):
        if start < position or not starts_alone(text, start):
            continue
        match = _ID.match(text, start)
        if not (match and _FORMS[str(match.lastgroup)][1](_normal(match[0]))):
            match = _NAMED.match(text, start) if _LABEL.search(before(text, start) if start else field) else None
        if match and ends_alone(text, match.end()):
            yield Found(start, position := match.end(), _normal(match[0]))


def _normal(written: str) -> str:
    return "".join(filter(str.isalnum, written))
