"""`autograder inspect`: answers "why did I lose these points?". It writes no file."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..assignment.folder import opened
from ..assignment.settings import nearest
from ..errors import UserError
from ..feedback.render import Renderer
from ..grading.startup import open_grader
from ..platforms.roster import read_class
from ..submission.upload import UploadPath


def main(options: Namespace) -> int:
    with (
        opened(options.assignment) as assignment,
        open_grader(assignment, confined=options.confined) as grader,
    ):
        graded = {check.function for check in grader.checks}
        for name in set(options.functions) - graded:
            raise UserError(f"{name} is not graded.{nearest(name, graded)}")
        place = UploadPath(options.submission)
        if options.batch:
            place = _in_class(options.batch, str(options.submission), assignment.filename)
        result = grader.grade(grader.read(place), for_staff=True)
        if options.functions:
            chosen = tuple(check for check in result.checks if check.function in options.functions)
            result = replace(result, checks=chosen)
        print("FOR STAFF ONLY: this shows hidden cases and their answers.\n")
        print(Renderer(assignment).terminal(result, sys.stdout, staff=True))
    return 0


def _in_class(path: Path, who: str, filename: str) -> UploadPath:
    known: dict[str, dict[str, UploadPath]] = {}
    for entry in read_class(path, filename):
        for label in (
            entry.name,
            *(text for m in entry.members for text in (m.name, m.sid, m.email)),
        ):
            known.setdefault(label.lower(), {})[entry.name] = entry.place
    found = known.get(who.lower(), {})
    if len(found) > 1:
        raise UserError(f"{who} could be any of {', '.join(found)}: name one of those.")
    if not found:
        raise UserError(f"There is no {who} in {path}.{nearest(who, known)}")
    return next(iter(found.values()))
