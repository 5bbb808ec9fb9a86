"""A Codex rollout as turns. Each message is recorded twice, as an event and as an item, and either may be missing."""

import re

from scorekeeper.events.json_values import Json, decoded, dumped, first, mapping, moment, word
from scorekeeper.events.turn import PromptSource
from scorekeeper.services.adapters.common.content import output_text, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, project_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread

_LINES = frozenset({"session_meta", "response_item", "event_msg", "turn_context", "compacted"})
_INSTRUCTIONS = re.compile(r"# AGENTS\.md instructions for (.+)|<user_instructions>")
_INJECTED = re.compile(r"\s*<[a-z_]+[ >]|Warning: ")
_IDE_REQUEST = "## My request for Codex:"


def is_line(record: Json) -> bool:
    return (word(record, "type") in _LINES and isinstance(record.get("payload"), dict)) or "record_type" in record


class RolloutReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._open: Thread | None = None
        self._is_delegate = False
        self._last_message: dict[str, tuple[str, str]] = {}
        """For each role, the last message and the kind of line that held it."""

    def feed(self, line: Json) -> None:
        kind = word(line, "type") if "payload" in line else "response_item"  # The first rollouts had no envelope.
        payload = mapping(line.get("payload", line))
        thread = self._open = self._open or self._start(payload if kind == "session_meta" else {})
        thread.time = moment(line.get("timestamp")) or thread.time
        key = turn_key(word(line, "timestamp") or f"{thread.session}{self._sink.position}", dumped(payload))
        if kind == "turn_context":
            thread.cwd = word(payload, "cwd") or thread.cwd
        elif kind == "compacted":
            thread.add_prompt(key, "automatic", word(payload, "message"))
        elif kind == "event_msg":
            self._event(thread, key, payload)
        elif kind == "response_item":
            self._item(thread, key, payload)

    def finish(self) -> None:
        if self._open:
            self._open.finish()

    def _start(self, meta: Json) -> Thread:
        session, cwd = word(meta, "id"), word(meta, "cwd")
        source = mapping(meta.get("source")).get("subagent")
        spawn = mapping(mapping(source).get("thread_spawn"))
        self._is_delegate = source is not None
        parent = (
            self._sink.delegations.find(word(spawn, "parent_thread_id") or word(meta, "parent_thread_id"), session)
            if self._is_delegate
            else None
        )
        name = word({**spawn, **meta}, "agent_nickname", "agent_role") or (
            "codex-delegate" if self._is_delegate else "codex"
        )
        board = (
            parent.board
            if parent
            else project_board(cwd)
            if cwd
            else own_board("codex", session or self._sink.path.name)
        )
        return Thread(self._sink, board, name, session, cwd, parent and parent.turn_id)

    def _event(self, thread: Thread, key: str, event: Json) -> None:
        match word(event, "type"):
            case "user_message":
                self._user(thread, key, "event", word(event, "message"))
            case "agent_message" if self._is_new("assistant", "event", word(event, "message")):
                thread.add_reply(key, word(event, "message"))
            case "collab_agent_spawn_end":
                self._sink.delegations.note(thread.session, thread.delegation(), word(event, "new_thread_id"))

    def _item(self, thread: Thread, key: str, item: Json) -> None:
        kind, role = word(item, "type"), word(item, "role")
        if role == "user":
            for index, text in enumerate(texts(item.get("content"))):
                self._user(thread, turn_key(key, str(index)), "item", text)
        elif role == "assistant" and self._is_new(role, "item", text := "\n".join(texts(item.get("content")))):
            thread.add_reply(key, text)
        elif kind.endswith("_call"):
            name = word(item, "name") or kind.removesuffix("_call")
            if name == "spawn_agent":
                self._sink.delegations.note(thread.session, thread.delegation())
            thread.add_call(key, word(item, "call_id"), name, first(item, "arguments", "input", "action"))
            if not word(item, "call_id"):  # The API ran it, and no output follows.
                thread.add_result("", "")
        elif kind.endswith("_output"):
            output = first(item, "output", "tools")
            thread.add_result(
                word(item, "call_id"), output_text(output), mapping(decoded(output)).get("success") is False
            )

    def _user(self, thread: Thread, key: str, channel: str, text: str) -> None:
        if found := _INSTRUCTIONS.match(text):
            thread.add_prompt(
                key, "instructions", text[found.end() :], f"{found[1].strip()}/AGENTS.md" if found[1] else "AGENTS.md"
            )
        elif text and not _INJECTED.match(text) and self._is_new("user", channel, text):
            speaker: PromptSource = "agent" if self._is_delegate else "human"
            thread.add_prompt(key, speaker, text.rpartition(_IDE_REQUEST)[2])

    def _is_new(self, role: str, channel: str, text: str) -> bool:
        said, where = self._last_message.pop(role, (None, channel))
        if said == text.strip() and where != channel:
            return False
        self._last_message[role] = (text.strip(), channel)
        return True
