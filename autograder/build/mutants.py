"""Makes small, mechanical changes to a solution, one at a time."""

import ast
from collections.abc import Collection, Iterator
from copy import copy
from typing import NamedTuple

_SWAPS: dict[type, type] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
    ast.Pow: ast.Mult,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
    ast.And: ast.Or,
    ast.Or: ast.And,
}
_NAMES = {
    "argmax": "argmin",
    "argmin": "argmax",
    "exp": "exp2",
    "log": "log1p",
    "lower": "strip",
    "max": "min",
    "mean": "sum",
    "min": "max",
    "sqrt": "abs",
    "sum": "mean",
    "zeros": "ones",
}


class Mutant(NamedTuple):
    line: int
    change: str
    source: str


def mutants_of(source: str, leave_out: Collection[str] = ()) -> list[Mutant]:
    lines = [line.encode() for line in source.split("\n")]  # the parser counts bytes
    found = {}
    kept = [top for top in ast.parse(source).body if getattr(top, "name", "") not in leave_out]
    for function in ast.walk(ast.Module(kept, [])):
        body = function.body if isinstance(function, ast.FunctionDef) else []
        for node in (node for statement in body for node in ast.walk(statement)):
            if isinstance(node, ast.expr) and node.end_lineno:
                before = b"\n".join(
                    [*lines[: node.lineno - 1], lines[node.lineno - 1][: node.col_offset]]
                )
                after = b"\n".join(
                    [lines[node.end_lineno - 1][node.end_col_offset :], *lines[node.end_lineno :]]
                )
                for new in map(ast.unparse, _changes(node)):
                    text = f"{before.decode()}({new}){after.decode()}"
                    found[text] = Mutant(node.lineno, f"{ast.unparse(node)} → {new}", text)
    return sorted(found.values())


def _changes(node: ast.expr) -> Iterator[ast.expr]:
    def changed(**fields: object) -> ast.expr:
        new = copy(node)
        vars(new).update(fields)
        return new

    match node:
        case ast.BinOp(op=op) | ast.BoolOp(op=op) if type(op) in _SWAPS:
            yield changed(op=_SWAPS[type(op)]())
            if isinstance(node, ast.BinOp):
                yield from (node.left, node.right)
        case ast.Compare(ops=[comparison]) if type(comparison) in _SWAPS:
            yield changed(ops=[_SWAPS[type(comparison)]()])
        case ast.UnaryOp(operand=operand):
            yield operand
        case ast.Constant(value=int() | float() as number) if not isinstance(number, bool):
            yield from (ast.Constant(number + 1), ast.Constant(number - 1))
        case ast.Attribute(attr=name) if name in _NAMES:
            yield changed(attr=_NAMES[name])
        case ast.Name(id="min" | "max" as name, ctx=ast.Load()):
            yield changed(id=_NAMES[name])
