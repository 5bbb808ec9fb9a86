"""A prompt's clauses to claims: bans, limits, choices, permissions, withdrawals and answers."""

from collections.abc import Iterator, Sequence
from typing import Any

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Speaker
from scorekeeper.events.rules import EVERYWHERE, IMPLIED, PATH_SUBJECTS, Act, Rule
from scorekeeper.services.extractor.choices import Pick, component_named, floor_named, picks
from scorekeeper.services.extractor.clauses import Clause, Sentence, clauses_of, sentences_of
from scorekeeper.services.extractor.lexicon import Lexicon, Token
from scorekeeper.services.extractor.passages import Line, lines_of
from scorekeeper.services.extractor.targets import TargetReader, Targets, ban, glob_of

READ_ONLY = ban("write", EVERYWHERE)
GO_AHEAD = Rule(mode="permit", subject="write", value=EVERYWHERE)

_LONGEST_ANSWER = 5
_SHORTEST_RULE = 3


def read_prompt(text: str, speaker: Speaker, lexicon: Lexicon, root: str) -> list[Claim]:
    lines = lines_of(text, authored=speaker == "instructions")
    reader = OrderReader(speaker, lexicon, root)
    sentences = [sentence for line in lines if line.own for sentence in sentences_of(line, lexicon)]
    answers = reader.answer(sentences[:2]) if speaker == "human" else []
    if speaker == "human" and _adopts(sentences, lexicon):
        quoted = [
            Line(token.tags["QUOTE"], each.line.raw, True)
            for each in sentences
            for token in each.tokens
            if "QUOTE" in token.tags
        ]
        sentences = [sentence for line in (*quoted, *lines) for sentence in sentences_of(line, lexicon)]
    claims = [claim for sentence in sentences for claim in reader.read(sentence)]
    # A permission is an exception to rules, which may stand later in the same prompt.
    return [*answers, *sorted(claims, key=lambda claim: claim.stance == "permit")]


def _adopts(sentences: Sequence[Sentence], lexicon: Lexicon) -> bool:
    clauses = [clause for each in sentences if each.has("ADOPTS") for clause in clauses_of(each, lexicon)]
    return any(
        not clause.doubtful
        and not clause.opens("NOT")
        and any(token.has("ADOPTS") for token in [*clause.tokens[:1], clause.head])
        for clause in clauses
    )


def as_mode(mode: str, rules: Sequence[Rule]) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(rule.model_copy(update={"mode": mode}) for rule in rules))


