import os
import signal
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from tests.support import case_files, kafka, postgres
from tests.support.processes import Project

hypothesis_settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
hypothesis_settings.load_profile("seeded")

# Nothing of the developer's own set-up may reach a test: not their board, and never their model key.
for name in list(os.environ):
    if name.startswith(
        ("SCOREKEEPER_", "ANTHROPIC_", "OPENAI_", "OTEL_", "CLAUDE", "CODEX_", "GEMINI_", "LANGSMITH_", "LANGCHAIN_")
    ):
        del os.environ[name]

# Some machines set this. Each of the hundreds of commands that the tests start would then compile all its modules.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

# A run in the background ignores Ctrl-C, and the processes that it starts would too.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_addoption(parser):
    parser.addoption("--postgres", action="store_true", help="keep the read models of every test in PostgreSQL")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.get_closest_marker("kafka") or item.get_closest_marker("postgres"):
            item.add_marker(pytest.mark.xdist_group("kafka"))  # They share a broker and a database.
        if item.get_closest_marker("postgres"):
            item.add_marker(pytest.mark.integration)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and not hasattr(report, "wasxfail") and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"a test may not be skipped in CI: {report.longrepr}"
    return report


def pytest_terminal_summary(terminalreporter):
    for reason in sorted({each.longrepr[2] for each in terminalreporter.stats.get("skipped", ())}):
        terminalreporter.write_line(reason)


@pytest.fixture(scope="session")
def database():
    with postgres.Server() as server:
        yield server


@pytest.fixture(autouse=True)
def _chosen_database(request):
    wanted = request.config.getoption("postgres") or "on_postgres" in request.keywords
    with postgres.in_place_of_sqlite(request.getfixturevalue("database")) if wanted else nullcontext():
        yield


@pytest.fixture(params=["sqlite", pytest.param("postgres", marks=[pytest.mark.postgres, pytest.mark.on_postgres])])
def each_database(request):
    """A test that uses it runs twice: with the read models of its own process in SQLite, and in PostgreSQL."""
    return request.param


@pytest.fixture
def project(tmp_path):
    with Project(tmp_path) as project:
        yield project


@pytest.fixture
def service(project):
    with project.service() as service:
        yield service


@pytest.fixture(scope="session")
def played(tmp_path_factory, worker_id):
    """Plays a case file once in a run, however many tests and processes ask."""
    folder = tmp_path_factory.getbasetemp()
    return lambda path: case_files.play_once(path, folder if worker_id == "master" else folder.parent)


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    with kafka.Broker(tmp_path_factory.mktemp("kafka"), secure=True) as broker:
        yield broker


@pytest.fixture(scope="session")
def running_fleet(broker, tmp_path_factory):
    with kafka.fleet(broker, tmp_path_factory.mktemp("fleet")) as fleet:
        fleet.start("worker", "all")
        yield fleet


@pytest.fixture
def fleet(running_fleet):
    return running_fleet


@pytest.fixture(params=["embedded", pytest.param("kafka", marks=pytest.mark.kafka)])
def runtime(request):
    """A project on each runtime. The one on Kafka is shared, so a test keeps to a board of its own."""
    return request.getfixturevalue("project" if request.param == "embedded" else "fleet")


@pytest.fixture
def board():
    return f"board-{os.urandom(4).hex()}"
