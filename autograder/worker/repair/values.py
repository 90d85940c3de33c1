"""The steps that could be missing between a value and the place where it is used."""

import ast

from .changes import Change, Changes, Scope
from .trees import Site, called, changed, code

_VALUES = (ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.BinOp, ast.ListComp)


def further_steps(site: Site, scope: Scope) -> Changes:
    """Yield the value with something done to it that suits the place where it is used."""
    node, above = site.node, site.above
    name = getattr(node, "id", "")
    if site.field == "iter" and isinstance(node, ast.List | ast.Tuple | ast.Call):
        for other in scope.others(site) if not isinstance(node, ast.Call) else scope.unused:
            yield from (Change("range", 3, code(t, other)) for t in ("range(A)", "range(len(A))"))
    if (
        not isinstance(node, _VALUES)
        or not isinstance(getattr(node, "ctx", ast.Load()), ast.Load)
        or isinstance(above, ast.Expr | ast.MatchValue)
        or site.field == "func"
        or (name and name not in scope.variables)
    ):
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
    if is_returned or isinstance(above, ast.Assign | ast.AugAssign) or site.field == "args":
        log = [f"A + {scope.numpy}.log(B)"] if scope.numpy else []
        for other in [other for other in scope.others(site) if other in scope.unused]:
            for template in ("A * B", "A + B", "A - B", "A / B", *log):
                yield Change("left-out", 3.5 if is_returned else 3.8, code(template, node, other))
    if not name and site.field in ("args", "left", "right", "elts"):
        for other in [other for other in scope.others(site) if other in scope.unused]:
            yield Change("left-out", 3.5, code("A", other))
    for part in scope.parts.get(name, []) if not isinstance(above, ast.Subscript) else []:
        yield Change("index", 3.5, changed(part, lineno=site.line))
    if name and (is_owner or site.field in ("args", "left")):
        yield from step("missing-step", 4, "A.lower()")
    if scope.numpy and not is_position:
        if is_returned or isinstance(above, ast.BinOp) or site.field == "args":
            yield from step("shape", 3, "A.T", "A[:, None]")
            yield from step("missing-step", 4.5, f"{scope.numpy}.log(A)", f"{scope.numpy}.exp(A)")
            yield from step("missing-step", 5, "1 - A", "A.sum()")
            yield from step("missing-step", 4.5, "A - A.max(-1, keepdims=True)", "A - A.max()")
        if is_returned:
            yield from step("shape", 3.5, "A.ravel()")
            yield from step("missing-step", 4, "A / A.sum()", "A / A.sum(-1, keepdims=True)")
        if name:
            yield from step("type", 4, f"{scope.numpy}.array(A)")
