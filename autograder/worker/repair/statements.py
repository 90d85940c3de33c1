"""The ways in which a statement could be changed, moved, added or taken out."""

import ast
from difflib import SequenceMatcher
from typing import Any

from .changes import Change, Changes, Scope
from .expressions import OPERATORS
from .trees import Site, called, changed, code, names_in, sites, with_children

_LOOPS = (ast.For, ast.While)
_BLOCKS = (*_LOOPS, ast.If, ast.With)
_IN_PLACE = {"append", "extend", "insert", "remove", "sort", "reverse", "add", "update", "shuffle"}
_JUMPS = (ast.Return, ast.Break, ast.Continue, ast.Raise)


def function_changes(site: Site, scope: Scope) -> Changes:
    """Yield what the whole function could become."""
    function = site.node
    body = function.body
    for name in scope.undefined if site.parent is None else []:
        uses = [node for node in ast.walk(function) if getattr(node, "id", None) == name]
        line = min(getattr(node, "lineno", site.line) for node in uses)
        for other in [*scope.variables, *scope.spelt_like(name)]:
            cost = 1.5 - SequenceMatcher(None, name, other).ratio() / 2
            yield Change("undefined", cost, _renamed(function, name, other), sure=True, line=line)
        for value in ("[]", "0"):
            started = changed(function, body=[code(f"A = {value}", name), *body])
            yield Change("not-set", 2, started, line=line)
    for number, line in _small_numbers(site).items():  # such as a guard against log(0)
        zeroed = _replaced(function, ast.Constant, "value", number, 0)
        yield Change("constant", 2.5, zeroed, line=line)
    parameters = [arg.arg for arg in function.args.args if arg.arg != "self"]
    for name in [name for name in parameters if name in scope.collections] or parameters:
        for value in ("0", "[]", "A", "None", "False", "True", "1", "-1", "''"):
            guard = code(f"if len(A) == 0: return {value}", name)
            cost = 2.7 if value in ("0", "[]") else 4
            yield Change("empty-case", cost, changed(function, body=[guard, *body]))
    if not isinstance(body[-1], ast.Return | ast.Raise):
        last = [line for line in body if not _does_nothing(line)] or body
        line = max(getattr(node, "lineno", site.line) for node in ast.walk(last[-1]))
        for cost, answer in _answers(scope):
            ended = changed(function, body=[*body, ast.Return(answer)])
            yield Change("missing-return", cost - 0.5, ended, line=line)
    for arg, default in zip(function.args.args[::-1], function.args.defaults[::-1], strict=False):
        if isinstance(default, ast.List | ast.Dict | ast.Set | ast.Call):
            fresh = code("A = A.copy()", arg.arg)
            yield Change("default", 1, changed(function, body=[fresh, *body]))


def _renamed(node: Any, old: str, new: str) -> Any:
    return _replaced(node, ast.Name, "id", old, new)


def _replaced(node: Any, kind: type[ast.expr], field: str, old: object, new: object) -> Any:
    """Return the tree with `new` for `old`, in this field of every node of this kind."""
    if isinstance(node, kind):
        return changed(node, **{field: new}) if getattr(node, field) == old else node
    return with_children(node, lambda child: _replaced(child, kind, field, old, new))


def _small_numbers(site: Site) -> dict[float, int]:
    """Return each small positive constant, with the first line that has it."""
    found: dict[float, int] = {}
    for node, line, *_ in sites(site):
        if (
            isinstance(node, ast.Constant)
            and isinstance(node.value, float)
            and 0 < node.value < 0.1
        ):
            found.setdefault(node.value, line)
    return found


def _answers(scope: Scope) -> list[tuple[float, ast.expr]]:
    """Return what a function might return, each with its cost."""
    names = scope.variables
    return [
        *((2.5, code("A", name)) for name in names),
        *((2.5, code("len(A)", name)) for name in scope.collections),
        *((3, code(value)) for value in ("0", "[]", "True", "False", "-1")),
        *((3.5, code("A + 1", name)) for name in names if name not in scope.collections),
    ]


