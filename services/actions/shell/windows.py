"""Rewrites PowerShell and cmd scripts as POSIX ones, so that the same analysis serves them.

Each command is kept, with its pipes and redirections. Conditions and loops are not followed: every branch counts.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence

from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.recorder import UNRESOLVED

_STEPS_FOR_A_TOKEN = 12
_PIECE = r"""@'(?:.*?\n'@|.*)|@"(?:.*?\n"@|.*)|'(?:[^']|'')*+'?|"(?:[^"`]|`.|"")*+"?"""
_TOKEN = re.compile(
    r"(?P<skipped><\#(?:.*?\#>|.*)|\#[^\n]*+|`\r?\n|[\d*]>&\d)|(?P<redirect>[\d*]?>>?)|(?P<pipe>\|(?!\|))"
    rf"""|(?P<end>[;\n(){{}}&|]++)|(?P<word>(?:{_PIECE}|\$\{{[\w:]*+\}}|[^\s;(){{}}&|>'"])++)""",
    re.DOTALL,
)
_PIECES = re.compile(rf"""{_PIECE}|[^'"]+?(?=@?['"]|$)""", re.DOTALL)
_VARIABLE = re.compile(r"\$\{?([\w:]+)\}?|%(\w+)%")
_SWITCHES = {"-recurse": "-r", "/s": "-r", "-append": "-a", "-whatif": "--dry-run"}
_PATHS = ("-path", "-literalpath", "-filepath")
_VALUED = {
    *_PATHS,
    *"-destination -newname -name -value -itemtype -encoding -erroraction -filter -include -exclude".split(),
}
_PROGRAMS = {
    alias: program
    for program, aliases in {
        "rm": "remove-item ri rm del erase rd rmdir",
        "cp": "copy-item cpi cp copy xcopy",
        "mv": "move-item mi mv move",
        "rename": "rename-item rni ren",
        "cat": "get-content gc cat type",
        "cd": "set-location sl cd chdir push-location pushd",
        "echo": "write-output echo",
        "tee": "set-content out-file tee-object tee clear-content",
        "append": "add-content ac",
        "touch": "new-item ni",
        "mkdir": "mkdir md",
    }.items()
    for alias in aliases.split()
}


def as_posix(script: str, budget: Budget) -> str:
    budget.spend(len(script))
    variables = {"home": "~", "env:userprofile": "~", "pwd": ".", "null": "/dev/null"}
    variables |= dict.fromkeys(("env:temp", "env:tmp", "temp", "tmp"), "/tmp")
    lines, words, redirections = [""], list[str](), ""
    tokens = budget.each(_TOKEN.finditer(script + "\n"), _STEPS_FOR_A_TOKEN)
    for token in tokens:
        if token.lastgroup == "word":
            words.append(token[0])
        elif token.lastgroup == "redirect" and (target := next(tokens, None)):
            path = _path(_value(target[0], variables, budget))
            redirections += f" {token[0].lstrip('*')} {shlex.quote('/dev/null' if path.lower() == 'nul' else path)}"
        elif token.lastgroup in ("pipe", "end"):
            lines[-1] += _statement(words, variables, budget) + redirections + (" | " if token["pipe"] else "")
            words, redirections = [], ""
            lines += [""] * bool(token["end"])
    return "\n".join(line for line in lines if line != ":")


def _statement(words: list[str], variables: dict[str, str], budget: Budget) -> str:
    if words[1:2] == ["="]:
        is_literal = len(words) == 3 and words[2][0] in "'\"@"
        value = _value(words[2], variables, budget) if is_literal else UNRESOLVED
        variables[words[0].lstrip("$").lower()], words = value, [] if is_literal else words[2:]
    values = [_value(word, variables, budget) for word in words]
    if not words or (words[0][0] == "$" and len(words) > 1):
        return ":"
    if len(words) == 1 and words[0][0] in "'\"@$":  # A value by itself is printed.
        return shlex.join(["echo", *values])
    name = _path(values[0]).removesuffix(".exe").removesuffix(".cmd")
    if program := _PROGRAMS.get(name.lower()):
        return _cmdlet(program, values[1:])
    return shlex.join([name, *(each if " " in each else _path(each) for each in values[1:])])


def _cmdlet(program: str, words: Sequence[str]) -> str:
    if program == "echo":
        return shlex.join([program, *words])
    named, rest = dict[str, str](), iter(words)
    switches, operands = list[str](), list[str]()
    for word in rest:
        name = word.lower().partition(":")[0]
        if name in _VALUED:
            named[name] = word.partition(":")[2] or next(rest, "")
        elif name.startswith("-") or re.fullmatch(r"/[a-z]", name):  # A parameter may be cut short, as in `-r`.
            switches += [flag for full, flag in _SWITCHES.items() if full.startswith(name[:4]) and len(name) > 1]
            switches += ["-r"] * (name in ("-rf", "-fr"))
        else:
            operands.append(word)
    operands[:0] = [named[each] for each in _PATHS if each in named]
    if program in ("tee", "append", "touch"):
        path = _path("/".join([*operands[:1], *filter(None, [named.get("-name")])])) or UNRESOLVED
        if named.get("-itemtype", "").lower() == "directory":
            return shlex.join(["mkdir", *switches, path])
        content = [named["-value"]] if "-value" in named else operands[1:2]
        command = shlex.join(["tee", *switches, *["-a"] * (program == "append"), path])
        return f"{shlex.join(['echo', *content])} | {command}" if content else command
    paths = list(_paths([*operands, *(named[each] for each in ("-destination", "-newname") if each in named)]))
    if program == "rename" and len(paths) == 2:
        program, paths = "mv", [paths[0], "".join(paths[0].rpartition("/")[:2]) + paths[1]]
    return shlex.join([program, *switches, *(paths or [UNRESOLVED] * (program == "rm"))])


def _paths(words: Sequence[str]) -> Iterator[str]:
    return (_path(each) for word in words for each in word.split(",") if each)


def _path(word: str) -> str:
    return word.replace("\\", "/")


def _value(word: str, variables: Mapping[str, str], budget: Budget) -> str:
    """The word without its quotes, and with its variables filled in."""

    def fill(found: re.Match[str]) -> str:
        budget.scan(value := variables.get((found[1] or found[2]).lower(), UNRESOLVED))
        return value

    parts = []
    for piece in _PIECES.findall(word):
        quote = piece.lstrip("@")[:1]
        text = piece if quote not in ("'", '"') else piece[3:-3] if piece[0] == "@" else piece[1:-1]
        parts.append(text if quote == "'" else _VARIABLE.sub(fill, text.replace("`n", "\n").replace("`", "")))
    return "".join(parts)
