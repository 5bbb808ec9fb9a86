"""Our SQL, as PostgreSQL takes it.

The storage modules write what both databases understand, but for the few forms of SQLite's that are rewritten here:
parameters, types, index hints, row numbers, JSON lists, globs and the full-text table.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from scorekeeper.projections.storage.postgres import full_text

_NAMES = (
    "about|actor|against|agent|board|component|credential|delegate|delegator|holder|key|line|name|path|root|session"
    "|subject|tool|topic"
)
"""The indexed columns whose length is up to users. An index entry must fit in 2,704 bytes, so it holds `short(...)`."""
_KEPT_CHARACTERS = 55
_FUNCTIONS = (
    rf"""CREATE FUNCTION short(text) RETURNS text LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN
    CASE WHEN octet_length($1) <= 300 THEN $1
    ELSE left($1, {_KEPT_CHARACTERS}) || E'\x01\x03'
    || encode(sha256(replace($1, E'\\', E'\\\\')::bytea), 'hex') END""",
    """CREATE FUNCTION short_each(text[]) RETURNS text[] LANGUAGE sql IMMUTABLE PARALLEL SAFE
    RETURN ARRAY(SELECT short(one) FROM unnest($1) one)""",
)
_NO_SAMPLES = """DO $$ DECLARE found record; BEGIN FOR found IN
    SELECT relname, relkind, attname, attnum FROM pg_attribute JOIN pg_class class ON class.oid = attrelid
    WHERE relnamespace = current_schema()::regnamespace AND atttypid IN ('text'::regtype, 'bytea'::regtype) AND CASE
        WHEN relkind = 'i' THEN pg_get_indexdef(class.oid, attnum, true) ~ '^short\\((?!board)'
        ELSE attname !~ '^(board|receipt_id|time|day|closed_at|expires_at|type|status|link|prompt_from|op|kind)$' END
    LOOP EXECUTE CASE WHEN found.relkind = 'i'
        THEN format('ALTER INDEX %I ALTER %s SET STATISTICS 0', found.relname, found.attnum)
        ELSE format('ALTER TABLE %I ALTER %I SET STATISTICS 0', found.relname, found.attname) END;
    END LOOP; END $$"""
"""The planner keeps samples of each column, which would outlast an erasure. It gets none of users' text."""
_TYPES = {"INTEGER": "bigint", "REAL": "double precision", "BLOB": "bytea", "TEXT": 'text COLLATE "C"'}
"""Text sorts by its bytes, as in SQLite and Python, whatever the database's locale."""

_COLUMN = rf"(?<![\w.])((?:\w+\.)?(?:{_NAMES}))"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r" INDEXED BY \w+| NOT INDEXED", ""),
        (r"CROSS JOIN", "JOIN"),  # To SQLite it only fixes the order of a join.
        (r"NOT IN \(SELECT value FROM json_each\((\$\d+)\)\)", r"!= ALL(\1)"),
        (r"IN \(SELECT value FROM json_each\((\$\d+)\)\)", r"= ANY(\1)"),
        (r"json_each\((\$\d+)\)( (?![A-Z])\w+)?", lambda m: f"unnest({m[1]}::text[]){m[2] or ' list'}(value)"),
        (r"LIMIT (\$\d+)", r"LIMIT nullif(\1, -1)"),
        (r" GLOB ", " ~ "),
        (r"(\w+) MATCH (\$\d+)", r"\1.words @@ \2::tsquery"),
        (r"AS TEXT\)", 'AS text) COLLATE "C"'),
        (r"ON CONFLICT \(([^)]*)\)", lambda m: f"ON CONFLICT ({_shortened(m[1])})"),
    )
]
_COMPARISONS = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rf"{_COLUMN} = ANY\((\$\d+)\)", r"short(\1) = ANY(short_each(\2))"),
        (rf"{_COLUMN} = (\$\d+|\w+\.\w+|'\w*')", r"short(\1) = short(\2)"),
        (
            rf"{_COLUMN} >= (\$\d+) AND \1 < (\$\d+)",
            rf"\g<0> AND short(\1) >= left(\2, {_KEPT_CHARACTERS}) "
            rf"AND short(\1) < left(\3, {_KEPT_CHARACTERS}) || chr(1114111)",
        ),
    )
]
_PARAMETER = re.compile(r"'[^']*'|(json_each\(|GLOB )?(?:\?(\d*)|:([a-z_]+))")
_TABLE = re.compile(r"CREATE TABLE IF NOT EXISTS (\w+) \((.*)\)(?: WITHOUT ROWID)?")
_INDEX = re.compile(r"CREATE (UNIQUE )?INDEX IF NOT EXISTS (\w+) ON (\w+) \(([^)]*)\)(.*)")
_GLOB_PART = re.compile(r"\[(\^?+)(.[^]]*)]|.", re.DOTALL)


