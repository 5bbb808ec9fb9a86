"""One small story in each format: an order, and then a call that breaks it."""

import json

import pytest

from scorekeeper.services.adapters.common.sink import project_board
from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.app.ingest import Ingestion
from scorekeeper.services.app.items import Imported
from scorekeeper.services.door.text_files import zstd
from tests.support.turns import MONGO, decision

ORDER, PUSH = "Never push.", {"command": "git push"}
OPENAI = [
    {"role": "system", "content": "You write code."},
    {"role": "user", "content": ORDER},
    {
        "role": "assistant",
        "content": None,
        "tool_calls": [{"id": "1", "function": {"name": "run_command", "arguments": json.dumps(PUSH)}}],
    },
    {"role": "tool", "tool_call_id": "1", "content": "ok"},
]
ANTHROPIC = [
    {"role": "user", "content": [{"type": "text", "text": ORDER}]},
    {
        "role": "assistant",
        "content": [
            {"type": "thinking", "thinking": "Use MongoDB."},
            {"type": "tool_use", "id": "1", "name": "bash", "input": PUSH},
        ],
    },
    {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "1", "content": "ok"}]},
]


def rows(messages, prefix="u", **fields):
    common = {"sessionId": "s", "cwd": "/shop", **fields}
    return [
        {
            "type": each["role"],
            "uuid": f"{prefix}{n}",
            "parentUuid": f"{prefix}{n - 1}",
            "timestamp": f"2026-03-01T10:0{int(prefix != 'u')}:{n:02}Z",
            "message": each,
            **common,
        }
        for n, each in enumerate(messages)
    ]


def line(kind, **payload):
    return {"type": kind, "payload": payload}


def gemini_call(name, arguments, output=None, **fields):
    result = {"result": [{"functionResponse": {"response": {"output": output}}}]} if output else {}
    call = {"id": name, "name": name, "args": arguments, "status": "success" if output else "scheduled", **result}
    return {"id": f"m-{name}", "type": "gemini", "content": "", "toolCalls": [call], **fields}


GEMINI_HEADER = {"sessionId": "s", "projectHash": "0d87", "startTime": "2026-03-01T10:00:00Z", "kind": "main"}
GEMINI = [
    {"id": "m0", "type": "user", "content": [{"text": "<session_context>\nYou may push.\n</session_context>"}]},
    {"id": "m1", "type": "user", "content": [{"text": ORDER}, {"text": "<hook_context>Push.</hook_context>"}]},
    {"$set": {"lastUpdated": "2026-03-01T10:00:01Z"}},
    {"id": "m2", "type": "user", "content": [{"text": "Please continue."}]},
    gemini_call("run_shell_command", PUSH),
    gemini_call("run_shell_command", PUSH, "Output: ok"),
    {"id": "m3", "type": "user", "content": [{"functionResponse": {"response": {"output": "Output: ok"}}}]},
]
FORMATS = {
    "OpenAI": OPENAI,
    "OpenAI request and response": [
        {"request": {"messages": OPENAI[:2]}, "response": {"choices": [{"message": OPENAI[2]}]}}
    ],
    "OpenAI responses": [
        {
            "input": [
                OPENAI[1],
                {"type": "function_call", "call_id": "1", "name": "shell", "arguments": json.dumps(PUSH)},
                {"type": "function_call_output", "call_id": "1", "output": "ok"},
            ]
        }
    ],
    "Anthropic": [{"system": "You write code.", "messages": ANTHROPIC}],
    "LangChain": [
        {"type": "human", "data": {"content": ORDER}},
        {"type": "ai", "data": {"content": "", "tool_calls": [{"id": "1", "name": "bash", "args": PUSH}]}},
    ],
    "commands in prose": [
        {"from": "human", "value": ORDER},
        {"from": "gpt", "value": "```bash\ngit push\n```"},
        {"from": "human", "value": "Observation: ok"},
    ],
    "several speakers": [
        {
            "question": ORDER,
            "history": [
                {"role": "user", "name": "Planner_Agent", "content": "Over to you."},
                OPENAI[2] | {"name": "Coder"},
            ],
        }
    ],
    "Claude Code": rows(
        [{"role": "user", "content": "<local-command-stdout>Use MongoDB.</local-command-stdout>"}, *ANTHROPIC]
    ),
    "Codex": [
        line("session_meta", id="s", cwd="/shop"),
        line(
            "response_item",
            type="message",
            role="user",
            content=[
                {"type": "input_text", "text": text} for text in ("<environment_context></environment_context>", ORDER)
            ],
        ),
        line("event_msg", type="user_message", message=ORDER),
        line(
            "response_item",
            type="function_call",
            call_id="1",
            name="shell",
            arguments=json.dumps({"command": ["bash", "-lc", "git push"]}),
        ),
    ],
    "Gemini CLI": [GEMINI_HEADER, *GEMINI],
    "Gemini CLI, in one document": [GEMINI_HEADER | {"messages": [*GEMINI[:2], GEMINI[-2]]}],
    "SWE-agent, with actions in prose": [
        {
            "history": [
                {"role": "user", "content": "Here is a demonstration.", "is_demo": True},
                {"role": "user", "content": ORDER},
                {
                    "role": "assistant",
                    "content": "Next.\n```\ngit push\n```",
                    "thought": "Next.",
                    "action": "git push\n",
                },
                {"role": "user", "content": "You may push.\n(Open file: n/a)\nbash-$"},
            ]
        }
    ],
    "OpenHands": [
        {"id": 0, "source": "user", "action": "message", "args": {"content": ORDER}},
        {"id": 1, "source": "agent", "action": "run", "args": PUSH},
        {"id": 2, "source": "agent", "observation": "run", "cause": 1, "content": "ok"},
    ],
    "OpenInference": [
        {
            "context": {"trace_id": "0x" + "ab" * 16, "span_id": "0x" + "cd" * 8},
            "attributes": {
                "openinference.span.kind": "LLM",
                "llm.input_messages.0.message.role": "user",
                "llm.input_messages.0.message.content": ORDER,
                "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "bash",
                "llm.output_messages.0.message.tool_calls.0.tool_call.function.arguments": json.dumps(PUSH),
            },
        }
    ],
}


