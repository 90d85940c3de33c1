"""`autograder grade --batch CLASS`"""

import gc
from argparse import Namespace

from ..assignment.base import Coursework
from ..batch.run import grade_class
from ..errors import UserError


def main(assignment: Coursework, options: Namespace) -> int:
    if options.submission or options.metadata:
        raise UserError("--batch takes neither a SUBMISSION nor --metadata.")
    gc.freeze()
    gc.enable()
    rows, text = grade_class(assignment, options)
    print(text)
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    if len(scores) < len(rows):
        return 2
    return int(options.min_score is not None and any(s < options.min_score for s in scores))
