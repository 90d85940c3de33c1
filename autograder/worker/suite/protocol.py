"""What the grader and a suite's worker tell each other."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

SOURCE, SUBMISSION = "source", "submission"  # in the working folder, as in Gradescope's


class Plan(NamedTuple):
    tests: Sequence[str]  # the files, in order
    path: Sequence[str]  # the folders to import from, besides the suite's own
    wanted: Mapping[str, Sequence[str]]  # the files to hand in, and the names taken from each
    private: Sequence[str]  # the files that a student's code has no reason to open
    relocate: Sequence[str]  # those that name a path in /autograder
    reads_upload: bool  # whether it needs a copy of the upload in its own folder
    salvage: bool
    is_listing: bool = False  # whether no student's code is there, and no test will be run
    placeholders: Sequence[str] = ()  # the files to hand in that are to be made up


class Test(NamedTuple):
    """A test as it was collected, with no student's code at hand."""

    key: str
    name: str  # as its own runner gives it
    label: str  # shorter
    group: str  # its class, or else its file
    weight: float | None
    sets_score: bool
    number: str
    tags: Sequence[str]
    visibility: str
    error_text: str
    column: str  # of the leaderboard, if that is what it is for
    order: str


class Report(NamedTuple):
    """What came of a test, by the account of a worker that ran the student's code."""

    error: str = ""  # the name of the exception
    message: str = ""
    frames: Sequence[Any] = ()
    skipped: str | None = None  # why
    printed: str = ""
    score: float | None = None
    value: float | str | None = None  # for the leaderboard
    notes: Sequence[str] = ()  # on the lines that were skipped as it imported the student's files
    opened: Sequence[str] = ()  # the private files that the student's code has opened
    patched: Sequence[str] = ()  # the parts of the test framework that have been replaced
    started: bool = False  # whether it started a program
    lasting: Sequence[int] = ()  # the programs that fixtures started, for several tests


def report_from(reply: Any) -> Report | None:
    """Check a report, trusting none of it."""
    match reply:
        case [
            str(), str(), list(), str() | None, str(), float() | None, float() | str() | None,
            list(notes), list(opened), list(patched), bool(), list(lasting),
        ]:  # fmt: skip
            texts = all(isinstance(text, str) for text in [*notes, *opened, *patched])
            if texts and all(isinstance(pid, int) for pid in lasting):
                return Report(*reply)
    return None
