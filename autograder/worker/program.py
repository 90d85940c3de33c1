"""A student's module, loaded as far as it will go, and the calls made to it."""

import errno
import inspect
import os
import re
import sys
import traceback
import warnings
from collections.abc import Callable, Collection, Mapping, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import ModuleType
from typing import Any

from .prints import Prints
from .protocol import FAULTS, Outcome, Step
from .sources import Sources
from .statements import Statement, compile_file, without_script

Place = tuple[str, int]  # a file and a line

_STOPS_BEFORE_SCRIPT_IS_DROPPED = 3


class Missing(Exception):
    """There is nothing that can be called in this way. The message says why."""


class Program:
    """Also an importer, so that the modules beside the main one are salvaged in the same way."""

    def __init__(
        self,
        filename: str,
        output_chars: int,
        *,
        salvage: bool = True,
        graded: Collection[str] = (),
        stopped: Mapping[Place, str] | None = None,
    ) -> None:
        """`graded` are the names that the homework asks for, and `stopped` the lines to skip."""
        self.filename = filename
        self.graded = graded
        self.stopped = stopped or {}
        self.folder = os.getcwd()
        self.salvage = salvage
        self.module = ModuleType(filename.removesuffix(".py"))
        self.modules = [self.module]
        self.notes: list[str] = []
        self.sources = Sources()
        self._lost: dict[str, str] = {}  # names that a skipped statement would have bound
        self._prints = Prints(output_chars)
        self._announce: Callable[[Place], None] | None = None
        self._place = (filename, 0)

    def load(
        self,
        text: str,
        statements: Sequence[Statement],
        announce: Callable[[Place], None] | None = None,
    ) -> None:
        """Run the main file. `announce` hears of each line that might not come back."""
        self.module.__file__ = os.path.join(self.folder, self.filename)
        sys.modules[self.module.__name__] = self.module
        sys.argv = [self.filename]
        warnings.formatwarning = _without_paths
        sys.path.insert(0, self.folder)
        sys.meta_path.insert(0, self)
        self._prints.begin()
        self._announce = announce
        self._execute(self.module, self.filename, text, statements)
        self._announce = None

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        stem = os.path.join(self.folder, *name.split("."))
        for file in (os.path.join(stem, "__init__.py"), f"{stem}.py"):
            if self.salvage and os.path.isfile(file) and name not in sys.builtin_module_names:
                return spec_from_file_location(name, file, loader=self)  # type: ignore[arg-type]
        return None

    def is_package(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self.folder, *name.split("."), "__init__.py"))

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, importer = str(module.__file__), self._place
        filename = os.path.relpath(path, self.folder).replace(os.sep, "/")
        self.modules.append(module)
        with open(path, "rb") as file:
            self._execute(module, filename, *compile_file(file.read(), filename))
        self._move_to(importer)

    def _execute(
        self, module: ModuleType, filename: str, text: str, statements: Sequence[Statement]
    ) -> None:
        self.sources.add(filename, text)
        if len(self.stopped) >= _STOPS_BEFORE_SCRIPT_IS_DROPPED:
            statements = without_script(statements, "too many other lines had to be stopped")
        namespace = vars(module)
        functions: dict[str, object] = {}
        rebound: dict[str, int] = {}
        for statement in statements:
            stop = self.stopped.get((filename, statement.line))
            if stop or statement.code is None:
                self._skipped(filename, statement, stop or statement.error)
                continue
            if statement.role != "instant":
                self._move_to((filename, statement.line))
            try:
                exec(statement.code, namespace)
            except BaseException as error:
                if kind_of(error) in FAULTS:
                    raise  # it may have used up what the functions need, so start again without it
                self._skipped(filename, statement, f"{type(error).__name__}: {self._text(error)}")
            for name in statement.names:
                if callable(namespace.get(name)):
                    functions[name] = namespace[name]
                elif name in functions:
                    rebound.setdefault(name, statement.line)
        for name, line in rebound.items():
            # For any other name it may well be meant, as in `table = table()`.
            is_graded = name in self.graded if self.graded else inspect.isfunction(functions[name])
            if self.salvage and is_graded and not callable(namespace.get(name)):
                namespace[name] = functions[name]
                self.notes.append(
                    f"Line {line} of {filename} replaces the function {name} with a value of the "
                    "same name. We graded the function; give the value another name."
                )

    def _move_to(self, place: Place) -> None:
        if self._announce and place != self._place:
            self._place = place
            self._announce(place)

    def _skipped(self, filename: str, statement: Statement, reason: str) -> None:
        where = filename
        if statement.line:
            code = self.sources.line(filename, statement.line)[:100]
            where = f"Line {statement.line} of {filename}, `{code}`, was skipped"
        note = f"{where}: {reason[:400]}"
        if self.notes[-1:] != [note]:  # each name of an import is a statement
            self.notes.append(note)
        self._lost |= dict.fromkeys(statement.names, note)

    def run(self, steps: Sequence[Step], subject: object = None) -> Outcome:
        """Run a script, from the module or from an object that an earlier one made."""
        self._prints.begin()
        try:
            for step in steps:
                value = self._find(subject, step.name)
                if step.args is not None:
                    value = _call(value, step)
                if subject is None:
                    subject = value
        except Missing as missing:
            return Outcome("missing", message=str(missing))
        except BaseException as error:
            frames = self.sources.own_frames(traceback.walk_tb(error.__traceback__))
            name, text = type(error).__name__, self._text(error)
            return Outcome(kind_of(error), None, name, text, frames, self._prints.end())
        return Outcome("returned", value, printed=self._prints.end())

    def _find(self, subject: object, name: str) -> Any:
        owner = self.module if subject is None else subject
        if (found := getattr(owner, name, Missing)) is not Missing:
            return found
        if subject is not None:
            raise Missing(
                f"Your {type(subject).__name__} has no {name}.{_near(name, dir(subject))}"
            )
        if name in self._lost:
            raise Missing(f"{name} could not be defined. {self._lost[name]}")
        for label, value in vars(self.module).items():
            if inspect.isclass(value) and name in vars(value):
                raise Missing(
                    f"{name} is a method of the class {label}. Make it a function at the top level "
                    f"of {self.filename}, without self."
                )
        for number, line in enumerate(self.sources.lines[self.filename], 1):
            if re.match(rf"\s+(def|class)\s+{re.escape(name)}\b", line):
                raise Missing(
                    f"{name} is indented, on line {number}, so it is part of the block above it. "
                    "Move it to the top level."
                )
        defined = [label for label, value in vars(self.module).items() if callable(value)]
        near = _near(name, [label for label in defined if label not in self.graded])
        raise Missing(f"{self.filename} doesn't define {name}.{near}")

    def _text(self, error: BaseException) -> str:
        try:
            text = str(error)[:600].replace(self.folder + os.sep, "")
        except BaseException:
            return "(its message could not be shown)"
        if isinstance(error, ModuleNotFoundError):
            return f"{text}. You may import only the standard library, NumPy and your own files."
        if isinstance(error, ImportError):
            return re.sub(r" \(.*\)$", "", text)  # where the module lies on this machine
        if isinstance(error, NameError):
            note = self._lost.get(str(error.name)) or self._lost.get("*")
            return f"{text}. {note}" if note else text
        return text


