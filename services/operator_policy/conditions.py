"""CEL expressions. The library is loaded at the first one, since most boards have none."""

import operator
import re
from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cel_expr_python import cel

_ARITHMETIC = {"_+_": operator.add, "_-_": operator.sub, "_*_": operator.mul, "_/_": operator.truediv}
_COMPLAINT = re.compile(r"ERROR: <input>:(-?\d+):(-?\d+): (.*)")
_ABOUT_NUMBERS = re.compile(
    r"overload for '(?:_[-+*/<>=!]+_|@in|_\?_:_)' applied to "
    r"'\((?:u?int|double|dyn|bool|list|[ ,()])+\)'"
)
_STATUS = re.compile(r"^[A-Z_]+: | \[[A-Z_]+\]$")
_IN_PLAIN_WORDS = (
    (re.compile(r"Key not found in map : (.*)"), r"there is no field \1"),
    (re.compile(r"No matching overloads? found : _?(.*?)_?\((.*)\)"), r"'\1' does not work on (\2)"),
    (re.compile(r"Applying SELECT to non-message type"), "it reads a field of something that is not an object"),
    (re.compile(r"Iteration budget exceeded"), "it takes more than the limit of 10,000 loop steps"),
    (re.compile(r" \(in container ''\)"), ""),
)
_REASON_CHARACTERS = 200


class CannotEvaluate(Exception):
    """Its message says why."""


class Program:
    """It runs unchecked: the checker refuses `size(x) > 2.5`, which a policy may say. See `fault_in`."""

    def __init__(self, source: str) -> None:
        try:
            self._expression = _environment(for_running=True).compile(source, disable_check=True)
        except RuntimeError as error:
            raise CannotEvaluate(_plainly(str(error))) from None

    def evaluate(self, variables: "cel.Activation") -> Any:
        try:
            result = self._expression.eval(variables)
            value = result.plain_value()
        except (RuntimeError, ValueError, OverflowError) as error:
            raise CannotEvaluate(_plainly(str(error))) from None
        if isinstance(value, str) and result.type().name() == "ERROR":
            raise CannotEvaluate(_plainly(value))
        return value


def bound(variables: Mapping[str, Any]) -> "cel.Activation":
    """Each value is converted at its first use, and only once."""
    return _environment(for_running=True).Activation(variables)


def fault_in(source: str, types: tuple[str, ...] | None) -> str | None:
    """What is wrong with an expression that should give one of those CEL types, or with None, any."""
    try:
        given = _environment(for_running=False).compile(source).return_type().name()
    except RuntimeError as error:
        if not (complaints := _COMPLAINT.findall(str(error))):
            return _plainly(str(error))
        for line, column, complaint in complaints:
            if not (_ABOUT_NUMBERS.search(complaint) and "int" in complaint and "double" in complaint):
                place = f"line {line}, column {column}" if "\n" in source.strip() else f"column {column}"
                return f"{_plainly(complaint)} (at {place} of the expression)"
        return None
    if types and given not in (*types, "DYN"):
        return f"it gives {given.lower()}, and must give {' or '.join(types).lower()}"
    return None


@cache
def _environment(*, for_running: bool) -> "cel.Env":
    from cel_expr_python import cel
    from cel_expr_python.ext import ext_bindings, ext_math, ext_optional, ext_strings

    kind = cel.Type
    fields = kind.Map(kind.STRING, kind.DYN)
    texts = dict.fromkeys(("tool", "agent", "board"), kind.STRING)
    total = cel.Overload("list_sum", kind.DYN, [kind.List(kind.DYN)], is_member=True, impl=lambda items: sum(items))
    # JSON does not keep 20.0 apart from 20, so a price is whole in one call and decimal in the next.
    mixed = [
        cel.FunctionDecl(
            name,
            [
                cel.Overload(f"int{name}double", kind.DOUBLE, [kind.INT, kind.DOUBLE], impl=function),
                cel.Overload(f"double{name}int", kind.DOUBLE, [kind.DOUBLE, kind.INT], impl=function),
            ],
        )
        for name, function in _ARITHMETIC.items()
    ]
    standard = [ext_bindings.ExtBindings(), ext_math.ExtMath(), ext_optional.ExtOptional(), ext_strings.ExtStrings()]
    return cel.NewEnv(
        variables={**texts, "args": fields, "now": kind.TIMESTAMP, "calls": kind.List(fields)},
        functions=[cel.FunctionDecl("sum", [total])],
        extensions=[*standard, cel.CelExtension("mixed numbers", mixed)] if for_running else standard,
    )


def _plainly(message: str) -> str:
    message = _STATUS.sub("", message.partition("\n")[0])
    for pattern, words in _IN_PLAIN_WORDS:
        message = pattern.sub(words, message)
    return message[:_REASON_CHARACTERS]
