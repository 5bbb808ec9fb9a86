"""The exporter on many small boards. With OTELCOL set to a Collector's program, that takes the export too.

The Collector needs the `otlp` receiver and the `debug` exporter, and runs `deploy/collector.yaml` on loopback.
"""

import os
import re
import socket
import subprocess
from collections import Counter

import yaml

from tests.operator_policy.kit import apply, call, gate
from tests.support.processes import ROOT, Project, eventually, free_port
from tests.support.servers import Scripted
from tests.support.turns import drift_story, record, said

BOARDS, WORD = 1018, "zanzibar"


def measure(folder):
    with Project(folder) as project, project.service() as service:
        record(service, *(said(f"Hello from {WORD}.", board=f"b{number}") for number in range(BOARDS)))
        with Scripted(lambda _: {}) as receiver:
            project.run("worker", "exporter", "--once", OTEL_EXPORTER_OTLP_ENDPOINT=receiver.url)
        requests = dict(Counter(each.path for each in receiver.requests))
        yield f"{BOARDS} boards of one receipt took these requests: {requests}"
        if not (program := os.environ.get("OTELCOL")):
            yield "OTELCOL is not set, so no real Collector was tried"
            return
        record(service, *drift_story())
        apply(service, {"tool": "refund", "then": "ask"})
        gate(service, call("refund", to=WORD))
        yield subprocess.run([program, "--version"], capture_output=True, text=True, check=True).stdout.strip()
        receipts = sum(head.sequence for head in service.views.heads().values())
        for settings in ({}, {"OTEL_EXPORTER_OTLP_COMPRESSION": "gzip"}, {"EXPORT_TEXT": "off"}):
            printed = _through_collector(project, program, settings)
            logs, spans = (len(re.findall(rf"(?m)^{kind} #\d+$", printed)) for kind in ("LogRecord", "Span"))
            yield f"{settings}: of {receipts} receipts it printed {logs} log records and {spans} spans"
            assert (logs, spans, service.log.count_dead_letters()) == (receipts, receipts, 0)
            assert (WORD in printed) == ("EXPORT_TEXT" not in settings)


def _through_collector(project, program, settings):
    config, port = yaml.safe_load((ROOT / "deploy/collector.yaml").read_text()), free_port()
    config["receivers"]["otlp"]["protocols"]["http"]["endpoint"] = f"127.0.0.1:{port}"
    config["exporters"]["debug"] = {"verbosity": "detailed"}
    config["service"]["telemetry"] = {"metrics": {"level": "none"}}
    path = project.write("collector.yaml", yaml.safe_dump(config))
    collector = project.start(f"--config=file:{path}", program=program)
    eventually(lambda: collector.poll() is not None or _listens(port))
    assert collector.poll() is None, collector.log.read_text()
    address = f"http://127.0.0.1:{port}"
    project.run("worker", "exporter", "--once", "--since", "0", OTEL_EXPORTER_OTLP_ENDPOINT=address, **settings)
    collector.terminate()
    collector.wait(60)
    return collector.log.read_text()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
