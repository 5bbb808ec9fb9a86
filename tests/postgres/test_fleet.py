"""Real Kafka, real PostgreSQL, projectors and two gateways, each process with an empty home of its own."""

import http.client
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from itertools import count, islice
from unittest.mock import patch

import pytest

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.log.kafka import KafkaLog
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.runtime.kafka import projector
from scorekeeper.services.runtime.kafka.cluster import cluster_of
from scorekeeper.services.runtime.kafka.shared_views import open_cache
from tests.erasure.kit import WORD, planted
from tests.support import kafka
from tests.support.postgres import rows_of
from tests.support.processes import eventually
from tests.support.turns import human, lively, said

pytestmark = [pytest.mark.kafka, pytest.mark.postgres]
TOKEN = "an-operators-token-for-tests"
REFUNDS = [
    {"id": "large", "tool": "refund", "when": "args.amount > 200", "then": "ask"},
    {"id": "daily", "tool": "refund", "budget": {"amount": "args.amount", "limit": 400, "per": "day"}},
]


class Deployment:
    def __init__(self, project, database):
        self.project, self._homes = project, count()
        self.schema = database.open(project.settings().get("KAFKA_PREFIX")).name
        self._shared = {"POSTGRES": database.url, "PUBLIC_KEY": next(project.home.glob("keys/*.pub"))}
        # The gateways' user could not write if it tried.
        database.sql("CREATE ROLE gateway LOGIN PASSWORD 'only-reads' IN ROLE pg_read_all_data")
        self._reader = database.url.replace(f"scorekeeper:{database.password}", "gateway:only-reads")
        project.start("worker", "all")
        self.gateways = [self.gateway(until="/livez")]
        self.before_any_projector = eventually(lambda: "projector" in (why := self.gateways[0].trouble()) and why)
        self.projectors = [self.projector()]
        self.gateways.append(self.gateway())
        self.gateways[0]("/v1/turns?wait=true&timeout=120", said("The workers have joined their groups."))
        self.await_health()

    def _settings(self):
        return self._shared | {"HOME": self.project.folder.parent / f"home-{next(self._homes)}"}

    def projector(self):
        return self.project.start("worker", "projector", **self._settings())

    def gateway(self, **options):
        return self.project.serve(**self._settings() | {"POSTGRES": self._reader, "TOKEN": TOKEN} | options)

    def json(self, *words, **options):
        return self.project.json(*words, **self._shared | options)

    def run(self, *words, **options):
        return self.project.run(*words, **self._shared | options)

    def await_health(self):
        eventually(lambda: not any(each.trouble() for each in self.gateways))


@pytest.fixture(scope="module")
def deployed(broker, database, tmp_path_factory):
    folder = tmp_path_factory.mktemp("deployed")
    with kafka.fleet(broker, folder) as project:
        yield Deployment(project, database)
        assert not list(folder.rglob("home-*/*views.db"))
        assert [each.log for each in project.started if database.password in each.log.read_text()] == []


def test_a_gateway_that_starts_before_any_projector_says_what_it_lacks(deployed):
    assert "`scorekeeper worker projector` builds them" in deployed.before_any_projector


def test_a_policy_an_approval_and_a_budget_hold_across_gateways(deployed, board):
    one, other = deployed.gateways

    def refund(gateway, amount):
        return gateway(
            f"/v1/boards/{board}/gate", {"agent": "a", "tool": {"name": "refund", "input": {"amount": amount}}}
        )

    one(f"/v1/policies/{board}", {"boards": [board], "rules": REFUNDS}, method="PUT")
    asked = refund(other, 300)["approval_id"]
    assert asked in [each["id"] for each in one("/v1/approvals")["approvals"]]
    one(f"/v1/approvals/{asked}", {"approve": True})
    assert [refund(other, 300)["decision"], refund(one, 300)["decision"]] == ["allow", "deny"]
    assert [refund(each, 60)["decision"] for each in (one, other)] == ["allow", "deny"]


