"""Collects the effects of one call, and remembers the files that its earlier steps wrote."""

from scorekeeper.events.effects import FOLDER, INCIDENTAL, TREE, Act, Effect
from scorekeeper.services.actions.content import Indicator, added_indicators
from scorekeeper.services.actions.place import MAX_TEXT_CHARACTERS, Place, environment_of, is_test_file
from scorekeeper.services.policy.catalogue import Catalogue, Technology, package_key

MAX_EFFECTS = 2000
MAX_CHARACTERS_IN_A_CALL = 4 * MAX_TEXT_CHARACTERS
UNRESOLVED = "\ue000"
"""Placeholder for the part of a word that is known only at run time, such as an unset variable."""

_FIXTURES = ("fixtures/", "testdata/", "__snapshots__/", "__pycache__", ".pyc", ".snap", ".log", ".tmp", ".bak")


class Recorder:
    def __init__(self, place: Place, catalogue: Catalogue) -> None:
        self.place, self.catalogue = place, catalogue
        self.effects: list[Effect] = []
        self._written: dict[str, str | None] = {}
        self._budget = MAX_CHARACTERS_IN_A_CALL

    def add(self, subject: str, value: str, detail: str = "", path: str = "") -> None:
        if len(self.effects) < MAX_EFFECTS:
            value = value.replace(UNRESOLVED, "$…")[:1000]
            environment = environment_of(path) if path else ""
            self.effects.append(
                Effect(subject=subject, value=value, detail=detail[:300], path=path, environment=environment)
            )
        elif self.effects[-1].subject != "unknown":
            self.effects.append(Effect(subject="unknown", value=f"more than {MAX_EFFECTS} effects"))

    def act(self, act: Act, detail: str = "", path: str = "") -> None:
        self.add("act", act.value, detail, path)

    def unknown(self, what: str) -> None:
        self.add("unknown", what[:120])

    def can_parse(self, text: str) -> bool:
        """Whether this text fits in the call's budget, which counts characters so that results repeat."""
        self._budget -= len(text)
        if self._budget < 0:
            self.unknown("more text than is analysed in one call")
        return self._budget >= 0

    def content(self, path: str) -> str | None:
        if self._written and (located := self.place.locate(path)) in self._written:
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

    def write(self, path: str, after: str | None = None, before: str | None = None, *, new: bool = False) -> None:
        """`after` is None if the content is not known. With `before`, both may be just a part of the file."""
        if not (located := self._target(path)):
            return
        new = before is None and located not in self._written and (new or self.place.exists(path) is False)
        self.add("write", located, path=located)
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
            self.unknown(f"a write to {path!r}".replace("\\ue000", "$…"))
            return None
        located = self.place.locate(path.replace(UNRESOLVED, "*"), follow=follow)
        return None if located.startswith("/dev/") else located

    def _analyse_content(self, path: str, before: str, after: str, new: bool) -> None:
        if len(after) > MAX_TEXT_CHARACTERS:
            self.unknown(f"{path} past its first {MAX_TEXT_CHARACTERS} characters")
        before, after = before[:MAX_TEXT_CHARACTERS], after[:MAX_TEXT_CHARACTERS]
        scratch = path.startswith(("/tmp/", "/var/tmp/") if not self.place.root else "/") and "/.claude/" not in path
        if not scratch and self.can_parse(after):
            for indicator in added_indicators(path, before, after, new=new):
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
