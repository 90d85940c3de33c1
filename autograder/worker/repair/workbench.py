"""Puts edited code into a student's loaded functions, and takes it out again."""

import __future__

import ast
import inspect
import re
import tokenize
from collections.abc import Collection, Mapping
from contextlib import suppress
from copy import copy
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from .guards import METER, Meter, guarded
from .trees import changed, names_in

Modules = Mapping[str, tuple[ModuleType, str]]

_CONTAINERS = (list, dict, set, np.ndarray)
_FRESH = (ast.List, ast.Dict, ast.Set, ast.Call)


class Function(NamedTuple):
    """One of the student's functions or methods."""

    loaded: Any  # a plain function
    tree: ast.FunctionDef
    editable: bool

    @property
    def file(self) -> str:
        return str(self.loaded.__code__.co_filename)

    @property
    def numpy(self) -> str:
        """The name by which its module knows NumPy, or ""."""
        namespace: dict[str, object] = self.loaded.__globals__
        return next((name for name, value in namespace.items() if value is np), "")

    def compile(self, tree: ast.FunctionDef) -> CodeType:
        """Return the guarded code for a version of this function."""
        top: ast.stmt = changed(guarded(tree), decorator_list=[])
        *owners, _ = self.loaded.__qualname__.split(".")
        if owners and owners[-1].isidentifier():  # super() and private names need their class
            shell = ast.parse(f"class {owners[-1]}: pass").body[0]
            top = changed(shell, body=[top])
        flags = __future__.annotations.compiler_flag
        found: CodeType = compile(
            ast.Module([top], []), self.file, "exec", flags, dont_inherit=True
        )
        while found.co_name != tree.name:
            found = [inner for inner in found.co_consts if isinstance(inner, CodeType)][-1]
        return found


