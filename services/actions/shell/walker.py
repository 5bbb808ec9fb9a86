"""Walks a shell script's syntax tree: lists, pipes, subshells, loops, variables and redirections."""

import re
from functools import partial
from itertools import product

from tree_sitter import Node

from scorekeeper.services.actions.escapes import shell_text
from scorekeeper.services.actions.recorder import MAX_NESTING, UNRESOLVED, Recorder
from scorekeeper.services.actions.shell.parser import Script
from scorekeeper.services.actions.shell.programs import record

_STEPS_FOR_A_SCRIPT = 40
_STEPS_FOR_A_NODE = 6
_BRACES = re.compile(r"\{([^{},\s]*+,[^{}\s]*+)\}")
_SUBSHELLS = frozenset({"subshell", "command_substitution", "process_substitution"})
_SEQUENCES = frozenset({"program", "compound_statement", "list", *_SUBSHELLS})


def analyse_script(source: str, recorder: Recorder, variables: dict[str, str] | None = None) -> str | None:
    """Record a script's effects, and return what it prints if that is known."""
    recorder.budget.spend(_STEPS_FOR_A_SCRIPT)
    script, place = Script(source, recorder.budget), recorder.place
    if script.root.has_error:
        recorder.unknown("a command that does not parse")
    printed = _Walker(script, recorder, variables or {"HOME": "~", "TMPDIR": "/tmp"}).step(script.root, None)
    recorder.place = place
    return printed


def record_installs(step: str, recorder: Recorder, path: str) -> None:
    """Record the technologies that a build step in a file installs. Its acts do not happen until it is run."""
    dry_run = recorder.detached()
    analyse_script(step.lstrip("@"), dry_run)
    for effect in dry_run.effects:
        # Container images use pip whichever package manager the project uses.
        if (effect.subject == "use" or effect.subject in recorder.catalogue.families) and effect.value != "pip":
            recorder.add(effect.subject, effect.value, path=path)