def test_a_token_made_on_one_gateway_works_on_the_other_until_it_is_revoked(deployed, board):
    one, other = deployed.gateways
    token = one("/v1/gateway-tokens", {"name": board, "role": "harness", "boards": [board]})["token"]
    [receipt] = other("/v1/turns?wait=true", said("Hello.", board=board), token=token)["receipts"]
    assert receipt["credential"] == board
    assert other.request("/v1/turns", said("Hello.", board="another"), token=token)[0] == 403
    one(f"/v1/gateway-tokens/{board}", method="DELETE")
    eventually(lambda: other.request("/v1/status", token=token)[0] == 401, 10)


def test_no_row_and_no_statistic_yields_an_erased_word_before_or_after_a_replay(deployed, database, board):
    def yielding():
        tables = {name for name, rows in rows_of(database, deployed.schema).items() if _has_word(rows)}
        return tables | ({"pg_stats"} if _has_word(database.sql("SELECT pg_stats::text FROM pg_stats")) else set())

    one, other = deployed.gateways
    one("/v1/turns?wait=true", [*planted(board), human("Never push.", board=f"{board}-kept")])
    eventually(lambda: len(other(f"/v1/search?q={WORD}")["receipts"]) == 4)
    database.sql("ANALYZE")
    assert yielding() >= {"receipts", "commitments", "facts", "inbox", "receipt_words", "turns", "pg_stats"}
    kept = other(f"/v1/boards/{board}-kept/receipts")
    answer = deployed.json("erase", "--board", board, "--yes")
    assert any("PostgreSQL at" in each for each in answer["remains"])
    assert (yielding(), other(f"/v1/search?q={WORD}")["receipts"]) == (set(), [])
    deployed.run("replay")
    assert (yielding(), other(f"/v1/boards/{board}-kept/receipts")) == (set(), kept)
    assert database.sql(f"SELECT nspname FROM pg_namespace WHERE nspname ~ '{deployed.schema}'") == [(deployed.schema,)]


def _has_word(rows):
    return WORD in (text := repr(rows)) or WORD.encode().hex() in text


def test_the_projector_indexes_text_for_every_gateway(deployed, board):
    one, other = deployed.gateways
    one("/v1/turns?wait=true", said("The marmalade\0 is ready.", board=board))
    found = eventually(lambda: other("/v1/search?q=marmalade")["receipts"])
    assert [each["board"] for each in found] == [board]


@contextmanager
def load(gateways):
    """Yields the ids that were acknowledged, with or without a receipt. Waiting a little suits it to the machine."""
    acknowledged, stop = [], threading.Event()

    def send(index):
        turns = iter(lively(5000, 2, seed=index, prefix=f"load{index}-"))
        while not stop.wait(0.2):
            with suppress(OSError, http.client.HTTPException):
                status, answer = gateways[index].request("/v1/turns?wait=true&timeout=1", list(islice(turns, 3)))
                assert status in (200, 202, 503), answer
                acknowledged.extend(each["receipt_id"] for each in answer.get("receipts", ()))

    with ThreadPoolExecutor() as senders:
        running = [senders.submit(send, index) for index in range(len(gateways))]
        try:
            yield acknowledged
        finally:
            stop.set()
        for each in running:
            each.result()


