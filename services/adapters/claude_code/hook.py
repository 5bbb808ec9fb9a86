"""Claude Code's hooks."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

from scorekeeper.events.commitment import Actor
from scorekeeper.events.json_values import Json, label, mapping, mappings, moment, word
from scorekeeper.events.turn import ToolCall
from scorekeeper.services import door
from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.claude_code.results import result_text
from scorekeeper.services.adapters.claude_code.speakers import (
    DELEGATING_TOOLS,
    MAIN_AGENT,
    classify_prompt,
    classify_row,
    human_words,
    is_rejection,
)
from scorekeeper.services.adapters.claude_code.subagents import subagent_metadata, subagent_transcript
from scorekeeper.services.adapters.common.content import output_text, spoken
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.adapters.hooks import typed_commands, wiring
from scorekeeper.services.adapters.hooks.session import Hook, fingerprint

_PUT_TO_THE_HUMAN = ("AskUserQuestion", "ExitPlanMode")
_CALLS_IN_A_TURN = 200
_MAX_UNANSWERED = 32


class ClaudeCodeHook(Hook):
    wiring, main_agent = wiring.CLAUDE_CODE, MAIN_AGENT

    @staticmethod
    def anchor_of(payload: Json, process_cwd: str, environment: Mapping[str, str]) -> str:
        return environment.get("CLAUDE_PROJECT_DIR") or word(payload, "cwd")

    @cached_property
    def _configuration(self) -> Configuration:
        return Configuration(Path(self.anchor), self.environment)

    def lookup(self) -> Lookup:
        return self._configuration.lookup()

    @property
    def is_attended(self) -> bool:
        return self._configuration.is_attended

    @property
    def prompts_a_person(self) -> bool:
        return self._configuration.prompts_a_person(word(self.payload, "permission_mode"))

    def prompt(self) -> Speech | None:
        speech = classify_prompt(word(self.payload, "prompt"), word(self.payload, "source"), self.agent_id)
        return Speech("automatic", speech.text) if speech and self._is_scheduled(speech.text) else speech

    def call(self) -> Json:
        return {
            "name": label(word(self.payload, "tool_name"), "tool"),
            "input": mapping(self.payload.get("tool_input")),
        }

    def before_gate(self, call: Json) -> None:
        # Feedback on a refused plan or call fires no event, and may hold the order for this very call.
        is_awaited = self.state.recall(self.session, "plan") or self.asks.needs_transcript
        if is_awaited or call["name"] in (*_PUT_TO_THE_HUMAN, *DELEGATING_TOOLS):
            self.catch_up()

    def after_gate(self, call: Json, *, is_allowed: bool) -> None:
        if "scorekeeper__" in (name := call["name"]):  # MCP calls name no agent, so the server looks it up here.
            self.state.remember("caller", self.call_id, value=self.actor._asdict())
        if not is_allowed:
            return
        if name in DELEGATING_TOOLS:
            self._spawn(call)
        elif name == "SendMessage":
            self._send_message(call)
        elif name in ("CronCreate", "ScheduleWakeup"):
            self._note_scheduled(word(call["input"], "prompt"))
        elif name == "ExitPlanMode":
            self.state.remember(self.session, "plan", value=True)

    def after_call(self) -> None:
        call, response = self.call(), self.payload.get("tool_response")
        if call["name"] in _PUT_TO_THE_HUMAN:
            self.state.take(self.session, "plan")
            for speech in human_words(call["name"], response):
                self.hear(speech)
                if call["name"] == "ExitPlanMode":  # To approve a plan is also to say "go".
                    self.hear(Speech("human", "Approved.", question="Shall I go ahead?"))
        elif call["name"] not in DELEGATING_TOOLS:
            self._record_call(call | {"output": result_text(call["name"], response)})
        elif mapping(response).get("status") != "async_launched":  # The call was recorded when it began.
            self.hear_result(result_text(call["name"], response))

    def after_failure(self) -> None:
        if (call := self.call())["name"] not in (*_PUT_TO_THE_HUMAN, *DELEGATING_TOOLS):
            self._record_call(call | {"output": word(self.payload, "error"), "failed": True})

    def final_reply(self) -> str | None:
        if self.agent_id and not word(self.payload, "agent_type"):
            return None  # The summariser, during compaction.
        for each in mappings(self.payload.get("session_crons")):
            self._note_scheduled(word(each, "prompt"))
        self.state.take(self.session, "plan")
        return super().final_reply()

    def _record_call(self, call: Json) -> None:
        """What the agent said before the call goes first, or its reports would be checked against later work."""
        self.catch_up()
        self.record(tools=[call])
        self.expect(self.call_id)

    def _spawn(self, call: Json) -> None:
        """The delegate does not exist yet. Its brief waits here until an event of its own names this call."""
        spawned = {
            "parent": self.record_delegating_call(call),
            "brief": door.clean(
                word(call["input"], "prompt"), door.MAX_INPUT_BYTES, self.connection.settings.redaction
            ),
            "by": self.actor.agent,
        }
        self.state.remember(self.session, "spawn", self.call_id, value=spawned)
        self.state.remember(self.session, "spawn", value=spawned | {"brief": ""})
        self.expect(self.call_id)

    def _send_message(self, call: Json) -> None:
        """A further brief to a delegate that already exists."""
        self._spawn(call)
        spawned = self.state.take(self.session, "spawn", self.call_id)
        if agent := self.state.recall(self.session, "agent", word(call["input"], "to", "recipient")):
            self.record(
                agent=agent,
                prompt={"from": "agent", "text": word(call["input"], "message", "content")},
                parent_receipt_id=spawned["parent"],
            )

    def join_parent(self) -> Actor:
        if not self.agent_id or self.state.recall(self.session, "agent", self.agent_id):
            return self.actor
        meta = subagent_metadata(self.transcript)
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
        return Actor(latest["by"] if latest else MAIN_AGENT, self.session)

    def catch_up(self, final_reply: str = "", *, before_prompt: str = "") -> None:
        """That is: replies, calls that no hook saw, and the words of a refusal."""
        rows = [
            row
            for row in self.unread_rows()
            if row.get("type") in ("user", "assistant", "attachment")
            and bool(row.get("isSidechain")) == bool(self.agent_id)
        ]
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
                was_asked |= self.asks.note_result(word(result, "tool_use_id"), _persons_answer(row, result))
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
                    self.notices.append(self.run_command(command).message)
                elif (
                    not self.was_expected(speech.text)
                    and speech.text != before_prompt
                    and not self._is_scheduled(speech.text)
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
            self.state.recall(self.session, self.agent_id, fingerprint(word(each, "id")))
            for each in blocks
            if each.get("type") == "tool_use"
        )
        return moment(rows[0].get("timestamp")) if is_late else None

    def _keep_unanswered(self, asked: dict[str, Json]) -> None:
        """A call that is denied fires no event, and its result may be written after the next one's."""
        waiting = [(call_id, each) for call_id, each in asked.items() if call_id != self.call_id][-_MAX_UNANSWERED:]
        if waiting:
            calls = {
                call_id: ToolCall(name=label(word(each, "name"), "tool"), input=mapping(each.get("input")))
                for call_id, each in waiting
            }
            redaction = self.connection.settings.redaction
            kept = {
                call_id: door.clean_call(each, redaction).model_dump() | {"id": call_id}
                for call_id, each in calls.items()
            }
            self.state.remember(self.session, self.agent_id, "asked", value=kept)

    def _record_reply(self, reply: str, calls: list[Json], time: str | None = None) -> None:
        """A long run of calls is recorded in several turns, and the reply goes with the last."""
        last = max(len(calls) - 1, 0) // _CALLS_IN_A_TURN * _CALLS_IN_A_TURN
        for start in range(0, last, _CALLS_IN_A_TURN):
            self.record(tools=calls[start : start + _CALLS_IN_A_TURN])
        self.record(reply=reply, tools=calls[last:], time=time)

    def _is_scheduled(self, text: str) -> bool:
        return bool(self.state.recall(self.session, "scheduled", fingerprint(text)))

    def _note_scheduled(self, text: str) -> None:
        self.state.remember(self.session, "scheduled", fingerprint(text), value=True)

    @property
    def transcript(self) -> Path:
        main = word(self.payload, "transcript_path")
        return subagent_transcript(main, self.agent_id) if self.agent_id else Path(main)


def _persons_answer(row: Json, result: Json) -> bool | None:
    """None if no person answered. The ask then goes on waiting."""
    if result.get("is_error") and is_rejection(output_text(result.get("content"))):
        return False
    if decision := mapping(row.get("permissionDecision")):
        return decision.get("decision") == "accept" if word(decision, "source").startswith("user") else None
    return None if result.get("is_error") else True  # Older versions do not say who decided.
