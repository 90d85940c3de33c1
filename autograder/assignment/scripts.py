"""Turns one of the instructor's functions into source that runs by itself, somewhere else."""

import ast
import inspect
import symtable
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from ..errors import GraderFault
from ..values import wire
from ..values.show import as_code, imports_for
from ..worker.names import first_line


def source_of(function: Any, name: str, solution: frozenset[Path]) -> tuple[str, str]:
    """Return a function's name, and its source after the imports, constants and helpers it uses.

    A lambda gets the given `name`. Nothing may come from the `solution` files, as students see the
    source.
    """
    if inspect.isfunction(function) and function.__name__ != "<lambda>":
        name = function.__name__
    parts: dict[str, str] = {}
    _add(parts, name, function, solution)
    return name, "\n".join(dict.fromkeys(filter(None, parts.values())))


def _add(parts: dict[str, str], name: str, value: Any, solution: frozenset[Path]) -> None:
    """Add the code that gives `name` its value, after the code that it needs."""
    module = value if isinstance(value, ModuleType) else inspect.getmodule(value)
    is_code = isinstance(value, ModuleType) or (callable(value) and hasattr(value, "__name__"))
    file = Path(getattr(module, "__file__", None) or "/")
    is_own = module and module.__name__.partition(".")[0] == "reference"
    if is_code and (file in solution or (is_own and value is module)):
        raise GraderFault(
            f"A script or a comparison uses {name}, which is part of the assignment's own code. "
            "Students can see that source. A script gets the module to call as its first argument."
        )
    parts[name] = ""  # so that a function may mention itself
    if isinstance(value, ModuleType):
        code = f"import {value.__name__}" + f" as {name}" * (name != value.__name__)
    elif is_code and is_own:
        code, needs = _definition(value, name)
        for other, needed in needs.items():
            if other not in parts:
                _add(parts, other, needed, solution)
    elif is_code:
        code = _import_of(value, name)
    else:
        code = _constant(name, value)
    del parts[name]
    parts[name] = code


def _import_of(value: Any, name: str) -> str:
    """Return the shortest import of a library's function or class."""
    own: str = value.__name__
    path = (getattr(value, "__module__", None) or type(value).__module__).split(".")
    for module in (".".join(path[:end]) for end in range(1, len(path) + 1)):
        if getattr(sys.modules.get(module), own, None) is value:
            return f"from {module} import {own}" + f" as {name}" * (name != own)
    raise GraderFault(f"A script or a comparison uses {name}. Import that inside the function.")


def _constant(name: str, value: Any) -> str:
    def refuse(other: object) -> wire.Opaque:
        raise GraderFault(
            f"A script or a comparison uses {name}, which is a {type(other).__name__} and not "
            "plain data. Make it inside the function."
        )

    code = as_code(wire.decode(wire.encode(value, other=refuse)))
    return "\n".join([*imports_for(code), f"{name} = {code}"])


def _definition(value: Any, name: str) -> tuple[str, dict[str, Any]]:
    """Return the source of a function or class, and the outside names that it uses."""
    value = inspect.unwrap(value)
    node = _node_of(value)
    code = ast.unparse(_WithoutAnnotations().visit(ast.parse(ast.unparse(node))))
    if isinstance(node, ast.Lambda):
        code = f"{name} = {code}"
    elif name != value.__name__:
        code += f"\n{name} = {value.__name__}"
    known = dict(vars(sys.modules[value.__module__]))
    if inspect.isfunction(value):
        known |= inspect.getclosurevars(value).nonlocals
    used = sorted(set(_outside_names(symtable.symtable(code, "<case>", "exec"))) - {name})
    return code, {other: known[other] for other in used if other in known}


def _node_of(value: Any) -> Any:
    if inspect.isclass(value):
        nodes = _definitions_in(Path(inspect.getfile(value)).read_bytes())
        return next(n for n in nodes if isinstance(n, ast.ClassDef) and n.name == value.__name__)
    found = nodes_of(code := value.__code__)
    if len({ast.dump(node) for node in found}) != 1:
        place = f"{code.co_filename}, line {code.co_firstlineno}"
        raise GraderFault(f"{place}: put each lambda of a case on a line of its own.")
    return found[0]


def nodes_of(code: CodeType) -> list[Any]:
    """Return the definitions that could be this code's. Lambdas on one line look alike."""
    return [
        node
        for node in _definitions_in(Path(code.co_filename).read_bytes())
        if getattr(node, "name", "<lambda>") == code.co_name
        and first_line(node) == code.co_firstlineno
    ]


@cache
def _definitions_in(source: bytes) -> list[Any]:
    kinds = ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda
    return [node for node in ast.walk(ast.parse(source)) if isinstance(node, kinds)]


def _outside_names(table: symtable.SymbolTable) -> Iterator[str]:
    for symbol in table.get_symbols():
        if symbol.is_referenced() and symbol.is_global():
            yield symbol.get_name()
    for child in table.get_children():
        yield from _outside_names(child)


class _WithoutAnnotations(ast.NodeTransformer):
    def visit_arg(self, node: ast.arg) -> ast.arg:
        node.annotation = None
        return node

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        node.returns = None
        return self.generic_visit(node)
