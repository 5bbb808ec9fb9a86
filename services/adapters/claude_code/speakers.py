"""Who is really speaking. Most of what has the user's role in Claude Code was not typed by a person.

The hooks use this too, so it imports nothing slow.
"""

import re

from scorekeeper.events.json_values import Json, mapping, mappings, string, word
from scorekeeper.services.adapters.common.content import texts
from scorekeeper.services.adapters.common.speech import Speech

MAIN_AGENT = "claude"
DELEGATING_TOOLS = frozenset({"Agent", "Task"})
MODES_THAT_PROMPT = frozenset({"default", "acceptEdits", "plan"})
"""In the other permission modes, nobody is shown a hook's "ask"."""

_CONTEXT_TAGS = "system-reminder|ide_opened_file|ide_selection|ide_diagnostics|system_instruction"
_CONTEXT = re.compile(rf"<({_CONTEXT_TAGS})>.*?(?:</\1>|\Z)", re.DOTALL)
_ECHO = re.compile(
    r"<(?:local-command-\w+|bash-(?:input|stdout|stderr))>|\[Request interrupted|\[Image[: ][^\]]*\]\Z"
    r"|Caveat: The messages below|Unknown (?:slash command|skill):"
)
_AUTOMATIC = re.compile(
    r"<(?:task-notification|bash-notification|agent-notification|[\w-]+-hook|scheduled-task|tick)\b"
    r"|This session is being continued from a previous|Stop hook feedback:|Base directory for this skill:"
    # A message that the harness relays is wrapped in a tag that names its sender, perhaps after a line of introduction.
    r"|(?:[^\n]{0,200}:\n+)?<(?:channel\b|[\w-]+ [^>\n]{0,200}?(?<![\w-])(?:source|from|sender)=)"
)
_FROM_AGENT = re.compile(r"<(?:teammate-message|agent-message|cross-session-message)\b|The coordinator sent a message")
_FEEDBACK = re.compile(
    r"The user doesn't want to proceed with this tool use\..{0,300}?"
    r"(?:the user said|reason for the rejection):\s*(.+?)(?:\n\nNote: The user's next message.*)?\Z",
    re.DOTALL,
)
_REJECTION = re.compile(
    r"The user doesn't want to proceed with this tool use\."
    r"|Permission for this tool use was denied\..{0,200}?[Tt]he user (?:declined|said)"  # In a sub-agent.
)
_ANSWER = re.compile(r'"([^"]+)"="([^"]*)"')
_RESPONDED, _ONLY_NOTES = "The user responded: ", "(notes only)"
_HUMAN_SOURCES = frozenset({"", "user", "sdk"})
_AGENT_ORIGINS = frozenset({"coordinator", "peer", "teammate"})
_FEWEST_WORDS_IN_AN_ORDER = 3


def agent_name(agent_id: str = "", agent_type: str = "") -> str:
    return f"{agent_type or 'agent'}-{agent_id[-8:]}" if agent_id else MAIN_AGENT


def classify_text(text: str) -> Speech | None:
    """Judge a prompt by its words alone. None is for an echo with no speaker."""
    text = _CONTEXT.sub("", text).strip()
    if not text or _ECHO.match(text):
        return None
    if text.startswith(("<command-name>", "<command-message>")):
        return _slash_command(text)
    return Speech("agent" if _FROM_AGENT.match(text) else "automatic" if _AUTOMATIC.match(text) else "human", text)


def classify_prompt(text: str, source: str, agent_id: str) -> Speech | None:
    """For UserPromptSubmit. Newer versions name its `source`, and one that we do not know is not a person."""
    speech = classify_text(text)
    is_machine_sent = agent_id or source not in _HUMAN_SOURCES
    return speech._replace(speaker="automatic") if speech and speech.speaker == "human" and is_machine_sent else speech