class _Walker:
    """Each step returns what it prints, or None if that is not known."""

    def __init__(self, script: Script, recorder: Recorder, variables: dict[str, str]) -> None:
        self.recorder, self._budget, self._variables = recorder, recorder.budget, variables
        self._data, self._text = script.data, script.text

    def step(self, node: Node, stdin: str | None) -> str | None:
        self._budget.spend(_STEPS_FOR_A_NODE + node.child_count)
        if self.recorder.depth >= MAX_NESTING:
            self._budget.skip("a command that is too deeply nested")
            return None
        self.recorder.depth += 1
        place = self.recorder.place
        printed = self._dispatch(node, stdin)
        if node.type in _SUBSHELLS:
            self.recorder.place = place
        self.recorder.depth -= 1
        self._budget.copy(len(printed or ""))
        return printed

    def _dispatch(self, node: Node, stdin: str | None) -> str | None:
        match node.type:
            case "command":
                return self._command(node, stdin)
            case "redirected_statement":
                return self._redirected(node)
            case "pipeline":
                for stage in node.named_children:
                    stdin = self.step(stage, stdin)
                return stdin
            case "variable_assignment":
                value = node.child_by_field_name("value")
                self._variables[self._text(node.child_by_field_name("name"))] = self._word(value) if value else ""
            case "for_statement":
                self._loop(node)
            case "list":
                return [self.step(each, stdin) for each in _flattened(node)][-1]
            case _:
                printed = [self.step(child, stdin) for child in node.named_children if child.type != "comment"]
                if node.type in _SEQUENCES and None not in printed:
                    return "".join(filter(None, printed))
        return None

    def _loop(self, node: Node) -> None:
        values = [each for value in node.children_by_field_name("value") for each in self._words(value)]
        body = node.child_by_field_name("body")
        for value in values or [UNRESOLVED]:
            self._variables[self._text(node.child_by_field_name("variable"))] = value
            if body:
                self.step(body, None)

    def _command(self, node: Node, stdin: str | None) -> str | None:
        words: list[str] = []
        redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
        for child in node.named_children:
            if child.type == "variable_assignment":
                value = child.child_by_field_name("value")
                words.append(f"{self._text(child.child_by_field_name('name'))}={self._word(value) if value else ''}")
            elif not child.type.endswith("_redirect"):
                words += self._words(child)
        shell = partial(analyse_script, recorder=self.recorder, variables=self._variables)
        printed = record(words, self._input(redirects) or stdin, self.recorder, shell)
        return self._output(redirects, printed)

    def _redirected(self, node: Node) -> str | None:
        redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
        # Whatever follows a here-document's marker on its line is parsed as part of it.
        tails = [child for each in redirects if each.type == "heredoc_redirect" for child in each.named_children]
        redirects += [child for child in tails if child.type == "file_redirect"]
        body = node.child_by_field_name("body")
        printed = self._output(redirects, self.step(body, self._input(redirects)) if body else "")
        for tail in tails:
            if tail.type in ("pipeline", "command", "list", "redirected_statement"):
                printed = self.step(tail, printed if tail.type == "pipeline" else None)
        return printed

    def _input(self, redirects: list[Node]) -> str | None:
        for each in self._budget.each(redirects, _STEPS_FOR_A_NODE):
            if each.type == "heredoc_redirect":
                return self._text(next((child for child in each.children if child.type == "heredoc_body"), None))
            if each.type == "herestring_redirect" and each.named_children:
                return self._word(each.named_children[-1]) + "\n"
            # After another redirection, the grammar reads `<<<` as an error and a `<`.
            if (
                self._data.endswith(b"<<", 0, each.start_byte)
                or "<<" in self._text(each).partition(self._text(each.child_by_field_name("destination")) or "\n")[0]
            ):
                return self._word(each.named_children[-1]) + "\n"
            if _operator(each) == "<" and (source := each.child_by_field_name("destination")):
                self.recorder.read(path := self._word(source))
                return self.recorder.content(path)
        return None

    def _output(self, redirects: list[Node], printed: str | None) -> str | None:
        for each in self._budget.each(redirects, _STEPS_FOR_A_NODE):
            operator, target = _operator(each), each.child_by_field_name("destination")
            if target and operator in (">", ">>", ">|", "&>", "&>>"):
                errors_only = self._text(each.child_by_field_name("descriptor")) == "2"
                save = self.recorder.append if operator.endswith(">>") else self.recorder.overwrite
                if target.type == "process_substitution":
                    self.step(target, printed)
                else:
                    save(self._word(target), None if errors_only else printed)
                printed = printed if errors_only else ""
        return printed

    def _words(self, node: Node) -> list[str]:
        """Expand one word, which may give several: `{a,b}.py`, `*.tmp`, an unquoted variable."""
        word = self._word(node)
        inner = node.named_children[0] if node.type == "command_name" and node.named_children else node
        if inner.type in ("simple_expansion", "expansion", "command_substitution"):
            self._budget.scan(word)
            return word.split()
        if node.type not in ("word", "concatenation"):
            return [word]
        self._budget.scan(word)
        parts = [part.split(",") if index % 2 else [part] for index, part in enumerate(_BRACES.split(word))]
        expanded = map("".join, self._budget.each(product(*parts), 1 + len(word) // 8))
        return [path for each in expanded for path in self.recorder.place.expand(each, self._budget)]

    def _word(self, node: Node) -> str:
        self._budget.spend(_STEPS_FOR_A_NODE)
        word = self._unquoted_word(node)
        self._budget.copy(len(word))
        return word

    def _unquoted_word(self, node: Node) -> str:
        text = self._text(node)
        self._budget.spend(text.count("\\"))
        match node.type:
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return shell_text(text[2:-1])
            case "string":
                return self._interpolated(node)
            case "concatenation" | "command_name":
                return "".join(map(self._word, node.children))
            case "simple_expansion" | "expansion":
                name = text.strip("${}")
                return self.recorder.place.absolute(".") if name == "PWD" else self._variables.get(name, UNRESOLVED)
            case "command_substitution" | "process_substitution" | "subshell" | "array":
                printed = self.step(node, None)
                return UNRESOLVED if printed is None or text[:1] in "<>" else printed.rstrip("\n")
        return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text

    def _interpolated(self, node: Node) -> str:
        data, start, parts = self._data[node.start_byte : node.end_byte], 1, []
        for child in node.named_children:
            if child.type != "string_content":
                lead = self._text(child).partition("$")[0] if not self._text(child).lstrip().startswith("`") else ""
                parts += [_unquoted(data[start : child.start_byte - node.start_byte]), lead, self._word(child)]
                start = child.end_byte - node.start_byte
        return "".join([*parts, _unquoted(data[start:-1])])


def _unquoted(data: bytes) -> str:
    return re.sub(r'\\([\\"$`])', r"\1", data.decode(errors="replace"))


def _operator(redirect: Node) -> str:
    return next((child.type for child in redirect.children if not child.is_named), "")


def _flattened(node: Node) -> list[Node]:
    """`a && b && c` nests to the left, and a long chain must not count as deep."""
    steps: list[Node] = []
    while node.type == "list" and node.named_children:
        node, *rest = node.named_children
        steps += reversed(rest)
    return [node, *reversed(steps)] if node.type != "list" else [*node.children[:1], *reversed(steps)] or [node]
