"""Finds the typing mistakes that would quietly leave part of an assignment unused."""

import ast
import io
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches

from ..assignment.folder import Assignment
from ..assignment.settings import nearest
from ..assignment.store import Store, is_hidden
from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault
from ..feedback.render import TEMPLATES, Renderer
from ..files import files_in
from ..platforms.outputs import results_of
from ..result import CheckResult, Result


def unused_parts(
    assignment: Assignment, store: Store, checks: Sequence[CheckResult]
) -> Iterator[str]:
    named: set[object] = {SEARCH}
    for path in sorted(assignment.reference.glob("graders/**/*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Constant):
                named.add(node.value)
            elif isinstance(node, ast.Module | ast.ClassDef):
                names = Counter(
                    child.name for child in node.body if isinstance(child, ast.FunctionDef)
                )
                yield from (
                    f"{path.name} defines {name} twice" for name in names if names[name] > 1
                )
    named |= {group for check in checks for group in check.groups}
    for function, groups in store.groups.items():
        yield from (
            f"no grader uses the {g!r} cases of {function}" for g in groups if g not in named
        )
        for group in filter(is_hidden, groups):
            near = get_close_matches(group.lower(), [PUBLIC, SEARCH], 1, 0.8)
            if near and near[0] not in groups:
                yield (
                    f"{function} has a group {group!r}, which is hidden and earns points. If you "
                    f"mean {near[0]!r}, write exactly that, with only spaces between groups."
                )
    for check in checks:
        for tag in check.tags[1:-1]:
            if near := get_close_matches(tag.lower(), ["public", "hidden"], 1, 0.8):
                yield f"{check.function} has the tag {tag!r}: is that meant to be {near[0]!r}?"


def broken_templates(assignment: Assignment, results: Sequence[Result]) -> Iterator[str]:
    folder, known = assignment.reference / "templates", [path.name for path in TEMPLATES.iterdir()]
    own = files_in(folder) if folder.is_dir() else []
    for path in own:
        included = any(path.name.encode() in other.read_bytes() for other in own)
        if path.name not in known and not included:
            yield f"nothing uses the template {path.name}.{nearest(path.name, known)}"
    renderer = Renderer(assignment)
    try:
        for result in results:
            results_of(result, renderer)
            renderer.page(result)
            renderer.terminal(result, io.StringIO())
    except GraderFault as fault:
        yield str(fault)
