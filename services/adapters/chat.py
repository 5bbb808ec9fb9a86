"""Lists of messages: OpenAI's, Anthropic's, LangChain's, and logs of several named speakers."""

import re
from itertools import cycle, islice
from typing import Any

from scorekeeper.events.json_values import Json, dumped, first, mapping, mappings, moment, word
from scorekeeper.events.turn import PromptSource
from scorekeeper.services.adapters.claude_code.speakers import classify_text
from scorekeeper.services.adapters.common.content import output_text, spoken, texts
from scorekeeper.services.adapters.common.sink import Sink, own_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread

ASSISTANT = "assistant"

_MAX_OPENING = 50
_HUMANS = frozenset({"user", "human", "customer", "userproxy", "user_proxy", "admin"})
_ASSISTANTS = frozenset({"assistant", "ai", "gpt", "model", "bot", "agent"})
_SYSTEMS = frozenset({"system", "developer"})
_TOOLS = frozenset(
    {"tool", "function", "observation", "ipython", "tool-response", "computer_terminal", "function_call_output"}
)
_OUTPUT = re.compile(
    r"(?i)\s*(<returncode>|<output>|<tool_(response|result)|<observation>|observation:|exitcode:"
    r"|execution result|code output:|tool (output|result)|call id:|\[file: |\[\w+( for .*)?\] result:)"
)
_HARNESS_PROMPT = re.compile(
    r"(?i)\s*(now proceed and carry out|please continue working on the task|please always provide exactly one"
    r"|<session_context>|this is the gemini cli\. we are setting up|format error|###stop###\s*$)"
)
# A block that is never closed takes the rest of the text, so that the search for its end is not repeated.
_COMMAND = re.compile(
    r"```(?:(?=\w*bash)\w*+|sh|shell)\n(?:(.*?)\n```|.*)|<execute_bash>(?:(.*?)</execute_bash>|.*)", re.DOTALL
)
_SPEAKER = re.compile(r"(.*?)\s*(?:\((?:->\s*(.+)|(thought)|.*)\))?$", re.DOTALL)
_NAMES_AN_AGENT = re.compile(
    r"(?i)agent|expert|assistant|planner|coder|critic|engineer|manager|executor|terminal|reviewer|researcher|writer|_"
)


def is_message(record: Json) -> bool:
    record = _unwrapped(record)
    has_speaker = bool(word(record, "role", "from", "speaker", "sender", "source", "name")) or record.get("type") in (
        "human",
        "ai",
        "system",
    )
    return has_speaker and not record.keys().isdisjoint(("content", "value", "text", "parts", "tool_calls", "message"))


def is_from_human(record: Json) -> bool:
    name = word(record, "name")
    return _role(record) in _HUMANS and (name.lower() in _HUMANS or not _NAMES_AN_AGENT.search(name))


def speaker_of(text: str) -> PromptSource | None:
    """Who sent a message that has the user role. None means that it is a tool's output."""
    if _OUTPUT.match(text):
        return None
    speech = classify_text(text)
    return "automatic" if _HARNESS_PROMPT.match(text) or speech is None else speech.speaker


def calls_in(message: Json) -> list[tuple[str, str, Any]]:
    """(id, name, arguments) of each call that an assistant's message asks for."""
    blocks = [
        each
        for each in mappings(first(message, "content", "parts"))
        if word(each, "type") in ("tool_use", "tool_call", "tool-call") or "functionCall" in each
    ]
    listed = [*mappings(message.get("tool_calls")), *mappings(message.get("function_call")), *blocks]
    if message.get("type") == "function_call":
        listed.append(message)
    functions = [(each, mapping(first(each, "function", "functionCall")) or each) for each in listed]
    return [
        (
            word(call, "call_id", "id", "toolCallId"),
            word(function, "name", "toolName"),
            first(function, "arguments", "input", "args"),
        )
        for call, function in functions
    ]


def results_in(message: Json) -> list[tuple[str, str, bool]]:
    """(call id, output, failed) of each result that a message carries."""
    content = first(message, "content", "parts", "output", "value")
    blocks = [
        each
        for each in mappings(content)
        if word(each, "type") in ("tool_result", "tool_call_response", "tool-result") or "functionResponse" in each
    ]
    found = [
        (
            word(each, "tool_use_id", "id", "toolCallId"),
            output_text(first(each, "content", "response", "result", "output", "functionResponse")),
            bool(each.get("is_error")),
        )
        for each in blocks
    ]
    if found or _role(message) not in _TOOLS:
        return found
    call_id = word(message, "tool_call_id", "call_id") or next(iter(texts(message.get("tool_call_ids"))), "")
    return [(call_id, output_text(content), message.get("status") == "error")]


class MessageReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._threads: dict[str, Thread] = {}
        self._current: Thread | None = None
        self._key = self._session = self._board = ""
        self._time: str | None = None
        self._opening: list[tuple[str, PromptSource, str, str | None]] = []
        """Prompts that came before any agent had spoken, when their recipient was not yet known."""
        self._commands_in_reply: list[str] = []
        """Commands in the last reply. They ran only if their output comes next."""
        self._has_acted = False
        """The last message was a step of SWE-agent's. What follows in the user's role is that step's output."""

    def feed(self, record: Json) -> None:
        message = _unwrapped(record)
        if not self._key:
            name = self._sink.path.name.partition(".")[0]
            self._session = turn_key(name, str(self._sink.position), dumped(message)).removeprefix("t-")[:12]
            self._board = own_board(name, self._session)
        self._key = turn_key(self._key or self._session, dumped(message))
        role, text = _role(message), "\n".join(texts(first(message, "content", "parts", "value", "text", "message")))
        self._time = moment(first(message | record, "timestamp", "created_at", "time")) or self._time
        is_human = is_from_human(message)
        if message.get("is_demo"):  # SWE-agent shows its model a worked example, which is no part of this run.
            return
        is_output = is_human and (speaker_of(text) is None if text else bool(self._commands_in_reply))
        is_output = is_output or (is_human and self._has_acted and not _HARNESS_PROMPT.match(text))
        self._has_acted = "action" in message and "thought" in message
        results = results_in(message) or ([("", text, False)] if is_output else [])
        if self._current is None and (is_human or role in _SYSTEMS) and len(self._opening) < _MAX_OPENING:
            sender = "instructions" if role in _SYSTEMS else speaker_of(text) or "automatic"
            self._opening.append((self._key, sender, text, self._time))
            return
        thread = self._current or self._thread(self._label(message, role)[1] or ASSISTANT)
        thread.time = self._time
        self._add_results(thread, results)
        if role in _SYSTEMS:
            thread.add_prompt(self._key, "instructions", text)
        elif is_human:
            if not is_output and (speaker := speaker_of(text)):
                thread.add_prompt(
                    self._key, "automatic" if record.get("isCompactSummary") or record.get("isMeta") else speaker, text
                )
        elif role not in _TOOLS and word(message, "name").lower() not in _TOOLS and message.get("type") != "reasoning":
            self._add_agent_message(message, role, spoken(text))

    def finish(self) -> None:
        if self._opening:
            self._thread(ASSISTANT)
        for thread in self._threads.values():
            thread.finish()

    def _add_results(self, thread: Thread, results: list[tuple[str, str, bool]]) -> None:
        commands, self._commands_in_reply = self._commands_in_reply, []
        for index, command in enumerate(commands if results else ()):
            thread.add_call(turn_key(self._key, "ran", str(index)), "", "bash", {"command": command})
        for call_id, output, failed in islice(cycle(results), max(len(results), len(commands))):
            thread.add_result(call_id, output, failed)

    def _label(self, message: Json, role: str) -> re.Match[str]:
        """The speaker, whom it addresses, and whether it is only thinking."""
        named = word(message, "name") if message.get("type") != "function_call" and role not in _TOOLS else ""
        usual = not role or role in _ASSISTANTS | _TOOLS | _HUMANS | _SYSTEMS | {
            "function_call",
            "reasoning",
            "message",
        }
        found = _SPEAKER.match(
            (named or (ASSISTANT if usual else word(message, "role", "from", "speaker", "sender", "source")))[:200]
        )
        assert found is not None  # Every part of the pattern is optional.
        return found

    def _add_agent_message(self, message: Json, role: str, text: str) -> None:
        label = self._label(message, role)
        thread = self._thread(label[1] or ASSISTANT)
        if label[3]:
            return  # Private reasoning.
        thread.add_reply(self._key, "" if label[2] else text)
        calls = calls_in(message)
        for index, (call_id, name, arguments) in enumerate(calls):
            thread.add_call(turn_key(self._key, str(index)), call_id, name, arguments)
        commands = [word(message, "action").strip()] if self._has_acted else map("".join, _COMMAND.findall(text))
        self._commands_in_reply = [] if calls else list(filter(None, commands))
        if label[2]:
            thread.add_reply(turn_key(self._key, "hands over"), f"Over to {label[2]}.")
            self._thread(label[2]).add_prompt(self._key, "agent", text)

    def _thread(self, name: str) -> Thread:
        """A new speaker's parent is the first speaker's latest turn, so the human's orders to the group bind it too."""
        previous = self._current
        if previous and previous.agent != name:
            previous.finish()
        if name not in self._threads:
            opener = next(iter(self._threads.values()), None)
            self._threads[name] = Thread(
                self._sink, self._board, name, self._session, parent=opener.last_turn_id if opener else None
            )
        self._current = self._threads[name]
        for key, speaker, text, time in self._opening:
            # A system prompt often has no time. Left so, it would count as later than all that follows it.
            self._current.time = time or next(filter(None, (each[-1] for each in self._opening)), self._time)
            self._current.add_prompt(key, speaker, text)
        self._current.time, self._opening = self._time, []
        return self._current


def _unwrapped(record: Json) -> Json:
    inner = mapping(first(record, "message", "data", "kwargs"))
    return {"type": record.get("type"), **inner} if "content" in inner else record


def _role(message: Json) -> str:
    return word(message, "role", "from", "speaker", "sender", "source", "type").strip().lower()
