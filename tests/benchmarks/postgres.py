"""A new gateway on PostgreSQL at 1,000,000 receipts and 10,000 boards, against a tenth of that; and the projector.

One board of 100 turns goes through Kafka and the projector. The server then copies its rows to the other boards under
new ids, so the topic holds only the first. One board in ten has an ask that waits. BOARDS sets another size.
"""

import os
import re
import time
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from scorekeeper.events.wire import Topic
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.services.app.gating import judge_request
from tests.benchmarks.console import one_board
from tests.benchmarks.timing import cpu_of, interleaved, seconds
from tests.support import kafka, postgres
from tests.support.processes import BIN, Project, eventually
from tests.support.turns import lively, record, request

BOARDS = int(os.environ.get("BOARDS", 10_000))
ROUNDS = 3
_MARK = "@@@@@"
"""Stands for a board's number in the rows that are copied."""
_TURN_ROWS, _OTHER_ROWS = ("turn", "id"), ("ordinal",)


def _copied(column, kind, table, turns):
    """The column of the first board's rows with the mark in it, and that of copy `n`."""
    if kind == "bigint" and column in (*_TURN_ROWS, *_OTHER_ROWS):
        return column, f"{column} + n * {turns if column == 'turn' or table in ('turns', 'receipts') else 1000}"
    if kind != "text" and column != "stored":
        return column, column
    text = "convert_from(stored, 'UTF8')" if column == "stored" else column
    text = rf"""regexp_replace({text}, '\m([rca]-)[0-9a-f]{{5}}', '\1{_MARK}', 'g')"""
    text = f"""replace({text}, '"board":"model"', '"board":"b{_MARK}"')"""
    copy = f"replace({column}, '{_MARK}', lpad(n::text, 5, '0'))"
    return (
        f"'b{_MARK}'::text" if column == "board" else text,
        f"convert_to({copy}, 'UTF8')" if column == "stored" else copy,
    )


def _multiply(server, schema, boards):
    with psycopg.connect(server.url, autocommit=True, options=f"-c search_path={schema}") as db:
        [(turns,)] = db.execute("SELECT max(id) FROM turns")
        listed = "SELECT table_name::text, column_name::text, data_type::text FROM information_schema.columns"
        tables = {}
        for table, column, kind in db.execute(f"{listed} WHERE table_schema = '{schema}' ORDER BY ordinal_position"):
            tables.setdefault(table, {})[column] = _copied(column, kind, table, turns)
        for table, columns in tables.items():
            if columns.keys() & {"board", "turn", "stored"}:
                first = ", ".join(f"{marked} AS {name}" for name, (marked, _) in columns.items())
                db.execute(
                    f"WITH first AS MATERIALIZED (SELECT {first} FROM {table}) INSERT INTO {table} "
                    f"SELECT {', '.join(copy for _, copy in columns.values())} "
                    f"FROM generate_series(1, {boards - 1}) n, first {'WHERE n % 10 = 0' * (table == 'approvals')}"
                )
        db.execute(f"VACUUM ANALYZE {', '.join(tables)}")
        return db.execute("SELECT count(*) FROM receipts").fetchone()[0]


def _fleet(stack, broker, server, folder, boards):
    fleet = stack.enter_context(kafka.fleet(broker, folder))
    with fleet.service(KAFKA="") as embedded:
        one_board(embedded)
    fleet.run("migrate")
    fleet.run("worker", "projector", "--once", POSTGRES=server.url)
    return fleet, _multiply(server, server.open(fleet.settings().get("KAFKA_PREFIX")).name, boards)


def _new_gateway(fleet, server, board):
    """From its start, with an empty home, to its gate's first answer. Memory is read after a round of upkeep."""
    began, home = time.perf_counter(), fleet.folder.parent / f"home-{len(fleet.started)}"
    gateway = fleet.serve(until="/readyz", program=BIN / "scorekeeper", POSTGRES=server.url, HOME=home)
    assert gateway.gate("ls", board)["decision"] != "deny"
    ready, cpu = time.perf_counter() - began, cpu_of(gateway.process.pid)
    assert len(gateway(f"/v1/boards/{board}")["commitments"]) > 2
    eventually(lambda: b'scorekeeper_asks_waiting{approver="user"}' in gateway("/metrics"))
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{gateway.process.pid}/status").read_text())[1]) / 1024
    gateway.process.terminate()
    gateway.process.wait()
    return ready, cpu, peak


def _folding(server, folder):
    with Project(folder) as project, project.service() as service, closing(server.open("folding")) as cache:
        record(service, *lively(1500, 3))
        records = list(service.log.read(Topic.RECEIPTS))
        cache.discard()
        both = {"SQLite": ReadModels(folder / "views.db"), "PostgreSQL": ReadModels(cache)}
        took = dict.fromkeys(both, 0.0)
        for start in range(0, len(records), 60):
            for name, views in both.items():
                took[name] += seconds(partial(views.follow, records[start : start + 60]))
        yield "receipts folded a second: " + ", ".join(
            f"{len(records) / each:,.0f} in {name}" for name, each in took.items()
        )
        call = request("git push", board="b0")
        judges = {
            name: partial(judge_request, call, views.board("b0"), service.settings) for name, views in both.items()
        }
        times = interleaved(judges, 301)
        yield "judging a call: " + ", ".join(f"{median(each) * 1000:.2f} ms on {name}" for name, each in times.items())


def measure(folder):
    with ExitStack() as stack:
        server, broker = stack.enter_context(postgres.Server()), stack.enter_context(kafka.Broker(folder / "kafka"))
        yield from _folding(server, folder / "folding")
        fleets = {each: _fleet(stack, broker, server, folder / str(each), each) for each in (BOARDS // 10, BOARDS)}
        samples = {each: [] for each in fleets}
        for _ in range(ROUNDS):
            for boards, (fleet, _) in fleets.items():
                samples[boards].append(_new_gateway(fleet, server, f"b{boards - 1:05}"))
        small, large = ([median(each) for each in zip(*rounds, strict=True)] for rounds in samples.values())
        yield "a new gateway at {:,} receipts, then at {:,}:".format(*(receipts for _, receipts in fleets.values()))
        for name, before, after in zip(
            ("seconds to start", "CPU seconds", "MB at its peak"), small, large, strict=True
        ):
            yield f"  {name}: {before:.1f}, then {after:.1f}, {after / before:.2f} times as much"
