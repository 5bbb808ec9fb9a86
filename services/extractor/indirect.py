"""What a clause in a prompt is for or against when it is no order that we can parse. Its rules only ever ask.

Each guess needs a named thing and a cue near it, and leaves the other words unread. A clause with a subject of its own,
as in "the job never pushes", describes software and gives no guess.
"""

from collections.abc import Sequence
from itertools import pairwise

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.services.extractor.clauses import Clause
from scorekeeper.services.extractor.restrictions import Wording, on_writing
from scorekeeper.services.extractor.targets import CLOSERS, ban
from scorekeeper.services.extractor.tokens import LOOKS, THINGS, Token, at, first, holds, implied, only, values

_DEEDS = ("ACT", "GIT", "ONTO_THE_REMOTE", "REMOTE", "BRANCH")
_TOOLS = ("CONSTRUCT", "DEPENDENCIES", "COMMAND", "TECH")
_NAMED = (*_DEEDS, *_TOOLS)
_BEFORE_A_THING = ("NOT", "NO", "NOTHING", "INSTEAD", "RESISTS")
_AFTER_A_THING = ("SCORNS", "RULED_OUT", "BANNED", "SELF")
_LIMITING = ("MERELY", "NOT", "NO", "RESISTS")
_SAY_NOTHING = ("FILLER", "DET", "IS", "ROLE", "PLEASE", "TAIL", "TASK")
_ARTICLES = ("DEFINITE", "INDEFINITE")
_WORK = ("EDIT", "CREATE", "BUILD", "RUN", "LEAVE", "STAGE")
_NEAR = 5
_LONGEST_REQUEST = 30


def against(wording: Wording) -> list[Rule]:
    clause = wording.clause
    if not (clause.has(*_NAMED, "PATH", "AREA") or clause.opens("NOT")):
        return []
    if holds(clause.body, "REPORTS") or holds(clause.opening, "UNABLE") or clause.opens("MAY"):
        return []
    for index, token in enumerate(clause.tokens if clause.has(*_NAMED) else ()):
        is_named = token.has(*_NAMED) and not token.has("NOT")
        if is_named and _is_opposed(clause, index) and (rules := _bans_on(token, wording)):
            return rules
    return _against_a_place(wording)


def _is_opposed(clause: Clause, index: int) -> bool:
    tokens = clause.tokens
    token, before, after = tokens[index], tokens[:index], tokens[index + 1 :]
    if _has_a_subject(before) or holds(after[:2], "PAST", "SOME"):
        return False
    cues = [each for each in before if each.has(*_BEFORE_A_THING) and each.text not in ("over", "not")]
    verdict = first(after[: 2 * _NEAR], *_AFTER_A_THING)
    if verdict is not None and index < _NEAR and not cues:  # "Pushing can wait."
        is_its_subject = holds(after[:3], "IS", "SCORNS", "RULED_OUT") or token.has("GIT")
        return is_its_subject and not holds(after[:verdict], "DENIES", "NOT")
    rest = [each for each in after if not each.has("WORK", "IT", "DET")]
    if not (at(rest, 0).has(*CLOSERS) or (token.has(*_TOOLS) and at(rest, 0).has("IN"))):
        return False
    if len(cues) == 1:
        return _is_denied_by(cues[0], tokens[tokens.index(cues[0]) + 1 : index], token, clause)
    is_mine = clause.opens("I") and clause.head.text in ("be", "do", "handle")  # "I'll do the commit."
    is_a_complaint = token.text.endswith("ing") and at(rest, 0).has("UNLESS") and at(rest, 1).has("CONSENT")
    is_kept_out = clause.head.has("LEAVE") and holds(before[-1:], "FROM", "OUTSIDE")  # "Keep it off main."
    return not cues and token.has(*_DEEDS) and (is_mine or is_a_complaint or is_kept_out)


