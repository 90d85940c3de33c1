"""Lists the small edits that could be made to a function.

The same edits repair a student's slip and, made to a right solution, give the audit its mutants.
"""

import ast
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any, NamedTuple

from .changes import Change, Scope
from .expressions import expression_changes
from .statements import function_changes, statement_changes
from .trees import Site, sites
from .values import further_steps

# What a student is told of each kind. It must be true of every edit of that kind.
HINTS = {
    "comparison": "Look at this comparison.",
    "condition": "Look at the logic of this condition.",
    "operator": "Look at the operators on this line.",
    "brackets": "Look at the order in which this line does its operations.",
    "term": "Something in this expression may not belong there.",
    "missing-step": "A value on this line may need one more step before it is used.",
    "constant": "Look at the fixed values on this line.",
    "off-by-one": "A value on this line may be off by one.",
    "variable": "This line may use the wrong variable.",
    "undefined": "This line uses a name that may not hold what you expect. Check the spelling.",
    "index": "Check whether this line needs an item, its position, or the whole collection.",
    "slice": "Look at where this slice starts and ends.",
    "range": "Look at which values this loop or range goes through.",
    "type": "A value on this line may have the wrong type.",
    "item-or-list": "This line may mix up one item with a list of items.",
    "function": "Check that this line calls the right function or method.",
    "not-called": "This line names a function or method, but may need to call it.",
    "arguments": "Look at the arguments of the call on this line.",
    "order": "Some values on this line may be in the wrong order.",
    "copy": "A collection on this line may be changed while it is still needed as it was.",
    "returns-none": "This line uses the result of a method that may return None.",
    "discarded": "This line works out a value, but does not keep it.",
    "print": "This line prints a value. Printing is not the same as returning.",
    "return-value": "Look at what this line returns.",
    "missing-return": "The function may reach its end, after this line, with no answer to return.",
    "empty-case": "Check what this function does when its input is empty.",
    "over-indented": "This line may be indented too far.",
    "under-indented": "This line may belong inside the block above it.",
    "misplaced": "This line may run too early or too late.",
    "extra-line": "Check whether this line should be here.",
    "branch": "Check when, and how often, this line should run.",
    "loop-exit": "Check whether the loop should stop or go on after this line.",
    "missing-update": "A variable may need a new value in the block that starts here.",
    "assignment": "Check whether this line should replace the old value or build on it.",
    "left-out": "This line may leave out a value that it needs.",
    "missing-key": "This line may look up a key that is not there yet.",
    "not-set": "This line uses a variable that may have no value yet.",
    "set-order": "This line uses a set, and a set does not keep its items in order.",
    "after-loop": "Check what happens when this loop ends without finding what it looks for.",
    "default": "A default value here is made only once, so every call shares it.",
    "pattern": "Look at the regular expression on this line.",
    "axis": "Check which axis this line works along.",
    "shape": "Check the shapes of the arrays on this line.",
    "length": "Check the length of the array that this line makes.",
    "integers": "An array on this line may have the wrong type of number.",
    "shared-rows": "This line repeats one list, so its rows are all the same object.",
    "repeated-index": "If an index occurs more than once, this line still counts it only once.",
}


class Edit(NamedTuple):
    site: Site
    change: Change

    @property
    def line(self) -> int:
        return self.change.line or self.site.line

    def apply(self) -> Any:
        """Return the edited function. The original is left as it is."""
        new = self.change.new
        nodes = new if isinstance(new, list) else [new]
        _put_on_line(nodes, self.line)
        return self.site.replaced(nodes, self.change.span)


def _put_on_line(nodes: list[Any], line: int) -> None:
    """Give new code the line of the edit that made it, so that a further edit blames that line."""
    for node in nodes:
        vars(node).setdefault("lineno", line)
        if isinstance(node, ast.stmt):
            _put_on_line([*getattr(node, "body", []), *getattr(node, "orelse", [])], line)


def edits_of(
    function: ast.FunctionDef,
    known: Collection[str] = (),
    numpy: str = "",
    lines: Collection[int] | None = None,
) -> Iterator[Edit]:
    """Yield each edit, or only the sure ones and those of the statements on `lines`.

    `known` are the global names, and `numpy` is NumPy's name among them.
    """
    everywhere = list(sites(Site(function, function.lineno)))
    scope = Scope.of(everywhere, known, numpy)
    is_wanted = True
    for site in everywhere:
        if isinstance(site.node, ast.stmt):
            is_wanted = lines is None or site.line in lines
        is_run = is_wanted or site.line in (lines or ())
        if isinstance(site.node, ast.FunctionDef):
            changes = function_changes(site, scope)
        elif isinstance(site.node, ast.stmt):
            changes = statement_changes(site, scope)
        elif isinstance(site.node, ast.expr) and is_run:
            changes = chain(expression_changes(site, scope), further_steps(site, scope))
        else:
            continue
        yield from (Edit(site, change) for change in changes if is_run or change.sure)
