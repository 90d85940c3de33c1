"""Facts about a student's functions, read from the code without running it."""

import ast
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from . import rules
from .attempts import Attempts
from .names import (
    Binding,
    Definition,
    Function,
    Path,
    Project,
    Target,
    dotted,
    first_line,
    imported_name,
    is_stub,
    parameters,
    stored_names,
)
from .statements import Statement

_CONSTRUCTORS = ("__init__", "__new__", "__post_init__")
_NOT_CODE = {"annotation", "returns", "type_params", "ctx", "op", "ops"}


class Outline(NamedTuple):
    file: str  # where the definition that counts is: "" and 0 if there is none
    first_line: int
    last_line: int
    attempted: bool  # False for a stub or a placeholder
    uses: list[str]  # the other graded names that it reaches
    forbidden: list[tuple[str, int, str]]  # a file, a line, and the entry that the line breaks


def outlines(
    files: Mapping[str, str],
    forbid: Mapping[str, Sequence[str]],
    graded: Collection[str],
    homes: Mapping[str, str] | None = None,
) -> dict[str, Outline]:
    """Return an outline for each key of `forbid`: a top-level name, a method or a script.

    `homes` has the file in which to look first for each top-level name.
    """
    reader = _Reader(Project(files), graded, homes or {}, any(forbid.values()))
    return {name: reader.outline(name, entries) for name, entries in forbid.items()}


class _Code(NamedTuple):
    """A top-level statement or a method."""

    file: str
    node: Binding


class _Attribute(NamedTuple):
    """A use of an attribute of some object, which may or may not be of the student's own class."""

    line: int
    name: str
    on_self: bool
    called: bool


@dataclass
class _Scope:
    """The local names of a function, class or comprehension, and the ones that alias something."""

    parent: "_Scope | None" = None
    is_class: bool = False
    names: dict[str, ast.AST | None] = field(default_factory=dict)
    global_names: set[str] = field(default_factory=set)

    def owner(self, name: str) -> "_Scope | None":
        """Return the scope that `name` is local to, or None if it is global."""
        scope = self
        while scope.parent and name not in scope.global_names:
            if name in scope.names and (scope is self or not scope.is_class):
                return scope
            scope = scope.parent
        return None


class _Scan:
    """What one piece of code refers to. The methods of a top-level class are pieces apart."""

    def __init__(self, project: Project, code: _Code, with_keywords: bool) -> None:
        self.project, self.file = project, code.file
        self.mentions: list[tuple[int, str]] = []  # as rules.py spells them
        self.globals: list[tuple[str, str]] = []  # the file and the name
        self.attributes: list[_Attribute] = []
        self._loads: list[tuple[ast.expr, Path, _Scope]] = []
        self._called: set[ast.AST] = set()
        # A stack, since a long sum would be too deep for recursion.
        self._todo = [] if isinstance(code.node, Statement) else [(code.node, _Scope())]
        self._apart = set(_methods(code.node))
        while self._todo:
            node, scope = self._todo.pop()
            if node not in self._apart:
                self.mentions += rules.keywords_of(node) if with_keywords else ()
                self._visit(node, scope)
        for node, path, scope in self._loads:
            self._resolve(node, path, scope)

    def _visit(self, node: ast.AST, scope: _Scope) -> None:
        inner = scope
        match node:
            case ast.Name(ctx=ast.Store()):
                scope.names.setdefault(node.id, None)
                return
            case ast.Name() | ast.Attribute(ctx=ast.Load()) if path := dotted(node):
                self._loads.append((node, path, scope))
                return
            case ast.Call():
                self._called.add(node.func)
            case ast.Attribute(ctx=ast.Load()):
                on_self = isinstance(node.value, ast.Call) and dotted(node.value.func) == ("super",)
                line = node.end_lineno or node.lineno
                self.attributes.append(_Attribute(line, node.attr, on_self, node in self._called))
            case ast.Assign(targets=[ast.Name(id=name)]) if dotted(node.value):
                scope.names[name] = node.value
            case ast.Import() | ast.ImportFrom():
                scope.names.update(dict.fromkeys(map(imported_name, node.names), node))
            case ast.Global():
                scope.global_names.update(node.names)
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                scope.names[node.name] = None
            case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
                inner = _Scope(scope, names=dict.fromkeys(parameters(node.args)))
            case ast.ClassDef():
                inner = _Scope(scope, is_class=True)
            case ast.ListComp() | ast.SetComp() | ast.DictComp() | ast.GeneratorExp():
                inner = scope = _Scope(scope)
        if isinstance(node, Definition):
            scope.names[node.name] = None
        for name, value in ast.iter_fields(node):
            if name not in _NOT_CODE:
                for child in value if isinstance(value, list) else (value,):
                    if isinstance(child, ast.AST):
                        self._todo.append((child, inner if name == "body" else scope))

    def _resolve(self, node: ast.expr, path: Path, scope: _Scope) -> None:
        line = node.end_lineno or node.lineno
        owner = scope.owner(path[0])
        local = owner.names[path[0]] if owner else None
        if owner and path[1:] and (alias := dotted(local)):
            path, owner = alias + path[1:], owner.owner(alias[0])
            local = owner.names[path[0]] if owner else None
        if isinstance(local, ast.Import | ast.ImportFrom):
            targets = self.project.resolve_import(self.file, local, path)
        else:
            targets = [Target(self.file, path)] if owner else self.project.resolve(self.file, path)
        for file, (first, *rest) in targets:
            if not owner or isinstance(local, ast.Import | ast.ImportFrom):
                self.globals.append((file, first))
            if not file:
                self.mentions += [(line, ".".join([first, *rest]))]
                self.mentions += [(line, f".{name}") for name in rest]
                continue
            for index, name in enumerate(rest, 1):
                on_self = index == 1 and first in ("self", "cls")
                called = index == len(rest) and node in self._called
                self.attributes.append(_Attribute(line, name, on_self, called))


