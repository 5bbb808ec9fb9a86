"""A Claude Code session made of written payloads."""

import json
from contextlib import closing
from itertools import count

from scorekeeper.services.adapters.hooks.projects import Projects

_call_ids = (f"call-{number}" for number in count())


class Session:
    """Each hook is a process of its own, as under Claude Code."""

    def __init__(self, project, name="s1", folder="", **variables):
        self.project, self.name, self.cwd, self.variables = project, name, project.folder / folder, variables
        self.transcript = project.write(f"../transcripts/{name}.jsonl", "").resolve()

    def fire(self, event, **fields):
        payload = {"session_id": self.name, "cwd": str(self.cwd), "transcript_path": str(self.transcript)}
        self.last = json.loads(self._answer(event, json.dumps(payload | fields)) or "{}")
        return self.last

    def _answer(self, event, payload):
        return self.project.run("hook", event, stdin=payload, **self.variables).stdout

    def prompt(self, text="Carry on.", **fields):
        return self.fire("user-prompt-submit", prompt=text, **fields)

    def tries(self, tool, **fields):
        """The permission decision, or "allow" for none."""
        tool = {"name": "Bash", "input": {"command": tool}} if isinstance(tool, str) else tool
        self.call = {"tool_name": tool["name"], "tool_input": tool["input"], "tool_use_id": next(_call_ids)}
        answer = self.fire("pre-tool-use", **self.call | {"permission_mode": "default"} | fields)
        return answer.get("hookSpecificOutput", {}).get("permissionDecision", "allow")

    def denies(self, tool, **fields):
        """With no permission mode named, an ask is denied too."""
        return self.tries(tool, **{"permission_mode": ""} | fields) == "deny"

    def ran(self):
        return self.fire("post-tool-use", **self.call)

    def result(self, output, *typed, failed=True, **row):
        """Write the last call's result into the transcript."""
        block = {"type": "tool_result", "tool_use_id": self.call["tool_use_id"], "content": output, "is_error": failed}
        self.append("user", [block, *({"type": "text", "text": each} for each in typed)], **row)

    def append(self, kind, content, **fields):
        with self.transcript.open("a") as file:
            file.write(json.dumps({"type": kind, "message": {"content": content}, **fields}) + "\n")

    def writes(self, name, content):
        """The agent writes a file."""
        assert self.tries(write(self.project.folder / name, content)) == "allow"
        self.project.write(name, content)
        self.ran()


class HookSession(Session):
    """The hooks run in this process, which is quicker."""

    def _answer(self, event, payload):
        with closing(
            Projects(self.project.settings(CLAUDE_PROJECT_DIR=self.cwd, **self.variables).environment)
        ) as hooks:
            return hooks.answer(event, str(self.cwd), payload.encode())


def write(path, content=""):
    return {"name": "Write", "input": {"file_path": str(path), "content": content}}
