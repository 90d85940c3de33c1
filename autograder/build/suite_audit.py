"""What can be shown of an existing suite before it goes to Gradescope."""

from collections.abc import Iterator

from ..assignment.base import Coursework
from ..grading.phases import grade_submission
from ..grading.startup import open_homework
from .audit import Claim
from .zip_check import differences
from .zips import Files


def suite_claims(suite: Coursework, files: Files, *, confined: bool) -> Iterator[Claim]:
    """Yield each claim about a suite, and about the `files` of its zip."""
    solution = suite.solution_files()
    upload = dict.fromkeys(suite.files, b"pass\n") | solution
    with open_homework(suite, confined=confined) as homework:
        result = grade_submission(homework, suite.own_upload(upload))
    packages = ", ".join(suite.environment.names)
    remarks = [f"Students hand in {', '.join(suite.files)}.", f"They may import {packages}."]
    if solution:
        remarks.append(f"The solution beside the tests earns {result.score}.")
        remarks += [f"It loses points in: {test.name}" for test in result.to_fix[:10]]
    evidence = f"{len(result.checks)} tests, worth {result.max_score} points"
    yield Claim("The tests can be collected", evidence, [], remarks=[*remarks, *suite.remarks])
    failures = list(differences(suite, files, upload, result, confined=confined))
    yield Claim("The zip has the same tests", f"{len(files)} files", failures)
