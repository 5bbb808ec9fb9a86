"""Real Apache Kafka, started with deploy/kafka/local."""

import json
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from kafka import KafkaProducer

from tests.support.processes import ROOT, Project, need

USERNAME, PASSWORD = "tester", "a-test-password"


class Broker:
    def __init__(self, folder, nodes=1, secure=False):
        need("java", "mvn")
        self.folder, self.certificate = folder, folder / "broker.pem"
        self._options = ["--nodes", str(nodes)]
        if secure:
            self.certificate.write_bytes(self_signed())
            self._options += ["--tls", str(self.certificate), "--user", f"{USERNAME}:{PASSWORD}"]

    def __enter__(self):
        *listeners, self.servers = self._local("up", *self._options).splitlines()
        self.listeners = dict(line.split() for line in listeners)
        return self

    def __exit__(self, *_):
        self._local("down")

    def kill_node(self, node):
        os.kill(int((self.folder / f"node-{node}.pid").read_text()), signal.SIGKILL)

    def restart(self):
        self._local("start")

    def _local(self, *words):
        command = [sys.executable, ROOT / "deploy/kafka/local", *words, "--dir", self.folder]
        return subprocess.check_output(command, text=True)


@contextmanager
def fleet(broker, folder, partitions=4, key=None, flags=(), **options):
    """A project with topics of its own, and no workers yet."""
    with Project(
        folder, KAFKA=broker.servers, KAFKA_PREFIX=f"test-{os.urandom(4).hex()}", KAFKA_SESSION_SECONDS=6
    ) as project:
        if key:
            project.write(".scorekeeper/keys/signing.pem", key.pem())
        project.run("init", "--partitions", partitions, *flags, **options)
        yield project


def topic(project, name):
    return f"{project.settings().get('KAFKA_PREFIX')}.{name}"


def producer(project, **options):
    return closing(KafkaProducer(bootstrap_servers=project.settings().kafka, **options))


def publish(project, name, *values, key=None, timestamp=None, **options):
    """As a plain client would. A value is bytes or a document."""
    with producer(project, **options) as client:
        for value in values:
            data = value if isinstance(value, bytes) else json.dumps(value).encode()
            client.send(topic(project, name), data, key and key.encode(), timestamp_ms=timestamp).get(60)


def start_workers(project, **variables):
    return {kind: project.start("worker", kind, **variables) for kind in ("extractor", "detector", "notary")}


def self_signed():
    key, name, now = rsa.generate_private_key(65537, 2048), x509.Name.from_rfc4514_string("CN=test"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address("127.0.0.1"))]), False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + builder.sign(key, hashes.SHA256()).public_bytes(pem)
