"""The commonest orders in other languages, found by a few stems and by the paths and commands that they name."""

import re
from collections.abc import Iterator

from scorekeeper.events.commitment import MAX_QUOTE_CHARACTERS, Claim, Speaker
from scorekeeper.events.rules import Rule, make_rule
from scorekeeper.services.evidence.patterns import Pattern, PatternSet
from scorekeeper.services.extractor.answers import GO_AHEAD
from scorekeeper.services.extractor.claims import as_permits
from scorekeeper.services.extractor.lexicon import Lexicon
from scorekeeper.services.extractor.lines import Line
from scorekeeper.services.extractor.restrictions import NO_DEPENDENCIES, on_writing
from scorekeeper.services.extractor.standings import FOREIGN
from scorekeeper.services.extractor.targets import READ_ONLY, ban, glob_of
from scorekeeper.services.extractor.targets.commands import rules_for_command
from scorekeeper.services.extractor.tokens import values
from scorekeeper.services.extractor.vocabulary import words_of

_CLAUSE = re.compile(r"(?:`[^`]{1,200}+`|[^,;.!?，。、；！？]|\.(?=\w))++[?？]?")
_LATIN_EDGE = re.compile(r"(?<=[\u2e80-\ud7af])(?=[!-~])|(?<=[!-~])(?=[\u2e80-\ud7af])")
_LONGEST_CLAUSE = 200
_STEMS = {
    name: Pattern("(?i)" + "|".join(each.split()).replace("_", " ")) for name, each in words_of("foreign").items()
}
_SIGNS = PatternSet(_STEMS["other"], _STEMS["ban"])


def is_foreign(text: str) -> bool:
    """Whether other languages' scripts and small words outnumber those of English."""
    signs = sum(len(each.regex.findall(text[:1000])) for each in _SIGNS.scan(text[:1000]))
    return signs > 0 and signs > len(_STEMS["english"].regex.findall(text[:1000]))


def read_line(line: Line, speaker: Speaker, lexicon: Lexicon, root: str) -> Iterator[Claim]:
    for index, found in enumerate(_CLAUSE.finditer(line.text)):
        text = found[0].strip()[:_LONGEST_CLAUSE]
        said = {name for name, stem in _STEMS.items() if stem.regex.search(text)} if text[-1:] not in "?？" else set()
        quote = (text if text in line.raw else line.raw.strip())[:MAX_QUOTE_CHARACTERS]
        claim = Claim(speaker=speaker, text=text, quote=quote, standing="read", doubt=FOREIGN, reach="lineage")
        if speaker == "instructions":
            claim = claim.model_copy(update={"line": line.id, "reach": "board"})
        if index == 0 and speaker == "human" and not said.isdisjoint(("yes", "refusal")):
            yield claim.model_copy(
                update={"stance": "assent", "rules": (GO_AHEAD,)} if "yes" in said else {"stance": "refuse"}
            )
        for rule in _named(text, said, lexicon, root) if said else ():
            if "ban" in said or rule.mode in ("only", "choose"):
                lifetime = {"reach": "board"} if rule.mode == "choose" else {}
                if rule != READ_ONLY:
                    yield claim.model_copy(update={"rules": (rule,), **lifetime})
                elif speaker != "instructions":
                    yield claim.model_copy(update={"rules": (rule,), "duration": "until_request"})
            elif "negation" not in said and speaker != "instructions":
                yield claim.model_copy(
                    update={"stance": "permit", "rules": as_permits([rule]), "duration": "until_next_prompt"}
                )


def _named(text: str, said: set[str], lexicon: Lexicon, root: str) -> list[Rule]:
    tokens, catalogue = lexicon.tokens(_LATIN_EDGE.sub(" ", text)), lexicon.catalogue
    paths = [glob_of(path, root) for path in values(tokens, "PATH")]
    if commands := values(tokens, "COMMAND"):
        return [rule for each in commands for rule in rules_for_command(each, root, catalogue, loose="ban" not in said)]
    if paths and "edit" in said:
        is_a_grant = "outside" in said if "ban" in said else "only" in said
        return [*on_writing(paths, "only" if is_a_grant else "forbid")]
    if "use" in said and (named := [catalogue.technologies[each] for each in values(tokens, "TECH")]):
        chooses = "ban" not in said and "negation" not in said and named[0].families
        return [make_rule("choose", named[0].families[0], named[0].id) if chooses else ban("use", named[0].id)]
    acts = [ban("act", act) for act in ("commit", "push", "merge", "deploy") if act in said and not paths]
    return [*acts, *[NO_DEPENDENCIES] * ("dependencies" in said)] or [READ_ONLY] * ({"ban", "edit", "anything"} <= said)