def _without_paths(message: object, category: type, *where: object, **line: object) -> str:
    return f"{category.__name__}: {message}\n"


def _call(function: Any, step: Step) -> object:
    args, kwargs = step.args or (), step.kwargs or {}
    if not callable(function):
        raise Missing(f"{step.name} is a {type(function).__name__}, not something to call.")
    try:
        return function(*args, **kwargs)
    except TypeError as error:
        if error.__traceback__ and error.__traceback__.tb_next is None:  # it never got inside
            code = getattr(function, "__code__", None)
            where = f", on line {code.co_firstlineno}," if code else ""
            raise Missing(
                f"{step.name} is called with {len(args)} argument{'s' * (len(args) != 1)}, which "
                f"its parameters{where} don't fit: {error}. Keep the def line as the template "
                "has it."
            ) from None
        raise


def _near(name: str, names: Collection[str]) -> str:
    from difflib import get_close_matches

    spellings = {other.lower(): other for other in names}
    near = get_close_matches(name.lower(), spellings, 1, 0.75)
    return f" The nearest name is {spellings[near[0]]}: is that misspelt?" if near else ""


def kind_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, OSError):
        limits = {errno.ENOMEM: "memory", errno.EFBIG: "disk", errno.EAGAIN: "processes"}
        return limits.get(error.errno or 0, "raised")
    if type(error) is RuntimeError and error.args == ("can't start new thread",):
        return "processes"
    return "raised"
