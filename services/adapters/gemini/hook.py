"""Gemini CLI's hooks. They name no agent, so a sub-agent's calls count as the main agent's."""

from collections.abc import Mapping
from pathlib import Path

from scorekeeper.events import ids
from scorekeeper.events.json_values import Json, label, mapping, word
from scorekeeper.services.adapters.common.content import output_text, spoken
from scorekeeper.services.adapters.common.instruction_files import Lookup
from scorekeeper.services.adapters.common.speech import Speech
from scorekeeper.services.adapters.gemini import configuration, messages
from scorekeeper.services.adapters.hooks import wiring
from scorekeeper.services.adapters.hooks.session import Hook, translated
from scorekeeper.services.config.home import project_root


class GeminiHook(Hook):
    wiring, main_agent = wiring.GEMINI, messages.MAIN_AGENT

    @staticmethod
    def anchor_of(payload: Json, process_cwd: str, environment: Mapping[str, str]) -> str:
        return environment.get("GEMINI_PROJECT_DIR") or word(payload, "cwd")

    def lookup(self) -> Lookup:
        return configuration.lookup(Path(project_root(self.anchor)), self.environment)

    def prompt(self) -> Speech | None:
        return messages.classify(word(self.payload, "prompt"))

    def call(self) -> Json:
        name = label(word(self.payload, "tool_name"), "tool")
        return translated(messages.OWN_TOOLS.get(name, name), self.payload.get("tool_input"))

    def after_call(self) -> None:
        call, response = self.call(), mapping(self.payload.get("tool_response"))
        output, failed = messages.result(word(self.payload, "tool_name"), output_text(response.get("llmContent")))
        self.catch_up()
        if call["name"] == "AskUserQuestion":
            for speech in messages.answers(call["input"], output):
                self.hear(speech)
        else:
            self.record(tools=[call | {"output": output, "failed": failed or bool(response.get("error"))}])

    def final_reply(self) -> str:
        return word(self.payload, "prompt_response")

    def catch_up(self, final_reply: str = "", *, before_prompt: str = "") -> None:
        """The final reply joins all that was said since the prompt, so it is used only if the transcript shows none."""
        for row in self.unread_rows():
            # A message is written again as each of its calls moves on.
            if row.get("type") == "gemini" and not row.get("toolCalls") and (text := spoken(row.get("content"))):
                self.record(reply=text, turn_id=ids.turn_key(self.session, word(row, "id")))
                self.state.remember(self.session, "shows replies", value=True)
        if final_reply and not self.state.recall(self.session, "shows replies"):
            self.record(reply=final_reply)

    def decision(self, decision: str, reason: str) -> Json:
        return {"decision": decision, "reason": reason}

    def context(self, event: str, text: str) -> Json:
        """It takes none before a call, so there a warning reaches only the user."""
        return {} if event == "pre-tool-use" else super().context(event, text)

    def send_back(self, reason: str) -> Json:
        """The reason comes back as a prompt, and must not pass for the human's."""
        return self.decision("deny", messages.FROM_HARNESS + reason)
