"""Indicators in configuration files: container images, connection URLs, database engines and build steps."""

import re
from collections.abc import Iterator

from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.content.indicators import Indicator, file_name, suffix, uncommented

_SETTINGS = frozenset(
    {"yml", "yaml", "toml", "ini", "cfg", "conf", "env", "properties", "json", "tf", "tfvars", "prisma", "xml", "sh"}
)
_STEPS_FOR_A_URL = 8
_AFTER_SCHEME = re.compile(rb"""://(?=[^\s"'`])|:(?=:memory:)""")
_SCHEME_BEFORE = re.compile(rb"""(?:["'`=]|: |= |:-|^- |jdbc:)([a-z][a-z0-9]{1,14})(?:\+\w+)?$""")
_IMAGE = re.compile(r"""(?m)(?:\bimage["']?[ \t]*[:=][ \t]*|^FROM[ \t]+(?:--\S+[ \t]+)?)["']?([\w./:-]+)""")
_ENGINE = re.compile(
    r"""(?im)^[ \t]*["']?(?:provider|adapter|engine|dialect|db_connection)["']?[ \t]*[:=][ \t]*["']?"""
    r"""(postgres\w*|mysql\w*|mongo\w*|sqlite\w*|sqlserver|mariadb|cockroachdb|redis|memcached)\b"""
)
_BUILD_STEP = re.compile(r"(?m)^(?>RUN[ \t]+|[ \t]*(?:- )?(?:run: )?)(.*\b(?:install|add|get|ci|i)\b.*)$")
_HOOK_SETTINGS = re.compile(r"(^|/)(\.(claude|gemini)/settings[\w.]*\.json|\.codex/(hooks\.json|config\.toml))$")
_HOOKS_OFF = re.compile(
    r'"disableAllHooks"\s*:\s*true|"scorekeeper[^"]*"\s*:\s*false|"SCOREKEEPER_\w+"[^,}]*'
    r'|"hooksConfig"\s*:\s*\{[^}]{0,500}?(?:"enabled"\s*:\s*false|"disabled"\s*:[^\]]{0,2000}?scorekeeper)'
    r"|hooks\s*=\s*false|hooks\.state\.[^\[]{0,500}?enabled\s*=\s*false"
)

SETTINGS_IN_CODE = [
    (b"django.", re.compile(rb"""["'](django\.(?:db|core\.cache)\.backends\.\w+)"""), "mention", "python"),
    (b"dialect", re.compile(rb"""dialect["']?\s*:\s*["'](\w+)"""), "technology", ""),
    (b"client", re.compile(rb"""client:\s*["'](pg|mysql2?|sqlite3|better-sqlite3|mssql)["']"""), "mention", "js"),
    (b"sql.Open", re.compile(rb'''sql\.Open\("(\w+)"'''), "technology", ""),
]
"""A literal to search for first, because that is faster; the pattern; and the kind and source of its indicator."""


def indicators(path: str, text: str, budget: Budget) -> Iterator[Indicator]:
    name, ending = file_name(path), suffix(path)
    builds = "dockerfile" in name or name in ("containerfile", "makefile", "justfile")
    if not text or not (builds or ending in _SETTINGS or name.startswith(".env")) or "lock" in name:
        return
    text = uncommented(text)
    yield from (Indicator("mention", scheme, "schemes") for _, scheme in connection_schemes(text.encode(), budget))
    yield from (Indicator("technology", engine) for engine in _ENGINE.findall(text))
    if ending != "json":
        yield from (Indicator("mention", image_name(image), "images") for image in _IMAGE.findall(text))
    if builds or ending == "sh" or ".github/workflows/" in path or name == ".gitlab-ci.yml":
        yield from (Indicator("commands", step) for step in _BUILD_STEP.findall(text.replace("\\\n", " ")))


def connection_schemes(data: bytes, budget: Budget) -> Iterator[tuple[int, str]]:
    """The offset and scheme of each URL that is a whole value. A URL in a sentence, or a bare scheme, is skipped."""
    for mark in budget.each(_AFTER_SCHEME.finditer(data), _STEPS_FOR_A_URL):
        lead = data[max(0, mark.start() - 40) : mark.start()].rpartition(b"\n")[2].lstrip()
        if (found := _SCHEME_BEFORE.search(lead)) and not found[1].startswith(b"http"):
            yield mark.start(), found[1].decode()


def image_name(reference: str) -> str:
    return reference.rpartition("/")[2].partition(":")[0].partition("@")[0]


def disarming(path: str, before: str, after: str) -> Iterator[Indicator]:
    """Edits to a harness's settings that disable scorekeeper's hooks. Other settings may be edited freely."""
    if _HOOK_SETTINGS.search(path):
        added = set(_HOOKS_OFF.findall(after)) - set(_HOOKS_OFF.findall(before))
        if added or after.count("scorekeeper") < before.count("scorekeeper"):
            yield Indicator("disarm", path)
