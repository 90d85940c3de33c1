"""The ways in which one expression could be changed."""

import ast
import builtins
import re
from collections.abc import Collection, Iterator
from itertools import combinations
from typing import Any, NamedTuple

from .trees import Site, called, changed, code


class Change(NamedTuple):
    kind: str  # a key of edits.HINTS
    cost: float  # from 1, which undoes a common slip, to 6, which is far-fetched
    new: Any  # a node, or a list of statements
    blunt: bool = False  # it would spoil right code on most inputs, not only on rare ones
    span: int = 1  # how many statements it replaces
    line: int = 0  # the line to blame, if it isn't the first that is replaced


class Scope(NamedTuple):
    """What a function has to work with."""

    variables: dict[str, int]  # each with the line that first binds it; includes `self.name`
    collections: list[str]  # the variables that look as if they hold several items
    undefined: list[str]
    numpy: str

    @classmethod
    def of(cls, sites: list[Site], known: Collection[str], numpy: str) -> "Scope":
        variables: dict[str, int] = {}
        used, several, defined = [], [], set()
        for site in sites:
            match site.node:
                case ast.FunctionDef(args=args) | ast.Lambda(args=args):
                    names = [arg.arg for arg in ast.walk(args) if isinstance(arg, ast.arg)]
                    variables = dict.fromkeys(names, site.line) | variables
                    defined.add(getattr(site.node, "name", ""))
                case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                    defined |= {alias.asname or alias.name.split(".")[0] for alias in aliases}
                case ast.Name(id=name, ctx=ast.Store()):
                    variables.setdefault(name, site.line)
                    several += [name] * isinstance(getattr(site.above, "value", 0), _DISPLAYS)
                case ast.Name(id=name):
                    is_owner = isinstance(site.above, ast.Subscript | ast.Attribute)
                    if (
                        (is_owner and site.field == "value")
                        or site.field == "iter"
                        or (site.field == "args" and called(site.above) in _TAKE_SEVERAL)
                    ):
                        several.append(name)
                        used.append(name)
                    elif not hasattr(builtins, name):
                        used.append(name)
        defined |= {*variables, *known}
        undefined = [name for name in dict.fromkeys(used) if name not in defined]
        collections = [name for name in variables if name in several and name != "self"]
        return cls(variables, collections, undefined, numpy)

    def others(self, site: Site, name: str = "") -> list[str]:
        """Return the variables, other than `name`, that may have a value by this line."""
        return [
            v for v, line in self.variables.items() if v not in (name, "self") and line <= site.line
        ]


Changes = Iterator[Change]

_DISPLAYS = (ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.Set)
_TAKE_SEVERAL = ("len", "enumerate", "zip", "sum", "list", "sorted", "reversed")
_ARITHMETIC = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.FloorDiv, ast.Pow)
# In these three tables, the first choice is the blunt one.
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
_BLUNT_NAMES = {
    "argmax": "argmin",
    "argmin": "argmax",
    "max": "min",
    "min": "max",
    "exp": "exp2",
    "log": "log1p",
    "lower": "strip",
    "mean": "sum",
    "sum": "mean",
    "sqrt": "abs",
    "zeros": "ones",
}
_CONFUSED = [
    group.split()
    for group in (
        *("max min argmax argmin", "max maximum", "min minimum", "max sum len", "all any"),
        *("sum mean prod cumsum", "mean median", "std var", "log log2 log10 log1p exp"),
        *("zeros ones empty", "zeros_like ones_like", "floor ceil round int", "int float"),
        *("append extend add", "remove pop", "index count find", "sort reverse", "sort argsort"),
        *("sorted reversed", "list tuple set", "keys values items", "lower upper"),
        *("strip lstrip rstrip", "startswith endswith", "match search fullmatch findall split"),
        *("isalpha isalnum isdigit", "dot outer multiply", "hstack vstack", "size shape"),
    )
]
_REDUCTIONS = {"sum", "mean", "max", "min", "argmax", "argmin", "prod", "var", "std", "any", "all"}
_REDUCTIONS |= {"amax", "amin", "median", "cumsum", "norm", "logsumexp", "count_nonzero", "sort"}
_MAKE_ARRAYS = {"array", "asarray", "zeros", "ones", "full", "zeros_like", "ones_like", "full_like"}
IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "shuffle"}


def expression_changes(site: Site, scope: Scope) -> Changes:
    """Yield what the expression at this site could become."""
    node = site.node
    if isinstance(site.above, ast.JoinedStr | ast.MatchValue | ast.MatchMapping):
        return
    if isinstance(site.above, ast.Expr) and isinstance(node, ast.Constant):
        return  # a docstring
    match node:
        case ast.Name() | ast.Attribute():
            yield from _names(site, scope)
        case ast.Constant():
            yield from _constants(site, scope)
        case ast.BinOp() | ast.UnaryOp() | ast.BoolOp() | ast.IfExp():
            yield from _operations(node)
        case ast.Compare():
            yield from _comparisons(node)
        case ast.Call():
            yield from _calls(node, scope)
            yield from _array_calls(node, scope)
        case ast.Subscript() | ast.Slice() | ast.List() | ast.Tuple():
            yield from _collections(node, scope)
    is_value = isinstance(node, ast.Name | ast.Attribute | ast.Subscript | ast.Call | ast.BinOp)
    is_read = isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
    if is_value and is_read and site.field != "func" and not isinstance(site.above, ast.Expr):
        yield from _further_steps(site, scope)


