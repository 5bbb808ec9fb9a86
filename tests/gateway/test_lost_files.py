"""A gateway whose files go missing or bad neither opens up nor stops denying."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from scorekeeper.events.errors import NotPermitted
from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from scorekeeper.services.config.tokens import Tokens
from tests.support.processes import eventually
from tests.support.turns import decision, human, record


def test_losing_the_token_file_does_not_open_the_gateway_even_after_a_restart(project):
    token = Tokens(project.settings()).create("bot", "agent")
    gateway = project.serve()
    assert gateway.request("/v1/boards", token=token)[0] == 200
    (project.home / "tokens.json").unlink()
    for each in (gateway, project.serve()):
        assert [each.request("/v1/boards", token=given)[0] for given in (token, None)] == [401, 401]
    project.write(".scorekeeper/tokens.json", "[{")
    assert gateway.request("/v1/boards")[0] == 503


def test_a_token_file_that_was_copied_in_counts_from_then_on(project):
    project.write(".scorekeeper/tokens.json", "[]")
    assert Tokens(project.settings(TOKEN="for this run only")).required
    (project.home / "tokens.json").unlink()
    with pytest.raises(NotPermitted):
        Tokens(project.settings()).authenticate("")


def test_tokens_that_are_created_and_revoked_at_once_are_all_accounted_for(project):
    def change(number):
        tokens = Tokens(project.settings())  # Each opens the lock file afresh, as another process would.
        kept = tokens.create(f"kept-{number}", "agent")
        tokens.create(f"revoked-{number}", "agent")
        tokens.revoke(f"revoked-{number}")
        return kept

    with ThreadPoolExecutor(8) as pool:
        commands = [pool.submit(project.run, "token", "create", f"cli-{n}", "--role", "reader") for n in range(3)]
        kept = [*pool.map(change, range(40)), *(each.result().stdout.strip() for each in commands)]
    tokens = Tokens(project.settings())
    assert sorted(tokens.authenticate(each).name for each in kept) == sorted(each.name for each in tokens.grants())


def test_a_damaged_span_spool_is_set_aside_and_the_gateway_starts(project):
    project.write(".scorekeeper/spans.db", "not a database, " * 100)
    gateway = project.serve()
    assert gateway("/v1/traces", {"resourceSpans": []}) == {}
    assert len(list(project.home.glob("spans.db.damaged-*"))) == 1
    assert "spans.db was damaged" in gateway.process.log.read_text()


def test_a_lost_key_shows_in_health_and_at_the_gate_until_it_is_back(project):
    project.run("pin", "Never push.", "--scope", "forbid:push")
    key = (path := project.home / "keys/signing.pem").read_bytes()
    path.unlink()
    gateway = project.serve()
    gateway("/v1/turns", human("Never commit."))
    eventually(lambda: "signing.pem is missing" in gateway.trouble())
    assert gateway.answers("/readyz")
    answer = gateway.gate("git commit")
    assert (answer["decision"], "signing.pem is missing" in answer["reason"]) == ("warn", True)
    assert gateway.gate("git push")["decision"] == "deny"
    path.write_bytes(key)
    eventually(lambda: not gateway.trouble())
    assert gateway.gate("git commit")["decision"] == "deny"


def test_a_failure_that_has_been_mended_costs_no_further_call(project, monkeypatch):
    monkeypatch.setattr("scorekeeper.services.app.background._RETRY_SECONDS", 60)
    with project.service() as service:
        record(service, human("Never push."))
    key = (path := project.home / "keys/signing.pem").read_bytes()
    path.unlink()
    with project.service() as service:
        service.submit([door.admit(Turn(**human("Never commit.")), "harness")])
        assert decision(service, "git commit") == "warn"
        path.write_bytes(key)
        assert decision(service, "git commit") == "deny"
