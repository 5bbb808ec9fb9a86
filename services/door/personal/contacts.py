"""Email addresses and phone numbers."""

import re
from collections.abc import Iterator

from scorekeeper.services.door.personal.found import ESCAPE, Found, before, digits_of, ends_alone, label, starts_alone

_LONGEST_MAILBOX = 64
_AT_DOMAIN = re.compile(r"(?:@|%40)(?=((?:[\w-]{1,63}+\.){1,8}[^\W\d_]{2,24}+)(?![\w/-]|:[\w~/]|\.\w))")
_MAILBOX_BACKWARDS = re.compile(r"\w(?:B2%|[\w.+-]|'(?=[OoDd]\b))*+")
_ESCAPE = re.compile(ESCAPE.replace("%[0-9A-F]{2}", "%(?!2B)[0-9A-F]{2}"))
_IMAGE = re.compile(r"\dx\.[a-z]+")

_PHONE = re.compile(r"[+(\d](?<!\d\d)(?:[ .()-]{0,2}+\d){6,15}+")
_INTERNATIONAL = re.compile(r"\+[1-9](?:[ .()-]{0,2}\d){8,14}")
_DECIMAL = re.compile(r"\+?\d+\.\d+")
_NATIONAL = re.compile(
    r"""(?x)
    (?:1[ .-])?(?:\([2-9]\d\d\)\ ?\d{3}[ .-]|[2-9]\d\d([.-])\d{3}\1)\d{4}  # North America
    | 0[1-9]\d{3}\ \d{6} | 0[1-9]\d\ \d{4}\ \d{4} | 0[1-9](?:\ \d\d){4}  # Britain and France
    """
)
_PHONE_LABEL = label(r"phone|mobile|\bcell|\btel|\bfax|msisdn|whatsapp|\b(?:call|text|reach)(?= me )")


def find_emails(text: str, field: str) -> Iterator[Found]:
    """The mailbox alone, so that a policy can still test the domain. A path or a remote that holds one is left."""
    position = 0
    for at in _AT_DOMAIN.finditer(text) if "@" in text or "%40" in text else ():
        # Escapes are blanked, or the `n` of `\n` would start the mailbox.
        ahead = _ESCAPE.sub(
            lambda each: " " * len(each[0]), text[max(at.start() - _LONGEST_MAILBOX, position) : at.start()]
        )
        position = at.end()
        if (mailbox := _MAILBOX_BACKWARDS.match(ahead[::-1])) and not _IMAGE.fullmatch(at[1]):
            name = mailbox[0][::-1].lstrip(".+-")
            if name != "git":
                yield Found(at.start() - len(name), at.start(), f"{name.replace('%2B', '+')}@{at[1]}".lower())


def find_phones(text: str, field: str) -> Iterator[Found]:
    """Bare digits could be anything, so they count only under a name such as `phone`."""
    position = 0
    while run := _PHONE.search(text, position):
        start = run.start() + text.startswith("(+", run.start())
        phone = _NATIONAL.match(text, start) or _INTERNATIONAL.match(text, start)
        if not phone and _PHONE_LABEL.search(before(text, start) if start else field):
            phone = run
        position = start + 1
        if phone and not _DECIMAL.fullmatch(phone[0]) and starts_alone(text, start) and ends_alone(text, phone.end()):
            digits, position = digits_of(phone[0]), phone.end()
            yield Found(start, position, digits.removeprefix("1") if len(digits) == 11 else digits)
