"""Walks a shell script's syntax tree: lists, pipes, subshells, loops, variables and redirections."""

import re
from itertools import product

from tree_sitter import Node

from scorekeeper.services.actions.content.syntax import parse
from scorekeeper.services.actions.escapes import shell_text
from scorekeeper.services.actions.recorder import UNRESOLVED, Recorder
from scorekeeper.services.actions.shell.programs import record

MAX_COMMAND_CHARACTERS = 256_000
MAX_NESTING = 60
MAX_COMMANDS = 1000
_MAX_ALTERNATIVES = 20
_MAX_WORD_CHARACTERS = 2 * MAX_COMMAND_CHARACTERS
_BRACES = re.compile(r"\{([^{}\s]*,[^{}\s]*)\}")
_SUBSHELLS = frozenset({"subshell", "command_substitution", "process_substitution"})
_SEQUENCES = frozenset({"program", "compound_statement", "list", *_SUBSHELLS})


def analyse_script(script: str, recorder: Recorder) -> None:
    _Walker(recorder).script(script)


def record_installs(step: str, recorder: Recorder, path: str) -> None:
    """Record the technologies that a build step in a file installs. Its acts do not happen until it is run."""
    if recorder.can_parse(step * 10):
        dry_run = Recorder(recorder.place._replace(on_disk=False), recorder.catalogue)
        analyse_script(step.lstrip("@"), dry_run)
        for effect in dry_run.effects:
            # Container images use pip whichever package manager the project uses.
            if (effect.subject == "use" or effect.subject in recorder.catalogue.families) and effect.value != "pip":
                recorder.add(effect.subject, effect.value, path=path)


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


