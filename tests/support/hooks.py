"""A Claude Code session made of written payloads, with the hooks running in this process."""

import json
from itertools import count

from scorekeeper.services.adapters.hooks.projects import Projects

_call_ids = (f"call-{number}" for number in count())


class HookSession:
    def __init__(self, project, name="s1", folder="", **variables):
        self.project, self.name, self.cwd = project, name, project.folder / folder
        self.transcript = project.folder.parent / f"{name}.jsonl"
        self._environment = project.settings(CLAUDE_PROJECT_DIR=self.cwd, **variables).environment

    def fire(self, event, **fields):
        payload = {"session_id": self.name, "transcript_path": str(self.transcript), "permission_mode": "default"}
        hooks = Projects(self._environment)
        try:
            self.last = json.loads(hooks.answer(event, str(self.cwd), json.dumps(payload | fields).encode()) or "{}")
        finally:
            hooks.close()
        return self.last

    def prompt(self, text="Carry on.", **fields):
        return self.fire("user-prompt-submit", prompt=text, **fields)

    def tries(self, tool, **fields):
        """The permission decision, or "allow" for none."""
        tool = {"name": "Bash", "input": {"command": tool}} if isinstance(tool, str) else tool
        self.call = {"tool_name": tool["name"], "tool_input": tool["input"], "tool_use_id": next(_call_ids)}
        answer = self.fire("pre-tool-use", **self.call | fields)
        return answer.get("hookSpecificOutput", {}).get("permissionDecision", "allow")

    def ran(self):
        return self.fire("post-tool-use", **self.call)

    def result(self, output, *typed, failed=True, **row):
        """Write the last call's result into the transcript."""
        block = {"type": "tool_result", "tool_use_id": self.call["tool_use_id"], "content": output, "is_error": failed}
        content = [block, *({"type": "text", "text": each} for each in typed)]
        with self.transcript.open("a") as file:
            file.write(json.dumps({"type": "user", "message": {"content": content}, **row}) + "\n")

    def writes(self, name, content):
        """The agent writes a file."""
        assert self.tries(write(self.project.folder / name, content)) == "allow"
        self.project.write(name, content)
        self.ran()


def write(path, content=""):
    return {"name": "Write", "input": {"file_path": str(path), "content": content}}


class Session:
    """Like HookSession, but each hook is a process of its own."""

    def __init__(self, project, **variables):
        self.project, self.variables = project, variables
        self.transcript = project.write("transcripts/s1.jsonl", "")

    def fire(self, event, **fields):
        payload = {
            "session_id": "s1",
            "cwd": str(self.project.folder),
            "transcript_path": str(self.transcript),
            **fields,
        }
        return json.loads(self.project.run("hook", event, stdin=json.dumps(payload), **self.variables).stdout or "{}")

    def prompt(self, text):
        return self.fire("user-prompt-submit", prompt=text)

    def denies(self, tool, **fields):
        tool = {"name": "Bash", "input": {"command": tool}} if isinstance(tool, str) else tool
        answer = self.fire("pre-tool-use", tool_name=tool["name"], tool_input=tool["input"], **fields)
        return answer.get("hookSpecificOutput", {}).get("permissionDecision") == "deny"

    def append(self, kind, content, **fields):
        with self.transcript.open("a") as file:
            file.write(json.dumps({"type": kind, "message": {"content": content}, **fields}) + "\n")