def _does_nothing(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or isinstance(node, ast.Pass)


def statement_changes(site: Site, scope: Scope) -> Changes:
    """Yield what the statement at this site, perhaps with those after it, could become."""
    if _does_nothing(site.node):
        return
    block = getattr(site.above, site.field)
    following = [node for node in block[(site.position or 0) + 1 :] if not _does_nothing(node)]
    through = {node: block.index(node) - (site.position or 0) + 1 for node in following}
    yield Change("extra-line", 4 + isinstance(site.node, _BLOCKS), ast.Pass())
    yield from _rewrites(site, scope)
    yield from _moves(site, through)
    if following:  # the same wrong variable, on two lines in a row
        pair = (site.node, following[0])
        both = [] if any(isinstance(node, _BLOCKS) for node in pair) else names_in(pair[1])
        for name in dict.fromkeys(names_in(site.node) if both else []):
            for other in (
                scope.others(site, name) if name in both and name in scope.variables else []
            ):
                new = [_renamed(node, name, other) for node in pair]
                yield Change("variable", 3.4, new, span=through[pair[1]])
    if isinstance(site.node, (*_LOOPS, ast.If)):
        yield from _control(site, scope)


def _rewrites(site: Site, scope: Scope) -> Changes:
    node = site.node
    value: Any = getattr(node, "value", None)
    owner = getattr(getattr(value, "func", None), "value", None)
    if owner and called(value) in _IN_PLACE and not isinstance(node, ast.Expr):
        is_same = names_in(*getattr(node, "targets", [])) == names_in(owner)
        kept = [] if is_same or isinstance(node, ast.AugAssign) else [changed(node, value=owner)]
        yield Change("returns-none", 1, [ast.Expr(value), *kept], sure=not kept)
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"), args=[*_, last] as args)):
            yield Change("print", 1, ast.Return(last))
            if args[1:]:
                yield Change("print", 2, ast.Return(ast.Tuple(args, ast.Load())))
        case ast.Expr(value=ast.Compare(left=ast.Name() | ast.Subscript() as left, ops=[ast.Eq()])):
            yield Change("discarded", 1, code("A = B", left, value.comparators[0]))
        case ast.Expr() if called(value) not in _IN_PLACE or getattr(owner, "id", 0) == scope.numpy:
            yield Change("discarded", 1.5, ast.Return(value))
            for name in dict.fromkeys(names_in(value)):
                if name in scope.variables:
                    yield Change("discarded", 1.5, code("A = B", name, value))
        case ast.Return():
            if isinstance(value, ast.Name | ast.Constant) and _in_loop(site):
                yield Change("loop-exit", 3, ast.Continue())
            for cost, answer in _answers(scope):
                is_fixed = value is None or isinstance(value, ast.Constant)
                yield Change("return-value", cost + (0 if is_fixed else 1.5), ast.Return(answer))
        case ast.AugAssign(target=target, op=op):
            for other in OPERATORS.get(type(op), ()):
                yield Change("operator", 2, changed(node, op=other()))
            yield Change("assignment", 2.5, code("A = B", target, value))
            if (
                isinstance(target, ast.Subscript)
                and getattr(target.value, "id", "") in scope.dictionaries
            ):
                total = ast.BinOp(code("A.get(B, 0)", target.value, target.slice), op, value)
                yield Change("missing-key", 1.5, code("A = B", target, total))
            if isinstance(target, ast.Subscript) and isinstance(op, ast.Add) and scope.numpy:
                add = code(f"{scope.numpy}.add.at(A, B, C)", target.value, target.slice, value)
                yield Change("repeated-index", 2, ast.Expr(add))
            if isinstance(target, ast.Name) and isinstance(value, ast.Name):
                yield Change("order", 3, code("A += B", value, changed(target, ctx=ast.Load())))
            if isinstance(target, ast.Name) and scope.numpy:
                new = ast.BinOp(changed(target, ctx=ast.Load()), op, value)
                yield Change("assignment", 3, code("A = B", target, new))
        case ast.Assign(targets=[ast.Name() | ast.Subscript() | ast.Attribute() as target]):
            may_have_value = _in_loop(site) or not isinstance(target, ast.Name)
            for template in ("A += B", "A *= B") if may_have_value else ():
                yield Change("assignment", 2.5, code(template, target, value))
            if isinstance(value, ast.Name | ast.Subscript):
                yield Change("order", 3.5, code("A = B", value, changed(target, ctx=ast.Load())))
        case ast.Break():
            yield Change("loop-exit", 2, ast.Continue())
        case ast.Continue():
            yield Change("loop-exit", 2, ast.Break())


def _in_loop(site: Site | None) -> bool:
    while site and not isinstance(site.above, ast.FunctionDef):
        if isinstance(site.above, _LOOPS) and site.field == "body":
            return True
        site = site.parent
    return False


def _may_break(node: ast.stmt) -> bool:
    return isinstance(node, _LOOPS) and any(isinstance(n, ast.Break) for n in ast.walk(node))


def _moves(site: Site, following: dict[ast.stmt, int]) -> Changes:
    """Yield the ways to move a statement.

    `following` has each later statement of the block, and how many there are up to it.
    """
    node = site.node
    after = list(following)

    def line(statement: ast.stmt) -> int:
        return getattr(statement, "lineno", site.line)

    if after and not isinstance(node, _JUMPS):
        count = following[after[0]]
        yield Change("misplaced", 3.5, [after[0], node], span=count)
        if isinstance(after[0], _LOOPS) and isinstance(node, ast.Assign):
            inside = changed(after[0], body=[node, *after[0].body])
            yield Change("misplaced", 2.5, inside, span=count)
    if not isinstance(node, _BLOCKS):
        return
    field = "orelse" if getattr(node, "orelse", None) else "body"
    inner = getattr(node, field)
    for start in range(field == "body", len(inner)):
        out = [changed(node, **{field: inner[:start]}), *inner[start:]]
        cost = 1 if isinstance(inner[start], ast.Return) else 2
        yield Change("over-indented", cost, out, line=line(inner[start]))
    for end, last in enumerate(after, 1):
        cost, count = 3 if isinstance(last, ast.Return) else 2, following[last]
        longer = changed(node, **{field: [*inner, *after[:end]]})
        yield Change("under-indented", cost, longer, span=count, line=line(after[0]))
        if (isinstance(node, ast.If) or _may_break(node)) and field == "body":
            two_way = changed(node, orelse=after[:end])
            yield Change("branch", cost + 0.3, two_way, span=count, line=line(after[0]))
    if not isinstance(node, _LOOPS):
        return
    for index, statement in enumerate(node.body):
        rest = node.body[:index] + node.body[index + 1 :]
        if isinstance(statement, ast.Assign) and rest:
            before = [statement, changed(node, body=rest)]
            yield Change("misplaced", 2.5, before, line=line(statement))
    match node.body[-1]:
        case (
            ast.If(orelse=[*_, ast.Return()] as otherwise) as test
        ):  # it gives up on the first item
            loop = changed(node, body=[*node.body[:-1], changed(test, orelse=[])])
            yield Change("misplaced", 1.5, [loop, *otherwise], line=line(otherwise[0]))


def _control(site: Site, scope: Scope) -> Changes:
    node = site.node
    goes_on = not isinstance(node.body[-1], _JUMPS)
    if _may_break(node) and not node.orelse:
        for cost, answer in _answers(scope):
            yield Change("after-loop", cost + 0.3, changed(node, orelse=[ast.Return(answer)]))
    if isinstance(node, ast.For):
        return
    if not node.orelse:
        other = ast.While if isinstance(node, ast.If) else ast.If
        yield Change("branch", 3, ast.copy_location(other(node.test, node.body, []), node))
    if isinstance(node, ast.If):
        yield Change("branch", 4.5, node.body)
        if node.orelse and isinstance(node.orelse[0], ast.If) and len(node.orelse) == 1:
            last = node.orelse[0]
            if not last.orelse:
                line = getattr(last, "lineno", 0)
                yield Change("branch", 3, changed(node, orelse=last.body), line=line)
        if goes_on and _in_loop(site):
            line = getattr(node.body[-1], "lineno", 0)
            for jump in (ast.Break(), ast.Continue()):
                yield Change("loop-exit", 3, changed(node, body=[*node.body, jump]), line=line)
    updates = []
    if isinstance(node, ast.While):
        counters = [name for name in dict.fromkeys(names_in(node.test)) if name in scope.variables]
        updates = [code(step, name) for name in counters for step in ("A += 1", "A -= 1")]
    elif isinstance(node.test, ast.Compare) and _in_loop(site):  # such as the best value so far
        sides = (node.test.left, node.test.comparators[0])
        updates = [code("A = B", a, b) for a, b in (sides, sides[::-1]) if isinstance(a, ast.Name)]
    for update in updates if goes_on else []:
        yield Change("missing-update", 3, changed(node, body=[*node.body, update]))
