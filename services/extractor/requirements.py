"""What must come first: "run the tests before committing", or each command of a checklist."""

import re
from collections.abc import Iterator, Sequence
from itertools import takewhile

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule, make_rule
from scorekeeper.services.extractor.lead_ins import Leads
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.sentences import Sentence
from scorekeeper.services.extractor.targets.commands import effects_of
from scorekeeper.services.extractor.tokens import Token, at, first, holds, values
from scorekeeper.services.policy.kinds.requirements import is_remembered

_CHECK_BY_FAMILY = {"test.framework": "test", "linter": "lint", "type_checker": "typecheck", "formatter": "format"}
_NAMES_A_CHECK = re.compile(r"test|spec|lint|check|fmt|format|type|tsc|vet|verif|valid|build|clippy|cop|commit|\bci\b")
_ARGUMENTS = re.compile(r" (?:-|\S*[/<$.…]).*")
_RUNNERS = frozenset("npm pnpm yarn bun make just task mise nx turbo go cargo sh bash python node".split())
_GUARDED = (Act.COMMIT, Act.PUSH, Act.OPEN_PULL_REQUEST, Act.MERGE, Act.DEPLOY, Act.PUBLISH, Act.TAG)
_WORDS_BEFORE_THE_ACT = 5
_SHORT_LEAD = 4
_PLACEHOLDER = re.compile(r"<[^<>]*+>.*")


class RequirementReader:
    def __init__(self, lexicon: Lexicon, leads: Leads, root: str) -> None:
        self._lexicon, self._leads, self._root = lexicon, leads, root

    def in_sentence(self, sentence: Sentence) -> tuple[Rule, ...]:
        if sentence.asks or sentence.has("OPTIONAL", "ASK") or sentence.tokens[0].has("I"):
            return ()
        if not (sentence.line.lead or sentence.has("ACT", "BEFORE", "AFTER_CHANGES", "CHECKLIST")):
            return ()
        tokens = list(takewhile(lambda token: token.text != ";", sentence.tokens))
        negation, pivot = first(tokens, "NOT", "NO", "ONLY"), first(tokens, "UNLESS", "IF")
        if negation is not None and pivot and negation < pivot and (acts := _acts(tokens[negation:pivot])):
            needs = [] if holds(tokens[pivot:], "CONSENT") else tokens[pivot:]  # "Never push without running them."
        elif any(each.has("IF") and not each.has("AFTER_CHANGES") for each in tokens):
            return ()
        elif acts := _acts_guarded(tokens):
            is_denied = negation is not None and negation < (first(tokens, "BEFORE") or 0)
            needs = [] if is_denied and not at(tokens, (negation or 0) + 1).has("SKIP") else tokens
        elif sentence.is_first and negation is None and _opens_with_a_check(tokens):
            return _required(acts := self._acts_above(sentence.line), self._checks(tokens, listed=True) if acts else ())
        else:
            return ()
        is_ordered = any(each.has("PASSES", "SKIP") or each.tags.get("RUN") in ("", "ing", "ed") for each in needs)
        return _required(acts, self._checks(needs)) if is_ordered or (needs and tokens[0].has("COMMAND")) else ()

    def in_code(self, line: Line) -> tuple[Rule, ...]:
        command, _, comment = line.text.removeprefix("$ ").partition(" #")
        remarks = self._lexicon.tokens(comment)
        if holds(remarks, "IF", "OPTIONAL", "OR"):
            return ()
        acts = _acts_guarded(remarks) or self._acts_above(line)
        return _required(acts, list(self._commands(command, only_checks=True))) if acts else ()

    def _acts_above(self, line: Line) -> list[str]:
        """The acts that a checklist's lead-in or heading guards. A lead-in about something else breaks the link."""
        for lead in (line.lead, *line.context[:1]) if line.lead else ():
            tokens = self._leads.tokens(lead)
            is_for_some_cases = at(tokens, 0).has("IF", "FOR", "OR") and not at(tokens, 0).has("AFTER_CHANGES")
            if is_for_some_cases or holds(tokens, "OPTIONAL", "ASK"):
                break
            if acts := _acts_guarded(tokens):
                return acts
            if line.form != "code" and len(tokens) > _SHORT_LEAD and not holds(tokens, "RUN", "PASSES", "MUST"):
                break
        return []

    def _checks(self, tokens: Sequence[Token], *, listed: bool = False) -> list[str]:
        """The commands that are named, or else the kinds of check. Of "`a` or `b`", neither is required."""
        quoted = [index for index, token in enumerate(tokens) if token.has("COMMAND") or token.text[:1] == "`"]
        if listed:  # What follows an item's first commands explains them.
            quoted = [index for count, index in enumerate(quoted) if index == quoted[0] + 2 * count]
        if quoted and not any(at(tokens, index - 1).has("OR", "EXAMPLE") for index in quoted):
            named = ((tokens[index].tags.get("COMMAND"), tokens[index].text.strip("`")) for index in quoted)
            return [each for command, word in named for each in self._commands(command or word, listed or not command)]
        if any(token.text == "ci" for token in tokens):
            return []  # It runs elsewhere, so the gate would never see it met.
        tools = (self._lexicon.catalogue.technologies[each].families[:1] for each in values(tokens, "TECH"))
        by_tool = (_CHECK_BY_FAMILY.get(family) for families in tools for family in families)
        return [*values(tokens, "CHECK"), *filter(None, by_tool)]

    def _commands(self, text: str, only_checks: bool) -> Iterator[str]:
        """Each as the gate will see it run, without its wrappers and arguments, so that it can be met."""
        for part in re.split(r"&&|;", text):
            effects = effects_of(_PLACEHOLDER.sub("", part.partition("|")[0]), self._root, self._lexicon.catalogue)
            runs, checks = ([each.value for each in effects if each.subject == kind] for kind in ("run", "check"))
            command = _ARGUMENTS.sub("", runs[-1]) if runs else ""
            is_set_up = any(each.subject == "act" or "package_manager" in each.subject for each in effects)
            is_a_check = checks or (_NAMES_A_CHECK.search(command) and "(" not in part)
            if command.removesuffix(" run") in _RUNNERS:
                yield from checks[:1]
            elif command and is_remembered(command) and not is_set_up and (is_a_check or not only_checks):
                folder = part.split()[0].rpartition("/")[0] if len(runs) == 1 and "=" not in part else ""
                yield f"{folder}/{command}" if folder else command


