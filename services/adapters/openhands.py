"""OpenHands' events as turns: actions, and the observations that name them as their cause."""

from scorekeeper.events.json_values import Json, dumped, mapping, moment, word
from scorekeeper.services.adapters.chat import speaker_of
from scorekeeper.services.adapters.common.content import spoken, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread

_NOT_CALLS = frozenset(
    {"message", "change_agent_state", "null", "system", "recall", "finish", "think", "condensation", "reject"}
)


def is_event(record: Json) -> bool:
    shaped = not record.keys().isdisjoint(("action", "observation", "llm_message"))
    return shaped and word(record, "source") in ("user", "agent", "environment")


class EventReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._open: Thread | None = None

    def feed(self, event: Json) -> None:
        if self._open is None:
            session = turn_key(dumped(event))[2:14]
            self._open = Thread(
                self._sink,
                own_board(self._sink.path.name.partition(".")[0], session),
                "openhands",
                session,
                "/workspace",
            )
        thread = self._open
        thread.time = moment(event.get("timestamp")) or thread.time
        key, action = turn_key(thread.session, dumped(event)), word(event, "action")
        given, message = mapping(event.get("args") or event.get("action")), mapping(event.get("llm_message"))
        text = word(given, "content", "final_thought") or "\n".join(texts(message.get("content")))
        if "observation" in event:
            self._observe(thread, event)
        elif action == "system":
            thread.add_prompt(key, "instructions", text)
        elif event.get("source") == "user":
            if action in ("message", ""):
                thread.add_prompt(key, speaker_of(text) or "automatic", text)
        elif action in ("message", "finish") or "llm_message" in event:
            thread.add_reply(key, spoken(text))
        elif event.get("source") == "agent" and action not in _NOT_CALLS:
            thread.add_reply(turn_key(key, "said"), spoken(given.get("thought") or event.get("thought")))
            name = (
                "str_replace_editor"
                if action == "edit" and word(given, "command")
                else action or word(event, "tool_name")
            )
            thread.add_call(key, word(event, "id"), name, given)

    def finish(self) -> None:
        if self._open:
            self._open.finish()

    def _observe(self, thread: Thread, event: Json) -> None:
        extras = mapping(event.get("extras")) or mapping(event.get("observation"))
        status = mapping(extras.get("metadata")).get("exit_code", extras.get("exit_code"))
        failed = event.get("observation") in ("error", "user_rejected") or status not in (None, 0, -1)
        if cause := word(event, "cause", "action_id"):
            thread.add_result(
                cause, "\n".join(texts(event.get("content") or extras.get("content") or extras.get("output"))), failed
            )
