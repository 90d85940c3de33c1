"""Makes code count its own steps, so that a run can be stopped at the same point on any machine.

A step is a turn of a loop, a call or an operation. Large values cost more steps, which are taken
before the work is done: nothing could interrupt `9 ** 9 ** 9` once it had begun.
"""

import ast
import itertools
import math
import operator
from collections.abc import Iterator
from traceback import walk_tb
from typing import Any

import numpy as np

from .trees import called, changed, code, with_children

METER = "__meter__"  # the global name by which guarded code finds its Meter

_OPERATORS = {ast.Add: "add", ast.Mult: "mul", ast.Pow: "pow", ast.LShift: "lshift"}
_SEQUENCES = frozenset({list, tuple, str, bytes, set, dict, range})
_NESTED = frozenset({list, tuple, dict})
_ENDLESS = (itertools.count, itertools.cycle, itertools.repeat)
_CHEAP_CALLS = frozenset({"len", "isinstance", "type", "super", "range", "append"})
_DEEP_CALLS = frozenset({"print", "str", "repr", "format", "hash", "array", "asarray"})
# Their work grows with the numbers that they are given.
_MAKERS = frozenset(
    {"zeros", "ones", "empty", "full", "arange", "linspace", "eye", "identity", "tile", "repeat"}
    | {"factorial", "comb", "perm", "bytes", "bytearray"}
)


class OutOfSteps(BaseException):
    """The code has used all the steps that it was allowed."""


class Meter:
    """Guarded code calls these methods."""

    def __init__(self) -> None:
        self.left = 0

    def step(self, count: int = 1) -> bool:
        self.left -= count
        if self.left < 0:
            raise OutOfSteps
        return True

    def use(self, value: Any) -> Any:
        """Take the steps for going through a value, and return it."""
        kind = type(value)
        if kind is int:
            self.left -= 1 + (value.bit_length() >> 8) ** 2
        elif kind in _SEQUENCES:
            self.left -= 1 + (len(value) >> 3)
        elif kind is np.ndarray:
            self.left -= 12 + (value.size >> 6)
        elif kind in _ENDLESS:
            return self._counted(value)
        else:
            self.left -= 2
        if self.left < 0:
            raise OutOfSteps
        return value

    def _counted(self, items: Iterator[object]) -> Iterator[object]:
        return (item for item in items if self.step())

    def use_all(self, value: Any) -> Any:
        """Take the steps for going through a value and all inside it, which may hold itself."""
        stack = [value]
        while stack:
            item = self.use(stack.pop())
            if type(item) in _NESTED:
                parts = item.values() if type(item) is dict else item
                stack += [part for part in parts if type(part) in _NESTED]
        return value

    def size(self, value: Any) -> Any:
        """Take the steps for making something of this size or shape, and return it."""
        sides = value if isinstance(value, tuple | list) else [value]
        self.step(math.prod(abs(int(n)) for n in sides if isinstance(n, int | np.integer)) >> 3)
        return self.use(value)

    def operate(self, name: str, left: Any, right: Any) -> Any:
        if name.endswith("mul"):
            for items, times in ((left, right), (right, left)):
                if type(items) in _SEQUENCES and isinstance(times, int | np.integer):
                    self.step(len(items) * max(int(times), 0) >> 3)
        elif not name.endswith("add") and type(left) is type(right) is int:
            bits = right * (left.bit_length() - 1 if name.endswith("pow") else 1)
            self.step((max(bits, 0) >> 8) ** 2)
        return getattr(operator, name)(self.use(left), self.use(right))

    def index(self, value: Any) -> Any:
        """Return the index for an assignment. NumPy corrupts memory if `a[a] = b` changes it."""
        return self.use(value).copy() if type(value) is np.ndarray else value

    def pow(self, *args: Any) -> Any:
        return self.operate("pow", *args) if len(args) == 2 else pow(*args)


