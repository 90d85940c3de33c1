"""`autograder audit`"""

import textwrap
from argparse import Namespace
from typing import TYPE_CHECKING

from ..assignment.base import Coursework
from ..assignment.folder import Assignment, editable, opened
from ..errors import GraderFault, UserError
from ..text import printable

if TYPE_CHECKING:
    from ..build.audit import Row
    from ..build.zips import Files

_FIRST_CLAIM = "The hidden data can be made"


def main(options: Namespace) -> int:
    with opened(options.assignment) as assignment:
        if isinstance(assignment, Assignment):
            own = editable(options.assignment)  # which refuses a built zip
            return 0 if audited(own, confined=options.confined, seeds=options.seeds) else 1
        if options.seeds:
            raise UserError("--seeds is for hidden data, and an existing suite has none.")
        return 0 if audited_suite(assignment, confined=options.confined) else 1


def audited_suite(suite: Coursework, *, confined: bool) -> "Files | None":
    """Print the table. If every claim holds, return the files of the zip that was audited."""
    suite.environment.activate()
    from ..assignment.suite.folder import PROMISE
    from ..build.suite_audit import suite_rows
    from ..build.zips import gradescope_files

    files = gradescope_files(suite)
    passed = all([_show(row) for row in suite_rows(suite, files, confined=confined)])  # noqa: C419
    print(f"\nThe audit {'passed' if passed else 'failed'}.")
    print(textwrap.fill(PROMISE, 92))
    return files if passed else None


def audited(
    assignment: Assignment, *, confined: bool, seeds: int | None = None
) -> "tuple[Files, Files] | None":
    """Print the table. If every claim holds, return the files of the two zips that were audited."""
    assignment.environment.activate()  # before NumPy is imported
    from ..assignment.hidden import current_store, note_corpus
    from ..build.audit import Audit, Row
    from ..build.zip_check import zip_row
    from ..build.zips import gradescope_files
    from ..grading.startup import open_grader

    claim = _FIRST_CLAIM
    try:
        store = current_store(assignment)
        note_corpus(assignment, store.header.corpus)
        print(f"{printable(assignment.settings.title)}, on hidden data {store.fingerprint}\n")
        corpus = ", drawing on the corpus" * bool(store.header.corpus)
        _show(Row(claim, f"and the worked examples hold{corpus}", []))
        claim = "The graders can be run"
        with open_grader(assignment, confined=confined) as grader:
            audit = Audit(grader)
            if all([_show(row) for row in audit.rows(seeds)]):  # noqa: C419
                files = gradescope_files(assignment)
                if _show(zip_row(assignment, files, audit.reference, confined=confined)):
                    print("\nThe audit passed.")
                    return files, audit.handout
    except GraderFault as fault:
        _show(Row(claim, "", [str(fault)]))
    print("\nThe audit failed.")
    return None


def _show(row: "Row") -> bool:
    status = "FAIL" if row.failures else "pass" if row.tested else "----"
    untested = "" if row.tested else ", so this shows nothing"
    print(f"{status}  {row.claim:<38}{row.evidence}{untested}", flush=True)
    for text in dict.fromkeys([*row.failures, *row.remarks]):
        print(textwrap.indent(printable(text), " " * 8))
    return not row.failures
