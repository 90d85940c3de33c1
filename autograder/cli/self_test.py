"""`autograder self-test`, with which setup.sh ends on Gradescope. It also warms every cache."""

import sys
from argparse import Namespace

from ..assignment.base import Coursework
from ..assignment.folder import Assignment
from ..feedback.render import Renderer
from ..grading.phases import grade_submission
from ..grading.startup import open_homework
from ..platforms.outputs import results_of


def main(assignment: Coursework, options: Namespace) -> int:
    with open_homework(assignment, confined=options.confined) as homework:
        result = grade_submission(homework, assignment.own_upload({}), for_staff=True)
    renderer = Renderer(assignment)
    results_of(result, renderer)
    renderer.page(result)
    account = renderer.terminal(result, sys.stdout, staff=True)
    if not isinstance(assignment, Assignment):  # a suite has no reference that must pass
        print(
            f"Self-test passed: {len(result.checks)} tests, worth {result.max_score} points, run."
        )
        return 0
    if result.to_fix:
        print(f"{account}\nSelf-test failed: the reference doesn't earn full marks.")
        return 1
    print(f"Self-test passed: the reference earns {result.score} on data {result.fingerprint}.")
    return 0
