"""What an action does, in the terms that rules use.

| subject       | value                                    | detail                       |
| ------------- | ---------------------------------------- | ---------------------------- |
| a family      | the technology used                      |                              |
| `floor.NAME`  | the oldest supported version of NAME     |                              |
| `use`         | a technology, package or program         |                              |
| `act`         | an `Act`                                 | a branch, package or command |
| `run`         | the leading words of a command           |                              |
| `write`       | a path                                   | TREE, INCIDENTAL or FOLDER   |
| `create`      | a path; a creation is also a write       |                              |
| `delete`      | a path; a deletion is also a write       | TREE                         |
| `read`        | a path                                   |                              |
| `construct`   | one of CONSTRUCTS                        |                              |
| `change`      | a name that was renamed or removed       |                              |
| `check`       | a `Check` that ran                       |                              |
| `disarm`      | the file in which our hooks are disabled |                              |
| `unknown`     | what was not understood                  |                              |

A family is a catalogue key such as `persistence.primary_db`, or any other `attr:` key. Paths are relative to the
project root, with forward slashes.
"""

from enum import StrEnum
from typing import Literal

from scorekeeper.events.model import Frozen

PATH_SUBJECTS = frozenset({"write", "create", "delete", "read"})
BUILT_IN_SUBJECTS = PATH_SUBJECTS | {"use", "act", "run", "construct", "change", "check", "disarm", "unknown"}
"""Any other subject is a family or a floor."""
FLOOR = "floor."
CONSTRUCTS = (
    "any bare-except class-component debugger default-export enum eval exec global inline-style inner-html lint-ignore "
    "mock panic print relative-import shell-true sleep star-import todo type-ignore unsafe unwrap var"
).split()

TREE = "tree"
"""The write or deletion covers everything under a folder."""
INCIDENTAL = "incidental"
"""The write is a tool's side effect. It breaks a ban, but does not count as leaving the granted paths."""
FOLDER = "folder"
"""The write is somewhere in a folder. It leaves the granted paths only if none of them lies there."""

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
    FINISH = "finish"  # The agent ends its turn. No tool call does this, so only a requirement names it.


class Check(StrEnum):
    TEST = "test"
    LINT = "lint"
    TYPECHECK = "typecheck"
    FORMAT = "format"
    BUILD = "build"
    ANY = "checks"


class Effect(Frozen):
    """One thing that an action does, or that an agent says it will do."""

    subject: str
    value: str
    detail: str = ""
    path: str = ""
    """The file in which it happens, if any."""
    environment: Environment = ""
    component: str = ""
