"""The ways in which a call could be changed."""

import ast
import builtins
from difflib import get_close_matches
from functools import cache
from itertools import combinations

import numpy as np

from .changes import Change, Changes, Scope
from .trees import Site, called, changed, code, swapped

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
_METHODS = {name for kind in (list, dict, set, str, np.ndarray, np) for name in dir(kind)}


def similar_functions(node: ast.Name | ast.Attribute, numpy: str) -> Changes:
    """Yield the functions that this one may have been mistaken for."""
    field = "id" if isinstance(node, ast.Name) else "attr"
    name = getattr(node, field)
    others = [other for group in _CONFUSED if name in group for other in group]
    others += _spelt_like(name) if field == "attr" else []
    for other in dict.fromkeys([_BLUNT_NAMES.get(name, name), *others]):
        if other != name and (field == "attr" or hasattr(builtins, other)):
            blunt = other == _BLUNT_NAMES.get(name) and (field == "attr" or name in ("min", "max"))
            yield Change("function", 2.5, changed(node, **{field: other}), blunt)
    if field == "id" and name in ("max", "min") and numpy:
        yield Change("function", 2.5, code(f"{numpy}.arg{name}"))


@cache
def _spelt_like(name: str) -> list[str]:
    return [] if name in _METHODS else get_close_matches(name, _METHODS, 2)


def call_changes(site: Site, scope: Scope) -> Changes:
    """Yield what the call at this site could become."""
    node = site.node
    name, args, is_used = called(node), node.args, not isinstance(site.above, ast.Expr)
    if name == "print":
        return
    yield from _array_calls(node, scope)
    for first, second in combinations(range(len(args)), 2):
        yield Change("arguments", 2, changed(node, args=swapped(args, first, second)))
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
    if args and isinstance(args[0], ast.BinOp) and name != "round":
        shorter = changed(node, args=[args[0].left, *args[1:]])
        yield Change("brackets", 2.5, changed(args[0], left=shorter))
    match name, args:
        case "list" | "tuple", [item]:
            yield Change("item-or-list", 1.5, code("[A]" if name == "list" else "(A,)", item))
        case "abs", [item]:
            yield Change("function", 3.5, code("A ** 2", item))
        case "count", [item] if owner and scope.numpy:  # arrays have no such method
            yield Change("function", 2.5, code("(A == B).sum()", owner, item))
        case "set", [items]:
            yield Change("set-order", 2, code("dict.fromkeys(A)", items))
        case "range", [stop]:
            yield Change("range", 3, code("range(1, A)", stop))
            yield Change("range", 3.5, code("range(1, A + 1)", stop))
        case "sort" | "sorted", _:
            yield Change("arguments", 2, _with_keyword(node, "reverse", "True"))
        case "reverse", [] if owner and is_used:
            yield Change("returns-none", 2, code("A[::-1]", owner))
        case "insert", [_, item] if owner:
            yield Change("function", 2.5, code("A.append(B)", owner, item))
        case "append", [item] if owner:
            yield Change("function", 3.5, code("A.insert(0, B)", owner, item))
    if isinstance(node.func, ast.Name) and name in scope.undefined:  # it may be a method
        for other in ["self"] if scope.fields is not None else scope.collections:
            yield Change("function", 2, changed(node, func=code(f"A.{name}", other)))
    if isinstance(node.func, ast.Name) and name in scope.known:
        for other in scope.spelt_like(name):
            yield Change("function", 3, changed(node, func=code("A", other)))
    if name == "sort" and owner and is_used and not args:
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
    if name in _MAKE_ARRAYS and len(node.args) == 2:
        yield Change("arguments", 1.5, changed(node, args=[code("(A, B)", *node.args)]))
    match name, node.args:
        case "log", [ast.Call(args=[inside]) as product] if called(product) in ("prod", "sum"):
            logs = changed(node, args=[inside])
            yield Change("brackets", 2.5, code(f"{scope.numpy}.sum(A)", logs))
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
