"""All SQL outside the log: the read models' tables, and the state that workers, hooks and the gateway keep.

Each module takes a `Database` and offers typed methods. No other package touches a connection.
"""

from scorekeeper.projections.storage.database import Cache

__all__ = ["Cache"]
