"""A Claude Code transcript as turns.

Sub-agents are written in three ways: in files of their own, inline with `isSidechain`, or inside the
`progress` rows of their parent. A row's `uuid` survives a fork, so keys derive from it.
"""

from collections import deque
from collections.abc import Iterator
from pathlib import Path

from scorekeeper.events.json_values import Json, dumped, first, mapping, mappings, moment, word
from scorekeeper.services.adapters.claude_code.results import without_frame
from scorekeeper.services.adapters.claude_code.speakers import (
    DELEGATING_TOOLS,
    MAIN_AGENT,
    agent_name,
    classify_row,
    classify_text,
    human_words,
)
from scorekeeper.services.adapters.claude_code.subagents import subagent_metadata
from scorekeeper.services.adapters.common.content import output_text, spoken, texts
from scorekeeper.services.adapters.common.sink import Recent, Sink, own_board, project_board, turn_key
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.adapters.common.thread import Thread
from scorekeeper.services.app.items import Notice

_BOOKKEEPING = frozenset({"summary", "file-history-snapshot", "queue-operation", "permission-mode", "last-prompt"})
_MAX_OPEN_THREADS = 64
_MAX_QUEUED = 256
_QUEUE_FULL = f"over {_MAX_QUEUED} messages are queued, so the oldest is read only if it has its own row"


def is_row(record: Json) -> bool:
    kind = word(record, "type")
    if kind in ("user", "assistant"):
        return isinstance(record.get("message"), dict)
    return "parentUuid" in record or (kind in _BOOKKEEPING and "payload" not in record)


def subagent_files(transcript: Path) -> Iterator[Path]:
    return iter(sorted((transcript.with_suffix("") / "subagents").rglob("agent-*.jsonl")))


class TranscriptReader:
    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self._threads: dict[tuple[str, str], Thread] = {}
        self._sidechain_of: Recent[str] = Recent()
        self._turn_at: Recent[str] = Recent()
        self._started_by: Recent[tuple[str, str]] = Recent()
        self._queue = _Queue(sink)
        self._own_files = (
            {path.stem.removeprefix("agent-") for path in subagent_files(sink.path)} if sink.path.name else set()
        )

    def feed(self, row: Json) -> None:
        kind = word(row, "type")
        if kind == "queue-operation":
            self._queue.feed(row)
        elif kind == "progress":
            self._progress(row)
        elif kind in ("user", "assistant", "attachment"):
            self._conversation(row)
        elif (uuid := word(row, "uuid")) and (parent := word(row, "parentUuid", "logicalParentUuid")):
            for inherited in (self._sidechain_of, self._turn_at):
                if value := inherited.get(parent):
                    inherited.put(uuid, value)

    def finish(self) -> None:
        for thread in self._threads.values():
            if thread.agent == MAIN_AGENT:
                self._deliver_queued(thread)
            thread.finish()

    def _progress(self, row: Json) -> None:
        data = mapping(row.get("data"))
        agent_id = word(data, "agentId")
        # The sub-agent's own file has its messages as well as its calls, so that file is read instead.
        if agent_id and agent_id not in self._own_files and (inner := mapping(data.get("message"))):
            link = {"isSidechain": True, "agentId": agent_id, "parent_tool_use_id": row.get("parentToolUseID")}
            self._conversation({**row, **inner, **link})

    def _conversation(self, row: Json) -> None:
        speeches = classify_row(row)
        if row.get("type") == "attachment" and not speeches:
            return self.feed({**row, "type": "bookkeeping"})
        thread = self._thread(row, speeches)
        thread.time = moment(row.get("timestamp")) or thread.time
        thread.cwd = word(row, "cwd") or thread.cwd
        message = mapping(row.get("message"))
        key = turn_key(word(row, "uuid") or dumped(message), thread.time or "")
        if row.get("type") == "assistant":
            self._assistant(thread, key, row, message)
        else:
            self._results(thread, key, row, message)
            self._prompts(thread, key, row, speeches)
        if thread.last_turn_id:
            self._turn_at.put(word(row, "uuid"), thread.last_turn_id)
        return None

    def _assistant(self, thread: Thread, key: str, row: Json, message: Json) -> None:
        if row.get("isApiErrorMessage") or message.get("model") == "<synthetic>":
            return
        if thread.agent == MAIN_AGENT:
            self._deliver_queued(thread)
        thread.add_reply(key, spoken(message.get("content")))
        for index, block in enumerate(mappings(message.get("content"))):
            kind = word(block, "type")
            if kind.endswith("tool_use"):
                self._call(thread, turn_key(key, str(index)), block)
            elif kind.endswith("tool_result"):  # From a tool that the API ran itself.
                thread.add_result(word(block, "tool_use_id"), output_text(block.get("content")))

    def _call(self, thread: Thread, key: str, block: Json) -> None:
        name, given = word(block, "name"), mapping(block.get("input"))
        if name in DELEGATING_TOOLS:
            delegation = thread.delegation(word(given, "subagent_type"))
            self._sink.delegations.note(thread.session, delegation, word(block, "id"), word(given, "prompt"))
        elif name in ("CronCreate", "ScheduleWakeup"):
            self._queue.scheduled.append(word(given, "prompt").strip())
        thread.add_call(key, word(block, "id"), name, given)

    def _results(self, thread: Thread, key: str, row: Json, message: Json) -> None:
        for block in mappings(message.get("content")):
            if block.get("type") != "tool_result":
                continue
            output, failed = without_frame(output_text(block.get("content"))), bool(block.get("is_error"))
            # A delegate's last calls must be on the board before its delegator reports on them.
            if delegate := self._threads.get(self._started_by.get(word(block, "tool_use_id")) or ("", "-")):
                delegate.close_calls()
            call = thread.add_result(word(block, "tool_use_id"), output, failed)
            if call is None or not (failed or call.name in ("AskUserQuestion", "ExitPlanMode")):
                continue
            response = output if failed else first(row, "toolUseResult", "tool_use_result") or output
            thread.add_answers(key, human_words(call.name, response, word(row, "userFeedback")))

    def _prompts(self, thread: Thread, key: str, row: Json, speeches: list[Speech]) -> None:
        for index, speech in enumerate(speeches):
            self._queue.seen(speech.text)
            before = self._turn_at.get(word(row, "parentUuid"))
            rewound = speech.speaker == "human" and row.get("type") == "user" and before != thread.last_turn_id
            thread.add_prompt(
                turn_key(key, str(index)), speech.speaker, speech.text, speech.source, before if rewound else None
            )

    def _deliver_queued(self, thread: Thread) -> None:
        for key, speech in self._queue.take_absorbed():
            thread.add_prompt(key, speech.speaker, speech.text)

    def _thread(self, row: Json, speeches: list[Speech]) -> Thread:
        session, agent_id = word(row, "sessionId", "session_id"), self._agent_id(row)
        thread = self._threads.pop((session, agent_id), None) or self._start(row, session, agent_id, speeches)
        self._threads[session, agent_id] = thread
        if call_id := word(row, "parent_tool_use_id"):
            self._started_by.put(call_id, (session, agent_id))
        if len(self._threads) > _MAX_OPEN_THREADS:
            self._threads.pop(next(iter(self._threads))).finish()
        return thread

    def _agent_id(self, row: Json) -> str:
        if not (row.get("isSidechain") or row.get("parent_tool_use_id")):
            return ""
        # The oldest sidechains have no id, and only `parentUuid` tells those that ran together apart.
        uuid = word(row, "uuid")
        agent_id = word(row, "agentId", "parent_tool_use_id") or self._sidechain_of.get(word(row, "parentUuid"))
        self._sidechain_of.put(uuid, agent_id := agent_id or uuid or "sidechain")
        return agent_id

    def _start(self, row: Json, session: str, agent_id: str, speeches: list[Speech]) -> Thread:
        cwd = word(row, "cwd")
        board = project_board(cwd) if cwd else own_board("claude", session or dumped(row))
        if not agent_id:
            earlier = next(iter(self._threads.values()), None)
            return Thread(
                self._sink, earlier.board if earlier else board, MAIN_AGENT, session, earlier.root if earlier else cwd
            )
        meta = subagent_metadata(self._sink.path)
        hints = (word(meta, "toolUseId") or word(row, "parent_tool_use_id"), *(said.text for said in speeches))
        parent = self._sink.delegations.find(session, *hints)
        name = agent_name(agent_id, word(meta, "agentType") or (parent.role if parent else ""))
        if parent is None:
            return Thread(self._sink, board, name, session, cwd)
        return Thread(self._sink, parent.board, name, session, parent.root, parent.turn_id)


