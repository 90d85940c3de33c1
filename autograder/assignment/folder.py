"""Where an assignment's parts are. Light to import, so that the sandbox can start first."""

import importlib
import pkgutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from types import ModuleType
from typing import Any

from ..errors import UserError, blamed_on
from ..files import digest
from ..sandbox.environment import Environment
from .packages import environment_for
from .settings import read_settings

PACKAGE = Path(__file__).parents[1]
_IN_WHEEL = PACKAGE / "bundled"
BUNDLED = _IN_WHEEL if _IN_WHEEL.is_dir() else PACKAGE.parent

# The parts of reference/ that have no bearing on the stored cases and answers.
_NOT_SOURCES = {"assignment.toml", "graders", "sample", "solutions", "templates"}
_DECLARATIONS = {"cases.py", "mistakes.py"}


class Assignment:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        self.reference = self.root / "reference"
        self.template = self.root / "student_template"
        self.settings_file = self.reference / "assignment.toml"
        if not (self.reference / "graders").is_dir():
            raise UserError(
                f"{root} is not an assignment: it has no reference/graders folder. "
                "`autograder init DIR` makes one."
            )
        self.settings = read_settings(self.settings_file)
        self.filename = self.settings.filename or self._only_module()
        self.solution = self.reference / self.filename
        if not self.solution.is_file():
            raise UserError(f"{self.settings_file}: filename: there is no {self.solution}.")

    def _only_module(self) -> str:
        names = {path.name for path in self.reference.glob("[!_.]*.py")} - _DECLARATIONS
        if len(names) != 1:
            raise UserError(f'{self.settings_file}: set filename = "..." to name the solution.')
        return names.pop()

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
        """The solution, and any modules of its own beside it."""
        modules = [path for path in self.reference.glob("*.py") if path.name not in _DECLARATIONS]
        return {path.name: path.read_bytes() for path in modules}

    def sources_digest(self) -> str:
        """Of all that makes the store: the solution, the cases, the mistakes and their data."""
        return digest(self.reference, leave_out=_NOT_SOURCES)

    def make_importable(self) -> None:
        """As the package `reference`. Bytecode could outlive a quick edit, so none is written."""
        sys.dont_write_bytecode = True
        if list(getattr(sys.modules.get("reference"), "__path__", ())) != [str(self.reference)]:
            for name in [name for name in sys.modules if name.partition(".")[0] == "reference"]:
                del sys.modules[name]
            sys.modules["reference"] = ModuleType("reference")
            sys.modules["reference"].__path__ = [str(self.reference)]

    def load(self, name: str) -> ModuleType:
        self.make_importable()
        with blamed_on(self.reference / name):
            return importlib.import_module(f"reference.{name}")

    def marked(self, name: str, attribute: str) -> Iterator[tuple[Any, Any]]:
        """Each mark that `authoring` left in a module or package of reference/, with its bearer."""
        names = [
            f"{name}.{found.name}" for found in pkgutil.iter_modules([str(self.reference / name)])
        ]
        names += [name] * (self.reference / f"{name}.py").exists()
        for module in map(self.load, names):
            for value in vars(module).values():
                if getattr(value, "__module__", None) == module.__name__:
                    yield from ((value, mark) for mark in getattr(value, attribute, ()))


def grader_digest() -> str:
    return digest(PACKAGE, leave_out={"bundled"})


def editable(where: Path | None) -> Assignment:
    """The assignment in a folder; by default the current one's, or else the bundled one."""
    if where and where.is_file():
        raise UserError(f"This command needs an assignment's folder, and {where} is a file.")
    return Assignment(where or (Path() if Path("reference/graders").is_dir() else BUNDLED))


@contextmanager
def opened(where: Path | None) -> Iterator[Assignment]:
    """As `editable`, or in a built zip."""
    if not (where and where.is_file()):
        yield editable(where)
        return
    import tempfile
    import zipfile

    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(where) as archive:
                archive.getinfo("reference/hidden/store")
                archive.extractall(folder)
        except (zipfile.BadZipFile, KeyError):
            raise UserError(f"{where} is not an autograder.zip from `autograder build`.") from None
        yield Assignment(Path(folder))
