"""Grades a whole class: `grade_class` shows the steps in order."""

import hashlib
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Protocol

from ..assignment.base import Coursework
from ..assignment.folder import Assignment, grader_digest
from ..assignment.hidden import current_store
from ..errors import UserError
from ..files import check_writable, write_atomically
from ..platforms.base import Entry
from ..platforms.deadlines import read_deadline, read_extensions, times_of
from ..platforms.gradescope import results
from ..platforms.gradescope.metadata import Metadata
from ..platforms.roster import Roster, read_roster
from ..progress import progress
from ..result import CheckResult, functions_of, tidy
from ..submission.listing import folded, some
from ..submission.types import Refusal, Upload
from ..text import one_line
from .grades import Row
from .journal import Journal
from .pool import Output, Pool, Scheduler, Task, TaskGrader, cores, local_pool, not_graded
from .report import write_report
from .summary import Summary

Finished = tuple[str, Summary]  # by the name of the submission


class Options(Protocol):
    """What the TA asked for on the command line."""

    batch: Path  # the class's submissions
    out: Path
    confined: bool
    jobs: int | None
    scheduler: str | None  # the address of a Dask cluster
    due: str | None  # as it was typed
    extensions: Path | None
    new_data: bool  # whether an export may be regraded on other hidden data
    student_view: bool


def grade_class(assignment: Coursework, options: Options) -> tuple[list[Row], str]:
    """Grade a class and write its files. Return its rows, and the text for the terminal."""
    roster = _read_roster(assignment, options)
    entries, out = roster.entries, options.out
    times = _times(assignment, options, entries)
    fingerprint = ""  # a suite has no hidden data
    if isinstance(assignment, Assignment):
        fingerprint = current_store(assignment).fingerprint
    remarks = [*assignment.remarks, *roster.remarks, *_check_data(options, entries, fingerprint)]
    assignment.check_class([entry.place for entry in entries])

    with (
        closing(Journal(out)) as journal,
        Scheduler(lambda: _open_pool(assignment, options, len(entries))) as scheduler,
    ):
        # All that a result depends on, besides the upload itself.
        context = [assignment.digest(), fingerprint, grader_digest()]
        context += [sys.version, *assignment.environment.requirements, str(options.confined)]
        checks = scheduler.checks()
        finished = _finish(assignment, checks, entries, times, context, journal, scheduler, options)
        summaries = dict(progress(finished, len(entries)))
        scheduler.close()

        rows = [
            Row(entry, summaries[entry.name], _is_final(assignment, entry, times[entry.name]))
            for entry in entries
        ]
        remarks += _remarks(rows, options)
        _write_gradebook(assignment, roster, checks, rows, out)
        return rows, write_report(
            out, assignment, checks, fingerprint, rows, reused=journal.reused, remarks=remarks
        )


def _read_roster(assignment: Coursework, options: Options) -> Roster:
    """Read the class, and make sure that no output would land among the students' files."""
    check_writable(options.out)
    roster = read_roster(options.batch, *assignment.files)
    if {"autograder", "reference"} <= {entry.name for entry in roster.entries}:
        raise UserError(
            f"{options.batch} is an assignment, not a class. It goes with --assignment."
        )
    if roster.folder.inside is not None:
        return roster
    home, out = roster.folder.path.resolve(), options.out.resolve()
    if any(_same_path(home, out / name) for name in ["", *(e.name for e in roster.entries)]):
        raise UserError(f"--out would put results in the class's own folder, {roster.folder.path}.")
    entries = []
    for entry in roster.entries:
        names = [name for name, _ in entry.place.only or ()] or [entry.place.path.name]
        if not any(_same_path(home / name, out, or_below=True) for name in names):
            entries.append(entry)
        elif entry.members or any(entry.place.path.iterdir()):  # an empty one was made for us
            raise UserError(f"--out is in the submission {entry.name}. Choose another folder.")
    return roster._replace(entries=entries)


def _same_path(first: Path, second: Path, *, or_below: bool = False) -> bool:
    """Compare as a Mac's disk would. With `or_below`, `second` may also lie within `first`."""
    start, whole = (f"{folded(str(path))}/" for path in (first, second))
    return whole.startswith(start) if or_below else whole == start


def _times(
    assignment: Coursework, options: Options, entries: Sequence[Entry]
) -> dict[str, Metadata]:
    try:
        due = None if options.due is None else read_deadline(options.due)
    except ValueError as error:
        raise UserError(f"--due: {error}.") from None
    if (due or options.extensions) and not assignment.settings.late:
        raise UserError(
            "--due and --extensions are for a late penalty, and this assignment has no [late] rule."
        )
    zone = due.tzinfo if due else None
    extensions = read_extensions(options.extensions, entries, zone) if options.extensions else {}
    return {e.name: times_of(e, due, extensions.get(e.name)) for e in entries}


