"""One object of a verb: an act, a path, a package, or a name in code."""

import keyword
import re
from collections.abc import Sequence, Set
from typing import NamedTuple

from scorekeeper.events.effects import CODE_NAME, Act
from scorekeeper.events.rules import EVERYWHERE, Rule, make_rule
from scorekeeper.services.extractor.tokens import Token, at, first, holds
from scorekeeper.services.policy import globs
from scorekeeper.services.policy.catalogue import Catalogue

CLOSERS = tuple("END AND TAIL UNLESS UNTIL TASK ALWAYS BUT I YOU WE NOT BANNED ALLOWED OUTSIDE".split())
"""What may follow an object without narrowing it."""
USING = frozenset({"USE", "ADD", "RUN", "CREATE", "LEAVE"})

_NESTED_FOLDERS = frozenset("migrations __tests__ node_modules generated __generated__ __snapshots__ fixtures".split())
_PLACEHOLDER = re.compile(r"<[\w-]++>|\{[\w-]++\}")
_ENDING = re.compile(r"\.[a-z.]+")
_TAKE_A_BRANCH = (Act.PUSH, Act.FORCE_PUSH, Act.COMMIT, Act.MERGE)
_KEYWORDS = frozenset({*keyword.kwlist, *"catch const function let new null self switch this throw undefined".split()})


class Object(NamedTuple):
    end: int
    """The index of the token after it."""
    rules: list[Rule]


def ban(subject: str, value: str, detail: str = "") -> Rule:
    return make_rule("forbid", subject, value, detail)


READ_ONLY = ban("write", EVERYWHERE)


def closed(tokens: Sequence[Token], index: int) -> bool:
    return at(tokens, index).has(*CLOSERS)


def glob_of(path: str, root: str = "") -> str:
    """A bare file name means that file wherever it is; a folder, the one at the root."""
    path = path.removeprefix(root + "/") if root else path
    glob = globs.normalise(_PLACEHOLDER.sub("*", path))
    bare_file = "/" not in path and not glob.startswith("**")
    return f"**/{glob}" if bare_file or glob.removesuffix("/**") in _NESTED_FOLDERS else glob


def goes_elsewhere(rest: Sequence[Token]) -> bool:
    """As in "add MySQL to the dropdown", but not "add it to the project" or "add it to run the tests"."""
    index = first(rest, "TOWARDS")
    if index is None or at(rest, index + 1).orders("RUN", "BUILD", "SUPPORT"):
        return False
    return not holds(rest[index:], "OURS", "PATH", "DEPENDENCIES")


def act_at(tokens: Sequence[Token], index: int, *, loose: bool) -> Object:
    """It takes in the words that leave it whole, as in "push your changes straight to main"."""
    end = index + 1
    while at(tokens, end).has("WORK", "DET", "IN", "BRANCH") or (
        at(tokens, end).has("OR") and at(tokens, end + 1).has("BRANCH")
    ):
        end += 1
    words = tokens[index + 1 : end]
    dangles = at(words, len(words) - 1).has("IN", "DET") and not words[-1].has("WORK", "BRANCH")
    is_some = holds(words, "SOME") or (at(words, len(words) - 1).has("IT") and holds(words[-2:], "TOWARDS"))
    if not loose and (dangles or is_some):
        end = index + 1
    branches = dict.fromkeys(each.text.strip("`") for each in words if each.has("BRANCH")) or [""]
    acts = tokens[index].tags["ACT"].split()
    return Object(end, [ban("act", act, on) for act in acts for on in (branches if act in _TAKE_A_BRANCH else [""])])


def acts_of_a_noun(tokens: Sequence[Token], index: int, verbs: Set[str]) -> list[Rule]:
    """Some nouns make an act with the right verb: "skip tests", "add packages"."""
    noun = tokens[index]
    is_new = "ADD" in verbs or (verbs <= USING and (index == 0 or holds(tokens[: index + 1], "ADDITIONAL")))
    meant = {
        Act.SKIP_TEST: noun.has("TESTS") and "SKIP" in verbs,
        Act.DELETE_TEST: noun.has("TESTS") and "DELETE" in verbs,
        Act.ADD_DEPENDENCY: noun.has("DEPENDENCIES") and is_new,
        Act.MIGRATE: noun.text.startswith("migration") and "RUN" in verbs,
    }
    return [ban("act", act.value) for act, is_meant in meant.items() if is_meant]


def globs_at(tokens: Sequence[Token], index: int, root: str) -> tuple[int, list[str]]:
    """The files that are named by a path, as "the auth module" or "the design doc", or as an area like "the docs"."""
    token, following = tokens[index], at(tokens, index + 1)
    if _ENDING.fullmatch(path := token.tags.get("PATH", "")) and following.text == "files":  # "`.snap` files."
        return index + 2, [f"**/*{path}"]
    if token.has("PATH"):  # "The e2e/ tests" are not all of the tests.
        return index + 1 + following.has("AREA", "FOLDER"), [glob_of(token.tags["PATH"], root)]
    name = token.tags.get("NAME", token.text)
    if name.replace("-", "_").isidentifier() and not token.has("DET", "IN", "IT", "FILES", "AND", "FOLDER"):
        if following.has("FOLDER"):
            return index + 2, [f"**/{name}/**"]
        if following.has("A_FILE") and at(tokens, index - 1).has("DEFINITE") and closed(tokens, index + 2):
            return index + 2, token.tags.get("AREA", f"**/*{name}*").split()
    return index + 1, token.tags.get("AREA", "").split()


def uses_at(tokens: Sequence[Token], index: int, verbs: Set[str], catalogue: Catalogue, *, loose: bool) -> list[Rule]:
    """A construct, flag, package, program or name in code. A bare name in backticks may be any of the last three."""
    before, token, following = at(tokens, index - 1), tokens[index], at(tokens, index + 1)
    if token.has("CONSTRUCT") or (token.text == "any" and closed(tokens, index + 1) and before.has("USE", "END")):
        return [ban("construct", token.tags.get("CONSTRUCT", "any"))]
    if token.has("FLAG"):
        return [ban("flag", token.tags["FLAG"])]
    name, is_called = token.tags.get("NAME") or token.tags.get("PATH") or token.text, "(" in token.text
    is_named = token.has("TECH", "NAME") or (not token.tags and (before.has("INSTALLS") or following.has("PACKAGE")))
    if name.startswith("@") and "/" not in name:  # A decorator.
        return [ban("code", name[1:])] if CODE_NAME.fullmatch(name[1:]) and token.has("NAME") else []
    if token.has("PATH"):
        is_named = token.text.startswith(("`@", "@")) or "USE" in verbs or before.has("INSTALLS")
    if (
        name in _KEYWORDS
        or token.has("TOOL")
        or not (is_named or (loose and "ADD" in verbs and index == 1 and not token.tags))
    ):
        return []
    rules = []
    if token.has("TECH") or (not is_called and name.lower() == name and _is_a_package_name(name)):
        rules += [ban("use", token.tags.get("TECH") or catalogue.usage(name))]
        rules += [ban("act", Act.ADD_DEPENDENCY.value, name.lower())] if loose else []
    is_code = (
        is_called
        or ("." in name and not token.has("TECH"))
        or (token.text[:1] == "`" and not token.has("TECH"))
        or name == "fetch"
    )
    if is_code and not token.has("PATH") and CODE_NAME.fullmatch(name := name.removesuffix("()")):
        rules.append(ban("code", name))
    return rules


def _is_a_package_name(name: str) -> bool:
    return name.lstrip("@")[:1].isalpha() and name[-1].isalnum() and all(c.isalnum() or c in "@/._-" for c in name)
