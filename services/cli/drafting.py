"""`scorekeeper policy draft`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

import click
from pydantic import ValidationError

from scorekeeper.events.errors import BadConfig, BadInput, TooLarge
from scorekeeper.events.wire import describe
from scorekeeper.projections.text import counted
from scorekeeper.services.cli import terminal
from scorekeeper.services.cli.options import has_log, json_option, scratch_home
from scorekeeper.services.config.settings import Settings

if TYPE_CHECKING:
    from scorekeeper.events.json_values import Json
    from scorekeeper.events.policies import Policy
    from scorekeeper.services.operator_policy.drafting import Drafter, Proposal

MAX_CHARACTERS = 200_000
_FILE = click.Path(path_type=Path, allow_dash=True, exists=True, dir_okay=False)


@click.command()
@click.argument("written", type=_FILE)
@click.option("--tools", type=_FILE, help="The agent's tools as JSON: MCP's tools/list, or a model request's tools.")
@click.option("--name", default="draft", show_default=True, help="The policy's name.")
@click.option(
    "--board", "boards", multiple=True, default=["*"], metavar="GLOB", help="A board that it is for. Default: all."
)
@click.option("--question", "print_question", is_flag=True, help="Print what a model would be asked, and ask none.")
@click.option("--answer", type=_FILE, help="Take the answer to that question from this file, and ask no model.")
@json_option
def draft(
    written: Path,
    tools: Path | None,
    name: str,
    boards: tuple[str, ...],
    print_question: bool,
    answer: Path | None,
    as_json: bool,
) -> None:
    """Turn a policy in prose into a draft, and print it. It binds nobody until a person applies it."""
    from scorekeeper.services.door import redact
    from scorekeeper.services.operator_policy import drafting
    from scorekeeper.services.operator_policy.files import checked

    settings = Settings.load()
    checked({"name": name, "boards": boards, "rules": []}, settings.catalogue, redact)
    if not (sentences := drafting.sentences_of(redact(_read(written)))):
        raise BadInput(f"{written} holds no sentence")
    drafter = drafting.Drafter(sentences, _tools(tools) if tools else {}, settings.catalogue, redact)
    if print_question:
        shape = f"Answer with one JSON object of this schema:\n{json.dumps(drafting.Proposal.model_json_schema())}"
        return click.echo(f"{drafting.INSTRUCTIONS}\n\n{shape}\n\nInput:\n{drafter.question()}")
    made = drafter.draft(_proposal_from_file(answer) if answer else _proposal_from_model(drafter, settings))
    rehearsal = _rehearse(policy := made.as_policy(name, boards), settings)
    if as_json:
        gaps = [{"sentence": sentence, "why": why} for sentence, why in made.unexpressed]
        found = {"unexpressed": gaps, "faults": made.faults, "rehearsal": rehearsal}
        return terminal.print_json({"policy": policy.model_dump(mode="json", exclude_defaults=True)} | found)
    click.echo(made.as_yaml(name, boards), nl=False)
    for fault in made.faults:
        terminal.warn(f"Left out: {fault}")
    met = ", ".join(f"{rule} {count}" for rule, count in rehearsal["rules"].items())
    return terminal.warn(
        f"{counted(len(made.rules), 'valid rule')}. Not expressed, and listed at the end of the draft: "
        f"{len(made.unexpressed)} of {counted(len(sentences), 'sentence')}. "
        + (
            f"Of {counted(rehearsal['calls'], 'stored call')}, its rules would have stopped: {met or 'none'}. "
            if rehearsal["calls"]
            else "No stored call was there to rehearse it on. "
        )
        + "Nothing is in force until a person runs `scorekeeper policy apply` on it."
    )


def _read(path: Path) -> str:
    from scorekeeper.services.app.policy_files import text_of

    if len(content := text_of(path)) > MAX_CHARACTERS:
        raise TooLarge(f"{path} is over the limit of {MAX_CHARACTERS:,} characters")
    return content


def _tools(path: Path) -> "dict[str, Json]":
    from scorekeeper.services.operator_policy.drafting import tools_in

    content = _read(path)
    try:
        return tools_in(json.loads(content))
    except (ValueError, RecursionError, BadInput) as error:
        raise BadInput(f"{path}: {error}") from None


def _proposal_from_file(path: Path) -> "Proposal":
    from scorekeeper.services.operator_policy.drafting import Proposal

    try:
        return Proposal.model_validate_json(_read(path))
    except ValidationError as error:
        raise BadInput(f"{path}: {describe(error)}") from None


def _proposal_from_model(drafter: "Drafter", settings: Settings) -> "Proposal":
    """A first answer with faults is sent back once, if there is room for that."""
    from scorekeeper.services.operator_policy.drafting import INSTRUCTIONS, Proposal
    from scorekeeper.services.workers.model.backends import Outage, Unusable, model_config, open_backend
    from scorekeeper.services.workers.model.question import BYTES_IN_A_TOKEN

    if not settings.uses_model:
        raise BadConfig("no model is configured. Configure one, or put --question to your own agent and give --answer")
    backend = open_backend(config := model_config(settings))

    def ask(question: str) -> Proposal:
        if (tokens := len((INSTRUCTIONS + question).encode()) // BYTES_IN_A_TOKEN) > config.prompt_tokens:
            raise TooLarge(
                f"the question takes about {tokens:,} tokens, and the model has room for {config.prompt_tokens:,}. "
                "Draft a part at a time, or raise `context_tokens` under `backend` in config.yaml"
            )
        return backend.ask(INSTRUCTIONS, question, Proposal).parsed(Proposal)

    first = ask(drafter.question())
    try:
        return ask(drafter.question(first)) if drafter.draft(first).faults else first
    except (TooLarge, Outage, Unusable) as error:
        terminal.warn(f"The model did not correct its first answer: {error}.")
        return first


def _rehearse(policy: "Policy", settings: Settings) -> "Json":
    from scorekeeper.services.app.service import BoardService
    from scorekeeper.services.evaluation.policy_trials import rehearse

    if settings.url or not has_log(settings):
        return {"calls": 0, "rules": {}}
    with BoardService(settings) as service:
        found = rehearse(policy, None, service, "", scratch_home)
    return {"calls": found.calls, "rules": found.new}
