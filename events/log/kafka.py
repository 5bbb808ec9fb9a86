"""The log on Apache Kafka, through kafka-python. A board's records share a partition, and so keep their order."""

import ssl
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError, TopicAlreadyExistsError
from kafka.partitioner import murmur2
from pydantic import ValidationError

from scorekeeper.events.errors import BadConfig, Unavailable
from scorekeeper.events.log.board_keys import BoardKeys, Headers, Opened
from scorekeeper.events.log.interface import DeadLetter, Position, Record
from scorekeeper.events.stages import Header
from scorekeeper.events.wire import Topic, kafka_headers

INBOXES = {"inbox": "harness", "agent-inbox": "agent"}
"""Topics for plain turns from any client, each with the role that writing to it confers."""
DEAD_LETTERS = "dead-letters"
ENCRYPTED = "encrypted"
"""An empty topic, which tells every process that each board has a key."""
MAX_RECORD_BYTES = 4 * 2**20
ANSWER_SECONDS = 5
DELIVERY_SECONDS = 20
"""Long enough for a partition to get a new leader."""


class Arrival(NamedTuple):
    offset: int
    timestamp: float
    """In seconds, by its producer's clock."""


@dataclass(frozen=True)
class Cluster:
    servers: str
    prefix: str = "scorekeeper"
    protocol: str = "PLAINTEXT"
    tls: ssl.SSLContext | None = None
    mechanism: str = "PLAIN"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    key_folder: Path | None = None

    def topic(self, name: str) -> str:
        return f"{self.prefix}.{name}"

    def connection(self) -> dict[str, Any]:
        """kafka-python and aiokafka name these alike."""
        sasl = {
            "sasl_mechanism": self.mechanism,
            "sasl_plain_username": self.username,
            "sasl_plain_password": self.password,
        }
        servers = [each.strip() for each in self.servers.split(",")]
        return {"bootstrap_servers": servers, "security_protocol": self.protocol, "ssl_context": self.tls} | (
            sasl if "SASL" in self.protocol else {}
        )


@lru_cache(maxsize=4096)
def partition_of(board: str, partitions: int) -> int:
    """As Java's client places a key."""
    return int(murmur2(board.encode()) & 0x7FFFFFFF) % partitions


def create_topics(cluster: Cluster, partitions: int, replicas: int | None = None, *, board_keys: bool = False) -> None:
    """Those that exist are left as they are: to change a partition count would scatter the boards."""
    with _reported(cluster), KafkaAdminClient(**_options(cluster)) as admin:
        replicas = replicas or min(len(admin.describe_cluster()["brokers"]), 3)
        names = [*[ENCRYPTED] * board_keys, *Topic, *INBOXES, DEAD_LETTERS]
        existing = {
            each["name"]: len(each["partitions"])
            for each in admin.describe_topics([cluster.topic(name) for name in names])
            if each["partitions"]
        }
        if board_keys and existing and cluster.topic(ENCRYPTED) not in existing:
            raise BadConfig(f"the topics {cluster.prefix}.* exist and are plain; board keys need new ones")
        if board_keys and cluster.key_folder:
            _prepare_folder(cluster.key_folder)
        partitions = existing.get(cluster.topic(Topic.TURNS), partitions)
        durable = {
            "retention.ms": "-1",
            "retention.bytes": "-1",
            "max.message.bytes": str(MAX_RECORD_BYTES),
            "min.insync.replicas": str(max(replicas - 1, 1)),
        }
        # An inbox holds text from before redaction, so it is not kept for ever.
        special = {DEAD_LETTERS: {"cleanup.policy": "compact"}} | {
            name: {"retention.ms": str(30 * 86_400_000)} for name in INBOXES
        }
        wanted = {
            cluster.topic(name): {
                "num_partitions": 1 if name == ENCRYPTED else partitions,
                "replication_factor": replicas,
                "configs": durable | {"cleanup.policy": "delete"} | special.get(name, {}),
            }
            for name in names
            if cluster.topic(name) not in existing
        }
        if wanted:
            with suppress(TopicAlreadyExistsError):
                admin.create_topics(wanted, wait_for_metadata=True)
        if board_keys and cluster.key_folder:
            [receipts] = admin.describe_topics([cluster.topic(Topic.RECEIPTS)])
            if cluster.topic(Topic.RECEIPTS) in wanted:  # Never later: a second folder would get other keys.
                (cluster.key_folder / str(receipts["topic_id"])).mkdir()


