"""Logs as JSON lines on standard error. They carry ids, and never a turn's text."""

import json
import logging
import traceback
from datetime import UTC, datetime

from scorekeeper.events.times import instant

_IDS = ("receipt_id", "board", "worker", "partition")


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": instant(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        line |= {name: getattr(record, name) for name in _IDS if hasattr(record, name)}
        if record.exc_info and record.exc_info[0]:  # Where it happened, but not its message, which may quote the input.
            line["error"] = record.exc_info[0].__name__
            line["trace"] = "".join(traceback.format_tb(record.exc_info[2]))
        return json.dumps(line)


def log_as_json(level: str | None) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines())
    verbose = (level or "").lower() == "debug"
    logging.basicConfig(level=logging.INFO if verbose else logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("scorekeeper").setLevel(
        logging.getLevelNamesMapping().get((level or "info").upper(), logging.INFO)
    )
