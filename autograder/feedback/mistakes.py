"""Names a function's mistakes from the catalogue, by what the function returns.

A name has to explain every call, and some call has to show it. Saying nothing is better than
giving a wrong name.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..assignment.catalogue import Catalogue, Explanation
from ..assignment.judging import CaseResult
from ..assignment.store import StoredCase
from ..result import Named
from ..values.compare import Numbers, as_numbers, problem_with
from ..values.tolerance import Tolerance

ROUNDED = Named(
    "rounded",
    "Your values are rounded. Return them at full precision, and round only when you print.",
)
_MOST_PLACES = 8  # any more, and rounding is lost in the tolerance


class Match(NamedTuple):
    mistakes: tuple[Named, ...] = ()
    examples: tuple[CaseResult, ...] = ()  # the first calls that, between them, show all of those


def name_mistakes(
    results: Sequence[CaseResult], catalogue: Catalogue, tolerance: Tolerance
) -> Match:
    """Return the fewest mistakes that explain the results, which come smallest first."""
    tolerance = tolerance._replace(exact_types=False)
    if any(result.problem for result in results if result.case.raises):
        return Match()
    calls = [_Call(result, tolerance) for result in results if not result.case.raises]
    kinds = {call.result.outcome.kind for call in calls}
    wrong = [call for call in calls if call.result.problem]
    if "returned" not in kinds or kinds - {"returned", "raised"} or not wrong:
        return Match()
    ordered = sorted(calls, key=lambda call: not call.result.problem)  # these rule out the most
    places = _places(calls)

    def best(level: Sequence[Explanation], slack: float) -> Match | None:
        for explanation in _fitting(level, ordered, slack):
            shown = [
                _showing(name, explanation, catalogue, calls, slack) for name in explanation.ids
            ]
            if all(shown):
                names = tuple(Named(name, catalogue.hints[name]) for name in explanation.ids)
                together = [call for call in wrong if all(call in own for own in shown)]
                examples = together[:1] or list(dict.fromkeys(own[0] for own in shown))
                return Match(names, tuple(call.result for call in examples))
        return None

    simpler: Sequence[Explanation] = [_NO_MISTAKE]
    for size in range(1, 5):
        level = catalogue.of_size(size)
        if match := best(level, 0):
            return match
        # Whole numbers are within half of too much to be the rounding of a mistake.
        could_be_rounded = places is not None and (places > 0 or size == 1)
        if could_be_rounded and (match := best(simpler, 0.5 * 10 ** -(places or 0))):
            return match._replace(mistakes=(*match.mistakes, ROUNDED))
        simpler = level
    return Match()


def _right_answer(case: StoredCase) -> list[Any]:
    numbers = as_numbers(case.expected)
    return [case.expected if numbers is None else numbers]


_NO_MISTAKE = Explanation((), _right_answer)


class _Call:
    def __init__(self, result: CaseResult, tolerance: Tolerance) -> None:
        self.result = result
        self.raised = result.outcome.kind == "raised"
        self.tolerance = tolerance
        expected = as_numbers(result.case.expected)
        self.expects_floats = expected is not None and expected.dtype.kind == "f"
        self.numbers = None if self.raised else as_numbers(result.outcome.value, like=expected)

    def loose_cells(self, explanation: Explanation, slack: float) -> int | None:
        """Return None if the prediction doesn't fit, or else how many cells fit only loosely."""
        predicted = explanation.predict(self.result.case)
        if not predicted:
            return 0 if self.raised else None
        if not isinstance(predicted[0], np.ndarray):
            value = self.result.outcome.value
            return None if self.raised or problem_with(value, predicted[0], self.tolerance) else 0
        got, low, high = self.numbers, predicted[0], predicted[0]
        if not self.raised and (got is None or got.shape != low.shape):
            return None
        if len(predicted) > 1:
            low, high = np.minimum(*predicted), np.maximum(*predicted)
        defined = np.isfinite(low) & np.isfinite(high)
        if got is None:  # where NumPy gives NaN or infinity, plain Python raises
            return None if defined.all() else 0
        with np.errstate(all="ignore"):
            room = self.tolerance.atol + self.tolerance.rtol * np.abs(high) + slack
            if not (((low - room <= got) & (got <= high + room)) | ~defined).all():
                return None
        # Where the answer is undefined, code that doesn't give NaN falls back on some constant.
        fallbacks = got[~defined & np.isfinite(got)]
        if (fallbacks != fallbacks[:1]).any():
            return None
        return len(fallbacks) + int(np.count_nonzero(defined & ((got == 0) != (low == 0))))

    def is_defined(self, explanation: Explanation) -> bool:
        """Return whether the formula gives a value here, for at least some cells."""
        return any(
            not isinstance(value, np.ndarray) or bool(np.isfinite(value).any())
            for value in explanation.predict(self.result.case)
        )


def _fitting(level: Sequence[Explanation], calls: list[_Call], slack: float) -> list[Explanation]:
    """Return the explanations that fit every call, the closest first."""
    fits = []
    for explanation in level:
        total = 0
        for call in calls:
            if (loose := call.loose_cells(explanation, slack)) is None:
                break
            total += loose
        else:
            fits.append((total, explanation))
    return [explanation for _, explanation in sorted(fits, key=lambda fit: fit[0])]


def _showing(
    name: str, explanation: Explanation, catalogue: Catalogue, calls: list[_Call], slack: float
) -> list[_Call]:
    """Return the wrong calls that the explanation's other mistakes can't account for alone."""
    others = tuple(other for other in explanation.ids if other != name)
    rivals = [e for e in catalogue.explanations if e.ids == others] if others else [_NO_MISTAKE]
    shown = [
        call
        for call in calls
        if call.result.problem and all(call.loose_cells(rival, slack) is None for rival in rivals)
    ]
    # An undefined answer fits almost anything. It is evidence only for a mistake, such as
    # underflow, that leaves most answers defined.
    defined = [call for call in calls if call.is_defined(explanation)]
    if 2 * len(defined) < len(calls):
        return [call for call in shown if call in defined]
    return shown


def _places(calls: list[_Call]) -> int | None:
    """Return the number of decimal places that every value is rounded to, if they all are."""
    arrays = [c.numbers.real.ravel() for c in calls if c.expects_floats and c.numbers is not None]
    if not arrays:
        return None
    values: Numbers = np.concatenate(arrays).astype(float)
    values = values[np.abs(values) < 1e15]
    if len(np.unique(values)) < 2:  # a constant is not the rounding of anything
        return None
    for places in range(_MOST_PLACES + 1):
        if (np.abs(values.round(places) - values) <= 1e-15 * np.abs(values)).all():
            return places
    return None
