"""Dependencies and version floors in manifests. An edit may show only a few lines, so they are read by line."""

import re
from collections.abc import Iterator

from scorekeeper.events.effects import FLOOR, Act
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.content.indicators import Indicator, file_name, uncommented

_REQUIREMENTS = re.compile(r"(^|/)([\w.-]*requirements[\w.-]*|requirements/[\w.-]+)\.(txt|in)$")
_REQUIREMENT = re.compile(r"[ \t]*([A-Za-z][\w.-]*+)[ \t]*+(?:\[[^\]\n]*\])?[ \t]*(?:[<>=!~;@]|$)")
_QUOTED = re.compile(r""""([^"\n]*)"|'([^'\n]*)'""")
_TOML_KEY = re.compile(r"""[ \t]*["']?([\w.-]+)["']?[ \t]*=[ \t]*(.*)""")
_VERSION_VALUE = re.compile(r"""\{|["'][\^~<>=*\d]""")
_JSON_PAIR = re.compile(r'"([^"\n]+)"\s*:\s*(?:"([^"\n]*)"|\{)|\}')
_JSON_VERSION = re.compile(r"[\^~<>=*]|\d+\.|latest$|workspace:|npm:|catalog:")
_LISTS = re.compile(r"dependenc|require|^packages$|^dev-packages$|extras", re.IGNORECASE)
_OWN_VERSION = re.compile(r"""(?m)(?:"version":|^[ \t]*+version[ \t]*+=)[ \t]*+["'](\d[^"'\n]{0,60})""")
_NOT_PACKAGES = frozenset(
    {"version", "python", "node", "npm", "pnpm", "yarn", "php", "edition", "rust-version", "resolver"}
    | {"requires-python", "python_version", "name", "line-length", "minversion"}
)
_CRATE_FEATURES = re.compile(r"(?m)^([\w-]+)\s*=\s*\{(?>.*features\s*=\s*\[)(.*?)\]")
_BY_PATTERN = {
    "go.mod": ("go", re.compile(r"(?m)^[ \t]*(?:require[ \t]+)?([\w.-]+\.\w+/\S+)[ \t]+v\d\S*[ \t]*$")),
    "gemfile": ("ruby", re.compile(r"""(?m)^[ \t]*gem[ \t(]+["']([\w-]+)""")),
    "pom.xml": ("jvm", re.compile(r"<groupId>([\w.-]+)</groupId>\s*<artifactId>([\w.-]+)")),
    "build.gradle": ("jvm", re.compile(r"""(?:mplementation|api|Only)[ \t(]+["']([\w.-]+):([\w.-]+)""")),
    ".csproj": ("dotnet", re.compile(r'PackageReference\s+Include="([\w.]+)')),
    "setup.cfg": ("python", re.compile(r"(?m)^[ \t]+([A-Za-z][\w.-]*)(?:\[.*\])?[ \t]*[<>=~]=")),
    "environment.yml": ("python", re.compile(r"(?m)^[ \t]*- (?!python\b|pip\b|conda-forge|defaults)([A-Za-z][\w.-]*)")),
}
_FLOORS = [
    (
        ("pyproject.toml", "setup.py", "setup.cfg"),
        "python",
        (r"""(?m)(?:requires-python|python_requires""" r"""|^python)\s*=\s*+["']?[\^~>=]*\s*(\d+\.\d+)"""),
    ),
    (("package.json",), "node", r'"node"\s*:\s*"[\^~>=v ]*(\d+(?:\.\d+)?)'),
    (("go.mod",), "go", r"(?m)^go (\d+\.\d+)"),
    (("cargo.toml",), "rust", r'rust-version\s*=\s*"(\d+\.\d+)'),
    (("composer.json",), "php", r'"php"\s*:\s*"[\^~>= ]*(\d+\.\d+)'),
    (("pom.xml",), "java", r"<(?:maven\.compiler\.(?:release|source)|java\.version)>(\d+)"),
    ((".gemspec",), "ruby", r"""required_ruby_version\s*=\s*["'][~>= ]*(\d+\.\d+)"""),
]