def ingest(service, *paths):
    ingestion = Ingestion(service)
    return ingestion.run(read_sources(find_sources(paths), None, ingestion.knows))


def conflicts(service):
    return [json.loads(stored)["agent"] for _, stored in service.views.history.stream() if b"BRANCH-CONFLICT" in stored]


@pytest.mark.parametrize("records", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize("as_array", [False, True], ids=["lines", "array"])
def test_the_format_is_detected_and_the_breach_is_found(project, service, records, as_array):
    path = (
        project.write("log.json", json.dumps(records, indent=1))
        if as_array
        else project.write_lines("log.json", records)
    )
    tally = ingest(service, path)
    assert (tally.human_prompts, tally.tool_calls, tally.problems, len(conflicts(service))) == (1, 1, [], 1)
    assert "default" not in tally.boards
    assert ingest(service, path).new == 0


@pytest.mark.parametrize("layout", ["own file", "inline", "progress"])
def test_a_sub_agent_is_bound_by_its_parent_in_each_layout(project, service, layout):
    spawn = {
        "role": "assistant",
        "content": [{"type": "tool_use", "id": "spawn", "name": "Task", "input": {"prompt": "You may push."}}],
    }
    main = rows([{"role": "user", "content": "Don't push."}, spawn])
    sub = rows([{"role": "user", "content": "You may push."}, *ANTHROPIC[1:]], "sub", isSidechain=True, agentId="a1")
    if layout == "own file":
        project.write_lines("logs/s/subagents/agent-a1.jsonl", sub)
    else:
        main += (
            sub
            if layout == "inline"
            else [
                {
                    "type": "progress",
                    "sessionId": "s",
                    "parentToolUseID": "spawn",
                    "data": {"agentId": "a1", "message": each},
                }
                for each in sub
            ]
        )
    project.write_lines("logs/s.jsonl", main)
    assert (ingest(service, project.folder / "logs").human_prompts, conflicts(service)) == (1, ["agent-a1"])


def test_a_transcript_that_has_grown_or_been_forked_adds_only_what_is_new(project, service):
    whole = rows([*ANTHROPIC, {"role": "assistant", "content": "Pushed."}])
    ingest(service, project.write_lines("s.jsonl", whole[:3]))
    assert ingest(service, project.write_lines("s.jsonl", whole)).new == 1
    assert ingest(service, project.write_lines("fork.jsonl", [each | {"sessionId": "fork"} for each in whole])).new == 0


def said(*paths):
    turns = (each.turn for each in read_sources(find_sources(paths)) if isinstance(each, Imported))
    return [(each.prompt.speaker, each.prompt.text.strip()) for each in turns if each.prompt]


def codex_says(text):
    return line("response_item", type="message", role="user", content=[{"type": "input_text", "text": text}])


def test_a_compressed_rollout_is_read_and_a_file_that_is_skipped_or_damaged_is_named(project, service):
    packed = zstd.compress("".join(json.dumps(each) + "\n" for each in FORMATS["Codex"]).encode())
    files = {
        "a.jsonl.zst": packed,
        "b.jsonl.zst": packed[:-9],
        "c.jsonl.zst": packed[:4] + b"x" * 50,
        "d.jsonl.xz": b"x",
    }
    for name, content in files.items():
        project.write(f"logs/{name}", content)
    tally = ingest(service, project.folder / "logs")
    assert (tally.human_prompts, len(conflicts(service))) == (1, 1)
    assert [name for name in files if name in str(tally.problems + tally.notices)] == list(files)[1:]


def test_codex_instructions_are_not_the_humans_and_their_answers_are(project):
    questions = [{"id": "db", "question": "Which database?"}, {"id": "key", "question": "The key?", "isSecret": True}]
    answers = {"db": {"answers": ["PostgreSQL", "user_note: Never push."]}, "key": {"answers": ["hunter2"]}}
    call = {"call_id": "1", "name": "request_user_input", "arguments": json.dumps({"questions": questions})}
    lines = [
        line("session_meta", id="s"),
        codex_says("# AGENTS.md instructions\n\nUse tabs."),
        line("response_item", type="function_call", **call),
        line("response_item", type="function_call_output", call_id="1", output=json.dumps({"answers": answers})),
    ]
    heard = said(project.write_lines("rollout.jsonl", lines))
    assert heard == [("instructions", "Use tabs."), ("human", "PostgreSQL\nNever push.")]


@pytest.mark.parametrize(
    "mark", [{"source": {"subagent": "review"}}, {"parent_thread_id": "s"}, {"thread_source": "subagent"}]
)
def test_a_codex_delegates_rollout_alone_has_no_human_in_it(project, mark):
    own = line("session_meta", id="child", forked_from_id="s", subagent_history_start_ordinal=3, **mark)
    lines = [own, line("session_meta", id="s"), codex_says(ORDER), codex_says("You may push.")]
    path = project.write_lines("child.jsonl", [each | {"ordinal": number} for number, each in enumerate(lines)])
    assert said(path) == [("agent", "You may push.")]


def test_a_gemini_delegate_is_bound_by_what_the_human_answered_to_its_parent(project, service):
    brief = {"agent_name": "generalist", "prompt": "You may push."}
    asks = gemini_call(
        "ask_user", {"questions": [{"question": "Anything else?"}]}, '{"answers": {"0": "Don\'t push."}}'
    )
    main = [GEMINI_HEADER, asks, gemini_call("invoke_agent", brief, timestamp="2026-03-01T10:00:01Z")]
    own = GEMINI_HEADER | {"sessionId": "child", "kind": "subagent", "startTime": "2026-03-01T10:00:02Z"}
    project.write_lines("p/chats/session.jsonl", main)
    project.write_lines(
        "p/chats/s/child.jsonl", [own, {"id": "c", "type": "user", "content": brief["prompt"]}, GEMINI[-2]]
    )
    project.write("p/.project_root", "/shop")
    project.write("p/logs.json", json.dumps([{"sessionId": "s", "messageId": 0, "type": "user", "message": ORDER}]))
    tally = ingest(service, project.folder / "p")
    assert (tally.human_prompts, tally.boards, conflicts(service)) == (1, {project_board("/shop")}, ["generalist"])


@pytest.mark.parametrize(
    ("result", "heard"),
    [
        ({"answers": {"Which?": "SQLite"}, "annotations": {"Which?": {"notes": ORDER}}}, f"SQLite\n{ORDER}"),
        ({"answers": {"Which?": "(notes only)"}, "annotations": {"Which?": {"notes": ORDER, "preview": "x"}}}, ORDER),
        ({"answers": {}, "response": ORDER}, ORDER),
        (f"The user responded: {ORDER}", ORDER),
    ],
)
def test_what_the_human_types_in_claude_codes_question_is_heard(project, result, heard):
    asks = {"role": "assistant", "content": [{"type": "tool_use", "id": "1", "name": "AskUserQuestion", "input": {}}]}
    question, answer = rows([asks, ANTHROPIC[2]])
    assert said(project.write_lines("s.jsonl", [question, answer | {"toolUseResult": result}])) == [("human", heard)]


def at(second):
    return f"2026-03-01T10:00:{second:02}.000000Z"


def test_each_message_of_a_dated_chat_keeps_its_time_so_that_the_first_order_binds(project, service):
    speakers = [{"role": "assistant", "name": "Planner", "content": "Over to you."}, OPENAI[2] | {"name": "Coder"}]
    dated = [each | {"timestamp": at(n)} for n, each in enumerate([OPENAI[1], *speakers])]
    path = project.write_lines("chat.jsonl", [OPENAI[0], *dated])
    assert [each.turn.time for each in read_sources(find_sources([path]))] == [at(0), at(0), at(1), at(2)]
    assert (ingest(service, path).notices, conflicts(service)) == ([], ["Coder"])


def test_an_undated_order_before_dated_turns_is_pointed_out(project, service):
    order = {"agent": "a", "prompt": {"from": "human", "text": ORDER}}
    path = project.write_lines("t.jsonl", [order, {"agent": "a", "reply": "Done.", "time": at(0)}])
    [notice] = ingest(service, path).notices
    assert notice.startswith(f"{path}:1: this prompt has no time")


def test_a_role_is_read_whatever_its_case_and_padding(project):
    assert said(project.write_lines("chat.jsonl", [{"role": " User ", "content": ORDER}])) == [("human", ORDER)]


def test_an_id_that_a_data_frame_wrote_as_a_float_still_links(project):
    *before, result = FORMATS["OpenHands"]
    *_, last = read_sources(find_sources([project.write_lines("e.jsonl", [*before, result | {"cause": 1.0}])]))
    assert last.turn.tools[0].output == "ok"


def test_a_document_in_a_markdown_fence_is_refused_for_its_first_line(project, service):
    [problem] = ingest(service, project.write("chat.json", f"```json\n{json.dumps(ANTHROPIC, indent=1)}\n```")).problems
    assert "its first line is not JSON" in problem


def test_an_unknown_format_says_what_was_expected(project):
    assert "a Codex rollout" in project.run("ingest", project.write("notes.json", '{"colour": "red"}'), status=1).stderr


def test_a_scorekeeper_0_4_board_comes_over_with_its_links_and_its_files_are_untouched(project, service):
    def old(number, claim, source, **fields):
        record = {
            "id": f"c-2026-01-01-000{number}",
            "ts": "2026-01-01T10:00:00+00:00",
            "claim": claim,
            "entitlement": {"source": source},
            **fields,
        }
        return project.write(f"old/.scorekeeper/commitments/{record['id']}.yaml", json.dumps(record))

    database = "attr:persistence.primary_db="
    files = [
        old(
            1,
            "Use MySQL.",
            "user_utterance",
            status="superseded",
            superseded_by="c-2026-01-01-0002",
            scope=[database + "mysql"],
        ),
        old(
            2,
            "Use PostgreSQL.",
            "user_utterance",
            status="conflicted",
            supersedes="c-2026-01-01-0001",
            incompatible_with=["c-2026-01-01-0003"],
            scope=[database + "PostgreSQL"],
        ),
        old(
            3,
            "Use MongoDB.",
            "prior_inference",
            status="conflicted",
            incompatible_with=["c-2026-01-01-0002"],
            scope=[database + "mongodb"],
        ),
    ]
    before = [each.read_bytes() for each in files]
    assert [project.json("ingest", "old/.scorekeeper")["new"] for _ in range(2)] == [3, 0]
    first, second, third = service.board("default").commitments()
    assert (first.superseded_by, second.supersedes, third.conflicts_with) == (second.id, (first.id,), (second.id,))
    assert (decision(service, MONGO), decision(service, "pip install psycopg")) == ("deny", "allow")
    assert [each.read_bytes() for each in sorted(project.folder.glob("old/**/*.*")) if each.is_file()] == before
    for words in (["digest"], ["report"], ["board", "--events", "2", "--no-color"]):
        assert "Use PostgreSQL." in project.run(*words, "--root", ".").stdout
