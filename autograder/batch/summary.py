"""What the class's report needs to know of one submission. It is stored as JSON."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..grading.result import Result
from ..text import shortened


class Summary(NamedTuple):
    score: float | None = None  # None after a fault of the grader's
    points: Mapping[str, float] = {}
    failing: Sequence[str] = ()
    mistakes: Sequence[Sequence[str]] = ()  # function, id, hint
    unexplained: Sequence[Sequence[str]] = ()  # function, signature, call, due, what came of it
    flags: Sequence[str] = ()
    fault: str = ""


def summary_of(result: Result) -> Summary:
    mistakes, unexplained, flags = [], [], list(result.flags)
    for function in result.to_fix:
        if any(check.stopped for check in function.checks):
            flags.append(f"{function.name} crashed or passed a limit.")
        elif (finding := function.diagnosis) is None or finding.message or finding.after:
            continue
        elif finding.mistakes:
            mistakes += [(function.name, *mistake) for mistake in finding.mistakes]
        elif example := finding.example:
            texts = example.call, example.expected, example.got or example.problem
            unexplained.append(
                (function.name, finding.signature, *(shortened(t, 300) for t in texts))
            )
        else:
            flags.append(f"{function.name} fails, but on no input that the student can be shown.")
    if result.filename and result.score == 0:
        flags.append("It earned nothing.")
    points = {function.name: function.score for function in result.functions}
    failing = [function.name for function in result.to_fix]
    return Summary(result.score, points, failing, mistakes, unexplained, flags)
