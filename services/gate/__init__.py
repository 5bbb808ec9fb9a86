"""The gate: holds what a call would do against the board, before it runs."""

from scorekeeper.services.gate.answer import Answer, judge_call, judge_effects

__all__ = ["Answer", "judge_call", "judge_effects"]
