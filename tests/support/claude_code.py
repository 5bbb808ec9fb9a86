"""Our own copy of the Claude Code client, and a scripted model for it.

As a program, it plays SCRIPT (JSON) for one run of the client, and saves the model's requests in LOG:

    python -m tests.support.claude_code SCRIPT LOG CLIENT [ARGUMENT...]
"""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support import npm
from tests.support.servers import Scripted, anthropic_message, as_stream

VERSION = "2.1.358"


def client():
    builds = npm.installed("@anthropic-ai/claude-code", VERSION).glob("@anthropic-ai/claude-code-*/claude")
    return min(builds, key=lambda path: len(str(path)))


def bare_environment(home):
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "ANTHROPIC_API_KEY": "dummy",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    }


def with_no_network():
    """Where the machine allows a network namespace, the client runs in one that has only loopback."""
    wrapper = ["unshare", "-n" if os.geteuid() == 0 else "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]
    return wrapper if subprocess.run(["env", *wrapper, "true"], capture_output=True).returncode == 0 else []


def skip_first_run_questions(home, folder):
    answers = {
        "hasCompletedOnboarding": True,
        "customApiKeyResponses": {"approved": ["dummy"]},
        "projects": {str(folder): {"hasTrustDialogAccepted": True}},
    }
    (home / ".claude.json").write_text(json.dumps(answers))


def play(script):
    """`script` has the main agent's answers and its sub-agent's, each a list of blocks."""

    def answer(request):
        body = json.loads(request.body)
        last = json.dumps(body["messages"][-1])
        if ("<summary>" in last and "<task-notification>" not in last) or not body.get("tools"):
            return as_stream(anthropic_message("<summary>Some work was done.</summary>"))
        steps = script["sub" if request.headers.get("x-claude-code-agent-id") else "main"]
        return as_stream(anthropic_message(*(steps.pop(0) if steps else ["Done."])))

    return answer


if __name__ == "__main__":
    with Scripted(play(json.loads(sys.argv[1]))) as model:
        done = subprocess.run(sys.argv[3:], env=os.environ | {"ANTHROPIC_BASE_URL": model.url})
    Path(sys.argv[2]).write_text(
        json.dumps(
            [{"sub": "x-claude-code-agent-id" in each.headers, "body": each.body.decode()} for each in model.requests]
        )
    )
    sys.exit(done.returncode)
