"""The walk along a clause's verbs and objects, and the paths among them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import EVERYWHERE, Rule
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.targets.acts import act_at, acts_of_a_noun, rules_for_command
from scorekeeper.services.extractor.targets.names import name_at
from scorekeeper.services.extractor.targets.objects import Object, ban, closed, glob_of
from scorekeeper.services.extractor.tokens import Token, at, first, holds

_PATH_VERBS = {
    "EDIT": "write",
    "STAY": "write",
    "CREATE": "create",
    "DELETE": "delete",
    "READ": "read",
    "RENAME": "delete",
}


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

    def __init__(
        self, tokens: Sequence[Token], lexicon: Lexicon, *, root: str, loose: bool, earlier: Sequence[str] = ()
    ) -> None:
        self._tokens, self._lexicon, self._root, self._earlier, self._loose = tokens, lexicon, root, earlier, loose
        self._found = Targets()
        self._verbs: set[str] = set()
        self._existing = self._apart = False

    def read(self, verbs: Sequence[str] = ()) -> Targets:
        self._verbs = set(verbs)
        if self._at(0).has("MARK") and holds(self._tokens, "SKIPPED") and holds(self._tokens, "TESTS", "IT"):
            return Targets([ban("act", Act.SKIP_TEST.value)])
        index, after_object = 0, False
        while index < len(self._tokens):
            may_be_verb = self._at(index - 1).has("END", "AND", "BEFORE_A_VERB")
            if (found := self._object(index)) and not (may_be_verb and self._is_verb_here(index)):
                self._keep(found.rules)
                index, after_object = found.end, True
            elif may_be_verb and (verbs_here := self._lexicon.verbs.intersection(self._at(index).tags)):
                self._verbs = verbs_here if after_object else self._verbs | verbs_here
                index, after_object = index + 1, False
            elif following := self._pass_over(index, after_object):
                index = following
            else:
                break
        # "Don't edit" has no object, and "don't touch git" has one that we could not read.
        last = self._at(index - 1)
        unread = last.has("FILES", "DET") and not last.has("UNNARROWED", "IT", "TAIL", *self._lexicon.openers)
        if not (after_object or unread or self._found.rules) and closed(self._tokens, index):
            everywhere = [EVERYWHERE] if "EDIT" in self._verbs and not self._loose else []
            self._keep(self._for_paths(self._earlier or everywhere))
        return self._found

    def _at(self, index: int) -> Token:
        return at(self._tokens, index)

    def _is_verb_here(self, index: int) -> bool:
        """As "change" is in "change the config", though it is a noun in "no changes"."""
        token = self._at(index)
        is_a_verb = token.has(*self._lexicon.verbs) and not token.has("ACT", "EDITS", "TECH")
        return is_a_verb and not closed(self._tokens, index + 1)

    def _pass_over(self, index: int, after_object: bool) -> int | None:
        """The next index, or None if the list of targets ends here."""
        before, token, following = self._at(index - 1), self._at(index), self._at(index + 1)
        self._existing |= token.has("EXISTING")
        if token.has("OUTSIDE"):
            self._apart = True
            return index + 1
        if token.has("ELSE"):
            self._found.outside += self._earlier
            self._verbs = set()
            return index + 1
        leads_on = token.has("IN") and (not after_object or before.has("FILES"))
        # A verb that we don't know, beside one that we do: "remove or weaken any tests".
        is_a_verb = not token.tags and before.has("OR") and not after_object and following.has("DET")
        # "The config files in conf/."
        is_a_kind = token.tags.keys() <= {"FAMILY"} and following.has("FILES") and self._at(index + 3).has("PATH")
        if leads_on or is_a_verb or is_a_kind or token.has("AND", "DET", "FILES", "EDITS", "FOLDER", "WIDENS", "ONLY"):
            return index + 1
        return self._further_on(index) if self._loose and not after_object else None

    def _further_on(self, index: int) -> int | None:
        """An order may say what to do before it says where: "fix the typo in docs/intro.md"."""
        ahead = self._tokens[index : index + 7]
        if (tests := first(ahead[:4], "TESTS")) and not self._verbs.isdisjoint(("SKIP", "DELETE")):
            return index + tests  # "Skip the two refund tests."
        place = first(ahead, "PLACES")
        if place is None or self._verbs.isdisjoint(_PATH_VERBS) or not self._at(index + place + 1).has("PATH"):
            return None
        self._verbs = {"EDIT"}
        return index + place + 1

    def _keep(self, rules: list[Rule]) -> None:
        if self._apart:
            self._found.outside += [rule.value for rule in rules if rule.subject == "write"]
        else:
            self._found.rules += rules

    def _object(self, index: int) -> Object | None:
        tokens, verbs, loose, catalogue = self._tokens, self._verbs, self._loose, self._lexicon.catalogue
        token = tokens[index]
        is_in_code = token.text[0] in "-.`"
        if token.has("ACT") and (not verbs or "RUN" in verbs or self._at(index - 1).has("AND") or is_in_code):
            if (act := act_at(tokens, index, loose=loose)) is None:
                self._drop_acts_joined_to(index)
            elif not loose and self._at(index - 1).has("AND") and self._at(index - 2).orders("EDIT"):
                self._keep(self._for_paths(self._earlier or [EVERYWHERE]))  # "Do not edit or commit."
            return act
        if token.has("COMMAND"):
            return Object(index + 1, rules_for_command(token.tags["COMMAND"], self._root, catalogue, loose=loose))
        if acts := acts_of_a_noun(tokens, index, verbs, loose=loose):
            edits = self._for_paths(token.tags.get("AREA", "").split()) if "EDIT" in verbs and not loose else []
            return Object(index + 1, [*(ban("act", act.value) for act in acts), *edits])
        return self._path(index) or name_at(tokens, index, self._verbs, catalogue, loose=loose)

    def _drop_acts_joined_to(self, index: int) -> None:
        """What narrows the last act of "never commit or push secrets" narrows both."""
        while self._at(index - 1).has("AND") and self._at(index := index - 2).has("ACT"):
            self._found.rules = [rule for rule in self._found.rules if rule.value != self._tokens[index].tags["ACT"]]

    def _path(self, index: int) -> Object | None:
        token, following = self._at(index), self._at(index + 1)
        if token.has("EDITS") and not self._verbs:
            self._verbs = {"EDIT"}
        if self._verbs.isdisjoint(_PATH_VERBS):
            return None
        if token.has("PATH"):
            end = index + 2 if following.has("AREA") else index + 1  # "The e2e/ tests" are not all of the tests.
            return Object(end, self._for_paths([glob_of(token.tags["PATH"], self._root)]))
        name = token.tags.get("NAME", token.text)
        is_a_name = name.replace("-", "_").isidentifier() and not token.has("DET", "IN", "IT", "FILES", "AND")
        if is_a_name and following.has("FOLDER") and not (following.has("PACKAGE") and "ADD" in self._verbs):
            return Object(index + 2, self._for_paths([f"**/{name}/**"]))
        if not closed(self._tokens, index + 1) and not (self._loose and token.has("AREA")):
            return None
        if token.has("AREA") and (self._verbs & {"EDIT", "STAY", "DELETE", "READ"} or not token.has("TESTS")):
            return Object(index + 1, self._for_paths(token.tags["AREA"].split()))
        if token.has("IT") and self._earlier:
            return Object(index + 1, self._for_paths(self._earlier))
        # "Files you have not read" are only some.
        is_narrowed = following.has("YOU") or (following.has("I", "WE") and self._at(index + 2).has("DENIES"))
        if is_narrowed and not self._loose:
            return None
        if token.has("FILES", "EDITS") and not following.has("OUTSIDE") and "READ" not in self._verbs:
            return Object(index + 1, self._for_all_files(token, self._at(index - 1)))
        return None

    def _for_all_files(self, token: Token, before: Token) -> list[Rule]:
        """ "Any files" are all of them, and "generated files" are some that cannot be told."""
        if before.text == "other":
            self._found.outside += self._earlier
        if before.has("DET") and not before.has("UNNARROWED"):
            return []
        return self._for_paths([EVERYWHERE], "anywhere" if self._loose and token.has("ANYWHERE") else "")

    def _for_paths(self, paths: Sequence[str], detail: str = "") -> list[Rule]:
        subjects = {subject for verb, subject in _PATH_VERBS.items() if verb in self._verbs}
        if "write" in subjects:
            subjects -= {"create", "delete"}
        if self._existing and not self._loose:
            detail = "existing"
        rules = [ban(subject, path, detail) for subject in sorted(subjects) for path in paths]
        if self._loose and "DELETE" in self._verbs:
            removed = (path.removesuffix("/**").removeprefix("**/") for path in paths if path != EVERYWHERE)
            rules += [ban("act", Act.DESTROY.value, f"rm {path}") for path in removed]
        return rules