def classify_row(row: Json) -> list[Speech]:
    """What a `user` or `attachment` row of a transcript says to the agent, tool results apart."""
    if attachment := mapping(row.get("attachment")):
        if attachment.get("type") == "queued_command":
            return _prompt({**row, **attachment}, attachment.get("prompt"))
        return _instruction_files(attachment)
    return _prompt(row, mapping(row.get("message")).get("content")) if row.get("type") == "user" else []


def human_words(tool_name: str, response: object, feedback: str = "") -> list[Speech]:
    """What a person said through a tool: answers, an approved plan, or why they refused the call.

    `response` is a hook's `tool_response` or a row's `toolUseResult`, and `feedback` a row's `userFeedback`.
    """
    result = mapping(response)
    if tool_name == "AskUserQuestion" and (answers := [each for each in _answers(response) if each[1]]):
        return [Speech("human", answer, question=question) for question, answer in answers]
    if tool_name == "ExitPlanMode" and word(result, "plan") and not result.get("isAgent"):
        return [Speech("human", word(result, "plan"))]
    refusal = _FEEDBACK.match(string(response).removeprefix("Error: "))
    feedback = feedback or (refusal[1] if refusal else "")
    return [Speech("human", feedback.strip())] if feedback.strip() else []


def is_rejection(output: str) -> bool:
    """Whether a failed call's result says that the person turned it down in the permission prompt."""
    return bool(_REJECTION.match(output.removeprefix("Error: ")))


def _prompt(row: Json, content: object) -> list[Speech]:
    parts = [speech for text in texts(content) if (speech := classify_text(text))]
    if not parts:
        return []
    said = parts[0]._replace(text="\n".join(part.text for part in parts if part.speaker == parts[0].speaker))
    origin = word(mapping(row.get("origin")), "kind")
    if origin in _AGENT_ORIGINS:
        return [said._replace(speaker="agent")]
    if origin not in ("", "human") or _is_harness_row(row):
        return [said._replace(speaker="automatic")]
    in_delegate = row.get("isSidechain") or row.get("parent_tool_use_id")
    return [said._replace(speaker="agent") if in_delegate and said.speaker == "human" and not origin else said]


def _is_harness_row(row: Json) -> bool:
    return (
        any(row.get(flag) for flag in ("isMeta", "isCompactSummary", "isSynthetic", "scheduledTaskId", "wakeupSource"))
        or row.get("promptSource") == "system"
        or word(row, "commandMode") not in ("", "prompt")
    )


def _slash_command(text: str) -> Speech | None:
    """A sentence given to a command is the person's. The client's own commands lead with their name."""
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    if text.startswith("<command-message>") and len(arguments.split()) >= _FEWEST_WORDS_IN_AN_ORDER:
        return Speech("human", arguments.strip())
    return None


def _instruction_files(attachment: Json) -> list[Speech]:
    holder = {"nested_memory": "content", "instructions": "files"}.get(word(attachment, "type"), "")
    return [
        Speech("instructions", word(file, "content"), source=word(file, "path"))
        for file in mappings(attachment.get(holder))
        if word(file, "type") not in ("AutoMem", "TeamMem")  # The agent writes those itself.
    ]


def _answers(response: object) -> list[tuple[str, str]]:
    if isinstance(response, str):
        if response.startswith(_RESPONDED):
            return [("", response.removeprefix(_RESPONDED))]
        answered = response.startswith(("User has answered your", "Your questions have been", "The user answered: "))
        return _ANSWER.findall(response) if answered else []
    result = mapping(response)
    chosen, notes = mapping(result.get("answers")), mapping(result.get("annotations"))
    found = []
    for question in chosen | notes:
        choice = ", ".join(texts(chosen.get(question))).removesuffix(_ONLY_NOTES)
        found.append((question, "\n".join(filter(None, (choice, word(mapping(notes.get(question)), "notes"))))))
    return [*found, ("", word(result, "response"))]  # The last is typed in place of answering the questions.
