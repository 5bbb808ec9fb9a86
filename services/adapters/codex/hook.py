"""Codex's hooks. Codex runs a call that a hook asks about, so here an ask is always a denial."""

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote

from scorekeeper.events.commitment import Actor
from scorekeeper.events.errors import BadInput
from scorekeeper.events.json_values import Json, decoded, label, mapping, word
from scorekeeper.services import door
from scorekeeper.services.actions import translate
from scorekeeper.services.adapters.codex import configuration, messages
from scorekeeper.services.adapters.common.content import output_text, spoken
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.adapters.hooks import wiring
from scorekeeper.services.adapters.hooks.session import Hook, translated
from scorekeeper.services.config.home import project_root

_NOTIFICATION = ("<subagent_notification>", "</subagent_notification>")


class CodexHook(Hook):
    wiring, main_agent = wiring.CODEX, messages.MAIN_AGENT

    @staticmethod
    def anchor_of(payload: Json, process_cwd: str, environment: Mapping[str, str]) -> str:
        """A tool event's `cwd` is wherever the command is to run, but Codex starts a hook in the session's folder."""
        is_wired_here = Path(project_root(process_cwd), ".codex").is_dir()
        has_rollout = Path(word(payload, "transcript_path")).is_file()
        return process_cwd if is_wired_here or has_rollout else word(payload, "cwd")

    def lookup(self) -> Lookup:
        return configuration.lookup(Path(project_root(self.anchor)), self.environment)

    @property
    def is_attended(self) -> bool:
        return super().is_attended and self._header.get("source") != "exec"

    @property
    def transcript(self) -> Path:
        return Path(word(self.payload, "agent_transcript_path", "transcript_path"))

    def prompt(self) -> Speech | None:
        return messages.classify(word(self.payload, "prompt"), in_delegate=bool(self.agent_id))

    def call(self) -> Json:
        name = label(word(self.payload, "tool_name"), "tool")
        return translated(messages.OWN_TOOLS.get(name, name), self.payload.get("tool_input"))

    def join_parent(self) -> Actor:
        """No event says which call made a delegate, so its parent is the latest such call by its delegator."""
        if self.agent_id and not self.state.recall(self.session, "agent", self.agent_id):
            delegator = word(self._header, "parent_thread_id") or self.session
            if parent := self.state.recall(self.session, "spawn", delegator):
                self.record(reply="", parent_receipt_id=parent, link="delegation")
                self.state.remember(self.session, "agent", self.agent_id, value=self.actor.agent)
        return self.actor

    def after_gate(self, call: Json, *, is_allowed: bool) -> None:
        if is_allowed and call["name"] == "Agent":
            parent = self.record_delegating_call(call)
            self.state.remember(self.session, "spawn", self.agent_id or self.session, value=parent)

    def after_call(self) -> None:
        call, response = self.call(), self.payload.get("tool_response")
        self.catch_up()
        if call["name"] == "AskUserQuestion":
            for speech in () if self.agent_id else messages.answers(call["input"], response):
                self.hear(speech)
        elif call["name"] == "TaskOutput":
            for status in mapping(mapping(decoded(response)).get("status")).values():
                self._hear_status(status)
        elif call["name"] != "Agent":
            output = output_text(response)
            read = translate(word(self.payload, "tool_name"), self.payload.get("tool_input"), output)[0]
            failed = read.failed or bool(mapping(response).get("isError"))
            self._record_once(self.call_id, call | {"output": output, "failed": failed})

    def catch_up(self, final_reply: str = "", *, before_prompt: str = "") -> None:
        """That is: replies, delegates' results, and what no event says: a command's status, a failed MCP call."""
        start, last = self._header.get("subagent_history_start_ordinal"), ""
        for row in self.unread_rows():
            if isinstance(start, int) and isinstance(row.get("ordinal"), int) and row["ordinal"] < start:
                continue  # A copy of the delegator's history.
            payload = mapping(row.get("payload"))
            text = spoken(payload.get("content")) if row.get("type") == "response_item" else ""
            if payload.get("role") == "assistant" and (last := text) and not self.was_expected(text):
                self.record(reply=text)
            elif payload.get("role") == "user" and text.startswith(_NOTIFICATION[0]):
                said = decoded(text.removeprefix(_NOTIFICATION[0]).removesuffix(_NOTIFICATION[1]))
                self._hear_status(mapping(said).get("status"))
            elif payload.get("type") == "item_completed":
                self._record_item(mapping(payload.get("item")))
        if (unwritten := final_reply.strip()) and unwritten != last:
            self.record(reply=unwritten)
            self.expect(unwritten)

    @cached_property
    def _header(self) -> Json:
        with suppress(OSError, BadInput), self.transcript.open("rb") as file:
            return mapping(mapping(door.parse_json(file.readline(door.MAX_INPUT_BYTES))).get("payload"))
        return {}

    def _record_item(self, item: Json) -> None:
        status = item.get("exit_code")
        if item.get("type") == "CommandExecution" and isinstance(status, int) and item.get("source") != "user_shell":
            output = (f"Exit code {status}\n" if status else "") + word(item, "aggregated_output")
            call = translated("shell", {"command": item.get("command")}) | {"output": output, "failed": bool(status)}
            cwd = unquote(word(item, "cwd").removeprefix("file://")) or self.caller["cwd"]
            self._record_once(word(item, "id"), call, cwd=cwd)
        elif item.get("type") == "McpToolCall" and item.get("status") == "failed":
            call = translated(label(f"mcp__{word(item, 'server')}__{word(item, 'tool')}"), item.get("arguments"))
            output = output_text(item.get("result")) or word(mapping(item.get("error")), "message")
            self._record_once(word(item, "id"), call | {"output": output, "failed": True})

    def _record_once(self, call_id: str, call: Json, **place: str) -> None:
        """A call may show both in the rollout and in an event, in either order."""
        if not (call_id and self.was_expected(call_id)):
            self.record(tools=[call], **place)
            self.expect(call_id)

    def _hear_status(self, status: object) -> None:
        if text := word(mapping(status), "completed"):
            self.hear_result(text)