class KafkaLog:
    def __init__(self, cluster: Cluster) -> None:
        self.cluster = cluster
        with _reported(cluster):
            self._admin = KafkaAdminClient(**_options(cluster))
            names = {cluster.topic(name): name for name in (*Topic, *INBOXES, ENCRYPTED)}
            described = {names[each["name"]]: each for each in self._admin.describe_topics(list(names))}
        counts = {len(described[name]["partitions"]) for name in Topic}
        if 0 in counts or len(counts) > 1:
            self._admin.close()
            raise BadConfig(
                f"the topics {cluster.prefix}.* "
                + (
                    "are missing or may not be read; `scorekeeper init` creates them"
                    if 0 in counts
                    else "must all have the same number of partitions"
                )
            )
        self.partitions: int = counts.pop()
        self.topics = {name for name, each in described.items() if len(each["partitions"]) == self.partitions}
        """An ACL may hide the inboxes, since they hold text from before redaction."""
        self.identity = str(described[Topic.RECEIPTS]["topic_id"])
        folder = cluster.key_folder and cluster.key_folder / self.identity
        self.keys = BoardKeys(folder) if folder and folder.is_dir() else None
        if described[ENCRYPTED]["partitions"] and not self.keys:
            self._admin.close()
            raise BadConfig(
                f"the topics {cluster.prefix}.* have a key for each board, but there is no {folder}; "
                "set SCOREKEEPER_BOARD_KEYS to the folder that `scorekeeper init` used"
            )
        self._consumers: dict[str, KafkaConsumer] = {}
        self._letters: dict[bytes, DeadLetter] = {}
        self._letters_read: dict[int, int] = {}

    @cached_property
    def _producer(self) -> KafkaProducer:
        limits = {
            "max_block_ms": ANSWER_SECONDS * 1000,
            "delivery_timeout_ms": DELIVERY_SECONDS * 1000,
            "max_request_size": MAX_RECORD_BYTES,
        }
        return KafkaProducer(
            **_options(self.cluster), **limits, acks="all", enable_idempotence=True, batch_size=256 * 1024
        )

    def append(self, topic: Topic, events: Sequence[tuple[Header, bytes]]) -> None:
        while events:
            used = self._generations(events) if topic is Topic.TURNS else {}
            records = ((event.board, self.outgoing(event, value)) for event, value in events)
            self._send(topic, ((board, *record) for board, record in records if record))
            # A key that an erasure has replaced meanwhile may be destroyed before the turn is read.
            replaced = {board for board, _ in self._generations(events).items() - used.items()} if used else set()
            events = [each for each in events if each[0].board in replaced]

    def _generations(self, events: Sequence[tuple[Header, bytes]]) -> dict[str, int]:
        return {board: self.keys.generation(board) for board in {each.board for each, _ in events}} if self.keys else {}

    def outgoing(
        self, content: Header | DeadLetter, value: bytes, generation: int | None = None
    ) -> tuple[bytes, Headers] | None:
        """A record's value and headers. None if its board's key is destroyed."""
        if isinstance(content, Header):
            return self.keys.seal_event(content, value, generation) if self.keys else (value, kafka_headers(content))
        sealed = self.keys.seal(content.owner, value, generation) if self.keys else value
        return (sealed, []) if sealed else None

    def incoming(self, topic: str, value: bytes) -> Opened | None:
        """None if it is erased. Anyone may write to an inbox, so nothing there is taken as ours."""
        return self.keys.open(value) if self.keys and topic not in INBOXES else Opened(value)

    def _send(self, topic: str, records: Iterable[tuple[str, bytes | None, list[tuple[str, bytes]]]]) -> None:
        with _reported(self.cluster):
            sent = [
                self._producer.send(
                    self.cluster.topic(topic), value, key.encode(), headers, partition_of(key, self.partitions)
                )
                for key, value, headers in records
            ]
            deadline = time.monotonic() + DELIVERY_SECONDS + 1
            for each in sent:
                each.get(max(deadline - time.monotonic(), 0.01))

    def read(self, topic: Topic, start: Position | None = None, board: str | None = None) -> Iterator[Record]:
        partitions = range(self.partitions) if board is None else [partition_of(board, self.partitions)]
        for each in self._fetch(topic, start or {}, partitions):
            key = (each.key or b"").decode(errors="replace")
            if board in (None, key) and (opened := self.incoming(topic, each.value or b"")):
                yield Record(each.partition, each.offset, key, opened.value)

    def ends(self, topic: str) -> dict[int, int]:
        with _reported(self.cluster):
            consumer = next(iter(self._consumers.values()), None) or self._consumer(
                topic
            )  # Each takes time to connect.
            ends = consumer.end_offsets(self._places(topic), ANSWER_SECONDS * 1000)
        return {place.partition: offset for place, offset in ends.items()}

    def _places(self, topic: str) -> list[TopicPartition]:
        return [TopicPartition(self.cluster.topic(topic), each) for each in range(self.partitions)]

    def _consumer(self, topic: str) -> KafkaConsumer:
        if topic not in self._consumers:
            # It fetches only what it knows to be there, and a waiting fetch would hold up the next question.
            consumer = KafkaConsumer(
                **_options(self.cluster),
                enable_auto_commit=False,
                isolation_level="read_committed",
                auto_offset_reset="earliest",
                fetch_max_wait_ms=0,
                max_partition_fetch_bytes=2**20,
            )
            consumer.assign(self._places(topic))
            consumer.pause(*self._places(topic))
            self._consumers[topic] = consumer
        return self._consumers[topic]

    def _fetch(self, topic: str, start: Position, partitions: Iterable[int]) -> Iterator[Any]:
        ends, places = self.ends(topic), self._places(topic)
        behind = {places[each]: ends[each] for each in partitions if start.get(each, 0) < ends[each]}
        with _reported(self.cluster):
            consumer, heard = self._consumer(topic), time.monotonic()
            consumer.pause(*places)
            for place in behind:
                consumer.seek(place, start.get(place.partition, 0))
                consumer.resume(place)
            while behind:
                for place, records in consumer.poll(100, 1000).items():
                    yield from (each for each in records if each.offset < behind.get(place, 0))
                    heard = time.monotonic()
                for place, end in list(behind.items()):
                    if (consumer.position(place, ANSWER_SECONDS * 1000) or 0) >= end:
                        consumer.pause(place)
                        del behind[place]
                if time.monotonic() - heard > DELIVERY_SECONDS:
                    raise Unavailable(f"Kafka at {self.cluster.servers} stopped sending {topic}")

    def first_record(self, topic: str, partition: int, start: int) -> Arrival | None:
        """The first committed record from `start` on."""
        records = self._fetch(topic, {partition: start}, [partition])
        return next((Arrival(each.offset, each.timestamp / 1000) for each in records), None)

    def committed(self, readers: Mapping[str, Sequence[str]]) -> dict[tuple[str, int], int]:
        """For each consumer group with its topics: the offset that it has committed in each topic and partition."""
        try:
            groups = self._admin.list_group_offsets([self.cluster.topic(name) for name in readers])
        except KafkaError:
            return {}  # No group has ever joined, or their coordinator is moving.
        return {
            (topic, place.partition): max(each.offset, 0)
            for name, topics in readers.items()
            for topic in topics
            for place, each in groups.get(self.cluster.topic(name), {}).items()
            if place.topic == self.cluster.topic(topic)
        }

    def add_dead_letters(self, letters: Sequence[DeadLetter]) -> None:
        records = ((each.id, self.outgoing(each, each.model_dump_json().encode())) for each in letters)
        self._send(DEAD_LETTERS, ((name, *record) for name, record in records if record))

    def dead_letters(self) -> Iterator[DeadLetter]:
        for each in self._fetch(DEAD_LETTERS, self._letters_read, range(self.partitions)):
            opened = self.incoming(DEAD_LETTERS, each.value or b"")
            self._letters_read[each.partition] = each.offset + 1
            self._letters.pop(each.key, None)
            with suppress(ValidationError):
                self._letters[each.key] = DeadLetter.model_validate_json(opened.value if opened else b"")
        return iter(sorted(self._letters.values(), key=lambda letter: letter.recorded_at))

    def count_dead_letters(self) -> int:
        return sum(1 for _ in self.dead_letters())

    def clear_dead_letters(self, ids: Sequence[str]) -> None:
        self._send(DEAD_LETTERS, ((each, None, []) for each in ids))

    def compact(self) -> None:
        """Only the brokers can."""

    def is_erasing(self, board: str, sequence: int) -> bool:
        return bool(self.keys and self.keys.earlier(board, sequence))

    def remains(self, board: str) -> list[str]:
        name, found = self.cluster.topic, []
        if not self.keys:
            found.append(
                f"Kafka keeps every record with the key {board!r}, in plain text, in partition "
                f"{partition_of(board, self.partitions)} of {', '.join(map(name, Topic))}. scorekeeper no longer "
                "serves them, but any client of those topics can read them."
            )
            if any(self.ends(DEAD_LETTERS).values()):
                found.append(f"{name(DEAD_LETTERS)} keeps the board's dead letters until the brokers compact it.")
        for inbox in INBOXES:
            if inbox not in self.topics or any(self.ends(inbox).values()):
                found.append(f"{name(inbox)} keeps any turn that was sent there, in plain text, until it expires.")
        return found

    def close(self) -> None:
        with suppress(KafkaError):
            if "_producer" in vars(self):
                self._producer.close(1)
            for client in (*self._consumers.values(), self._admin):
                client.close()


def _prepare_folder(folder: Path) -> None:
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BadConfig(f"cannot keep the board keys in {folder}: {error.strerror}") from None


def _options(cluster: Cluster) -> dict[str, Any]:
    timing = {
        "bootstrap_timeout_ms": ANSWER_SECONDS * 1000,
        "request_timeout_ms": 2 * ANSWER_SECONDS * 1000,
        "reconnect_backoff_max_ms": 1000,
    }
    return cluster.connection() | timing | {"client_id": "scorekeeper"}


@contextmanager
def _reported(cluster: Cluster) -> Iterator[None]:
    try:
        yield
    except (KafkaError, OSError) as error:
        raise Unavailable(f"cannot use Kafka at {cluster.servers} ({cluster.protocol}): {error}") from None
