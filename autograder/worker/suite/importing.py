"""How a suite's tests get the student's modules: with care, or made up if there is no student."""

import builtins
import dis
import os
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any, NoReturn

from ..loader import Loader, module_name
from ..protocol import Skipped
from .protocol import SUBMISSION

_INPUT = builtins.input
_SPECIAL = """call bool eq ne lt le gt ge iter len getitem contains float int index
    add radd sub rsub mul rmul truediv rtruediv instancecheck"""


class StudentFinder:
    """Finds modules as Python does, but has `Loader` run the student's own."""

    def __init__(self, loader: Loader, own: Collection[str], *, salvage: bool) -> None:
        self.loader, self._salvage = loader, salvage
        self.is_loading = True  # the tests, as against running them
        self.streams = sys.stdin, sys.stdout  # as we set them
        copies = [os.path.join(os.pardir, SUBMISSION, file) for file in own]
        self._own = {os.path.abspath(file) for file in [*own, *copies]}
        self._names = {os.path.basename(file.removesuffix("/__init__.py")) for file in own}
        for name in {file.partition("/")[0].removesuffix(".py") for file in own}:
            if (
                name in sys.modules and name not in _ALWAYS_LOADED
            ):  # one may be named like a library
                for loaded in [
                    other for other in sys.modules if f"{other}.".startswith(f"{name}.")
                ]:
                    del sys.modules[loaded]

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        last = name.rpartition(".")[2]
        if self._names.isdisjoint([last, f"{last}.py"]) or name in sys.builtin_module_names:
            return None
        spec = PathFinder.find_spec(name, path)
        if not (spec and spec.origin and os.path.abspath(spec.origin) in self._own):
            return None
        spec.loader = _StudentLoader(name, spec.origin, self)
        return spec

    def may_salvage(self) -> bool:
        """A test that supplies the input or reads the output runs a file as a program, whole."""
        untouched = self.streams == (sys.stdin, sys.stdout) and builtins.input is _INPUT
        return self._salvage and (untouched or self.is_loading)


_ALWAYS_LOADED = ("os", "sys", "builtins", "io", "abc", "time", "re", "json")


class _StudentLoader(SourceFileLoader):
    def __init__(self, name: str, path: str, finder: StudentFinder) -> None:
        super().__init__(name, path)
        self._finder = finder

    def exec_module(self, module: ModuleType) -> None:
        loader = self._finder.loader
        if not self._finder.may_salvage():
            filename, text = os.path.relpath(self.path, loader.folder), self.get_source(self.name)
            loader.sources.add(filename, text or "")
            exec(compile(text or "", filename, "exec", dont_inherit=True), vars(module))
            return
        before = dict(loader.lost)
        loader.exec_module(module)
        if lost := {name: why for name, why in loader.lost.items() if before.get(name) is not why}:
            vars(module).setdefault("__getattr__", _lost_names(module.__name__, lost))


def _lost_names(module: str, lost: Mapping[str, Skipped]) -> Any:
    """Return a module's `__getattr__`, with which one broken function spoils only its own tests."""

    def get(name: str) -> object:
        caller = sys._getframe(1)
        if name in lost and dis.opname[caller.f_code.co_code[caller.f_lasti]] == "IMPORT_FROM":
            return _unusable(f"{name} could not be defined. {lost[name]}")
        cause = f". {lost[name]}" if name in lost else ""
        raise AttributeError(f"module {module!r} has no attribute {name!r}{cause}")

    return get


class NotDefined(BaseException):
    """Not an `Exception`, so that no test can take it for the one that it expects."""


def _unusable(why: str) -> object:
    def refuse(*args: object, **kwargs: object) -> NoReturn:
        raise NotDefined(why)

    def get(self: object, name: str) -> NoReturn:
        if name.startswith(("_", "pytest")):  # pytest looks at all that a test file imports
            raise AttributeError(name)
        refuse()

    methods = {f"__{name}__": refuse for name in _SPECIAL.split()}
    return type("NotDefined", (), {**methods, "__getattr__": get})()


class Placeholders:
    """Makes up the student's modules, so that the tests can be listed without any."""

    def __init__(self, wanted: Mapping[str, Sequence[str]], files: Sequence[str]) -> None:
        self._names = {module_name(file): wanted[file] for file in files}

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if self._module(name) is None:
            return None
        return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]

    def _module(self, name: str) -> str | None:
        return next((own for own in self._names if f".{own}".endswith(f".{name}")), None)

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        from unittest.mock import MagicMock  # slow to import, and only needed here

        def refuse_tests(names: Iterable[str]) -> None:
            """What a test is built from is a package that is missing, and not the homework."""
            if any(name.startswith("test") for name in names):
                raise ModuleNotFoundError(f"No module named {module.__name__!r}")

        class Base:
            def __init_subclass__(cls) -> None:
                refuse_tests(vars(cls))

        class Anything(MagicMock):
            def __init__(self, /, *args: Any, **kwargs: Any) -> None:
                super().__init__(*args, **kwargs)
                type(self).__iter__ = _enough_to_unpack  # each mock has a class of its own

            def __mro_entries__(self, bases: object) -> tuple[type, ...]:
                return (type("Base", (Base,), {}),)

            def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
                refuse_tests(arg.__name__ for arg in args if isinstance(arg, FunctionType))
                return super().__call__(*args, **kwargs)

        def get(name: str) -> object:
            if name == "__all__":  # without what another `import *` has already given
                return [*set(self._names[own]) - sys._getframe(1).f_globals.keys()]
            if name.startswith(("__", "pytest")) or name in _HOOKS:
                raise AttributeError(name)
            return Anything(name=name, __name__=name, __qualname__=name)

        own = self._module(module.__name__) or ""
        file = os.path.abspath(f"{own.replace('.', '/')}.py")
        vars(module).update(__getattr__=get, __file__=file)


def _enough_to_unpack(mock: Any) -> Iterator[Any]:
    """Give `a, b = homework.load()` its two values, and any loop none."""
    caller = sys._getframe(1)
    step, count = caller.f_code.co_code[caller.f_lasti :][:2]
    return iter([mock] * count if dis.opname[step] == "UNPACK_SEQUENCE" else [])


_HOOKS = ("load_tests", "setUpModule", "tearDownModule")
