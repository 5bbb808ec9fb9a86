"""Checks the model's output against the turn's text. Who spoke is worked out from where each quote stands."""

import re
from contextlib import suppress

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Speaker
from scorekeeper.events.effects import PATH_SUBJECTS, Effect
from scorekeeper.events.errors import BadInput
from scorekeeper.events.inputs import Exchange, Judgment, ModelAnswer
from scorekeeper.events.rules import EVERYWHERE, Rule
from scorekeeper.services.extractor.clauses import clauses_of
from scorekeeper.services.extractor.instruction_files import placed
from scorekeeper.services.extractor.lexicon import lexicon_for
from scorekeeper.services.extractor.lines import lines_of
from scorekeeper.services.extractor.sentences import Sentence, sentences_of
from scorekeeper.services.extractor.tokens import holds, values
from scorekeeper.services.extractor.worker import SPEAKERS
from scorekeeper.services.policy.catalogue import Catalogue
from scorekeeper.services.policy.scope import parse_scope
from scorekeeper.services.workers.model.backends import Completion
from scorekeeper.services.workers.model.question import MAX_ENTRIES, Finding, ModelOutput

_SHORTEST_QUOTE = 4


def checked(completion: Completion, exchange: Exchange, root: str, model: str, catalogue: Catalogue) -> ModelAnswer:
    output = completion.parsed(ModelOutput)
    judgments = (
        Judgment(
            new_id=each.new[:MAX_QUOTE_CHARACTERS],
            old_id=each.old[:100],
            subject=each.subject[:100],
            relation=each.relation,
            reason=each.reason[:MAX_QUOTE_CHARACTERS],
        )
        for each in output.relations[:MAX_ENTRIES]
    )
    claims = [claim for each in output.findings[:MAX_ENTRIES] if (claim := _claim(each, exchange, catalogue))]
    file = exchange.prompt if exchange.prompt and exchange.prompt.speaker == "instructions" else None
    return ModelAnswer(
        model=model,
        source=file.source.removeprefix(root + "/") if file else "",
        claims=tuple(placed(claims, file) if file else claims),
        misread=tuple(each[:100] for each in output.misread[:MAX_ENTRIES]),
        judgments=tuple(judgments),
        input_tokens=completion.tokens[0],
        output_tokens=completion.tokens[1],
    )


def _claim(finding: Finding, exchange: Exchange, catalogue: Catalogue) -> Claim | None:
    if (found := _source(finding.quote, exchange, catalogue)) is None:
        return None
    speaker, sentences = found
    rules: tuple[Rule, ...] = ()
    with suppress(BadInput):
        rules = parse_scope(finding.scope[:MAX_ENTRIES], catalogue)
    loosens = finding.stance != "state" or any(rule.mode in ("choose", "permit") for rule in rules)
    if not all(_is_grounded(rule, sentences, loosens) for rule in rules) or (
        loosens and not _is_affirmed(finding.quote, sentences, catalogue)
    ):
        return None
    if (finding.stance == "permit") != any(rule.mode == "permit" for rule in rules):
        return None
    announced = [rule for rule in rules if speaker == "agent" and rule.mode == "choose" and finding.stance == "state"]
    return Claim(
        stance=finding.stance,
        speaker=speaker,
        kind=finding.kind,
        text=(finding.claim.strip() or finding.quote)[:MAX_QUOTE_CHARACTERS],
        quote=finding.quote[:MAX_QUOTE_CHARACTERS],
        rules=rules,
        effects=tuple(
            Effect(subject=rule.subject, value=rule.value, environment=rule.environment, component=rule.component)
            for rule in announced
        ),
        topics=tuple(tag.removeprefix("topic:").lower()[:100] for tag in finding.scope[:6] if tag.startswith("topic:")),
        reach="board"
        if finding.lasting or speaker == "instructions" or any(rule.mode == "choose" for rule in rules)
        else "lineage",
        duration="until_next_prompt" if finding.stance == "permit" and not finding.lasting else "standing",
        line=sentences[0].line.id if speaker == "instructions" else "",
    )


def _source(quote: str, exchange: Exchange, catalogue: Catalogue) -> tuple[Speaker, list[Sentence]] | None:
    """The quote's speaker and sentences. None if it is not in the turn, or only in pasted or quoted text."""
    wanted, prompt = _plain(quote), exchange.prompt
    texts: list[tuple[Speaker, str]] = (
        [(SPEAKERS[prompt.speaker], prompt.text)] if prompt and prompt.speaker in SPEAKERS else []
    )
    for speaker, text in [*texts, ("agent", exchange.reply)] if len(wanted) >= _SHORTEST_QUOTE else ():
        for line in lines_of(text, authored=speaker == "instructions"):
            if line.own and (wanted in _plain(line.text) or wanted in _plain(line.raw)):
                sentences = list(sentences_of(line, lexicon_for(catalogue)))
                touched = [each for each in sentences if wanted in _plain(each.text) or _plain(each.text) in wanted]
                touched = touched or sentences
                if not any(wanted in _plain(token.tags.get("QUOTE", "")) for each in touched for token in each.tokens):
                    return speaker, touched
    return None


def _is_affirmed(quote: str, sentences: list[Sentence], catalogue: Catalogue) -> bool:
    """False if the quote stands in a negation or a question, as "push it" does in "don't push it"."""
    first = _plain(quote).split()[0]
    clauses = [clause for each in sentences for clause in clauses_of(each, lexicon_for(catalogue))]
    holding = [clause for clause in clauses if any(first in token.text for token in clause.tokens)] or clauses
    return not all(clause.doubtful or clause.opens("NOT", "NO", "ASK") for clause in holding)


def _is_grounded(rule: Rule, sentences: list[Sentence], loosens: bool) -> bool:
    """Whether the quoted sentences name the rule's object. A model may quote real words for an invented rule."""
    tokens = [token for each in sentences for token in each.tokens]
    said = _plain(" ".join(each.text for each in sentences))
    if rule.subject in PATH_SUBJECTS:
        if rule.value == EVERYWHERE:
            return not loosens or holds(tokens, "GO", "FILES")
        return any(name in said for name in re.findall(r"[\w-]{3,}", rule.value.lower())[-2:])
    if rule.subject == "act":
        return not loosens or rule.value in (*values(tokens, "ACT"), *values(tokens, "SLANG"))
    return rule.value.lower() in said or rule.value in (*values(tokens, "TECH"), *values(tokens, "CONSTRUCT"))


def _plain(text: str) -> str:
    return " ".join(text.replace("’", "'").casefold().split()).strip(".!")
