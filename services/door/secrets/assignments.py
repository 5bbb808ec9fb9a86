"""Values given to a secret's name in code, settings, commands and prose.

Code that only handles a secret must stay as it is, because the gate analyses the redacted text.
"""

import re
from collections.abc import Iterator

from scorekeeper.services.door.secrets.names import NAME_KEYWORDS, PLACEHOLDER, is_secret_name, secret_names
from scorekeeper.services.door.secrets.rule import Rule, Secret

_SPACE = r"[ \t]{0,80}+"
_SEPARATOR = re.compile(
    rf"""(?x)
    ["']?,?\s{{1,80}}+["']?(?i:value)["']?{_SPACE}[:=]{_SPACE}  # name: DB_PASSWORD, and then value: ...
    | ["']?\]?{_SPACE}(?::\ ?(?i:&?str|string)\ ?=|=>|:=|[:=](?![:=])){_SPACE}
    | \ is\ | (?P<tag>>) | (?P<spaces>[ \t]{{1,80}}+)
    """
)
_QUOTED = re.compile(r""""((?:[^"\\\n]++|\\.)*+)"(?!\w)|'([^'\n]*+)'(?!\w)|(?<= is )`([^\s`]*+)`""")
_BARE_CHARACTER = r"(?:[\w+/=.!@#%^*~-]|\$(?![({]))"
# A value is judged by its start, which bounds the cost of turning one down.
_BARE_START = re.compile(rf"(?![$%=-])({_BARE_CHARACTER}{{6,100}}+)(?![(\[{{])")
_BARE_WHOLE = re.compile(rf"(?:{_BARE_CHARACTER}|[?:](?=\w)|&(?=\w++(?!=)))*+")

_RUNS_CODE = re.compile(r"\$\(|`[^`]++`|\s[;|&]|[;|&]\s")
_MENTIONS_A_SECRET = re.compile(r"(?i)pass|secret|token|key|credential|auth|cookie")
_PASSWORD = re.compile(r"(?i)(?:passw(?:or)?d|passphrase)$")
_WORDS = re.compile(r"\w[\w !?.,@#*-]*+")
# What stands between one string's closing quote and the next one's opening quote.
_BETWEEN_STRINGS = re.compile(r"[,:)\]}]|\+.*\+$")
_NOT_A_LITERAL = re.compile(
    r"""(?x)
    [*!]?(?:[A-Za-z_]\w*+\.)++\w*?(?i:pass|secret|token|key|credential)\w*  # config.oauth2Token
    | (?:self|this)\.[\w.]++
    | [A-Z]\w*(?:Key|Token|Type)s? | (?:u?int|float|base|sha)\d++  # Types and encodings.
    | [~.]{0,2}/[a-z\d_./-]++  # A file that holds the secret.
    """
)
_VARIABLE_NAME = re.compile(r"(?:[A-Z]++_)++[A-Z]++")
_TAKES_A_VALUE = re.compile(r"aws_|--(?!(?:no|with|without|ask|prompt|show|skip|use|allow|include|reset|generate)-)")
_PROSE = frozenset("option options argument parameter switch instead should before without authentication".split())


def may_run_code(value: str) -> bool:
    """A shell might read commands in what looks like a quoted value, and the gate has to see them."""
    return bool(_RUNS_CODE.search(value))


def _quoted(text: str) -> Iterator[Secret]:
    position = 0
    for name, separator in _separators(text):
        if separator.end() < position or separator["tag"] or not (match := _QUOTED.match(text, separator.end())):
            continue
        if _is_quoted_secret(name, match[match.lastindex or 0]):
            yield Secret(*match.span(match.lastindex or 0))
            position = match.end()


def _is_quoted_secret(name: str, value: str) -> bool:
    if len(value) < 6 or PLACEHOLDER.fullmatch(value) or may_run_code(value) or _BETWEEN_STRINGS.match(value):
        return False
    if " " in value:  # A passphrase, or else a message.
        return bool(_PASSWORD.search(name) and _WORDS.fullmatch(value) and not _MENTIONS_A_SECRET.search(value))
    return not (_VARIABLE_NAME.fullmatch(value) and is_secret_name(value))


def _bare(text: str) -> Iterator[Secret]:
    position = 0
    for name, separator in _separators(text):
        start = separator.end()
        match = _BARE_START.match(text, start) if start >= position else None
        if match and not PLACEHOLDER.fullmatch(match[1]) and _is_literal(name, separator, match):
            whole = _BARE_WHOLE.match(text, start)
            yield Secret(start, position := whole.end() if whole else match.end())


def _is_literal(name: str, separator: re.Match[str], match: re.Match[str]) -> bool:
    """Unquoted, a value may be a variable, a type or the next word of a sentence."""
    value, following = match[1], match.string[match.end() : match.end() + 2]
    if separator["tag"]:
        return following == "</"
    if ":=" in separator[0] or _NOT_A_LITERAL.fullmatch(value):
        return False
    if name.startswith("--"):
        return value.rstrip(".") not in _PROSE
    is_environment_variable = separator[0] == "=" and name.isupper() and following[:1] not in (",", ")")
    return is_environment_variable or any(map(str.isdigit, value))


def _separators(text: str) -> Iterator[tuple[str, re.Match[str]]]:
    """Each secret's name, with what stands between it and its value."""
    for start, end in secret_names(text):
        name, separator = text[start:end], _SEPARATOR.match(text, end)
        if separator and (not separator["spaces"] or _TAKES_A_VALUE.match(name)):
            yield name, separator


QUOTED = Rule(NAME_KEYWORDS, _quoted)
BARE = Rule(NAME_KEYWORDS, _bare)
