"""Grades uploads, one after another, with an assignment's graders collected once."""

import time
from copy import copy
from dataclasses import replace
from functools import cache
from pathlib import Path

from ..assignment.catalogue import read_catalogues
from ..assignment.folder import Assignment
from ..assignment.store import Store
from ..authoring import top_level_names
from ..sandbox.launcher import ForkServer
from ..sandbox.limits import MEGABYTE
from ..sandbox.runner import Submission
from ..sandbox.self_check import check_confinement
from ..submission.upload import Refusal, Upload, UploadPath, read_upload
from ..text import one_line, printable, shortened
from .examination import Examination, Hall
from .oracle import ReferenceRunner
from .plugin import Graders
from .result import Result, functions_of

_MAX_NOTES = 20


class Grader:
    def __init__(
        self, assignment: Assignment, store: Store, server: ForkServer, *secrets: Path
    ) -> None:
        """`secrets` are further paths that the sandbox has to keep from submissions."""
        self.assignment = assignment
        self.store = store
        self.server = server
        self.graders = Graders(assignment)
        self._oracle = ReferenceRunner(assignment, confined=server.confined)
        catalogues = cache(lambda: read_catalogues(assignment))
        self._hall = Hall(
            assignment.settings, store, self.graders, server, self._oracle, catalogues
        )
        self.checks = tuple(grader.check for grader in self.graders.all)
        self.functions = functions_of(self.checks)
        if server.confined:
            check_confinement(server, [assignment.solution, assignment.hidden / "store", *secrets])

    def read(self, place: UploadPath) -> Upload | Refusal:
        return read_for(self.assignment, self.functions, place)

    def grade(self, upload: Upload | Refusal, *, for_staff: bool = False) -> Result:
        """A result `for_staff` shows hidden cases, and must never reach a student."""
        settings = self.assignment.settings
        if isinstance(upload, Refusal):
            unmarked = tuple(check._replace(verdict="Nothing was graded.") for check in self.checks)
            note, flag = printable(str(upload)), "There was nothing to grade."
            return Result(settings.title, "", self.store.fingerprint, unmarked, (note,), (flag,))

        deadline = time.monotonic() + settings.limits.total_seconds
        filename, names = self.assignment.filename, top_level_names(self.functions)
        submission = Submission(
            filename, upload.files[filename], upload.files, settings.salvage, deadline, names
        )
        checks, entries = Examination(self._hall, submission, for_staff).conduct()
        notes = [*upload.notes, *(submission.notes or ())]
        if len(notes) > _MAX_NOTES:
            notes[_MAX_NOTES:] = ["More lines were skipped than can be listed here."]
        flags = {
            "It could not be loaded.": submission.unloadable,
            "It used up the time for the whole run.": time.monotonic() > deadline,
        }
        return Result(
            title=settings.title,
            filename=shortened(one_line(upload.name), 200),
            fingerprint=self.store.fingerprint,
            checks=tuple(checks),
            notes=tuple(map(one_line, notes)),
            flags=tuple(flag for flag, raised in flags.items() if raised),
            leaderboard=tuple(entries) if settings.leaderboard else (),
        )

    def grade_source(self, source: bytes) -> Result:
        """Grade a file of the instructor's own, with the reference's modules beside it."""
        files = self.assignment.solution_files()
        return self.grade(
            Upload(self.assignment.filename, files | {self.assignment.filename: source}, ())
        )

    def with_store(self, store: Store) -> "Grader":
        """The same graders and sandbox, on other data."""
        other = copy(self)
        other.store, other._hall = store, replace(self._hall, store=store, habits={})
        return other

    def close(self) -> None:
        self._oracle.close()
        self.graders.close()


def read_for(assignment: Assignment, functions: list[str], place: UploadPath) -> Upload | Refusal:
    limits = assignment.settings.limits
    most = limits.upload_mb * MEGABYTE
    names = top_level_names(functions)
    try:
        return read_upload(
            place, {assignment.filename: names}, max_bytes=most, max_files=limits.upload_files
        )
    except Refusal as refusal:
        return refusal
