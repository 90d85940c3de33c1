"""Decides which files are the student's and which the suite's, and lays an upload beside it."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname

from ...errors import UserError
from .reading import Files, Harness, Script, argument, copies

_HELPER = re.compile(
    r"(?i)util|helper|conf|const|common|shared|fixture|support|setting|grad(e|ing)|(^|/)(run_)?test"
)
_ANSWERS = re.compile(r"(?i)sol(ution|n)|answer|reference|expected|(^|[/_])(ref|key|sol)[/_.]")
_STUB = re.compile(rb"(?i)NotImplemented|TODO|your code|you need to")
_PROGRAM = re.compile(r"(?:^|[\s/])((?:\w+/)*\w[\w-]*\.py)(?:\s|$)")
# Python or pytest would act on these without being asked.
_CONFIGURATION = re.compile(
    r"^__init__\.py$|\.(dist|egg)-info/|(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg"
    r"|pyproject\.toml|(site|user)customize\.py)$"
)
HOW_TO_NAME = (
    'Name them in an assignment.toml beside the tests, with files = ["...", "..."]. Give each the '
    "path at which the tests expect it."
)


class Sources:
    """The suite's tests, and all that they import of its other files."""

    def __init__(self, files: Files, harness: Harness) -> None:
        self.files, self.harness = files, harness
        self.scripts: dict[str, Script] = {}
        self.local: dict[str, list[str]] = {}  # the names taken from each of its own files
        self.foreign: dict[str, list[str]] = {}  # and from each module that it doesn't have
        self.roots = [*harness.path, "", *map(dirname, harness.tests)]
        self._add([*harness.tests, *(path for path in files if basename(path) == "conftest.py")])

    def _add(self, waiting: list[str]) -> None:
        while waiting:
            if (path := waiting.pop(0)) in self.scripts:
                continue
            script = self.scripts[path] = Script(path, self.files[path])
            for module, names in script.imports:
                inner = [file for name in names if (file := self._find(f"{module}.{name}"))]
                if file := self._find(module):
                    self.local.setdefault(file, []).extend(names)
                elif not inner:
                    self.foreign.setdefault(module, []).extend(names)
                for own in inner:
                    self.local.setdefault(own, [])
                waiting += filter(None, [file, *inner])

    def _find(self, module: str) -> str | None:
        stem, added = module.replace(".", "/"), self._added_roots
        paths = (
            posixpath.join(r, stem + e) for r in self.roots + added for e in (".py", "/__init__.py")
        )
        return next(filter(self.files.__contains__, paths), None)

    @property
    def _added_roots(self) -> list[str]:
        """The folders that the tests may put on the import path themselves."""
        scripts = [s for s in self.scripts.values() if b"sys.path" in self.files[s.path]]
        return [basename(text.rstrip("/")) for script in scripts for text in script.strings]

    def strings(self, paths: Iterable[str]) -> list[str]:
        return [text for path in paths for text in self.scripts[path].strings]


