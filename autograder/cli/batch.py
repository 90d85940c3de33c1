"""`autograder grade --batch CLASS`"""

import gc
import sys
from argparse import Namespace
from collections.abc import Iterable

from ..assignment.folder import opened
from ..batch.run import Batch, Finished, grade_class
from ..errors import UserError
from ..platforms.deadlines import read_deadline


def main(options: Namespace) -> int:
    if options.submission or options.metadata:
        raise UserError("--batch takes neither a SUBMISSION nor --metadata.")
    try:
        due = None if options.due is None else read_deadline(options.due)
    except ValueError as error:
        raise UserError(f"--due: {error}.") from None
    batch = Batch(
        options.batch,
        options.out,
        confined=options.confined,
        jobs=options.jobs,
        scheduler=options.scheduler,
        due=due,
        extensions=options.extensions,
        new_data=options.new_data,
    )
    gc.freeze()
    gc.enable()
    with opened(options.assignment) as assignment:
        rows, text = grade_class(assignment, batch, _with_progress_bar)
    print(text)
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    if len(scores) < len(rows):
        return 2
    return int(options.min_score is not None and any(s < options.min_score for s in scores))


def _with_progress_bar(finished: Iterable[Finished], total: int) -> Iterable[Finished]:
    if not sys.stderr.isatty():
        return finished
    from tqdm import tqdm

    tqdm.monitor_interval = 0  # no thread, as a killed grader is replaced by a fork
    return tqdm(finished, total=total, unit=" submissions", leave=False)