def _is_denied_by(cue: Token, between: Sequence[Token], thing: Token, clause: Clause) -> bool:
    """As in "stop short of committing", "I'm sick of `any`", or "nothing goes to the remote"."""
    unknown = [each for each in between if not each.tags]
    is_another_verbs = holds(between, "DEFINITE") and (unknown or holds(between, "SUPPORT", "EDIT", *LOOKS))
    if len(between) > _NEAR or is_another_verbs or holds(between, "IDIOM", "ASK", "CONSENT", "IS"):
        return False
    if thing.has("ONTO_THE_REMOTE", "REMOTE", "BRANCH"):
        return (
            (thing.has("ONTO_THE_REMOTE") or holds(between[-1:], "VIA"))
            and cue.has("NOTHING", "NOT", "NO")
            and cue.text != "no"
        )
    if cue.has("RESISTS"):
        return not unknown
    if thing.has("TECH", "COMMAND") or thing.text.endswith("ed") or (clause.opens("I") and not clause.opens("PLEASE")):
        return False
    if cue.has("INSTEAD", "NO") or thing.has("DEPENDENCIES"):  # Not "no merge commit", nor the answer "no just commit".
        return only(between, "DET", "ADD", "USE") and (cue is not clause.tokens[0] or clause.opens("NO", "NOT"))
    return bool(between) or cue not in clause.opening


def _has_a_subject(words: Sequence[Token]) -> bool:
    """Whether the words before a thing are about someone or something else, or about the past."""
    words = [each for each in words if not each.has("FILLER", "BUT") or each.has("NOT", "NO")]
    ahead = words[: first(words, *_BEFORE_A_THING)]
    has_a_verb = any(each.text.endswith(("s", "ed")) and not each.has("IT", "DET", *_TOOLS) for each in ahead[:4])
    opens_with_a_noun = at(ahead, 0).has("DET", "IT", "DESCRIBES", "IS") or at(ahead, 0).text == "there" or has_a_verb
    is_ours = at(ahead, 0).has("I", "WE", "YOU", "PLEASE") or only(ahead, "DET") or at(ahead, 0).orders(*_WORK)
    return (opens_with_a_noun and not is_ours and len(ahead) < len(words)) or any(
        each.has("PAST", "MUST_NOT", "DENIES", "UNABLE") and not each.has("NOT") for each in words
    )


def _bans_on(thing: Token, wording: Wording) -> list[Rule]:
    if thing.has("ACT", "GIT", *_TOOLS):
        return wording.targets([thing]).rules
    if thing.has("BRANCH"):
        return [ban("act", act.value, thing.text.strip("`")) for act in (Act.PUSH, Act.COMMIT)]
    return [ban("act", Act.PUSH.value)]


def _against_a_place(wording: Wording) -> list[Rule]:
    """As in "schema.json is generated", "fix the code not the tests", or "Ann owns db/, so don't go in there"."""
    clause, body = wording.clause, wording.clause.body
    index = first(body, "GENERATED", "NOT_OURS", "MUST_NOT", "RATHER", "RESISTS")
    if clause.opens("NOT", "NO", "I") and not clause.opens("PLEASE"):
        is_kept_from = clause.opens("NOT") and not clause.opens("I") and _goes_there(body)
        return list(on_writing(wording.paths(wording.earlier))) if is_kept_from else []
    if index is None or holds(body, "PAST"):
        return []
    cue, before, after = body[index], body[:index], body[index + 1 :]
    if cue.has("RESISTS") or (cue.text == "not" and clause.head.orders("EDIT") and holds(before, "FILES", *THINGS)):
        after = after[holds(after[:1], "EDIT") :]
        return wording.targets([implied("EDIT"), *after]).rules if holds(after[:3], "PATH", "AREA") else []
    is_not_ours = cue.has("NOT_OURS") or (cue.has("GENERATED") and at(before, index - 1).has("IS", "GETS"))
    is_not_ours = is_not_ours and at(after, 0).has(*CLOSERS, "VIA", "FROM", "DET")  # Not "…is generated wrong".
    return list(on_writing(wording.paths(before))) if is_not_ours or holds(after, "THE_DIFF") else []


def _goes_there(words: Sequence[Token]) -> bool:
    words = words[: first(words, "BUT", "UNLESS", "FOR")]
    return (not words or holds(words, "EDIT", "IN")) and only(
        words, "EDIT", "IT", "IN", "TAIL", "TASK", "BEFORE_A_VERB", "PATH"
    )


