"""Builds the main message about a failing function."""

from collections.abc import Mapping, Sequence

from ..text import printable
from ..values.compare import Tolerance
from .diagnosis import Explanation, diagnose, signature
from .observation import CaseResult
from .result import Diagnosis
from .wording import example_of, is_unwritten


def finding_from(
    public: Sequence[CaseResult],
    hidden: Sequence[CaseResult],
    explanations: Sequence[Explanation],
    hints: Mapping[str, str],
    tolerance: Tolerance,
) -> Diagnosis:
    """The example is the first of `public` that failed. `hidden` can only bear on the names."""
    failed = next((seen for seen in public if seen.problem), None)
    if failed is None:
        return Diagnosis(diagnose([*public, *hidden], explanations, hints, tolerance))
    if failed.problem == "missing":
        return Diagnosis(message=printable(failed.outcome.message))
    if all(is_unwritten(seen.outcome) for seen in public):
        return Diagnosis(message="It is not written yet: it still raises NotImplementedError.")
    return Diagnosis(
        mistakes=diagnose([*public, *hidden], explanations, hints, tolerance),
        example=example_of(failed, tolerance),
        signature=signature(public),
    )