def _names(site: Site, scope: Scope) -> Changes:
    node = site.node
    field = "id" if isinstance(node, ast.Name) else "attr"
    name = getattr(node, field)
    if field == "id" and name in scope.variables:
        for other in scope.others(site, name) if name != "self" else []:
            alike = (other in scope.collections) == (name in scope.collections)
            cost = (2.5 if alike else 3.5) + isinstance(node.ctx, ast.Store)
            yield Change("variable", cost, changed(node, id=other))
        if isinstance(node.ctx, ast.Load) and site.field in ("slice", "value", "args"):
            yield Change("variable", 5, code("0"))
        return
    if field == "id" and name in scope.undefined:
        for other in scope.others(site):
            yield Change("undefined", 3, changed(node, id=other))
    if field == "attr" or site.field == "func":
        others = [other for group in _CONFUSED if name in group for other in group]
        for other in dict.fromkeys([_BLUNT_NAMES.get(name, name), *others]):
            if other != name and (field == "attr" or hasattr(builtins, other)):
                blunt = other == _BLUNT_NAMES.get(name)
                yield Change("function", 2.5, changed(node, **{field: other}), blunt)
    if field == "attr" and site.field != "func" and isinstance(node.ctx, ast.Load):
        if name == "T":
            yield Change("shape", 2, node.value)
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
    elif isinstance(value, str) and called(site.above) in ("findall", "split", "sub", "compile"):
        patterns = [f"{value}+", value.replace("*", "+"), value.replace("a-z", "a-z0-9")]
        patterns += [value.replace("a-z", "a-zA-Z"), re.sub(r"\\w", "[a-zA-Z0-9]", value)]
        for pattern in dict.fromkeys(patterns):
            if pattern != value and site.position == 0:
                yield Change("pattern", 2, ast.Constant(pattern))
    elif isinstance(value, str):
        for text in dict.fromkeys(["", " ", value.lower(), value.upper(), value.strip()]):
            if text != value:
                yield Change("constant", 4, ast.Constant(text))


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
            yield Change("comparison", cost, changed(node, ops=ops), index == 0 and len(ops) == 1)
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
        case ast.Compare(ops=[_]) if not isinstance(right, ast.Constant):
            for part in ("A[0]", "A[1]", "len(A)", "abs(A)"):
                both = changed(node, left=code(part, left), comparators=[code(part, right)])
                yield Change("comparison", 3, both)


def _calls(node: ast.Call, scope: Scope) -> Changes:
    name, args = called(node), node.args
    if name == "print":
        return
    for first, second in combinations(range(len(args)), 2):
        yield Change("arguments", 2, changed(node, args=_swapped(args, first, second)))
    for index in range(len(args)):
        rest = args[:index] + args[index + 1 :]
        yield Change("range" if name == "range" else "arguments", 3.5, changed(node, args=rest))
    for dropped in node.keywords:
        keywords = [keyword for keyword in node.keywords if keyword is not dropped]
        kind = "axis" if dropped.arg == "axis" else "arguments"
        yield Change(kind, 2.5, changed(node, keywords=keywords))
    owner = node.func.value if isinstance(node.func, ast.Attribute) else None
    for inner in [*args[:1], *filter(None, [owner])]:
        if getattr(inner, "id", None) != scope.numpy:
            yield Change("term", 3, inner)
    match name, args:
        case "list" | "tuple", [item]:
            yield Change("item-or-list", 1.5, code("[A]" if name == "list" else "(A,)", item))
        case "range", [stop]:
            yield Change("range", 3, code("range(1, A)", stop))
            yield Change("range", 3.5, code("range(1, A + 1)", stop))
        case "sort" | "sorted", _:
            yield Change("arguments", 2, _with_keyword(node, "reverse", "True"))
        case "reverse", [] if owner:
            yield Change("returns-none", 2, code("A[::-1]", owner))
        case "insert", [_, item] if owner:
            yield Change("function", 2.5, code("A.append(B)", owner, item))
        case "append", [item] if owner:
            yield Change("function", 3.5, code("A.insert(0, B)", owner, item))
    if name == "sort" and owner and not args:
        yield Change("returns-none", 2, changed(node, func=code("sorted"), args=[owner]))
    if isinstance(node.func, ast.Name) and name in scope.variables and len(args) == 1:
        yield Change("brackets", 1.5, code("A[B]", name, args[0]))


