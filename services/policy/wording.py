"""Effects in words."""

from scorekeeper.events.effects import FLOOR, Effect
from scorekeeper.projections.text import one_line
from scorekeeper.services.policy.catalogue import Catalogue

_VERBS = {
    "write": "changes", "create": "creates", "delete": "deletes", "read": "reads", "run": "runs", "use": "uses",
    "construct": "adds the construct", "change": "renames or removes", "disarm": "switches off the hooks in",
}  # fmt: skip


def describe(effect: Effect, catalogue: Catalogue, *, done: bool = False) -> str:
    """What an effect does, as a verb phrase."""
    technology = (
        catalogue.technologies.get(effect.value) if effect.subject not in _VERBS or effect.subject == "use" else None
    )
    value = one_line(technology.label if technology else effect.value, 120)
    if effect.subject == "act":
        return f"{'goes on to' if done else 'would'} {value.replace('-', ' ')}" + (
            f" ({one_line(effect.detail, 80)})" if effect.detail else ""
        )
    if effect.subject.startswith(FLOOR):
        return f"raises the minimum {effect.subject.removeprefix(FLOOR)} version to {value.replace('>', 'above ')}"
    where = f" in {one_line(effect.path, 120)}" if effect.path and effect.path != effect.value else ""
    return f"{_VERBS.get(effect.subject, 'uses')} {value}{where}"
