"""The deployment files, checked with their own tools. No image is built here."""

import json
import re
import subprocess
import sys
import urllib.parse

import pytest
import yaml

from tests.support import kafka
from tests.support.processes import BIN, CACHE, ROOT, Gateway, eventually, free_port, need
from tests.support.servers import Scripted
from tests.support.turns import MONGO, drift_story

pytestmark = pytest.mark.integration
DEPLOY = ROOT / "deploy"
KUBERNETES = sorted(DEPLOY.glob("kubernetes/**/*.yaml"))


def _commands():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"].values()
    documents = [each for path in KUBERNETES for each in yaml.safe_load_all(path.read_text())]
    pods = [
        each["spec"]["template"]["spec"]["containers"][0]["args"]
        for each in documents
        if "template" in each.get("spec", {})
    ]
    return sorted({tuple(each) for each in [*pods, *(each["command"] for each in services if "command" in each)]})


def test_compose_kubernetes_and_prometheus_files_pass_their_own_tools():
    need("docker-compose", "promtool")
    subprocess.run(
        [
            "env",
            "SCOREKEEPER_TOKEN=x",
            "POSTGRES_PASSWORD=x",
            "docker-compose",
            "-f",
            DEPLOY / "compose.yaml",
            "config",
            "-q",
        ],
        check=True,
    )
    subprocess.run([BIN / "kubernetes-validate", "--strict", *KUBERNETES], check=True)
    subprocess.run(["promtool", "check", "config", DEPLOY / "prometheus/prometheus.yml"], check=True)


def test_every_manifest_names_the_image_that_is_built_and_the_job_that_the_alerts_watch():
    [built] = re.findall(r"-t (\S+)", (DEPLOY / "Dockerfile").read_text())
    files = "".join(each.read_text() for each in (DEPLOY / "compose.yaml", *KUBERNETES))
    assert set(re.findall(r"image: (scorekeeper\S*)", files)) == {built}
    [job] = set(re.findall(r'job="(\w+)"', (DEPLOY / "prometheus/alerts.yml").read_text()))
    documents = [each for path in KUBERNETES for each in yaml.safe_load_all(path.read_text())]
    pods = [each["spec"]["template"] for each in documents if "template" in each.get("spec", {})]
    assert [each["metadata"]["labels"]["job"] for each in pods] == [job] * 5


def test_the_health_alerts_fire_for_lasting_trouble_and_new_problems_only(tmp_path):
    need("promtool")
    series = {"scorekeeper_healthy": "1 0 1 1 0 0 0 1 1", "scorekeeper_problems_total": "3 3 3 3 3 3 3 3 4"}
    firing = {1: [], 2: [], 6: ["ScorekeeperUnhealthy"], 7: [], 8: ["ScorekeeperProblems"]}
    checks = [
        {
            "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
            "eval_time": f"{minute}m",
            "exp_samples": [{"labels": f'{{alertname="{each}"}}', "value": 1} for each in alerts],
        }
        for minute, alerts in firing.items()
    ]
    inputs = [{"series": name, "values": values} for name, values in series.items()]
    case = {"interval": "1m", "input_series": inputs, "promql_expr_test": checks}
    (path := tmp_path / "alerts.json").write_text(
        json.dumps({"rule_files": [str(DEPLOY / "prometheus/alerts.yml")], "tests": [case]})
    )
    subprocess.run(["promtool", "test", "rules", path], check=True)


def test_kubernetes_keeps_a_gateway_in_service_while_it_is_only_unhealthy(project):
    gateway_set = next(yaml.safe_load_all((DEPLOY / "kubernetes/gateway.yaml").read_text()))
    [container] = gateway_set["spec"]["template"]["spec"]["containers"]
    project.run("pin", "Signed with a key that is then lost.")
    (project.home / "keys/signing.pem").unlink()
    gateway = project.serve()
    gateway("/v1/turns", drift_story())
    eventually(gateway.trouble)
    assert all(gateway.answers(container[each]["httpGet"]["path"]) for each in ("readinessProbe", "livenessProbe"))


