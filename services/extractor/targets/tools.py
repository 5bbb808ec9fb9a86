"""Objects that are an agent's tools, or the databases that it reaches with them."""

from collections.abc import Sequence, Set

from scorekeeper.events.effects import Act
from scorekeeper.services.extractor.targets.objects import Object, ban, closed
from scorekeeper.services.extractor.tokens import Token, at, holds
from scorekeeper.services.policy.catalogue import package_key
from scorekeeper.services.policy.catalogue.tools import BUILT_IN

_BUILT_IN = {name.lower(): name for name in BUILT_IN}
_STATEMENTS = {
    **dict.fromkeys(("drop table", "drop database", "drop schema", "truncate table"), Act.RESET_DATABASE),
    "alter table": Act.CHANGE_SCHEMA,
}


def tool_at(tokens: Sequence[Token], index: int, verbs: Set[str]) -> Object | None:
    """As in "call refund", "use WebFetch" or "the `refund` tool"."""
    before, token, following = at(tokens, index - 1), tokens[index], at(tokens, index + 1)
    if verbs and verbs.isdisjoint(("USE", "RUN")):
        return None
    name, end = token.tags.get("NAME", token.text), index + 1 + following.has("A_TOOL")
    if following.has("A_TOOL"):
        is_a_word = before.has("DEFINITE") and name.isalpha() and not token.has("DET", "NO_NAME", "TECH", "FAMILY")
        name = _BUILT_IN.get(name.lower(), name)
        is_a_tool = token.has("NAME") or ((is_a_word or name in BUILT_IN) and following.text == "tool")
    else:  # Other names in code are read as code, and stop a tool all the same.
        is_bare = token.has("NAME") and name.isalpha() and token.text[0] != "`"
        is_a_word = not token.tags and name.isalpha() and not name.endswith("s") and closed(tokens, end)
        is_a_tool = token.has("TOOL") or (before.has("CALLS") and (is_bare or is_a_word))
    if not is_a_tool:
        return None
    if name in BUILT_IN:  # These are mostly banned for one purpose: "not Bash for reading files".
        return Object(end, [ban("use", name)] * (closed(tokens, end) and not at(tokens, end).has("FOR", "IN")))
    return Object(end, [ban("use", package_key(name))])


def database_at(tokens: Sequence[Token], index: int, verbs: Set[str]) -> Object | None:
    """As in "write to the database", "alter tables in it" or "run DROP TABLE"."""
    token, end = tokens[index], index + 1
    for length in (1, 2) if "RUN" in verbs else ():
        if act := _STATEMENTS.get(" ".join(each.text.strip("`") for each in tokens[index : index + length])):
            return Object(index + length, [ban("act", act.value)])
    if not token.has("DATABASE"):
        return None
    end += at(tokens, end).has("DATABASE")  # "The database schema".
    noun, verb = tokens[end - 1].text, next((each.text for each in tokens[:index] if each.has("EDIT")), "")
    if at(tokens, end).has("IN") and (at(tokens, end + 1).has("IT") or holds(tokens[end + 1 : end + 4], "DATABASE")):
        end = next(n for n in range(end + 1, end + 4) if at(tokens, n).has("IT", "DATABASE")) + 1
    # The gate cannot tell one database from another, and "change the database" may be about which one to use.
    edits = "EDIT" in verbs and not any(each.tags.get("ENV") in ("production", "staging") for each in tokens[:end])
    meant = {
        Act.RESET_DATABASE: "WIPE" in verbs,
        Act.CHANGE_SCHEMA: edits and (noun in ("schema", "tables") or (noun == "table" and verb.startswith("alter"))),
        Act.WRITE_DATABASE: edits and noun in ("database", "databases", "db") and not verb.startswith("chang"),
    }
    rules = [ban("act", act.value) for act, is_meant in meant.items() if is_meant]
    return Object(end, rules) if rules else None
