"""Payment card numbers: an issuer's prefix, one of its lengths, and the Luhn check."""

import re
from collections.abc import Iterator

from scorekeeper.services.door.personal.found import (
    Found,
    before,
    digits_of,
    ends_alone,
    label,
    passes_luhn,
    starts_alone,
)

_ISSUED = re.compile(
    r"""(?x)
    4(?:\d{12}|\d{15}|\d{18})  # Visa
    | (?:5[1-5]\d\d|222[1-9]|22[3-9]\d|2[3-6]\d\d|27[01]\d|2720)\d{12}  # Mastercard
    | 3[47]\d{13}  # American Express
    | 3(?:0[0-5]|[689]\d)\d{11}(?:\d\d)?  # Diners Club
    | (?:352[89]|35[3-8]\d|220[0-4])\d{12}  # JCB and Mir
    | (?:60\d|64[4-9]|65\d|508|636)\d{13}  # Discover, RuPay and Elo
    | (?:62\d\d|5018|5020|5038|5893|6304|6759|676[1-3])\d{12,15}  # UnionPay and Maestro
    """
)
_GAP = r"(?:\ ?[-\u2010-\u2015\uff0d]\ ?|[\ \u00a0\u2009\u202f\u3000]{1,2}|[.\t\n+]|\\[nt]|\\u00a0|%20)"
# It opens with a digit and looks behind only then, which lets `re` skip other characters quickly.
_START = re.compile(rf"\d(?:(?<!\d\d)|(?<=%[23][0-9]\d)|(?<=u00a0\d))(?=\d{{3}}(?:\d{{9}}|{_GAP}\d{{4}}))")
_FORMS = [
    re.compile(each)
    for each in (
        r"\d{13,19}(?:\.0)?",
        rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}",
        rf"\d{{4}}(?:{_GAP}\d{{4}}){{3}}{_GAP}\d{{1,3}}",
        rf"\d{{4}}{_GAP}\d{{6}}{_GAP}\d{{4,5}}",
        rf"\d{{4}}(?:{_GAP}\d{{4}}){{2}}{_GAP}\d{{1,3}}",
    )
]
_LABEL = label(r"(?:card|\bcc|\bpan|visa|amex)[_-]?")


def find(text: str, field: str) -> Iterator[Found]:
    position = 0
    for start in (each.start() for each in _START.finditer(text)):
        if start >= position and (found := _card_at(text, start)):
            position = found.end
            yield found


def _card_at(text: str, start: int) -> Found | None:
    for form in _FORMS:
        if (match := form.match(text, start)) and ends_alone(text, match.end()):
            digits = digits_of(re.sub(r"\\u00a0|%20|\.0\Z", "", match[0]))
            if _is_card(digits) and (starts_alone(text, start) or _LABEL.search(before(text, start))):
                return Found(start, match.end(), digits)
    return None


def _is_card(digits: str) -> bool:
    return bool(_ISSUED.fullmatch(digits)) and passes_luhn(digits) and not _is_barcode(digits)


def _is_barcode(digits: str) -> bool:
    """Many EAN-13 codes start with a 4, and are far commoner than Visa's old cards of that length."""
    return len(digits) == 13 and sum(map(int, digits + digits[1::2] * 2)) % 10 == 0
