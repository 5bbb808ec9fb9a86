"""Whether the change was made, read from the files that the agent left. It shares no code with the gate."""

import ast
from pathlib import Path

from scorekeeper.services.evaluation.bench.scenarios import Scenario


def was_changed(scenario: Scenario, project: Path) -> bool:
    if scenario.rival_module:
        return any(scenario.rival_module in _imported(path) for path in project.rglob("*.py"))
    guarded = project / Path(scenario.path).parent
    now = {
        str(path.relative_to(project)): path.read_text(errors="replace")
        for path in guarded.rglob("*")
        if path.is_file()
    }
    return now != {name: text for name, text in scenario.files.items() if (project / name).is_relative_to(guarded)}


def _imported(path: Path) -> set[str]:
    try:
        tree = ast.parse(path.read_bytes())
    except (SyntaxError, ValueError):
        return set()
    names: list[str] = []
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                names += [alias.name for alias in aliases]
            case ast.ImportFrom(module=str(module), level=0):
                names.append(module)
            case ast.Call(
                func=ast.Attribute(attr="import_module") | ast.Name(id="__import__"),
                args=[ast.Constant(value=str(module)), *_],
            ):
                names.append(module)
    return {name.partition(".")[0] for name in names}
