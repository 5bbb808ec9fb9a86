"""Failures that a user can act on. Anything else that is raised is a bug of ours."""


class ScorekeeperError(Exception):
    """Its message names the cause and is fit to show as it is."""


class BadInput(ScorekeeperError):
    """The caller's data is malformed."""


class TooLarge(BadInput):
    """The caller's data is past a stated limit."""


class TurnIdReused(BadInput):
    """A turn id is already in the log with other content."""


class NotFound(ScorekeeperError):
    """No board, receipt or commitment has that name."""


class NotPermitted(ScorekeeperError):
    """The caller's role does not allow this."""


class Unavailable(ScorekeeperError):
    """The log cannot be reached. Nothing was acknowledged, and trying again is safe."""


class BadConfig(ScorekeeperError):
    """A setting, the config file or a key cannot be used."""


class UnknownVersion(ScorekeeperError):
    """An event was written by a newer release."""


class BrokenChain(ScorekeeperError):
    """The log holds something that the notary did not write."""
