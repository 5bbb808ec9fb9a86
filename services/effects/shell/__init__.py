"""What a shell command does, worked out without running it."""

from scorekeeper.services.effects.shell.walker import installs_in, run

__all__ = ["installs_in", "run"]
