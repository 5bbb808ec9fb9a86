"""A gateway whose files go missing or bad neither opens up nor stops denying."""

from scorekeeper.events.turn import Turn
from scorekeeper.services import door
from tests.support.processes import eventually
from tests.support.turns import decision, human, record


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
