"""What a change to a function is, and the names that one can draw on."""

import ast
import builtins
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, NamedTuple

from .trees import Site, called

_DISPLAYS = (ast.List, ast.Tuple, ast.ListComp, ast.Dict, ast.Set)
_TAKE_SEVERAL = ("len", "enumerate", "zip", "sum", "list", "sorted", "reversed", "max", "min")


class Change(NamedTuple):
    kind: str  # a key of edits.HINTS
    cost: float  # from 1, which undoes a common slip, to 6, which is far-fetched
    new: Any  # a node, or a list of statements
    blunt: bool = False  # it would spoil right code on most inputs, not only on rare ones
    sure: bool = False  # what it replaces could never have worked
    span: int = 1  # how many statements it replaces
    line: int = 0  # the line to blame, if it isn't the first that is replaced


Changes = Iterator[Change]


class Scope(NamedTuple):
    """What a function has to work with."""

    variables: dict[str, int]  # each with the line that first binds it
    collections: list[str]  # the variables that look as if they hold several items
    dictionaries: list[str]  # those that are set to one
    counters: list[str]  # those of its loops
    unused: list[str]  # the variables that are never read
    undefined: list[str]
    known: tuple[str, ...]  # the global names
    parts: dict[str, list[ast.expr]]  # what it takes from each variable, such as `row[i]`
    fields: list[str] | None  # the attributes of `self` that it mentions, if it is a method
    numpy: str

    @classmethod
    def of(cls, sites: list[Site], known: Collection[str], numpy: str) -> "Scope":
        variables: dict[str, int] = {}
        parts: dict[str, dict[str, ast.expr]] = {}
        read, several, dictionaries, counters, fields, defined = [], [], [], [], [], {*known}
        for site in sites:
            match site.node:
                case ast.FunctionDef(args=args) | ast.Lambda(args=args):
                    for arg in (*args.posonlyargs, *args.args, *args.kwonlyargs):
                        variables.setdefault(arg.arg, site.line)
                    defined |= {arg.arg for arg in (args.vararg, args.kwarg) if arg}
                    defined.add(getattr(site.node, "name", ""))
                case ast.Import(names=aliases) | ast.ImportFrom(names=aliases):
                    defined |= {alias.asname or alias.name.split(".")[0] for alias in aliases}
                case ast.Subscript(value=ast.Name(id=name), ctx=ast.Load()):
                    parts.setdefault(name, {})[ast.dump(site.node)] = site.node
                case ast.ExceptHandler(name=str(name)):
                    defined.add(name)
                case ast.Attribute(value=ast.Name(id="self"), attr=name) if site.field != "func":
                    fields.append(name)
                case ast.Name(id=name, ctx=ast.Store()) if not isinstance(
                    site.above, ast.AugAssign
                ):
                    variables.setdefault(name, site.line)
                    value = getattr(site.above, "value", None)
                    if isinstance(value, _DISPLAYS):
                        several.append(name)
                    if isinstance(value, ast.Dict | ast.DictComp) or called(value) == "dict":
                        dictionaries.append(name)
                    if isinstance(site.above, ast.For):
                        counters.append(name)
                case ast.Name(id=name):
                    read.append(name)
                    if _holds_several(site):
                        several.append(name)
        # `list[0]` or `for item in list` can't have meant the built-in.
        defined |= {*variables, *(vars(builtins).keys() - several)}
        is_method = variables.pop("self", None) is not None
        return cls(
            variables,
            [name for name in variables if name in several],
            dictionaries,
            [*dict.fromkeys(counters)],
            [name for name in variables if name not in read and name != "_"],
            [name for name in dict.fromkeys(read) if name not in defined],
            tuple(known),
            {name: [*found.values()] for name, found in parts.items()},
            [*dict.fromkeys(fields)] if is_method else None,
            numpy,
        )

    def spelt_like(self, name: str) -> list[str]:
        """Return the other global or built-in names that are closest to this one."""
        return _near(name, self.known)

    def others(self, site: Site, name: str = "") -> list[str]:
        """Return the variables, other than `name`, that may have a value by this line."""
        return [v for v, line in self.variables.items() if v != name and line <= site.line]


@lru_cache(maxsize=64)
def _near(name: str, known: tuple[str, ...]) -> list[str]:
    return get_close_matches(name, sorted({*known, *vars(builtins)} - {name}), 2, 0.7)


def _holds_several(site: Site) -> bool:
    if site.field == "value":
        return isinstance(site.above, ast.Subscript | ast.Attribute)
    if site.field == "args" and called(site.above) in _TAKE_SEVERAL:
        return len(site.above.args) == 1 or called(site.above) == "zip"
    return site.field == "iter"
