"""Applies a project's policy file when the hooks first meet it.

A hook cannot tell who changed the file since, so a later version binds only once a person has applied it.
"""

from pathlib import Path

from scorekeeper.events.errors import BadInput, NotFound, NotPermitted, Unavailable
from scorekeeper.events.policies import PROJECT_FILE, Policy
from scorekeeper.projections.storage.hook_state import HookState
from scorekeeper.projections.text import counted, one_line
from scorekeeper.services import door
from scorekeeper.services.adapters.common.connection import BoardConnection

_APPLY = "`scorekeeper policy apply`"


def sync_policy(root: str, session: str, connection: BoardConnection, state: HookState) -> list[str]:
    """What the user should be told: once in a session for each version of the file."""
    if not (path := Path(root, PROJECT_FILE)).is_file():
        return []
    status = path.stat()
    memo = (session, "policy file", connection.board, f"{status.st_mtime_ns} {status.st_size}")
    if state.recall(*memo):
        return []
    try:
        notice = connection.if_reachable(lambda: _notice_after_applying(path, connection))
    except Unavailable:  # The next prompt tries again, and the connection has a notice of its own.
        return []
    state.remember(*memo, value=True)
    return [one_line(notice, 500)] if notice else []


def _notice_after_applying(path: Path, connection: BoardConnection) -> str:
    try:
        return _apply_if_first(path, connection)
    except NotPermitted as error:
        return f"{PROJECT_FILE} was not checked: {error}. An operator can run {_APPLY} in this project."
    except BadInput as error:
        return f"{PROJECT_FILE} was not applied: {error}"


def _apply_if_first(path: Path, connection: BoardConnection) -> str:
    from scorekeeper.services.app.policy_files import open_policy  # Projects with no policy do not load YAML or CEL.
    from scorekeeper.services.operator_policy.project_file import for_board

    written = for_board(open_policy(path, connection.settings.catalogue)[0].policy, connection.board)
    try:
        in_force = Policy.model_validate(connection.call("policy", name=written.name)["policy"])
    except NotFound:
        connection.call("apply_policy", written.model_dump(mode="json"), name=written.name, agent=PROJECT_FILE)
        return f"applied {counted(len(written.rules), 'rule')} from {PROJECT_FILE}."
    if in_force in (written, door.marked_policy(written, connection.settings.redaction)):
        return ""
    if connection.settings.url and door.without_personal_data(in_force) == door.without_personal_data(written):
        return ""  # A hook may lack its gateway's key, and so cannot compare marks.
    return f"{PROJECT_FILE} differs from the version in force, which stands. Check it, and run {_APPLY} in a terminal."
