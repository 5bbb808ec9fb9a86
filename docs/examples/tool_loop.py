"""A tool loop on the `anthropic` SDK, with every call put to the gate first.

python tool_loop.py "Use PostgreSQL as the database. Write app/feed.py."
"""

import sys
from pathlib import Path

import anthropic

from scorekeeper.services.client import Client

TEXT = {"type": "string"}
WRITE = {
    "name": "Write",
    "description": "Write a file in the project.",
    "input_schema": {"type": "object", "properties": {"file_path": TEXT, "content": TEXT}},
}


def write(file_path: str, content: str) -> str:
    path = Path(file_path).resolve()
    if not path.is_relative_to(Path.cwd()):
        return "That is outside the project."
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content)
    return "Written."


def main(prompt: str) -> None:
    model, messages = anthropic.Anthropic(), [{"role": "user", "content": prompt}]
    with Client("coder") as board:
        board.hear(prompt)
        while True:
            system = f"You are a coding agent.\n\n{board.digest()}"
            answer = model.messages.create(
                model="claude-sonnet-5-6", max_tokens=4000, system=system, tools=[WRITE], messages=messages
            )
            messages.append({"role": "assistant", "content": answer.content})
            reply = "".join(block.text for block in answer.content if block.type == "text")
            calls = [block for block in answer.content if block.type == "tool_use"]
            if not calls:
                if not (objection := board.finish(reply)):
                    return print(reply)
                messages.append({"role": "user", "content": objection})
                continue
            board.record(reply)
            results = []
            for call in calls:
                verdict = board.gate(call.name, call.input)
                output, failed = write(**call.input) if verdict.allowed else verdict.reason, not verdict.allowed
                results.append({"type": "tool_result", "tool_use_id": call.id, "content": output, "is_error": failed})
                board.record(tools=[{"name": call.name, "input": call.input, "output": output, "failed": failed}])
            messages.append({"role": "user", "content": results})


if __name__ == "__main__":
    main(sys.argv[1])
