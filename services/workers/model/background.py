"""The model worker on a thread, beside a gateway or the hooks."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from scorekeeper.services.app.service import BoardService
from scorekeeper.services.config.settings import Settings


def _run(settings: Settings, stop: threading.Event) -> None:
    from scorekeeper.services.workers.follower import run_follower
    from scorekeeper.services.workers.model.worker import ModelWorker

    with BoardService(settings) as service, closing(ModelWorker(service)) as worker:
        run_follower("model", worker.step, settings.home, stop)


@contextmanager
def reading(settings: Settings) -> Iterator[None]:
    """Embedded, there is no other process to do it. On Kafka, `scorekeeper worker model` does."""
    if not settings.uses_model or settings.kafka:
        yield
        return
    from scorekeeper.services.workers.model.backends import model_config, open_backend

    open_backend(model_config(settings))  # A bad setting should stop the caller, and not just a thread.
    stop = threading.Event()
    thread = threading.Thread(target=_run, args=(settings, stop), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(5)
