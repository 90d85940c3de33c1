"""The grading function of a batch: the same in a local process and on a cluster."""

import traceback
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..assignment.folder import Assignment
from ..errors import GraderFault
from ..feedback.render import Renderer
from ..grading.grader import Grader
from ..grading.startup import open_grader
from ..platforms.gradescope import results
from ..platforms.outputs import results_of
from ..submission.upload import Refusal, Upload
from ..text import printable
from .summary import Summary, summary_of

# Imported once for the class, in place of once for each worker that uses them.
_POPULAR = ("fractions", "numpy.ma", "numpy.typing", "string")


class Marked(NamedTuple):
    results: str
    page: str | None
    summary: Summary


class Marker:
    def __init__(self, assignment: Assignment, *secrets: Path, confined: bool) -> None:
        self._start = partial(
            open_grader, assignment, *secrets, confined=confined, preload=_POPULAR
        )
        self._renderer = Renderer(assignment)
        self._stack = ExitStack()
        self._grader: Grader | None = None

    def mark(self, upload: Upload | Refusal) -> Marked:
        """Raises only if grading can't start at all, which no submission could survive."""
        if self._grader is None:
            self._grader = self._stack.enter_context(self._start())
        try:
            result = self._grader.grade(upload)
            text = results.as_text(results_of(result, self._renderer))
            return Marked(text, self._renderer.page(result), summary_of(result))
        except Exception as error:
            self.close()  # the next submission gets a new start
            known = isinstance(error, GraderFault | OSError)
            return fault(str(error) if known else traceback.format_exc())

    def close(self) -> None:
        self._grader = None
        self._stack.close()


def fault(cause: str) -> Marked:
    document = results.fault_document()
    del document["score"]  # only Gradescope insists on one
    return Marked(results.as_text(document), None, Summary(fault=printable(cause)))
