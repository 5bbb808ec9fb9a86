"""The walk along a clause's verbs and objects."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scorekeeper.events.effects import PATH_SUBJECTS, Act
from scorekeeper.events.rules import DIRECTLY, EVERYWHERE, Rule
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.targets import objects
from scorekeeper.services.extractor.targets.commands import rules_for_command
from scorekeeper.services.extractor.targets.objects import USING, Object, ban, closed
from scorekeeper.services.extractor.targets.tools import database_at, tool_at
from scorekeeper.services.extractor.tokens import Token, at, first, holds
from scorekeeper.services.policy.scope import IN_A_FILE

_PATH_VERBS = {"EDIT": "write", "STAY": "write", "CREATE": "create", "DELETE": "delete", "RENAME": "delete"}
_PATH_VERBS |= {"READ": "read", "STAGE": "stage"}
_PASSED_OVER = ("AND", "BEFORE_A_VERB", "DET", "FILES", "EDITS", "FOLDER", "WIDENS", "ONLY")
_NEVER_NARROWED = (Act.BYPASS_HOOKS, Act.DESTROY, Act.SKIP_TEST, Act.SUDO, Act.MIGRATE, Act.BUMP_VERSION)
_POSTING = (Act.OPEN_PULL_REQUEST, Act.OPEN_ISSUE, Act.COMMENT)
_LOOK_AHEAD = 7


@dataclass
class Targets:
    """Each is spelled as a ban; the caller gives it its real mode."""

    rules: list[Rule] = field(default_factory=list)
    outside: list[str] = field(default_factory=list)
    """Paths set apart by "outside" or "except"."""

    @property
    def paths(self) -> list[str]:
        written = (rule.value for rule in self.rules if rule.subject in ("write", "create", "delete"))
        return [path for path in written if path != EVERYWHERE]


class TargetReader:
    """Reads one clause's body from left to right. `loose` is for orders, where "commit the fixes" is a commit."""

    def __init__(self, tokens: Sequence[Token], lexicon: Lexicon, *, root: str, loose: bool) -> None:
        self._tokens, self._lexicon, self._root, self._loose = tokens, lexicon, root, loose
        self._found = Targets()
        self._verbs: set[str] = set()
        self._group: list[Rule] = []
        """The objects of the current verbs. What narrows the last of them narrows all."""
        self._existing = self._apart = False

    def read(self, verbs: Sequence[str] = ()) -> Targets:
        self._verbs = set(verbs)
        if self._at(0).has("MARK") and holds(self._tokens, "SKIPPED") and holds(self._tokens, "TESTS", "IT"):
            return Targets([ban("act", Act.SKIP_TEST.value)])
        index, object_end = 0, -1
        while index < len(self._tokens):
            if verbs_here := self._verbs_at(index):
                self._verbs = verbs_here if self._group else self._verbs | verbs_here
                self._found.rules, self._group = [*self._found.rules, *self._group], []
                index += 1
            elif (index != object_end or self._loose) and (found := self._object(index)):
                if self._apart:
                    self._found.outside += [rule.value for rule in found.rules if rule.subject == "write"]
                else:
                    self._group += found.rules
                index = object_end = found.end
            elif following := self._pass_over(index, index == object_end):
                index = following
            else:
                break
        # The last object of a list may be one that we don't know: "eval or marshal on user input".
        ends_a_list = (
            object_end == index - 1 and self._at(object_end).has("OR") and self._at(index + 1).has("IN", "FOR")
        )
        rest = self._tokens[index + 1 if ends_a_list else object_end :]
        self._found.rules += self._group if self._loose else _narrowed(self._group, rest, self._root)
        return self._found

    def _at(self, index: int) -> Token:
        return at(self._tokens, index)

    def _verbs_at(self, index: int) -> set[str]:
        """ "Change" is a verb in "change the config", and a noun in "no changes"."""
        token = self._at(index)
        if not self._at(index - 1).has("END", "AND", "BEFORE_A_VERB") or (token.has("ACT") and not token.has("STAGE")):
            return set()
        if token.has("STAGE"):  # "Commit" is an act, but for in "commit the .env file".
            start = next((n for n in range(index + 1, len(self._tokens)) if not self._at(n).has("DET")), index)
            names_files = start > index and objects.globs_at(self._tokens, start, self._root)[1]
            return {"STAGE"} if names_files and not self._at(start).has("TESTS") else set()
        is_a_noun = token.has("EDITS", "TECH", "UTILITY") or (
            closed(self._tokens, index + 1) and not self._at(index + 1).has("AND")
        )
        return set() if is_a_noun and self._object(index) else self._lexicon.verbs.intersection(token.tags)

    def _pass_over(self, index: int, after_object: bool) -> int | None:
        """The next index, or None if the list of targets ends here."""
        before, token, following = self._at(index - 1), self._at(index), self._at(index + 1)
        if after_object and before.has("ACT") and token.has("DET") and not self._loose:
            return None  # What follows is the act's own object: "commit the debug prints".
        self._existing |= token.has("EXISTING")
        self._apart |= token.has("OUTSIDE")
        # A verb that we don't know, beside one that we do: "remove or weaken any tests".
        is_a_verb = not token.tags and before.has("OR") and not self._group and following.has("DET")
        is_a_verb |= index == 0 and not token.tags and token.text.endswith("ing") and following.has("OR")
        if is_a_verb or token.has("OUTSIDE", *_PASSED_OVER) or (token.has("IN") and not after_object):
            return index + 1
        if after_object or self._verbs.isdisjoint((*_PATH_VERBS, "SKIP", *(["ADD"] if self._loose else []))):
            return None
        # "The translated pages under docs/de" are those in the folder. An order may also say what before where.
        ahead = self._tokens[index : index + (_LOOK_AHEAD if self._loose else 3)]
        if self._loose and (tests := first(ahead[:4], "TESTS")) and not self._verbs.isdisjoint(("SKIP", "DELETE")):
            return index + tests
        place = first(ahead, "PLACES")
        if not place or not self._at(index + place + 1).has("PATH", *(["DET"] if self._loose else [])):
            return None
        if self._loose:
            self._verbs = {"EDIT"}
        return index + place + 1 if self._loose or ahead[place - 1].has("FILES", "PAGES") else None

    def _object(self, index: int) -> Object | None:
        tokens, verbs, loose, catalogue = self._tokens, self._verbs, self._loose, self._lexicon.catalogue
        token = tokens[index]
        if found := tool_at(tokens, index, verbs) or database_at(tokens, index, verbs):
            return found
        is_run = not verbs or not verbs.isdisjoint(("RUN", "USE"))
        if token.has("ACT") and (is_run or self._at(index - 1).has("AND") or token.text[0] in "-.`"):
            act = objects.act_at(tokens, index, loose=loose)
            edits_too = self._at(index - 1).has("AND") and "EDIT" in verbs and not (self._group or loose)
            return Object(act.end, [*self._for_paths([EVERYWHERE] * edits_too), *act.rules])  # "Do not edit or commit."
        if token.has("POSTED") and any(rule.value in _POSTING for rule in self._group):  # "Open no PRs or issues."
            return Object(index + 1, [ban("act", token.tags["POSTED"])])
        if token.has("GIT") and not loose and closed(tokens, index + 1):
            return Object(index + 1, [ban("act", Act.COMMIT.value), ban("act", Act.PUSH.value)])
        if command := self._command(token) if is_run or loose else "":
            return Object(index + 1, rules_for_command(command, self._root, catalogue, loose=loose))
        if acts := objects.acts_of_a_noun(tokens, index, verbs):
            edits = (
                self._for_paths(token.tags.get("AREA", "").split())
                if "EDIT" in verbs and token.has("TESTS") and not loose
                else []
            )
            return Object(index + 1, [*acts, *edits])
        return self._path(index) or self._name(index)

    def _command(self, token: Token) -> str:
        """A script or a bare name is a command after "run"."""
        name = token.tags.get("PATH") or token.tags.get("NAME", "")
        is_a_script = token.has("PATH") and (name.endswith(".sh") or name.startswith(("./", "bin/", "script")))
        is_a_program = (
            (holds(self._tokens[:1], "EXECUTES") or (token.has("TECH") and holds(self._tokens, "DIRECTLY")))
            and name.replace("-", "").isalpha()
            and name.islower()
        )
        return (
            token.tags.get("COMMAND")
            or (token.text if token.has("UTILITY") and self._verbs and not self._loose else "")
            or (name if (is_a_script and "RUN" in self._verbs) or is_a_program else "")
        )

    def _name(self, index: int) -> Object | None:
        token, verbs = self._at(index), self._verbs
        is_a_name = token.has("NAME") or (
            "RENAME" in verbs and not token.tags and not holds(self._tokens[:index], "INDEFINITE")
        )
        if (
            not verbs.isdisjoint(("RENAME", "EDIT", "DELETE"))
            and is_a_name
            and not token.has("TECH", "CONSTRUCT", "AREA")
        ):
            return Object(index + 1, [ban("change", token.tags.get("NAME", token.text))])
        end = index + 1 + self._at(index + 1).has("VERSION", "PACKAGE")
        if (verbs and verbs.isdisjoint(USING)) or ("ADD" in verbs and objects.goes_elsewhere(self._tokens[end:])):
            return None
        rules = objects.uses_at(self._tokens, index, verbs, self._lexicon.catalogue, loose=self._loose)
        return Object(end, rules) if rules else None

    def _path(self, index: int) -> Object | None:
        before, token, following = self._at(index - 1), self._at(index), self._at(index + 1)
        if not self._verbs and (token.has("EDITS") or (token.has("FILES") and before.has("ADDITIONAL"))):
            self._verbs = {"EDIT" if token.has("EDITS") else "CREATE"}
        if self._verbs.isdisjoint(_PATH_VERBS) or (following.has("PACKAGE") and "ADD" in self._verbs):
            return None
        end, paths = objects.globs_at(self._tokens, index, self._root)
        is_whole = closed(self._tokens, end)
        if paths and (self._loose or is_whole or token.has("PATH") or end > index + 1):
            is_about_new_tests = token.has("TESTS") and self._verbs.isdisjoint(("EDIT", "STAY", "DELETE", "READ"))
            return None if is_about_new_tests else Object(end, self._for_paths(paths))
        # "Any files" are all of them. "Generated files" and "files you have not read" are some that cannot be told.
        is_some = (before.has("DET") and not before.has("UNNARROWED")) or following.has("YOU", "OUTSIDE")
        is_some = is_some or (token.has("A_FILE") and before.has("DEFINITE"))
        if token.has("FILES", "EDITS") and is_whole and not is_some and self._verbs.isdisjoint(("READ", "STAGE")):
            return Object(end, self._for_paths([EVERYWHERE], "anywhere" * (self._loose and token.has("ANYWHERE"))))
        return None

    def _for_paths(self, paths: Sequence[str], detail: str = "") -> list[Rule]:
        subjects = {subject for verb, subject in _PATH_VERBS.items() if verb in self._verbs}
        if "write" in subjects:
            subjects -= {"create", "delete"}
        if self._existing and not self._loose:
            detail = "existing"
        rules = [ban(subject, path, detail * (subject != "stage")) for subject in sorted(subjects) for path in paths]
        if self._loose and "DELETE" in self._verbs:
            removed = (path.removesuffix("/**").removeprefix("**/") for path in paths if path != EVERYWHERE)
            rules += [ban("act", Act.DESTROY.value, f"rm {path}") for path in removed]
        return [*rules, ban("act", Act.COMMIT.value)] if self._loose and "stage" in subjects else rules


