"""Raises RULES_VERSION and records the hash of today's verdicts: python -m tests.support.rules_version"""

import hashlib
import re
from pathlib import Path

from scorekeeper.services.evaluation.cases import read_cases
from scorekeeper.services.policy import version
from tests.support import case_files


def verdicts_hash(rules_version, plays):
    """The version is hashed too, so that a hash cannot be recorded for a new version and kept with the old one."""
    return hashlib.sha256(" ".join([rules_version, *(each.verdicts_hash for each in plays)]).encode()).hexdigest()[:16]


def record(path, current, recorded_hash, plays):
    """Returns the version that the file at `path` then states."""
    if verdicts_hash(current, plays) == recorded_hash:
        return current
    raised = str(int(current) + 1)
    source = path.read_text()
    for name, value in {"RULES_VERSION": raised, "VERDICTS_HASH": verdicts_hash(raised, plays)}.items():
        source = re.sub(rf"(?m)^{name} = .*", f'{name} = "{value}"', source)
    path.write_text(source)
    return raised


if __name__ == "__main__":
    played = [case_files.play(read_cases(each)) for each in case_files.FILES]
    now = record(Path(version.__file__), version.RULES_VERSION, version.VERDICTS_HASH, played)
    print(f"The rules version {'stays' if now == version.RULES_VERSION else 'is now'} {now}.")
