"""One call of the student's code, judged."""

from typing import NamedTuple

from ..assignment.store import StoredCase
from ..values.compare import Tolerance, problem_with
from ..values.wire import very_large
from ..worker.protocol import Outcome


class CaseResult(NamedTuple):
    case: StoredCase
    outcome: Outcome
    problem: str | None  # the outcome's kind, or the comparison's problem; None if it is right

    @property
    def has_right_shape(self) -> bool:
        return self.problem in (None, "values")


def observe(case: StoredCase, outcome: Outcome, tolerance: Tolerance, size: int = 0) -> CaseResult:
    """`size` is that of the outcome on the wire."""
    if outcome.kind != "returned":
        return CaseResult(case, outcome, outcome.kind)
    problem = problem_with(outcome.value, case.answer, tolerance)
    # Observations are kept until the end, so a bulky wrong answer mustn't be.
    if problem and size > 2**14 + 64 * getattr(case.answer, "size", 1):
        return CaseResult(case, outcome._replace(value=very_large(outcome.value)), "type")
    return CaseResult(case, outcome, problem)
