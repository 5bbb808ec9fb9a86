"""The board as one turn has changed it so far. Nothing is written: the verdict carries the changes."""

from collections.abc import Iterable
from typing import Any

from scorekeeper.events import ids
from scorekeeper.events.commitment import Actor, Claim, Commitment, Entitlement, Status
from scorekeeper.events.stages import Op, Reading, Ruling
from scorekeeper.events.turn import Link
from scorekeeper.projections.board import Board, index_keys
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import spell

MAX_CHANGES = 400
MAX_RELATED = 50


class Draft:
    """It answers the same lookups as a board, so the judge can be asked about it."""

    def __init__(self, board: Board, reading: Reading, catalogue: Catalogue) -> None:
        self.board, self.reading, self.catalogue = board, reading, catalogue
        self.actor, self.time, self.receipt_id = reading.actor, reading.time, reading.receipt_id
        self.parent_receipt_id, self.link = self._cause()
        self.lineage = board.lineage(self.actor, self.parent_receipt_id if self.link == "delegation" else None)
        self.memory = self.remembered = board.memory(self.actor)
        self.rulings: list[Ruling] = []
        self.changed: dict[str, Commitment] = {}
        self.problem, self.edited_lines = reading.problem, reading.edited_lines
        self._keys: dict[str, set[tuple[str, str]]] = {}
        self._made = 0

    def _cause(self) -> tuple[str | None, Link | None]:
        named = self.reading.parent_receipt_id
        if named is None or named == self.receipt_id:
            previous = self.board.last_receipt_id(self.actor)
            return previous, "continuation" if previous else None
        if self.reading.link:
            return named, self.reading.link
        parent = self.board.turn(named)
        # A delegator that names its delegate's report is carrying on, and must not inherit the delegate's limits.
        carries_on = parent is not None and self.actor in self.board.lineage(parent.actor)
        return named, "continuation" if carries_on else "delegation"

    def briefed_by(self, receipt_id: str) -> Actor | None:
        """Who sent the brief in that turn of this actor's."""
        turn = self.board.turn(receipt_id)
        parent_id = turn.parent_receipt_id if turn else self.parent_receipt_id
        parent = self.board.turn(parent_id) if parent_id else None
        if parent and parent.actor != self.actor:
            return parent.actor
        return next(iter(self.lineage[1:]), None)

    def get(self, commitment_id: str) -> Commitment | None:
        return self.changed.get(commitment_id) or self.board.get(commitment_id)

    def find(
        self,
        keys: Iterable[str],
        lineage: Iterable[Actor] | None = None,
        components: Iterable[str] | None = None,
        limit: int = -1,
    ) -> list[Commitment]:
        keys = list(keys)
        parts, actors = None if components is None else list(components), None if lineage is None else list(lineage)
        stored = self.board.find(keys, actors, parts, limit)
        if not self.changed:
            return stored
        wanted = set(keys)
        own = [
            each
            for each in self._reaching(actors)
            if any(key in wanted and (parts is None or part in parts) for key, part in self._keys[each.id])
        ]
        return [each for each in stored if each.id not in self.changed] + own

    def find_under(self, prefix: str, lineage: Iterable[Actor], limit: int = -1) -> list[Commitment]:
        actors = list(lineage)
        stored = [each for each in self.board.find_under(prefix, actors, limit) if each.id not in self.changed]
        own = (each for each in self._reaching(actors) if any(key.startswith(prefix) for key, _ in self._keys[each.id]))
        return [*stored, *own]

    def keys_in_use(self, keys: Iterable[str], lineage: Iterable[Actor]) -> set[str]:
        wanted = set(keys)
        return self.board.keys_in_use(wanted, lineage) | {
            key for own in self._keys.values() for key, _ in own if key in wanted
        }

    def related(self, keys: Iterable[str], components: Iterable[str] | None = None) -> list[Commitment]:
        """Those under `keys` that bind this actor, up to a number that keeps a turn's cost flat."""
        return self.find(keys, self.lineage, components, MAX_RELATED)

    def _reaching(self, lineage: list[Actor] | None) -> list[Commitment]:
        return [
            each for each in self.changed.values() if lineage is None or each.reach == "board" or each.actor in lineage
        ]

    @property
    def full(self) -> bool:
        if len(self.changed) >= MAX_CHANGES:
            self.problem = f"it stopped after changing {MAX_CHANGES} commitments"
        return len(self.changed) >= MAX_CHANGES

    def next_id(self) -> str:
        self._made += 1
        return ids.commitment_id(self.receipt_id, self._made)

    def commit(self, claim: Claim, **fields: Any) -> Commitment:
        document = self.reading.document
        entitlement = Entitlement(
            source=claim.speaker,
            quote=claim.evidence if claim.speaker == "evidence" else claim.quote,
            receipt_id=self.receipt_id,
            document=document.name if document and claim.line else "",
            line=claim.line,
        )
        made = {
            "id": self.next_id(),
            "claim": claim.text,
            "kind": claim.kind,
            "scope": claim.scope or (*spell(claim.rules), *(f"topic:{topic}" for topic in claim.topics)),
            "rules": claim.rules,
            "agent": self.actor.agent,
            "session": self.actor.session,
            "reach": claim.reach,
            "duration": claim.duration,
            "entitlement": entitlement,
            "time": self.time,
            "receipt_id": self.receipt_id,
        }
        return self.put(Commitment(**made | fields))

    def put(self, commitment: Commitment, **changes: Any) -> Commitment:
        commitment = commitment.model_copy(update=changes) if changes else commitment
        self.changed[commitment.id], self._keys[commitment.id] = commitment, index_keys(commitment)
        return commitment

    def rule(
        self,
        op: Op,
        commitment: Commitment | None,
        against: Iterable[Commitment] = (),
        *,
        reason: str = "",
        quote: str = "",
    ) -> None:
        self.rulings.append(
            Ruling(
                op=op,
                commitment_id=commitment and commitment.id,
                claim=commitment.claim if commitment else "",
                against=tuple(dict.fromkeys(each.id for each in against)),
                reason=reason,
                quote=quote,
            )
        )

    def challengers(self, incumbent: Commitment) -> list[Commitment]:
        return self.find([f"against:{incumbent.id}"], limit=MAX_RELATED) if incumbent.status == "conflicted" else []

    def end(self, commitment: Commitment, status: Status, note: str, successor: Commitment | None = None) -> None:
        """A conflict ends with either of its sides."""
        current = self.get(commitment.id) or commitment
        if not current.live:
            return
        challengers = self.challengers(current)
        self.put(current, status=status, note=note, superseded_by=successor and successor.id)
        for challenger in challengers:
            self.end(challenger, "superseded" if successor else "retracted", note, successor)
        for incumbent in filter(None, map(self.get, current.conflicts_with)):
            if incumbent.status == "conflicted" and not self.challengers(incumbent):
                self.put(incumbent, status="active")

    def remember(self, **changes: Any) -> None:
        if any(getattr(self.memory, name) != value for name, value in changes.items()):
            self.memory = self.memory.model_copy(update=changes)
