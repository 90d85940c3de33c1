"""Finds what the names in a student's files refer to, without running anything."""

import ast
import builtins
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .statements import Statement, parse

Function = ast.FunctionDef | ast.AsyncFunctionDef
Definition = Function | ast.ClassDef
Binding = ast.AST | Statement  # what gives a name its value
Path = tuple[str, ...]  # a dotted name


class Target(NamedTuple):
    """A top-level name of `file` and the attributes after it. With no file, an outside name."""

    file: str
    path: Path


@dataclass
class Module:
    """One of the student's files."""

    body: list[ast.stmt | Statement]
    bindings: dict[str, list[Binding]] = field(default_factory=dict)  # those still in force
    stars: list[ast.ImportFrom] = field(default_factory=list)

    def read(self, statement: Binding, always_runs: bool = True) -> None:
        """Record the names that a top-level statement binds."""
        match statement:
            case Statement():
                self._bind(statement.names, statement, always_runs)
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
                if statement.name not in self.bindings or not is_stub(statement):
                    self._bind((statement.name,), statement, always_runs)
            case ast.ImportFrom(names=[ast.alias(name="*")]):
                self.stars.append(statement)
            case ast.Import() | ast.ImportFrom():
                self._bind(tuple(map(imported_name, statement.names)), statement, always_runs)
            case ast.Assign([ast.Tuple(names)], ast.Tuple(values)) if len(names) == len(values):
                for target, part in zip(names, values, strict=True):
                    self.read(ast.copy_location(ast.Assign([target], part), statement), always_runs)
            case ast.Assign(value=value) | ast.AugAssign(value=value) | ast.AnnAssign(value=value):
                for name in stored_names(statement) if value else ():
                    self._assign(name, statement, value, always_runs)
            case ast.If(test=ast.Compare(left=ast.Name(id="__name__"), ops=[ast.Eq()])):
                pass
            case ast.stmt() | ast.ExceptHandler():
                for child in ast.iter_child_nodes(statement):
                    self.read(child, always_runs=False)

    def _assign(self, name: str, statement: ast.stmt, value: ast.expr | None, always: bool) -> None:
        replaces = isinstance(value, ast.Name | ast.Attribute | ast.Lambda)
        wraps = isinstance(value, ast.Call) and dotted(value.func) != (name,)
        # A line that tries the code out, like `mean = mean([1, 2])`, doesn't replace the function.
        if replaces or wraps or not isinstance(self.bindings.get(name, [None])[0], Definition):
            self._bind((name,), statement, always and replaces)

    def _bind(self, names: Path, binding: Binding, replaces: bool) -> None:
        for name in names:
            if replaces and (old := self.bindings.pop(name, None)):
                for own in self.bindings.values():  # an earlier alias goes on meaning the old one
                    if isinstance(own[-1], ast.Assign) and dotted(own[-1].value) == (name,):
                        own[-1:] = old
            self.bindings.setdefault(name, []).append(binding)