class _Reader:
    def __init__(
        self,
        project: Project,
        graded: Collection[str],
        homes: Mapping[str, str],
        with_keywords: bool,
    ) -> None:
        self.project, self.graded, self.with_keywords = project, graded, with_keywords
        self.homes = homes
        self.attempts = Attempts(project, graded)
        self._scans: dict[_Code, _Scan] = {}
        self._found: dict[str, list[_Code]] = {}

    def outline(self, name: str, entries: Sequence[str]) -> Outline:
        if name in self.project.files:
            start = [_Code(name, node) for node in self.project.module(name).body]
            place = (name, 1, self.project.files[name].rstrip().count("\n") + 1)
            attempted = self.attempts.in_script(name)
        elif start := self._find(name):
            file, node = start[0]
            place = (file, *_lines(node))
            attempted = any(self.attempts.in_definition(*code) for code in start)
        else:
            return Outline("", 0, 0, False, [], [])
        owner = name.partition(".")[0] if name not in self.project.files else name
        reached = self._reach(start, self._find(owner) if owner != name else [])
        names = {key for code in reached for key in self._scan(code).globals}
        uses = [
            other
            for other in self.graded
            if other not in (name, owner) and self._is_among(other, names, reached)
        ]
        forbidden = {
            (file, line, entry)
            for file, line, mention in (self._mentions(reached) if entries else ())
            for entry in entries
            if rules.breaks(mention, entry)
        }
        return Outline(*place, attempted, uses, sorted(forbidden))

    def _find(self, name: str) -> list[_Code]:
        """Return the code that defines a top-level name or a method, the definition first."""
        if name not in self._found:
            first, _, method = name.partition(".")
            if method:
                self._found[name] = self._method(self._find(first), method)
            else:
                self._found[name] = self._defining(self._homes(name))
        return self._found[name]

    def _homes(self, name: str) -> list[Target]:
        """Return the names that a graded name goes by, in the first file that has it."""
        for file in sorted(self.project.files, key=lambda file: file != self.homes.get(name)):
            if homes := [home for home in self.project.resolve(file, (name,)) if home.file]:
                return homes
        return []

    def _defining(self, targets: list[Target]) -> list[_Code]:
        codes = [
            _Code(file, node)
            for file, path in dict.fromkeys(targets)
            for node in (self.project.bindings(file, path[0]) if file else ())
        ]
        return sorted(codes, key=lambda code: isinstance(code.node, ast.Import | ast.ImportFrom))

    def _method(self, classes: list[_Code], name: str) -> list[_Code]:
        """Return a method of a class, or of the student's own base classes."""
        classes, seen = list(classes), set(classes)
        for file, node in classes:
            if isinstance(node, Statement):
                return [_Code(file, node)]
            if isinstance(node, ast.ClassDef):
                found = [child for child in node.body if name in _member_names(child)]
                if found := [child for child in found if not is_stub(child)] or found:
                    # A property is made of several definitions. Otherwise the last one counts.
                    whole = bool(getattr(found[-1], "decorator_list", ()))
                    return [_Code(file, child) for child in (found if whole else found[-1:])]
                for base in filter(None, map(dotted, node.bases)):
                    new = self._defining(self.project.resolve(file, base))
                    classes += [code for code in new if code not in seen]
                    seen.update(new)
        return []

    def _reach(self, start: list[_Code], own_class: list[_Code]) -> set[_Code]:
        """Return all the code that `start` may run. A method is reached by its name."""
        todo = [*start, *own_class]
        todo += [_Code(file, method) for file, node in start for method in _methods(node)]
        reached: set[_Code] = set()
        seen: set[tuple[str, str]] = set()
        attributes = set(_CONSTRUCTORS)
        waiting: defaultdict[str, list[_Code]] = defaultdict(list)
        while todo:
            if (code := todo.pop()) in reached:
                continue
            reached.add(code)
            scan = self._scan(code)
            for file, name in set(scan.globals) - seen:
                seen.add((file, name))
                todo += self._defining([Target(file, (name,))])
            for attribute in scan.attributes:
                attributes.add(attribute.name)
                todo += waiting.pop(attribute.name, ())
            for method in _methods(code.node):
                is_operator = method.name.endswith("__") and not own_class
                now = is_operator or method.name in attributes
                (todo if now else waiting[method.name]).append(_Code(code.file, method))
        return reached

    def _is_among(self, name: str, names: set[tuple[str, str]], reached: set[_Code]) -> bool:
        if "." in name:
            return not reached.isdisjoint(self._find(name))
        homes = [(file, path[0]) for file, path in self._homes(name)] or [("", name)]
        return not names.isdisjoint(homes)

    def _mentions(self, reached: set[_Code]) -> Iterator[tuple[str, int, str]]:
        """Yield all that the code mentions, but not the attributes of the student's own classes."""
        nodes = [n for _, top in reached if isinstance(top, ast.AST) for n in ast.walk(top)]
        members = [child for n in nodes if isinstance(n, ast.ClassDef) for child in n.body]
        methods = {member.name for member in members if isinstance(member, Function)}
        own = {name for member in members for name in _member_names(member)}
        own |= {n.attr for n in nodes if isinstance(n, ast.Attribute) and type(n.ctx) is ast.Store}
        for code in reached:
            scan = self._scan(code)
            yield from ((code.file, line, mention) for line, mention in scan.mentions)
            for line, name, on_self, called in scan.attributes:
                # `self.items.sort()` in a method named `sort` hands the work to someone else's.
                is_own_method = name in methods and name != getattr(code.node, "name", "")
                if name not in own or (called and not on_self and not is_own_method):
                    yield code.file, line, f".{name}"

    def _scan(self, code: _Code) -> _Scan:
        if code not in self._scans:
            self._scans[code] = _Scan(self.project, code, self.with_keywords)
        return self._scans[code]


def _methods(node: Binding) -> list[Function]:
    body = node.body if isinstance(node, ast.ClassDef) else []
    return [child for child in body if isinstance(child, Function)]


def _member_names(node: ast.stmt) -> list[str]:
    return [node.name] if isinstance(node, Definition) else list(stored_names(node))


def _lines(node: Binding) -> tuple[int, int]:
    if isinstance(node, Statement):
        return node.line, node.line
    assert isinstance(node, ast.stmt)
    return first_line(node), node.end_lineno or node.lineno
