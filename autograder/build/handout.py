"""The student's folder: what the instructor wrote there, with the generated parts made anew."""

import re
from collections.abc import Sequence
from importlib.util import decode_source
from itertools import count
from pathlib import Path

from ..assignment.folder import Assignment
from ..assignment.packages import lock_text
from ..assignment.store import Store
from ..files import read_tree, write_atomically
from ..grading.checks import CheckSpec
from ..result import CheckResult, functions_of, tidy
from .local_checks import ARCHIVE, TEST_FILE, local_checks, withdrawn_files
from .stubs import stubs_of
from .zips import Files, without_junk

README = "README.md"
_POINTS = re.compile(rb"(<!-- points -->).*?(<!-- /points -->)", re.DOTALL)


def handout_files(assignment: Assignment, store: Store, specs: Sequence[CheckSpec]) -> Files:
    """Return the files of handout.zip, which student_template/ holds too."""
    files = read_tree(assignment.template) | assignment.provided
    for name in withdrawn_files(assignment):
        del files[name]
    checks = [spec.unscored for spec in specs]
    for name, text in starting_files(assignment, functions_of(checks)).items():
        files[name] = text.encode()
    lock = lock_text(assignment.settings.packages, assignment.root)
    files["requirements.txt"] = f"{lock}pytest\n".encode()
    files["test_public.py"] = TEST_FILE.encode()
    files[ARCHIVE] = local_checks(assignment, store, specs, lock)
    if README in files:
        table = _points_table(checks).encode()
        files[README] = _POINTS.sub(lambda old: b"\n".join([old[1], table, old[2]]), files[README])
    return without_junk(files)


def starting_files(assignment: Assignment, functions: Sequence[str]) -> dict[str, str]:
    """Return the text of each file to hand in, as students get it."""
    return {
        name: stubs_of(decode_source((assignment.reference / name).read_bytes()), graded)
        for name, graded in assignment.wanted(functions).items()
    }


def _points_table(checks: Sequence[CheckResult]) -> str:
    rows = ["| Function | Points | Of those, public |", "|---|---|---|"]
    for function in [*functions_of(checks), None]:
        own = [check for check in checks if function in (check.function, None)]
        total = tidy(sum(check.max_score for check in own))
        public = tidy(sum(check.max_score for check in own if not check.hidden))
        rows.append(f"| {f'`{function}`' if function else '**Total**'} | {total} | {public} |")
    return "\n".join(rows)


def update_template(assignment: Assignment, files: Files) -> list[str]:
    """Write the files that differ, and return their names. What they held is backed up."""
    changed = withdrawn_files(assignment)
    for name in changed:
        path = assignment.template / name
        _back_up(path, path.read_bytes())
        path.unlink()
    for name, content in files.items():
        path = assignment.template / name
        old = path.read_bytes() if path.exists() else None
        if old != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            if old and name not in (ARCHIVE, README):
                _back_up(path, old)
            write_atomically(path, content)
            changed.append(name)
    return changed


def _back_up(path: Path, content: bytes) -> None:
    """Keep a file that may have been edited by hand, without replacing an earlier backup."""
    for number in count(1):
        backup = path.with_name(f"{path.name}{f'.{number}' * (number > 1)}.bak")
        if not backup.exists():
            write_atomically(backup, content)
        if backup.read_bytes() == content:
            return
