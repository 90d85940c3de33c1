"""`autograder build`"""

import re
from argparse import Namespace

from ..assignment.base import Coursework
from ..assignment.folder import Assignment, editable
from ..build.handout import README, update_template
from ..build.zips import Files, zipped
from ..errors import UserError
from ..files import check_writable, write_atomically
from .audit import audited, audited_suite


def main(assignment: Coursework, options: Namespace) -> int:
    out = options.out
    if isinstance(assignment, Assignment):
        own = editable(options.assignment)  # which refuses a built zip
        for_gradescope, handout = _build(own, options) or (None, None)
    else:
        for_gradescope, handout = _build_suite(assignment, options), None
    if not for_gradescope:
        print("Nothing was built.")
        return 1
    out.mkdir(parents=True, exist_ok=True)
    write_atomically(out / "autograder.zip", zipped(for_gradescope), mode=0o600)
    print(f"Wrote {out / 'autograder.zip'}, for Gradescope and staff only.")
    if handout:
        write_atomically(out / "handout.zip", zipped(handout))
        print(f"Wrote {out / 'handout.zip'}, for students.")
    return 0


def _build_suite(suite: Coursework, options: Namespace) -> Files | None:
    """Return the files of the suite's zip, if it passes the audit."""
    target = options.out / "autograder.zip"
    if target.exists() and target.samefile(options.assignment):
        raise UserError(f"The new zip would replace {target}. Choose another folder with --out.")
    check_writable(options.out)
    return audited_suite(suite, confined=options.confined)


def _build(assignment: Assignment, options: Namespace) -> tuple[Files, Files] | None:
    """If the audit passes, update the template and return the files of the two zips."""
    for folder in assignment.template, assignment.reference:
        if options.out.resolve().is_relative_to(folder):
            raise UserError(f"--out must be outside {folder}, or the answers would be packed in.")
    check_writable(options.out)
    if not (zips := audited(assignment, confined=options.confined)):
        return None
    _, handout = zips
    if not assignment.installed and (changed := update_template(assignment, handout)):
        print(f"Updated {', '.join(changed)} in {assignment.template}.")
    readme = handout.get(README, b"")
    for name, function in assignment.settings.functions.items():
        if function.points == 0 and re.search(rf"\b{re.escape(name)}\b".encode(), readme):
            print(f"{name} is dropped, but the text of {README} still mentions it.")
    return zips
