"""Adding rules to the project's policy file, for `init` and `review`."""

from collections.abc import Sequence
from pathlib import Path

from scorekeeper.events.errors import NotFound
from scorekeeper.events.policies import PROJECT_FILE, Policy, PolicyRule
from scorekeeper.projections.text import counted
from scorekeeper.services import door
from scorekeeper.services.app.policy_files import text_of
from scorekeeper.services.cli.options import ask
from scorekeeper.services.cli.policies import apply_policy
from scorekeeper.services.cli.terminal import say
from scorekeeper.services.config.home import write_atomically
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.operator_policy import project_file
from scorekeeper.services.operator_policy.files import read_policy


def add_rules(rules: Sequence[PolicyRule], root: str, board: str, settings: Settings) -> None:
    """The file is applied too, unless that would apply an edit that nobody has checked."""
    path = Path(root, PROJECT_FILE)

    def parsed(text: str) -> Policy:
        return project_file.for_board(read_policy(text, str(path), settings.catalogue, door.redact)[0].policy, board)

    exists = path.exists()
    old = parsed(text := text_of(path) if exists else project_file.EMPTY)
    if not (missing := project_file.missing_from(old, rules)):
        say(f"There is no rule to add to {path}.")
        return
    new = parsed(text := project_file.with_rules(text, missing))
    write_atomically(str(path.resolve()), text, mode=path.stat().st_mode & 0o777 if exists else 0o644)
    say(f"Added {counted(len(missing), 'rule')} to {path}. Commit it to share them.")
    if _in_force(old.name, settings) in (None, old, door.marked_policy(old, settings.redaction)):
        apply_policy(new, settings)
    else:
        say("The file has other changes that are not in force. Check them, and run `scorekeeper policy apply`.")


def _in_force(name: str, settings: Settings) -> Policy | None:
    try:
        return Policy.model_validate(ask(settings, "policy", name=name)["policy"])
    except NotFound:
        return None
