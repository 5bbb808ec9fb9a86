"""Which names of fields, variables and options hold a secret, and which values only stand in for one."""

import re
from collections.abc import Iterator
from functools import lru_cache

import re2

from scorekeeper.services.door.secrets.rule import RE2_OPTIONS, ascii_bytes

NAME_KEYWORDS = ("pass", "pwd", "secret", "token", "key", "credential", "authorization", "cookie")
PAIR_NAME = re.compile(r"(?i:[a-z_]{0,20}(?:name|key)|header)")
PAIR_VALUE = re.compile(r"(?i:[a-z_]{0,20}values?)")
"""The fields of an object that holds one setting, as in `{"name": "DB_PASSWORD", "value": ...}`."""
DESCRIPTIVE_FIELDS = frozenset({"type", "format", "title", "description", "$ref"})
"""Inside a secret's object, as in a JSON Schema, these describe it."""

_MAX_NAME_CHARACTERS = 100
# How the names in _SECRET end. RE2 scans a long text for these much faster than `re` does.
_ENDING = re2.compile(
    rb"(?i)(?:passw(?:or)?ds?|passphrase|pwd|secret(?:s|_?string|_?value)?|tokens?|credentials?|authorization|cookies?"
    rb"|[\w.-](?:pass|key(?:s|_base)?))\b",
    RE2_OPTIONS,
)
_NAME_BACKWARDS = re.compile(r"[\w./-]*")
_WORD_BREAK = re.compile(r"(?<=[a-z\d])(?=[A-Z])|[\W_]+")
_SECRET = re.compile(
    r"(?:passw(?:or)?ds?|passphrase|secret(?:s|_?string|_?value)?|token|(?:access|refresh|auth|api)_tokens|credentials?"
    r"|(?:api|access|private|account|secret|signing|encryption|master|auth|subscription)_?key(?:s|_base)?"
    r"|(?:db|smtp|mail|user|admin|redis|mysql|pg|ftp|root|auth|store|key|ssh)_?pass|_pwd|^_pass"
    r"|(?:^|header_|proxy_|http_|set_)(?:authorization|cookies?))$"
)
# Tokens that page through results, make a request repeatable, or are a language model's units of text.
_NOT_SECRET = re.compile(
    r"(?:page|paging|pagination|next|prev|previous|continuation|continue|cursor|sync|resume|start|starting|forward"
    r"|backward|idempotency|request|progress|cancel|cancellation|max|min|num|per|first|last|end|stop|eos|bos|pad|unk"
    r"|sep|cls|mask|jsonweb)_?token$"
)

PLACEHOLDER = re.compile(
    r"""(?x)
    (?:Bearer\ |Basic\ )?(?:  # To be filled in.
        \$(?:[A-Z_][A-Z\d_]*+|[a-z_]++|\d|[{(][^"]*+) | \#?\{[^"]*\} | <.*> | %(?:\(\w++\))?[a-z] | %\w++%
        | \[[A-Z_ ]++\]
    )
    | \**+ | \.\.\.
    | [~^]\d++\.[\d.x]++(?:-[\w.]++)? | \d++\.\d++\.\d++  # The version of a package with such a name.
    | (?i:true|false|null|none|include|omit|same-origin)
    """
)


def is_secret_name(name: str) -> bool:
    return _ends_as_secret(name[-_MAX_NAME_CHARACTERS:])


@lru_cache(maxsize=4096)
def _ends_as_secret(name: str) -> bool:
    if "node_modules/" in name:  # A package in a lock file.
        return False
    words = _WORD_BREAK.sub("_", name).lower()
    # `Pwd` is a connection string's password, while `pwd` and `PWD` are the working directory.
    return name == "Pwd" or bool(_SECRET.search(words) and not _NOT_SECRET.search(words))


def secret_names(text: str) -> Iterator[tuple[int, int]]:
    """Where each name of a secret starts and ends."""
    for ending in _ENDING.finditer(ascii_bytes(text)):
        end = ending.end()
        name = _NAME_BACKWARDS.match(text[max(end - _MAX_NAME_CHARACTERS, 0) : end][::-1])
        if name and not text.startswith("-", end) and is_secret_name(name[0][::-1]):
            yield end - name.end(), end
