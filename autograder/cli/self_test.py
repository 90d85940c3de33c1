"""`autograder self-test`, with which setup.sh ends on Gradescope. It also warms every cache."""

import sys
from argparse import Namespace

from ..assignment.folder import Assignment, opened
from ..grading.startup import open_homework


def main(options: Namespace) -> int:
    with (
        opened(options.assignment) as assignment,
        open_homework(assignment, confined=options.confined) as homework,
    ):
        from ..feedback.render import Renderer
        from ..grading.phases import grade_submission
        from ..platforms.outputs import results_of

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