def place_of(error: Exception) -> tuple[str, int] | None:
    """Return the last file and line of the student's code that the error came through."""
    place = None
    for frame, line in walk_tb(error.__traceback__):
        if METER in frame.f_globals:
            place = (frame.f_code.co_filename, line)
    return place


def guarded(node: Any, line: int = 1) -> Any:
    """Return a copy of the tree that counts its steps and is ready to compile.

    The copy is kept on each node, so that after an edit only the new nodes cost anything.
    """
    if "guarded" not in vars(node):
        line = getattr(node, "lineno", line)
        copy = with_children(node, lambda child: guarded(child, line))
        node.guarded = _placed(_guard(node, _placed(copy, line)), line)
    return node.guarded


def _placed(node: Any, line: int) -> Any:
    """Put a new node, and any below it that have no place yet, on the line."""
    for value in [*vars(node).values()]:
        for child in value if type(value) is list else [value]:
            if isinstance(child, ast.AST) and child._fields and "lineno" not in vars(child):
                _placed(child, line)
    vars(node).update(lineno=line, end_lineno=line, col_offset=0, end_col_offset=0)
    return node


def _guard(original: Any, node: Any) -> Any:
    match node:
        case ast.For() | ast.While() | ast.FunctionDef():
            node.body = [ast.Expr(code(f"{METER}.step()")), *node.body]
        case ast.ExceptHandler():  # a bare `except` must not swallow OutOfSteps
            node.body = [ast.Expr(code(f"{METER}.step(4)")), *node.body]
        case ast.Lambda():
            node.body = code(f"{METER}.step() and A", node.body)
        case ast.comprehension():
            node.ifs = [code(f"{METER}.step()"), *node.ifs]
        case ast.BinOp(op=op) if type(op) in _OPERATORS:
            return code(f"{METER}.operate('{_OPERATORS[type(op)]}', A, B)", node.left, node.right)
        case ast.BinOp():
            node.left, node.right = (code(f"{METER}.use(A)", n) for n in (node.left, node.right))
        case ast.AugAssign(op=op, target=target) if type(op) in _OPERATORS and _is_plain(
            original.target
        ):
            template = f"A = {METER}.operate('i{_OPERATORS[type(op)]}', A, B)"
            return code(template, changed(target, ctx=ast.Load()), node.value)
        case ast.AugAssign() | ast.Starred(ctx=ast.Load()):
            node.value = code(f"{METER}.use(A)", node.value)
        case ast.Assign(targets=[ast.Subscript(slice=ast.Slice() | ast.Tuple())]):
            node.value = code(f"{METER}.use(A)", node.value)
        case ast.Subscript(ctx=ast.Store(), slice=ast.Name() | ast.Attribute() | ast.Subscript()):
            node.slice = code(f"{METER}.index(A)", node.slice)
        case ast.FormattedValue():
            node.value = code(f"{METER}.use_all(A)", node.value)
        case ast.Call(func=ast.Name(id="pow"), keywords=[]):
            node.func = code(f"{METER}.pow")
        case ast.Call() if called(node) not in _CHEAP_CALLS:
            name = called(node)
            cost = "size" if name in _MAKERS else "use_all" if name in _DEEP_CALLS else "use"
            node.args = [
                arg if isinstance(arg, ast.Starred) else code(f"{METER}.{cost}(A)", arg)
                for arg in node.args
            ]
            node.keywords = [
                changed(
                    keyword, value=_placed(code(f"{METER}.size(A)", keyword.value), node.lineno)
                )
                if keyword.arg in ("size", "shape", "minlength")
                else keyword
                for keyword in node.keywords
            ]
            if isinstance(node.func, ast.Attribute):
                owner = code(f"{METER}.use(A)", node.func.value)
                node.func = _placed(changed(node.func, value=owner), node.lineno)
    return node


def _is_plain(node: ast.expr) -> bool:
    """Return whether it is safe to evaluate the expression twice."""
    return not any(map(called, ast.walk(node)))
