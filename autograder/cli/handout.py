"""`autograder handout`, with which setup.sh makes a checkout's local checks."""

from argparse import Namespace

from ..assignment.folder import editable
from ..errors import UserError


def main(options: Namespace) -> int:
    assignment = editable(options.assignment)
    if assignment.installed:
        raise UserError("This folder is not an assignment. `autograder init DIR` makes one.")
    assignment.environment.activate()  # before NumPy is imported
    from ..assignment.hidden import current_store
    from ..build.handout import handout_files, update_template
    from ..grading.graders import list_specs

    store = current_store(assignment)
    files = handout_files(assignment, store, list_specs(assignment, store))
    changed = update_template(assignment, files)
    print(f"Updated {', '.join(changed) or 'nothing'} in {assignment.template}.")
    return 0