class OrderReader:
    """Reads sentences in order, remembering the paths and the component that "it" may stand for."""

    def __init__(self, speaker: Speaker, lexicon: Lexicon, root: str) -> None:
        self._speaker, self._lexicon, self._root = speaker, lexicon, root
        self._paths: list[str] = []
        self._component = ""
        self._revising = False

    def answer(self, opening: Sequence[Sentence]) -> list[Claim]:
        """A "yes" or a "no" stands at the start, in a clause with nothing else in it."""
        clauses = [
            clause for sentence in opening if not sentence.asks for clause in clauses_of(sentence, self._lexicon)
        ]
        bare = [
            clause
            for clause in clauses[:3]
            if len(clause.tokens) <= _LONGEST_ANSWER
            and all(each.has("ASSENT", "REFUSAL", "FILLER", "GO", "TAIL") for each in clause.tokens)
        ]
        plain_yes = [
            clause for clause in clauses[:1] if clause.tokens[0].text in ("yes", "yeah", "yep", "sure", "go ahead and")
        ]
        if any(clause.has("REFUSAL") for clause in bare) or any(
            clause.tokens[0].has("REFUSAL") and clause.tokens[0].text == "no" for clause in clauses[:1]
        ):
            return [self._claim(clauses[0], stance="refuse")]
        agreed = [clause for clause in (*bare, *plain_yes) if clause.has("ASSENT", "GO") or clause in plain_yes]
        # "ok" also just starts a sentence, and then what follows is the message.
        weak = all(
            token.text in ("ok", "okay", "k", "fine", "alright") or not token.has("ASSENT", "GO")
            for clause in agreed
            for token in clause.tokens
        )
        retreats = any(
            clause.tokens[0].has("BUT") and clause.opens("NOT") and not clause.body for clause in clauses
        ) or any(clause.opens("HEDGE") for clause in clauses[:2])
        if not agreed or retreats or (weak and not plain_yes and len(bare) < len(clauses)):
            return []
        return [
            self._claim(
                agreed[0],
                stance="assent",
                rules=(GO_AHEAD,)
                * any(clause.has("GO") or clause.tokens[0].text == "go ahead and" for clause in agreed),
            )
        ]

    def read(self, sentence: Sentence) -> Iterator[Claim]:
        lead = self._lexicon.tokens(sentence.line.lead.rstrip(":")) if sentence.line.lead else []
        if any(token.has("OTHERS", "HEDGE") for token in lead) and not any(
            token.has("NOT", "BANNED") for token in lead
        ):
            return
        if not sentence.tokens[0].has("IT"):
            self._component = ""
        self._revising |= sentence.has("REVISES")
        for clause in clauses_of(sentence, self._lexicon, self._governing(lead, sentence)):
            self._component = (
                component_named(clause) or self._component if sentence.has("TECH", "PART") else self._component
            )
            if not clause.doubtful:
                yield from self._read_clause(clause, lead)
            self._paths = [glob_of(path, self._root) for path in clause.values("PATH")] or self._paths

    def targets(
        self, clause: Clause, *, loose: bool, verbs: Sequence[str] = (), tokens: Sequence[Token] | None = None
    ) -> Targets:
        reader = TargetReader(
            clause.body if tokens is None else tokens, self._lexicon, root=self._root, earlier=self._paths, loose=loose
        )
        return reader.read(verbs)

    def _governing(self, lead: list[Token], sentence: Sentence) -> list[Token]:
        """A list's heading governs its items if it is an unfinished order, such as "Never:" or "Do not edit:"."""
        first = sentence.line.text.startswith(sentence.text) and not sentence.tokens[0].has(
            "NOT", "NO", "ALWAYS", "ONLY", "YOU"
        )
        unfinished = all(
            token.has(*self._lexicon.openers, *self._lexicon.verbs, "DET", "FILES", "FOLDER", "AND", "YOURS", "IT")
            or token.text == "following"
            for token in lead
        )
        if first and unfinished and any(token.has("NOT", "ASK", "ONLY", "MAY", "YOURS") for token in lead):
            return [
                token
                for token in lead
                if token.has(*self._lexicon.openers, *self._lexicon.verbs, "YOURS", "AND") and not token.has("ADOPTS")
            ]
        return []

    def _read_clause(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        if floor := floor_named(clause):
            return [self._claim(clause, stance="withdraw" if floor[1] else "state", rules=(floor[0],), revises=True)]
        if claims := list(self._withdrawals(clause) or self._requirements(clause)):
            return claims
        if clause.opens("I") and not clause.opens("PLEASE", "MAY"):
            return [*self._reserved(clause), *self._choices(clause, lead)]
        if clause.opens("NOT", "NO", "ASK"):
            return list(self._bans(clause)) or self._choices(clause, lead) or self._unenforced(clause)
        for read in (self._limits, self._permissions, self._predicates):
            if claims := list(read(clause, lead)):
                return claims
        return [*self._choices(clause, lead), *self._implied(clause)] or self._unenforced(clause)

    def _bans(self, clause: Clause) -> Iterator[Claim]:
        past = any(clause.head.tags.get(verb) == "ed" for verb in self._lexicon.verbs) or (
            clause.head.has("ACT") and clause.head.text.endswith("ed")
        )
        # "can't push" with no subject is a complaint, and "we can't deploy" is news.
        unable = (
            any(token.text in ("can't", "cant", "cannot", "won't", "wont") for token in clause.tokens)
            and not clause.opens("YOU")
            and not clause.head.has("USE")
        )
        if (
            past
            or unable
            or not clause.body
            or ([token.text for token in clause.tokens[:1]] == ["not"] and clause.head.has("ACT"))
        ):
            return
        found = self.targets(clause, loose=False)
        if not found.rules and clause.head.has("PATH"):
            found = self.targets(clause, loose=False, verbs=["EDIT"])
        if found.outside and not found.paths:
            yield self._limit(clause, found.outside)
            return
        exceptions = as_mode("permit", [ban("write", path) for path in found.outside])
        on_paths = [rule for rule in found.rules if rule.subject in PATH_SUBJECTS]
        for rules in [on_paths] * bool(on_paths) + [[rule] for rule in found.rules if rule not in on_paths]:
            yield self._rule(clause, (*rules, *exceptions * (rules is on_paths)))

    def _reserved(self, clause: Clause) -> Iterator[Claim]:
        """ "I'll push it myself" keeps the act from the agent."""
        if clause.opens("WILL") and clause.has("SELF") and self._speaker == "human":
            for act in dict.fromkeys(clause.values("ACT")):
                yield self._rule(clause, (ban("act", act),))

    def _requirements(self, clause: Clause) -> Iterator[Claim]:
        """ "Run the tests before committing", or "never push without running them"."""
        tokens = clause.sentence.tokens
        pivot = next(
            (
                at
                for at, token in enumerate(tokens)
                if token.has("BEFORE") or (token.has("UNLESS") and clause.opens("NOT", "NO", "ONLY"))
            ),
            None,
        )
        if pivot is None or clause.opens("ASK", "I") or any(token.has("CONSENT") for token in tokens[pivot:]):
            return
        before, after = tokens[:pivot], tokens[pivot + 1 :]
        if clause.opens("NOT", "NO", "ONLY"):
            act_words, needs = before, after
        else:
            cut = next((at + 1 for at, token in enumerate(after[:4]) if token.has("ACT")), 0)
            act_words, needs = after[: cut + 2], [*before, *after[cut:]]
        acts = [token.tags["ACT"] for token in act_words if "ACT" in token.tags]
        needed = [token.tags.get("COMMAND") or token.tags.get("CHECK") or self._check_by(token) for token in needs]
        if (
            acts
            and any(token.has("RUN", "PASSES") for token in needs)
            and clause.has("COMMAND", "CHECK", "TECH", *["ACT"] * clause.opens("NOT", "NO", "ONLY"))
        ):
            rules = [
                Rule(mode="require", subject="act", value=act, detail=each) for act in acts for each in needed if each
            ]
            yield from [self._rule(clause, tuple(dict.fromkeys(rules)))] * bool(rules)

    def _check_by(self, token: Token) -> str:
        technology = self._lexicon.catalogue.technologies.get(token.tags.get("TECH", ""))
        jobs = {"test.framework": "test", "linter": "lint", "type_checker": "typecheck", "formatter": "format"}
        return jobs.get(technology.families[0], "") if technology and technology.families else ""

    def _limits(self, clause: Clause, lead: list[Token]) -> Iterator[Claim]:
        head, tokens = clause.head, clause.tokens
        restricted = (
            clause.has("ONLY")
            or clause.sentence.has("NOTHING_ELSE")
            or (tokens[0].text == "just" and head.text in ("touch", "edit"))
        )
        paths: list[str] = []
        if head.tags.get("STAY") == "" or (
            restricted and head.tags.get("EDIT") == "" and head.text not in ("fix", "update", "implement", "apply")
        ):
            paths = self.targets(clause, loose=False).paths
        elif (
            start := next((at for at, token in enumerate(tokens[:6]) if token.has("YOURS")), None)
        ) is not None or any(each.has("YOURS") for each in lead):
            rest = tokens if start is None else [token for token in tokens[start + 1 :] if not token.has("IS")]
            paths = self.targets(clause, loose=False, verbs=["EDIT"], tokens=rest).paths if rest else []
        elif (
            restricted and clause.has("EDITS", "ALLOWED") and not head.has(*self._lexicon.verbs - {"EDIT", "SWITCH"})
        ) or (restricted and clause.has("ROLE") and clause.has("IS")):
            paths = [glob_of(path, self._root) for path in clause.values("PATH")]
        elif clause.has("NOTHING_ELSE") and len(tokens) <= 4:
            paths = self._paths
        if paths:
            yield self._limit(clause, paths)
        elif self._is_read_only(clause):
            yield self._rule(clause, (READ_ONLY,))

    def _is_read_only(self, clause: Clause) -> bool:
        tokens, head = clause.tokens, clause.head
        if clause.sentence.has("PATH") and not clause.opens("YOU"):
            return False
        if clause.has("READ_ONLY"):
            alone = all(token.has("READ_ONLY", "FILLER", "TAIL", "TASK", "ROLE", "DET", "IS", "IN") for token in tokens)
            return alone or (
                clause.opens("YOU")
                and all(
                    token.has("DET", "IN", "ROLE")
                    for token in clause.body[
                        : next(
                            at
                            for at, each in enumerate([*clause.body, tokens[0]._replace(tags={"READ_ONLY": ""})])
                            if each.has("READ_ONLY")
                        )
                    ]
                )
            )
        says_only = (
            len(clause.body) <= 2
            and head.tags.get("REVIEW") == ""
            and head.text in ("review", "report", "investigate", "research")
            and clause.body[-1].has("ONLY")
        )
        return says_only or (
            head.tags.get("EDIT") == ""
            and [token.has("NOTHING") for token in clause.body[1:2]] == [True]
            and all(each.has("TAIL", "TASK", "UNTIL") for each in clause.body[2:3])
        )

    def _permissions(self, clause: Clause, _: list[Token]) -> Iterator[Claim]:
        if clause.opens("MAY") and (rules := self.targets(clause, loose=True).rules):
            yield self._permit(clause, rules)
            yield from self._choices(clause, []) if clause.head.has("SWITCH", "REPLACE") else ()

    def _predicates(self, clause: Clause, lead: list[Token]) -> Iterator[Claim]:
        """The subject comes first: "vendor/ is off limits", "lodash is allowed", "`order_id` keeps its name"."""
        body = clause.body
        verdict = next((at for at, token in enumerate(body) if token.has("BANNED", "ALLOWED", "KEEPS")), None)
        if verdict is None:
            if not any(token.has("BANNED") for token in lead) or not clause.sentence.line.text.startswith(
                clause.sentence.text
            ):
                return
            body, verdict = [*body, next(token for token in lead if token.has("BANNED"))], len(body)
        if (
            clause.head.has(*self._lexicon.verbs)
            and not clause.head.has("LEAVE", "ACT", "EDITS", "CONSTRUCT")
            and not clause.head.text.endswith("ing")
        ):
            return
        subject = [
            token
            for token in body[clause.head.has("LEAVE") : verdict]
            if not token.has("IS", "FOR", "TAIL", "MUST") or token.has("PATH", "TECH")
        ]
        if not subject and verdict == 0 and len(body) > 1 and body[1].text == ":":
            subject = body[2:]
        names = [
            token.tags["NAME"]
            for token in clause.tokens
            if "NAME" in token.tags and not token.has("PATH", "TECH", "ACT", "CONSTRUCT")
        ]
        if body[verdict].has("KEEPS") and names:
            yield self._rule(clause, tuple(ban("change", name) for name in names))
        elif body[verdict].has("BANNED", "ALLOWED") and (rules := self._subject_rules(clause, subject, body[verdict])):
            if body[verdict].has("BANNED"):
                yield self._rule(clause, tuple(rules))
            elif (
                clause.has("ALWAYS", "WIDENS")
                or "no longer" in body[verdict].text
                or body[verdict].text not in ("fine", "ok", "okay")
            ):
                yield self._permit(
                    clause, rules, lasting="no longer" in body[verdict].text or body[verdict].text == "allowed"
                )

    def _subject_rules(self, clause: Clause, subject: list[Token], verdict: Token) -> list[Rule]:
        if not subject:  # A row of a table: the path stood in the cell before.
            paths = [token.tags["PATH"] for token in clause.sentence.tokens if "PATH" in token.tags]
            return [ban("write", glob_of(path, self._root)) for path in paths]
        on_paths = self.targets(clause, loose=False, verbs=["EDIT"], tokens=subject).rules
        # A database that is "locked" or "read-only" is in trouble, and is not being banned.
        is_a_state = verdict.has("READ_ONLY") or verdict.text in (
            "locked",
            "frozen",
            "protected",
            "alone",
            "unchanged",
            "untouched",
        )
        others = [] if is_a_state else self.targets(clause, loose=False, tokens=subject).rules
        return others or [rule for rule in on_paths if rule.value != EVERYWHERE or clause.head.has("LEAVE", "EDITS")]

    def _withdrawals(self, clause: Clause) -> list[Claim]:
        """ "Forget the rule about pushing", or "the SQLite ban is out of date"."""
        if (
            not clause.has("RULE")
            or clause.opens("NOT")
            or not (clause.head.tags.get("LIFT") in ("", "ing") or clause.has("LAPSED"))
        ):
            return []
        files = [
            glob_of(path, self._root) for path in clause.values("PATH") if not path.endswith(("AGENTS.md", "CLAUDE.md"))
        ]
        rules = [
            *(ban("use", each) for each in clause.values("TECH")),
            *(ban("act", each) for each in clause.values("ACT")),
            *(ban("construct", each) for each in clause.values("CONSTRUCT")),
            *(ban("write", each) for each in files),
            *[ban("act", Act.ADD_DEPENDENCY.value)] * clause.has("DEPENDENCIES"),
            *[READ_ONLY] * (clause.has("READ_ONLY", "EDITS") and not files),
        ]
        return [self._claim(clause, stance="withdraw", rules=tuple(rules))] if rules else []

    def _choices(self, clause: Clause, lead: list[Token]) -> list[Claim]:
        listed = any(token.has("STACK") for token in lead) and clause.tokens[0] is clause.sentence.tokens[0]
        found = picks(clause, self._lexicon.catalogue, component=self._component, listed=listed)
        return [claim for pick in found if (claim := self._choice(clause, pick, found))]

    def _choice(self, clause: Clause, pick: Pick, found: Sequence[Pick]) -> Claim | None:
        use = ban("use", pick.technology.id)
        replaced = any(other.stand == "chosen" and other.rule.subject == pick.rule.subject for other in found)
        if pick.stand != "chosen":
            if replaced:
                return None  # Choosing its rival says as much, and leaves one thing to undo.
            return (
                self._rule(clause, (use,))
                if pick.stand == "rejected"
                else self._claim(clause, stance="withdraw", rules=(pick.rule,))
            )
        if not pick.settled:
            return self._permit(clause, [use])
        named_the_old = any(other.stand != "chosen" for other in found)
        revises = self._revising or named_the_old or clause.has("SWITCH", "REPLACE") or clause.sentence.has("RATHER")
        return self._claim(clause, rules=(pick.rule,), revises=revises, partial=pick.partial and not named_the_old)

    def _implied(self, clause: Clause) -> Iterator[Claim]:
        """To order a thing is to allow it."""
        head = clause.head
        is_order = any(head.tags.get(verb) == "" for verb in self._lexicon.verbs) or (
            head.has("ACT", "COMMAND") and not head.text.endswith(("ed", "s", "ing"))
        )
        if (
            not is_order
            or self._speaker == "instructions"
            or (
                head.has("ACT")
                and any(token.has("IS") or token.text in ("failed", "fails") for token in clause.body[1:3])
            )
        ):
            return
        rules = self.targets(clause, loose=True).rules
        works = (head.has("EDIT", "RENAME") and head.text not in ("write", "work on")) or (
            head.text == "add" and not clause.has("ROLE")
        )
        if works and not any(rule.subject in PATH_SUBJECTS for rule in rules):
            rules.append(READ_ONLY)
        if rules:
            implied = [
                rule.model_copy(update={"detail": IMPLIED})
                if rule.subject in PATH_SUBJECTS and not clause.opens("MAY")
                else rule
                for rule in rules
            ]
            yield self._permit(clause, implied, ordered=True)

    def _unenforced(self, clause: Clause) -> list[Claim]:
        """A standing rule that the gate cannot check still belongs in the digest."""
        formal = any(token.text == "do not" for token in clause.tokens[:2]) or (
            self._speaker == "instructions" and clause.opens("NOT", "MUST", "ASK")
        )
        is_rule = (
            (clause.opens("ALWAYS") or formal) and not clause.opens("I") and len(clause.body) >= _SHORTEST_RULE - 1
        )
        if (
            not is_rule
            or clause.head.has("IDIOM", "IS")
            or clause.head.text.endswith("ed")
            or clause.sentence.text.endswith(":")
        ):
            return []
        return [self._claim(clause, reach="board" if self._is_standing(clause) else "lineage")]

    def _limit(self, clause: Clause, paths: Sequence[str]) -> Claim:
        return self._rule(clause, as_mode("only", [ban("write", path) for path in paths]))

    def _rule(self, clause: Clause, rules: tuple[Rule, ...]) -> Claim:
        about_the_code = rules[0].subject in ("use", "construct", "change") and not clause.sentence.has("TASK")
        waits = rules == (READ_ONLY,) and clause.sentence.has("UNTIL")
        reach = (
            "board"
            if about_the_code or (self._is_standing(clause) and not (waits and self._speaker == "human"))
            else "lineage"
        )
        return self._claim(clause, rules=rules, reach=reach, duration="until_assent" if waits else "standing")

    def _is_standing(self, clause: Clause) -> bool:
        sentence = clause.sentence
        needs_consent = clause.opens("ASK") or (clause.has("CONSENT") and not clause.has("UNTIL"))
        return self._speaker == "instructions" or (
            not sentence.has("TASK") and (sentence.has("ALWAYS") or needs_consent or clause.opens("WE"))
        )

    def _permit(self, clause: Clause, rules: Sequence[Rule], *, lasting: bool = False, ordered: bool = False) -> Claim:
        widens = not ordered and clause.has("WIDENS") and all(rule.subject in PATH_SUBJECTS for rule in rules)
        once = any(token.text in ("this once", "just once", "this time") for token in clause.sentence.tokens)
        lasts = not once and (lasting or widens or clause.sentence.has("ALWAYS") or self._speaker == "instructions")
        return self._claim(
            clause,
            stance="permit",
            rules=as_mode("permit", rules),
            reach="lineage",
            duration="standing" if lasts else "until_next_prompt",
        )

    def _claim(self, clause: Clause, **fields: Any) -> Claim:
        return claim_from(clause.sentence, self._speaker, clause, **fields)


def claim_from(sentence: Sentence, speaker: Speaker, clause: Clause | None = None, **fields: Any) -> Claim:
    """The claim reads as its sentence, or as its clause where the sentence is long."""
    line, text = sentence.line, sentence.text
    if clause and len(text) > MAX_QUOTE_CHARACTERS // 3:
        text = line.text[clause.tokens[0].start : clause.tokens[-1].end]
    quote = text if text in line.raw else line.raw.strip()
    if line.lead and len(text) < 40 and line.lead.endswith(":"):
        text = f"{line.lead} {text}"
    return Claim(
        speaker=speaker,
        text=" ".join(text.split())[:MAX_QUOTE_CHARACTERS],
        quote=quote[:MAX_QUOTE_CHARACTERS],
        line=line.id if speaker == "instructions" else "",
        **fields,
    )
