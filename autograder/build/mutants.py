"""Makes small, mechanical changes to a solution, one at a time."""

import ast
from collections.abc import Collection
from typing import NamedTuple

from ..worker.repair.edits import edits_of


class Mutant(NamedTuple):
    line: int
    change: str
    source: str


def mutants_of(source: str, leave_out: Collection[str] = ()) -> list[Mutant]:
    """Return the source with each blunt edit, outside the top-level names in `leave_out`.

    Subtle edits, such as `<` for `<=`, are left out: fair hidden cases may well miss them.
    """
    found = {}
    kept = [top for top in ast.parse(source).body if getattr(top, "name", "") not in leave_out]
    for function in ast.walk(ast.Module(kept, [])):
        for site, change in edits_of(function) if isinstance(function, ast.FunctionDef) else ():
            if change.blunt:
                new = ast.unparse(change.new)
                text = _replace(source, site.node, f"({new})")
                found[text] = Mutant(site.line, f"{ast.unparse(site.node)} → {new}", text)
    return sorted(found.values())


def _replace(source: str, node: ast.expr, text: str) -> str:
    lines = source.encode().split(b"\n")  # the parser counts bytes
    first, last = node.lineno - 1, (node.end_lineno or node.lineno) - 1
    line = lines[first][: node.col_offset] + text.encode() + lines[last][node.end_col_offset :]
    return b"\n".join([*lines[:first], line, *lines[last + 1 :]]).decode()
