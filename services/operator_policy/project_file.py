"""The policy that is checked in at a project's root, and adding rules to it."""

import json
import re
import textwrap
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import cast

import yaml

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.policies import Policy, PolicyRule
from scorekeeper.services.operator_policy.files import literal_glob
from scorekeeper.services.policy.scope import spell

EMPTY = """\
# This project's policy. Agents cannot change it. After an edit, run `scorekeeper policy apply`.
name: project
rules: []
"""
_WORDS_IN_AN_ID = 6


def for_board(written: Policy, board: str) -> Policy:
    """Whatever the file says, a repository that someone cloned binds no other board, and replaces no other policy."""
    name = "project:" + re.sub(r"[/\s]", "-", board)[-90:]
    return written.but(name=name, boards=(literal_glob(board),))


def careful_rules() -> list[PolicyRule]:
    ready_made = yaml.safe_load(resources.files(__package__).joinpath("careful.yaml").read_text(encoding="utf-8"))
    return [PolicyRule.model_validate(each) for each in ready_made["rules"]]


def rule_for(commitment: Commitment) -> PolicyRule:
    """Nothing said in a conversation lifts a policy's rule, so one that waits for a go-ahead asks the user."""
    words = re.findall(r"[a-z0-9]+", commitment.claim.lower())[:_WORDS_IN_AN_ID]
    asking = {} if commitment.duration == "standing" else {"then": "ask", "approver": "user"}
    name = "-".join(words)[:50] or "rule"
    return PolicyRule.model_validate({"id": name, "claim": commitment.claim, "scope": spell(commitment.rules)} | asking)


def missing_from(policy: Policy, rules: Iterable[PolicyRule]) -> list[PolicyRule]:
    """Those whose scope it does not have yet, each with an id that is free."""
    scopes, taken = {frozenset(each.scope) for each in policy.rules}, {each.id for each in policy.rules}
    missing = []
    for rule in rules:
        if frozenset(rule.scope) not in scopes:
            name = rule.id if rule.id not in taken else f"{rule.id}-{len(taken) + 1}"
            scopes.add(frozenset(rule.scope))
            taken.add(name)
            missing.append(rule.model_copy(update={"id": name}))
    return missing


def with_rules(text: str, rules: Sequence[PolicyRule]) -> str:
    """A valid policy's text with more rules at the end of its list. Its comments and layout stay."""
    root = cast(yaml.MappingNode, yaml.compose(text, yaml.SafeLoader))
    key, listed = next(pair for pair in root.value if pair[0].value == "rules")
    added = [each.model_dump(mode="json", exclude_defaults=True) for each in rules]
    block = yaml.safe_dump(added, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)
    start, end = listed.start_mark.index, listed.end_mark.index
    if not listed.flow_style:
        end -= listed.end_mark.column if end < len(text) else 0
        head = text[:end] if text[:end].endswith("\n") else text[:end] + "\n"
        return head + textwrap.indent(block, " " * listed.start_mark.column) + text[end:]
    if not (listed.value or root.flow_style):
        indented = textwrap.indent(block, " " * (key.start_mark.column + 2)).rstrip("\n")
        return f"{text[:start].rstrip()}\n{indented}{text[end:]}"
    last = listed.value[-1].end_mark.index if listed.value else start + 1
    return text[:last] + ", " * bool(listed.value) + json.dumps(added, ensure_ascii=False)[1:-1] + text[last:]
