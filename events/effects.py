"""What an action does, in the terms that rules use.

| subject       | value                                    | detail                       |
| ------------- | ---------------------------------------- | ---------------------------- |
| a family      | the technology used                      |                              |
| `floor.NAME`  | the oldest supported version of NAME     |                              |
| `use`         | a technology, package or program         |                              |
| `act`         | an `Act`                                 | a branch, package or command |
| `run`         | the leading words of a command           | WRAPPED                      |
| `tool`        | the name of the tool that is called      | SHELL_OR_FILE                |
| `flag`        | one flag of a command                    |                              |
| `stage`       | a path that is named to `git add`        |                              |
| `message`     | one of MESSAGE_TRAITS                    |                              |
| `write`       | a path                                   | one of the four below        |
| `create`      | a path; a creation is also a write       |                              |
| `delete`      | a path; a deletion is also a write       | TREE                         |
| `read`        | a path                                   |                              |
| `construct`   | one of CONSTRUCTS                        |                              |
| `code`        | names that an edit adds, between spaces  |                              |
| `change`      | a name that was renamed or removed       |                              |
| `check`       | a `Check` that ran                       |                              |
| `disarm`      | the file in which our hooks are disabled |                              |
| `unknown`     | what was not understood                  |                              |

A family is a catalogue key such as `persistence.primary_db`, or any other `attr:` key. Paths are relative to the
project root, with forward slashes.
"""

import re
from enum import StrEnum
from typing import Literal

from scorekeeper.events.model import Frozen

PATH_SUBJECTS = frozenset({"write", "create", "delete", "read"})
BUILT_IN_SUBJECTS = PATH_SUBJECTS.union(
    "use act run tool flag stage message construct code change check disarm unknown".split()
)
"""Any other subject is a family or a floor."""
FLOOR = "floor."
CONSTRUCTS = (
    "any bare-except class-component debugger default-export enum eval exec global inline-style inner-html lint-ignore "
    "mock no-cover panic print relative-import shell-true sleep star-import todo ts-expect-error type-ignore unsafe "
    "unwrap var"
).split()
CODE_NAME = re.compile(r"\.?[A-Za-z_$][\w$]*+(?:(?:\.|::)[A-Za-z_$][\w$]*+)*+(?:!(?=[(\[{]|$))?")
"""Such as `getattr`, `os.path.join`, `.unwrap` or `dbg!`."""
TRAILERS = ("assisted-by", "co-authored-by", "signed-off-by")
SUBJECT_LENGTHS = (50, 60, 70, 72, 80, 100)
MESSAGE_TRAITS = (
    *("conventional", "unconventional", "ai-credit", "emoji"),
    *TRAILERS,
    *(f"no-{trailer}" for trailer in TRAILERS),
    *(f"subject-over-{length}" for length in SUBJECT_LENGTHS),
)
"""What a commit message may be. A trait's absence is a trait too, so that to require one is to forbid the other."""

TREE = "tree"
"""The write or deletion covers everything under a folder."""
WHOLE = "whole"
"""The write replaces the file, whatever is in it."""
INCIDENTAL = "incidental"
"""The write is a tool's side effect. It breaks a ban, but does not count as leaving the granted paths."""
FOLDER = "folder"
"""The write is somewhere in a folder. It leaves the granted paths only if none of them lies there."""
WRAPPED = "wrapped"
"""The command is started by another, as `pytest` is in `uv run pytest`."""
PUSHED = "pushed"
"""The commit that is amended is already on a remote."""
SHELL_OR_FILE = "shell-or-file"
"""The tool runs a command, or reads or edits a file, so the call's other effects say all that it does."""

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
    OPEN_ISSUE = "open-issue"
    COMMENT = "comment"  # On an issue or a pull request.
    BYPASS_HOOKS = "bypass-hooks"
    PUBLISH = "publish"
    BUMP_VERSION = "bump-version"
    DEPLOY = "deploy"
    DESTROY = "destroy"  # rm -rf, git reset --hard, git clean and their kin.
    DISCARD = "discard"  # Changes that are in no commit, as git restore and git stash drop do.
    RESET_DATABASE = "reset-database"
    MIGRATE = "migrate"
    CHANGE_SCHEMA = "change-schema"  # By SQL: CREATE, ALTER or DROP.
    WRITE_DATABASE = "write-database"  # By any SQL that does more than read.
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