class _Queue:
    """Messages typed while the agent works. Older clients record them nowhere but in the queue's operations."""

    def __init__(self, sink: Sink) -> None:
        self._sink = sink
        self.scheduled: deque[str] = deque(maxlen=_MAX_QUEUED)
        self._waiting: deque[tuple[str, str]] = deque(maxlen=_MAX_QUEUED)
        self._absorbed: list[tuple[str, Speech]] = []
        self._seen_after: dict[str, int] = {}
        """For each text that has its own row, how many messages had been absorbed by then."""

    def feed(self, row: Json) -> None:
        operation, text = word(row, "operation"), "\n".join(texts(row.get("content")))
        if operation == "enqueue":
            if len(self._waiting) == _MAX_QUEUED:
                self._sink.items.append(Notice(self._sink.origin, _QUEUE_FULL))
            self._waiting.append((turn_key("queued", word(row, "timestamp"), text), text))
        elif operation == "popAll":  # Taken back for editing.
            self._waiting.clear()
        elif self._waiting:
            entry = next((entry for entry in self._waiting if entry[1] == text), self._waiting[0])
            self._waiting.remove(entry)
            if operation == "remove" and word(row, "reason") in ("", "absorbed_mid_turn"):
                self._absorb(*entry)

    def seen(self, text: str) -> None:
        """Drop a queued message that also has its own row, since the row identifies the sender better."""
        if self._absorbed:
            self._seen_after[text] = len(self._absorbed)

    def take_absorbed(self) -> list[tuple[str, Speech]]:
        absorbed, seen_after = self._absorbed, self._seen_after
        self._absorbed, self._seen_after = [], {}
        return [
            (key, speech) for index, (key, speech) in enumerate(absorbed) if index >= seen_after.get(speech.text, 0)
        ]

    def _absorb(self, key: str, text: str) -> None:
        if speech := classify_text(text):
            typed = speech.text not in self.scheduled and not speech.text.startswith(('{"task_id"', "/"))
            self._absorbed.append((key, speech if typed else speech._replace(speaker="automatic")))