class Layout:
    def __init__(self, sources: Sources, named: Sequence[str], installed: Collection[str]) -> None:
        """`named` are the files in the settings, and `installed` the packages' modules."""
        self._sources, files = sources, sources.files
        self._known = {*installed, *sys.stdlib_module_names, "__future__"}
        self._missing = {
            f"{module.replace('.', '/')}.py": names
            for module, names in sources.foreign.items()
            if module.partition(".")[0] not in self._known
        }
        self.handed_in_as: dict[str, str] = {}  # by the path at which the tests expect it
        self.guessed: list[str] = []  # of those, the ones that nothing but an import asks for
        self._folders: list[str] = []  # that are the student's as a whole
        self._choose([(path, path) for path in named] or list(copies(files)), is_whole=bool(named))

        own = {path for path in files if path in self.handed_in_as or self._is_inside(path)}
        own -= {*sources.harness.tests} - self.handed_in_as.keys()
        self.stubs = {path: files[path] for path in own if path in self.handed_in_as}
        # A folder's other files are the course's, and students need not hand them in.
        self._theirs = self.stubs.keys() | {p for p in own if _STUB.search(files[p])}
        self.tests = [path for path in sources.harness.tests if path not in self._theirs]

    def _choose(self, named: Sequence[tuple[str, str]], *, is_whole: bool) -> None:
        sources, chosen = self._sources, self.handed_in_as
        imported = [*self._missing, *sources.local]
        patterns = [target for _, target in named if "*" in target]
        for source, target in named:
            source, target = (posixpath.normpath(p.replace("\\", "/")) for p in (source, target))
            if target.startswith(("/", "..")):
                patterns.append("*")
            elif posixpath.splitext(target)[1] and "*" not in target:
                chosen[target] = source
            elif "*" not in target or dirname(target):
                folder = dirname(target) if "*" in target else target
                inside = [path for path in imported if path.startswith(f"{folder}/")]
                inside += [f"{folder}/__init__.py"] * (f"{folder}.py" in self._missing)
                if inside:
                    self._folders.append(f"{folder}/")
                    chosen |= {p: p for p in inside if p not in sources.harness.tests}
        if is_whole and chosen:
            return
        is_open = bool(patterns) or not chosen
        for path in self._checked() if is_open else ():
            twin = next((p for p in [*chosen, *imported] if basename(p) == basename(path)), path)
            chosen[twin] = path
        if is_open:
            found = [path for path in self._missing if not self._is_covered(path)]
            self.guessed = [*found, *self._replaced(has_others=bool(chosen or found))]
            chosen |= {path: path for path in self.guessed}
        if not chosen:
            raise UserError(f"We can't tell which files students hand in. {HOW_TO_NAME}")

    def _is_covered(self, path: str) -> bool:
        stem = path.removesuffix(".py")
        return any(
            f"/{p}".endswith(f"/{path}") or p.startswith(f"{stem}/") for p in self.handed_in_as
        )

    def _checked(self) -> Iterator[str]:
        """Yield the Python files that the tests pass to `check_submitted_files`."""
        for script in self._sources.scripts.values():
            for call in script.calls("check_submitted_files"):
                # A list that isn't written out in the call is in this file, or in a helper.
                helpers = self._sources.scripts.keys() - self._sources.harness.tests
                near = [script.path, *sorted(filter(_HELPER.search, helpers))]
                paths = argument(call, 0, "paths") or [
                    text for text in self._sources.strings(near) if not _HELPER.search(text)
                ]
                for path in paths if isinstance(paths, list | tuple) else ():
                    if re.fullmatch(r"(\w[\w .-]*/)*\w[\w .-]*\.py", str(path)):
                        yield path

    def _replaced(self, *, has_others: bool) -> list[str]:
        """Return the files that the tests use, and of which the suite has only a stand-in."""
        sources = self._sources
        files, tests = sources.files, sources.harness.tests
        helpers = [path for path in sources.scripts if path in tests or _HELPER.search(path)]
        direct = [module for p in helpers for module in sources.scripts[p].imports]
        stems = {m.replace(".", "/") for m, _ in direct}
        stems |= {f"{m.replace('.', '/')}/{name}" for m, names in direct for name in names}
        texts = (text.rpartition("source/")[2] for text in sources.strings(helpers))
        programs = [m[1].rpartition("submission/")[2] for t in texts for m in _PROGRAM.finditer(t)]
        used = [
            path
            for path in sources.local
            if any(re.search(rf"(^|/){re.escape(stem)}(/__init__)?\.py$", path) for stem in stems)
        ]
        likely = [
            path
            for path in dict.fromkeys([*used, *programs])
            if path not in [*helpers, *self.handed_in_as]
            and not _HELPER.search(path)
            and files.get(path, b"absent").strip()
        ]
        stubs = [path for path in likely if _STUB.search(files.get(path, b""))]
        absent = [path for path in likely if path not in files]
        if has_others or stubs or absent:
            return stubs + absent * (not has_others)
        if len({path.partition("/")[0] for path in likely}) > 1:
            raise UserError(
                f"The tests use {', '.join(likely)}, and we can't tell which of these students "
                f"hand in. {HOW_TO_NAME}"
            )
        return likely

    def _is_inside(self, path: str) -> bool:
        return path.startswith(tuple(self._folders))

    @cached_property
    def wanted(self) -> dict[str, list[str]]:
        """Each file to hand in, with the names that the tests take from it."""
        taken = {**self._missing, **self._sources.local}
        return {
            path: sorted(
                {*taken.get(path, taken.get(basename(path), ()))} - {"__file__", "__doc__"}
            )
            for path in sorted(self.handed_in_as, key=lambda path: not path.endswith(".py"))
        }

    @cached_property
    def solution(self) -> dict[str, bytes]:
        """The files to hand in, as a folder such as solution/ has them."""
        return {
            path: content
            for path, name in self.handed_in_as.items()
            for other, content in self._sources.files.items()
            if other.partition("/")[2] == name and other != path and _ANSWERS.search(dirname(other))
        }

    @cached_property
    def provided(self) -> dict[str, bytes]:
        """The files that lie beside an upload: not those that stand in its place."""
        sources, names = self._sources, {basename(path) for path in self.handed_in_as}
        # A folder with other versions of the homework holds a solution, or even a class's work.
        code = b"\n".join(sources.files[path] for path in sources.scripts)
        versions = {
            p.partition("/")[0] for p in sources.files if basename(p) in names - {"__init__.py"}
        }
        versions -= {path.partition("/")[0] for path in [*self.handed_in_as, *sources.scripts]}
        unused = {
            name
            for name in versions
            if not re.search(rb"['\"/]%b['\"/]" % re.escape(name.encode()), code)
        }
        return {
            path: content
            for path, content in sources.files.items()
            if path not in self._theirs and path.partition("/")[0] not in unused
        }

    @cached_property
    def private(self) -> list[str]:
        """The suite's files that a student's code has no reason to open by itself."""
        homes = tuple({f"{dirname(path)}/" for path in self.tests})
        return [
            path
            for path in self.provided
            if path in self.tests
            or basename(path) == "conftest.py"
            or (_ANSWERS.search(path) and not self._is_inside(path) and "__init__" not in path)
            or (path.startswith(homes) and not path.endswith(".py"))
        ]

    def is_complete(self, files: Files) -> bool:
        """Tell whether an upload has all that is asked for, in the right places."""
        return all(self.has(files, path) for path in self.handed_in_as)

    def has(self, files: Files, path: str) -> bool:
        package = f"{path.removesuffix('.py')}/"
        is_package = path in self._missing and any(name.startswith(package) for name in files)
        return path in files or self.handed_in_as[path] in files or is_package

    def beside(self, files: Files) -> dict[str, bytes]:
        """Return an upload's files in their places, without those that would change the tests."""
        placed = {path: files[name] for path, name in self.handed_in_as.items() if name in files}
        kept = {path: content for path, content in files.items() if not self._interferes(path)}
        return kept | placed | {path: files[path] for path in self.handed_in_as if path in files}

    def overruled(self, files: Files) -> list[str]:
        """Return the modules in an upload that differ from the suite's own, which the tests use."""
        return [
            path
            for path in self._sources.local
            if path in self.provided and path in files and path not in self.tests
            if files[path].split() != self.provided[path].split()
        ]

    def _interferes(self, path: str) -> bool:
        parts = path.split("/")
        folders = ["/".join(parts[:end]) for end in range(1, len(parts))]
        if any(name in self.provided for name in [*folders, path]) or path in self._suite_folders:
            return True
        if _CONFIGURATION.search(path):
            return True
        inner = (path.removeprefix(f"{root}/") for root in self._sources.roots)
        modules = {re.split(r"[./]", name)[0] for name in inner}
        return path.endswith((".py", ".pyc", ".so")) and not modules.isdisjoint(self._reserved)

    @cached_property
    def _suite_folders(self) -> set[str]:
        return {p[: m.start()] for p in self.provided for m in re.finditer("/", p)}

    @cached_property
    def _reserved(self) -> set[str]:
        """The top-level modules that the tests and their runner must get as they are."""
        sources = self._sources
        names = {"unittest", *(self._known - sys.stdlib_module_names)}
        names |= {module.partition(".")[0] for module in sources.foreign} & self._known
        for root in sources.roots:
            inner = (path.removeprefix(f"{root}/") for path in sources.scripts)
            names |= {name.removesuffix(".py") for name in inner if "/" not in name}
        return names - {re.split(r"[./]", path)[0] for path in self.handed_in_as}