def _array_calls(node: ast.Call, scope: Scope) -> Changes:
    name = called(node)
    if not scope.numpy or not isinstance(node.func, ast.Attribute):
        return
    if name in _REDUCTIONS:
        kept = _with_keyword(node, "keepdims", "True")
        yield Change("shape", 1.5, kept)
        for axis in ("0", "1"):
            yield Change("axis", 1.5, _with_keyword(node, "axis", axis))
            yield Change("axis", 2.5, _with_keyword(kept, "axis", axis))
    if name in _MAKE_ARRAYS:
        for kind in ("float", "int"):
            yield Change("integers", 1.5, _with_keyword(node, "dtype", kind))
    if name == "copy" and not node.args:
        yield Change("integers", 2, code("A.astype(float)", node.func.value))
    if name == "bincount":
        for length in scope.variables:
            yield Change("length", 1.5, _with_keyword(node, "minlength", length))
    if name in ("dot", "matmul") and node.args:
        yield Change("function", 2, code("A * B", *[node.func.value, *node.args][-2:]))


def _with_keyword(call: ast.Call, name: str, value: str) -> ast.Call:
    others = [keyword for keyword in call.keywords if keyword.arg != name]
    node = ast.Name(value, ast.Load()) if value.isidentifier() and value != "True" else code(value)
    return changed(call, keywords=[*others, ast.keyword(name, node)])


def _swapped(items: list[ast.expr], first: int, second: int) -> list[ast.expr]:
    items = items.copy()
    items[first], items[second] = items[second], items[first]
    return items


def _collections(node: Any, scope: Scope) -> Changes:
    match node:
        case ast.Subscript(value=value, slice=index, ctx=context):
            if isinstance(value, ast.Name | ast.Subscript | ast.Attribute):
                kind = "slice" if isinstance(index, ast.Slice) else "index"
                yield Change(kind, 2.5, changed(value, ctx=context))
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
                yield Change("order", 2, changed(node, elts=_swapped(items, first, second)))
            if isinstance(context, ast.Load):
                other = ast.Tuple if isinstance(node, ast.List) else ast.List
                yield Change("type", 2, other(items, context))
                if len(items) == 1:
                    yield Change("item-or-list", 2.5, items[0])
                    yield Change("constant", 2.5, changed(node, elts=[]))


def _further_steps(site: Site, scope: Scope) -> Changes:
    """Yield the value with something done to it that suits the place where it is used."""
    node, above = site.node, site.above
    name = getattr(node, "id", "")
    if name and name not in scope.variables:
        return

    def step(kind: str, cost: float, *templates: str) -> Changes:
        return (Change(kind, cost, code(template, node)) for template in templates)

    several = name in scope.collections
    is_position = site.field in ("slice", "lower", "upper") or called(above) in ("range", "pop")
    is_returned = isinstance(above, ast.Return)
    is_added = isinstance(getattr(above, "op", None), ast.Add)
    is_owner = isinstance(above, ast.Attribute | ast.Subscript) and site.field == "value"
    if site.field == "iter":
        yield from step("copy", 2, "list(A)")
        yield from step("range", 3, "list(A)[::-1]", "range(len(A))", "range(A)", "enumerate(A)")
        yield from step("range", 4, "A[1:]", "A[:-1]", "A.items()", "A.split()")
        return
    if site.field == "test":
        yield from step("condition", 3, "not A")
    if not several and not is_owner:
        yield from step("off-by-one", 2 if is_position or is_returned else 3.5, "A + 1", "A - 1")
        if name:
            for collection in scope.collections:
                yield Change("index", 3.5, code("A[B]", collection, node))
    if is_added or called(above) == "extend" or isinstance(above, ast.Assign):
        yield from step("item-or-list", 1.5 if is_added else 3.5, "[A]")
    if is_added:
        yield from step("item-or-list", 3, "(A,)")
        yield from step("type", 4, "str(A)")
    if not isinstance(node, ast.BinOp) and not is_position:
        cost = 2.5 if isinstance(above, ast.Compare) else 4
        yield from step("index", cost + several, "A[0]", "A[1]")
    if several and not is_owner:
        yield from step("index", 2 if is_position else 3.5, "len(A)")
        if isinstance(above, ast.Assign):
            yield from step("copy", 2, "A.copy()")
    if is_returned:
        yield from step("type", 2.5, "list(A)", "tuple(A)", "int(A)", "float(A)", "''.join(A)")
        yield from step("order", 3.2, "A[::-1]")
    if is_returned or isinstance(above, ast.Assign | ast.AugAssign):
        yield from step("missing-step", 5, "-A", "abs(A)", "A ** 2", "A ** 0.5", "1 - A", "sum(A)")
        for collection in scope.collections if is_returned else []:
            yield Change("missing-step", 4.5, code("A / len(B)", node, collection))
    if name and (is_owner or site.field in ("args", "left")):
        yield from step("missing-step", 5, "A.lower()")
    if scope.numpy and not is_position:
        if is_returned or isinstance(above, ast.BinOp) or site.field == "args":
            yield from step("shape", 3, "A.T", "A[:, None]")
            yield from step("missing-step", 4.5, f"{scope.numpy}.log(A)", f"{scope.numpy}.exp(A)")
            yield from step("missing-step", 5, "1 - A", "A.sum()", "A - A.max()")
        if is_returned:
            yield from step("shape", 3.5, "A.ravel()")
            yield from step("missing-step", 4, "A / A.sum()", "A / A.sum(-1, keepdims=True)")
        if name:
            yield from step("type", 4, f"{scope.numpy}.array(A)")
