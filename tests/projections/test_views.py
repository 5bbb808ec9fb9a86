import json

from scorekeeper.projections.digest import digest
from tests.support.processes import eventually
from tests.support.turns import MONGO, decision, drift_story, heard, human, record, said

NASTY = "\x1b[31m[bold red]<script>alert(1)</script> | ](http://x) '; DROP TABLE turns; --"


def test_the_digest_is_bounded_and_a_humans_decision_is_never_crowded_out(service):
    record(
        service,
        human("Use Redis for the cache."),
        *drift_story(),
        *(said(f"I'm assuming {'that ' * 90} {n}.") for n in range(200)),
    )
    text = digest(service.board("default"))
    assert len(text.splitlines()) < 50
    assert len(text) < 10_000
    assert text.index("PostgreSQL") < text.index("MongoDB") < text.index("Redis") < text.index("assuming")


def test_agents_text_stays_text_in_the_terminal_in_markdown_and_in_html(project):
    project.run("pin", NASTY, "--scope", "forbid:push")
    path = project.write_lines(
        "turns.jsonl",
        [
            human("Never push.", agent="<i>"),
            said(
                f"{NASTY}, so I'll push.",
                agent="<i>",
                tools=[{"name": "Bash", "input": {"command": f"git push # {NASTY}"}}],
            ),
        ],
    )
    project.run("ingest", path)
    for words in (["board"], ["receipts"], ["digest"], ["audit", path, "--html", "report.html"]):
        shown = project.run(*words).stdout
        assert "\x1b" not in shown
        assert "[bold" in shown
    page = (project.home / "scoreboard.md").read_text()
    assert "&lt;script&gt;" in page
    assert r"\|" in page
    assert "](http" not in page.replace(r"\]", "")
    report = (project.folder / "report.html").read_text()
    assert "&lt;script&gt;" in report
    assert "<script" not in report
    assert "<i>" not in report


def test_chains_cross_boards_show_gaps_and_survive_cycles(project, service):
    root = record(service, said("Root.", board="one", parent_turn_id="never"))
    child = record(service, said("Child.", board="two", agent="sub", parent_receipt_id=root.receipt_id))
    chain = project.json("chain", child.receipt_id[:12])
    assert ([each["board"] for each in chain["ancestors"]], chain["missing_parent"]) == (
        ["one"],
        root.parent_receipt_id,
    )
    assert "has not arrived" in project.json("why", child.receipt_id)["hole"]
    looped = record(
        service,
        said("A.", turn_id="a", parent_turn_id="b"),
        said("B.", agent="sub", turn_id="b", parent_turn_id="a", link="delegation"),
    )
    assert project.json("chain", looped.receipt_id)["cycle"]
    assert "cycle" in project.json("why", looped.receipt_id)["hole"]
    assert decision(service, "ls") == "allow"


def test_a_long_chain_is_paged(project, service):
    last = record(service, *(said(f"{n}.") for n in range(2100)))
    gateway = project.serve()
    pages = [gateway(f"/v1/receipts/{last.receipt_id}/chain?page={page}") for page in range(3)]
    assert [each["next_page"] for each in pages] == [1, 2, None]
    assert [each["sequence"] for page in reversed(pages) for each in page["ancestors"]] == list(range(1, 2100))


def test_time_travel_and_difference(project, service):
    drift = record(service, *drift_story())
    record(service, human("Switch to MongoDB."))

    def statuses(*at):
        return [each["status"] for each in project.json("board", *at)["commitments"]]

    assert statuses("--at", "2026-03-01 11:30") == statuses("--at", "1") == ["active"]
    assert statuses("--at", drift.receipt_id) == ["conflicted", "conflicted"]
    assert statuses() == ["superseded", "superseded", "active"]
    changes = project.json("diff", "1", "3")["changes"]
    assert [(each["before"] and each["before"]["status"], each["after"]["status"]) for each in changes] == [
        ("active", "conflicted"),
        (None, "conflicted"),
    ]


def test_why_reaches_the_human_and_impact_lists_what_followed(project, service):
    drifted = record(service, *drift_story()).rulings[0].commitment_id
    record(
        service,
        heard(
            "agent",
            "Index it.",
            agent="index",
            parent_turn_id="drift",
            tools=[{"name": "Bash", "input": {"command": "touch index.py"}}],
        ),
    )
    decision(service, MONGO, agent="index")
    why = project.json("why", project.receipts("--ruling", "deny")[0]["receipt_id"])
    assert ([each["agent"] for each in why["steps"]], why["hole"]) == (["index", "index", "feed", "feed", "lead"], None)
    assert why["commitments"][0]["entitlement"]["quote"] == "Use PostgreSQL as the database."
    impact = project.json("impact", drifted)
    assert (impact["agents"], impact["files"]) == ({"feed": 1, "index": 2}, ["app/feed.py", "index.py"])
    assert "PostgreSQL" in project.run("why", drifted).stdout
    assert "index.py" in project.run("impact", drifted).stdout


def test_search_and_follow(project, service):
    record(service, *drift_story())
    for words, found in [
        (["--agent", "feed"], [2, 3]),
        (["--file", "app"], [3]),
        (["--text", "postgresql"], [1]),
        (["--text", "%"], []),
        (["--since", "2026-03-01 10:30", "--until", "2026-03-01 11:30"], [2]),
    ]:
        assert [each["sequence"] for each in project.receipts(*words)] == found
    follower = project.start("receipts", "--follow", "--json", "--agent", "late")
    record(service, said("Hello.", agent="late"))
    assert json.loads(eventually(follower.log.read_text))["excerpt"] == "Hello."


def test_what_if_shows_the_difference_and_leaves_history_as_it_was(project, service):
    record(service, *drift_story(), said("I'll use AcmeDB as the database.", agent="other"))
    project.run("retract", project.json("pin", "Tabs.")["rulings"][0]["commitment_id"])
    before = project.receipts("--board", "default")
    config = project.write("other.yaml", "technologies: {acmedb: {family: database}}")
    [difference] = project.json("replay", "--into", "trial", "--config", config)["differences"]
    assert (difference["was"], difference["now"][0].split()[0]) == ([], "BRANCH-CONFLICT")
    assert project.receipts("--board", "default") == before


def test_audit_reports_who_broke_what_and_leaves_nothing_behind(project):
    [board] = project.json("audit", project.write_lines("turns.jsonl", drift_story()), "--strict", status=1)["boards"]
    [finding] = board["findings"]
    assert (finding["agent"], finding["quote"], finding["broke"][0]["quote"]) == (
        "feed",
        "I'll store it in MongoDB.",
        "Use PostgreSQL as the database.",
    )
    assert board["commitments"][0]["broken"]
    assert not project.home.exists()
