"""The model worker on a thread, beside a gateway or the hooks."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scorekeeper.services.keeper import Keeper
from scorekeeper.services.ledger import keep_stepping
from scorekeeper.services.settings import Settings


def _run(settings: Settings, stop: threading.Event) -> None:
    from scorekeeper.services.model.worker import ModelWorker

    with Keeper(settings) as keeper, closing(ModelWorker(keeper)) as worker:
        keep_stepping("model", worker.step, settings.home, stop)


@contextmanager
def reading(settings: Settings) -> Iterator[None]:
    """Embedded, there is no other process to do it. On Kafka, `scorekeeper worker model` does."""
    if not settings.uses_model or settings.kafka:
        yield
        return
    from scorekeeper.services.model.backends import model_config, open_backend

    open_backend(model_config(settings))  # A bad setting should stop the caller, and not just a thread.
    stop = threading.Event()
    thread = threading.Thread(target=_run, args=(settings, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
