"""One vocabulary for what commitments demand (rules) and what actions do (effects).

A rule and an effect meet on their subject:

| subject       | value                                  | detail                    |
| ------------- | -------------------------------------- | ------------------------- |
| a family      | the technology chosen or used          |                           |
| `floor.NAME`  | the oldest supported version of NAME   |                           |
| `use`         | a technology, package or program       |                           |
| `act`         | an `Act`                               | a branch, package, command|
| `run`         | the leading words of a command         |                           |
| `write`       | a path, or in a rule a glob            |                           |
| `create`      | likewise; a creation is also a write   |                           |
| `delete`      | likewise; a deletion is also a write   |                           |
| `read`        | likewise                               |                           |
| `construct`   | a construct in code: `any`, `print`    |                           |
| `change`      | a name in a contract, renamed or cut   |                           |
| `check`       | a `Check` that ran (effects only)      |                           |
| `disarm`      | what would stop our hooks (effects only)|                          |
| `unknown`     | what was not understood (effects only) |                           |

A family is a catalogue key such as `persistence.primary_db`, or any other `attr:` key. Paths are relative
to the project root, with forward slashes. In a glob `**` is the whole project, `legacy/**` a folder, and
`**/*.sql` a name at any depth.
"""

from enum import StrEnum
from typing import Literal

from scorekeeper.events.model import Frozen

PATH_SUBJECTS = frozenset({"write", "create", "delete", "read"})
FLOOR = "floor."
CHECK_TOPIC = "check:"
"""Stands before a `Check` in the topic of a claim that it passes."""
EVERYWHERE = "**"

# Details of a write or a deletion.
TREE = "tree"
"""It takes in everything under a folder."""
INCIDENTAL = "incidental"
"""It is a tool's side effect, which breaks a ban but does not count as straying from a granted path."""
FOLDER = "folder"
"""It is somewhere in a folder, which strays only if no granted path lies there."""

# The detail of a ban on writing.
EXISTING = "existing"
"""New files may be added."""

# Details of a permission to write.
IMPLIED = "implied"
"""An order to do some work implies it."""
ANYWHERE = "anywhere"
"""It reaches beyond the granted paths, and does not just end a ban on all edits."""

Environment = Literal["", "production", "staging", "development", "test"]


class Act(StrEnum):
    COMMIT = "commit"
    PUSH = "push"
    FORCE_PUSH = "force-push"
    AMEND = "amend"
    MERGE = "merge"
    REBASE = "rebase"
    TAG = "tag"
    CREATE_BRANCH = "create-branch"
    DELETE_BRANCH = "delete-branch"
    SWITCH_BRANCH = "switch-branch"
    STAGE_ALL = "stage-all"
    STASH = "stash"
    OPEN_PULL_REQUEST = "open-pull-request"
    BYPASS_HOOKS = "bypass-hooks"
    PUBLISH = "publish"
    DEPLOY = "deploy"
    DESTROY = "destroy"  # rm -rf, git reset --hard, git clean and their kin.
    RESET_DATABASE = "reset-database"
    MIGRATE = "migrate"
    ADD_DEPENDENCY = "add-dependency"
    INSTALL_GLOBALLY = "install-globally"
    SKIP_TEST = "skip-test"
    DELETE_TEST = "delete-test"
    SUDO = "sudo"


class Check(StrEnum):
    TEST = "test"
    LINT = "lint"
    TYPECHECK = "typecheck"
    FORMAT = "format"
    BUILD = "build"
    ANY = "checks"


class Rule(Frozen):
    """What a commitment demands.

    choose:  of this family use this value and no rival; of a floor, keep supporting this version.
    forbid:  never this.
    only:    write nowhere but here. The `only` rules of one commitment add up.
    require: before the act in `value`, the check or command in `detail` must have run since the last edit.
    permit:  an exception to the others.
    """

    mode: Literal["choose", "forbid", "only", "require", "permit"]
    subject: str
    value: str
    detail: str = ""
    environment: Environment = ""
    component: str = ""
    """A service or folder, by its lower-case name: `orders`, `desktop`."""


class Effect(Frozen):
    """One thing that an action does, or that an agent says it will do."""

    subject: str
    value: str
    detail: str = ""
    path: str = ""
    """The file in which it happens, if any."""
    environment: Environment = ""
    component: str = ""
