"""`autograder audit`"""

import textwrap
from argparse import Namespace
from collections.abc import Iterable

from ..assignment.base import Coursework
from ..assignment.folder import Assignment, editable
from ..assignment.hidden import current_store, note_corpus
from ..assignment.suite.folder import PROMISE
from ..build.audit import Audit, Claim
from ..build.suite_audit import suite_claims
from ..build.zip_check import zip_claim
from ..build.zips import Files, gradescope_files
from ..errors import GraderFault, UserError
from ..grading.startup import open_homework
from ..text import printable


def main(assignment: Coursework, options: Namespace) -> int:
    if isinstance(assignment, Assignment):
        own = editable(options.assignment)  # which refuses a built zip
        return 0 if audited(own, confined=options.confined, seeds=options.seeds) else 1
    if options.seeds:
        raise UserError("--seeds is for hidden data, and an existing suite has none.")
    return 0 if audited_suite(assignment, confined=options.confined) else 1


def audited_suite(suite: Coursework, *, confined: bool) -> Files | None:
    """Print the table. If every claim holds, return the files of the zip that was audited."""
    files = gradescope_files(suite)
    passed = _show(suite_claims(suite, files, confined=confined))
    print(f"\nThe audit {'passed' if passed else 'failed'}.")
    print(textwrap.fill(PROMISE, 92))
    return files if passed else None


def audited(
    assignment: Assignment, *, confined: bool, seeds: int | None = None
) -> tuple[Files, Files] | None:
    """Print the table. If every claim holds, return the files of the two zips that were audited."""
    step = "The hidden data can be made"  # the claim that fails if there is a fault
    try:
        store = current_store(assignment)
        note_corpus(assignment, store.header.corpus)
        print(f"{printable(assignment.settings.title)}, on hidden data {store.fingerprint}\n")
        corpus = ", drawing on the corpus" * bool(store.header.corpus)
        _show([Claim(step, f"and the worked examples hold{corpus}", [])])
        step = "The graders can be run"
        with open_homework(assignment, confined=confined) as homework:
            audit = Audit(assignment, homework)
            if _show(audit.claims(seeds)):
                files = gradescope_files(assignment)
                if _show([zip_claim(assignment, files, audit.reference, confined=confined)]):
                    print("\nThe audit passed.")
                    return files, audit.handout
    except GraderFault as fault:
        _show([Claim(step, "", [str(fault)])])
    print("\nThe audit failed.")
    return None


def _show(claims: Iterable[Claim]) -> bool:
    """Print each claim as soon as it is tested, and return whether they all hold."""
    passed = True
    for claim in claims:
        status = "FAIL" if claim.failures else "pass" if claim.tested else "----"
        untested = "" if claim.tested else ", so this shows nothing"
        print(f"{status}  {claim.statement:<38}{claim.evidence}{untested}", flush=True)
        for text in dict.fromkeys([*claim.failures, *claim.remarks]):
            print(textwrap.indent(printable(text), " " * 8))
        passed = passed and not claim.failures
    return passed
