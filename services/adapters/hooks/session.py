"""One hook event: who is acting, and how what they did gets onto the board. Each harness has a subclass."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, TurnIdReused
from scorekeeper.events.json_values import Json, label, mapping, word
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services import door
from scorekeeper.services.actions import translate
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.common.instruction_loader import InstructionLoader
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.adapters.hooks import typed_commands
from scorekeeper.services.adapters.hooks.asks import Asks
from scorekeeper.services.adapters.hooks.wiring import Wiring
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.markers import IN_AN_AGENTS_SHELL

_MAX_UNREAD_BYTES = 8 * 2**20
_MAX_NOTICES = 2


class Hook(ABC):
    wiring: Wiring
    main_agent: str

    def __init__(self, payload: Json, anchor: str, connection: BoardConnection, state: HookState) -> None:
        """`anchor` is the folder in which the session was started."""
        self.payload, self.connection, self.state = payload, connection, state
        self.anchor, self.environment = anchor, connection.settings.environment
        self.session, self.agent_id = label(word(payload, "session_id")), word(payload, "agent_id")
        self.call_id = word(payload, "tool_use_id")
        delegate = f"{word(payload, 'agent_type') or 'agent'}-{self.agent_id[-8:]}"
        self.actor = Actor(label(delegate) if self.agent_id else self.main_agent, self.session)
        self.notices: list[str] = []
        self.last_reply: Json = {}
        """The receipt of the latest reply that this event recorded."""
        cwd = word(payload, "cwd")
        self.caller: Json = {**self.actor._asdict(), "cwd": cwd, "root": _root_of(cwd, anchor)}
        self.asks = Asks(self.actor, connection, state, self.notices)

    # What each harness must say.

    @staticmethod
    @abstractmethod
    def anchor_of(payload: Json, process_cwd: str, environment: Mapping[str, str]) -> str:
        """An agent may change to any folder, and its board must not change with it."""

    @abstractmethod
    def lookup(self) -> Lookup: ...

    @abstractmethod
    def prompt(self) -> Speech | None:
        """What a prompt event says, and who says it."""

    @abstractmethod
    def call(self) -> Json:
        """A tool event's call, as the gate is to see it."""

    @abstractmethod
    def after_call(self) -> None:
        """Record a call that has run."""

    @abstractmethod
    def catch_up(self, final_reply: str = "", *, before_prompt: str = "") -> None:
        """Record what only the transcript shows, and then the final reply if it does not show that yet."""

    # What a harness may do in its own way.

    @property
    def is_attended(self) -> bool:
        """Whether a typed command can be trusted to be a person's. An agent can start a session from its shell."""
        return not any(map(self.environment.get, IN_AN_AGENTS_SHELL))

    @property
    def prompts_a_person(self) -> bool:
        """Whether the harness can put an ask to a person. If not, the call is denied, and they answer by typing."""
        return False

    @property
    def transcript(self) -> Path:
        return Path(word(self.payload, "transcript_path"))

    def join_parent(self) -> Actor:
        """Links a delegate to the call that made it. Returns whose limits it is known by now to be under."""
        return self.actor

    def before_gate(self, call: Json) -> None:
        self.catch_up()

    def after_gate(self, call: Json, *, is_allowed: bool) -> None:  # noqa: B027
        """For a call that is to be noted before it runs."""

    def after_failure(self) -> None:
        """Only some harnesses have an event of its own for a call that failed."""
        self.after_call()

    def final_reply(self) -> str | None:
        """At a stop. None if it is not an agent that is stopping."""
        return word(self.payload, "last_assistant_message")

    def decision(self, decision: str, reason: str) -> Json:
        specific = {"hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason}
        return {"hookSpecificOutput": specific}

    def context(self, event: str, text: str) -> Json:
        return {"hookSpecificOutput": {"hookEventName": self.wiring.events[event], "additionalContext": text}}

    def send_back(self, reason: str) -> Json:
        return {"decision": "block", "reason": reason}

    # What they share.

    def record(self, **content: object) -> None:
        with suppress(TurnIdReused):  # The same event, delivered twice.
            receipt = self.connection.record(self.caller | content) or {}
            self.last_reply = receipt if content.get("reply") else self.last_reply
            if receipt.get("problem"):
                self.notices.append(one_line(receipt["problem"], 300))
            started = [
                each
                for each in receipt.get("commitments", ())
                if each["receipt_id"] == receipt["receipt_id"] and _starts_to_bind(each)
            ]
            self.notices += [
                f'now binding: "{one_line(each["claim"], 80)}" ({undo_hint(each["id"])})'
                for each in started[:_MAX_NOTICES]
            ]
            if len(started) > _MAX_NOTICES:
                self.notices.append(f"and {len(started) - _MAX_NOTICES} more; type: scorekeeper board")

    def hear(self, speech: Speech) -> None:
        if speech.question:
            self.record(reply=speech.question)
        self.record(prompt={"from": speech.speaker, "text": speech.text})

    def hear_result(self, text: str) -> None:
        """Of a delegate, in the form that links it to what the delegate said."""
        self.hear(Speech("automatic", f"<result>{text}</result>"))

    def expect(self, words: str) -> None:
        """This is on the board, and is to be passed over when the transcript shows it."""
        self.state.remember(self.session, self.agent_id, fingerprint(words), value=True)

    def was_expected(self, words: str) -> bool:
        return bool(self.state.take(self.session, self.agent_id, fingerprint(words)))

    @cached_property
    def instructions(self) -> InstructionLoader:
        return InstructionLoader(self.lookup(), self.caller, self.connection, self.state)

    def run_command(self, command: typed_commands.Command) -> typed_commands.Outcome:
        return typed_commands.carry_out(command, self.connection, self.asks.latest, attended=self.is_attended)

    def record_delegating_call(self, call: Json) -> str:
        """It is recorded as it begins, since its receipt is the delegate's parent. Returns that receipt's id."""
        self.record(tools=[call], turn_id=(turn_id := ids.turn_key(self.session, self.call_id)))
        return ids.receipt_id(self.connection.board, turn_id)

    def skip_history(self) -> None:
        """A resumed or forked transcript begins with what is already on the board."""
        if self.state.recall("read", str(path := self.transcript)) is None and path.is_file():
            self.state.remember("read", str(path), value=path.stat().st_size)

    def unread_rows(self) -> Iterator[Json]:
        """Only what was added since the last event, so that the cost does not grow with the transcript."""
        if not (path := self.transcript).is_file():
            return
        size, offset = path.stat().st_size, self.state.recall("read", str(path)) or 0
        if size - (offset := offset if offset <= size else 0) > _MAX_UNREAD_BYTES:
            self.notices.append(f"only the last {_MAX_UNREAD_BYTES // 2**20} MiB of the transcript were read")
        with path.open("rb") as file:
            file.seek(start := max(offset, size - _MAX_UNREAD_BYTES))
            whole_lines = file.read(size - start).rpartition(b"\n")[0]
        for line in whole_lines.split(b"\n"):
            with suppress(BadInput):
                yield mapping(door.parse_json(line))
        self.state.remember("read", str(path), value=start + len(whole_lines) + bool(whole_lines))


def translated(name: str, arguments: object) -> Json:
    """Claude Code's equivalent, where there is just one, so that a policy means the same in every harness."""
    first, *more = translate(name, arguments)
    return {"name": name, "input": mapping(arguments)} if more else {"name": first.name, "input": first.input}


def undo_hint(commitment_id: str) -> str:
    return f"to drop it, type: scorekeeper retract {commitment_id}"


def _root_of(cwd: str, anchor: str) -> str:
    """That of the project or of a worktree, and not of some other repository that the agent has wandered into."""
    git = Path(root := project_root(cwd), ".git")
    is_ours = git.is_file() or (git.exists() and (root.startswith(anchor) or anchor.startswith(root)))
    return root if is_ours else project_root(anchor)


def _starts_to_bind(commitment: Json) -> bool:
    restricts = any(rule["mode"] != "permit" for rule in commitment["rules"])
    return (
        restricts
        and commitment["standing"] != "noted"
        and commitment["status"] == "active"
        and commitment["entitlement"]["source"] != "brief"
        and commitment["kind"] == "decision"
    )


def fingerprint(words: str) -> str:
    return hashlib.sha256(words.strip().encode(errors="replace")).hexdigest()[:24]
