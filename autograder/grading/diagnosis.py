"""Names a function's mistakes by what it returns. A name has to explain every call."""

import hashlib
from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any, Protocol

import numpy as np

from ..assignment.store import StoredCase
from ..values.compare import Numbers, Tolerance, as_numbers, problem_with
from .observation import CaseResult
from .result import Named

ROUNDED = Named(
    "rounded",
    "Your values are rounded. Return them at full precision, and round only when you print.",
)
_MOST_PLACES = 8  # any more, and rounding is lost in the tolerance


class Explanation(Protocol):
    ids: tuple[str, ...]

    def predict(self, case: StoredCase) -> list[Any]: ...


def diagnose(
    observations: Sequence[CaseResult],
    explanations: Sequence[Explanation],
    hints: Mapping[str, str],
    tolerance: Tolerance,
) -> tuple[Named, ...]:
    """The simplest of the explanations, which come in order of size, that fits. Or nothing."""
    kinds = {seen.outcome.kind for seen in observations}
    if "returned" not in kinds or kinds - {"returned", "raised"}:
        return ()
    if not any(seen.problem for seen in observations):
        return ()
    # A wrong answer rules out the most, so those are tried first.
    calls = [_Call(seen, tolerance) for seen in sorted(observations, key=lambda o: not o.problem)]
    places = _places(calls)
    simpler: list[Explanation] = []
    for size, group in groupby(explanations, key=lambda explanation: len(explanation.ids)):
        level = list(group)
        if size and (best := _best(level, calls, 0)):
            return tuple(Named(name, hints[name]) for name in best.ids)
        # Whole numbers are within half of too much to be the rounding of a mistake.
        could_be_rounded = places is not None and (places > 0 or size <= 1)
        if could_be_rounded and (best := _best(simpler, calls, 0.5 * 10 ** -(places or 0))):
            return (*(Named(name, hints[name]) for name in best.ids), ROUNDED)
        simpler = level
    return ()


class _Call:
    def __init__(self, seen: CaseResult, tolerance: Tolerance) -> None:
        self.case = seen.case
        self.value = seen.outcome.value
        self.raised = seen.outcome.kind == "raised"
        self.tolerance = tolerance
        due = as_numbers(seen.case.answer)
        self.floats_due = due is not None and due.dtype.kind == "f"
        self.numbers = None if self.raised else as_numbers(self.value, like=due)

    def strain(self, predicted: list[Any], slack: float) -> int | None:
        """None if the prediction doesn't fit; else the number of cells that fit only loosely."""
        if not predicted:
            return 0 if self.raised else None
        if not isinstance(predicted[0], np.ndarray):
            return (
                None if self.raised or problem_with(self.value, predicted[0], self.tolerance) else 0
            )
        low = high = predicted[0]
        if len(predicted) > 1:
            low, high = np.minimum(*predicted), np.maximum(*predicted)
        defined = np.isfinite(low) & np.isfinite(high)
        if self.raised:  # where NumPy gives NaN or infinity, plain Python raises
            return None if defined.all() else 0
        got = self.numbers
        if got is None or got.shape != low.shape:
            return None
        rtol, atol = self.tolerance
        with np.errstate(all="ignore"):
            room = atol + rtol * np.abs(high) + slack
            if not (((low - room <= got) & (got <= high + room)) | ~defined).all():
                return None
        # Where the answer is undefined, code that doesn't give NaN falls back on some constant.
        fallbacks = got[~defined & np.isfinite(got)]
        if (fallbacks != fallbacks[:1]).any():
            return None
        return len(fallbacks) + int(np.count_nonzero(defined & ((got == 0) != (low == 0))))


def _best(level: list[Explanation], calls: list[_Call], slack: float) -> Explanation | None:
    best, least = None, np.inf
    for explanation in level:
        total = 0
        for call in calls:
            strain = call.strain(explanation.predict(call.case), slack)
            if strain is None:
                break
            total += strain
        else:
            if total == 0:
                return explanation
            if total < least:
                best, least = explanation, total
    return best


def _places(calls: list[_Call]) -> int | None:
    """The number of decimal places that every value is rounded to, if they are."""
    arrays = [
        call.numbers.ravel() for call in calls if call.floats_due and call.numbers is not None
    ]
    if not arrays:
        return None
    values: Numbers = np.concatenate(arrays).astype(float)
    values = values[np.abs(values) < 1e15]
    for places in range(_MOST_PLACES + 1):
        if (np.abs(values.round(places) - values) <= 1e-15 * np.abs(values)).all():
            return places
    return None


def signature(observations: Sequence[CaseResult]) -> str:
    """Equal for functions that give the same answers, whatever their style."""
    total = hashlib.sha256()
    for _, outcome, problem in observations:
        numbers = as_numbers(outcome.value)
        if problem and numbers is not None:
            account = f"{numbers.shape}{[f'{value + 0.0:.5g}' for value in numbers.flat[:50]]}"
        else:
            account = f"{problem}{outcome.error}"
        total.update(account.encode(errors="replace"))
    return total.hexdigest()[:12]
