"""What the entries of a `forbid` list mean.

Code is described by the things that it mentions, spelt as entries are: a keyword (`for`), an
attribute (`.sort`), or the full name of a built-in or of something imported (`numpy.linalg.norm`).
"""

import ast
import builtins
import keyword
import sys
from collections.abc import Iterator

_KEYWORDS: dict[type[ast.AST], tuple[str, ...]] = {
    ast.And: ("and",),
    ast.Assert: ("assert",),
    ast.AsyncFor: ("async", "for"),
    ast.AsyncFunctionDef: ("async",),
    ast.AsyncWith: ("async", "with"),
    ast.Await: ("await",),
    ast.Break: ("break",),
    ast.ClassDef: ("class",),
    ast.Continue: ("continue",),
    ast.Delete: ("del",),
    ast.ExceptHandler: ("except",),
    ast.For: ("for",),
    ast.Global: ("global",),
    ast.If: ("if",),
    ast.IfExp: ("if", "else"),
    ast.Import: ("import",),
    ast.ImportFrom: ("from", "import"),
    ast.In: ("in",),
    ast.Is: ("is",),
    ast.IsNot: ("is", "not"),
    ast.Lambda: ("lambda",),
    ast.Match: ("match", "case"),
    ast.Nonlocal: ("nonlocal",),
    ast.Not: ("not",),
    ast.NotIn: ("not", "in"),
    ast.Or: ("or",),
    ast.Pass: ("pass",),
    ast.Raise: ("raise",),
    ast.Return: ("return",),
    ast.Try: ("try",),
    ast.While: ("while",),
    ast.With: ("with",),
    ast.Yield: ("yield",),
    ast.YieldFrom: ("yield",),
}
_FORBIDDABLE = {"elif", "finally", "True", "False", "None"}.union(*_KEYWORDS.values())
_NICKNAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot"}
_METHODS = {name for kind in (list, str, dict, set) for name in dir(kind)}


def problem_with_entry(entry: str) -> str:
    """Return why `entry` can't be in a `forbid` list, or "" if it can."""
    first, *rest = entry.split(".")
    if entry in _FORBIDDABLE:
        return ""
    if keyword.iskeyword(entry):
        return f'The keyword "{entry}" cannot be forbidden.'
    names = rest if not first and len(rest) == 1 else [first, *rest]
    if not all(name.isidentifier() and not keyword.iskeyword(name) for name in names):
        return (
            f'"{entry}" is not a built-in like "sorted", an attribute like ".sort", a module or '
            'one of its members like "numpy.mean", or a keyword like "for".'
        )
    if first in _NICKNAMES:
        return f'Write "{".".join([_NICKNAMES[first], *rest])}" instead of "{entry}".'
    if rest and isinstance(getattr(builtins, first, None), type):
        return f'Write ".{rest[-1]}" instead of "{entry}".'
    if entry in _METHODS and not hasattr(builtins, entry) and entry not in sys.stdlib_module_names:
        return f'"{entry}" is a method, so write ".{entry}".'
    return ""


def breaks(mention: str, entry: str) -> bool:
    """Return whether code that mentions this thing breaks the entry."""
    return f"{mention}.".removeprefix("builtins.").startswith(f"{entry.removeprefix('builtins.')}.")


def keywords_of(node: ast.AST) -> Iterator[tuple[int, str]]:
    """Yield the line and the word of each keyword that this node, not its children, spells."""
    words = _KEYWORDS.get(type(node), ())
    match node:
        case ast.comprehension():
            yield node.target.lineno, "for"
            yield from ((test.lineno, "if") for test in node.ifs)
        case ast.BoolOp(op=op) | ast.UnaryOp(op=op):
            words = _KEYWORDS.get(type(op), ())
        case ast.Compare():
            words = tuple(word for op in node.ops for word in _KEYWORDS.get(type(op), ()))
        case ast.Constant(value=True | False | None):
            words = (str(node.value),)
        case ast.If(orelse=[ast.If() as branch]) if branch.col_offset == node.col_offset:
            yield branch.lineno, "elif"
        case ast.If() | ast.For() | ast.While() | ast.Try():
            yield from ((first.lineno, "else") for first in node.orelse[:1])
            yield from ((first.lineno, "finally") for first in getattr(node, "finalbody", [])[:1])
    if isinstance(node, ast.stmt | ast.expr | ast.ExceptHandler):
        yield from ((node.lineno, word) for word in words)
