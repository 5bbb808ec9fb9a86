"""Who delegates to whom on a board, and whose limits bind each actor.

An actor may have several delegators, and a link that would close a cycle is left out. Most actors in a long chain of
hand-offs hold no commitment of their own, so each actor also points to the nearest ones above it that do. Finding the
limits that bind an actor then takes a step for each holder, and not for each hand-off.
"""

from collections.abc import Iterator

from scorekeeper.events.commitment import Actor
from scorekeeper.projections.storage.database import Database

SCHEMA = """
CREATE TABLE IF NOT EXISTS delegations (
    board TEXT, delegate TEXT, delegator TEXT, PRIMARY KEY (board, delegate, delegator)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS delegates ON delegations (board, delegator);
CREATE TABLE IF NOT EXISTS holders (board TEXT, actor TEXT, PRIMARY KEY (board, actor)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS nearest_holders (
    board TEXT, actor TEXT, holder TEXT, PRIMARY KEY (board, actor, holder)) WITHOUT ROWID;
"""
_ABOVE = (
    "WITH RECURSIVE above(actor) AS (SELECT CAST(?2 AS TEXT) UNION "
    "SELECT delegator FROM above CROSS JOIN delegations ON board = ?1 AND delegate = above.actor) "
)


def actor_key(actor: Actor) -> str:
    return f"{actor.agent}\n{actor.session}"


def _actor(key: str) -> Actor:
    return Actor(*key.split("\n", 1))


class Delegations:
    def __init__(self, db: Database, board: str) -> None:
        self._db, self._board = db, board

    def add(self, delegator: Actor, delegate: Actor) -> None:
        if delegator == delegate or self.is_delegate(delegator, of=delegate):
            return
        if delegator.agent:  # The files that bind the delegator's session bind its delegates too.
            self.add(Actor.of_session(delegator.session), delegate)
        above, below = actor_key(delegator), actor_key(delegate)
        if self._db.execute(
            "INSERT INTO delegations VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1", (self._board, below, above)
        ):
            for holder in [above] if self._is_holder(above) else self._nearest_holders(above):
                self._point_to(holder, below)

    def add_holder(self, actor: Actor) -> None:
        holder = actor_key(actor)
        if self._db.execute(
            "INSERT INTO holders VALUES (?, ?) ON CONFLICT DO NOTHING RETURNING 1", (self._board, holder)
        ):
            for delegate in self._delegates(holder):
                self._point_to(holder, delegate)

    def delegators(self, actor: Actor) -> Iterator[Actor]:
        rows = self._db.execute(_ABOVE + "SELECT actor FROM above WHERE actor != ?2", (self._board, actor_key(actor)))
        return (each for (key,) in rows if (each := _actor(key)).agent)

    def direct_delegators(self, actor: Actor) -> list[Actor]:
        query = "SELECT delegator FROM delegations WHERE board = ? AND delegate = ? ORDER BY 1"
        return [
            each for (key,) in self._db.execute(query, (self._board, actor_key(actor))) if (each := _actor(key)).agent
        ]

    def delegates(self, actor: Actor, limit: int) -> list[Actor]:
        found = [actor_key(actor)]
        for each in found:
            if len(found) > limit:
                break
            found += [key for key in self._delegates(each, limit) if key not in found]
        return [_actor(key) for key in found[1 : limit + 1]]

    def is_delegate(self, actor: Actor, of: Actor) -> bool:
        # The usual question is about a new actor, which has no delegates, so the walk up is not needed.
        delegates = "SELECT 1 FROM delegations INDEXED BY delegates WHERE board = ? AND delegator = ? LIMIT 1"
        if actor == of or not self._db.value(delegates, (self._board, actor_key(of))):
            return False
        query = _ABOVE + "SELECT 1 FROM above WHERE actor = ?3 LIMIT 1"
        return bool(self._db.value(query, (self._board, actor_key(actor), actor_key(of))))

    def holders(self, actor: Actor) -> list[Actor]:
        rows = self._db.execute(
            "WITH RECURSIVE above(actor) AS (SELECT CAST(?2 AS TEXT) UNION SELECT ?3 "
            "UNION SELECT holder FROM above "
            "CROSS JOIN nearest_holders near ON board = ?1 AND near.actor = above.actor) SELECT actor FROM above",
            (self._board, actor_key(actor), session := actor_key(Actor.of_session(actor.session))),
        )
        return [_actor(key) for (key,) in rows if key != session]

    def _is_holder(self, actor: str) -> bool:
        return bool(self._db.value("SELECT 1 FROM holders WHERE board = ? AND actor = ?", (self._board, actor)))

    def _nearest_holders(self, actor: str) -> list[str]:
        query = "SELECT holder FROM nearest_holders WHERE board = ? AND actor = ? ORDER BY 1"
        return [holder for (holder,) in self._db.execute(query, (self._board, actor))]

    def _delegates(self, actor: str, limit: int = -1) -> list[str]:
        query = (
            "SELECT delegate FROM delegations INDEXED BY delegates WHERE board = ? AND delegator = ? ORDER BY 1 LIMIT ?"
        )
        return [delegate for (delegate,) in self._db.execute(query, (self._board, actor, limit))]

    def _point_to(self, holder: str, first: str) -> None:
        """From `first` down to the next holders, through which the actors below them reach this one."""
        waiting, insert = [first], "INSERT INTO nearest_holders VALUES (?, ?, ?) ON CONFLICT DO NOTHING RETURNING 1"
        while waiting:
            actor = waiting.pop()
            if self._db.execute(insert, (self._board, actor, holder)) and not self._is_holder(actor):
                waiting += self._delegates(actor)
