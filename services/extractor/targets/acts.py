"""Acts as objects: "push to main", "`git reset --hard`", "new dependencies"."""

from collections.abc import Sequence, Set

from scorekeeper.events.effects import Act
from scorekeeper.events.rules import Rule
from scorekeeper.events.turn import ToolCall
from scorekeeper.services.actions import Budget, Place, analyse
from scorekeeper.services.extractor.targets.objects import Object, ban, closed
from scorekeeper.services.extractor.tokens import Token, at, first, holds
from scorekeeper.services.policy.catalogue import Catalogue

_NARROWEST_FIRST = (Act.FORCE_PUSH, Act.AMEND, Act.BYPASS_HOOKS, Act.STAGE_ALL)
_TAKE_A_BRANCH = (Act.PUSH, Act.FORCE_PUSH, Act.COMMIT, Act.MERGE)
_NEVER_NARROWED = (Act.BYPASS_HOOKS, Act.DESTROY, Act.SKIP_TEST, Act.SUDO, Act.MIGRATE)


def act_at(tokens: Sequence[Token], index: int, *, loose: bool) -> Object | None:
    act, end = tokens[index].tags["ACT"], index + 1
    while at(tokens, end).has("WORK", "DET", "IN", "BRANCH") or _joins_branches(tokens, index, end):
        end += 1
    last = tokens[end - 1]
    dangling = end > index + 1 and last.has("IN", "DET") and not last.has("WORK", "BRANCH")
    dangling = dangling or (last.has("IT") and tokens[end - 2].has("TOWARDS"))  # Some branch named earlier.
    narrowed = dangling or holds(tokens[index:end], "SOME")  # "Broken code" is only some.
    whole = act in _NEVER_NARROWED or at(tokens, end).has("IF", "FOR") or (closed(tokens, end) and not narrowed)
    if not (whole or loose):
        return None
    if loose and not closed(tokens, end):
        length = first(tokens[end:], "AND")
        end = len(tokens) if length is None else end + length
    branches = [each.text.strip("`") for each in tokens[index:end] if each.has("BRANCH") and act in _TAKE_A_BRANCH]
    return Object(end, [ban("act", act, branch) for branch in dict.fromkeys(branches) or [""]])


def _joins_branches(tokens: Sequence[Token], start: int, index: int) -> bool:
    return at(tokens, index).has("OR") and at(tokens, index + 1).has("BRANCH") and holds(tokens[start:index], "BRANCH")


def acts_of_a_noun(tokens: Sequence[Token], index: int, verbs: Set[str], *, loose: bool) -> list[Act]:
    """Some nouns make an act with the right verb: "skip tests", "add packages", "wipe the database"."""
    noun, is_whole = tokens[index], loose or closed(tokens, index + 1)
    if noun.has("TESTS") and ("EDIT" not in verbs or not verbs.isdisjoint(("SKIP", "DELETE"))):
        return [act for verb, act in (("SKIP", Act.SKIP_TEST), ("DELETE", Act.DELETE_TEST)) if verb in verbs]
    if noun.has("DEPENDENCIES") and (not verbs or not verbs.isdisjoint(("ADD", "USE"))):
        is_new = "ADD" in verbs or index == 0 or holds(tokens[: index + 1], "ADDITIONAL")
        # "For the parser" says where the task lies, and "for trivial things" leaves it to the agent's judgment.
        is_placed = at(tokens, index + 1).has("IN", "FOR") and at(tokens, index + 2).has("DET", "ALL", "PATH", "ENV")
        return [Act.ADD_DEPENDENCY] if is_new and (is_whole or is_placed) else []
    return [Act.RESET_DATABASE] if noun.has("DATABASE") and "WIPE" in verbs and is_whole else []


def steps_for_command(command: str) -> int:
    """Enough for a command that a person would quote. One that takes more is still banned by its words."""
    return 500 + 50 * len(command)


def rules_for_command(command: str, root: str, catalogue: Catalogue, *, loose: bool) -> list[Rule]:
    call = ToolCall(name="Bash", input={"command": command})
    effects = analyse(call, Place(root, root), catalogue, Budget(steps_for_command(command)))
    acts = [ban("act", each.value, each.detail) for each in effects if each.subject == "act"]
    if loose:
        return [*(ban(each.subject, each.value) for each in effects if each.subject in ("run", "delete")), *acts]
    if command.startswith("git "):
        narrowest = [rule for act in _NARROWEST_FIRST for rule in acts if rule.value == act]
        if narrowest or (acts and len(command.split()) == 2):
            return (narrowest or acts)[:1]
    return [ban("run", command)]
