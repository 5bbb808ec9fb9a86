"""Inline Python and JavaScript: the files that they write, and the commands that they run."""

import ast
import posixpath
import re
import shlex
import warnings
from collections.abc import Callable

from scorekeeper.events.effects import Act
from scorekeeper.services.actions.budget import Budget
from scorekeeper.services.actions.escapes import JS_STRING, js_text
from scorekeeper.services.actions.recorder import UNRESOLVED, Recorder
from scorekeeper.services.actions.shell import files
from scorekeeper.services.actions.shell.arguments import parse_arguments

Shell = Callable[[str], object]

_MAX_TREE_DEPTH = 100
"""Far below Python's recursion limit, which would make the result depend on the caller's stack."""
_STEPS_FOR_A_CHARACTER = 4
_STEPS_FOR_A_NODE = 3
_JS_CALL = re.compile(
    rf"\b(writeFile|appendFile|unlink|rm|rmdir|rename|copyFile|exec|File\.write|File\.delete)(?:Sync)?\(\s*{JS_STRING}(?:\s*,\s*{JS_STRING})?"
)
_SUBPROCESS = frozenset({"system", "run", "call", "check_call", "check_output", "Popen"})
_BOARD_CHANGES = frozenset({"approve", "pin", "hear"})
"""The methods of our client that speak for a person."""


