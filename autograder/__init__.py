"""A homework autograder. These are the names that an assignment imports, and `grade`."""

import os
from typing import TYPE_CHECKING

from .authoring import Between, Case, Check, Mistake, Slips, cases, explains, mistakes
from .errors import GraderFault, UserError

if TYPE_CHECKING:
    from .result import Result

__all__ = [
    "Between",
    "Case",
    "Check",
    "GraderFault",
    "Mistake",
    "Slips",
    "UserError",
    "cases",
    "explains",
    "grade",
    "mistakes",
]


def grade(
    submission: str | os.PathLike[str],
    assignment: str | os.PathLike[str] | None = None,
    *,
    confined: bool = True,
) -> "Result":
    """Grade a file, folder or zip, and return the result that `autograder grade` prints.

        result = autograder.grade("ada/stats.py", assignment="autograder.zip")
        print(result.score, [function.name for function in result.to_fix])

    `assignment` is a folder or a built zip. Nothing is written, and no course rule is applied.
    """
    from pathlib import Path

    from .assignment.folder import opened
    from .grading.startup import open_homework
    from .submission.types import UploadPath

    path = Path(submission)
    with (
        opened(Path(assignment) if assignment else None) as found,
        open_homework(found, path, confined=confined) as homework,
    ):
        from .grading.phases import grade_submission  # which imports the assignment's NumPy

        return grade_submission(homework, found.read(homework.functions, UploadPath(path)))
