"""A Codex rollout as turns. Each message is recorded twice, as an event and as an item, and either may be missing."""

from scorekeeper.events.json_values import Json, decoded, dumped, first, mapping, moment, word
from scorekeeper.services.adapters.codex import messages
from scorekeeper.services.adapters.common.content import output_text, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, project_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.app.items import Notice

_LINES = frozenset({"session_meta", "response_item", "event_msg", "turn_context", "compacted"})
_COPY_LEFT_OUT = "it begins with a copy of its parent's history, which is read only from the parent's own rollout"


def is_line(record: Json) -> bool:
    return (word(record, "type") in _LINES and isinstance(record.get("payload"), dict)) or "record_type" in record


class RolloutReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._open: Thread | None = None
        self._is_delegate = False
        self._first_own_line = 0
        """A delegate that was forked starts with its parent's lines, dated anew."""
        self._last_message: dict[str, tuple[str, str]] = {}
        """For each role, the last message and the kind of line that held it."""

    def feed(self, line: Json) -> None:
        kind = word(line, "type") if "payload" in line else "response_item"  # The first rollouts had no envelope.
        payload = mapping(line.get("payload", line))
        thread = self._open = self._open or self._start(payload if kind == "session_meta" else {})
        if isinstance(ordinal := line.get("ordinal"), int) and ordinal < self._first_own_line:
            return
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
        source = first(mapping(meta.get("source")), "subagent", "subAgent")
        spawn = mapping(mapping(source).get("thread_spawn"))
        parent_id = word(spawn, "parent_thread_id") or word(meta, "parent_thread_id")
        self._is_delegate = bool(parent_id) or source is not None or meta.get("thread_source") == "subagent"
        parent = self._sink.delegations.find(parent_id, session) if self._is_delegate else None
        if isinstance(start := meta.get("subagent_history_start_ordinal"), int) and "forked_from_id" in meta:
            self._first_own_line = start
            self._sink.items += [] if parent else [Notice(self._sink.origin, _COPY_LEFT_OUT)]
        name = word({**spawn, **meta}, "agent_nickname", "agent_role") or (
            "codex-delegate" if self._is_delegate else messages.MAIN_AGENT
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
            thread.add_call(
                key,
                word(item, "call_id"),
                messages.OWN_TOOLS.get(name, name),
                first(item, "arguments", "input", "action"),
            )
            if not word(item, "call_id"):  # The API ran it, and no output follows.
                thread.add_result("", "")
        elif kind.endswith("_output"):
            output = first(item, "output", "tools")
            failed = mapping(decoded(output)).get("success") is False
            call = thread.add_result(word(item, "call_id"), output_text(output), failed)
            if call and call.name == "AskUserQuestion":
                thread.add_answers(key, messages.answers(call.arguments, call.output))

    def _user(self, thread: Thread, key: str, channel: str, text: str) -> None:
        if channel == "item" and text.startswith("Warning: "):  # The harness's own. A person's is an event too.
            return
        speech = messages.classify(text, in_delegate=self._is_delegate)
        if speech and (speech.source or self._is_new("user", channel, text)):
            thread.add_prompt(key, speech.speaker, speech.text, speech.source)

    def _is_new(self, role: str, channel: str, text: str) -> bool:
        said, where = self._last_message.pop(role, (None, channel))
        if said == text.strip() and where != channel:
            return False
        self._last_message[role] = (text.strip(), channel)
        return True
