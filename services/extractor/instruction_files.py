"""Where an instruction file's claims stand and apply, and which of its lines an agent has changed."""

import re
from collections.abc import Iterable, Iterator, Sequence

from scorekeeper.events import ids
from scorekeeper.events.actions import Action
from scorekeeper.events.commitment import Claim
from scorekeeper.events.json_values import Json, mappings, word
from scorekeeper.events.rules import EVERYWHERE, Grant, PathRule, Rule
from scorekeeper.events.stages import ALL_LINES, EDITED, REMOVED, in_file
from scorekeeper.events.turn import Prompt, ToolCall
from scorekeeper.services.actions import Budget, equivalents
from scorekeeper.services.actions.calls import MAX_STEPS_IN_A_CALL
from scorekeeper.services.policy import instruction_syntax as syntax

_MAX_LINES_IN_OTHER_FILE = 500
"""An agent that changes more of a file than this counts as the author of all of it."""


def placed(claims: Iterable[Claim], prompt: Prompt) -> Iterator[Claim]:
    """With their line numbers and the file's limits. A file for some paths may add rules, and may lift none."""
    rows = list(enumerate(prompt.text.removeprefix("\ufeff").splitlines(), 1))
    numbers = {ids.line_id(row): number for number, row in reversed(rows)}
    header = syntax.front_matter_lines(prompt.text)
    paths = prompt.paths or syntax.limits_of(prompt.source, prompt.text) or ()
    folder = paths[0].removesuffix("**") if len(paths) == 1 and paths[0].endswith("/**") else ""
    folder = folder if prompt.source.startswith(folder) else ""
    for claim in claims:
        number = numbers.get(claim.line, 0)
        if not (0 < number <= header or (paths and claim.stance != "state")):
            rules = tuple(_under(folder, rule) for rule in claim.rules)
            yield claim.model_copy(update={"line_number": number, "paths": paths, "rules": rules})


def _under(folder: str, rule: Rule) -> Rule:
    """A file in a sub-folder names paths from there, unless it spells them from the root."""
    if not isinstance(rule, PathRule | Grant) or rule.value.startswith(("/", EVERYWHERE, folder)):
        return rule
    return rule.but(value=folder + rule.value)


def edited_lines(tools: Sequence[ToolCall], calls: Sequence[Action]) -> Iterator[str]:
    for tool, call in zip(tools, calls, strict=False):
        written = {each.value for each in call.effects if each.subject == "write" and not call.failed}
        for path in (each for each in written if syntax.is_instruction_file(each) or syntax.may_be_imported(each)):
            for _, inputs in list(equivalents(tool, Budget(MAX_STEPS_IN_A_CALL))) or [(tool.name, tool.input)]:
                for edit in mappings(inputs.get("edits")) or [inputs]:
                    yield from _marks(path, edit)


def _marks(path: str, edit: Json) -> Iterator[str]:
    old, new = word(edit, "old_string"), word(edit, "new_string", "content", "command")
    if "command" in edit:  # The text is somewhere among the command's quotes.
        new = "\n".join([new, *re.split(r"\n|\\n|['\"/|]", new), *re.split(r"\\n|['\"]", new)])
    before, after = set(old.splitlines()), set(new.splitlines())
    marks = [ids.line_id(line) for line in after - before if line.strip()]
    marks += [REMOVED + ids.line_id(line) for line in before - after if line.strip()]
    if not old.lstrip().startswith(("- ", "* ")):  # Only an edit of whole lines says all that it took out.
        marks.append(EDITED)
    if syntax.is_instruction_file(path):  # Such files are often links to each other, so the marks count for all.
        yield from marks
        marks = [EDITED] if EDITED in marks else []
    elif len(marks) > _MAX_LINES_IN_OTHER_FILE:
        marks = [ALL_LINES, EDITED]
    yield from (in_file(path, each) for each in marks)
    yield from (in_file(each, ALL_LINES) for each in _imports(path, after - before))
    yield from (in_file(each, EDITED) for each in _imports(path, before - after))


def _imports(path: str, lines: set[str]) -> list[str]:
    return [each for line in lines for each in syntax.named_imports(path, line)]
