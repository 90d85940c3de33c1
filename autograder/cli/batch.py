"""`autograder grade --batch CLASS`"""

import gc
import hashlib
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from ..assignment.folder import Assignment, grader_digest, opened
from ..assignment.hidden import current_store
from ..batch.grades import Row
from ..batch.journal import Journal
from ..batch.local import cores, local_workforce
from ..batch.marker import Marker, fault
from ..batch.report import write_report
from ..batch.schedule import Task, Workforce, marked
from ..batch.summary import Summary
from ..errors import UserError
from ..files import check_writable, digest
from ..grading.grader import read_for
from ..grading.plugin import Graders
from ..grading.result import functions_of
from ..platforms.roster import Entry, read_class
from ..submission.upload import Refusal, Upload


def main(options: Namespace) -> int:
    if options.submission or options.metadata:
        raise UserError("--batch takes neither a SUBMISSION nor --metadata.")
    gc.freeze()
    gc.enable()
    out = options.out
    check_writable(out)
    with opened(options.assignment) as assignment:
        entries = _entries(options.batch, out, assignment)
        store = current_store(assignment)
        with closing(Graders(assignment)) as graders:
            checks = [grader.check for grader in graders.all]
        functions = functions_of(checks)
        context = [digest(assignment.reference), store.fingerprint, grader_digest()]
        context += [sys.version, np.__version__, options.confined]
        with closing(Journal(out)) as journal:
            summaries, reused = _grade(assignment, entries, functions, journal, context, options)
            rows = [Row(entry, summaries[entry.name]) for entry in entries]
            print(write_report(out, assignment, checks, store.fingerprint, rows, reused=reused))
    if any(row.summary.score is None for row in rows):
        return 2
    lowest = min(row.summary.score or 0 for row in rows)
    return int(options.min_score is not None and lowest < options.min_score)


def _entries(path: Path, out: Path, assignment: Assignment) -> list[Entry]:
    entries = read_class(path, assignment.filename)
    if {"autograder", "reference"} <= {entry.name for entry in entries}:
        raise UserError(f"{path} is an assignment, not a class. It goes with --assignment.")
    out = out.resolve()
    if entries[0].place.path.parent.resolve() == out and not entries[0].place.inside:
        raise UserError(f"--out must be another folder than the class's own, {path}.")
    return [e for e in entries if e.place.inside or not out.is_relative_to(e.place.path.resolve())]


def _grade(
    assignment: Assignment,
    entries: Sequence[Entry],
    functions: list[str],
    journal: Journal,
    context: object,
    options: Namespace,
) -> tuple[dict[str, Summary], int]:
    """Every submission's summary, and how many of them an earlier run had finished."""
    summaries: dict[str, Summary] = {}
    reused = 0
    tqdm.monitor_interval = 0  # no thread, as we are about to fork
    progress = tqdm(total=len(entries), unit=" submissions", disable=None, leave=False)

    def tasks() -> Iterator[Task]:
        nonlocal reused
        for entry in entries:
            try:
                upload = read_for(assignment, functions, entry.place)
            except UserError as error:
                summaries[entry.name] = journal.record(entry.name, "", fault(str(error)))
            else:
                key = _key(upload, context)
                if not (summary := journal.finished(entry.name, key)):
                    yield Task(entry.name, key, upload)
                    continue
                summaries[entry.name] = summary
                reused += 1
            progress.update()

    def hire() -> AbstractContextManager[Workforce]:
        if options.scheduler:
            from ..batch.cluster import cluster_workforce

            return cluster_workforce(assignment, options.scheduler, confined=options.confined)
        marker = Marker(assignment, options.batch, options.out, confined=options.confined)
        return local_workforce(marker, min(options.jobs or cores(), len(entries)))

    finished: Any = marked(tasks(), hire)
    with progress, closing(finished):
        for task, result in finished:
            summaries[task.name] = journal.record(task.name, task.key, result)
            progress.update()
    return summaries, reused


def _key(upload: Upload | Refusal, context: object) -> str:
    if isinstance(upload, Refusal):
        parts: list[object] = [str(upload)]
    else:
        files = upload.files
        parts = [upload.name, upload.notes]
        parts += [
            (name, hashlib.sha256(content).digest()) for name, content in sorted(files.items())
        ]
    return hashlib.sha256(ascii([context, parts]).encode()).hexdigest()[:32]
