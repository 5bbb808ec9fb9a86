"""What a shell command does, worked out without running it."""

from scorekeeper.services.actions.shell.walker import installs_in, run

__all__ = ["installs_in", "run"]