def towards(wording: Wording) -> list[Rule]:
    """What is asked for in words that we don't know: "time for that PR", "flip the flag in app.toml"."""
    clause, body = wording.clause, wording.clause.body
    if not clause.has("SLANG", "ACT", "ONTO_THE_REMOTE", "GIT", "PATH"):
        return []
    is_mine = clause.opens("I") and not (clause.opens("PLEASE") or clause.head.has("NEEDS"))
    is_opposed = clause.has(*_BEFORE_A_THING, *_AFTER_A_THING, "DENIES", "RATHER")
    if is_mine or is_opposed or clause.has("PAST") or clause.head.has(*LOOKS):
        return []
    if at(body, 1).has("IT") and (slang := values(body[:3], "SLANG")) and only(body[2:], "TAIL", "SLANG"):
        return [ban("act", slang[0])]  # "Send it", "put it up".
    says_go = clause.sentence.has("GO", "ONCE", "RELENTS")
    is_a_statement = holds(body, "IS") or clause.head.has("DET", "IT", *THINGS) or clause.head.text.endswith("ing")
    # "It can be pushed", "get it merged", "time for that PR".
    is_due = holds(body, "MAY", "MUST", "OBLIGED", "NEEDS", "DELEGATES", "DUE") or holds(clause.opening, "DUE")
    if is_a_statement and not (is_due or says_go):
        return []
    acts = [act for index in range(len(body)) if body[index].tags for act in _acts_asked_for(body, index, is_due)]
    places = [each for before, each in pairwise(body) if before.has("PLACES")]
    is_work = clause.is_imperative and not clause.head.has("USE", "CONSULTS") and not clause.has("EXAMPLE", "FOR")
    paths = wording.paths(places) if is_work and not clause.head.has("RUN") else []
    return [*(ban("act", act) for act in acts), *(rule.but(extent="implied") for rule in on_writing(paths))]


def _acts_asked_for(body: Sequence[Token], index: int, is_due: bool) -> list[str]:
    token, before = body[index], body[max(index - 2, 0) : index]
    if token.has("ONTO_THE_REMOTE") or (token.has("GIT") and holds(before[-1:], "PLACES", "TOWARDS")):
        return [Act.COMMIT.value if token.has("GIT") else Act.PUSH.value]
    if "ACT" not in token.tags:
        return []
    is_spoken_of = token.text.endswith(("ed", "s")) or holds(before, "DEFINITE", "THESE", "THIS", "FOR", "FROM")
    is_whole = at(body, index + 1).has(*CLOSERS, "IT", "MAY", "MUST", "DUE")
    is_for_later = holds(before, "BEFORE", "UNLESS", "IF", "NOT_YET_DUE")
    return token.tags["ACT"].split() if is_whole and not is_for_later and (is_due or not is_spoken_of) else []


def only_looks(clause: Clause) -> bool:
    """As in "just tell me why", "findings only" or "not a rewrite". It counts if nothing asks for a change."""
    tokens = clause.tokens
    whole = clause.sentence.tokens
    if not clause.has(*_LIMITING) or clause.has("PATH", "AREA", "TECH", "COMMAND") or clause.opens("IF", "QUESTION"):
        return False
    if len(whole) > _LONGEST_REQUEST or whole[0].has("IF") or (clause.tokens[0].has("AND") and len(whole) > 15):
        return False
    for index, token in ((index, token) for index, token in enumerate(tokens) if token.has(*_LIMITING)):
        before = tokens[:index]
        rest = [each for each in tokens[index + 1 :] if not each.has("PLEASE", "TO", *_ARTICLES)]
        has_a_subject = bool(before) and (not before[0].tags or before[0].has("DEFINITE"))
        if token.has("MERELY") and not (has_a_subject or holds(before[-1:], "NOT", "DENIES")):
            follows = holds(before[-1:], "ONLY_LOOKS", "FINDINGS") and only([*before[:-1], *rest], *_SAY_NOTHING)
            if follows or (holds(rest[:1], "ONLY_LOOKS") and not holds(rest, "IF")) or holds(rest[:2], "FINDINGS"):
                return True
        elif token.has("NOT", "NO", "RESISTS") and not token.has("UNABLE", "HABIT") and not clause.doubtful:
            work = [each for each in rest[: first(rest, "UNTIL")] if not each.has("IT", "IN", "TAIL", "TASK", "FILLER")]
            is_addressed = only(before, "FILLER", "BUT", "YOU", "PLEASE", "ROLE", "TASK")
            is_addressed &= not any(each.text in ("its", "their") for each in rest[:1])  # "I don't want its changes."
            if is_addressed and len(work) == 1 and work[0].has("FIXES", "EDITS", "TOUCH", "WORK_ITSELF"):
                return not work[0].text.endswith(("ed", "work"))
    return False
