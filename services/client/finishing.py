"""Whether an agent that wants to stop should be sent back, and what to tell it. The hooks and the client share this."""

from collections.abc import Mapping
from typing import Any

FINISH_TOOL = "EndTurn"
"""The gate is asked about a call by this name, whose one effect is the act `finish`."""
_MAX_SHOWN = 5


def objections(receipt: Mapping[str, Any], unmet_checklist: str) -> str:
    """From the receipt of the final reply, and the gate's reason against finishing. Empty if there are none."""
    wrong = [each for each in receipt.get("reports", ()) if each["status"] in ("contradicted", "stale")]
    lines = [f'- "{each["quote"][:200]}" is {each["status"]}. {each["reason"]}' for each in wrong[:_MAX_SHOWN]]
    if wrong[_MAX_SHOWN:]:
        lines.append(f"- {len(wrong) - _MAX_SHOWN} more reports are contradicted or stale.")
    if unmet_checklist:
        lines.append(f"- {unmet_checklist}")
    printable = ("".join(each if each.isprintable() else " " for each in line) for line in lines)
    return "\n".join(["Before you finish, put these right or correct your reply:", *printable]) if lines else ""
