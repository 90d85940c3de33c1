"""`autograder inspect`: answers "why did I lose these points?"."""

import sys
import textwrap
from argparse import Namespace
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from ..assignment.base import Coursework
from ..assignment.settings import nearest
from ..errors import UserError
from ..feedback.render import Renderer
from ..grading.phases import grade_submission
from ..grading.startup import open_homework
from ..platforms.base import Entry, as_label
from ..platforms.roster import read_roster
from ..result import Result
from ..submission.listing import some
from ..submission.types import UploadPath
from ..values.show import imports_for

_OVER_LIMIT = (
    "These files were over the attempt limit, so they don't count. The student's score comes "
    "from an earlier submission, which is not in the export."
)


def main(assignment: Coursework, options: Namespace) -> int:
    if options.save and options.save.exists():
        raise UserError(f"{options.save} is there already. Name a new file for --save.")
    with open_homework(assignment, confined=options.confined) as homework:
        for name in set(options.functions) - set(homework.functions):
            raise UserError(f"{name} is not graded.{nearest(name, homework.functions)}")
        place = UploadPath(options.submission)
        remarks = ["FOR STAFF ONLY: this shows hidden cases and their answers."]
        if options.batch:
            entry = _in_class(options.batch, str(options.submission), assignment.files)
            place = entry.place
            if entry.over_limit:
                remarks.append(_OVER_LIMIT)
            if entry.fingerprint not in ("", homework.store.fingerprint):
                remarks.append(
                    f"The exported score came from other hidden data, {entry.fingerprint}. To see "
                    "those cases, pass --assignment with the zip that was uploaded to Gradescope."
                )
        if assignment.settings.late:
            remarks.append("The points below are before any late penalty.")
        upload = assignment.read(homework.functions, place)
        result = grade_submission(homework, upload, for_staff=True)
    if options.functions:
        remarks.append(
            f"The whole submission earns {result.score} of {result.max_score}. What follows is "
            f"only about {', '.join(options.functions)}."
        )
        chosen = tuple(check for check in result.checks if check.function in options.functions)
        diagnoses = {f: d for f, d in result.diagnoses.items() if f in options.functions}
        result = replace(result, checks=chosen, diagnoses=diagnoses)
    print(*remarks, "", sep="\n")
    print(Renderer(assignment).terminal(result, sys.stdout, staff=True))
    script = _script(result, homework.module_of)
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


def _in_class(path: Path, who: str, wanted: Sequence[str]) -> Entry:
    """Return the submission of the student with this name, id or email."""
    entries = read_roster(path, *wanted).entries
    found = [entry for entry in entries if as_label(who) in entry.labels]
    if len(found) > 1:
        choices = some([_described(entry) for entry in found])
        raise UserError(f"{who} could be any of {choices}: name one of those.")
    if not found:
        known = {label for entry in entries for label in entry.labels}
        raise UserError(f"There is no {who} in {path}.{nearest(who, known)}")
    return found[0]


def _described(entry: Entry) -> str:
    ids = ", ".join(filter(None, (member.email or member.sid for member in entry.members)))
    return f"{entry.name} ({ids})" if ids not in entry.name else entry.name
