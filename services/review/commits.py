"""Which rules a repository's own recent commits break. A rule that its maintainers keep breaking was likely misread."""

import shlex
from collections.abc import Sequence
from typing import NamedTuple

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.effects import Effect
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Place, analyse, analyse_changes
from scorekeeper.services.policy import judge
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.in_force import InForce, ListIndex
from scorekeeper.services.policy.wording import describe
from scorekeeper.services.review.git import Commit, Repository

COMMITS = 40
MAX_FILES_IN_A_COMMIT = 50
"""A larger commit is a reformatting or an import, and is not judged."""
_FEWEST_FOR_A_WARNING = 3


class Breakage(NamedTuple):
    commits: list[str]
    example: str
    """What the latest of them does."""


class CommitCheck(NamedTuple):
    judged: int
    broken: dict[str, Breakage]
    """By commitment id, for the rules that several commits broke."""


def check_commits(repository: Repository, rules: Sequence[Commitment], catalogue: Catalogue) -> CommitCheck:
    in_force, judged = InForce(ListIndex(rules), (), catalogue), 0
    broken: dict[str, Breakage] = {}
    for commit in repository.recent_commits(COMMITS):
        if (effects := _effects(repository, commit, catalogue)) is None:
            continue
        judged += 1
        for rule_id, effect in {each.commitment.id: each.effect for each in judge.breaches(effects, in_force)}.items():
            broken.setdefault(rule_id, Breakage([], describe(effect, catalogue))).commits.append(commit.hash)
    often = {rule_id: each for rule_id, each in broken.items() if len(each.commits) >= _FEWEST_FOR_A_WARNING}
    return CommitCheck(judged, often)


def _effects(repository: Repository, commit: Commit, catalogue: Catalogue) -> list[Effect] | None:
    if len(listed := repository.listed_in(commit)) > MAX_FILES_IN_A_COMMIT:
        return None
    place = Place(repository.root, repository.root)
    committing = ToolCall(name="Bash", input={"command": f"git commit -m {shlex.quote(commit.message)}"})
    # Only its message counts: "never commit" is said to agents, and people's commits do not break it.
    message = [each for each in analyse(committing, place, catalogue) if each.subject not in ("act", "run", "use")]
    return analyse_changes(repository.changes(listed, f"{commit.hash}^", commit.hash), place, catalogue) + message
