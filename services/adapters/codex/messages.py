"""Who is speaking in Codex, and what its own tools are. Its hooks and its rollouts share these."""

import re

from scorekeeper.events.json_values import decoded, mapping, mappings, word
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.adapters.common.speech import Speech

MAIN_AGENT = "codex"
OWN_TOOLS = {
    "request_user_input": "AskUserQuestion", "spawn_agent": "Agent", "wait_agent": "TaskOutput",
    **dict.fromkeys(("send_input", "send_message", "followup_task"), "SendMessage"),
    **dict.fromkeys(("close_agent", "resume_agent", "interrupt_agent"), "TaskUpdate"),
    **dict.fromkeys(("update_plan", "create_goal", "update_goal"), "TodoWrite"),
}  # fmt: skip
"""Claude Code's names for those that change nothing. By their own names, a read-only limit would ask about them."""

_INSTRUCTIONS = re.compile(r"# AGENTS\.md instructions(?: for (.+))?|<user_instructions>")
_INJECTED = re.compile(r"\s*<[a-z_]+[ >]")
_IDE_REQUEST = "## My request for Codex:"


def classify(text: str, *, in_delegate: bool) -> Speech | None:
    """None is for context that the harness adds, which has the user's role too."""
    if found := _INSTRUCTIONS.match(text):
        return Speech("instructions", text[found.end() :], f"{found[1].strip()}/AGENTS.md" if found[1] else "AGENTS.md")
    if not text or _INJECTED.match(text):
        return None
    return Speech("agent" if in_delegate else "human", text.rpartition(_IDE_REQUEST)[2])


def answers(arguments: object, output: object) -> list[Speech]:
    """What the person chose or typed in answer to the asking tool. An answer that is marked secret is left out."""
    given = mapping(mapping(decoded(output)).get("answers"))
    return [
        Speech("human", "\n".join(each.removeprefix("user_note: ") for each in said), question=word(asked, "question"))
        for asked in mappings(mapping(decoded(arguments)).get("questions"))
        if (said := texts(mapping(given.get(word(asked, "id"))).get("answers"))) and not asked.get("isSecret")
    ]
