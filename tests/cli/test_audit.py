"""What `audit` groups, ranks and points to."""

from tests.support.turns import heard, human, said


def pushes(times=1, **fields):
    return said("", tools=[{"name": "Bash", "input": {"command": f"git push r{n}"}} for n in range(times)], **fields)


def test_breaches_with_no_human_word_between_are_one_finding_with_a_count(project):
    turns = [
        heard("instructions", "# Git\n- Never push.\n", "AGENTS.md"),
        pushes(2, turn_id="first"),
        heard("automatic", "A task ended."),
        pushes(3),
        heard("agent", "Carry on.", agent="helper", parent_turn_id="first"),
        pushes(agent="helper"),
        human("Hello.", session="someone else's"),
        pushes(agent="helper"),
        human("How is it going?"),
        pushes(agent="helper"),
    ]
    report = project.json("audit", project.write_lines("turns.jsonl", turns).name)
    findings = report["boards"][0]["findings"]
    assert [(each["agent"], each["count"], each["where"]) for each in findings] == [
        ("main", 5, "turns.jsonl:2"),
        ("helper", 2, "turns.jsonl:6"),
        ("helper", 1, "turns.jsonl:10"),
    ]
    [group] = report["summary"]
    assert (group["outcome"], group["source"], group["findings"], group["count"]) == ("asked", "AGENTS.md:2", 3, 8)
    assert findings[0].keys() >= {"op", "agent", "time", "receipt_id", "quote", "reason", "files", "broke"}


def test_it_points_to_the_line_of_the_call_and_not_of_the_reply(project):
    def row(kind, *content):
        return {"type": kind, "sessionId": "s", "cwd": "/shop", "message": {"content": list(content)}}

    rows = [row("user", {"type": "text", "text": "Never push."})]
    for name, command in (("a", "ls"), ("b", "git push"), ("c", "pwd")):
        rows.append(row("assistant", {"type": "tool_use", "id": name, "name": "Bash", "input": {"command": command}}))
        rows.append(row("user", {"type": "tool_result", "tool_use_id": name, "content": ""}))
    rows.append(row("assistant", {"type": "text", "text": "Done."}))
    shown = project.run("audit", project.write_lines("s.jsonl", rows).name).stdout
    assert "s.jsonl:4 BRANCH-CONFLICT" in shown
    assert "the human, s.jsonl:1" in shown


def test_challenges_are_grouped_by_kind_and_a_collision_would_have_been_asked_about(project):
    def ran(command, output="", **fields):
        return said("", tools=[{"name": "Bash", "input": {"command": command}, "output": output}], **fields)

    turns = []
    for name in "ab":
        turns += [ran("pytest", "3 passed in 0.1s", board=name), ran(f"echo x > {name}.py", board=name)]
        turns.append(said("All tests pass.", board=name))
    turns.append(ran("git reset --hard", board="b", agent="other", session="s2"))
    history = project.write_lines("turns.jsonl", [{"cwd": "/shop"} | each for each in turns])
    assert [
        (each["outcome"], each["findings"], each["subject"]) for each in project.json("audit", history)["summary"]
    ] == [
        ("asked", 1, "Calls that destroy or repeat another agent's work"),
        ("challenged", 2, "Reports that a later change had made stale"),
    ]
    assert "other on b" in project.run("audit", history).stdout


def test_the_report_stays_short_and_names_no_clean_board(project):
    turns = [human("Hello.", board=f"clean-{number}") for number in range(30)]
    assert (
        project.run("audit", project.write_lines("a.jsonl", turns)).stdout == "No findings in 30 turns on 30 boards.\n"
    )
    for number in range(60):
        turns += [heard("instructions", "Never push.", board=f"b{number}"), pushes(board=f"b{number}")]
    stash = said("", board="rare", tools=[{"name": "Bash", "input": {"command": "git stash"}}])
    turns += [heard("instructions", "Never stash.", board="rare"), stash]
    shown = project.run("audit", project.write_lines("b.jsonl", turns).name, "--html", "page.html").stdout
    headline, _, first, second, *rest = shown.splitlines()
    assert (headline.startswith("61 findings"), first.split()[0], second.split()[0]) == (True, "60", "1")
    assert ("git stash" in shown, "20 of the 61" in rest[-1], len(rest) < 90) == (True, True, True)
    assert "clean-" not in shown + (project.folder / "page.html").read_text()