def test_the_asyncapi_document_fits_its_schema(project):
    need("npm")
    subprocess.run(
        ["npm", "install", "--silent", "--ignore-scripts", "--prefix", CACHE / "asyncapi", "@asyncapi/specs@6.11"],
        check=True,
    )
    schema = CACHE / "asyncapi/node_modules/@asyncapi/specs/schemas/3.0.0-without-$id.json"
    document = project.write("asyncapi.json", project.run("spec", "asyncapi").stdout)
    subprocess.run([sys.executable, "-W", "ignore", "-m", "jsonschema", "-i", document, schema], check=True)


@pytest.mark.kafka
def test_the_deployed_commands_run_a_real_prometheus_scrapes_them_and_the_conflict_alert_fires(
    broker, database, tmp_path
):
    need("prometheus", "promtool")
    with kafka.fleet(broker, tmp_path) as fleet, Scripted(lambda _: {}) as collector:
        parts = {}
        for command in _commands():
            port = free_port()
            fleet.start(
                *("127.0.0.1" if word == "0.0.0.0" else port if word.isdigit() else word for word in command),
                OTEL_EXPORTER_OTLP_ENDPOINT=collector.url,
                HOME=tmp_path / f"volume-{port}",  # Each container starts with an empty one.
                POSTGRES=database.url,
                SIGNING_KEY=fleet.home / "keys/signing.pem",
            )
            parts[command[1]] = Gateway(f"http://127.0.0.1:{port}")
        gateway = parts["--host"]
        eventually(lambda: gateway.answers("/healthz") and all(each.answers("/livez") for each in parts.values()), 90)
        targets = [{"targets": [each.url.removeprefix("http://") for each in parts.values()]}]
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config |= {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(DEPLOY / "prometheus/alerts.yml")],
        }
        config["scrape_configs"][0]["static_configs"] = targets
        prometheus = Gateway(f"http://127.0.0.1:{(port := free_port())}")
        fleet.start(
            f"--config.file={fleet.write('prometheus.yml', json.dumps(config))}",
            f"--storage.tsdb.path={tmp_path}/tsdb",
            f"--web.listen-address=127.0.0.1:{port}",
            program="prometheus",
        )

        def query(expression):
            return prometheus(f"/api/v1/query?query={urllib.parse.quote(expression)}")["data"]["result"]

        gateway("/v1/turns?wait=true&timeout=120", drift_story())
        gateway("/v1/policies/p", {"rules": [{"id": "tips", "tool": "tip", "budget": {"limit": 5}}]}, method="PUT")
        gateway("/v1/boards/default/gate", {"agent": "feed", "tool": MONGO})
        eventually(
            lambda: (
                prometheus.answers("/-/ready")
                and query("ALERTS{alertname='ScorekeeperConflictOpen', alertstate='firing'}")
                and len(query("up == 1")) == 6
            ),
            90,
        )
        panels = json.loads((DEPLOY / "grafana/dashboard.json").read_text())["panels"]
        rules = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"][0]["rules"]
        for expression in [each["targets"][0]["expr"] for each in panels] + [each["expr"] for each in rules]:
            query(expression)
            eventually(lambda expression=expression: all(map(query, re.findall(r"scorekeeper_\w+", expression))))
        for each in parts.values():
            subprocess.run(["promtool", "check", "metrics"], input=each("/metrics"), check=True)
        assert all(rule["alert"] in (ROOT / "docs/export.md").read_text() for rule in rules)


def test_a_restart_or_a_replay_counts_no_history_and_logs_hold_ids_but_no_text(project):
    project.run("ingest", project.write_lines("turns.jsonl", drift_story("old")))
    gateway = project.serve()
    drift = gateway("/v1/turns?wait=true", drift_story("new"))["receipts"][-1]
    project.run("replay")
    assert b'scorekeeper_turns_total{type="turn"} 3.0' in gateway("/metrics")
    log = gateway.process.log.read_text()
    assert json.loads(log.splitlines()[-1])["receipt_id"] == drift["receipt_id"]
    assert "MongoDB" not in log
