"""The ways in which one expression could be changed."""

import ast
import re
from itertools import combinations
from typing import Any

from .calls import call_changes, similar_functions
from .changes import Change, Changes, Scope
from .trees import Site, called, changed, code, names_in, swapped

_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow)
# In these two tables, the first choice is the blunt one.
OPERATORS: dict[type, tuple[type, ...]] = {
    ast.Add: (ast.Sub, ast.Mult),
    ast.Sub: (ast.Add, ast.Div),
    ast.Mult: (ast.Div, ast.Add, ast.Pow, ast.MatMult),
    ast.Div: (ast.Mult, ast.FloorDiv, ast.Sub),
    ast.FloorDiv: (ast.Mult, ast.Div, ast.Mod),
    ast.Mod: (ast.FloorDiv,),
    ast.Pow: (ast.Mult,),
    ast.MatMult: (ast.Mult,),
    ast.BitXor: (ast.Pow,),
    ast.BitAnd: (ast.BitOr,),
    ast.BitOr: (ast.BitAnd,),
}
_COMPARISONS: dict[type, tuple[type, ...]] = {
    ast.Eq: (ast.NotEq, ast.LtE, ast.GtE, ast.In, ast.Lt, ast.Gt),
    ast.NotEq: (ast.Eq, ast.NotIn, ast.Lt, ast.Gt),
    ast.Lt: (ast.GtE, ast.LtE, ast.Gt, ast.Eq),
    ast.LtE: (ast.Gt, ast.Lt, ast.GtE, ast.Eq),
    ast.Gt: (ast.LtE, ast.GtE, ast.Lt, ast.Eq),
    ast.GtE: (ast.Lt, ast.Gt, ast.LtE, ast.Eq),
    ast.In: (ast.NotIn, ast.Eq),
    ast.NotIn: (ast.In, ast.NotEq),
    ast.Is: (ast.IsNot, ast.Eq),
    ast.IsNot: (ast.Is, ast.NotEq),
}


def expression_changes(site: Site, scope: Scope) -> Changes:
    """Yield what the expression at this site could become."""
    node = site.node
    if isinstance(site.above, ast.JoinedStr | ast.MatchValue | ast.MatchMapping):
        return
    if isinstance(site.above, ast.Expr) and isinstance(node, ast.Constant):
        return  # a docstring
    match node:
        case ast.Name(id=name):
            yield from _variables(site, scope)
            if name not in scope.variables:
                yield from similar_functions(node, scope.numpy)
        case ast.Attribute():
            yield from _attributes(site, scope)
            yield from similar_functions(node, scope.numpy)
        case ast.Constant():
            yield from _constants(site, scope)
        case ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.IfExp():
            yield from _operations(node)
        case ast.Compare():
            yield from _comparisons(node)
        case ast.Call():
            yield from call_changes(site, scope)
        case ast.Subscript() | ast.Slice() | ast.List() | ast.Tuple():
            yield from _collections(node, scope)


def _variables(site: Site, scope: Scope) -> Changes:
    node, name = site.node, site.node.id
    is_target = isinstance(node.ctx, ast.Store)
    if name not in scope.variables and name not in scope.undefined:
        return
    kind = "variable" if name in scope.variables else "undefined"
    for other in scope.others(site, name):
        cost = 2.5 + ((other in scope.collections) != (name in scope.collections)) / 2
        if is_target:
            cost += -1 if name in scope.unused else 1
        elif other in scope.unused:
            cost -= 1
        yield Change(kind, cost, changed(node, id=other))
        if not is_target and (site.field == "right" or called(site.above) == "range"):
            yield Change(kind, 3.5, code("len(A)", other))
    if is_target and isinstance(site.above, ast.Assign | ast.AugAssign):
        for index in scope.counters:
            yield Change("index", 3.5, ast.Subscript(code("A", name), code("A", index), node.ctx))
    if scope.fields is not None:
        is_likely = name in (*scope.undefined, *scope.unused, *scope.fields)
        yield Change(kind, 1.5 if is_likely else 4, ast.Attribute(code("self"), name, node.ctx))
    if not is_target and site.field in ("slice", "value", "args"):
        yield Change(kind, 5, code("0"))


