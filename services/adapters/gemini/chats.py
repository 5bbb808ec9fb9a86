"""A chat that Gemini CLI recorded, as turns.

Newer versions append a message again each time that one of its calls moves on. Older ones keep one JSON document.
"""

import re
from contextlib import suppress

from scorekeeper.events.json_values import Json, dumped, first, mapping, mappings, moment, word
from scorekeeper.services.adapters.common.content import spoken, texts
from scorekeeper.services.adapters.common.sink import Recent, Sink, own_board, project_board, turn_key
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.adapters.gemini import messages

_ENDED = frozenset({"success", "error", "cancelled"})
_WORKSPACE = re.compile(r"(?:Workspace Directories:\*\*\n +- |currently working in the directory: )(.+)")


def is_header(record: Json) -> bool:
    return "sessionId" in record and "projectHash" in record


class ChatReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._header: Json = {}
        self._open: Thread | None = None
        self._seen: Recent[bool] = Recent()

    def feed(self, record: Json) -> None:
        if is_header(record):
            if word(record, "sessionId") != word(self._header, "sessionId"):
                self.finish()
            self._header = record
        for message in mappings((mapping(record.get("$set")) or record).get("messages")) or [record]:
            if message.get("type") in ("user", "gemini"):
                self._message(message)

    def finish(self) -> None:
        if self._open:
            self._open.finish()
        self._open = None

    @property
    def _is_delegate(self) -> bool:
        return self._header.get("kind") == "subagent"

    def _message(self, message: Json) -> None:
        content = first(message, "displayContent", "content")  # The first is what was typed, before `@file` is read.
        text, session = "\n".join(texts(content)), word(self._header, "sessionId")
        speech = messages.classify(text, in_delegate=self._is_delegate) if message["type"] == "user" else None
        thread = self._open = self._open or self._start(text, speech.text if speech else "")
        thread.time = moment(message.get("timestamp")) or thread.time
        key = turn_key(session, word(message, "id") or dumped(message))
        if speech and self._is_new(key):
            thread.add_prompt(key, speech.speaker, speech.text)
        elif message["type"] == "gemini" and text and self._is_new(key):
            thread.add_reply(key, spoken(content))
        for index, call in enumerate(mappings(message.get("toolCalls"))):
            self._call(thread, turn_key(key, word(call, "id") or str(index)), call)

    def _call(self, thread: Thread, key: str, call: Json) -> None:
        name, arguments = word(call, "name"), mapping(call.get("args"))
        name = messages.OWN_TOOLS.get(name, name)
        if self._is_new(key):
            if name == "Agent":
                delegation = thread.delegation(word(arguments, "agent_name"))
                self._sink.delegations.note(thread.session, delegation, word(arguments, "prompt"))
            thread.add_call(key, key, name, arguments)
        if word(call, "status") not in _ENDED:
            return
        responses = [mapping(each.get("functionResponse")).get("response") for each in mappings(call.get("result"))]
        output, failed = messages.result(name, "\n".join(word(mapping(each), "output", "error") for each in responses))
        if thread.add_result(key, output, failed or call["status"] != "success") and name == "AskUserQuestion":
            thread.add_answers(key, messages.answers(arguments, output))

    def _start(self, opening: str, brief: str) -> Thread:
        """A delegate's file is in a folder that is named for its parent's session."""
        session, folder = word(self._header, "sessionId"), self._project_folder(opening)
        parent = self._sink.delegations.find(self._sink.path.parent.name, brief) if self._is_delegate else None
        if parent:
            return Thread(
                self._sink, parent.board, parent.role or "gemini-delegate", session, parent.root, parent.turn_id
            )
        board = project_board(folder) if folder else own_board("gemini", word(self._header, "projectHash"))
        return Thread(
            self._sink, board, "gemini-delegate" if self._is_delegate else messages.MAIN_AGENT, session, folder
        )

    def _project_folder(self, opening: str) -> str:
        """The header has only its hash."""
        if named := texts(self._header.get("directories")):
            return named[0]
        if found := _WORKSPACE.search(opening):
            return found[1].strip()
        with suppress(OSError, ValueError):
            return (self._sink.path.parent.parent / ".project_root").read_text(encoding="utf-8").strip()
        return ""

    def _is_new(self, key: str) -> bool:
        is_new = not self._seen.get(key)
        self._seen.put(key, True)
        return is_new
