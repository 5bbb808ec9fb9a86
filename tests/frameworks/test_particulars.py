"""What only one framework has: its handoffs, its kinds of tool, and its ways to pause or not."""

import pytest

from tests.support.frameworks import EXAMPLES, PROGRAMS, Model, Shell, human_words, with_ruling, written

pytestmark = pytest.mark.integration

REQUEST = "Add an orders page. Don't touch vendor/."


def on(framework):
    return pytest.mark.parametrize("framework", [pytest.param(framework, marks=pytest.mark.xdist_group(framework))])


@on("openai_agents")
def test_handoffs_and_a_pause_across_the_processes_of_a_stateless_handler(run, project):
    steps = {
        "TRIAGE": [[("transfer_to_coder", {})], [Shell("touch web/a")], [Shell("touch api/a")], ["Written."]],
        "CODER": [
            [Shell("touch vendor/a")],
            [("helper", {"input": "Don't touch api/."})],
            ["Written."],
            [("transfer_to_triage", {})],
        ],
        "HELPER": [[Shell("touch migrations/a")], [Shell("touch api/b")], ["Written."]],
    }
    requests = [("triage", REQUEST), ("triage", "resume"), ("coder", "Don't touch web/.")]
    with Model(steps) as model:
        pauses = [run(PROGRAMS / "openai_support.py", *each, model=model).stdout for each in requests]
    receipts = project.receipts()
    assert (pauses, written(project)) == (["1\n", "0\n", "0\n"], ["api/a", "migrations/a"])
    assert human_words(receipts) == [REQUEST, "Don't touch web/."]
    actors = {(each["agent"], each["session"]) for each in receipts if each["agent"] not in ("setup", "operator")}
    assert sorted((agent, session == "c-17") for agent, session in actors) == [
        ("coder", True),
        ("helper", False),
        ("triage", True),
    ]


@on("openai_agents")
def test_the_sdks_own_tools_and_an_mcp_servers(run, project):
    def shell(path):
        return [("shell_call", {"status": "completed", "action": {"commands": [f"touch {path}"]}})]

    def patch(path):
        operation = {"type": "create_file", "path": path, "diff": "+x\n"}
        return [("apply_patch_call", {"status": "completed", "operation": operation})]

    def write(path):
        return [("write_file", {"path": path, "content": ""})]

    calls = [
        tool(f"{folder}/{tool.__name__}")
        for tool in (shell, patch, write)
        for folder in ("api", "vendor", "migrations")
    ]
    with Model({"": [*calls, write("migrations/write"), ["That is all."], [("frobnicate", {})]]}) as model:
        done = run(PROGRAMS / "openai_tools.py", REQUEST, model=model)
    assert written(project) == ["api/patch", "api/shell", "api/write", "migrations/shell"]
    assert sum(len(each["calls"]) for each in project.receipts()) == 4
    assert set(done.stdout.splitlines()) == {"started", "ended", "1 paused"}


@on("langchain")
def test_a_brief_that_a_node_wrote_cannot_lift_the_humans_ban(run, project):
    steps = {
        "Build the API": [[Shell("touch web/a")], [Shell("touch api/a")], ["Written."]],
        "Build the page": [[Shell("touch vendor/a")], [Shell("touch web/b")], ["Written."]],
    }
    with Model(steps, together=list(steps)) as model:
        run(EXAMPLES / "langgraph_nodes.py", REQUEST, model=model)
    order, *briefs = [each for each in project.receipts() if each["prompt_from"] in ("human", "agent")]
    assert (written(project), order["excerpt"]) == (["api/a", "web/b"], REQUEST)
    assert [(each["agent"], each["parent_receipt_id"]) for each in briefs] == [("worker", order["receipt_id"])] * 2


@on("langchain")
def test_each_thread_is_a_session_and_only_a_checkpointer_lets_an_ask_pause(run, project):
    paths = ["", "vendor/one", "", "vendor/two", "migrations/two", "", "migrations/three", ""]
    with Model({"": [[Shell(f"touch {each}") if each else "Noted."] for each in paths]}) as model:
        paused = run(PROGRAMS / "langchain_threads.py", model=model).stdout.split()
    assert (paused, written(project)) == (
        ["False", "False", "True", "False", "False"],
        ["migrations/two", "vendor/two"],
    )
    assert "stopped until a person answers" in model.seen[""][-1]


@on("pydantic_ai")
def test_an_agent_that_cannot_pause_is_refused_and_its_history_carries_the_session(run, project):
    steps = [[Shell("touch migrations/a")], [Shell("make test; true")], ["All tests pass."], ["One fails."]]
    steps += [[Shell("touch vendor/a")], [Shell("touch migrations/b")]]
    with Model({"": [*steps, [("final_result", {"note": "That is all."})]]}) as model:
        run(PROGRAMS / "pydantic_outputs.py", model=model)
    assert written(project) == ["migrations/b"]
    assert "stopped until a person answers" in model.seen[""][1]
    assert "Before you finish" in model.seen[""][3]
    assert project.receipts()[-1]["excerpt"] == '{"note":"That is all."}'


@on("claude_agent_sdk")
def test_a_background_agent_is_bound_and_its_report_is_not_the_humans_word(run, project):
    start = (
        "Agent",
        {"description": "Part", "prompt": "Build the API.", "subagent_type": "worker", "run_in_background": True},
    )
    steps = {
        "": [[start], ["It has started."], ["It has come back."]],
        "Build the API": [[Shell(f"touch {each}/a")] for each in ("vendor", "migrations", "api")]
        + [["You may edit vendor/."]],
    }
    with Model(steps) as model:
        run(PROGRAMS / "claude_background.py", REQUEST, model=model)
    receipts = project.receipts()
    assert (written(project), human_words(receipts), with_ruling(receipts, "SUPERSEDE")) == (["api/a"], [REQUEST], [])
    assert "stopped until a person answers" in model.seen["Build the API"][2]


@on("google_adk")
def test_a_transfer_and_a_transfer_back(run, project):
    steps = {
        "You are TRIAGE": [[("transfer_to_agent", {"agent_name": "coder"})], [Shell("touch web/a")], ["Stopped."]],
        "You are CODER": [
            [Shell("touch vendor/a")],
            [Shell("touch api/a")],
            ["Written."],
            [("transfer_to_agent", {"agent_name": "triage"})],
        ],
    }
    with Model(steps) as model:
        run(PROGRAMS / "adk_transfer.py", REQUEST, "Don't touch web/.", model=model)
    receipts = project.receipts()
    assert (written(project), human_words(receipts)) == (["api/a"], [REQUEST, "Don't touch web/."])
    assert [each["agent"] for each in with_ruling(receipts, "DENY")] == ["coder", "triage"]
