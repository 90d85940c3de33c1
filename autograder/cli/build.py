"""`autograder build`"""

import re
from argparse import Namespace

from ..assignment.base import Coursework
from ..assignment.folder import Assignment, editable, opened
from ..errors import UserError
from ..files import check_writable, write_atomically
from .audit import audited, audited_suite


def main(options: Namespace) -> int:
    with opened(options.assignment, options.out) as assignment:
        if isinstance(assignment, Assignment):
            return _build(editable(options.assignment), options)  # which refuses a built zip
        return _build_suite(assignment, options)


def _build_suite(suite: Coursework, options: Namespace) -> int:
    target = options.out / "autograder.zip"
    if target.exists() and target.samefile(options.assignment):
        raise UserError(f"The new zip would replace {target}. Choose another folder with --out.")
    check_writable(options.out)
    if not (files := audited_suite(suite, confined=options.confined)):
        print("Nothing was built.")
        return 1
    from ..build.zips import zipped

    options.out.mkdir(parents=True, exist_ok=True)
    write_atomically(target, zipped(files), mode=0o600)
    print(f"Wrote {target}, for Gradescope and staff only.")
    return 0


def _build(assignment: Assignment, options: Namespace) -> int:
    out = options.out
    for folder in assignment.template, assignment.reference:
        if out.resolve().is_relative_to(folder):
            raise UserError(f"--out must be outside {folder}, or the answers would be packed in.")
    check_writable(out)
    if not (zips := audited(assignment, confined=options.confined)):
        print("Nothing was built.")
        return 1
    from ..build.handout import README, update_template
    from ..build.zips import zipped

    for_gradescope, handout = zips
    if not assignment.installed and (changed := update_template(assignment, handout)):
        print(f"Updated {', '.join(changed)} in {assignment.template}.")
    for name, function in assignment.settings.functions.items():
        if function.points == 0 and re.search(
            rf"\b{re.escape(name)}\b".encode(), handout.get(README, b"")
        ):
            print(f"{name} is dropped, but the text of {README} still mentions it.")
    out.mkdir(parents=True, exist_ok=True)
    write_atomically(out / "autograder.zip", zipped(for_gradescope), mode=0o600)
    write_atomically(out / "handout.zip", zipped(handout))
    print(f"Wrote {out / 'autograder.zip'}, for Gradescope and staff only.")
    print(f"Wrote {out / 'handout.zip'}, for students.")
    return 0
