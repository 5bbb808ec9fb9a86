"""A Claude Code session, as the hook processes see it."""

import json


class Session:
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
