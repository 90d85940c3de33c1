"""Syntax trees that are never changed in place, so that edited copies share most of their nodes."""

import ast
from collections.abc import Callable, Iterator, Sequence
from difflib import unified_diff
from functools import cache
from typing import Any, NamedTuple, TypeVar

Node = TypeVar("Node", bound=ast.AST)

_NOT_RUN = ("annotation", "returns", "decorator_list", "type_params")
_PLACES = (ast.expr, ast.stmt, ast.comprehension, ast.keyword, ast.ExceptHandler, ast.match_case)


class Site(NamedTuple):
    """A node and its place: it is `parent.node.field`, or item `position` of that list."""

    node: Any
    line: int
    parent: "Site | None" = None
    field: str = ""
    position: int | None = None

    @property
    def above(self) -> Any:
        return self.parent and self.parent.node

    def replaced(self, nodes: Sequence[ast.AST], count: int = 1) -> Any:
        """Return the whole tree, with `nodes` in place of `count` nodes that start here."""
        if self.parent is None:
            return nodes[0]
        value: object
        if self.position is None:
            value = nodes[0]
        else:
            old = getattr(self.above, self.field)
            value = [*old[: self.position], *nodes, *old[self.position + count :]]
        return self.parent.replaced([changed(self.above, **{self.field: value})])


def sites(top: Site) -> Iterator[Site]:
    """Yield the site and all those below it, in the order of the text."""
    stack = [top]
    while stack:
        yield (site := stack.pop())
        below = []
        for field in site.node._fields:
            value = getattr(site.node, field, None)
            if field in _NOT_RUN:
                continue
            for position, node in enumerate(value) if type(value) is list else [(None, value)]:
                if isinstance(node, _PLACES):
                    line = getattr(node, "lineno", site.line)
                    below.append(Site(node, line, site, field, position))
        stack += reversed(below)


def changed(node: Node, **fields: object) -> Node:
    """Return a copy of the node with these fields."""
    new = type(node).__new__(type(node))
    vars(new).update(vars(node), **fields)
    vars(new).pop("guarded", None)  # what guards.py worked out for the old node
    return new


def with_children(node: Node, change: Callable[[Any], ast.AST]) -> Node:
    """Return a copy of the node, with `change` applied to each of its children."""
    fields: dict[str, object] = {}
    for field in node._fields:
        value = getattr(node, field, None)
        if type(value) is list:
            fields[field] = [change(item) if isinstance(item, ast.AST) else item for item in value]
        elif isinstance(value, ast.AST) and (value._fields or isinstance(value, ast.stmt)):
            fields[field] = change(value)
    return changed(node, **fields)


def code(template: str, *parts: ast.AST | str) -> Any:
    """Return the expression or statement in `template`, with parts for the names A, B and C.

    For example, `code("A[::-1]", node)` reverses an expression. A string is a variable's name.
    """
    return _builder(template)([ast.Name(p, ast.Load()) if type(p) is str else p for p in parts])


@cache
def _builder(template: str) -> Callable[[list[Any]], Any]:
    def builder(node: Any) -> Callable[[list[Any]], Any]:
        if isinstance(node, ast.Name) and node.id in ("A", "B", "C"):
            index, context = "ABC".index(node.id), node.ctx
            if isinstance(context, ast.Store):
                return lambda parts: changed(parts[index], ctx=context)
            return lambda parts: parts[index]
        if isinstance(node, list):
            items = [builder(item) for item in node]
            return lambda parts: [item(parts) for item in items]
        if isinstance(node, ast.AST) and node._fields:
            kind, fields = type(node), [builder(getattr(node, name)) for name in node._fields]
            return lambda parts: kind(*[field(parts) for field in fields])
        return lambda parts: node

    statement = ast.parse(template).body[0]
    return builder(statement.value if isinstance(statement, ast.Expr) else statement)


def called(node: object) -> str:
    """Return the name of the function or method that a node calls, or "" if it isn't a call."""
    if not isinstance(node, ast.Call):
        return ""
    return getattr(node.func, "id", None) or getattr(node.func, "attr", "")


def names_in(*nodes: ast.AST) -> list[str]:
    """Return each use of a name, in a fixed order. An attribute is given as ".name"."""
    return [
        node.id if isinstance(node, ast.Name) else f".{node.attr}"
        for top in nodes
        for node in ast.walk(top)
        if isinstance(node, ast.Name | ast.Attribute)
    ]


def swapped(items: list[ast.expr], first: int, second: int) -> list[ast.expr]:
    """Return the list with two of its items changed over."""
    items = items.copy()
    items[first], items[second] = items[second], items[first]
    return items


def difference(before: ast.AST, after: ast.AST) -> str:
    """Return the lines of code that go, marked with "-", and those that come, marked with "+"."""
    old, new = (ast.unparse(ast.fix_missing_locations(t)).split("\n") for t in (before, after))
    return "\n".join(line for line in [*unified_diff(old, new, n=0)][2:] if line[0] in "+-")
