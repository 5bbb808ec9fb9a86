"""What a shell command does, worked out without running it."""

from scorekeeper.services.actions.shell.walker import analyse_script, record_installs

__all__ = ["analyse_script", "record_installs"]