def _check_data(options: Options, entries: Sequence[Entry], fingerprint: str) -> list[str]:
    """Refuse an export that was graded on other data, unless the TA means it. Return remarks."""
    used = Counter(entry.fingerprint for entry in entries if entry.fingerprint)
    others = some([other for other, _ in used.most_common() if other != fingerprint])
    if others and fingerprint not in used and not options.new_data:
        raise UserError(
            f"{options.batch} was graded on hidden data {others}, but this assignment has "
            f"{fingerprint}. Pass --assignment with the autograder.zip that was uploaded to "
            "Gradescope. If this is the right assignment, and its data was fixed or made again "
            "since then, pass --new-data."
        )
    count = used.total() - used[fingerprint]
    remark = f"{count} of the exported scores came from other hidden data: {others}."
    return [remark] if others else []


def _open_pool(
    assignment: Coursework, options: Options, count: int
) -> AbstractContextManager[Pool]:
    if options.scheduler:
        from .cluster import cluster_pool

        return cluster_pool(assignment, options.scheduler, confined=options.confined)
    grader = TaskGrader(assignment, options.batch, options.out, confined=options.confined)
    return local_pool(grader, max(1, min(options.jobs or cores(), count)))


def _finish(
    assignment: Coursework,
    checks: Sequence[CheckResult],
    entries: Sequence[Entry],
    times: Mapping[str, Metadata],
    context: Sequence[str],
    journal: Journal,
    scheduler: Scheduler,
    options: Options,
) -> Iterator[Finished]:
    """Yield every submission's summary, grading only what the journal doesn't have."""
    functions = functions_of(checks)
    ungraded: list[Finished] = []

    def tasks() -> Iterator[Task]:
        for entry in entries:
            name = entry.name
            if entry.over_limit:
                ungraded.append((name, journal.record(name, "", _kept(entry, checks))))
                continue
            try:
                upload = assignment.read(functions, entry.place)
            except UserError as error:
                ungraded.append((name, journal.record(name, "", not_graded(str(error)))))
                continue
            student = one_line(", ".join(m.name or m.email for m in entry.members) or name)
            own = [*map(str, times[name]), student, str(options.student_view)]
            key = _key(upload, [*context, *own])
            if summary := journal.finished(name, key):
                ungraded.append((name, summary))
            else:
                yield Task(name, key, upload, times[name], student, options.student_view)

    for task, output in scheduler.grade(tasks()):
        yield task.name, journal.record(task.name, task.key, output)
        while ungraded:
            yield ungraded.pop()
    yield from ungraded


def _key(upload: Upload | Refusal, context: Sequence[str]) -> str:
    parts: list[object] = [str(upload)] if isinstance(upload, Refusal) else []
    if isinstance(upload, Upload):
        parts += [upload.name, upload.notes]
        parts += sorted((n, hashlib.sha256(data).digest()) for n, data in upload.files.items())
    return hashlib.sha256(ascii([context, parts]).encode()).hexdigest()[:32]


def _kept(entry: Entry, checks: Sequence[CheckResult]) -> Output:
    """Return the exported score. Grading these files would reward going over the limit."""
    reason = "This submission was over the attempt limit, so it was not regraded."
    if entry.previous_score is None:
        return not_graded(f"{reason} The export has no score for it.")
    score, reason = tidy(entry.previous_score), f"{reason} The earlier score stands."
    document = results.kept_document(score, checks, reason)
    page = f"<!doctype html><html lang=en><title>Not regraded</title><p>{reason}</p></html>\n"
    return Output(results.as_text(document), page, Summary(score=score, flags=(reason,)))


def _is_final(assignment: Coursework, entry: Entry, times: Metadata) -> bool:
    """Return whether no late penalty can be missing from the score."""
    late = assignment.settings.late
    known = times.due or entry.on_time or entry.over_limit
    return bool(known or not (late and late.percent_per_day))


def _remarks(rows: Sequence[Row], options: Options) -> Iterator[str]:
    unsure = [row for row in rows if not row.final]
    if names := [row.label for row in unsure if row.entry.submitted_at]:
        yield (
            f"No deadline is recorded for {some(names)}. To apply the late penalty, give the "
            "deadline with --due, and any later ones with --extensions."
        )
    if names := [row.label for row in unsure if not row.entry.submitted_at]:
        yield (
            f"The files don't say when these were handed in, so apply any late penalty yourself: "
            f"{some(names)}."
        )
    if options.due and (recorded := sum(row.entry.recorded is not None for row in rows)):
        yield f"--due was not used for the {recorded} whose results record their own deadline."
    if names := [row.label for row in rows if row.entry.over_limit]:
        yield (
            f"Not regraded, as the exported submission was over the attempt limit: {some(names)}. "
            "Each keeps its score. To regrade one, make its last graded submission the active one "
            "on Gradescope, and export again."
        )


def _write_gradebook(
    assignment: Coursework,
    roster: Roster,
    checks: Sequence[CheckResult],
    rows: Sequence[Row],
    out: Path,
) -> None:
    """Write what the platform can import. It leaves out every score that is empty or not final."""
    scores = [(r.entry, r.summary.score) for r in rows if r.final and r.summary.score is not None]
    title, max_score = assignment.settings.title, tidy(sum(check.max_score for check in checks))
    for name, text in roster.platform.gradebook(title, max_score, scores).items():
        write_atomically(out / name, text)
