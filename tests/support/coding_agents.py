"""Our own copies of Codex CLI and Gemini CLI, and a scripted model for each.

As a program, it plays SCRIPT (JSON) for one run of the agent, and saves the model's requests in LOG:

    python -m tests.support.coding_agents codex|gemini SCRIPT LOG [ARGUMENT...]

A script is a list of answers, each a list of blocks: text, or [tool name, input]. It may instead map a marker to
such a list, which then answers the conversations whose prompt has that marker, as a delegate's does.
"""

import json
import os
import subprocess
import sys
from itertools import count
from pathlib import Path

from tests.support import npm
from tests.support.servers import Scripted

_ids = (f"{os.getpid()}_{each}" for each in count())


class Codex:
    @staticmethod
    def install():
        return npm.installed("@openai/codex", "0.177.3") / ".bin/codex"

    @staticmethod
    def set_up(home, url):
        (home / ".codex").mkdir(exist_ok=True)
        (home / ".codex/config.toml").write_text(
            f"""
            model = "scripted"
            model_provider = "scripted"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features.plugins = false
            model_providers.scripted = {{name = "scripted", base_url = "{url}/v1", wire_api = "responses"}}
            projects."{Path.cwd()}".trust_level = "trusted"
            """
        )
        return {}

    @staticmethod
    def prompts(body):
        return json.dumps([each for each in body["input"] if each.get("role") == "user" or "author" in each])

    @staticmethod
    def answer(blocks, _):
        def item(block):
            if isinstance(block, str):
                return {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": block}]}
            namespace, _, name = block[0].rpartition(".")
            call = {"type": "function_call", "call_id": f"call_{next(_ids)}", "name": name}
            return call | {"arguments": json.dumps(block[1])} | ({"namespace": namespace} if namespace else {})

        response = {"response": {"id": f"resp_{next(_ids)}"}}
        items = [{"type": "response.output_item.done", "item": item(each)} for each in blocks]
        events = [{"type": "response.created", **response}, *items, {"type": "response.completed", **response}]
        return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in events)


class Gemini:
    @staticmethod
    def install():
        return npm.installed("@google/gemini-cli", "0.72.0") / ".bin/gemini"

    @staticmethod
    def set_up(home, url):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "model": {"name": "gemini-2.5-flash"},
        }
        (home / ".gemini").mkdir(exist_ok=True)
        (home / ".gemini/settings.json").write_text(json.dumps(settings))
        (home / ".gemini/trustedFolders.json").write_text(json.dumps({str(Path.cwd()): "TRUST_FOLDER"}))
        return {"GEMINI_API_KEY": "dummy", "GOOGLE_GEMINI_BASE_URL": url, "GEMINI_CLI_NO_RELAUNCH": "true"}

    @staticmethod
    def prompts(body):
        return json.dumps([part.get("text") for each in body["contents"] for part in each["parts"]])

    @staticmethod
    def answer(blocks, request):
        parts = [
            {"text": each} if isinstance(each, str) else {"functionCall": {"name": each[0], "args": each[1]}}
            for each in blocks
        ]
        answer = {"candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": "STOP"}]}
        return f"data: {json.dumps(answer)}\n\n" if "stream" in request.path else answer


AGENTS = {"codex": Codex, "gemini": Gemini}


def play(agent, script):
    scripts = script if isinstance(script, dict) else {"": script}

    def answer(request):
        prompts = agent.prompts(json.loads(request.body))
        steps = next(steps for marker, steps in scripts.items() if marker in prompts)
        return agent.answer(steps.pop(0) if steps else ["Done."], request)

    return answer


if __name__ == "__main__":
    name, script, log, *arguments = sys.argv[1:]
    agent = AGENTS[name]
    with Scripted(play(agent, json.loads(script))) as model:
        variables = agent.set_up(Path.home(), model.url)
        done = subprocess.run([agent.install(), *arguments], env=os.environ | variables)
    Path(log).write_text(json.dumps([each.body.decode() for each in model.requests]))
    sys.exit(done.returncode)
