"""Where an assignment's parts are. Light to import, so that the sandbox can start first."""

import importlib
import os
import pkgutil
import re
import sys
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..authoring import top_level_names
from ..errors import UserError, blamed_on
from ..files import digest, files_in, read_tree
from ..sandbox.environment import Environment
from ..sandbox.limits import MEGABYTE
from .base import Coursework
from .packages import LOCK, environment_for, lock_text
from .settings import read_settings

if TYPE_CHECKING:
    from .catalogue import Catalogue

PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = PACKAGE / "bundled"
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent

# The parts of reference/ that have no bearing on the stored cases and answers.
_NOT_SOURCES = {"assignment.toml", "graders", "hidden", "sample", "solutions", "templates"}
_DECLARATIONS = ("cases", "mistakes")
_NOT_SOLUTION = {*_NOT_SOURCES, *_DECLARATIONS, "provided"}
_TOP_FOLDERS = ("reference", "student_template")
_NOT_OURS = "is not an autograder.zip from `autograder build`"
_DEFINED = re.compile(rb"(?m)^(?:(?:async +)?def +|class +|(?=\w+ *[:=]))(\w+)")


class Assignment(Coursework):
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.template = self.root / "student_template"
        self.settings_file = self.reference / "assignment.toml"
        if not is_assignment(self.root):
            raise UserError(
                f"{root} is not an assignment: it has no reference/cases.py or reference/graders. "
                "`autograder init DIR` makes one."
            )
        self.settings = read_settings(self.settings_file)
        self.files = self._student_files()  # what students hand in
        self.solution = self.reference / self.filename
        self._catalogues: dict[str, Catalogue] = {}

    def __getstate__(self) -> dict[str, Any]:
        """Leave out the instructor's code, which a new process has to import for itself."""
        return {k: v for k, v in vars(self).items() if k != "formulas"} | {"_catalogues": {}}

    def _student_files(self) -> list[str]:
        settings = self.settings
        names = settings.files or [settings.filename or self._only_solution()]
        files = []
        for path in (self.reference / name.replace("\\", "/") for name in names):
            found = files_in(path) if path.is_dir() else [path] * path.is_file()
            found = [file for file in found if file.suffix == ".py"]
            if not found or ".." in path.parts or not path.is_relative_to(self.reference):
                raise UserError(f"{self.settings_file}: there is no Python file or package {path}.")
            files += [file.relative_to(self.reference).as_posix() for file in found]
        return list(dict.fromkeys(files))

    def _only_solution(self) -> str:
        modules = [*self.reference.glob("[!_.]*.py")]
        packages = [path.parent for path in self.reference.glob("*/__init__.py")]
        for paths in modules, packages:
            if names := [path.name for path in paths if path.stem not in _NOT_SOLUTION]:
                break
        if len(names) != 1:
            raise UserError(
                f'{self.settings_file}: name what students hand in, with filename = "..." or, for '
                'several files, files = ["...", "..."].'
            )
        return names[0]

    @property
    def installed(self) -> bool:
        """Whether this is the copy inside an installed package, which is not for editing."""
        return self.root == _IN_WHEEL.resolve()

    @cached_property
    def environment(self) -> Environment:
        return environment_for(self.settings.packages, self.root)

    @cached_property
    def hidden(self) -> Path:
        if self.installed:
            import platformdirs

            return platformdirs.user_data_path("bayes-autograder") / "hidden"
        return self.reference / "hidden"

    def solution_files(self) -> dict[str, bytes]:
        """Return the solution, and any modules of its own beside it."""
        modules = [
            p.name for p in sorted(self.reference.glob("*.py")) if p.stem not in _DECLARATIONS
        ]
        return {name: (self.reference / name).read_bytes() for name in [*self.files, *modules]}

    def given_files(self) -> Iterator[bytes]:
        for folder in self.template, self.reference / "provided":
            paths = files_in(folder) if folder.is_dir() else []
            yield from (path.read_bytes() for path in paths if path.suffix == ".py")

    def secrets(self) -> list[Path]:
        return [self.solution, self.hidden / "store"]

    def digest(self) -> str:
        return digest(self.reference, {"hidden"})

    def packed(self) -> dict[str, bytes]:
        """Return what grading needs: not the corpus, old seeds or other solutions."""
        files = read_tree(self.reference, {"hidden", "sample", "solutions"})
        files["hidden/store"] = (self.hidden / "store").read_bytes()
        lock = lock_text(self.settings.packages, self.root).encode()
        return {f"reference/{path}": content for path, content in files.items()} | {LOCK: lock}

    @cached_property
    def defined_names(self) -> dict[str, str]:
        """The file to hand in that defines each of the solution's top-level names."""
        return {
            name.decode(): file
            for file in reversed(self.files)
            for name in _DEFINED.findall(
                (self.reference / file).read_bytes().removeprefix(BOM_UTF8)
            )
        }

    def wanted(self, functions: Iterable[str]) -> dict[str, list[str]]:
        """Return each file to hand in, with the graded names that it should define."""
        names = [name for name in top_level_names(functions) if name not in self.files]
        return {
            file: [name for name in names if self.defined_names.get(name, self.filename) == file]
            for file in self.files
        }

    @cached_property
    def provided(self) -> dict[str, bytes]:
        """The helpers and data that lie beside the code when it runs."""
        folder, most = self.reference / "provided", self.settings.limits.disk_mb
        paths = files_in(folder) if folder.is_dir() else []
        if (size := sum(path.stat().st_size for path in paths)) > most * MEGABYTE:
            raise UserError(
                f"{folder} holds {size / MEGABYTE:.1f} MB, which is past the limit of {most} MB. "
                "Use less data, or raise limits.disk_mb."
            )
        provided = read_tree(folder)
        for name in provided.keys() & self.files:
            raise UserError(f"{folder / name} would replace the file that students hand in.")
        return provided

    @cached_property
    def formulas(self) -> dict[str, list[tuple[Any, Any]]]:
        """Each function's mistake formulas, each with its mistakes."""
        found: dict[str, list[tuple[Any, Any]]] = {}
        with self.importable():
            for formula, (function, mistakes) in self.marked("mistakes", "catalogues"):
                found.setdefault(function, []).append((formula, mistakes))
        return found

    def catalogue(self, function: str) -> "Catalogue":
        from .catalogue import catalogue_of  # which imports NumPy

        if function not in self._catalogues:
            self._catalogues[function] = catalogue_of(self.formulas.get(function, []))
        return self._catalogues[function]

    def sources_digest(self) -> str:
        """Return a digest of all that makes the store: solution, cases, mistakes and data."""
        return digest(self.reference, leave_out=_NOT_SOURCES)

    @contextmanager
    def importable(self) -> Iterator[None]:
        """Let the instructor's code be imported as `reference`, and find the provided files."""
        self.environment.activate()
        sys.dont_write_bytecode = True  # it could outlive a quick edit
        provided = self.reference / "provided"
        folders = [str(provided), str(self.reference)]
        package = sys.modules.get("reference")
        if getattr(package, "assignment", None) is not self:
            _forget_modules_in(getattr(package, "__path__", folders[1:]))
            package = sys.modules["reference"] = ModuleType("reference")
            vars(package).update(__path__=folders[1:], assignment=self)
        sys.path += [folder for folder in folders if folder not in sys.path]
        before = os.getcwd()
        os.chdir(provided if provided.is_dir() else before)
        try:
            yield
        finally:
            os.chdir(before)

    def load(self, name: str) -> ModuleType:
        with self.importable(), blamed_on(self.reference / name):
            return importlib.import_module(f"reference.{name}")

    def marked(self, name: str, attribute: str) -> Iterator[tuple[Any, Any]]:
        """Yield each function that `authoring` marked in a part of reference/, with its mark."""
        found = pkgutil.iter_modules([str(self.reference / name)])
        names = [f"{name}.{module.name}" for module in found]
        names += [name] * (self.reference / f"{name}.py").exists()
        for module in map(self.load, names):
            for value in vars(module).values():
                if getattr(value, "__module__", None) == module.__name__:
                    yield from ((value, mark) for mark in getattr(value, attribute, ()))


