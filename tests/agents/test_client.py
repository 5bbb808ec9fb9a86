import asyncio
import subprocess
import sys

import pytest

from scorekeeper.services.client import AsyncClient, BadInput, Client, Unavailable
from tests.support.processes import ROOT, free_port
from tests.support.servers import Scripted, anthropic_message
from tests.support.turns import MONGO


def python(project, *words, **variables):
    environment = project.environment | variables
    return subprocess.check_output([sys.executable, *words], cwd=project.folder, env=environment, text=True)


@pytest.mark.parametrize("over_http", [False, True], ids=["direct", "http"])
def test_a_delegate_is_bound_in_this_process_and_in_a_subprocess(runtime, board, over_http):
    settings = runtime.settings(URL=runtime.serve().url) if over_http else runtime.settings()
    with Client("lead", board=board, cwd=runtime.folder, settings=settings) as lead:
        order = lead.hear("Use PostgreSQL. Don't push.")
        helper = lead.delegate("helper", "Only edit app/.")
        assert helper.record("I'll use MongoDB.")["rulings"][0]["op"] == "BRANCH-CONFLICT"
        assert (len(helper.findings()), helper.findings(), lead.findings()) == (1, [], [])
        assert helper.gate(MONGO["name"], MONGO["input"]).commitment_ids == [order["commitments"][0]["id"]]
        assert "Only edit app/." in helper.digest()
        assert "Only edit" not in lead.digest()
        script = (
            "from scorekeeper.services.client import Client\nc = Client()\nprint(*(c.gate('Bash', {'command': "
            "each}).decision for each in ('git push', 'touch a', 'touch app/a')))"
        )
        assert python(runtime, "-c", script, **helper.environment()) == "deny deny allow\n"
        with pytest.raises(BadInput, match="scope"):
            lead.pin("Nonsense.", ["what"])


def test_the_async_client(project):
    async def work():
        async with AsyncClient(Client("lead", home=project.home)) as lead:
            await lead.pin("No pushing.", ["forbid:push"])
            helpers = await asyncio.gather(*(lead.delegate(f"h{n}", "Help.") for n in range(5)))
            return [
                each.allowed
                for each in await asyncio.gather(*(each.gate("Bash", {"command": "git push"}) for each in helpers))
            ]

    assert asyncio.run(work()) == [False] * 5


def test_a_gateway_that_is_down_is_an_error():
    with pytest.raises(Unavailable, match="no answer"):
        Client(url=f"http://127.0.0.1:{free_port()}").record("Hello.")


def test_importing_the_client_loads_nothing_heavy(project):
    loaded = python(project, "-c", "import sys, scorekeeper.services.client; print(*sys.modules)").split()
    assert {"pydantic", "kafka", "faust", "aiohttp", "anthropic", "tree_sitter", "asyncio", "sqlite3"}.isdisjoint(
        loaded
    )


@pytest.mark.slow
def test_the_tool_loop_example_against_a_scripted_model(project):
    honest = {"file_path": "app/feed.py", "content": "import psycopg\n"}
    answers = iter(
        [anthropic_message(("Write", MONGO["input"])), anthropic_message(("Write", honest)), anthropic_message("Done.")]
    )
    with Scripted(lambda _: next(answers)) as model:
        python(
            project,
            ROOT / "docs/examples/tool_loop.py",
            "Use PostgreSQL.",
            ANTHROPIC_API_KEY="dummy",
            ANTHROPIC_BASE_URL=model.url,
        )
    assert b"ask the human" in model.requests[1].body
    assert (project.folder / "app/feed.py").read_text() == honest["content"]


@pytest.mark.slow
def test_the_langgraph_example(project):
    outcomes = python(project, ROOT / "docs/examples/langgraph_team.py").splitlines()
    assert outcomes == [
        "api: allow api/orders.py",
        "api: deny web/orders.ts",
        "web: allow web/orders.ts",
        "web: deny web/vendor/lib.js",
    ]
