"""Collects the effects of one call, and remembers the files that its earlier steps wrote."""

import re
from collections.abc import Sequence

from scorekeeper.events.effects import FOLDER, INCIDENTAL, TREE, WHOLE, Act, Effect
from scorekeeper.services.actions.budget import Budget, OverBudget
from scorekeeper.services.actions.content import Indicator, added_indicators
from scorekeeper.services.actions.place import MAX_TEXT_CHARACTERS, Place, environment_of, is_test_file
from scorekeeper.services.policy.catalogue import Catalogue, Technology, package_key

_HARNESS_FOLDER = re.compile(r"/\.(?:claude|codex|gemini)/")

MAX_EFFECTS = 2000
MAX_NESTING = 60
UNRESOLVED = "\ue000"
"""Placeholder for the part of a word that is known only at run time, such as an unset variable."""

_LONGEST_VALUE = 1000
_LONGEST_WORD = 500
_STEPS_FOR_AN_EFFECT = 15
_STEPS_FOR_A_FILE = 80
_SPACE = re.compile(r"\s")
_FIXTURES = ("fixtures/", "testdata/", "__snapshots__/", "__pycache__", ".pyc", ".snap", ".log", ".tmp", ".bak")


class Recorder:
    def __init__(self, place: Place, catalogue: Catalogue, budget: Budget, depth: int = 0) -> None:
        self.place, self.catalogue, self.budget = place._replace(budget=budget), catalogue, budget
        self.effects: list[Effect] = []
        self.depth = depth
        """How many commands and shell constructs enclose the one being analysed."""
        self._written: dict[str, str | None] = {}

    def detached(self) -> "Recorder":
        """For commands that do not run on this project's files. Its effects are separate, and its limits shared."""
        return Recorder(self.place._replace(on_disk=False), self.catalogue, self.budget, self.depth)

    def finish(self) -> list[Effect]:
        """The effects, and an `unknown` one for each part that a limit left out."""
        skipped = dict.fromkeys(what.replace(UNRESOLVED, "$…")[:120] for what in self.budget.skipped)
        return [*self.effects, *(Effect(subject="unknown", value=what) for what in skipped)]

    def add(self, subject: str, value: str, detail: str = "", path: str = "") -> None:
        if len(self.effects) >= MAX_EFFECTS:
            raise OverBudget
        value = value.replace(UNRESOLVED, "$…")
        if len(value) + len(detail) + len(path) > _LONGEST_VALUE:
            value, detail, path = map(self._clipped, (value, detail, path))
        self.budget.spend(_STEPS_FOR_AN_EFFECT + len(value) + len(detail) + len(path))
        environment = environment_of(path) if path else ""
        self.effects.append(Effect(subject=subject, value=value, detail=detail, path=path, environment=environment))

    def act(self, act: Act, detail: str = "", path: str = "") -> None:
        self.add("act", act.value, detail, path)

    def unknown(self, what: str) -> None:
        self.add("unknown", what[:120])

    def summarise(self, words: Sequence[str]) -> str:
        """A command, shortened for storage. Words with spaces are data, such as a message, and are left out."""
        self.budget.spend(len(words))
        self.budget.copy(sum(map(len, words)))
        kept = (self._clipped(word, _LONGEST_WORD) if word and not _SPACE.search(word) else "…" for word in words)
        return self._clipped(" ".join(kept))

    def _clipped(self, text: str, length: int = _LONGEST_VALUE) -> str:
        if len(text) > length:
            self.budget.skip(f"a path, name or command past its first {length} characters")
        return text[:length]

    def content(self, path: str) -> str | None:
        if self._written and (located := self.place.locate(path)) in self._written:
            self.budget.copy(len(self._written[located] or ""))
            return self._written[located]
        return self.place.read(path)

    def read(self, path: str) -> None:
        if UNRESOLVED not in path:
            self.add("read", self.place.locate(path))

    def write_folder(self, path: str, *, incidental: bool = False) -> None:
        """A write to a folder, or to unknown files in it, as a formatter makes."""
        if UNRESOLVED not in path:
            located = self.place.locate(path)
            self.add("write", located, INCIDENTAL if incidental or located == "." else FOLDER)

    def overwrite(self, path: str, content: str | None, *, new: bool = False) -> None:
        self.write(path, content, new=new, detail=WHOLE)

    def write(
        self, path: str, after: str | None = None, before: str | None = None, *, new: bool = False, detail: str = ""
    ) -> None:
        """`after` is None if the content is not known. With `before`, both may be just a part of the file."""
        if not (located := self._target(path)):
            return
        new = before is None and located not in self._written and (new or self.place.exists(path) is False)
        self.add("write", located, detail, located)
        if new:
            self.add("create", located, path=located)
        whole = before is None
        before = (self.content(path) or "") if before is None else before
        if after is not None or new:
            self._analyse_content(located, before, before if after is None else after, new)
        self._written[located] = after if whole else None

    def append(self, path: str, text: str | None) -> None:
        before = self.content(path)
        if before is None and self.place.exists(path) is not False:
            self.write(path, text, "")
        else:
            self.write(path, None if text is None else f"{before or ''}\n{text}")

    def replace(self, path: str, old: str, new: str, *, everywhere: bool = False) -> None:
        """Apply the edit to the whole file if that can be read, since the edit may be inside a comment."""
        whole = self.content(path)
        if whole is not None and old and old in whole:
            self.budget.copy(len(whole) + len(new) * (whole.count(old) if everywhere else 1))
            self.write(path, whole.replace(old, new, -1 if everywhere else 1))
        else:
            self.write(path, new, old if old or whole else None)

    def delete(self, path: str, *, tree: bool = False, moved: bool = False) -> None:
        if not (located := self._target(path, follow=False)):
            return
        for subject in ("write", "delete"):
            self.add(subject, located, TREE if tree else "", located)
        is_test = is_test_file(f"{located}/" if tree else located) and not any(mark in located for mark in _FIXTURES)
        if is_test and not moved and not located.startswith("/"):
            self.act(Act.DELETE_TEST, path=located)
        self._written[located] = None

    def use(self, source: str, name: str, path: str = "") -> None:
        """Record the use of a package, import, image, URL scheme or program."""
        for technology in self.catalogue.shown_by(source, name):
            self.use_technology(technology, path)
        if source not in ("schemes", "suffixes"):
            self.add("use", package_key(name), path=path)

    def use_technology(self, technology: Technology, path: str = "") -> None:
        self.add("use", technology.id, path=path)
        # Only its main family: importing Redis as a cache does not conflict with choosing Kafka.
        if technology.families and not (technology.id == "sqlite" and is_test_file(path)):
            self.add(technology.families[0], technology.id, path=path)

    def _target(self, path: str, *, follow: bool = True) -> str | None:
        folder, unresolved, _ = path.partition(UNRESOLVED)
        in_unknown_folder = UNRESOLVED in self.place.cwd and not path.startswith("/")
        if not path or (unresolved and "/" not in folder) or in_unknown_folder:
            self.unknown(f"a write to {path[:120]!r}".replace("\\ue000", "$…"))
            return None
        located = self.place.locate(path.replace(UNRESOLVED, "*"), follow=follow)
        return None if located.startswith("/dev/") else located

    def _analyse_content(self, path: str, before: str, after: str, new: bool) -> None:
        if len(after) > MAX_TEXT_CHARACTERS:
            self.budget.skip(f"{path} past its first {MAX_TEXT_CHARACTERS} characters")
        before, after = before[:MAX_TEXT_CHARACTERS], after[:MAX_TEXT_CHARACTERS]
        scratch = path.startswith(("/tmp/", "/var/tmp/") if not self.place.root else "/")
        if (scratch and not _HARNESS_FOLDER.search(path)) or len(path) > _LONGEST_VALUE:
            return
        # A quarter of the budget is kept back, so that the commands after a costly file are still analysed.
        with self.budget.attempt(f"the rest of the content of {path}", reserve=self.budget.left // 4):
            self.budget.spend(_STEPS_FOR_A_FILE)
            for indicator in added_indicators(path, before, after, self.budget, new=new):
                self._record(indicator, path)

    def _record(self, indicator: Indicator, path: str) -> None:
        if indicator.kind == "commands":
            from scorekeeper.services.actions.shell import record_installs

            record_installs(indicator.value, self, path)
        elif indicator.kind in ("import", "dependency", "mention"):
            if indicator.kind == "dependency":
                self.act(Act.ADD_DEPENDENCY, package_key(indicator.value), path)
            if not (
                indicator.kind == "import"
                and indicator.source == "python"
                and self._is_local_module(indicator.value, path)
            ):
                self.use(indicator.source, indicator.value, path)
        elif indicator.kind == "technology":
            if technology := self.catalogue.named(indicator.value):
                self.use_technology(technology, path)
        else:
            self.add(indicator.kind, indicator.value, path=path)

    def _is_local_module(self, module: str, path: str) -> bool:
        """Whether the project defines this module: a local `motor` package is not MongoDB's driver."""
        if not self.place.on_disk or not self.catalogue.shown_by("python", module):
            return False
        top, root = module.partition(".")[0], self.place.root
        own = (f"{top}.py", f"{top}/__init__.py", f"src/{top}/__init__.py")
        return any(each != path and self.place.exists(f"{root}/{each}") for each in own)