def indicators(path: str, text: str, budget: Budget) -> Iterator[Indicator]:
    name = file_name(path).removesuffix(".kts")
    for names, runtime, pattern in _FLOORS:
        if name.endswith(names):
            yield from (Indicator(FLOOR + runtime, version) for version in re.findall(pattern, uncommented(text)))
    if name == "package.json":
        yield from (Indicator("technology", each) for each in re.findall(r'"packageManager"\s*:\s*"(\w+)', text))
    for crate, features in _CRATE_FEATURES.findall(text) if name == "cargo.toml" else ():
        budget.scan(features)
        budget.copy(len(crate) * len(features))
        yield from (Indicator("mention", f"{crate}/{feature}", "rust") for feature in re.findall(r"[\w-]+", features))
    language, packages = _dependencies(path, name, text)
    budget.spend(len(text) if language else 0)  # Manifests are read line by line, which is slower than a scan.
    yield from (Indicator("dependency", package.lower(), language) for package in packages)


def version_changes(path: str, before: str, after: str) -> Iterator[Indicator]:
    if file_name(path) in ("package.json", "pyproject.toml", "cargo.toml", "setup.py", "composer.json"):
        old, new = _OWN_VERSION.search(before), _OWN_VERSION.search(after)
        if old and new and old[1] != new[1]:
            yield Indicator("act", Act.BUMP_VERSION.value)


def requirement_name(requirement: str) -> str | None:
    found = _REQUIREMENT.match(requirement)
    return found[1] if found else None


def _dependencies(path: str, name: str, text: str) -> tuple[str, Iterator[str]]:
    if _REQUIREMENTS.search(path.lower()):
        return "python", filter(None, map(requirement_name, uncommented(text).split("\n")))
    if name in ("package.json", "composer.json"):
        return "js" if name == "package.json" else "php", _json(text)
    if name in ("pyproject.toml", "pipfile", "setup.py", "cargo.toml"):
        return "rust" if name == "cargo.toml" else "python", _toml(uncommented(text))
    for ending, (language, pattern) in _BY_PATTERN.items():
        if name.endswith(ending):
            direct = re.sub(r"(?m)^.*// indirect$", "", text)
            return language, ("/".join(found.groups()) for found in pattern.finditer(uncommented(direct)))
    return "", iter(())


def _json(text: str) -> Iterator[str]:
    in_a_list: list[bool] = []  # For each open object, whether it lists packages.
    for found in _JSON_PAIR.finditer(text):
        key, value = found.groups()
        if key is None:
            del in_a_list[-1:]
        elif value is None:
            in_a_list.append(bool(_LISTS.search(key)))
        elif key not in _NOT_PACKAGES and (in_a_list[-1] if in_a_list else _JSON_VERSION.match(value)):
            yield key


def _toml(text: str) -> Iterator[str]:
    """An empty `table` or `key` means that the fragment starts inside one, so each line is judged by its form."""
    table = key = ""
    in_a_list = key_is_a_list = False
    for line in text.split("\n"):
        if line.startswith("["):
            table, key = line.strip("[] \t"), ""
            parent, _, name = table.rpartition(".")
            in_a_list = bool(_LISTS.search(name))
            if parent.endswith("dependencies") and "optional" not in table:
                yield name
            continue
        if pair := _TOML_KEY.match(line):
            key, line = pair.groups()
            key_is_a_list = bool(_LISTS.search(key))
            if (
                (in_a_list or not table)
                and key not in _NOT_PACKAGES
                and _VERSION_VALUE.match(line)
                and not key_is_a_list
            ):
                yield key.partition(".")[0]
            if not line.startswith("["):
                continue
        if not key or in_a_list or (key_is_a_list and table != "build-system"):
            quoted = (double or single for double, single in _QUOTED.findall(line))
            yield from filter(None, map(requirement_name, quoted))