def _attributes(site: Site, scope: Scope) -> Changes:
    node = site.node
    if getattr(node.value, "id", "") == "self":
        for other in scope.fields or []:
            if other != node.attr:
                yield Change("variable", 2.5, changed(node, attr=other))
    if site.field != "func" and isinstance(node.ctx, ast.Load):
        if node.attr == "T":
            yield Change("shape", 2, node.value)
        elif node.attr in ("length", "len", "size"):
            yield Change("function", 2, code("len(A)", node.value))
        elif not isinstance(site.above, ast.Attribute):
            yield Change("not-called", 1, code("A()", node))


def _constants(site: Site, scope: Scope) -> Changes:
    value = site.node.value
    if isinstance(value, bool):
        yield Change("constant", 2, ast.Constant(not value))
    elif isinstance(value, int | float):
        kind = "axis" if getattr(site.above, "arg", "") == "axis" else "constant"
        near = (value + 1, value - 1)
        for number in dict.fromkeys([*near, 0, 1, -1, 2, -value]):
            if number != value:
                yield Change(
                    kind, 2 if number in near else 3.5, ast.Constant(number), number in near
                )
        if isinstance(site.above, ast.Assign | ast.Tuple):
            for start in ("float('inf')", "-float('inf')", "[]"):
                yield Change(kind, 3, code(start))
        for name in scope.others(site):
            yield Change(kind, 4, code("len(A)" if name in scope.collections else "A", name))
    elif isinstance(value, str) and site.position == 0 and _is_re_call(site.above):
        patterns = [f"{value}+", value.replace("*", "+"), value.replace("a-z", "a-z0-9")]
        patterns += [value.replace("a-z", "a-zA-Z"), re.sub(r"\\w", "[a-zA-Z0-9]", value)]
        for pattern in dict.fromkeys(patterns):
            if pattern != value:
                yield Change("pattern", 2, ast.Constant(pattern))
    elif isinstance(value, str):
        if value.isascii() and value.isdigit() and len(value) < 10:
            yield Change("type", 2, ast.Constant(int(value)))
        for text in dict.fromkeys(["", " ", value.lower(), value.upper(), value.strip()]):
            if text != value:
                yield Change("constant", 4, ast.Constant(text))


def _is_re_call(node: ast.AST) -> bool:
    return isinstance(node, ast.Call) and names_in(node.func)[1:] == ["re"]


def _operations(node: Any) -> Changes:
    match node:
        case ast.BinOp(left=ast.List(elts=[ast.List() | ast.BinOp() as row]), op=ast.Mult()):
            yield Change("shared-rows", 1, code("[A for _ in range(B)]", row, node.right))
        case ast.BinOp(left=left, op=op, right=right):
            blunt = isinstance(op, _ARITHMETIC)
            for index, other in enumerate(OPERATORS.get(type(op), ())):
                yield Change(
                    "operator", 2 + index / 4, changed(node, op=other()), blunt and not index
                )
            if type(op) in OPERATORS:
                for kept, dropped in ((left, right), (right, left)):
                    if getattr(dropped, "value", 0) == 1 and isinstance(op, ast.Add | ast.Sub):
                        yield Change("off-by-one", 1.8, kept, blunt)
                    else:
                        yield Change("term", 3, kept, blunt)
            if not isinstance(op, ast.Mult):
                yield Change("order", 2.5, changed(node, left=right, right=left))
            if isinstance(left, ast.Call) and len(left.args) == 1:
                inside = changed(node, left=left.args[0])
                yield Change("brackets", 2.5, changed(left, args=[inside]))
            if isinstance(right, ast.Call) and len(right.args) == 1:
                inside = changed(node, right=right.args[0])
                yield Change("brackets", 3, changed(right, args=[inside]))
            if isinstance(left, ast.BinOp):
                inner = changed(node, left=left.right)
                yield Change("brackets", 2.5, changed(left, right=inner))
            if isinstance(right, ast.BinOp):
                inner = changed(node, right=right.left)
                yield Change("brackets", 2.5, changed(right, left=inner))
        case ast.UnaryOp(op=op, operand=operand):
            yield Change("condition" if isinstance(op, ast.Not) else "operator", 2, operand, True)
            if isinstance(op, ast.Invert | ast.Not):
                yield Change("operator", 2.5, code("1 - A", operand))
        case ast.BoolOp(op=op, values=values):
            other = ast.Or if isinstance(op, ast.And) else ast.And
            yield Change("condition", 2, changed(node, op=other()), True)
            if len(values) == 2:  # arrays need & and |
                yield Change("operator", 3, code("A | B" if other is ast.And else "A & B", *values))
            for index, value in enumerate(values):
                rest = values[:index] + values[index + 1 :]
                yield Change("condition", 3, changed(node, values=rest) if rest[1:] else rest[0])
                if index:
                    yield Change("order", 2.5, changed(node, values=[value, *rest]))
        case ast.IfExp(body=body, orelse=orelse):
            yield Change("order", 2, changed(node, body=orelse, orelse=body))


