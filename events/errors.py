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


class CacheLost(Unavailable):
    """A cache was found damaged, and has been emptied. The work has to start again."""


class NoAnswer(Unavailable):
    """The gateway itself cannot be reached, as against the log behind it."""


class StaleHead(ScorekeeperError):
    """A receipt does not extend its board's chain as the log has it, so it was not stored."""

    def __init__(self, board: str, reason: str) -> None:
        super().__init__(f"a new receipt does not fit board {board!r}: {reason}")
        self.board = board


class NoReceipt(Unavailable):
    """The input is durable, and will get its receipt later."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"it is stored, but has no receipt yet: {cause}")


def cause_of(error: Exception) -> str:
    """An error in words for the user."""
    return str(error) if isinstance(error, ScorekeeperError | OSError) else f"{type(error).__name__}: {error}"
