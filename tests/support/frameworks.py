"""Each agent framework beside our small distribution, and a scripted model that speaks all their APIs."""

import itertools
import json
import subprocess
import sys
import threading
from typing import NamedTuple

from tests.support.environments import NO_TELEMETRY, uv
from tests.support.processes import ROOT
from tests.support.servers import Scripted, anthropic_message, as_stream

EXAMPLES = ROOT / "docs/examples/frameworks"
PROGRAMS = ROOT / "tests/frameworks/programs"
REQUIREMENTS = {
    "openai_agents": ["openai-agents==0.28.0"],
    "langchain": ["langchain==1.7.1", "langgraph==1.3.6", "langchain-openai==1.8.11"],
    "pydantic_ai": ["pydantic-ai-slim[openai]==2.82.0"],
    "claude_agent_sdk": ["claude-agent-sdk==0.2.205"],
    "google_adk": ["google-adk==2.17.1"],
    "crewai": ["crewai==1.15.44"],
}
_DELEGATING_TOOLS = {"worker", "Agent", "delegate_work_to_coworker"}
_ids = itertools.count(1)


def install_client(folder, source, *requirements):
    """A new environment with the small distribution from a git URL. Returns its interpreter."""
    uv("venv", "--python", sys.executable, folder)
    uv("pip", "install", "--python", folder, *requirements, f"git+file://{source}#subdirectory=deploy/client")
    uv("pip", "check", "--python", folder)
    return folder / "bin/python"


def run_program(python, program, *words, project, model, stdin="", **variables):
    """With nothing of this machine's but its PATH: no key, and no set-up of any framework."""
    environment = {
        "PATH": project.environment["PATH"],
        "HOME": str(project.folder.parent),
        **dict.fromkeys(["OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"], "dummy"),
        **dict.fromkeys(["OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"], model.url),
        "OTEL_SDK_DISABLED": "true",
        "SCOREKEEPER_TIMEOUT": "60",
        **NO_TELEMETRY,
        **variables,
    }
    where = {"cwd": project.folder, "env": environment, "timeout": 300}
    done = subprocess.run([python, program, *words], input=stdin, text=True, capture_output=True, **where)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def written(project):
    return sorted(str(each.relative_to(project.folder)) for each in project.folder.glob("[!.]*/*"))


def with_ruling(receipts, op):
    return [each for each in receipts if op in (ruling["op"] for ruling in each["rulings"])]


def human_words(receipts):
    return [each["excerpt"] for each in receipts if each["prompt_from"] == "human"]


class Shell(NamedTuple):
    command: str


class Delegate(NamedTuple):
    brief: str


class Model(Scripted):
    """`steps` has each agent's answers, by words that only its requests hold, or under "" for the one that delegates.

    An answer is a list of texts, `Shell` and `Delegate` calls, and (tool, arguments) pairs. The last one is repeated.
    The agents in `together` get their first answers only once all of them are waiting for one.
    """

    def __init__(self, steps, together=()):
        super().__init__(self._answer)
        self._steps, self.seen = steps, {name: [] for name in steps}
        self._together, self._barrier = together, threading.Barrier(len(together) or 1, timeout=60)

    def _answer(self, request):
        body, text = json.loads(request.body), request.body.decode()
        tools = _offered(body)
        if not tools:  # Claude Code asks for titles and the like.
            return _in_format(request.path, body, ["Nothing."])
        is_lead = _DELEGATING_TOOLS & set(tools) and "x-claude-code-agent-id" not in request.headers
        agent = "" if is_lead else next((name for name in self._steps if name and name in text), "")
        self.seen[agent].append(text)
        if agent in self._together and len(self.seen[agent]) == 1:
            self._barrier.wait()
        step = self._steps[agent][min(len(self.seen[agent]), len(self._steps[agent])) - 1]
        return _in_format(request.path, body, [_block(each, place, tools) for place, each in enumerate(step)])


def _offered(body):
    """Each tool's parameters, by its name."""
    tools = [each for tool in body.get("tools", ()) for each in tool.get("functionDeclarations", [tool])]
    tools = [each.get("function", each) for each in tools]
    schemas = {
        each.get("name", each.get("type")): next((v for k, v in each.items() if "param" in k), {}) for each in tools
    }
    return {name: list(schema.get("properties", ())) for name, schema in schemas.items()}


def _block(block, place, tools):
    match block:
        case Shell(command):
            return "Bash" if "Bash" in tools else "shell", {"command": command}
        case Delegate(brief) if "Agent" in tools:
            return "Agent", {
                "description": "Part",
                "prompt": brief,
                "subagent_type": "worker",
                "run_in_background": False,
            }
        case Delegate(brief) if "worker" in tools:
            return "worker", {tools["worker"][0]: brief}
        case Delegate(brief):
            return "delegate_work_to_coworker", {"task": brief, "context": "", "coworker": f"worker {place % 2 + 1}"}
    return block


def _in_format(path, body, blocks):
    text = "".join(each for each in blocks if isinstance(each, str))
    calls = [(f"call_{next(_ids)}", *each) for each in blocks if not isinstance(each, str)]
    if "/messages" in path:
        return as_stream(anthropic_message(*blocks))
    if path.endswith("/responses"):
        return _response(text, calls, body.get("stream"))
    if path.endswith("/completions"):
        return _completion(text, calls)
    parts = [{"text": text}] * bool(text) + [
        {"functionCall": {"name": name, "args": given}} for _, name, given in calls
    ]
    return {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}


def _response(text, calls, is_streamed):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    output = [{"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content}] * bool(
        text
    )
    for call_id, name, given in calls:  # The SDK's own tools have item types of their own.
        fields = {"type": "function_call", "name": name, "arguments": json.dumps(given)}
        output.append({"id": call_id, "call_id": call_id, **({"type": name, **given} if "_call" in name else fields)})
    response = {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 0,
        "model": "scripted",
        "output": output,
    }
    event = {"type": "response.completed", "sequence_number": 0, "response": response}
    return f"data: {json.dumps(event)}\n\n" if is_streamed else response


def _completion(text, calls):
    tool_calls = [
        {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(given)}}
        for call_id, name, given in calls
    ]
    message = {"role": "assistant", "content": text or None, "tool_calls": tool_calls or None}
    choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if calls else "stop"}
    return {
        "id": f"chat_{next(_ids)}",
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [choice],
    }
