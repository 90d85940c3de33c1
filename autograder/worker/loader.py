"""Imports a student's files as far as they will go, one top-level statement at a time."""

import ast
import dis
import errno
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from importlib.util import spec_from_file_location
from types import FunctionType, ModuleType

from .protocol import FAULTS, Skipped
from .sources import Sources
from .statements import Statement, compile_file, first_input, parse, second_try, without_script

Place = tuple[str, int]  # a file and a line
Name = tuple[str, str]  # a file and a name in it
Compiled = tuple[str, Sequence[Statement]]

_STOPS_BEFORE_SCRIPT_IS_DROPPED = 3
_NO_WORK = ("RESUME", "NOP", "RETURN_VALUE")
_FOR_WANT_OF_INPUT = ("EOFError", "SystemExit", "it ran past")  # how such a line fails
_MAIN_GUARD = 'Put lines that ask for input under `if __name__ == "__main__":`.'


class Loader:
    """An import hook for the files in the current folder."""

    def __init__(
        self,
        compiled: Mapping[str, Compiled],
        graded: Mapping[str, str],
        stopped: Mapping[Place, str],
        packages: Sequence[str],
    ) -> None:
        """`graded` has the file for each name asked for, and `stopped` the lines to skip."""
        self.folder = os.getcwd()
        self.modules: dict[str, ModuleType] = {}  # by file
        self.sources = Sources()
        for filename, (text, _) in compiled.items():
            self.sources.add(filename, text)
        self.skipped: list[Skipped] = []
        self.lost: dict[str, Skipped] = {}  # the names that a skipped statement would have bound
        self.stand_ins: dict[Name, object] = {}  # the functions that are replaced for now
        self.in_program = False  # whether a program is running, with its input
        self.announce: Callable[[Place], None] | None = None  # hears of each line that may hang
        self._compiled = compiled
        self._graded = graded
        self._stopped = stopped
        self._packages = packages
        self._place = ("", 0)
        self._nodes: dict[str, dict[int, ast.stmt]] = {}  # by file and line

    def install(self) -> None:
        """Let the files be imported. As in plain Python, one may be named like a library."""
        for name in (file.removesuffix(".py") for file in os.listdir(self.folder)):
            if (
                name in sys.modules
                and self._file_of(name)
                and name not in ("os", "sys", "builtins")
            ):
                for loaded in [
                    other for other in sys.modules if f"{other}.".startswith(f"{name}.")
                ]:
                    del sys.modules[loaded]
        sys.path.insert(0, self.folder)
        sys.meta_path.insert(0, self)

    def _file_of(self, name: str) -> str | None:
        stem = os.path.join(self.folder, *name.split("."))
        files = [os.path.join(stem, "__init__.py"), f"{stem}.py"]
        return (
            None if name in sys.builtin_module_names else next(filter(os.path.isfile, files), None)
        )

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        file = self._file_of(name)
        return spec_from_file_location(name, file, loader=self) if file else None  # type: ignore[arg-type]

    def is_package(self, name: str) -> bool:
        return os.path.isfile(os.path.join(self.folder, *name.split("."), "__init__.py"))

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        path, importer = str(module.__file__), self._place
        filename = os.path.relpath(path, self.folder).replace(os.sep, "/")
        self.modules[filename] = module
        if filename in self._compiled:
            _, statements = self._compiled[filename]
        else:
            with open(path, "rb") as file:
                text, statements = compile_file(file.read(), filename)
            self.sources.add(filename, text)
        if self.in_program:
            self._execute(vars(module), filename, statements)
        elif filename in self._graded:
            self._import_program(vars(module), filename, statements)
        elif len(self._stopped) >= _STOPS_BEFORE_SCRIPT_IS_DROPPED:
            reason = "too many other lines had to be stopped"
            self._execute(vars(module), filename, without_script(statements, reason))
        else:
            self._execute(vars(module), filename, statements)
        self.move_to(importer)

    def _import_program(
        self, namespace: dict[str, object], filename: str, statements: Sequence[Statement]
    ) -> None:
        """Import a file that is graded as a program. With no input yet, its lines may well fail."""
        before, start = len(self.skipped), 0
        if any(file == filename != name for name, file in self._graded.items()):
            # Its first lines may set something up for the graded functions in it.
            start = first_input(statements, [*map(module_name, os.listdir(self.folder))])
        self._execute(namespace, filename, without_script(statements, "it is the program", start))
        others = [line for line in self.skipped[before:] if line.file not in (filename, "")]
        lacks_input = any(line.reason.startswith(_FOR_WANT_OF_INPUT) for line in others)
        self.skipped[before:] = [] if lacks_input else others

    def put_stand_ins(self, namespace: dict[str, object], filename: str) -> None:
        """Put a file's stand-ins back, as it is being run again and may have defined its own."""
        for (file, name), stand_in in self.stand_ins.items():
            if file == filename and callable(namespace.get(name, stand_in)):  # not `f = f(x)`
                namespace[name] = stand_in

    def _execute(
        self, namespace: dict[str, object], filename: str, statements: Sequence[Statement]
    ) -> None:
        written: dict[str, object] = {}  # each graded function, as last written out
        replaced: dict[str, int] = {}
        for statement in statements:
            self._run(namespace, filename, statement)
            self.put_stand_ins(namespace, filename)
            for name in statement.names:
                if name == "*":  # `from numpy import *` brings its own mean
                    hidden = (n for n in written if self._is_taken_over(n, namespace, written))
                    replaced = dict.fromkeys(hidden, statement.line) | replaced
                elif callable(value := namespace.get(name)) and not _is_stub(value):
                    written[name] = value
                    replaced.pop(name, None)
                elif name in written and name in self._graded:
                    replaced.setdefault(name, statement.line)
        for name, line in replaced.items():
            if name not in namespace:
                continue
            what, advice = "a value of the same name", "give the value another name"
            if _is_stub(namespace[name]):
                what, advice = "an empty stub, so it is defined twice", "delete the stub"
            elif callable(namespace[name]):
                what, advice = "one that it imports", "move that line to the top of the file"
            namespace[name] = written[name]
            remark = f"Line {line} of {filename} replaces the function {name} with {what}."
            self.skipped.append(
                Skipped("", 0, "", f"{remark} We graded the function you wrote; {advice}.")
            )

    def _is_taken_over(
        self, name: str, namespace: Mapping[str, object], written: Mapping[str, object]
    ) -> bool:
        """Tell whether a graded name has come to mean something from a library."""
        value = namespace.get(name)
        is_own = self._file_of(str(getattr(value, "__module__", "")))
        return name in self._graded and value is not written[name] and not is_own

    def _run(self, namespace: dict[str, object], filename: str, statement: Statement) -> None:
        stop = None if self.in_program else self._stopped.get((filename, statement.line))
        if stop or statement.code is None:
            self._skip(filename, statement, stop or statement.error)
            return
        if statement.role != "instant":
            self.move_to((filename, statement.line))
        reason = self._attempt(namespace, statement)
        is_try = self.sources.line(filename, statement.line).startswith("try")
        if is_try and not namespace.keys() >= set(statement.names):
            for part in self._second_try(filename, statement):
                if not namespace.keys() >= set(part.names) and (
                    why := self._attempt(namespace, part)
                ):
                    self.lost |= dict.fromkeys(part.names, self._describe(filename, part, why))
        elif reason and statement.role != "script" and reason.startswith(("Name", "Attr", "Type")):
            for part in self._second_try(filename, statement):
                reason = self._attempt(namespace, part)
        if reason:
            self._skip(filename, statement, reason)

    def _second_try(self, filename: str, statement: Statement) -> list[Statement]:
        if filename not in self._nodes:
            parts = parse("\n".join(self.sources.lines[filename]))
            self._nodes[filename] = {p.lineno: p for p in parts if isinstance(p, ast.stmt)}
        node = self._nodes[filename].get(statement.line)
        return second_try(node, filename) if node else []

    def _attempt(self, namespace: dict[str, object], statement: Statement) -> str:
        """Run a statement, and return why it failed, if it did."""
        try:
            exec(statement.code or "", namespace)
        except BaseException as error:
            if kind_of(error) in FAULTS:
                raise  # it may have used up what the functions need, so start again without it
            if self.in_program and isinstance(error, SystemExit):
                raise
            advice = f". {_MAIN_GUARD}" * isinstance(error, EOFError)
            return f"{type(error).__name__}: {self.message_of(error)}{advice}"
        return ""

    def move_to(self, place: Place) -> None:
        if self.announce and place != self._place and place[1]:
            self._place = place
            self.announce(place)

    def _describe(self, filename: str, statement: Statement, reason: str) -> Skipped:
        code = "".join(self.sources.lines[filename][statement.line - 1 : statement.line])
        return Skipped(filename, statement.line, code[:100], reason[:400], statement.column)

    def _skip(self, filename: str, statement: Statement, reason: str) -> None:
        skipped = self._describe(filename, statement, reason)
        if self.skipped[-1:] != [skipped]:  # each name of an import is a statement
            self.skipped.append(skipped)
        self.lost |= dict.fromkeys(statement.names, skipped)

    def message_of(self, error: BaseException) -> str:
        """Return an exception's message, without this machine's paths and with its cause."""
        try:
            text = str(error)[:600].replace(self.folder + os.sep, "")
        except BaseException:
            return "(its message could not be shown)"
        text = re.sub(r" at 0x[0-9a-f]+>", ">", text)  # which differs from run to run
        if isinstance(error, ModuleNotFoundError) and "." not in str(error.name):
            allowed = ", ".join(["the standard library", *self._packages])
            return f"{text}. You may import only {allowed} and your own files."
        if isinstance(error, ImportError):
            return re.sub(r" \(.*\)$", "", text)  # where the module lies on this machine
        if isinstance(error, NameError) and not isinstance(error, UnboundLocalError):
            cause = self.lost.get(str(error.name)) or self.lost.get("*")
            return f"{text}. {cause}" if cause else text
        return text


def module_name(file: str) -> str:
    """Return the name under which a file is imported."""
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _is_stub(function: object) -> bool:
    """Return whether a function's whole body is `raise NotImplementedError`, `pass` or `...`."""
    if not isinstance(function, FunctionType) or len(function.__code__.co_code) > 40:
        return False
    names = function.__code__.co_names
    if names:
        return names == ("NotImplementedError",)
    steps = [step for step in dis.get_instructions(function) if step.opname not in _NO_WORK]
    return all(step.argval is None and "CONST" in step.opname for step in steps)


class TimeLimit(BaseException):
    """Interrupts code that runs in the students' local checks, where no watchdog can."""


def kind_of(error: BaseException) -> str:
    """Return the limit that an exception stands for, or else "raised"."""
    if isinstance(error, TimeLimit):
        return "time"
    if isinstance(error, MemoryError):
        return "memory"
    if isinstance(error, OSError):
        limits = {errno.ENOMEM: "memory", errno.EAGAIN: "processes"}
        limits |= dict.fromkeys([errno.EFBIG, errno.ENOSPC, errno.EDQUOT], "disk")
        return limits.get(error.errno or 0, "raised")
    if type(error) is RuntimeError and error.args == ("can't start new thread",):
        return "processes"
    return "raised"
