"""Decides which files are the student's and which the suite's, and lays an upload beside it."""

import posixpath
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from posixpath import basename, dirname

from ...errors import UserError
from .reading import Files, Sources, argument, copies

_HELPER = re.compile(
    r"(?i)util|helper|config|constants|common|shared|fixture|support|settings|grader|grading"
    r"|(^|/)(run_|conf)?test"
)
_ANSWERS = re.compile(r"(?i)sol(ution|n)|answer|reference|expected|(^|[/_])(ref|key|sol)[/_.]")
_SETTINGS = re.compile(r"(?i)(conf|const|setting)[^/]*$")
# Not a method that raises NotImplementedError, which may be of a base class that the course gives.
_UNWRITTEN = re.compile(rb"(?m)^(\t| {1,4})raise NotImplemented")
_STUB = re.compile(_UNWRITTEN.pattern + rb"|# *TODO|your code (goes )?here", re.IGNORECASE)
_PROGRAM = re.compile(r"(?:^|[\s/])((?:\w+/)*[^\W_][\w-]*\.py)(?:\s|$)")
# Python or pytest would act on these without being asked.
_CONFIGURATION = re.compile(
    r"^__init__\.py$|\.(dist|egg)-info/|(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg"
    r"|pyproject\.toml|(site|user)customize\.py)$"
)
HOW_TO_NAME = (
    'Name them in an assignment.toml beside the tests, with files = ["...", "..."]. Give each the '
    "path at which the tests expect it."
)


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
        self.doubtful: list[str] = []  # the suite's modules that could also be the student's
        self._folders: list[str] = []  # that are the student's as a whole
        self._into = ""  # the folder that the whole upload goes into
        self._choose([(path, path) for path in named] or list(copies(files)), is_whole=bool(named))

        self.stubs = {path: files[path] for path in self.handed_in_as if path in files}
        inside = {path for path in files if path.endswith(".py") and self._is_inside(path)}
        self._theirs = self.stubs.keys() | (inside - {*sources.harness.tests})
        self.tests = [path for path in sources.harness.tests if path not in self._theirs]

    def _choose(self, named: Sequence[tuple[str, str]], *, is_whole: bool) -> None:
        """Decide what is handed in. `named` pairs paths in the upload with paths in the suite."""
        sources, chosen = self._sources, self.handed_in_as
        imported = [*self._missing, *sources.local]
        is_open = False  # whether the upload may hold more than is named
        for source, target in named:
            source, target = (posixpath.normpath(p.replace("\\", "/")) for p in (source, target))
            if "*" in target or target.startswith(("/", "..")):
                is_open = True
                self._spread_into(dirname(target))
            elif posixpath.splitext(target)[1]:
                chosen[target] = source
            else:
                self._take_folder(target)
        if is_whole and chosen:
            return
        is_open = is_open or not chosen
        for path in self._checked() if is_open else ():
            twin = next((p for p in [*chosen, *imported] if basename(p) == basename(path)), path)
            chosen[twin] = path
        if is_open:
            found = [path for path in self._missing if not self._is_covered(path)]
            self.guessed = [*found, *self._replaced(has_others=bool(chosen or found))]
            chosen |= {path: path.removeprefix(self._into) for path in self.guessed}
            self.doubtful = [
                path
                for path in sources.local
                if path not in chosen and not (_HELPER.search(path) or _ANSWERS.search(path))
            ]
        if not chosen:
            raise UserError(f"We can't tell which files students hand in. {HOW_TO_NAME}")

    def _spread_into(self, folder: str) -> None:
        """Note that all of the upload goes into one of the suite's folders."""
        if folder.strip(".") and not folder.startswith(("/", "..")):
            self._into = f"{folder}/"
            modules = self._missing.pop(f"{folder}.py", [])  # as in `from student import hw`
            self._missing |= {f"{folder}/{name}.py": [] for name in modules}

    def _take_folder(self, folder: str) -> None:
        """Note that a whole folder is the student's."""
        sources = self._sources
        imported = [
            *self._missing,
            *(path for path in sources.local if sources.files[path].strip()),
        ]
        inside = [path for path in imported if path.startswith(f"{folder}/")]
        inside += [f"{folder}/__init__.py"] * (f"{folder}.py" in self._missing)
        if inside := [path for path in inside if path not in sources.harness.tests]:
            self._folders.append(f"{folder}/")
            self.handed_in_as |= {path: path for path in inside}

    def _is_covered(self, path: str) -> bool:
        stem = path.removesuffix(".py")
        return any(
            f"/{p}".endswith(f"/{path}") or p.startswith(f"{stem}/") for p in self.handed_in_as
        )

    def _checked(self) -> Iterator[str]:
        """Yield the Python files that the tests pass to `check_submitted_files`."""
        for script in self._sources.scripts.values():
            for call in script.calls("check_submitted_files"):
                paths = argument(call, 0, "paths") or self._programs()
                for path in paths if isinstance(paths, list | tuple) else ():
                    if re.fullmatch(r"(\w[\w .-]*/)*\w[\w .-]*\.py", str(path)):
                        yield path

    def _programs(self) -> list[str]:
        """Return the Python files that the tests or their settings name in a string."""
        sources = self._sources
        paths = [p for p in sources.scripts if p in sources.harness.tests or _SETTINGS.search(p)]
        texts = (re.sub(r"\S*(source|submission)/", "", text) for text in sources.strings(paths))
        named = (found for text in texts for found in _PROGRAM.findall(text))
        return [path for path in dict.fromkeys(named) if not _HELPER.search(path)]

    def _replaced(self, *, has_others: bool) -> list[str]:
        """Return the student's files among those that the tests run, or import from the suite."""
        sources = self._sources
        files, tests = sources.files, sources.harness.tests
        helpers = [path for path in sources.scripts if path in tests or _HELPER.search(path)]
        direct = [path for helper in helpers for path in sources.imported_by[helper]]
        likely = [
            path
            for path in dict.fromkeys([*direct, *self._programs(), *sources.local])
            if path not in [*helpers, *self.handed_in_as] and files.get(path, b"absent").strip()
        ]
        if has_others or not all(map(_ANSWERS.search, likely)):
            likely = [path for path in likely if not _ANSWERS.search(path)]
        stubs = [path for path in likely if _STUB.search(files.get(path, b""))]
        named_like_helpers = [p for p in dict.fromkeys(direct) if p in helpers and p not in tests]
        stubs += [path for path in named_like_helpers if _UNWRITTEN.search(files[path])]
        if has_others:
            return stubs
        if found := [*stubs, *(path for path in likely if path not in files)]:
            return found
        likely = [path for path in likely if path in direct] or named_like_helpers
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
        return {path: self._sources.files[other] for path, other in self.solution_paths.items()}

    @cached_property
    def solution_paths(self) -> dict[str, str]:
        return {
            path: other
            for path, name in self.handed_in_as.items()
            for other in self._sources.files
            if other.partition("/")[2] == name and other != path and _ANSWERS.search(dirname(other))
        }

    @cached_property
    def unused(self) -> set[str]:
        """The files of any folder with other versions of the homework that no test mentions.

        It may hold a solution, or even a whole class's work.
        """
        sources = self._sources
        names = {*map(basename, self.handed_in_as)} - {"__init__.py"}
        tops = {path.partition("/")[0] for path in sources.files if basename(path) in names}
        tops -= {path.partition("/")[0] for path in [*self.handed_in_as, *sources.scripts]}
        tops -= {part for text in sources.strings(sources.scripts) for part in text.split("/")}
        return {path for path in sources.files if path.partition("/")[0] in tops}

    @cached_property
    def provided(self) -> dict[str, bytes]:
        """The files that lie beside an upload: not those that stand in its place."""
        left_out = self._theirs | self.unused
        return {path: text for path, text in self._sources.files.items() if path not in left_out}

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
        stem = path.removesuffix(".py").removesuffix("/__init__")
        is_package = f"{stem}.py" in self._missing and any(n.startswith(f"{stem}/") for n in files)
        return path in files or self.handed_in_as[path] in files or is_package

    def in_folders(self, files: Files) -> dict[str, bytes]:
        """Return an upload with a copy in each folder that the tests import its modules from."""
        folders = [self._into] + [
            f"{path.removesuffix('.py')}/"
            for path, names in self._missing.items()
            if names and path not in files and all(f"{name}.py" in files for name in names)
        ]
        return {f + path: text for f in [*folders, ""] for path, text in files.items()}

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
        """Tell whether an uploaded file would replace a part of the suite or of its runner."""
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
        names |= sources.foreign_packages & self._known
        for root in sources.roots:
            inner = (path.removeprefix(f"{root}/") for path in sources.scripts)
            names |= {name.removesuffix(".py") for name in inner if "/" not in name}
        return names - {re.split(r"[./]", path)[0] for path in self.handed_in_as}
