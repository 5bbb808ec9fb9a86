"""`forbid:code=page.waitForTimeout`: a function, class or attribute that new code may not use."""

from collections.abc import Iterator, Sequence

from scorekeeper.events.effects import CODE_NAME, SHELL_OR_FILE, Effect
from scorekeeper.events.rules import NameRule, Rule
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.catalogue.tools import BUILT_IN, NAMES, own_name
from scorekeeper.services.policy.in_force import Breach, InForce
from scorekeeper.services.policy.kinds.base import TargetKind, TargetMode


class Names(TargetKind[NameRule]):
    rule_type = NameRule
    subjects = ("code",)

    def parse(self, mode: TargetMode, subject: str, value: str, catalogue: Catalogue) -> Rule:
        if not CODE_NAME.fullmatch(name := value.removesuffix("()")):
            raise ValueError(f"name a function, class or attribute, as in {mode}:code=os.system")
        return super().parse(mode, subject, name, catalogue)

    def names(self, rule: NameRule, effect: Effect) -> bool:
        """`os.path` is also in `os.path.join`, and `.locator` in `page.locator`. But `fetch` is not `api.fetch`."""
        parts = f"{rule.value}."
        is_a_member = rule.value.startswith(".") or not rule.value.isalpha() or not rule.value.islower()
        return effect.subject == "code" and any(
            f"{name}.".startswith(parts) or (is_a_member and f".{parts.lstrip('.')}" in f"{name}.")
            for name in effect.value.split()
        )

    def breaches(self, effects: Sequence[Effect], in_force: InForce) -> Iterator[Breach]:
        added = [each for each in effects if each.subject == "code"]
        # "Never call `sendEmail`" reads as a rule about code, and may mean a tool.
        tools = (each.value for each in effects if each.subject == "tool" and each.detail != SHELL_OR_FILE)
        added += [
            Effect(subject="code", value=name, detail=tool)
            for tool in tools
            if tool not in BUILT_IN and (name := own_name(tool)).lower() not in NAMES["also_code"]
        ]
        keys = {f"forbid:code={part}" for each in added for part in each.value.replace(".", " ").split()}
        in_use = in_force.keys_in_use(keys) if keys else ()
        for commitment, rule in in_force.rules(NameRule, sorted(in_use)) if in_use else ():
            for effect in added:
                if rule.mode == "forbid" and self.covers(rule, effect):
                    yield Breach(commitment, rule, effect.model_copy(update={"value": rule.value}))
