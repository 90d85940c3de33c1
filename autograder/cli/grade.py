"""`autograder grade SUBMISSION`"""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..assignment.base import Coursework
from ..assignment.folder import opened
from ..errors import UserError
from ..files import check_writable
from ..grading.startup import open_homework
from ..submission.types import UploadPath
from ..text import one_line

if TYPE_CHECKING:
    from ..grading.session import Homework
    from ..platforms.gradescope.metadata import Metadata


class _WrongCall(UserError):
    """No submission was named, so there is nobody to leave a results file for."""


def main(options: Namespace) -> int:
    if options.due or options.extensions or options.new_data:
        raise UserError("--due, --extensions and --new-data go with --batch.")
    if options.jobs or options.scheduler:
        raise UserError("--jobs and --scheduler go with --batch.")
    if options.submission and not options.submission.exists():
        raise UserError(f"There is no {options.submission}.")
    check_writable(options.out)
    homework = score = None
    try:
        with opened(options.assignment, options.out, options.metadata) as assignment:
            path = options.submission or _sample(assignment)
            secrets = filter(None, [path, options.out, options.metadata])
            with open_homework(assignment, *secrets, confined=options.confined) as homework:
                score = _grade(assignment, homework, path, options)
    except Exception as error:
        if score is None and not isinstance(error, _WrongCall | BrokenPipeError):
            _leave_fault_results(homework, options)
        raise
    return int(options.min_score is not None and score < options.min_score)


def _sample(assignment: Coursework) -> Path:
    sample = assignment.reference / "sample"
    sample = sample / assignment.filename if len(assignment.files) == 1 else sample
    if not sample.exists():
        raise _WrongCall("Name a submission to grade: this assignment has no sample.")
    print("No submission was named, so this is a sample with a few mistakes.\n", file=sys.stderr)
    return sample


def _grade(assignment: Coursework, homework: "Homework", path: Path, options: Namespace) -> float:
    from ..feedback.render import Renderer
    from ..grading.phases import grade_submission
    from ..platforms.gradescope import results, rules
    from ..platforms.layout import looks_like_class
    from ..platforms.outputs import PAGE, RESULTS, results_of, write_outputs

    out = options.out
    # On Gradescope, whatever a student uploads is theirs to be graded on.
    on_gradescope = (
        assignment.root.name == "source"
        and path.resolve() == assignment.root.with_name("submission")
    )
    names = [name for own in homework.wanted.values() for name in own]
    if not on_gradescope and looks_like_class(path, assignment.filename, names):
        raise _WrongCall(f"{path} holds a whole class. To grade it, use --batch {path}")

    metadata = _metadata(options.metadata)
    if document := rules.refusal(assignment.settings, metadata, homework.checks):
        page, text = None, f"{document['output']}\n"
    else:
        result = grade_submission(homework, assignment.read(homework.functions, UploadPath(path)))
        result = rules.with_late_penalty(result, assignment.settings.late, metadata)
        if path.is_dir() and not on_gradescope:
            result = replace(result, student=one_line(path.resolve().name))
        renderer = Renderer(assignment)
        shown = result.for_student if options.student_view else result
        document, page = results_of(result, renderer), renderer.page(shown)
        text = renderer.terminal(shown, sys.stdout)
    rules.record_history(document, metadata)
    write_outputs(out, results.as_text(document), page)
    print(text)
    withheld = any(test.get("visibility", "visible") != "visible" for test in document["tests"])
    if withheld and not options.student_view:
        print(
            "For staff: students don't see hidden checks yet. For their view, add --student-view.",
            file=sys.stderr,
        )
    for flag in [*assignment.remarks, *document["extra_data"].get("flags", ())]:
        print(f"For staff: {flag}", file=sys.stderr)
    print(f"Wrote {out / RESULTS}{f' and {out / PAGE}' if page else ''}.", file=sys.stderr)
    return float(document["score"])


def _metadata(path: Path | None) -> "Metadata":
    from ..platforms.gradescope.metadata import Metadata, read_metadata

    try:
        return read_metadata(path) if path else Metadata()
    except (OSError, ValueError, RecursionError) as error:
        print(
            f"For staff: no course rules apply, as {path} is unreadable: {error}", file=sys.stderr
        )
        return Metadata()


def _leave_fault_results(homework: "Homework | None", options: Namespace) -> None:
    from ..platforms.gradescope import results, rules
    from ..platforms.outputs import write_outputs

    document = results.fault_document(homework.checks if homework else ())
    rules.record_history(document, _metadata(options.metadata))
    write_outputs(options.out, results.as_text(document), None)