def _comparisons(node: ast.Compare) -> Changes:
    for position, op in enumerate(node.ops):
        for index, other in enumerate(_COMPARISONS[type(op)]):
            ops = [*node.ops[:position], other(), *node.ops[position + 1 :]]
            cost = (1.8, 1, 1.5, 3, 3, 3)[index] + isinstance(op, ast.Eq | ast.In | ast.NotIn) / 2
            blunt = index == 0 and len(ops) == 1 and not isinstance(op, ast.Is | ast.IsNot)
            yield Change("comparison", cost, changed(node, ops=ops), blunt)
    left, right = node.left, node.comparators[0]
    match node:
        case ast.Compare(
            ops=[ast.Eq() | ast.NotEq() | ast.Is()],
            comparators=[
                ast.List(elts=[]) | ast.Tuple(elts=[]) | ast.Constant(value=None | 0 | "")
            ],
        ):
            test = "len(A) != 0" if isinstance(node.ops[0], ast.NotEq) else "len(A) == 0"
            yield Change("comparison", 1, code(test, left))
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            yield Change("order", 3, changed(node, left=right, comparators=[left]))
            yield Change("missing-step", 3.5, changed(node, comparators=[code("A.split()", right)]))
        case ast.Compare(comparators=[ast.BinOp(op=ast.BitAnd() | ast.BitOr()) as middle, last]):
            first = ast.Compare(left, node.ops[:1], [middle.left])
            second = ast.Compare(middle.right, node.ops[1:], [last])
            yield Change("brackets", 1, changed(middle, left=first, right=second))
        case ast.Compare(ops=[_]) if not isinstance(right, ast.Constant):
            for part in ("A[0]", "A[1]", "len(A)", "abs(A)"):
                both = changed(node, left=code(part, left), comparators=[code(part, right)])
                yield Change("comparison", 3, both)


def _collections(node: Any, scope: Scope) -> Changes:
    match node:
        case ast.Subscript(value=value, slice=index, ctx=context):
            if isinstance(value, ast.Name | ast.Subscript | ast.Attribute):
                kind = "slice" if isinstance(index, ast.Slice) else "index"
                yield Change(kind, 2.5, changed(value, ctx=context))
            if isinstance(context, ast.Load) and getattr(value, "id", "") in scope.dictionaries:
                yield Change("missing-key", 3.5, code("A.get(B, 0)", value, index))
            if isinstance(value, ast.Subscript):
                inner = changed(value, slice=index)
                yield Change("order", 2.5, changed(node, value=inner, slice=value.slice))
            if isinstance(context, ast.Load) and not isinstance(index, ast.Slice | ast.Tuple):
                yield Change("index", 3, index)
                yield Change("brackets", 4, code("A(B)", value, index))
                for part in ("A[:B]", "A[B:]", *(["A[:, B]"] if scope.numpy else [])):
                    yield Change("index", 4, code(part, value, index))
        case ast.Slice(lower=lower, upper=upper):
            yield Change("slice", 3, changed(node, lower=upper, upper=lower))
            yield Change("slice", 3, changed(node, lower=None if lower else code("1")))
            yield Change("slice", 3, changed(node, upper=None if upper else code("-1")))
            if lower and not upper:  # what comes after an item, in place of what comes before it
                for end in [lower.left] if isinstance(lower, ast.BinOp) else []:
                    yield Change("slice", 3, changed(node, lower=None, upper=end))
        case ast.List(elts=items, ctx=context) | ast.Tuple(elts=items, ctx=context):
            for first, second in combinations(range(len(items[:4])), 2):
                yield Change("order", 2, changed(node, elts=swapped(items, first, second)))
            if isinstance(context, ast.Load):
                other = ast.Tuple if isinstance(node, ast.List) else ast.List
                yield Change("type", 2, other(items, context))
                if len(items) == 1:
                    yield Change("item-or-list", 2.5, items[0])
                    yield Change("constant", 2.5, changed(node, elts=[]))