def _required(acts: Sequence[str], checks: Sequence[str]) -> tuple[Rule, ...]:
    return tuple(dict.fromkeys(make_rule("require", "act", act, check) for act in acts for check in checks))


def _acts(tokens: Sequence[Token]) -> list[str]:
    return [act for acts in values(tokens, "ACT") for act in acts.split() if act in _GUARDED]


def _acts_guarded(tokens: Sequence[Token]) -> list[str]:
    """As in "before committing or pushing", or "before you finish". "Before committing Ruby changes" is only some."""
    if (index := first(tokens, "BEFORE")) is None:
        after = first(tokens, "AFTER_CHANGES")
        is_after_any = after is not None and not at(tokens, after + 1).has("IN", "DESCRIBES")
        return [Act.FINISH.value] if is_after_any else values(tokens, "CHECKLIST")
    words = tokens[index + 1 : index + 1 + _WORDS_BEFORE_THE_ACT]
    start = first(words, "ACT", "FINISH")
    if start is None or at(words, start + 1).has("TECH", "RUNTIME", "PATH") or holds(words[:start], "RUN", "EDIT"):
        return []
    return _acts(tokens[index + 1 + start : index + 4 + start]) or [Act.FINISH.value] * words[start].has("FINISH")


def _opens_with_a_check(tokens: Sequence[Token]) -> bool:
    """As an item of a checklist does: "Run `make lint`", "Lint: `make lint`", "All tests pass"."""
    is_run = holds(tokens[:2], "EXECUTES") or holds(tokens, "PASSES")
    return is_run or tokens[0].text[:1] == "`" or holds(tokens[:5], "COMMAND")
