"""`autograder grade --batch CLASS`"""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterable
from typing import TypeVar

from ..assignment.folder import opened
from ..errors import UserError

_T = TypeVar("_T")


def main(options: Namespace) -> int:
    if options.submission or options.metadata:
        raise UserError("--batch takes neither a SUBMISSION nor --metadata.")
    with opened(options.assignment, options.batch, options.out) as assignment:
        assignment.environment.activate()  # so that these imports find the assignment's NumPy
        from ..batch.run import Batch, grade_class

        gc.freeze()
        gc.enable()
        batch = Batch(
            options.batch,
            options.out,
            confined=options.confined,
            jobs=options.jobs,
            scheduler=options.scheduler,
            due=options.due,
            extensions=options.extensions,
            new_data=options.new_data,
            student_view=options.student_view,
        )
        rows, text = grade_class(assignment, batch, _with_progress_bar)
    print(text)
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    if len(scores) < len(rows):
        return 2
    return int(options.min_score is not None and any(s < options.min_score for s in scores))


def _with_progress_bar(finished: Iterable[_T], total: int) -> Iterable[_T]:
    if not sys.stderr.isatty():
        return finished
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as a killed grader is replaced by a fork
    return tqdm(finished, total=total, unit=" submissions", leave=False)
