"""An assignment's mistakes, and what a function would return if it made them."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache, partial
from itertools import combinations, product
from typing import Any, NamedTuple

import numpy as np

from ..authoring import Between, Mistake, Slips
from ..errors import GraderFault, blamed_on
from ..values import wire
from ..values.compare import as_numbers, margin
from ..values.tolerance import Tolerance
from .judging import verdict
from .store import StoredCase, with_call

MOST_MISTAKES = 2  # in one explanation, apart from those marked as common

Formula = Callable[..., Any]


class Explanation(NamedTuple):
    """Some mistakes made together, each in one of its variants."""

    ids: tuple[str, ...]
    # Gives the answer; or two, if all between them are possible; or none, if it raises.
    predict: Callable[[StoredCase], list[Any]]
    name: str = ""  # of its formula, for messages

    def margin(self, cases: Sequence[StoredCase], tolerance: Tolerance) -> float:
        """Return how many tolerances away the cases put it, in its mildest form."""
        worst = 0.0
        for case in cases:
            answers = [_at_best(got, case.expected) for got in self.predict(case)]
            if case.compare:
                margins = [math.inf if verdict(case, got, tolerance)[0] else 0 for got in answers]
            else:
                margins = [margin(got, case.expected, tolerance) for got in answers]
            worst = max(worst, min(margins, default=0 if case.raises else math.inf))
        return worst


class Catalogue(NamedTuple):
    """The mistakes of one function."""

    hints: Mapping[str, str] = {}
    explanations: Sequence[Explanation] = ()  # the simplest first

    def of_size(self, size: int) -> list[Explanation]:
        return [explanation for explanation in self.explanations if len(explanation.ids) == size]


def catalogue_of(formulas: Sequence[tuple[Formula, Sequence[Mistake]]]) -> Catalogue:
    """Return a function's catalogue, from the formulas that `@mistakes` has marked."""
    hints = {mistake.id: mistake.hint for _, mistakes in formulas for mistake in mistakes}
    every = [explanation for pair in formulas for explanation in _explanations(*pair)]
    return Catalogue(hints, sorted(every, key=lambda explanation: len(explanation.ids)))


def _explanations(formula: Formula, mistakes: Sequence[Mistake]) -> Iterator[Explanation]:
    name = f"The mistake formula {formula.__name__}"
    for size in range(MOST_MISTAKES + 2):
        for chosen in combinations(mistakes, size):
            if sum(not mistake.common for mistake in chosen) <= MOST_MISTAKES:
                for ways in product(*(mistake.spellings for mistake in chosen)):
                    slips = {mistake.id: way for mistake, way in zip(chosen, ways, strict=True)}
                    predict = cache(partial(_predict, name, formula, slips))
                    yield Explanation(tuple(slips), predict, name)


def _predict(name: str, formula: Formula, slips: Slips, case: StoredCase) -> list[Any]:
    if case.raises:
        return []
    ends = [
        {key: way[end] if isinstance(way, Between) else way for key, way in slips.items()}
        for end in range(1 + any(isinstance(way, Between) for way in slips.values()))
    ]
    answers = []
    try:
        # These three are how a formula says that the student's code raises too.
        with blamed_on(name), suppress(ArithmeticError, LookupError, ValueError):
            with np.errstate(all="ignore"):
                raw = [formula(end, *case.args, **case.kwargs) for end in ends]
            answers = [wire.as_data(answer) for answer in raw]
    except GraderFault as fault:
        raise GraderFault(with_call(str(fault), case)) from None
    return [answer if (array := as_numbers(answer)) is None else array for answer in answers]


def _at_best(got: Any, answer: Any) -> Any:
    """Return `got` with the right label wherever it is undefined, as luck could break a tie."""
    expected = as_numbers(answer)
    if (
        expected is None
        or expected.dtype.kind == "f"
        or getattr(got, "shape", None) != expected.shape
    ):
        return got
    undefined = np.isnan(got)
    return np.where(undefined, expected[undefined][0], got) if undefined.any() else got