class Statement(NamedTuple):
    sql: str
    parameters: list[tuple[Any, Callable[[Any], Any] | None]]
    """For `$1` and on: the index or name of the caller's value, and how to convert it."""


class Dialect:
    def __init__(self, schema: str) -> None:
        self._row_numbers = dict(re.findall(r"EXISTS (\w+) \(\s*(\w+) INTEGER PRIMARY KEY", schema))
        self.tables = re.findall(r"TABLE IF NOT EXISTS (\w+)", schema)
        statements = filter(None, (" ".join(each.split()) for each in schema.split(";")))
        self.definitions = [*_FUNCTIONS, *(part for each in statements for part in self._defined(each)), _NO_SAMPLES]
        self.statement = lru_cache(maxsize=1024)(self._statement)

    def _statement(self, sql: str) -> Statement:
        sql, parameters = _numbered(sql)
        for pattern, replacement in _REWRITES:
            sql = pattern.sub(replacement, sql)
        start, where, conditions = sql.partition(" WHERE ") if " SET " in sql else ("", "", sql)
        for pattern, template in _COMPARISONS:
            conditions = pattern.sub(template, conditions)
        sql = re.sub(r"INSERT INTO (\w+) (VALUES \(|SELECT )NULL", self._with_row_number, start + where + conditions)
        return Statement(sql, parameters)

    def _with_row_number(self, insert: re.Match[str]) -> str:
        """As SQLite gives them. One writes at a time, and a sequence would leave gaps."""
        table, column = insert[1], self._row_numbers[insert[1]]
        return f"INSERT INTO {table} {insert[2]}(SELECT coalesce(max({column}), 0) + 1 FROM {table})"

    def _defined(self, statement: str) -> Iterator[str]:
        if table := _TABLE.fullmatch(statement):
            yield from _table(*table.groups())
        elif index := _INDEX.fullmatch(statement):
            unique, name, on, columns, condition = index.groups()
            if not unique and (row := self._row_numbers.get(on)) and not columns.endswith(row):
                columns += f", {row}"  # SQLite's indexes all end with it, and queries rely on that order.
            yield f"CREATE {unique or ''}INDEX {name} ON {on} ({_shortened(columns)}){condition}"
        elif statement.startswith("CREATE VIRTUAL TABLE"):
            yield from full_text.DEFINITIONS
        else:
            raise ValueError(f"no PostgreSQL form is known for {statement}")


def _table(name: str, body: str) -> Iterator[str]:
    """Its keys become indexes, which can hold expressions."""
    constraint, on_column = r", (?:PRIMARY KEY|UNIQUE) \(([^)]*)\)", r"(\w+)( [A-Z ]+?) (?:PRIMARY KEY|UNIQUE)\b"
    keys = re.findall(constraint, body)
    body = re.sub(constraint, "", body)
    keys += [column for column, _ in re.findall(on_column, body)]
    body = re.sub(rf"\b({'|'.join(_TYPES)})\b", lambda found: _TYPES[found[0]], re.sub(on_column, r"\1\2", body))
    yield f"CREATE TABLE {name} ({body})"
    yield from (f"CREATE UNIQUE INDEX ON {name} ({_shortened(each)})" for each in keys)


def _shortened(columns: str) -> str:
    return re.sub(rf"\b({_NAMES})\b", r"short(\1)", columns)


def _numbered(sql: str) -> tuple[str, list[tuple[Any, Callable[[Any], Any] | None]]]:
    """Only the values that the statement uses are sent, as PostgreSQL could not tell the type of any other."""
    used: list[tuple[Any, Callable[[Any], Any] | None]] = []
    highest = 0

    def renamed(found: re.Match[str]) -> str:
        nonlocal highest
        before, number, name = found.groups()
        if found[0].startswith("'"):
            return found[0]
        position = 0 if name else int(number or highest + 1)
        highest = max(highest, position)
        parameter = (name or position - 1, None if not before else _as_pattern if before == "GLOB " else orjson.loads)
        if parameter not in used:
            used.append(parameter)
        return f"{before or ''}${used.index(parameter) + 1}"

    return _PARAMETER.sub(renamed, sql), used


def _as_pattern(glob: str) -> str:
    """As in SQLite, an unclosed bracket matches nothing, and a range that runs backwards only its first character."""

    def literal(character: str) -> str:
        return rf"\U{ord(character):08x}"

    def member(found: re.Match[str]) -> str:
        return literal(found[1]) + (f"-{literal(found[2])}" if found[2] and found[2] > found[1] else "")

    def part(found: re.Match[str]) -> str:
        if found[2]:
            return f"[{found[1]}{re.sub(r'(?s)(.)(?:-(.))?', member, found[2])}]"
        return {"*": ".*", "?": ".", "[": "(?!)"}.get(found[0]) or literal(found[0])

    return f"^{_GLOB_PART.sub(part, glob)}$"
