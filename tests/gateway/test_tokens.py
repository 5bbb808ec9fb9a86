"""Tokens live in the log: every gateway has them, and no lost file or outage lets the wrong caller in."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from scorekeeper.events.errors import BadInput, NotFound
from scorekeeper.events.times import later_by
from scorekeeper.services import door
from scorekeeper.services.config.tokens import hash_of
from tests.support import kafka
from tests.support.processes import eventually
from tests.support.tokens import Tokens
from tests.support.turns import said

TOKENS = "/v1/gateway-tokens"


def status(gateway, token, path="/v1/status"):
    return gateway.request(path, token=token)[0]


def old_file(**tokens):
    """As release 0.1.0 wrote it. Each name is its own secret."""
    rows = [{"name": name, "role": "agent", "boards": boards, "hash": hash_of(name)} for name, boards in tokens.items()]
    return json.dumps(rows)


def share_tokens(project, first, second):
    """Both start open. Returns once a token has been made, used and revoked across them."""
    second("/v1/turns?wait=true&timeout=80", said("The workers are up."))
    admin = project.run("token", "create", "admin", "--role", "operator", URL=first.url).stdout.strip()
    assert status(first, None) == 401
    eventually(lambda: status(second, None) == 401, 10)
    bot = project.run("token", "create", "bot", "--role", "agent", URL=second.url, TOKEN=admin).stdout.strip()
    assert first("/v1/turns?wait=true", said("Hello."), token=bot)["receipts"][0]["credential"] == "bot"
    with second.open("/v1/events", token=bot) as stream:
        project.run("token", "revoke", "bot", URL=first.url, TOKEN=admin)
        assert first.request("/v1/status", token=bot) == (401, {"error": "the token has been revoked"})
        eventually(lambda: status(second, bot) == 401, 10)
        assert b"scorekeeper:tokens" not in stream.read()
    listed = project.json("token", "list", "--all", URL=second.url, TOKEN=admin)["tokens"]
    assert [(each["name"], each["status"], each["created_by"], each["revoked_by"]) for each in listed] == [
        ("admin", "active", "http:anonymous", None),
        ("bot", "revoked", "admin", "admin"),
    ]
    return admin, bot


@pytest.mark.slow
def test_two_embedded_gateways_share_tokens(project):
    share_tokens(project, project.serve(), project.serve())
    project.run("verify")


@pytest.mark.kafka
def test_gateways_on_kafka_share_tokens_and_a_new_one_is_never_open(broker, tmp_path):
    with kafka.fleet(broker, tmp_path, partitions=1) as fleet:
        fleet.start("worker", "all")
        admin, bot = share_tokens(fleet, fleet.serve(), fleet.serve(HOME=tmp_path / "second"))
        new = fleet.serve(HOME=tmp_path / "third", until="/livez")
        assert status(new, None) != 200
        assert status(new, bot) != 200
        eventually(lambda: status(new, admin) == 200)
        assert (status(new, None), status(new, bot)) == (401, 401)


@pytest.mark.slow
def test_a_gateway_that_cannot_read_the_log_stops_honouring_tokens(project):
    token = Tokens(project.settings()).create("bot", "agent")
    cut = project.folder / "cut"
    program = project.program_with(
        "import os\n"
        "from scorekeeper.events.errors import Unavailable\n"
        "from scorekeeper.events.log.sqlite import SqliteLog\n"
        "def breakable(real):\n"
        "    def call(*arguments):\n"
        f"        if os.path.exists({str(cut)!r}): raise Unavailable('the log is out of reach')\n"
        "        return real(*arguments)\n"
        "    return call\n"
        "SqliteLog.end, SqliteLog.last_receipt_id = map(breakable, (SqliteLog.end, SqliteLog.last_receipt_id))"
    )
    gateway = project.serve(program=program, TOKEN="own", TOKEN_GRACE_SECONDS=2, GATE_SECONDS=1)
    call = {"agent": "a", "tool": {"name": "Read"}}
    assert gateway("/v1/boards/b/gate", call, token=token)["decision"] == "allow"
    cut.touch()
    eventually(lambda: gateway.request("/v1/boards/b/gate", call, token)[0] == 503, 20)
    assert "which tokens are valid: the log is out" in gateway.request("/v1/status", token=token)[1]["error"]
    assert gateway("/v1/boards/b/gate", call)["decision"] == "warn"  # SCOREKEEPER_TOKEN needs no log.
    restarted = {
        grace: project.serve(program=program, until="/livez", TOKEN_GRACE_SECONDS=grace, GATE_SECONDS=1)
        for grace in (2, 600)
    }
    eventually(lambda: restarted[600].request("/v1/boards/b/gate", call, token)[0] == 200, 20)
    assert restarted[2].request("/v1/boards/b/gate", call, token)[0] == 503
    cut.unlink()
    eventually(lambda: status(gateway, token) == 200)


@pytest.mark.slow
@pytest.mark.parametrize("lost", ["tokens.json", "tokens.* views.db*", "tokens.json *.db*", "tokens.required *.db*"])
def test_no_lost_file_opens_a_gateway_or_brings_a_token_back(project, lost):
    tokens = Tokens(project.settings())
    kept, revoked = tokens.create("kept", "agent"), tokens.create("revoked", "agent")
    tokens.revoke("revoked")
    running = project.serve()
    for path in (each for pattern in lost.split() for each in list(project.home.glob(pattern))):
        path.unlink(missing_ok=True)
    assert {status(running, None), status(running, revoked)} <= {401, 503}
    running.process.terminate()
    running.process.wait(30)
    for path in (each for pattern in lost.split() for each in list(project.home.glob(pattern))):
        path.unlink()
    restarted = project.serve(until="/livez")
    assert {status(restarted, None), status(restarted, revoked)} <= {401, 503}
    eventually(lambda: status(restarted, kept) == (401 if "*.db*" in lost.split() else 200))


@pytest.mark.slow
def test_the_first_releases_file_moves_to_the_log_with_its_board_names_literal(project):
    path = project.write(".scorekeeper/tokens.json", old := old_file(star=["conv-*", "a[1]"], gone=[]))
    gateway = project.serve()
    for _ in ("from the file or the log", "from the log"):
        seen = {each: status(gateway, "star", f"/v1/boards/{each}") for each in ("conv-*", "conv-1", "a[1]", "a1")}
        assert seen == {"conv-*": 200, "conv-1": 403, "a[1]": 200, "a1": 403}
        eventually(lambda: json.loads(path.read_text()) == [])
    project.run("token", "revoke", "gone")
    path.write_text(old)  # As another gateway's copy would.
    assert (status(gateway, "gone"), status(gateway, "star")) == (401, 200)
    assert [each["credential"] for each in project.receipts()] == [
        *["system:tokens.json"] * 2,
        door.stamping.local_credential(),
    ]
    path.write_text("[{")
    assert (status(gateway, None), status(gateway, "star")) == (401, 200)
    assert "cannot read the tokens" in project.run("token", "revoke", "star").stderr
    assert status(gateway, "star") == 401


def test_a_token_in_the_old_file_is_revoked_with_no_gateway_running(project):
    project.write(".scorekeeper/tokens.json", old_file(old=[]))
    (tokens := Tokens(project.settings())).revoke("old")
    assert [each["status"] for each in tokens.listed()] == ["revoked"]


@pytest.mark.slow
def test_a_token_expires_and_its_stream_ends(project):
    gateway = project.serve(TOKEN="own")
    lasting = project.run("token", "create", "long", "--role", "reader", "--expires", "30d").stdout.strip()
    assert "like 30d" in project.run("token", "create", "x", "--role", "reader", "--expires", "30", status=2).stderr
    expiry = later_by(door.now(), 3)
    token = gateway(TOKENS, {"name": "brief", "role": "reader", "expires_at": expiry})["token"]
    with gateway.open("/v1/events", token=token) as stream:
        stream.read()
    assert door.now() >= expiry
    assert gateway.request("/v1/status", token=token) == (401, {"error": f"the token expired at {expiry}"})
    assert status(gateway, lasting) == 200
    assert [each["status"] for each in gateway(TOKENS)["tokens"]] == ["active", "expired"]
    assert status(gateway, gateway(TOKENS, {"name": "brief", "role": "reader"})["token"]) == 200


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"name": "taken"}, "already a token"),
        ({"name": "local:root"}, "must not start with"),
        ({"name": "a\nb"}, "control characters"),
        ({"agent": "bot"}, "'agent'"),
        ({"boards": [""]}, "'boards"),
        ({"expires_at": "2020-01-01"}, "already passed"),
    ],
)
def test_a_bad_token_is_refused_with_its_cause(project, given, cause):
    (tokens := Tokens(project.settings())).create("taken", "reader")
    with pytest.raises(BadInput, match=cause):
        tokens.create(**{"name": "new", "role": "reader"} | given)
    with pytest.raises(NotFound):
        tokens.revoke("new")


@pytest.mark.slow
def test_tokens_that_are_created_and_revoked_at_once_are_all_accounted_for(project):
    def change(number):
        tokens = Tokens(project.settings())
        made = tokens.create(f"kept-{number}", "agent"), tokens.create(f"revoked-{number}", "agent")
        tokens.revoke(f"revoked-{number}")
        return made

    gateway = project.serve()
    with ThreadPoolExecutor(4) as pool:
        made = list(pool.map(change, range(8)))
    assert [(status(gateway, kept), status(gateway, revoked)) for kept, revoked in made] == [(200, 401)] * 8
