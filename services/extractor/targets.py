"""What a clause's verbs and objects name. An object counts only if nothing after it narrows it:

"never commit" names an act, and "never commit secrets" names nothing that the gate could enforce.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from scorekeeper.events.rules import ANYWHERE, EVERYWHERE, EXISTING, Act, Rule
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.effects import Place, analyse
from scorekeeper.services.extractor.lexicon import END, Lexicon, Token, at, first, holds
from scorekeeper.services.gate import globs

CLOSERS = (
    "END",
    "AND",
    "TAIL",
    "UNLESS",
    "UNTIL",
    "TASK",
    "ALWAYS",
    "BUT",
    "I",
    "YOU",
    "WE",
    "NOT",
    "BANNED",
    "ALLOWED",
    "OUTSIDE",
)

_PATH_VERBS = {
    "EDIT": "write",
    "STAY": "write",
    "CREATE": "create",
    "DELETE": "delete",
    "READ": "read",
    "RENAME": "delete",
}
_NESTED_FOLDERS = frozenset(
    {"migrations", "__tests__", "node_modules", "generated", "__generated__", "__snapshots__", "fixtures"}
)
_NARROWEST_FIRST = (Act.FORCE_PUSH, Act.AMEND, Act.BYPASS_HOOKS, Act.STAGE_ALL)
_TAKES_A_BRANCH = (Act.PUSH, Act.FORCE_PUSH, Act.COMMIT, Act.MERGE)


@dataclass
class Targets:
    """Each is spelled as a ban; the caller gives it its real mode."""

    rules: list[Rule] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)
    """Paths set apart by "outside" or "except"."""

    @property
    def paths(self) -> list[str]:
        return [
            rule.value
            for rule in self.rules
            if rule.subject in ("write", "create", "delete") and rule.value != EVERYWHERE
        ]


def glob_of(path: str, root: str = "") -> str:
    """A bare file name means that file wherever it is; a folder, the one at the root."""
    path = path.removeprefix(root + "/") if root else path
    glob = globs.normalise(path)
    bare_file = "/" not in path and "*" not in glob
    return f"**/{glob}" if bare_file or glob.removesuffix("/**") in _NESTED_FOLDERS else glob


def ban(subject: str, value: str, detail: str = "") -> Rule:
    return Rule(mode="forbid", subject=subject, value=value, detail=detail)


class TargetReader:
    """Reads one clause's body from left to right. `loose` is for orders, where "commit the fixes" is a commit."""

    def __init__(
        self, tokens: Sequence[Token], lexicon: Lexicon, *, root: str, earlier: Sequence[str], loose: bool
    ) -> None:
        self._tokens, self._lexicon, self._root, self._earlier, self._loose = tokens, lexicon, root, earlier, loose
        self._found = Targets()
        self._verbs: set[str] = set()
        self._existing = self._apart = False

    def read(self, verbs: Sequence[str] = ()) -> Targets:
        self._verbs = set(verbs)
        if self._at(0).has("MARK") and first(self._tokens, "SKIPPED") and first(self._tokens, "TESTS", "IT"):
            return Targets([ban("act", Act.SKIP_TEST.value)])
        index, after_object = 0, False
        while 0 <= index < len(self._tokens):
            token = self._tokens[index]
            before = self._at(index - 1)
            may_be_verb = before.has("END", "AND") or before.text.endswith(("that", "start", "begin"))
            if (step := self._object(index)) is not None and not (may_be_verb and self._is_verb_here(index)):
                self._keep(step[1])
                index, after_object = step[0], True
            elif may_be_verb and (verbs_here := self._lexicon.verbs.intersection(token.tags)):
                self._verbs = verbs_here if after_object else self._verbs | verbs_here
                index, after_object = index + 1, False
            else:
                index = self._pass_over(index, after_object)
        if not after_object and not self._found.rules and self._closed(len(self._tokens) if index >= 0 else ~index):
            self._keep(self._for_paths(self._earlier or [EVERYWHERE] * ("EDIT" in self._verbs and not self._loose)))
        return self._found

    def _at(self, index: int) -> Token:
        return at(self._tokens, index)

    def _closed(self, index: int) -> bool:
        return self._at(index).has(*CLOSERS)

    def _is_verb_here(self, index: int) -> bool:
        """As "change" is in "change the config", though it is a noun in "no changes"."""
        token = self._at(index)
        return token.has(*self._lexicon.verbs) and not token.has("ACT", "EDITS", "TECH") and not self._closed(index + 1)

    def _pass_over(self, index: int, after_object: bool) -> int:
        """The next index, or the complement of this one if the list of targets ends here."""
        token = self._at(index)
        self._existing |= token.has("EXISTING")
        if token.has("OUTSIDE"):
            self._apart = True
        elif token.has("ELSE"):
            self._found.outside += self._earlier
            self._verbs = set()
        elif not (
            token.has("AND", "DET", "FILES", "EDITS", "FOLDER", "WIDENS", "ONLY")
            or (token.has("IN") and (not after_object or self._at(index - 1).has("FILES")))
        ):
            if not token.tags and self._at(index - 1).has("OR") and not after_object and self._at(index + 1).has("DET"):
                return index + 1  # A verb that we don't know, beside one that we do: "remove or weaken any tests".
            if (
                not token.tags.keys() - {"FAMILY"}
                and self._at(index + 1).has("FILES")
                and self._at(index + 3).has("PATH")
            ):
                return index + 1  # "The config files in conf/."
            tests = first(self._tokens[index : index + 4], "TESTS") if self._loose and not after_object else None
            if tests and not self._verbs.isdisjoint(("SKIP", "DELETE")):  # "Skip the two refund tests."
                return index + tests
            # An order may say what to do before it says where: "fix the typo in docs/intro.md".
            places = (
                n
                for n in range(index, min(index + 7, len(self._tokens)))
                if self._at(n).text in ("in", "under", "inside", "to")
            )
            place = (
                next(places, None)
                if self._loose and not after_object and not self._verbs.isdisjoint(_PATH_VERBS)
                else None
            )
            if place is None or not self._at(place + 1).has("PATH"):
                return ~index
            self._verbs = {"EDIT"}
            return place + 1
        return index + 1

    def _keep(self, rules: list[Rule]) -> None:
        if self._apart:
            self._found.outside += [rule.value for rule in rules if rule.subject == "write"]
        else:
            self._found.rules += rules

    def _object(self, index: int) -> tuple[int, list[Rule]] | None:
        """The index after the object that starts here, and what it names."""
        token = self._at(index)
        if "ACT" in token.tags and (
            not self._verbs or "RUN" in self._verbs or self._at(index - 1).has("AND") or token.text[0] in "-.`"
        ):
            return self._act(index)
        if "COMMAND" in token.tags:
            return index + 1, self._command(token.tags["COMMAND"])
        for read in (self._special, self._path, self._named):
            if step := read(index):
                return step
        return None

    def _act(self, index: int) -> tuple[int, list[Rule]] | None:
        act, end, branches = self._at(index).tags["ACT"], index + 1, list[str]()
        while (token := self._at(end)).has("WORK", "DET", "IN", "BRANCH") or (
            branches and token.has("OR") and self._at(end + 1).has("BRANCH")
        ):
            if token.has("BRANCH") and act in _TAKES_A_BRANCH:
                branches.append(token.text.strip("`"))
            end += 1
        dangling = (
            self._at(end - 1).has("IN", "DET") and not self._at(end - 1).has("WORK", "BRANCH") and end > index + 1
        )
        whole = act in (Act.BYPASS_HOOKS, Act.DESTROY, Act.SKIP_TEST, Act.SUDO, Act.MIGRATE) or self._at(end).has(
            "IF", "FOR"
        )
        if not (whole or self._loose or (self._closed(end) and not dangling)):
            return None
        if self._loose and not self._closed(end):
            rest = self._tokens[end:]
            end += next((n for n, each in enumerate(rest) if each.has("AND")), len(rest))
            branches += [
                each.text.strip("`")
                for each in self._tokens[index:end]
                if each.has("BRANCH") and act in _TAKES_A_BRANCH
            ]
        return end, [ban("act", act, branch) for branch in dict.fromkeys(branches) or [""]]

    def _command(self, command: str) -> list[Rule]:
        call = ToolCall(name="Bash", input={"command": command})
        effects = analyse(call, Place(self._root, self._root), self._lexicon.catalogue)
        acts = [ban("act", each.value, each.detail) for each in effects if each.subject == "act"]
        if self._loose:
            spelled = [ban(each.subject, each.value) for each in effects if each.subject in ("run", "delete")]
            return [*spelled, *acts]
        if command.startswith("git "):
            narrowest = [rule for act in _NARROWEST_FIRST for rule in acts if rule.value == act]
            if narrowest or (acts and len(command.split()) == 2):
                return (narrowest or acts)[:1]
        return [ban("run", command)]

    def _special(self, index: int) -> tuple[int, list[Rule]] | None:
        """Nouns that make an act with the right verb."""
        token, verbs, acts = self._at(index), self._verbs, []
        if token.has("TESTS") and ("EDIT" not in verbs or not verbs.isdisjoint(("SKIP", "DELETE"))):
            acts = [act for verb, act in (("SKIP", Act.SKIP_TEST), ("DELETE", Act.DELETE_TEST)) if verb in verbs]
        elif token.has("DEPENDENCIES") and (not verbs or not verbs.isdisjoint(("ADD", "USE"))):
            is_new = "ADD" in verbs or any(
                each.text.startswith(("new", "extra", "add", "more", "third", "external", "nou", "nue", "neu"))
                for each in self._tokens[: index + 1]
            )
            acts = [Act.ADD_DEPENDENCY] * (
                is_new and (self._loose or self._closed(index + 1) or self._at(index + 1).has("IN", "FOR"))
            )
        elif token.has("DATABASE") and "WIPE" in verbs:
            acts = [Act.RESET_DATABASE] * (self._loose or self._closed(index + 1))
        also_edits = self._for_paths(token.tags.get("AREA", "").split()) if "EDIT" in verbs and not self._loose else []
        return (index + 1, [*(ban("act", act.value) for act in acts), *also_edits]) if acts else None

    def _path(self, index: int) -> tuple[int, list[Rule]] | None:
        token, following = self._at(index), self._at(index + 1)
        if token.has("EDITS") and not self._verbs:
            self._verbs = {"EDIT"}
        if self._verbs.isdisjoint(_PATH_VERBS):
            return None
        if "PATH" in token.tags:
            return index + 1, self._for_paths([glob_of(token.tags["PATH"], self._root)])
        name = token.tags.get("NAME", token.text)
        if (
            following.has("FOLDER")
            and name.replace("-", "_").isidentifier()
            and not token.has("DET", "IN", "IT", "FILES", "AND")
        ):
            return index + 2, self._for_paths([f"**/{name}/**"])
        if not self._closed(index + 1) and not (self._loose and token.has("AREA")):
            return None
        if "AREA" in token.tags and (self._verbs & {"EDIT", "STAY", "DELETE", "READ"} or not token.has("TESTS")):
            return index + 1, self._for_paths(token.tags["AREA"].split())
        if token.has("IT") and self._earlier:
            return index + 1, self._for_paths(self._earlier)
        if token.has("FILES", "EDITS") and not following.has("OUTSIDE") and "READ" not in self._verbs:
            narrowed = any(
                each.has("DET")
                and each.text not in ("any", "a", "the", "new", "all", "source", "my", "our", "more", "pas", "de")
                for each in self._tokens[max(index - 1, 0) : index]
            )
            if self._at(index - 1).text == "other":
                self._found.outside += self._earlier
            return index + 1, [] if narrowed else self._for_paths(
                [EVERYWHERE], ANYWHERE * (self._loose and token.has("ANYWHERE"))
            )
        return None

    def _for_paths(self, paths: Sequence[str], detail: str = "") -> list[Rule]:
        subjects = {subject for verb, subject in _PATH_VERBS.items() if verb in self._verbs}
        if "write" in subjects:
            subjects -= {"create", "delete"}
        if self._existing and not self._loose:
            detail = EXISTING
        rules = [ban(subject, path, detail) for subject in sorted(subjects) for path in paths]
        if self._loose and "DELETE" in self._verbs:
            rules += [
                ban("act", Act.DESTROY.value, "rm " + path.removesuffix("/**").removeprefix("**/"))
                for path in paths
                if path != EVERYWHERE
            ]
        return rules

    def _named(self, index: int) -> tuple[int, list[Rule]] | None:
        token, verbs = self._at(index), self._verbs
        if (
            not verbs.isdisjoint(("RENAME", "EDIT", "DELETE"))
            and ("NAME" in token.tags or ("RENAME" in verbs and not token.tags))
            and not token.has("TECH", "CONSTRUCT", "AREA")
        ):
            return index + 1, [ban("change", token.tags.get("NAME", token.text))]
        if verbs and verbs.isdisjoint(("USE", "ADD", "RUN", "CREATE", "LEAVE")):
            return None
        end = index + 1 + self._at(index + 1).has("VERSION")
        where, end = self._where(end)
        if where is None:
            return None
        rules = list(self._uses(index))
        return (end, [rule.model_copy(update=where) for rule in rules]) if rules else None

    def _uses(self, index: int) -> Iterator[Rule]:
        token = self._at(index)
        if "CONSTRUCT" in token.tags or (
            token.text == "any" and self._closed(index + 1) and self._at(index - 1).has("USE", "END")
        ):
            yield ban("construct", token.tags.get("CONSTRUCT", "any"))
            return
        name = token.tags.get("NAME") or token.text
        installs = self._at(index - 1).text in ("install", "installing", "import") or (
            self._loose and "ADD" in self._verbs and index == 1
        )
        is_package = (
            "TECH" in token.tags
            or (token.has("NAME") and "(" not in token.text and bool(self._verbs))
            or (not token.tags and (installs or self._at(index + 1).text in ("library", "package")))
        )
        if is_package and name[0].isalpha():
            value = token.tags.get("TECH") or self._lexicon.catalogue.usage(name)
            yield ban("use", value)
            if self._loose:
                yield ban("act", Act.ADD_DEPENDENCY.value, name.strip("`").lower())

    def _where(self, index: int) -> tuple[dict[str, str] | None, int]:
        """How the words after a package or construct narrow it, or None if they do so in a way that cannot be told."""
        index += self._at(index).text in ("library", "package")
        listed_in = first(self._tokens[index:], "TOWARDS")
        if (
            listed_in is not None
            and "ADD" in self._verbs
            and not holds(self._tokens[index + listed_in :], "OURS", "PATH", "DEPENDENCIES")
        ):
            return None, index  # "Add MySQL to the dropdown."
        if self._loose or (self._closed(index) and not self._at(index).has("FOR")):
            return {}, index
        if not self._at(index).has("IN", "FOR"):
            return None, index
        rest = [
            token for token in self._tokens[index + 1 : index + 5] if not token.has("DET") or token.has("ENV", "ALL")
        ]
        token = rest[0] if rest else END
        if ("ENV" in token.tags and not token.has("FAMILY")) or (token.has("TESTS") and self._at(index).has("IN")):
            return {"environment": token.tags["ENV"]}, len(self._tokens)
        if "PATH" in token.tags:
            return {"component": token.tags["PATH"].strip("/*").rpartition("/")[2].lower()}, len(self._tokens)
        return ({} if token.has("FAMILY", "ALL", "FILES", "OURS", "TECH", "END") else None), len(self._tokens)
