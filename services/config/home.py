"""Where a project's root and its data folder are. Hooks import this, so it stays with `os`."""

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator, Mapping

HOME_NAME = ".scorekeeper"

_IGNORED = "# The signing key and the log stay out of git.\n*\n!.gitignore\n!config.yaml\n!scoreboard.md\n"


def find_home(cwd: str, environment: "Mapping[str, str]") -> str:
    """SCOREKEEPER_HOME, else the nearest `.scorekeeper/` upwards, else a new one at the project's root."""
    if named := environment.get("SCOREKEEPER_HOME"):
        return os.path.abspath(os.path.expanduser(named))
    for folder in _upwards(os.path.abspath(cwd)):
        # A linked worktree may hold a checked-out copy of the folder, but the log is in the main one.
        home = os.path.join(_main_worktree(folder) or folder, HOME_NAME)
        if os.path.isdir(home):
            return home
    root = project_root(os.path.abspath(cwd))
    return os.path.join(_main_worktree(root) or root, HOME_NAME)


def project_root(cwd: str) -> str:
    """The root of the git worktree that holds `cwd`, or `cwd` where there is none."""
    if os.path.isabs(cwd) and os.path.isdir(cwd):
        for folder in _upwards(os.path.normpath(cwd)):
            if os.path.exists(os.path.join(folder, ".git")):
                return folder
    return cwd


def prepare(home: str) -> None:
    """Create the folder, and see that git passes over what must not be committed."""
    os.makedirs(home, mode=0o700, exist_ok=True)
    ignore = os.path.join(home, ".gitignore")
    if not os.path.exists(ignore):
        write_atomically(ignore, _IGNORED)


def private_folder(environment: "Mapping[str, str]", *, create: bool = True) -> str | None:
    """A folder for this machine's passing files, if there is one that only this user can enter."""
    folder = f"{environment.get('XDG_RUNTIME_DIR') or '/tmp'}/scorekeeper-{os.getuid()}"
    try:
        if create and not os.path.lexists(folder):
            os.mkdir(folder, 0o700)
        found = os.lstat(folder)
    except OSError:
        return None
    return folder if found.st_uid == os.getuid() and found.st_mode & 0o170777 == 0o40700 else None


def write_atomically(path: str, text: str, *, mode: int = 0o644, replace: bool = True) -> None:
    """Readers see the old content or the new, never a part. Without `replace`, the first writer wins."""
    draft = f"{path}.{os.urandom(6).hex()}.tmp"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "w", encoding="utf-8") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        (os.replace if replace else os.link)(draft, path)
    except FileExistsError:
        pass
    finally:
        if os.path.exists(draft):
            os.unlink(draft)


def _upwards(folder: str) -> "Iterator[str]":
    yield folder
    while (parent := os.path.dirname(folder)) != folder:
        yield (folder := parent)


def _main_worktree(folder: str) -> str | None:
    """If `folder` is the root of a linked worktree, the root of the one that it was made from."""
    try:
        with open(os.path.join(folder, ".git"), encoding="utf-8") as pointer:
            git_dir = os.path.join(folder, pointer.readline().removeprefix("gitdir:").strip())
        with open(os.path.join(git_dir, "commondir"), encoding="utf-8") as pointer:
            common = os.path.normpath(os.path.join(git_dir, pointer.readline().strip()))
    except (OSError, ValueError):
        return None
    return os.path.dirname(common) if os.path.basename(common) == ".git" else common
