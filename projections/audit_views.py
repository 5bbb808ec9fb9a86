"""The read models that an audit reads, folded from verdicts that nobody signs."""

from scorekeeper.events.proof.chain import Head
from scorekeeper.events.stages import FINDINGS, Receipt, Verdict
from scorekeeper.events.wire import encode
from scorekeeper.projections.read_models import ReadModels
from scorekeeper.projections.storage import history, scores, settlements, timeline

_UNSIGNED = {"previous_hash": None, "key_id": "", "signature": ""}


class AuditViews(ReadModels):
    """Of the receipts, it keeps only those that a finding may cite."""

    def take(self, verdict: Verdict) -> None:
        row = self.boards[verdict.board].fold(verdict)
        for fold in (timeline.fold, scores.fold, settlements.fold):
            fold(self.cache, row, verdict, b"")
        if verdict.passes or any(each.op in FINDINGS for each in verdict.rulings):
            receipt = Receipt.model_validate(verdict.__dict__ | _UNSIGNED)
            history.fold(self.cache, row, receipt, encode(receipt))
        self.progress.set_head(verdict.board, Head(verdict.sequence))
