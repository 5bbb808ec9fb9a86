"""Effects in words."""

from scorekeeper.events.effects import FLOOR, Act, Effect
from scorekeeper.projections.text import one_line
from scorekeeper.services.policy.catalogue import Catalogue

_VERBS = {
    "write": "changes", "create": "creates", "delete": "deletes", "read": "reads", "run": "runs", "use": "uses",
    "construct": "adds the construct", "change": "renames or removes", "disarm": "switches off the hooks in",
    "tool": "calls the tool", "flag": "passes the flag", "stage": "stages", "code": "adds code that uses",
    "message": "writes a commit message that is marked",
}  # fmt: skip
_ACTS = {
    Act.COMMIT: "commits", Act.PUSH: "pushes", Act.FORCE_PUSH: "force-pushes", Act.AMEND: "amends a commit",
    Act.MERGE: "merges", Act.REBASE: "rebases", Act.TAG: "makes a tag", Act.CREATE_BRANCH: "creates a branch",
    Act.DELETE_BRANCH: "deletes a branch", Act.SWITCH_BRANCH: "switches branch", Act.STAGE_ALL: "stages all files",
    Act.STASH: "stashes changes", Act.OPEN_PULL_REQUEST: "opens a pull request", Act.BYPASS_HOOKS: "skips git hooks",
    Act.PUBLISH: "publishes a package", Act.DEPLOY: "deploys", Act.DESTROY: "runs a destructive command",
    Act.RESET_DATABASE: "resets a database", Act.MIGRATE: "runs a migration", Act.ADD_DEPENDENCY: "adds a dependency",
    Act.INSTALL_GLOBALLY: "installs globally", Act.SKIP_TEST: "skips a test", Act.DELETE_TEST: "deletes a test",
    Act.SUDO: "uses sudo", Act.OPEN_ISSUE: "opens an issue", Act.COMMENT: "comments on an issue or pull request",
    Act.BUMP_VERSION: "changes the project's version", Act.FINISH: "finishes",
    Act.DISCARD: "discards uncommitted changes",
    Act.CHANGE_SCHEMA: "changes a database's schema", Act.WRITE_DATABASE: "writes to a database",
}  # fmt: skip


def describe(effect: Effect, catalogue: Catalogue) -> str:
    """What an effect does, as a verb phrase in the present tense."""
    if effect.subject == "act":
        return _ACTS[Act(effect.value)] + (f" ({one_line(effect.detail, 80)})" if effect.detail else "")
    if effect.subject in ("use", "code") and effect.detail:  # The rule names a tool.
        return f"{_VERBS['tool']} {one_line(effect.detail, 120)}"
    verb = _VERBS.get(effect.subject, "uses")
    technology = catalogue.technologies.get(effect.value) if verb == "uses" else None
    value = one_line(technology.label if technology else effect.value, 120)
    if effect.subject.startswith(FLOOR):
        return f"raises the minimum {effect.subject.removeprefix(FLOOR)} version to {value.replace('>', 'above ')}"
    where = f" in {one_line(effect.path, 120)}" if effect.path and effect.path != effect.value else ""
    return f"{verb} {value}{where}"