def _forget_modules_in(folders: Iterable[str]) -> None:
    """Make way for another assignment, or for a changed one, in the same process."""
    prefixes = tuple(folder + os.sep for folder in folders)
    sys.path[:] = [entry for entry in sys.path if not f"{entry}{os.sep}".startswith(prefixes)]
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        if name.partition(".")[0] == "reference" or file.startswith(prefixes):
            del sys.modules[name]
    importlib.invalidate_caches()


def is_assignment(root: Path) -> bool:
    return any((root / "reference" / part).exists() for part in ("cases.py", "cases", "graders"))


def grader_digest() -> str:
    return digest(PACKAGE, leave_out={"bundled"})


def editable(where: Path | None) -> Assignment:
    """Return the assignment in a folder: by default the current one's, or else the bundled one."""
    if where and where.is_file():
        raise UserError(f"This command needs an assignment's folder, and {where} is a file.")
    here = Path.cwd()
    inside = [p.parent for p in (here, *here.parents) if p.name in _TOP_FOLDERS]
    return Assignment(where or next(filter(is_assignment, [here, *inside]), BUNDLED))


@contextmanager
def opened(where: Path | None, *apart: Path | None) -> Iterator[Coursework]:
    """Yield the assignment or the existing suite in a folder or a zip.

    `apart` are the command's other paths, which a suite's folder may hold but must not hand on.
    """
    if where is None or (where / "reference").exists():
        yield editable(where)
    elif not where.is_file():
        yield _suite(where, where, apart)
    else:
        import tempfile
        import zipfile

        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            try:
                with zipfile.ZipFile(where) as archive:
                    archive.extractall(folder)
            except (zipfile.BadZipFile, RuntimeError, NotImplementedError):
                raise UserError(f"{where} {_NOT_OURS}, nor any zip that can be read.") from None
            if (folder / "reference/hidden/store").exists():
                yield Assignment(folder)
            elif (folder / "reference").exists():
                raise UserError(f"{where} {_NOT_OURS}.")
            else:
                yield _suite(folder, where, ())


def _suite(folder: Path, shown: Path, apart: Iterable[Path | None]) -> Coursework:
    from .suite.folder import NotASuite, Suite

    if folder.is_dir():
        with suppress(NotASuite):
            return Suite(folder, [*filter(None, apart)])
    raise UserError(
        f"{shown} is not an assignment: it has no reference/cases.py or reference/graders, and no "
        "unittest or pytest tests. `autograder init DIR` makes one."
    )