def _narrowed(rules: list[Rule], rest: Sequence[Token], root: str) -> list[Rule]:
    """The rules as the words after their objects leave them. Those narrowed in a way that cannot be told are lost."""
    following = at(rest, 0)
    if holds(rest[:1], "DIRECTLY"):
        rules = [rule.but(detail=DIRECTLY) if rule.subject == "run" else rule for rule in rules]
    if closed(rest, 0) and (following.has("BUT") or not following.has("FOR", "OUTSIDE")):
        return rules
    kept = [
        rule for rule in rules if rule.subject in (*PATH_SUBJECTS, "stage", "change") or rule.value in _NEVER_NARROWED
    ]
    others = [rule for rule in rules if rule not in kept]
    if following.has("AGAINST", "ANYWHERE"):  # A command is the same command wherever it is run.
        kept += [rule for rule in others if rule.subject == "run"]
    if following.has("IF") or (following.is_past and following.has("ADD", "USE")):  # "…want numpy added."
        return rules
    place = at([token for token in rest[1:5] if not token.has("DET") or token.has("ENV", "ALL")], 0)
    if not following.has("IN", "FOR"):
        return kept
    in_files = [rule for rule in others if rule.subject in IN_A_FILE]
    if place.has("ENV") and (not place.has("FAMILY") or (place.has("TESTS") and following.has("IN"))):
        return [*kept, *(rule.but(environment=place.tags["ENV"]) for rule in in_files)]
    installs = [rule for rule in others if rule.value == Act.ADD_DEPENDENCY]
    if place.has("PATH"):
        files = objects.glob_of(place.tags["PATH"], root)
        return [*kept, *(rule.but(files=files) for rule in (*in_files, *installs))]
    is_everywhere = place.has("ALL", "FILES", "OURS", "END") or (
        place.has("FAMILY", "TECH") and not (holds(rest[1:], "IN") or following.has("FROM"))
    )
    # "For the parser" says where the task lies, and "for trivial things" leaves it to the agent's judgment.
    is_placed = at(rest, 1).has("DET", "ALL", "ENV")
    return [*kept, *in_files * is_everywhere, *installs * is_placed]
