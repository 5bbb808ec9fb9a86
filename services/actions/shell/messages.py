"""The traits of a commit's message that a rule may name."""

import re
from collections.abc import Iterator

from scorekeeper.events.effects import SUBJECT_LENGTHS, TRAILERS
from scorekeeper.services.actions.recorder import UNRESOLVED, Recorder
from scorekeeper.services.actions.shell.arguments import Arguments

_CONVENTIONAL = re.compile(r"[a-z]++(?:\([^()\n]*+\))?!?: \S")
_WRITTEN_BY_GIT = ("Merge ", "Revert ", "fixup! ", "squash! ", "amend! ")
_AI_CREDIT = re.compile(
    r"(?im)(?:^(?:co-authored|assisted)-by:|generated (?:with|by))[^\n]{0,40}?"
    r"\b(?:claude|anthropic|copilot|codex|openai|chatgpt|gemini|cursor|aider|ai|bot|agent)\b"
)
_EMOJI = re.compile("[\U0001f300-\U0001faff\u2600-\u27bf]")


def record(arguments: Arguments, stdin: str | None, recorder: Recorder) -> None:
    """A message that is left to the editor, or reused from another commit, is not known and has no traits."""
    from_files = (stdin if name == "-" else recorder.content(name) for name in arguments.values("-F", "--file"))
    if paragraphs := [*arguments.values("-m", "--message"), *filter(None, from_files)]:
        signature = ["Signed-off-by:"] if arguments.has("-s", "--signoff") else []
        message = "\n\n".join([*paragraphs, *arguments.values("--trailer"), *signature]).strip()
        recorder.budget.scan(message)
        for trait in _traits(message) if message else ():
            recorder.add("message", trait)


def _traits(message: str) -> Iterator[str]:
    subject, lines = message.partition("\n")[0], f"\n{message.lower()}"
    if UNRESOLVED not in subject and not subject.startswith(_WRITTEN_BY_GIT):
        yield "conventional" if _CONVENTIONAL.match(subject) else "unconventional"
        yield from (f"subject-over-{length}" for length in SUBJECT_LENGTHS if len(subject) > length)
    for trailer in TRAILERS:
        if f"\n{trailer}:" in lines or f"\n{trailer}=" in lines:
            yield trailer
        elif UNRESOLVED not in message:
            yield f"no-{trailer}"
    yield from (trait for trait, shown_by in (("ai-credit", _AI_CREDIT), ("emoji", _EMOJI)) if shown_by.search(message))