class Project:
    """A student's files, each parsed when it is first needed."""

    def __init__(self, files: Mapping[str, str]) -> None:
        self.files = files
        self._modules: dict[str, Module] = {}

    def module(self, file: str) -> Module:
        if file not in self._modules:
            module = self._modules[file] = Module(parse(self.files[file].removeprefix("\ufeff")))
            for statement in module.body:
                module.read(statement)
        return self._modules[file]

    def bindings(self, file: str, name: str) -> list[Binding]:
        return self.module(file).bindings.get(name, [])

    def resolve(self, file: str, path: Path) -> list[Target]:
        """Return what a dotted name in `file` may mean, with each name on the way to it."""
        return list(self._resolve(file, path, set()))

    def resolve_import(self, file: str, node: ast.AST, path: Path) -> list[Target]:
        """Return what a dotted name may mean when the statement `node` imports its first part."""
        return list(self._imported(file, node, path, set()))

    def _resolve(self, file: str, path: Path, seen: set[tuple[str, str]]) -> Iterator[Target]:
        name = path[0]
        if (file, name) in seen:
            return
        seen.add((file, name))
        bindings = self.bindings(file, name)
        for binding in bindings:
            if isinstance(binding, ast.Import | ast.ImportFrom):
                yield Target(file, (name,))
                yield from self._imported(file, binding, path, seen)
            elif isinstance(binding, ast.Assign) and path[1:] and (alias := dotted(binding.value)):
                yield Target(file, (name,))
                yield from self._resolve(file, alias + path[1:], seen)
            else:
                yield Target(file, path)
        for star in () if bindings else reversed(self.module(file).stars):
            module = self._absolute(file, star)
            if own := self._file_of(module):
                targets = list(self._resolve(own, path, seen))
                if any(target.file or target.path != path for target in targets):
                    yield from targets
                    return
            elif _exports(".".join(module), name):
                yield Target("", module + path)
                return
        if not bindings:
            yield Target("", path)

    def _imported(
        self, file: str, node: ast.AST, path: Path, seen: set[tuple[str, str]]
    ) -> Iterator[Target]:
        assert isinstance(node, ast.Import | ast.ImportFrom)
        alias = next(alias for alias in node.names if imported_name(alias) == path[0])
        full = (tuple(alias.name.split(".")) if alias.asname else path[:1]) + path[1:]
        if isinstance(node, ast.ImportFrom):
            full = self._absolute(file, node) + full
        for length in range(len(full), 0, -1):
            own = self._file_of(full[:length])
            # A package may export a function under the name of the module that holds it.
            parent = self._file_of(full[: length - 1]) if own else ""
            if parent and parent != file and self.bindings(parent, full[length - 1]):
                continue
            if own:
                yield from self._resolve(own, full[length:], seen) if full[length:] else ()
                return
        yield Target("", full)

    def _absolute(self, file: str, node: ast.ImportFrom) -> Path:
        package = file.split("/")[: -node.level] if node.level else []
        return (*package, *(node.module.split(".") if node.module else ()))

    def _file_of(self, module: Path) -> str:
        stem = "/".join(module)
        return next((f for f in (f"{stem}/__init__.py", f"{stem}.py") if f in self.files), "")


def _exports(module: str, name: str) -> bool:
    """Return whether `from module import *` binds `name`, guessing if the module isn't loaded."""
    if loaded := sys.modules.get(module):
        return name in vars(loaded).get("__all__", vars(loaded))
    return not hasattr(builtins, name)


def is_stub(node: ast.AST) -> bool:
    """Return whether a definition is as it was handed out, with nothing written in it."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return all(not isinstance(line, Definition) and is_stub(line) for line in node.body)
        case ast.ClassDef():
            methods = [child for child in node.body if isinstance(child, Function)]
            return bool(methods) and all(map(is_stub, methods))
        case ast.Raise(exc=ast.Call(func=error)) | ast.Raise(exc=error):
            return dotted(error) == ("NotImplementedError",)
    return isinstance(node, ast.Pass) or (
        isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    )


def first_line(node: ast.stmt | ast.expr) -> int:
    """Return the line on which a definition starts, counting its decorators."""
    return min(part.lineno for part in [node, *getattr(node, "decorator_list", ())])


def dotted(node: ast.AST | None) -> Path:
    """Return the parts of a name like `np.linalg.norm`, or () for any other expression."""
    parts = []
    while isinstance(node, ast.Attribute):
        parts.append(node.attr)
        node = node.value
    return (node.id, *parts[::-1]) if isinstance(node, ast.Name) else ()


def imported_name(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def stored_names(node: ast.AST) -> Iterator[str]:
    """Yield the variables that an assignment, or the target of one, sets."""
    match node:
        case ast.Name():
            yield node.id
        case ast.Assign(targets=parts) | ast.Tuple(elts=parts) | ast.List(elts=parts):
            for part in parts:
                yield from stored_names(part)
        case ast.AugAssign() | ast.AnnAssign():
            yield from stored_names(node.target)
        case ast.Starred():
            yield from stored_names(node.value)


def parameters(arguments: ast.arguments) -> list[str]:
    every = [*arguments.posonlyargs, *arguments.args, *arguments.kwonlyargs]
    return [arg.arg for arg in [*every, arguments.vararg, arguments.kwarg] if arg]
