"""The student's folder: what the instructor wrote there, with the generated parts made anew."""

import re
from collections.abc import Sequence
from importlib.util import decode_source

from ..assignment.folder import Assignment
from ..assignment.store import Store
from ..authoring import top_level_names
from ..files import write_atomically
from ..grading.result import CheckResult, functions_of, tidy
from .local_checks import ARCHIVE, TEST_FILE, local_checks
from .stubs import stubs_of
from .zips import Files, read_tree

HANDOUT = "README.md"
_POINTS = re.compile(rb"(<!-- points -->).*?(<!-- /points -->)", re.DOTALL)


def handout_files(assignment: Assignment, store: Store, checks: Sequence[CheckResult]) -> Files:
    """`checks` are from grading the reference, so they know which cases they use."""
    files = read_tree(assignment.template) if assignment.template.is_dir() else {}
    names = top_level_names(functions_of(checks))
    source = decode_source(assignment.solution.read_bytes())
    files[assignment.filename] = stubs_of(source, names).encode()
    files["test_public.py"] = TEST_FILE.encode()
    files[ARCHIVE] = local_checks(assignment, store, checks, files.get(ARCHIVE))
    if HANDOUT in files:
        table = _points_table(checks).encode()
        files[HANDOUT] = _POINTS.sub(
            lambda old: b"\n".join([old[1], table, old[2]]), files[HANDOUT]
        )
    return files


def _points_table(checks: Sequence[CheckResult]) -> str:
    rows = ["| Function | Points | Of those, public |", "|---|---|---|"]
    for function in [*functions_of(checks), None]:
        own = [check for check in checks if function in (check.function, None)]
        total = tidy(sum(check.max_score for check in own))
        public = tidy(sum(check.max_score for check in own if not check.hidden))
        rows.append(f"| {f'`{function}`' if function else '**Total**'} | {total} | {public} |")
    return "\n".join(rows)


def update_template(assignment: Assignment, files: Files) -> list[str]:
    """Write the files that differ. Anything that could have been edited by hand is kept as .bak."""
    changed = []
    for name, content in files.items():
        path = assignment.template / name
        old = path.read_bytes() if path.exists() else None
        if old != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            if old and name.endswith(".py"):
                write_atomically(path.with_name(f"{name}.bak"), old)
            write_atomically(path, content)
            changed.append(name)
    return changed
