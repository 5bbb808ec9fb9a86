"""Sends a session's instruction files to the board: each once, and again when it changes. Its policy file goes too."""

from collections.abc import Sequence
from contextlib import suppress

from scorekeeper.events import ids
from scorekeeper.events.effects import PATH_SUBJECTS
from scorekeeper.events.errors import ScorekeeperError
from scorekeeper.events.json_values import Json, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import counted, listed, one_line
from scorekeeper.services.actions import Place, analyse
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.adapters.common.instruction_files import (
    Found,
    InstructionFile,
    Lookup,
    find_files,
    folders_of,
)
from scorekeeper.services.adapters.common.project_policy import sync_policy
from scorekeeper.services.policy.catalogue import Catalogue

_MAX_NAMED = 3


class InstructionLoader:
    """Its methods return what the user should be told."""

    def __init__(self, lookup: Lookup, caller: Json, connection: BoardConnection, state: HookState) -> None:
        self._lookup, self._caller, self._connection, self._state = lookup, caller, connection, state
        self._memo = (caller["session"], "instructions", connection.board)
        self._project_key = f"instructions {lookup.harness} {connection.board} {lookup.root}"

    def refresh(self) -> list[str]:
        """For a session's start and each prompt, when every edit by the agent so far is on the board."""
        sent: dict[str, list[str]] = self._state.recall(*self._memo) or {}
        here = [Place.here(self._caller["cwd"], self._caller["root"]).locate(".")]
        found = find_files(self._lookup, {folder for _, folder in sent.values()} | folders_of(here))
        due = {name: each for name, each in found.files.items() if name in sent or each.applies_to(here)}
        # A file that is gone is sent empty. That ends its rules, unless it was an agent who took it away.
        usual: list[str] = self._state.get(self._project_key) or []
        gone = [name for name in dict.fromkeys([*usual, *sent]) if name not in due and name not in found.skipped]
        notices = self._send([*due.values(), *(InstructionFile(name, "") for name in gone)], found, sent)
        held = self._with_live_rules([name for name in usual if name not in due])
        if (latest := sorted({name for name, each in due.items() if not each.paths} | held)) != usual:
            self._state.put(**{self._project_key: latest})
        return notices + sync_policy(self._caller["root"], self._caller["session"], self._connection, self._state)

    def load_for(self, call: ToolCall) -> list[str]:
        """For a tool call: the files for the paths that it is about to touch."""
        if (sent := self._state.recall(*self._memo)) is None:
            return self.refresh() + self.load_for(call)
        place = Place.here(self._caller["cwd"], self._caller["root"])
        touched = paths_touched(call, place, self._connection.settings.catalogue)
        found = find_files(self._lookup, folders_of(touched))
        new = [each for each in found.files.values() if each.paths and each.name not in sent]
        return self._send([each for each in new if each.applies_to(touched)], found, sent)

    def _send(self, files: Sequence[InstructionFile], found: Found, sent: dict[str, list[str]]) -> list[str]:
        notices, new_rules, before = [], {}, self._state.recall(*self._memo)
        for file in files:
            if sent.get(file.name) != (version := [ids.derive(file.text, *file.paths, length=24), file.folder]):
                receipt = self._connection.record(self._caller | {"prompt": file.as_prompt()}) or {}
                sent[file.name], new_rules[file.name] = version, _new_rules(receipt)
                notices += [f"{file.name}: {receipt['problem']}"] if receipt.get("problem") else []
        if sent != before:
            self._state.remember(*self._memo, value=sent)
        skipped = [f"{name} was not read: {why}" for name, why in found.skipped.items()]
        if skipped and self._state.recall(*self._memo, *skipped) is None:
            self._state.remember(*self._memo, *skipped, value=True)
            notices.append(listed(skipped, _MAX_NAMED, "; "))
        if names := [name for name, count in new_rules.items() if count]:
            notices.append(
                f"read {counted(sum(new_rules.values()), 'new rule')} from {listed(names, _MAX_NAMED)}. You are asked "
                "before one stops a call. To check them: scorekeeper review"
            )
        return [one_line(each, 500) for each in notices]

    def _with_live_rules(self, names: Sequence[str]) -> set[str]:
        if names:
            with suppress(ScorekeeperError):  # While the gateway is down, all are kept.
                live = (each for each in self._connection.call("board")["commitments"] if _is_enforced(each))
                return {each["entitlement"]["document"] for each in live}.intersection(names)
        return set(names)


def paths_touched(call: ToolCall, place: Place, catalogue: Catalogue) -> list[str]:
    if named := word(call.input, "file_path", "notebook_path"):  # There is no need to parse what it writes.
        return [place.locate(named)]
    effects = analyse(call, place, catalogue)
    return [place.locate("."), *(each.value for each in effects if each.subject in PATH_SUBJECTS)]


def _new_rules(receipt: Json) -> int:
    made = (each for each in receipt.get("commitments", ()) if each["receipt_id"] == receipt["receipt_id"])
    return sum(_is_enforced(each) and each["entitlement"]["source"] == "instructions" for each in made)


def _is_enforced(commitment: Json) -> bool:
    return commitment["status"] in ("active", "conflicted") and commitment["standing"] != "noted"
