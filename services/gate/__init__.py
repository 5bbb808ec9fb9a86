"""The gate: checks what a call would do against the board, before it runs."""

from scorekeeper.services.gate.answer import Answer, as_behind, judge_call, judge_effects, unchecked

__all__ = ["Answer", "as_behind", "judge_call", "judge_effects", "unchecked"]
