"""`scorekeeper review` on a terminal: one rule at a time, and one key for each."""

import readline
import shlex
from collections.abc import Sequence

import click

from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import Json
from scorekeeper.projections.scoreboard import source_of
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import counted, one_line
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.client.transport import Transport
from scorekeeper.services.config.home import prepare
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.review.rules import ReviewedRule
from scorekeeper.services.review.suggestions import Suggestion

_STANDING_WORDS = {
    "confirmed": ("confirmed: refuses", "green"),
    "plain": ("plain: refuses", "green"),
    "read": ("read: asks", "yellow"),
    "noted": ("noted: not enforced", "dim"),
}
_REASON = {"reason": "in review"}


class Dismissals:
    """The suggestions that the user has turned down on this machine."""

    def __init__(self, settings: Settings, board: str) -> None:
        prepare(str(settings.home))
        self._state, self._board = HookState(settings.home / "hooks.db"), board
        self.close = self._state.close

    def __contains__(self, suggestion: Suggestion) -> bool:
        return bool(self._state.get(self._key(suggestion)))

    def add(self, suggestion: Suggestion) -> None:
        self._state.put(**{self._key(suggestion): True})

    def _key(self, suggestion: Suggestion) -> str:
        return " ".join(("dismissed", self._board, *suggestion.scope))


class Dialogue:
    """Each answer is recorded at once, so the user may leave at any point."""

    def __init__(self, transport: Transport, board: str, dismissals: Dismissals, commits_judged: int) -> None:
        self._transport, self._board, self._dismissals, self._judged = transport, board, dismissals, commits_judged

    def run(self, rules: Sequence[ReviewedRule], suggestions: Sequence[Suggestion], *, with_noted: bool) -> None:
        unsettled = [each for each in rules if each.breakage or each.first.standing in ("read", "plain")]
        for rule in rules:
            if rule not in unsettled and (with_noted or rule.first.enforced):
                show_rule(rule, self._judged)
        items: list[ReviewedRule | Suggestion] = [*unsettled, *suggestions]
        for number, item in enumerate(items, 1):
            place = f"{number}/{len(items)}"
            if (self._rule(item, place) if isinstance(item, ReviewedRule) else self._suggestion(item, place)) == "quit":
                return
        terminal.console.print()
        say("That is all." if items else "There is nothing to decide.")

    def _rule(self, rule: ReviewedRule, place: str) -> str:
        show_rule(rule, self._judged)
        while (choice := _choose(place, "confirm", "drop", "narrow", "skip", "quit")) == "narrow":
            if self._narrow(rule):
                break
        for each in rule.copies if choice in ("confirm", "drop") else ():
            self._call("confirm" if choice == "confirm" else "retract", _REASON, id=each.id)
        if done := {"confirm": "Confirmed: it refuses from now on.", "drop": "Dropped."}.get(choice):
            say(text(done, "green"), indent=2)
        return choice

    def _narrow(self, rule: ReviewedRule) -> bool:
        """Replace it with a pin whose scope the user edits."""
        say(text("Edit its scope. Remove a tag, give a longer path, or add an exception such as", "dim"), indent=2)
        say(text("permit:write=docs/ or component:api. An empty line goes back.", "dim"), indent=2)
        if rule.first.paths:
            terminal.warn("  The new rule is for the whole project, and not only for this file's paths.")
        try:
            if not (scope := shlex.split(_edited("  scope> ", shlex.join(map(one_line, rule.first.scope))))):
                return False
            claim = one_line(f"{rule.first.claim[:300]} (narrowed to {', '.join(scope)})", 500)
            self._call("pin", {"claim": claim, "scope": scope, "replaces": rule.first.id})
        except (ValueError, BadInput) as error:
            terminal.warn(str(error))
            return False
        for each in rule.copies[1:]:
            self._call("retract", _REASON, id=each.id)
        say(text("Narrowed: it refuses from now on.", "green"), indent=2)
        return True

    def _suggestion(self, suggestion: Suggestion, place: str) -> str:
        show_suggestion(suggestion)
        choice = _choose(place, "add", "dismiss", "skip", "quit")
        if choice == "add":
            self._call("pin", {"claim": suggestion.claim, "scope": suggestion.scope})
            say(text("Added: it refuses from now on.", "green"), indent=2)
        elif choice == "dismiss":
            self._dismissals.add(suggestion)
            say(text("Dismissed.", "green"), indent=2)
        return choice

    def _call(self, operation: str, body: Json, **parameters: str) -> None:
        if problem := self._transport.call(operation, body, board=self._board, **parameters)["problem"]:
            raise BadInput(problem)


def show_rule(rule: ReviewedRule, commits_judged: int) -> None:
    terminal.console.print()
    sources, ids = ", ".join(map(source_of, rule.copies)), " ".join(each.id for each in rule.copies)
    say(text(sources, "cyan"), text(*_STANDING_WORDS[rule.first.standing]), text(ids, "dim"))
    say(text(f'"{rule.first.claim}"', "bold"), indent=2)
    if rule.first.enforced:
        limits = f"(for {', '.join(rule.first.paths)})" if rule.first.paths else ""
        say(text("Read as:", "dim"), ", ".join(rule.first.scope), text(limits, "dim", 100), indent=2)
    if broken := rule.breakage:
        say(
            text(f"Warning: {len(broken.commits)} of the last {commits_judged} commits break it.", "bold red"),
            f"The latest, {broken.commits[0]}, {broken.example}.",
            indent=2,
        )


def show_suggestion(suggestion: Suggestion) -> None:
    terminal.console.print()
    seen = (
        f"refused {counted(suggestion.refused, 'call')}" if suggestion.refused else "",
        f"objected {counted(suggestion.corrected, 'time')}" if suggestion.corrected else "",
    )
    say(text("Suggested", "cyan"), f"because you {' and '.join(filter(None, seen))}, in {suggestion.sessions} sessions")
    say(text(f'"{suggestion.claim}"', "bold"), indent=2)
    say(text("Scope:", "dim"), ", ".join(suggestion.scope), indent=2)
    for example in suggestion.examples:
        say(text(example, "dim", 110), indent=2)


def _choose(place: str, *choices: str) -> str:
    """By its first letter. Enter skips, and any other key is ignored."""
    say(text(place, "dim"), *(f"[{each[0]}]{each[1:]}" for each in choices), indent=2)
    by_key = {each[0]: each for each in choices} | {"\r": "skip", "\n": "skip", "": "quit"}
    while (key := click.getchar().lower()) not in by_key:
        pass
    return by_key[key]


def _edited(prompt: str, line: str) -> str:
    readline.set_startup_hook(lambda: readline.insert_text(line))
    try:
        return input(prompt)
    finally:
        readline.set_startup_hook()
