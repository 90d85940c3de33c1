"""`autograder inspect`: answers "why did I lose these points?"."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from ..assignment.folder import opened
from ..assignment.settings import nearest
from ..errors import UserError
from ..feedback.render import Renderer
from ..grading.startup import open_grader
from ..platforms.roster import read_class
from ..result import Result
from ..submission.upload import UploadPath


def main(options: Namespace) -> int:
    if options.save and options.save.exists():
        raise UserError(f"{options.save} is there already. Name a new file for --save.")
    with (
        opened(options.assignment, options.batch) as assignment,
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
            diagnoses = {f: d for f, d in result.diagnoses.items() if f in options.functions}
            result = replace(result, checks=chosen, diagnoses=diagnoses)
        print("FOR STAFF ONLY: this shows hidden cases and their answers.\n")
        print(Renderer(assignment).terminal(result, sys.stdout, staff=True))
        script = _script(result, grader.homework.module_of)
    if script and options.save:
        with open(options.save, "x", encoding="utf-8") as file:
            file.write(script)
        print(f"Wrote {options.save}. Run it in the folder that holds the student's files.")
    elif script:
        print("Long values are shortened. To get the whole cases as a script, add --save FILE.")
    elif options.save:
        print("No stored case fails, so there is no script to write.")
    return 0


def _script(result: Result, module_of: Callable[[str], str]) -> str:
    """Return a Python script that repeats the smallest failing case of each check."""
    from ..values.show import imports_for  # once the assignment has chosen its NumPy

    parts = [
        f"print({f'{check.function}: {check.title}'!r})\n"
        f"import {module_of(check.function)} as hw\n"
        f"from {module_of(check.function)} import *\n"
        f"try:\n{textwrap.indent(check.example.script, '    ')}\n"
        "except Exception:\n    traceback.print_exc()\n"
        for check in result.checks
        if check.example and check.example.script
    ]
    imports = "\n".join(["import sys, traceback", *imports_for("".join(parts))])
    heading = f'# For staff only: this holds hidden cases.\n{imports}\nsys.path.insert(0, "")\n'
    return "\n".join([heading, *parts]) if parts else ""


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
