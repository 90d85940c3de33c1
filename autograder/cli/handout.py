"""`autograder handout`, with which setup.sh makes a checkout's local checks."""

from argparse import Namespace

from ..assignment.folder import Assignment
from ..assignment.hidden import current_store
from ..build.handout import handout_files, update_template
from ..errors import UserError
from ..grading.assembly import list_specs


def main(assignment: Assignment, options: Namespace) -> int:
    if assignment.installed:
        raise UserError("This folder is not an assignment. `autograder init DIR` makes one.")
    store = current_store(assignment)
    files = handout_files(assignment, store, list_specs(assignment, store))
    changed = update_template(assignment, files)
    print(f"Updated {', '.join(changed) or 'nothing'} in {assignment.template}.")
    return 0
