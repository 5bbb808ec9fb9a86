"""Instants are stored as UTC text of one width, so that they sort and compare as text."""

import re
from datetime import UTC, datetime, timedelta

_USUAL = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d{1,9})?Z", re.ASCII)
_NUMBER = re.compile(r"\d{9,19}(\.\d+)?")
_YEAR_FIRST = re.compile(r"^(\d{4})[/.](\d\d)[/.](\d\d)")
_ZONE_NAME = re.compile(r"\s*(Z|UTC|GMT)$", re.IGNORECASE)
_SPACED_OFFSET = re.compile(r"\s+(?=[+-]\d\d:?\d\d$)")
_MAX_CHARACTERS = 100
_LARGEST_SECONDS = 10**11  # The year 5138: a larger count is in a finer unit.


def instant(moment: datetime) -> str:
    aware = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return aware.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "Z")


def as_datetime(time: str) -> datetime:
    return datetime.fromisoformat(time)


def later_by(time: str, seconds: float) -> str:
    return instant(datetime.fromisoformat(time) + timedelta(seconds=seconds))


def seconds_between(earlier: str, later: str) -> float:
    return (datetime.fromisoformat(later) - datetime.fromisoformat(earlier)).total_seconds()


def parse_instant(value: object) -> str:
    """Read ISO 8601, RFC 2822 or a Unix time in any unit. A time with no zone is UTC."""
    if isinstance(value, dict | list | tuple):  # It may be nested too deeply to show.
        raise ValueError("a time is text or a number; write it like 2026-12-25T10:00:00Z")
    try:
        return instant(value if isinstance(value, datetime) else _parse(str(value).strip()))
    except (ValueError, OverflowError, OSError):
        raise ValueError(f"{str(value)[:60]!r} is not a time; write it like 2026-12-25T10:00:00Z") from None


def _parse(text: str) -> datetime:
    if len(text) > _MAX_CHARACTERS:  # The patterns below are quadratic in a run of spaces.
        raise ValueError
    if _USUAL.fullmatch(text):
        return datetime.fromisoformat(text)
    if _NUMBER.fullmatch(text):
        seconds = float(text)
        while seconds >= _LARGEST_SECONDS:
            seconds /= 1000
        return datetime.fromtimestamp(seconds, UTC)
    iso = _SPACED_OFFSET.sub("", _ZONE_NAME.sub("", _YEAR_FIRST.sub(r"\1-\2-\3", text)))
    try:
        return datetime.fromisoformat(iso.upper())
    except ValueError:
        from email.utils import parsedate_to_datetime  # It is slow to load, and seldom needed.

        return parsedate_to_datetime(text)