class Workbench:
    """Holds the functions that `name` uses. On leaving a `with`, all is as it was.

    Code is swapped inside the function objects, so that aliases, imports and decorators follow.
    """

    def __init__(self, modules: Modules, name: str, frozen: Collection[str]) -> None:
        self.meter = Meter()
        self.functions: list[Function] = []
        self.stand_ins: set[str] = set()  # frozen names whose work is done elsewhere
        self._modules = modules
        self._caches: list[Any] = []
        self._state: list[tuple[object, str, object]] = []  # variables, and how each starts
        self._seen: set[int] = set()
        top, _, method = name.partition(".")
        self._frozen = [
            vars(module).get(other) for module, _ in modules.values() for other in {*frozen} - {top}
        ]
        for module, _ in modules.values():
            if top in vars(module):
                subject = vars(module)[top]
                self._collect(inspect.getattr_static(subject, method, None), True)
                self._collect(subject, True)
                break
        self._defaults = [self._default_makers(function) for function in self.functions]

    def _collect(self, value: Any, editable: bool) -> None:
        """Add the student's functions that a value is, holds or uses."""
        if id(value) in self._seen:
            return
        self._seen.add(id(value))
        inside: list[object] = []
        if isinstance(value, FunctionType):
            if tree := self._tree_of(value.__code__):
                self.functions.append(Function(value, tree, editable and not _is_too_bare(tree)))
                self._follow(value, names_in(*tree.body), editable)
            if value.__code__.co_filename in self._modules:  # it may be a decorator's wrapper
                with suppress(ValueError):
                    inside = [cell.cell_contents for cell in value.__closure__ or ()]
        elif isinstance(value, type):
            if any(value.__module__ == module.__name__ for module, _ in self._modules.values()):
                inside = [*vars(value).values(), *value.__bases__]
                for name, item in vars(value).items():
                    if type(item) in _CONTAINERS and not name.startswith("_"):
                        self._state.append((value, name, item))
        elif isinstance(value, property):
            inside = [value.fget, value.fset]
        elif isinstance(value, staticmethod | classmethod):
            inside = [value.__func__]
        elif hasattr(type(value), "cache_clear"):
            self._caches.append(value)
            inside = [value.__wrapped__]
        for item in inside:
            self._collect(item, editable)

    def _follow(self, function: FunctionType, names: list[str], editable: bool) -> None:
        """Collect what the names mean in the function's module, and in those that it imports."""
        for module, text in self._modules.values():
            is_home = vars(module) is function.__globals__
            if not is_home and not any(function.__globals__.get(n) is module for n in names):
                continue
            for name in dict.fromkeys(n if is_home else n.removeprefix(".") for n in names):
                value = vars(module).get(name)
                if isinstance(value, (*_CONTAINERS, int, float, str)):
                    self._state.append((module, name, _first_value(name, text, value)))
                else:
                    is_frozen = callable(value) and any(value is other for other in self._frozen)
                    self._collect(value, editable and not is_frozen)
                    if is_frozen and not any(value is f.loaded for f in self.functions):
                        self.stand_ins.add(name)

    def _tree_of(self, code: CodeType) -> ast.FunctionDef | None:
        if code.co_filename not in self._modules or {*code.co_freevars} - {"__class__"}:
            return None
        lines = [f"{line}\n" for line in self._modules[code.co_filename][1].split("\n")]
        try:
            block = "".join(inspect.getblock(lines[code.co_firstlineno - 1 :]))
            opening = "if 1:\n" if block[:1].isspace() else "\n"
            tree: Any = ast.parse(opening + block).body[0]
        except (SyntaxError, ValueError, IndexError, tokenize.TokenError):
            return None
        tree = tree.body[0] if isinstance(tree, ast.If) else tree
        if isinstance(tree, ast.FunctionDef) and tree.name == code.co_name:
            return ast.increment_lineno(tree, code.co_firstlineno - 2)
        return None

    @staticmethod
    def _default_makers(function: Function) -> dict[int, CodeType]:
        return {
            index: compile(ast.Expression(default), function.file, "eval")
            for index, default in enumerate(function.tree.args.defaults)
            if isinstance(default, _FRESH)
        }

    def __enter__(self) -> "Workbench":
        self._functions_before = [
            (f.loaded, f.loaded.__code__, f.loaded.__defaults__) for f in self.functions
        ]
        self._state_before = [(owner, name, vars(owner)[name]) for owner, name, _ in self._state]
        self._globals_before = [(vars(m), vars(m).copy()) for m, _ in self._modules.values()]
        for namespace, _ in self._globals_before:
            namespace[METER] = self.meter
        return self

    def install(self, codes: list[CodeType]) -> None:
        """Give each function this code, and forget whatever earlier calls left behind."""
        for function, code, makers in zip(self.functions, codes, self._defaults, strict=True):
            function.loaded.__code__ = code
            if makers:
                defaults = list(function.loaded.__defaults__ or ())
                for index, maker in makers.items():
                    with suppress(Exception):
                        defaults[index] = eval(maker, function.loaded.__globals__)
                function.loaded.__defaults__ = tuple(defaults)
        for owner, name, value in self._state:
            setattr(owner, name, copy(value))
        for cache in self._caches:
            cache.cache_clear()

    def __exit__(self, *error: object) -> None:
        for function, code, defaults in self._functions_before:
            function.__code__, function.__defaults__ = code, defaults
        for owner, name, value in self._state_before:
            setattr(owner, name, value)
        for namespace, before in self._globals_before:
            for name in namespace.keys() - before.keys():
                del namespace[name]
            namespace.update(before)
        for cache in self._caches:
            cache.cache_clear()


def _first_value(name: str, text: str, now: object) -> object:
    """Return a global as it was before any call, if one plain line sets it, or else as it is."""
    setters = re.findall(rf"^{name}\b(.*)", text, re.MULTILINE)
    filled_by_script = re.search(rf"^(for|while|with|if)\b.*\n(\s.*\n)*?\s+{name}\b", text, re.M)
    if len(setters) == 1 and not filled_by_script:
        with suppress(SyntaxError, ValueError):
            return ast.literal_eval(setters[0].strip().removeprefix("=").strip())
    return now


def _is_too_bare(function: ast.FunctionDef) -> bool:
    """Return whether the function is so bare that any repair would be writing it."""
    work = [node for node in function.body if not isinstance(node, ast.Raise | ast.Pass)]
    return len(names_in(*work)) < 2 and not any(
        isinstance(node, ast.BinOp | ast.Compare | ast.Subscript)
        for statement in work
        for node in ast.walk(statement)
    )
