"""Receipts name the version of the rules, so the same version must mean the same rulings."""

import os
import runpy
import shutil
import subprocess
import sys
from itertools import islice
from pathlib import Path

import pytest

from scorekeeper.services.detector import authority
from scorekeeper.services.evaluation.cases import read_cases
from scorekeeper.services.policy import version
from tests.support import case_files, rules_version
from tests.support.processes import ROOT


def _sample():
    return case_files.play([case for path in case_files.FILES for case in islice(read_cases(path), 3)])


@pytest.mark.slow
def test_the_verdicts_are_those_that_were_recorded_for_this_version(played):
    plays = [played(each) for each in case_files.FILES]
    is_recorded = rules_version.verdicts_hash(version.RULES_VERSION, plays) == version.VERDICTS_HASH
    assert is_recorded, "the case files' verdicts changed; if that is meant, run python -m tests.support.rules_version"


@pytest.mark.slow
def test_the_hash_is_the_same_in_another_process_with_another_folder_clock_and_hash_seed():
    script = "from tests.test_rules_version import _sample; print(_sample().verdicts_hash)"
    seed = "2" if os.environ.get("PYTHONHASHSEED") == "1" else "1"
    printed = subprocess.check_output(
        [sys.executable, "-c", script], cwd=ROOT, env=os.environ | {"PYTHONHASHSEED": seed}
    )
    assert printed.decode().strip() == _sample().verdicts_hash


def test_recording_raises_the_version_only_when_a_rule_has_changed(tmp_path, monkeypatch):
    def record():
        stated = runpy.run_path(str(path))
        return rules_version.record(path, stated["RULES_VERSION"], stated["VERDICTS_HASH"], [_sample()])

    path = Path(shutil.copy(version.__file__, tmp_path))
    first = record()
    assert record() == first
    monkeypatch.setitem(authority.MAY_SUPERSEDE, "human", frozenset())
    assert int(record()) == int(first) + 1
