import asyncio
import inspect
import subprocess
import sys

import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.trace.propagation.tracecontext import TraceContextTextMapPropagator

from scorekeeper.services.client import AsyncClient, BadInput, Client
from tests.support.processes import ROOT
from tests.support.servers import Scripted, anthropic_message
from tests.support.turns import MONGO

PUSH = ("Bash", {"command": "git push"})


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


def test_the_two_clients_have_the_same_methods():
    def methods(kind):
        found = inspect.getmembers(kind, inspect.isfunction)
        return {name: list(inspect.signature(each).parameters.values()) for name, each in found if name[0] != "_"}

    assert methods(AsyncClient) == methods(Client)


def test_what_the_human_says_after_a_handoff_binds_whoever_has_the_conversation_next(project):
    with Client("triage", settings=project.settings()) as triage:
        triage.hear("Don't push.")
        before = triage.last_receipt_id
        billing = triage.hand_off("billing")
        assert not billing.gate(*PUSH).allowed
        billing.hear("Don't commit.")
        for holder in (billing, billing.hand_off("refunds"), billing.hand_off("triage")):
            assert not holder.gate("Bash", {"command": "git commit -m x"}).allowed
        assert triage.another("billing").gate(*PUSH).allowed
    first = next(each for each in project.receipts() if each["agent"] == "billing")
    assert (first["parent_receipt_id"], first["link"]) == (before, "delegation")


def test_a_yes_after_a_handoff_answers_the_new_agents_question(project):
    with Client("triage", settings=project.settings()) as triage:
        triage.hear("Don't push.")
        coder = triage.hand_off("coder")
        coder.record("The fix is in app/v1.2.py. May I push?")
        coder.hear("Yes.")
        assert coder.gate(*PUSH).allowed
        coder.hear("Thanks. Now tidy the docs.")
        assert not coder.gate(*PUSH).allowed


def test_a_stateless_handler_resumes_its_actor(project):
    with Client("chat", settings=project.settings()) as first:
        first.hear("Use PostgreSQL. Don't push.")
        first.record("I'll use MongoDB.")
        assert len(first.findings()) == 1
        saved = first.save()
    with Client(settings=project.settings()) as later:
        assert later.gate(*PUSH).allowed
        resumed = later.resume(saved)
        assert (resumed.findings(), resumed.last_receipt_id) == ([], first.last_receipt_id)
        assert not resumed.gate(*PUSH).allowed
        assert not later.another("chat", session=first.session).gate(*PUSH).allowed
        for wrong in ("", "[]", "{}", saved.replace("sequence", "other")):
            with pytest.raises(BadInput, match="`save`"):
                later.resume(wrong)


def test_turns_carry_the_current_span_or_the_given_trace_context(project):
    given = f"00-{'a' * 32}-{'b' * 16}-01"
    with Client(settings=project.settings()) as client:
        assert client.record("Outside.")["traceparent"] == ""
        with TracerProvider().get_tracer("test").start_as_current_span("request"):
            TraceContextTextMapPropagator().inject(headers := {})
            assert client.record("Inside.")["traceparent"] == headers["traceparent"]
    with Client(settings=project.settings(), traceparent=given) as client:
        assert client.delegate("helper", "Help.").record("Done.")["traceparent"] == given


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