def interpret(words: list[str], stdin: str | None, recorder: Recorder, shell: Shell) -> None:
    arguments = parse_arguments(words[1:], ("-c", "-e", "--eval", "-p", "-W", "-X"), stop=True)
    inline = arguments.values("-c", "-e", "--eval", "-p")
    source = inline[0] if inline else stdin if arguments.operands[:1] in ([], ["-"]) else None
    if source is None:
        recorder.unknown(f"the script run by {recorder.summarise(words)}")
    elif words[0] in ("node", "ruby"):
        _analyse_by_regex(source, recorder, shell)
    else:
        depth, place = recorder.depth, recorder.place
        with recorder.budget.attempt("the rest of a Python script", reserve=recorder.budget.left // 4):
            _analyse_python(source, recorder, shell)
        recorder.depth, recorder.place = depth, place


def _analyse_python(source: str, recorder: Recorder, shell: Shell) -> None:
    # Python 3.11 rescans an f-string for each of its fields.
    recorder.budget.spend(_STEPS_FOR_A_CHARACTER * len(source) + len(source) * source.count("{") // 1000)
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = _children_first(ast.parse(source), recorder.budget)
    except (SyntaxError, ValueError, MemoryError, RecursionError):
        recorder.unknown("a Python script that does not parse")
    else:
        interpreter = _PythonInterpreter(recorder, shell)
        for node in nodes:
            interpreter.visit(node)


def _children_first(tree: ast.AST, budget: Budget) -> list[ast.AST]:
    nodes, pending = [], [(tree, 0)]
    while pending:
        budget.spend(_STEPS_FOR_A_NODE)
        node, depth = pending.pop()
        if depth > _MAX_TREE_DEPTH:
            raise RecursionError
        nodes.append(node)
        pending += ((child, depth + 1) for child in ast.iter_child_nodes(node))
    return nodes[::-1]


def _analyse_by_regex(source: str, recorder: Recorder, shell: Shell) -> None:
    for function, *literals in _JS_CALL.findall(source):
        first, second = map(js_text, literals)
        if function == "exec":
            shell(first)
        elif function in ("writeFile", "File.write", "appendFile"):
            (recorder.append if function == "appendFile" else recorder.write)(first, second or None)
        elif function in ("rename", "copyFile"):
            files.copy([first, second or UNRESOLVED], None, recorder, move=function == "rename")
        else:
            recorder.delete(first, tree=function.startswith("rm"))


class _PythonInterpreter:
    """Follows literal strings through names, paths and open files. An open file's value is its path."""

    def __init__(self, recorder: Recorder, shell: Shell) -> None:
        self._recorder, self._shell = recorder, shell
        self._names: dict[str, str] = {}
        self._imports_our_client = False

    def visit(self, node: ast.AST) -> None:
        match node:
            case ast.Assign(targets=[target, *_], value=value) | ast.withitem(optional_vars=target, context_expr=value):
                if isinstance(target, ast.Name):
                    self._names[target.id] = self._value(value)
            case ast.ImportFrom(module=str(name)) | ast.alias(name=name) if name.startswith("scorekeeper.services"):
                self._imports_our_client = True
            case ast.Call():
                self._call(node)

    def _call(self, node: ast.Call) -> None:
        name, owner = _callee(node)
        values = [self._value(each) for each in node.args]
        first = values[0] if values else UNRESOLVED
        module = owner.id if isinstance(owner, ast.Name) and owner.id not in self._names else ""
        if name == "open":
            path, *modes = values or [UNRESOLVED] if owner is None or module else [self._value(owner), *values]
            mode = "".join([*modes[:1], *(self._value(each.value) for each in node.keywords if each.arg == "mode")])
            (self._recorder.write if set(mode) & set("wax+") else self._recorder.read)(path)
        elif module in ("os", "shutil", "subprocess"):
            self._system_call(name, values or [UNRESOLVED])
        elif module in ("requests", "httpx") and name in ("post", "put", "patch", "delete"):
            self._recorder.add("run", self._recorder.summarise([module, name.upper(), first]))
        elif self._imports_our_client and name in _BOARD_CHANGES:
            self._recorder.add("run", f"scorekeeper {name}")
        elif owner is not None and not module:
            self._method(name, self._value(owner), first)

    def _method(self, name: str, path: str, first: str) -> None:
        text = first.replace(UNRESOLVED, "\n")
        if name in ("write_text", "write_bytes") or (name == "write" and path != UNRESOLVED):
            self._recorder.append(path, text)
        elif name == "touch":
            self._recorder.write(path)
        elif name in ("unlink", "rmdir"):
            self._recorder.delete(path)
        elif name == "read_text":
            self._recorder.read(path)

    def _system_call(self, name: str, values: list[str]) -> None:
        if name in _SUBPROCESS:
            self._shell(values[0])
        elif name in ("remove", "unlink", "rmdir", "rmtree"):
            self._recorder.delete(values[0], tree=name == "rmtree")
            if name == "rmtree" and not self._recorder.place.locate(values[0]).startswith("/tmp/"):
                self._recorder.act(Act.DESTROY, f"rm -r {values[0]}")
        elif name in ("rename", "replace", "move") or name.startswith("copy"):
            files.copy(values[:2], None, self._recorder, move=not name.startswith("copy"))

    def _value(self, node: ast.expr | None) -> str:
        value = self._evaluate(node)
        self._recorder.budget.spend(_STEPS_FOR_A_NODE)
        self._recorder.budget.copy(len(value))
        return value

    def _evaluate(self, node: ast.expr | None) -> str:
        match node:
            case ast.Constant(value=str(text)):
                return text
            case ast.Name(id=name):
                return self._names.get(name, UNRESOLVED)
            case ast.BinOp(left=left, op=operator, right=right):
                return self._value(left) + ("/" if isinstance(operator, ast.Div) else "") + self._value(right)
            case ast.JoinedStr(values=parts):
                return "".join(
                    self._value(part.value if isinstance(part, ast.FormattedValue) else part) for part in parts
                )
            case ast.List(elts=words):
                return shlex.join(map(self._value, words))
            case ast.Call(args=[_, *_] as given):
                return self._call_value(node, [self._value(each) for each in given])
        return UNRESOLVED

    def _call_value(self, node: ast.Call, values: list[str]) -> str:
        name, owner = _callee(node)
        if name == "open":
            return values[0] if owner is None else self._value(owner)
        if name == "Path" or (name == "join" and not isinstance(owner, ast.Constant)):
            return posixpath.join(*values)
        if name == "replace" and len(values) > 1:  # What goes in is known, though the text around it is not.
            return self._value(owner) + values[1] + UNRESOLVED
        return values[0] if name == "dedent" else UNRESOLVED


def _callee(node: ast.Call) -> tuple[str, ast.expr | None]:
    if isinstance(node.func, ast.Attribute):
        return node.func.attr, node.func.value
    return getattr(node.func, "id", ""), None