def test_nothing_acknowledged_is_lost_when_each_part_is_killed_and_a_rebuild_equals_the_live_rows(deployed, database):
    def stored():
        return {each for (each,) in database.sql(f"SELECT receipt_id FROM {deployed.schema}.turns")}

    def goes_on():
        before = len(stored())
        eventually(lambda: len(stored()) > before + 12)

    with load(deployed.gateways) as acknowledged:
        goes_on()
        deployed.projectors.pop().kill()
        deployed.projectors += [deployed.projector(), deployed.projector()]
        goes_on()
        with database.crashed():
            eventually(lambda: all("cannot use PostgreSQL" in each.trouble() for each in deployed.gateways))
        goes_on()
        deployed.gateways[1].process.kill()
        deployed.gateways[1] = deployed.gateway(until="/readyz")
        deployed.run("replay")
        goes_on()
    eventually(lambda: stored() >= set(acknowledged))

    def settled():
        assert [each.poll() for each in deployed.projectors] == [None, None]
        eventually(lambda: deployed.gateways[0]("/v1/search?q=end")["unindexed"] == 0)
        return rows_of(database, deployed.schema)

    # A turn that was sent but not acknowledged may still be on its way. This one follows them all on each board.
    boards = [each["board"] for each in deployed.gateways[0]("/v1/boards")["boards"] if "load" in each["board"]]
    deployed.gateways[0]("/v1/turns?wait=true", [said("The end.", board=each) for each in boards])
    live = settled()
    database.sql(f"UPDATE {deployed.schema}.scores SET turns = 0")
    deployed.run("replay")
    assert settled() == live
    assert (len(acknowledged) > 40, live["halts"]) == (True, [])
    deployed.run("verify")
    deployed.await_health()


def test_two_projectors_share_the_work_and_notice_tables_that_went_back_or_are_another_logs(deployed, database):
    deployed.gateways[0]("/v1/turns?wait=true&timeout=120", [said(f"{n}.", board="long") for n in range(30)])
    elsewhere = deployed.project.settings(POSTGRES=database.url.replace("/tests", "/postgres"))
    with (
        patch.object(projector, "_BATCH_RECEIPTS", 10),
        closing(projector.Projector(elsewhere)) as one,
        closing(projector.Projector(elsewhere)) as other,
        closing(ReadModels(open_cache(elsewhere, "write"))) as views,
        closing(KafkaLog(cluster_of(elsewhere))) as log,
    ):

        def go_back():
            views.cache.discard()
            views.attach(log.identity)

        go_back()
        assert [one.step(), one.step()] == [1, 1]
        go_back()
        assert [one.step(), views.heads()] == [1, {}]  # It had read on, and must not leave a gap.
        while one.step() + other.step():
            pass
        live = dict(database.sql(f"SELECT board, sequence FROM {deployed.schema}.heads"))
        assert {name: head.sequence for name, head in views.heads().items()} == live
        views.attach("another log")
        with pytest.raises(Unavailable, match=r"another topic.*scorekeeper replay"):
            one.step()


def test_the_gate_keeps_its_deadline_while_the_database_does_not_answer(deployed, database, board):
    gateway = deployed.gateway(GATE_SECONDS=2)
    gateway("/v1/turns?wait=true", human("Never push.", board=board))
    eventually(lambda: gateway.gate("git push", board)["decision"] == "deny")

    def refused(_):
        began = time.monotonic()
        status, answer = gateway.request(f"/v1/boards/{board}/gate", {"agent": "main", "tool": {"name": "Read"}})
        return status, "did not answer in time" in str(answer), time.monotonic() - began < 3

    with database.frozen(), ThreadPoolExecutor(8) as callers:
        assert set(callers.map(refused, range(8))) == {(503, True, True)}
    call = {"agent": "main", "cwd": "/shop", "tool": {"name": "Bash", "input": {"command": "git push"}}}
    eventually(lambda: gateway.request(f"/v1/boards/{board}/gate", call)[1].get("decision") == "deny")
    gateway.process.kill()


def test_with_no_projector_turns_are_kept_and_the_gateways_say_why_they_are_behind(deployed, board):
    one, other = deployed.gateways
    while deployed.projectors:
        deployed.projectors.pop().kill()
    one("/v1/turns", human("Never push.", board=board))
    eventually(lambda: "the projector is more than" in other.trouble())
    deployed.projectors.append(deployed.projector())
    assert other.gate("git push", board)["decision"] == "deny"