class _Walker:
    """Each step returns what it prints, or None if that is not known."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self._variables: dict[str, str] = {"HOME": "~", "TMPDIR": "/tmp"}
        self._depth = self._commands = 0

    def script(self, source: str) -> str | None:
        if len(source) > MAX_COMMAND_CHARACTERS:
            self.recorder.unknown(f"a command past its first {MAX_COMMAND_CHARACTERS} characters")
            source = source[:MAX_COMMAND_CHARACTERS]
        if not self.recorder.can_parse(source):
            return None
        root = parse("bash", source.encode(errors="replace"))
        if root.has_error:
            self.recorder.unknown("a command that does not parse")
        place = self.recorder.place
        printed = self._step(root, None)
        self.recorder.place = place
        return printed

    def _step(self, node: Node, stdin: str | None) -> str | None:
        if self._depth >= MAX_NESTING or self._commands >= MAX_COMMANDS:
            self.recorder.unknown("a command that is too long or too deeply nested")
            return None
        self._depth += 1
        place = self.recorder.place
        printed = self._dispatch(node, stdin)
        if node.type in _SUBSHELLS:
            self.recorder.place = place
        self._depth -= 1
        return printed

    def _dispatch(self, node: Node, stdin: str | None) -> str | None:
        match node.type:
            case "command":
                return self._command(node, stdin)
            case "redirected_statement":
                return self._redirected(node)
            case "pipeline":
                for stage in node.named_children:
                    stdin = self._step(stage, stdin)
                return stdin
            case "variable_assignment":
                value = node.child_by_field_name("value")
                self._variables[_text(node.child_by_field_name("name"))] = self._word(value) if value else ""
            case "for_statement":
                self._loop(node)
            case "list":
                return [self._step(each, stdin) for each in _flattened(node)][-1]
            case _:
                printed = [self._step(child, stdin) for child in node.named_children if child.type != "comment"]
                if node.type in _SEQUENCES and None not in printed:
                    return "".join(filter(None, printed))
        return None

    def _loop(self, node: Node) -> None:
        values = [each for value in node.children_by_field_name("value") for each in self._words(value)]
        body = node.child_by_field_name("body")
        for value in values[:_MAX_ALTERNATIVES] or [UNRESOLVED]:
            self._variables[_text(node.child_by_field_name("variable"))] = value
            if body:
                self._step(body, None)

    def _command(self, node: Node, stdin: str | None) -> str | None:
        self._commands += 1
        words: list[str] = []
        redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
        for child in node.named_children:
            if child.type == "variable_assignment":
                value = child.child_by_field_name("value")
                words.append(f"{_text(child.child_by_field_name('name'))}={self._word(value) if value else ''}")
            elif not child.type.endswith("_redirect"):
                words += self._words(child)
        printed = record(words, self._input(redirects) or stdin, self.recorder, self.script)
        return self._output(redirects, printed)

    def _redirected(self, node: Node) -> str | None:
        redirects = [child for child in node.named_children if child.type.endswith("_redirect")]
        # Whatever follows a here-document's marker on its line is parsed as part of it.
        tails = [child for each in redirects if each.type == "heredoc_redirect" for child in each.named_children]
        redirects += [child for child in tails if child.type == "file_redirect"]
        body = node.child_by_field_name("body")
        printed = self._output(redirects, self._step(body, self._input(redirects)) if body else "")
        for tail in tails:
            if tail.type in ("pipeline", "command", "list", "redirected_statement"):
                printed = self._step(tail, printed if tail.type == "pipeline" else None)
        return printed

    def _input(self, redirects: list[Node]) -> str | None:
        for each in redirects:
            if each.type == "heredoc_redirect":
                return _text(next((child for child in each.children if child.type == "heredoc_body"), None))
            if each.type == "herestring_redirect" and each.named_children:
                return self._word(each.named_children[-1]) + "\n"
            # After another redirection, the grammar reads `<<<` as an error and a `<`.
            if (
                _text(each.prev_sibling).endswith("<<")
                or "<<" in _text(each).partition(_text(each.child_by_field_name("destination")) or "\n")[0]
            ):
                return self._word(each.named_children[-1]) + "\n"
            if _operator(each) == "<" and (source := each.child_by_field_name("destination")):
                self.recorder.read(path := self._word(source))
                return self.recorder.content(path)
        return None

    def _output(self, redirects: list[Node], printed: str | None) -> str | None:
        for each in redirects:
            operator, target = _operator(each), each.child_by_field_name("destination")
            if target and operator in (">", ">>", ">|", "&>", "&>>"):
                errors_only = _text(each.child_by_field_name("descriptor")) == "2"
                save = self.recorder.append if operator.endswith(">>") else self.recorder.write
                if target.type == "process_substitution":
                    self._step(target, printed)
                else:
                    save(self._word(target), None if errors_only else printed)
                printed = printed if errors_only else ""
        return printed

    def _words(self, node: Node) -> list[str]:
        """Expand one word, which may give several: `{a,b}.py`, `*.tmp`, an unquoted variable."""
        word = self._word(node)
        inner = node.named_children[0] if node.type == "command_name" and node.named_children else node
        if inner.type in ("simple_expansion", "expansion", "command_substitution"):
            return word.split()[:MAX_COMMANDS]
        if node.type not in ("word", "concatenation") or len(word) > 1000:
            return [word]
        parts = [part.split(",") if index % 2 else [part] for index, part in enumerate(_BRACES.split(word)[:7])]
        expanded = ["".join(each) for each, _ in zip(product(*parts), range(_MAX_ALTERNATIVES), strict=False)]
        return [path for each in expanded for path in self.recorder.place.expand(each)]

    def _word(self, node: Node) -> str:
        text = _text(node)
        match node.type:
            case "raw_string":
                return text[1:-1]
            case "ansi_c_string":
                return shell_text(text[2:-1])
            case "string":
                return self._interpolated(node)
            case "concatenation" | "command_name":
                return "".join(map(self._word, node.children))[:_MAX_WORD_CHARACTERS]
            case "simple_expansion" | "expansion":
                name = text.strip("${}")
                return self.recorder.place.absolute(".") if name == "PWD" else self._variables.get(name, UNRESOLVED)
            case "command_substitution" | "process_substitution" | "subshell" | "array":
                printed = self._step(node, None)
                return UNRESOLVED if printed is None or text[:1] in "<>" else printed.rstrip("\n")
        return re.sub(r"\\(.)", r"\1", text) if "\\" in text else text

    def _interpolated(self, node: Node) -> str:
        data, start, parts = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                lead = _text(child).partition("$")[0] if not _text(child).lstrip().startswith("`") else ""
                parts += [_unquoted(data[start : child.start_byte - node.start_byte]), lead, self._word(child)]
                start = child.end_byte - node.start_byte
        return "".join([*parts, _unquoted(data[start:-1])])[:_MAX_WORD_CHARACTERS]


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
