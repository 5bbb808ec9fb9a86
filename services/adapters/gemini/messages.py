"""Who is speaking in Gemini CLI, and what its tools' results say. Its hooks and its recorded chats share these."""

import re

from scorekeeper.events.json_values import decoded, mapping, mappings, word
from scorekeeper.services.adapters.common.speech import Speech

MAIN_AGENT = "gemini"
OWN_TOOLS = {
    "ask_user": "AskUserQuestion", "invoke_agent": "Agent", "activate_skill": "Skill", "glob": "Glob",
    "enter_plan_mode": "EnterPlanMode", "exit_plan_mode": "ExitPlanMode", "list_directory": "LS",
    "google_web_search": "WebSearch", "web_fetch": "WebFetch",
    **dict.fromkeys(("write_todos", "update_topic", "complete_task"), "TodoWrite"),
    **dict.fromkeys(("tracker_create_task", "tracker_update_task", "tracker_add_dependency"), "TaskUpdate"),
}  # fmt: skip
"""Claude Code's names for those that change nothing. By their own names, a read-only limit would ask about them."""
FROM_HARNESS = "System: "

_CONTEXT = re.compile(
    r"<(session_context|hook_context|loaded_context)>.*?(?:</\1>|\Z)|--- Content from referenced files ---.*", re.DOTALL
)
_AUTOMATIC = re.compile(
    rf"\[?{FROM_HARNESS}|Please continue\.\Z|<state_snapshot>|I ran the following shell command:"
    r"|Here is (?:the user's editor context|a summary of changes in the user's editor context)"
)
_WRAPPER = re.compile(r"\A<untrusted_context>\n|\n</untrusted_context>\Z")
_SHELL_FIELD = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_BACKGROUND = re.compile(r"Command (?:is running in|moved to) background\W+PID: (\d+)")
_CUT_SHORT = ("Command was cancelled", "Command was automatically cancelled")


def classify(text: str, *, in_delegate: bool = False) -> Speech | None:
    """None is for context that the harness adds."""
    if not (text := _CONTEXT.sub("", text).strip()):
        return None
    return Speech("automatic" if _AUTOMATIC.match(text) else "agent" if in_delegate else "human", text)


def answers(arguments: object, output: str) -> list[Speech]:
    """What the person chose or typed in answer to the asking tool."""
    given = mapping(mapping(decoded(output)).get("answers"))
    return [
        Speech("human", said, question=word(asked, "question"))
        for index, asked in enumerate(mappings(mapping(arguments).get("questions")))
        if (said := word(given, str(index)))
    ]


def result(tool: str, text: str) -> tuple[str, bool]:
    """A tool's output without what the harness puts around it, and whether it is that of a failed command."""
    text = _WRAPPER.sub("", text)
    if tool == "write_file":  # The result repeats the file.
        return ("File created" if text.startswith("Successfully created") else text.partition("\n")[0]), False
    if tool != "run_shell_command":
        return text, False
    if started := _BACKGROUND.match(text):
        return f"Command running in background with ID: {started[1]}", False
    lines, fields = text.removeprefix("Output: ").split("\n"), {}
    while len(lines) > 1 and (found := _SHELL_FIELD.fullmatch(lines[-1])):
        fields[found[1]] = "" if found[2] in ("0", "(none)") else found[2]
        lines.pop()
    if status := fields.get("Exit Code"):
        lines.insert(0, f"Exit code {status}")
    return "\n".join(lines), bool(status or fields.get("Signal")) or text.startswith(_CUT_SHORT)
