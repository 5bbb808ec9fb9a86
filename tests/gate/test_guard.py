"""An agent may use only our read-only commands and routes. The calls are judged, and never run."""

import pytest

from scorekeeper.services.cli.main import scorekeeper
from scorekeeper.services.client import Client
from scorekeeper.services.client.routes import ROUTES

DENIED = """
scorekeeper approve a-1234
scorekeeper some-later-command
scorekeeper token create me --role operator
SCOREKEEPER_URL=https://keeper.example scorekeeper token revoke on-call
scorekeeper token list
curl --json '{"name": "me", "role": "operator"}' https://keeper.example/v1/gateway-tokens
curl -X DELETE "$GATEWAY/v1/gateway-tokens/on-call"
scorekeeper -- approve a-1
scorekeeper "$verb" a-1
uv run scorekeeper replay --into x
uvx scorekeeper-fleet approve a-1
"$CLAUDE_PLUGIN_ROOT/deploy/claude-code/run" scorekeeper approve a-1
python -m scorekeeper.services.launch approve a-1
.venv/bin/scorekeeper retract c-1 --reason --help
scorekeeper dead-letters --retry
scorekeeper bundle .scorekeeper/log.db
scorekeeper approvals --json | jq -r '.approvals[].id' | xargs -n1 scorekeeper approve
curl -d '{"approve": true}' https://keeper.example/v1/approvals/a-1234
curl -X PUT localhost:9000/v1/policies/x
curl -X POST http://127.0.0.1:8750/v1/some-later-route
curl -d {} localhost:8750/v1/boards/x/rehearsals localhost:8750/v1/turns
curl --json @turn.json "$SCOREKEEPER_URL/v1/turns?wait=true"
curl -d @yes.json --url="http://localhost:$PORT/v1/approvals/$ID"
http :8750/v1/turns agent=a
python -c "from scorekeeper.services.client import Client; Client().approve('a-1')"
python -c "import requests; requests.post('http://localhost:8750/v1/approvals/a-1', json={})"
"""
ALLOWED = """
scorekeeper
scorekeeper --version
scorekeeper board --json
scorekeeper approvals
scorekeeper approve --help
scorekeeper policy apply --help
scorekeeper audit logs --html report.html
grep scorekeeper README.md
curl -fsS localhost:8750/v1/approvals
curl -d @rule.json localhost:8750/v1/boards/x/rehearsals
curl -X POST https://billing.example/v1/policies/7
curl -d name=x localhost:3000/v1/boards/7/cards
curl -d name=x localhost:3000/v1/approvals/7
curl -d card=x localhost:3000/v1/tokens
curl -X PUT localhost:3000/api/v1/policies/7
curl -d @spans.json localhost:4318/v1/traces
python -c "from scorekeeper.services.client import Client; print(Client().digest())"
python -c "from loans import Loan; Loan().approve()"
"""


@pytest.fixture
def allowed(project):
    """Those of the commands that pass. The others must be refused, with nothing for a person to approve."""

    def judge(commands):
        with Client(settings=project.settings(), cwd=project.folder) as agent:
            passing = [each for each in commands if agent.gate("Bash", {"command": each}).allowed]
            assert agent.approvals() == []
        return passing

    return judge


def test_ways_to_change_a_board_are_denied_and_what_only_looks_like_them_is_not(allowed):
    assert allowed((DENIED + ALLOWED).replace("\n\n", "\n").strip().splitlines()) == ALLOWED.strip().splitlines()


def test_no_command_that_speaks_for_a_person_passes(allowed):
    passing = {each.split()[1] for each in allowed(f"scorekeeper {name} x" for name in scorekeeper.list_commands(None))}
    assert "board" in passing
    assert passing.isdisjoint("approve confirm review pin retract resolve ingest init hook token serve".split())


@pytest.mark.parametrize("port", [8750, 9000])
def test_of_our_routes_only_the_read_only_ones_pass(allowed, port):
    calls = {
        f"curl -X {method} localhost:{port}{path.format(board='b', id='a-1', name='n')}": name
        for name, (method, path) in ROUTES.items()
    }
    assert {calls[each] for each in allowed(calls) if " GET " not in each} == {"rehearse"}
    assert all(each in allowed([each]) for each in calls if " GET " in each)
