"""Histories whose shape would make a careless importer take quadratic or exponential time."""

import json

import pytest

from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.adapters.otlp.spans import spans_in
from scorekeeper.services.app.items import Carried, Imported, Notice, Rejected


def imported(path, text, source=None):
    path.write_text(text)
    return list(read_sources(find_sources([source or path])))


def turns(items):
    return [each.turn for each in items if isinstance(each, Imported)]


def span(number, operation, **attributes):
    given = {f"gen_ai.{key.replace('_', '.')}": value for key, value in attributes.items()}
    return {"traceId": "t", "spanId": f"s{number:06}", "attributes": {"gen_ai.operation.name": operation, **given}}


def test_a_code_block_that_is_never_closed_is_not_a_command(tmp_path):
    reply = "```sh\ngit push\n```\n" + "x```sh\n" * 50_000
    messages = [{"role": "assistant", "content": reply}, {"role": "user", "content": "Observation: ok"}]
    items = imported(tmp_path / "chat.json", json.dumps(messages))
    assert [call.input for turn in turns(items) for call in turn.tools] == [{"command": "git push"}]


@pytest.mark.parametrize("length", [*range(4060, 4070), 300_000])
def test_a_record_in_an_array_is_read_whatever_its_length(tmp_path, length):
    messages = [{"role": "user", "content": "a" * length, "seen": False}, {"role": "assistant", "content": "Done."}]
    prompt, reply = turns(imported(tmp_path / "chat.json", json.dumps(messages)))
    assert (len(prompt.prompt.text), reply.reply) == (length, "Done.")


@pytest.mark.parametrize(("tail", "replies"), [("", ["a", "b", "c"]), ("x", ["a"]), ('{"agent"', ["a"])])
def test_whole_records_that_share_a_line_are_all_read(tmp_path, tail, replies):
    a, b, c = (json.dumps({"agent": "main", "reply": each}) for each in "abc")
    items = imported(tmp_path / "turns.jsonl", f"{a}\n{b}{c}{tail}\n")
    assert [each.reply for each in turns(items)] == replies
    assert [each.origin[-2:] for each in items if isinstance(each, Rejected)] == ([":2"] if tail else [])


def test_a_queue_that_overflows_says_so(tmp_path):
    rows = [{"type": "queue-operation", "operation": "enqueue", "content": f"Task {n}."} for n in range(257)]
    [notice] = imported(tmp_path / "session.jsonl", "\n".join(map(json.dumps, rows)))
    assert isinstance(notice, Notice)


@pytest.mark.parametrize(
    ("extra", "kind"),
    [
        ("scope: &tags [topic:db]\nconsequences: *tags", Carried),
        ("a0: &a0 {a: 1}\n" + "".join(f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(40)), Rejected),
        ("a:\n" + "- " * 45_000, Rejected),
        ("a: " + "1:" * 500_000 + "1", Rejected),
    ],
    ids=["one alias", "aliases that double", "nesting", "size"],
)
def test_a_commitment_file_past_a_limit_is_rejected(tmp_path, extra, kind):
    (tmp_path / "commitments").mkdir()
    text = f"id: c-2026-03-01-0001\nclaim: Use PostgreSQL.\n{extra}\n"
    [item] = imported(tmp_path / "commitments" / "c-1.yaml", text, tmp_path)
    assert isinstance(item, kind)
    assert kind is Carried or "limit" in item.reason


def test_spans_copy_only_the_names_from_their_resource():
    resource = {"attributes": {"service.name": "shop", **{f"other.{number}": "a" for number in range(1000)}}}
    [found] = spans_in({"resource": resource, "spans": [{"spanId": "s"}]})
    assert found.attributes == {"service.name": "shop"}


@pytest.mark.parametrize(("count", "is_read_whole"), [(200, True), (4000, False)])
def test_a_trace_that_takes_too_much_work_is_read_in_part_and_says_so(tmp_path, count, is_read_whole):
    def model(number):
        call = {"type": "tool_call", "id": str(number), "name": "find", "arguments": {"query": f"{number:030}"}}
        return span(
            number,
            "chat",
            input_messages=[{"role": "user", "content": f"Task {number}. " + "Go on. " * 30}],
            output_messages=[{"role": "assistant", "parts": [call]}],
        )

    items = imported(tmp_path / "trace.json", json.dumps({"spans": list(map(model, range(count)))}))
    prompts = [turn for turn in turns(items) if turn.prompt]
    assert prompts
    assert (len(prompts) == count) == is_read_whole
    assert any(isinstance(each, Rejected) for each in items) != is_read_whole
