"""The student's starting file: the reference's signatures and docstrings, with no bodies."""

import ast
import re
from collections.abc import Collection

_Definition = ast.FunctionDef | ast.ClassDef


def stubs_of(source: str, names: Collection[str]) -> str:
    lines = source.splitlines()
    module = ast.parse(source)
    graded = [node for node in module.body if isinstance(node, _Definition) and node.name in names]
    stubs = [_stub(node, lines) for node in graded]

    # Other imports and constants would be hints, so only those that the stubs mention are kept.
    needed = {"np", *(name for node in graded for name in _signature_names(node))}
    needed |= set(re.findall(r"\b[A-Z][A-Z_0-9]{2,}\b", "".join(stubs)))
    preamble: list[ast.stmt] = []
    for node in reversed(module.body):
        if needed & _binds(node):
            preamble.insert(0, node)
            needed |= _uses(node)
    imports = [
        _text(node, lines) for node in preamble if isinstance(node, ast.Import | ast.ImportFrom)
    ]
    aliases = [_text(node, lines) for node in preamble if isinstance(node, ast.Assign)]
    docstring = _text(module.body[0], lines) if ast.get_docstring(module) else ""
    head = "\n\n".join(filter(None, [docstring, "\n".join(imports), "\n".join(aliases)]))
    return "\n\n\n".join(filter(None, [head, *stubs])) + "\n"


def _stub(node: _Definition, lines: list[str]) -> str:
    first = node.body[0]
    indent = " " * (node.col_offset + 4)
    if first.col_offset > len(indent):  # the body is on the def's own line
        parts = [
            *lines[node.lineno - 1 : first.lineno - 1],
            lines[first.lineno - 1][: first.col_offset].rstrip(),
        ]
    else:
        indent = lines[first.lineno - 1][: first.col_offset]
        begins = min(part.lineno for part in [first, *getattr(first, "decorator_list", ())])
        parts = [
            line for line in lines[node.lineno - 1 : begins - 1] if not re.match(r"\s*(#|$)", line)
        ]
        parts += [_text(first, lines)] * bool(ast.get_docstring(node))
    head = "\n".join(
        [*(" " * node.col_offset + f"@{ast.unparse(d)}" for d in node.decorator_list), *parts]
    )
    if isinstance(node, ast.FunctionDef):
        return f"{head}\n{indent}raise NotImplementedError"
    return "\n\n".join([head, *(_stub(method, lines) for method in _methods(node))])


def _methods(node: ast.ClassDef) -> list[ast.FunctionDef]:
    functions = [child for child in node.body if isinstance(child, ast.FunctionDef)]
    return [method for method in functions if not re.match("_(?!_)", method.name)]


def _signature_names(node: _Definition) -> set[str]:
    if isinstance(node, ast.ClassDef):
        inner = {name for method in _methods(node) for name in _signature_names(method)}
        return inner | _uses(*node.bases, *node.decorator_list)
    return _uses(node.args, *filter(None, [node.returns]), *node.decorator_list)


def _uses(*nodes: ast.AST) -> set[str]:
    return {child.id for node in nodes for child in ast.walk(node) if isinstance(child, ast.Name)}


def _binds(node: ast.stmt) -> set[str]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        return {alias.asname or alias.name.partition(".")[0] for alias in node.names}
    return _uses(*node.targets) if isinstance(node, ast.Assign) else set()


def _text(node: ast.stmt, lines: list[str]) -> str:
    return "\n".join(lines[node.lineno - 1 : node.end_lineno])
