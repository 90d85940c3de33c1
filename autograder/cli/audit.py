"""`autograder audit`"""

from argparse import Namespace

from ..assignment.folder import Assignment, editable
from ..assignment.hidden import current_store
from ..build.audit import Audit, Row
from ..build.zips import Files
from ..errors import GraderFault
from ..grading.startup import open_grader
from ..text import printable

_FIRST_CLAIM = "The hidden data can be made"


def main(options: Namespace) -> int:
    handout = audited(editable(options.assignment), confined=options.confined, seeds=options.seeds)
    return 0 if handout else 1


def audited(assignment: Assignment, *, confined: bool, seeds: int | None = None) -> Files | None:
    """Print the table, and return the handout that was audited if every claim holds."""
    try:
        store = current_store(assignment)
    except GraderFault as fault:
        _show(Row(_FIRST_CLAIM, "", [str(fault)]))
        print("\nThe audit failed.")
        return None
    print(f"{assignment.settings.title}, on hidden data {store.fingerprint}\n")
    passed = _show(Row(_FIRST_CLAIM, "and the worked examples hold", []))
    with open_grader(assignment, confined=confined) as grader:
        audit = Audit(grader)
        for row in audit.rows(seeds):
            passed &= _show(row)
        print(f"\nThe audit {'passed' if passed else 'failed'}.")
        return audit.handout if passed else None


def _show(row: Row) -> bool:
    print(f"{'FAIL' if row.failures else 'pass'}  {row.claim:<38}{row.evidence}")
    for line in dict.fromkeys([*row.failures, *row.remarks]):
        print(f"        {printable(line)}")
    return not row.failures
