"""A hook's `tool_response`, as the text that the transcript has for the same call. The two then give the same facts."""

from scorekeeper.events.json_values import mapping, word
from scorekeeper.services.adapters.common.content import output_text

_FILE_CHANGES = frozenset({"Write", "Edit", "MultiEdit", "NotebookEdit"})


def result_text(tool: str, response: object) -> str:
    result = mapping(response)
    if tool in _FILE_CHANGES:  # The response repeats the whole file.
        return "File created" if result.get("type") == "create" else ""
    if task_id := word(result, "backgroundTaskId"):
        return f"Command running in background with ID: {task_id}"
    if result.get("status") == "async_launched":
        return "Async agent launched"
    if tool in ("TaskOutput", "BashOutput") and (task := mapping(result.get("task")) or result):
        fields = {
            "task_type": word(task, "task_type"),
            "status": word(task, "status"),
            "exit_code": word(task, "exitCode"),
            "output": "\n" + (word(task, "output") or output_text(task)) + "\n",
        }
        return "\n".join(f"<{name}>{value}</{name}>" for name, value in fields.items() if value)
    return output_text(response)


def without_frame(output: str) -> str:
    """The transcript puts a paragraph of its own before a sub-agent's report, and the hook does not."""
    return output.partition("\n")[2].lstrip() if output.startswith("[Subagent hand-back]") else output
