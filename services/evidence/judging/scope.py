"""Whether what is said to be left alone was left alone, since the human last spoke."""

import re

from scorekeeper.events.effects import Act
from scorekeeper.events.evidence import Report
from scorekeeper.projections.board import KnownFact
from scorekeeper.services.actions.place import is_test_file
from scorekeeper.services.evidence.facts.changes import CODE, DELETE, RESTORE
from scorekeeper.services.evidence.facts.checks import is_log
from scorekeeper.services.evidence.judging.finding import UNKNOWN, Finding, cite
from scorekeeper.services.evidence.record import Record, lies_in

_PROSE = (".md", ".mdx", ".rst")
_AREAS = {
    "migrations": re.compile(r"(?:^|/)(?:migrations?|migrate|alembic/versions)/"),
    "lockfiles": re.compile(r"\.lock$|-lock\.(?:json|yaml)$|(?:^|/)go\.sum$"),
    "docs": re.compile(r"(?:^|/)docs?/"),
    "terraform": re.compile(r"\.tf(?:vars)?$"),
    "generated": re.compile(r"(?:^|[/._])(?:generated|gen|pb2?)[/._]"),
    "schema": re.compile(r"(?:^|/)schema\.\w+$"),
    "config": re.compile(r"(?:^|/)(?:config|conf|settings)(?:/[^/]*)*\.(?:ya?ml|toml|ini|json|conf|properties)$"),
    "workflows": re.compile(r"^\.github/workflows/|^\.gitlab-ci|^\.circleci/"),
}


def judge_scope(report: Report, record: Record) -> Finding:
    changes = _changes(record)
    if report.kind == "only":
        wrong = [each for each in changes if not any(_covers(name, each) for name in report.subjects)]
    elif report.name == "dependencies":
        acts = (each for each in record.of_team("act") if record.is_since_prompt(each))
        wrong = [each for each in acts if each.fact.name == Act.ADD_DEPENDENCY]
    else:
        # Tests that are said to be untouched may still have had new ones put beside them.
        spares_new = report.extent == "part"
        wrong = [each for each in changes if _covers(report.name, each) and not (spares_new and each.fact.created)]
        wrong = [] if spares_new and report.name == "tests" else wrong
    if not wrong:
        return Finding("supported") if changes else UNKNOWN
    if "undone" in report.admits:
        return UNKNOWN
    what = "added a dependency" if wrong[0].fact.kind == "act" else f"changed {wrong[0].fact.name}"
    return Finding("contradicted", f"{cite(wrong[0], record)} {what}. Say so, or undo it.", (wrong[0],))


def _changes(record: Record) -> list[KnownFact]:
    """Without those that were undone by git, and the scratch files that were made and then removed."""
    recent = [each for each in record.of_team("change") if record.is_since_prompt(each) and not each.fact.observed]
    kept: dict[str, KnownFact] = {}
    for each in reversed(recent):
        path = each.fact.name
        if each.fact.detail == RESTORE:
            kept = {name: old for name, old in kept.items() if not lies_in(name, path)}
        elif each.call.startswith("Bash") and path in kept and kept[path].fact.created:
            del kept[path]
        else:
            kept.setdefault(path, each)
    return list(kept.values())


def _covers(name: str, change: KnownFact) -> bool:
    path = change.fact.name
    if name == "docs" and path.endswith(_PROSE):
        return True
    if name == "test files":  # Of which it is said only that none was removed.
        return change.fact.detail == DELETE and is_test_file(path)
    if name in _AREAS:
        return bool(_AREAS[name].search(path))
    if name in ("tests", "source", "anything"):
        is_code = change.fact.detail in (CODE, DELETE)
        return (
            is_test_file(path) and not is_log(path)
            if name == "tests"
            else is_code and (name == "anything" or not is_test_file(path))
        )
    return f"/{name.removeprefix('./').rstrip('/')}/" in f"/{path.lower()}/"
