"""`scorekeeper review`: gathers what there is to review, and lists it."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

import click

from scorekeeper.events.commitment import Commitment
from scorekeeper.events.errors import BadInput, NotPermitted
from scorekeeper.events.policies import PROJECT_FILE
from scorekeeper.events.stages import Entry
from scorekeeper.events.wire import Topic, decode
from scorekeeper.projections.text import counted
from scorekeeper.services import door
from scorekeeper.services.adapters.claude_code.configuration import Configuration
from scorekeeper.services.adapters.common.instruction_files import Found
from scorekeeper.services.adapters.history import find_sources, read_sources
from scorekeeper.services.app.items import Imported, Rejected
from scorekeeper.services.app.service import BoardService
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import board_option, json_option, root_option
from scorekeeper.services.cli.review_dialogue import Dialogue, Dismissals, show_rule, show_suggestion
from scorekeeper.services.cli.terminal import say, text
from scorekeeper.services.client.transport import Transport, open_transport
from scorekeeper.services.config.home import project_root
from scorekeeper.services.config.settings import Settings
from scorekeeper.services.policy.scope import parse_scope
from scorekeeper.services.review.commits import CommitCheck, check_commits
from scorekeeper.services.review.git import Repository
from scorekeeper.services.review.rules import ReviewedRule, all_files, lasting, reviewed
from scorekeeper.services.review.suggestions import Suggestion, suggest

MAX_TURNS_FOR_SUGGESTIONS = 5000


@click.command()
@board_option
@root_option
@click.option(
    "--history",
    multiple=True,
    metavar="PATH",
    type=click.Path(exists=True, path_type=Path),
    help="Take suggestions from these transcripts, and not from the board's history. They are not stored.",
)
@click.option("--all", "with_noted", is_flag=True, help="Also list what is only noted, and never enforced.")
@click.option("--list", "only_list", is_flag=True, help="Ask nothing, even on a terminal.")
@click.option("--save", is_flag=True, help=f"Then write the confirmed rules into {PROJECT_FILE}, to share them.")
@json_option
def review(
    board: str | None,
    root: Path | None,
    history: tuple[Path, ...],
    with_noted: bool,
    only_list: bool,
    save: bool,
    as_json: bool,
) -> None:
    """Go through the rules that were read: confirm, drop or narrow each."""
    if save and as_json:
        raise click.UsageError("--save and --json do not go together")
    settings = Settings.load(root)
    name, folder = board or settings.board, project_root(str((root or Path.cwd()).absolute()))
    with closing(open_transport(settings)) as transport, closing(Dismissals(settings, name)) as dismissals:
        with terminal.errors.status("Reading the instruction files, the recent commits and the history"):
            found = _read_files(transport, name, folder, settings)
            commitments = lasting(map(Commitment.model_validate, transport.call("board", board=name)["commitments"]))
            check = _check_commits(folder, [each for each in commitments if each.enforced], settings)
            turns = _turns_in(history) if history else _turns_on(name, settings)
            suggestions = [
                each
                for each in suggest(turns, settings.catalogue)
                if each not in dismissals and not _is_covered(each, commitments, settings)
            ]
        rules = reviewed(commitments, check)
        if as_json:
            terminal.print_json(
                {
                    "board": name,
                    "files": [{"name": each.name, "paths": each.paths} for each in found.files.values()],
                    "skipped": _skipped(found),
                    "commits_judged": check.judged,
                    "rules": [each.as_json() for each in rules],
                    "suggestions": [each._asdict() for each in suggestions],
                }
            )
            return
        _show_summary(found, rules, check)
        if only_list or not terminal.is_interactive():
            _show_list([each for each in rules if with_noted or each.first.enforced], suggestions, check)
        else:
            Dialogue(transport, name, dismissals, check.judged).run(rules, suggestions, with_noted=with_noted)
        if save:
            _save(transport, name, folder, settings)


def _save(transport: Transport, board: str, folder: str, settings: Settings) -> None:
    from scorekeeper.services.cli.project_policy import add_rules
    from scorekeeper.services.operator_policy.project_file import rule_for

    commitments = lasting(map(Commitment.model_validate, transport.call("board", board=board)["commitments"]))
    confirmed = [each for each in commitments if each.standing == "confirmed" and each.rules]
    excepted = {name for each in commitments for name in each.excepts}
    saved = []
    for each in confirmed:
        # In a policy each rule stands alone, so these would stop more there than they do here.
        if each.paths or each.id in excepted or any(rule.mode == "only" for rule in each.rules):
            terminal.warn(f'Not saved, as it depends on its file\'s paths or on other rules: "{each.claim}"')
        elif any(rule.mode != "permit" for rule in each.rules):
            saved.append(rule_for(each))
    add_rules(saved, folder, board, settings)


def _read_files(transport: Transport, board: str, folder: str, settings: Settings) -> Found:
    """In a session of its own, so that no agent is bound by a file that it has not loaded."""
    found = all_files(Configuration(Path(folder), settings.environment).lookup())
    caller = {"board": board, "agent": "operator", "session": "review", "cwd": folder, "root": folder}
    try:
        for file in found.files.values():
            turn = caller | {"prompt": file.as_prompt() | {"text": door.redact(file.text)}}
            if problem := transport.call("post_turns", turn, wait="true")["receipts"][0]["problem"]:
                terminal.warn(f"{file.name}: {problem}")
    except NotPermitted as error:
        terminal.warn(f"The files were not sent, so this shows the board as sessions left it: {error}.")
    return found


def _check_commits(folder: str, rules: Sequence[Commitment], settings: Settings) -> CommitCheck:
    with suppress(BadInput, FileNotFoundError):  # There is no repository, no commit, or no git.
        if rules:
            return check_commits(Repository(folder), rules, settings.catalogue)
    return CommitCheck(0, {})


def _turns_on(board: str, settings: Settings) -> list[Entry]:
    if settings.url:
        terminal.warn("A gateway does not hand out whole turns, so there are no suggestions without --history.")
        return []
    with BoardService(settings) as service:
        latest = deque(service.log.read(Topic.TURNS, board=board), MAX_TURNS_FOR_SUGGESTIONS)
    if len(latest) == MAX_TURNS_FOR_SUGGESTIONS:
        terminal.warn(f"Suggestions come from the latest {MAX_TURNS_FOR_SUGGESTIONS} turns only.")
    entries = {}
    for record in latest:
        with suppress(BadInput):  # It is among the dead letters.
            entry = decode(Entry, record.value)
            entries[entry.receipt_id] = entry
    return list(entries.values())


def _turns_in(paths: Sequence[Path]) -> Iterator[Entry]:
    seen: set[str | None] = set()  # A fork repeats its parent's turns.
    for item in read_sources(find_sources(paths)):
        if isinstance(item, Rejected):
            terminal.warn(f"{item.origin}: {item.reason}")
        elif isinstance(item, Imported) and item.turn.turn_id not in seen:
            seen.add(item.turn.turn_id)
            try:
                yield door.admit(item.turn, "harness")
            except BadInput as error:
                terminal.warn(f"{item.origin}: {error}")


def _is_covered(suggestion: Suggestion, commitments: Sequence[Commitment], settings: Settings) -> bool:
    wanted = set(parse_scope(suggestion.scope, settings.catalogue))
    return any(each.enforced and not each.paths and wanted <= set(each.rules) for each in commitments)


def _skipped(found: Found) -> dict[str, str]:
    return found.skipped | dict.fromkeys(found.manual, "it applies only when someone calls it up")


def _show_summary(found: Found, rules: Sequence[ReviewedRule], check: CommitCheck) -> None:
    say(text(f"Read {counted(len(found.files), 'instruction file')}" + (":" if found.files else "."), "bold"))
    for file in found.files.values():
        say(file.name, text(f"(for {', '.join(file.paths)})" if file.paths else "", "dim", 100), indent=2)
    for name, why in _skipped(found).items():
        say(text(f"{name} was not read: {why}", "dim"), indent=2)
    count = Counter(each.first.standing for each in rules)
    say(
        f"Rules that ask: {count['read']}. Rules that refuse: {count['plain'] + count['confirmed']}.",
        f"Only noted for the agent: {count['noted']}." if count["noted"] else "",
        f"Checked against {counted(check.judged, 'recent commit')}." if check.judged else "",
    )


def _show_list(rules: Sequence[ReviewedRule], suggestions: Sequence[Suggestion], check: CommitCheck) -> None:
    for rule in rules:
        show_rule(rule, check.judged)
    for suggestion in suggestions:
        show_suggestion(suggestion)
    if rules or suggestions:
        terminal.console.print()
        say("To confirm a rule: `scorekeeper confirm ID`. To drop it: `scorekeeper retract ID`.")
        say("To add a rule: `scorekeeper pin CLAIM --scope TAG`, with `--replaces ID` to narrow one.")
