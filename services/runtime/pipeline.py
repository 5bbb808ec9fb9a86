"""The one place that runs the extractor and the detector.

A bug that one input meets must not stop its board, or an agent could stall its own rules by finding one. So that input
gets a receipt with no rulings, whose `problem` says what happened, and `replay --into` can judge it again after a fix.
"""

import logging

from scorekeeper.events.errors import Unavailable
from scorekeeper.events.stages import Entry, Reading, Verdict
from scorekeeper.projections.board import Board
from scorekeeper.services.detector import decide, empty_verdict
from scorekeeper.services.extractor.worker import extract
from scorekeeper.services.policy.catalogue import Catalogue

log = logging.getLogger("scorekeeper.pipeline")


class Pipeline:
    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue

    def read(self, entry: Entry) -> Reading:
        return extract(entry, self._catalogue)

    def decide(self, board: Board, reading: Reading) -> Verdict:
        where = {"receipt_id": reading.receipt_id, "board": reading.board}
        try:
            verdict = decide(board, reading, self._catalogue)
        except (Unavailable, MemoryError):
            raise  # The input is not at fault, and is tried again.
        except Exception as error:
            log.exception("the detector failed", extra=where)
            problem = f"the turn was not judged: the detector raised {type(error).__name__}"
            return empty_verdict(board, reading, self._catalogue, problem)
        if verdict.problem and verdict.type == "turn":
            log.warning("%s: %s", verdict.receipt_id, verdict.problem, extra=where)
        return verdict

    def judge(self, board: Board, entry: Entry) -> Verdict:
        return self.decide(board, self.read(entry))
