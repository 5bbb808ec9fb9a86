"""One hook event: who is acting, and how what they did gets onto the board."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput, TurnIdReused
from scorekeeper.events.json_values import Json, label, mapping, mappings, moment, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import one_line
from scorekeeper.services import door
from scorekeeper.services.adapters.claude_code import typed_commands
from scorekeeper.services.adapters.claude_code.asks import Asks
from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.claude_code.speakers import agent_name, classify_row, human_words
from scorekeeper.services.adapters.common.connection import BoardConnection
from scorekeeper.services.adapters.common.content import output_text, spoken
from scorekeeper.services.adapters.common.instruction_loader import InstructionLoader
from scorekeeper.services.adapters.common.sink import turn_key
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.config.home import project_root

_MAX_UNREAD_BYTES = 8 * 2**20
_CALLS_IN_A_TURN = 200
_MAX_NOTICES = 2
_MAX_UNANSWERED = 32


class Hook:
    def __init__(self, payload: Json, anchor: str, connection: BoardConnection, state: HookState) -> None:
        self.payload, self.connection, self.state = payload, connection, state
        self.session, self.agent_id = label(word(payload, "session_id")), word(payload, "agent_id")
        self.actor = Actor(label(agent_name(self.agent_id, word(payload, "agent_type"))), self.session)
        self.notices: list[str] = []
        self.last_reply: Json = {}
        """The receipt of the latest reply that this event recorded."""
        cwd = word(payload, "cwd")
        self.caller: Json = {**self.actor._asdict(), "cwd": cwd, "root": _root_of(cwd, anchor)}
        self.configuration = Configuration(Path(anchor), connection.settings.environment)
        self.asks = Asks(self.actor, connection, state, self.notices)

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
                f'now binding: "{one_line(each["claim"], 80)}" ({undo(each["id"])})' for each in started[:_MAX_NOTICES]
            ]
            if len(started) > _MAX_NOTICES:
                self.notices.append(f"and {len(started) - _MAX_NOTICES} more; type: scorekeeper board")

    def record_call(self, call: Json) -> None:
        """What the agent said before the call goes first, or its reports would be checked against later work."""
        self.catch_up()
        self.record(tools=[call])
        self.expect(word(self.payload, "tool_use_id"))

    def hear(self, speech: Speech) -> None:
        if speech.question:
            self.record(reply=speech.question)
        self.record(prompt={"from": speech.speaker, "text": speech.text})

    def expect(self, words: str) -> None:
        """This is on the board, and is to be passed over when the transcript shows it."""
        self.state.remember(self.session, self.agent_id, _mark(words), value=True)

    def was_expected(self, words: str) -> bool:
        return bool(self.state.take(self.session, self.agent_id, _mark(words)))

    @cached_property
    def instructions(self) -> InstructionLoader:
        return InstructionLoader(self.configuration.lookup(), self.caller, self.connection, self.state)

    def obey(self, command: typed_commands.Command) -> typed_commands.Outcome:
        attended = self.configuration.is_attended
        return typed_commands.carry_out(command, self.connection, self.asks.latest, attended=attended)

    def spawn(self, call: Json, call_id: str) -> None:
        """The delegate does not exist yet. Its brief waits here until an event of its own names this call."""
        self.record(tools=[call], turn_id=(turn_id := turn_key(self.session, call_id)))
        spawned = {
            "parent": ids.receipt_id(self.connection.board, turn_id),
            "brief": door.redact(word(call["input"], "prompt")),
            "by": self.actor.agent,
        }
        self.state.remember(self.session, "spawn", call_id, value=spawned)
        self.state.remember(self.session, "spawn", value=spawned | {"brief": ""})
        self.expect(call_id)

    def join_parent(self) -> Actor:
        """Links a delegate to the call that made it. Returns whose limits it is known by now to be under."""
        if not self.agent_id or self.state.recall(self.session, "agent", self.agent_id):
            return self.actor
        meta: Json = {}
        with suppress(OSError, ValueError, BadInput):
            meta = mapping(door.parse_json(self._own_transcript().with_suffix(".meta.json").read_bytes()))
        if spawned := self.state.take(self.session, "spawn", word(meta, "toolUseId")):
            self.record(
                prompt={"from": "agent", "text": spawned["brief"]},
                parent_receipt_id=spawned["parent"],
                link="delegation",
            )
            self.state.remember(self.session, "agent", self.agent_id, value=self.actor.agent)
            return self.actor
        # Parallel delegates start in any order, so a brief is never guessed. Its delegator's limits hold meanwhile.
        latest = self.state.recall(self.session, "spawn")
        if latest and latest["by"] != self.actor.agent and word(self.payload, "hook_event_name") != "SubagentStart":
            self.caller["parent_receipt_id"] = latest["parent"]
        return Actor(latest["by"] if latest else agent_name(), self.session)

    def skip_history(self) -> None:
        """A resumed or forked transcript begins with what is already on the board."""
        if self.state.recall("read", str(path := self._own_transcript())) is None and path.is_file():
            self.state.remember("read", str(path), value=path.stat().st_size)

    def catch_up(self, final_reply: str = "", *, before_prompt: str = "") -> None:
        """Record what only the transcript shows: replies, calls that no hook saw, and the words of a refusal."""
        rows = list(self._unread_rows())
        asked: dict[str, Json] = (self.state.take(self.session, self.agent_id, "asked") if rows else None) or {}
        ran: list[Json] = []
        last = ""
        for index, row in enumerate(rows):
            content = mapping(row.get("message")).get("content")
            if row.get("type") == "assistant":
                asked |= {word(each, "id"): each for each in mappings(content) if each.get("type") == "tool_use"}
                if (text := spoken(content)) and not row.get("isApiErrorMessage"):
                    last = text
                    if not self.was_expected(text):
                        self._record_reply(text, ran, self._time_if_late(rows[index : index + 2]))
                        ran = []
                continue
            speeches = [each for each in classify_row(row) if each.speaker == "human" and not self.agent_id]
            was_asked = False
            for result in (each for each in mappings(content) if each.get("type") == "tool_result"):
                was_asked |= self.asks.note_result(row, result)
                call, output = asked.pop(word(result, "tool_use_id"), {}), output_text(result.get("content"))
                if call and not self.was_expected(word(call, "id")):
                    ran.append(
                        {
                            "name": label(word(call, "name"), "tool"),
                            "input": mapping(call.get("input")),
                            "output": output,
                            "failed": bool(result.get("is_error")),
                        }
                    )
                if result.get("is_error"):
                    speeches += human_words("", output, word(row, "userFeedback"))
            for speech in speeches:
                if was_asked and (command := typed_commands.parse(speech.text)):  # Typed into the permission prompt.
                    self.notices.append(self.obey(command).message)
                elif (
                    not self.was_expected(speech.text)
                    and speech.text != before_prompt
                    and not self.is_scheduled(speech.text)
                ):
                    self.hear(speech)
        self._keep_unanswered(asked)
        unwritten = "" if final_reply.strip() == last else final_reply.strip()
        if unwritten or ran:
            self._record_reply(unwritten, ran)
            self.expect(unwritten)

    def _time_if_late(self, rows: list[Json]) -> str | None:
        """The transcript lags. Words that came before a call that is already on the board are dated back."""
        blocks = (each for row in rows for each in mappings(mapping(row.get("message")).get("content")))
        is_late = any(
            self.state.recall(self.session, self.agent_id, _mark(word(each, "id")))
            for each in blocks
            if each.get("type") == "tool_use"
        )
        return moment(rows[0].get("timestamp")) if is_late else None

    def _keep_unanswered(self, asked: dict[str, Json]) -> None:
        """A call that is denied fires no event, and its result may be written after the next one's."""
        own = word(self.payload, "tool_use_id")
        waiting = [(call_id, each) for call_id, each in asked.items() if call_id != own][-_MAX_UNANSWERED:]
        if waiting:
            calls = {
                call_id: ToolCall(name=label(word(each, "name"), "tool"), input=mapping(each.get("input")))
                for call_id, each in waiting
            }
            kept = {call_id: door.clean_call(each).model_dump() | {"id": call_id} for call_id, each in calls.items()}
            self.state.remember(self.session, self.agent_id, "asked", value=kept)

    def _record_reply(self, reply: str, calls: list[Json], time: str | None = None) -> None:
        """A long run of calls is recorded in several turns, and the reply goes with the last."""
        last = max(len(calls) - 1, 0) // _CALLS_IN_A_TURN * _CALLS_IN_A_TURN
        for start in range(0, last, _CALLS_IN_A_TURN):
            self.record(tools=calls[start : start + _CALLS_IN_A_TURN])
        self.record(reply=reply, tools=calls[last:], time=time)

    def is_scheduled(self, text: str) -> bool:
        return bool(self.state.recall(self.session, "scheduled", _mark(text)))

    def note_scheduled(self, text: str) -> None:
        self.state.remember(self.session, "scheduled", _mark(text), value=True)

    def _own_transcript(self) -> Path:
        main = word(self.payload, "transcript_path")
        return Path(f"{main.removesuffix('.jsonl')}/subagents/agent-{self.agent_id}.jsonl" if self.agent_id else main)

    def _unread_rows(self) -> Iterator[Json]:
        """Only what was added since the last event, so that the cost does not grow with the transcript."""
        if not (path := self._own_transcript()).is_file():
            return
        size, offset = path.stat().st_size, self.state.recall("read", str(path)) or 0
        if size - (offset := offset if offset <= size else 0) > _MAX_UNREAD_BYTES:
            self.notices.append(f"only the last {_MAX_UNREAD_BYTES // 2**20} MiB of the transcript were read")
        with path.open("rb") as file:
            file.seek(start := max(offset, size - _MAX_UNREAD_BYTES))
            whole_lines = file.read(size - start).rpartition(b"\n")[0]
        for line in whole_lines.split(b"\n"):
            with suppress(BadInput):
                row = mapping(door.parse_json(line))
                is_own = bool(row.get("isSidechain")) == bool(self.agent_id)
                if is_own and row.get("type") in ("user", "assistant", "attachment"):
                    yield row
        self.state.remember("read", str(path), value=start + len(whole_lines) + bool(whole_lines))


def undo(commitment_id: str) -> str:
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


def _mark(words: str) -> str:
    return hashlib.sha256(words.strip().encode(errors="replace")).hexdigest()[:24]
