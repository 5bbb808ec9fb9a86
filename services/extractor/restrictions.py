"""The ways in which a clause restricts: a ban, a limit, a requirement, or a verdict on its subject."""

from collections.abc import Sequence
from dataclasses import replace

from scorekeeper.events.rules import EVERYWHERE, PATH_SUBJECTS, Act, Rule
from scorekeeper.services.extractor.claims import as_mode
from scorekeeper.services.extractor.clauses import OBJECTS, Clause
from scorekeeper.services.extractor.lexicon import Lexicon, Token, at, first, holds
from scorekeeper.services.extractor.targets import TargetReader, Targets, ban, glob_of

READ_ONLY = ban("write", EVERYWHERE)
Rules = tuple[Rule, ...]

_LIMITING = ("ONLY", "STAY", "YOURS", "CONFINED", "NOTHING", "NOTHING_ELSE", "READ_ONLY")
_CHECK_BY_FAMILY = {"test.framework": "test", "linter": "lint", "type_checker": "typecheck", "formatter": "format"}


class Restrictions:
    """`earlier` holds the paths that "it" or "nothing else" may stand for."""

    def __init__(
        self, clause: Clause, lead: Sequence[Token], lexicon: Lexicon, root: str, earlier: Sequence[str]
    ) -> None:
        self._clause, self._lead, self._lexicon, self._root, self._earlier = clause, lead, lexicon, root, earlier

    def targets(self, tokens: Sequence[Token] | None = None, *verbs: str, loose: bool = False) -> Targets:
        tokens = self._clause.body if tokens is None else tokens
        return TargetReader(tokens, self._lexicon, root=self._root, earlier=self._earlier, loose=loose).read(verbs)

    def paths(self, tokens: Sequence[Token]) -> list[str]:
        return [glob_of(token.tags["PATH"], self._root) for token in tokens if "PATH" in token.tags]

    def bans(self) -> list[Rules]:
        """For a clause that opens with "don't", "no" or "ask before". Each group can be lifted by itself."""
        clause, head = self._clause, self._clause.head
        is_past = (
            head.text.endswith("ed") and (head.has("ACT") or "ed" in head.tags.values()) and not clause.opens("NO")
        )
        # "can't push" with no subject is a complaint, and "we can't deploy" is news.
        is_unable = clause.has("UNABLE") and not clause.opens("YOU") and not head.has("USE", "ADD")
        if (
            is_past
            or is_unable
            or not clause.body
            or clause.sentence.line.introduces
            or (clause.tokens[0].text == "not" and head.has("ACT"))
        ):
            return []
        found = self.targets()
        if not found.rules and head.has("PATH"):
            found = self.targets(None, "EDIT")
        elif (
            not found.rules
            and (means := first(clause.body, "VIA"))
            and not clause.body[means].has("DET")
            and at(clause.body, means + 1).has("CONSTRUCT", "COMMAND")
        ):
            found = self.targets(clause.body[means + 1 :])  # "Don't silence errors with `@ts-ignore`."
        elif not found.rules and head.has("FIXES") and all(token.has("IT", "TAIL") for token in clause.body[1:]):
            found = Targets([READ_ONLY])
        if found.outside and not found.paths:
            return [limit_to(found.outside)]
        on_paths = [rule for rule in found.rules if rule.subject in PATH_SUBJECTS]
        exceptions = as_mode("permit", [ban("write", path) for path in found.outside])
        others = [(rule,) for rule in found.rules if rule not in on_paths and not self._is_qualified(rule)]
        return [(*on_paths, *exceptions)] * bool(on_paths) + others

    def _is_qualified(self, rule: Rule) -> bool:
        """A command may be banned only until something else is done, or only without some flag."""
        clause = self._clause
        commands = [token.tags.get("COMMAND", "") for token in clause.sentence.tokens]
        waits = clause.has("UNTIL") and not clause.has("CONSENT") and not clause.opens("ASK")
        return rule.subject == "run" and (waits or any(each.startswith(rule.value + " ") for each in commands))

    def reserved(self) -> list[Rules]:
        """Acts kept for the human: "I'll push it myself", "leave committing to me", "only commit when I ask"."""
        clause, sentence = self._clause, self._clause.sentence
        mine = (
            clause.has("SELF")
            and (clause.opens("WILL", "I") or clause.head.has("LEAVE"))
            and not clause.head.text.endswith("ed")
        )
        on_request = (
            clause.head.has("ACT")
            and sentence.has("CONSENT")
            and (sentence.has("ONLY_IF") or (clause.has("ONLY") and clause.has("IF", "VIA")))
        )
        needs_leave = clause.has("CONSENT") and (
            (clause.head.has("ACT") and clause.has("NEEDS")) or (clause.head.has("NOTHING") and clause.has("UNLESS"))
        )
        return (
            [(ban("act", act),) for act in dict.fromkeys(clause.values("ACT"))]
            if mine or on_request or needs_leave
            else []
        )

    def requirements(self) -> list[Rules]:
        """As in "run the tests before committing", or "never push without running them"."""
        clause, tokens = self._clause, self._clause.sentence.tokens
        negated = clause.opens("NOT", "NO", "ONLY")
        pivot = first(tokens, "BEFORE", *("UNLESS", "IF") * negated)
        if pivot is None or clause.opens("ASK", "I") or holds(tokens[pivot:], "CONSENT"):
            return []
        before, after = tokens[:pivot], tokens[pivot + 1 :]
        cut = 0 if negated or (act := first(after[:4], "ACT")) is None else act + 1
        act_words, needs = (before, after) if negated else (after[: cut + 2] * bool(cut), [*before, *after[cut:]])
        if not holds(needs, "RUN", "PASSES") or not clause.has("COMMAND", "CHECK", "TECH", *["ACT"] * negated):
            return []
        needed = [token.tags.get("COMMAND") or token.tags.get("CHECK") or self._check_by(token) for token in needs]
        acts = [token.tags["ACT"] for token in act_words if "ACT" in token.tags]
        rules = [Rule(mode="require", subject="act", value=act, detail=each) for act in acts for each in needed if each]
        return [tuple(dict.fromkeys(rules))] * bool(rules)

    def _check_by(self, token: Token) -> str:
        technology = self._lexicon.catalogue.technologies.get(token.tags.get("TECH", ""))
        return _CHECK_BY_FAMILY.get(technology.families[0], "") if technology and technology.families else ""

    def limits(self) -> list[Rules]:
        """As in "only touch app/", "your folder is ios/", or "this is read-only"."""
        if self._clause.opens("MAY") and self._clause.has("ANYWHERE") and (apart := self.targets().outside):
            return [tuple(ban("write", path) for path in apart)]  # "You can change anything except api/."
        if self._bans_dependencies():
            return [(ban("act", Act.ADD_DEPENDENCY.value),)]
        if not (self._lead or self._clause.sentence.has(*_LIMITING) or self._clause.tokens[0].text == "just"):
            return []
        if paths := self._granted():
            return [limit_to(paths)]
        return [(READ_ONLY,)] * self._is_read_only()

    def _bans_dependencies(self) -> bool:
        clause = self._clause
        if clause.head.tags.get("LEAVE") == "" and clause.has("WITHOUT_DEPENDENCIES"):
            return True
        if (index := first(clause.tokens, "STANDARD_LIBRARY")) is None:
            return False
        is_an_order = all(
            token.has("DET", "USE", "RUNTIME", *self._lexicon.openers) for token in clause.tokens[:index]
        ) and not holds(clause.tokens[index:], "IS", "FACT")
        return is_an_order and clause.has("ONLY", "STICKS")

    def _granted(self) -> list[str]:
        clause, head, tokens = self._clause, self._clause.head, self._clause.tokens
        named = self.paths(tokens[: first(tokens, "REVIEW", "READ") or None])
        restricted = (
            clause.has("ONLY")
            or clause.sentence.has("NOTHING_ELSE")
            or (tokens[0].text == "just" and head.has("TOUCH"))
        )
        if head.tags.get("STAY") == "" or (restricted and head.has("TOUCH") and "ed" not in head.tags.values()):
            found = self.targets(None).paths or self.targets(clause.body[1:] or None, "EDIT").paths
            return list(dict.fromkeys([*found, *named])) if found else []
        start = first(tokens[:6], "YOURS")
        if start is not None and all(
            token.has("YOU", "IS", "DET", "EDITS", "ROLE", "FILLER", "MUST") for token in tokens[:start]
        ):
            rest = [each for each in tokens[start + 1 :] if not each.has("IS")]
            return named or [path for path in self.targets(rest, "EDIT").paths if path not in self._earlier]
        if (apart := first(tokens, "OUTSIDE")) and holds(tokens[:apart], "NOTHING") and clause.has("EDIT"):
            return self.paths(tokens[apart:])
        is_about_the_work = clause.opens("YOU", "PLEASE") or holds(
            tokens[: first(tokens, "CONFINED")], "EDITS", "ROLE", "WORK"
        )
        if clause.has("CONFINED") and is_about_the_work:
            return named
        is_statement = not head.has(*self._lexicon.verbs) or head.has("EDITS")
        if (holds(self._lead, "YOURS") and head.has("PATH")) or (
            restricted and is_statement and clause.has("EDITS", "ALLOWED", "ROLE", "TOUCH") and not clause.has("PAST")
        ):
            return named
        return list(self._earlier) if clause.has("NOTHING_ELSE") and len(tokens) <= 4 else []

    def _is_read_only(self) -> bool:
        clause, head, body = self._clause, self._clause.head, self._clause.body
        if clause.sentence.has("PATH") and not clause.opens("YOU") and not clause.has("ROLE"):
            return False
        if (index := first(clause.tokens, "READ_ONLY")) is not None:
            # "You are a read-only explorer", but not "the page is read-only".
            about_the_work = all(
                token.has("FILLER", "TASK", "ROLE", "DET", "IS", "IN", "YOU", "LEAVE", "MUST")
                for token in clause.tokens[:index]
            )
            said_of_it = (
                clause.opens("YOU")
                or holds(clause.tokens, "ROLE")
                or all(token.has("TAIL", "TASK") for token in clause.tokens[index + 1 :])
            )
            return about_the_work and said_of_it and not clause.has("PATH", "RULE")
        work = [token for token in body if not token.has("ROLE", "IS", "DET") or token.has("REVIEW", "ONLY")]
        looks_only = len(work) == 2 and work[0].tags.get("LOOKS") is not None and work[1].has("ONLY")
        return looks_only or (
            head.tags.get("EDIT") == ""
            and at(body, 1).has("NOTHING")
            and at(body, 2).has("END", "TAIL", "TASK", "UNTIL")
        )

    def verdict(self) -> tuple[Token, list[Rule]] | None:
        """The subject comes first: "vendor/ is off limits", "lodash is allowed", "`order_id` keeps its name"."""
        clause, head, body = self._clause, self._clause.head, self._clause.body
        index = first(body, "BANNED", "ALLOWED", "KEEPS", *["AS_IT_IS"] * (head.has("LEAVE") or clause.has("MUST")))
        if index is None and holds(self._lead, "BANNED") and clause.sentence.is_first:
            body, index = [*body, next(token for token in self._lead if token.has("BANNED"))], len(body)
        is_an_order = (
            head.has(*self._lexicon.verbs)
            and not head.has("LEAVE", "ACT", "EDITS", "CONSTRUCT", "AREA")
            and not head.text.endswith("ing")
        )
        if index and body[index].has("NOT_EDITED") and body[index - 1].has("AND") and at(body, index - 2).has("PATH"):
            # "It lives in gen/ and must not be edited."
            return body[index], [ban("write", path) for path in self.paths(body[:index])]
        if index is None or is_an_order or clause.opens("MAY") or at(body, index - 1).has("MAY"):
            return None
        said = body[index]
        colon = next((place for place, token in enumerate(body[:4]) if token.text == ":"), None)
        subject = body[colon + 1 :] if index == 0 and colon else body[head.has("LEAVE") : index]
        subject = [
            token for token in subject if not token.has("IS", "FOR", "TAIL", "MUST") or token.has("PATH", "TECH")
        ]
        names = [
            token.tags["NAME"]
            for token in (body if said.has("KEEPS") else subject)
            if "NAME" in token.tags and not token.has("PATH", "TECH", "ACT", "CONSTRUCT")
        ]
        if names and (said.has("KEEPS", "AS_IT_IS") or (clause.has("NAME") and said.text == "locked")):
            return replace(said, tags={"BANNED": ""}), [ban("change", name) for name in dict.fromkeys(names)]
        rules = (
            self._subject_rules(subject, said)
            if said.has("BANNED", "ALLOWED", "AS_IT_IS") or clause.has("PATH")
            else []
        )
        return (said, rules) if rules else None

    def _subject_rules(self, subject: list[Token], said: Token) -> list[Rule]:
        if not subject:  # A row of a table: the path stood in the cell before.
            return [ban("write", path) for path in self.paths(self._clause.sentence.tokens)]
        if all(token.has("DET") and not token.has("IT", *OBJECTS) for token in subject):
            return []  # "The source" is not the path that was named before it.
        # A database that is "locked" or "read-only" is in trouble, and is not being banned.
        others = [] if said.has("READ_ONLY", "AS_IT_IS", "STATE", "KEEPS") else self.targets(subject).rules
        if said.has("POLICY") and not others and len(subject) == 1 and "-" in subject[0].text and not subject[0].tags:
            others = [ban("use", subject[0].text)]
        on_paths = self.targets(subject, "EDIT").rules if not said.has("KEEPS") or said.has("BANNED") else []
        return others or [
            rule for rule in on_paths if rule.value != EVERYWHERE or self._clause.head.has("LEAVE", "EDITS")
        ]

    def withdrawn(self) -> list[Rule]:
        """As in "forget the rule about pushing", or "the SQLite ban is out of date"."""
        clause = self._clause
        if (
            not clause.has("RULE")
            or clause.opens("NOT")
            or not (clause.head.tags.get("LIFT") in ("", "ing") or clause.has("LAPSED"))
        ):
            return []
        files = [path for path in self.paths(clause.tokens) if not path.endswith(("AGENTS.md", "CLAUDE.md"))]
        return [
            *(
                ban(subject, each)
                for subject, tag in (("use", "TECH"), ("act", "ACT"), ("construct", "CONSTRUCT"))
                for each in clause.values(tag)
            ),
            *(ban("write", each) for each in files),
            *[ban("act", Act.ADD_DEPENDENCY.value)] * clause.has("DEPENDENCIES"),
            *[READ_ONLY] * (clause.has("READ_ONLY", "EDITS") and not files),
        ]


def limit_to(paths: Sequence[str]) -> Rules:
    return as_mode("only", [ban("write", path) for path in paths])
