"""`autograder grade --batch CLASS`"""

import gc
from argparse import Namespace

from ..assignment.folder import opened
from ..errors import UserError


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
        rows, text = grade_class(assignment, batch)
    print(text)
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    if len(scores) < len(rows):
        return 2
    return int(options.min_score is not None and any(s < options.min_score for s in scores))
