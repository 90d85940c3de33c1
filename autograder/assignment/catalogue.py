"""An assignment's mistakes, and what a function would return if it made them."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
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


class Explanation:
    """Some mistakes made together, each in one of its variants."""

    def __init__(self, formula: Callable[..., Any], slips: Slips) -> None:
        self.ids = tuple(slips)
        self.slips = slips
        self.name = f"The mistake formula {formula.__name__}"
        self._formula = formula
        self._predictions: dict[StoredCase, list[Any]] = {}

    def predict(self, case: StoredCase) -> list[Any]:
        """Return the answer; or two, if all between them are possible; or none, if it raises."""
        if case not in self._predictions:
            self._predictions[case] = [] if case.raises else self._evaluate(case)
        return self._predictions[case]

    def _evaluate(self, case: StoredCase) -> list[Any]:
        ends = [
            {
                name: way[end] if isinstance(way, Between) else way
                for name, way in self.slips.items()
            }
            for end in range(1 + any(isinstance(way, Between) for way in self.slips.values()))
        ]
        answers = []
        try:
            # These three are how a formula says that the student's code raises too.
            with blamed_on(self.name), suppress(ArithmeticError, LookupError, ValueError):
                with np.errstate(all="ignore"):
                    raw = [self._formula(slips, *case.args, **case.kwargs) for slips in ends]
                answers = [wire.as_data(answer) for answer in raw]
        except GraderFault as fault:
            raise GraderFault(with_call(str(fault), case)) from None
        return [answer if (array := as_numbers(answer)) is None else array for answer in answers]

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


class Formula(NamedTuple):
    compute: Callable[..., Any]
    mistakes: Sequence[Mistake]

    def explanations(self) -> Iterator[Explanation]:
        for size in range(MOST_MISTAKES + 2):
            for chosen in combinations(self.mistakes, size):
                if sum(not mistake.common for mistake in chosen) <= MOST_MISTAKES:
                    ids = [mistake.id for mistake in chosen]
                    for ways in product(*(mistake.spellings for mistake in chosen)):
                        yield Explanation(self.compute, dict(zip(ids, ways, strict=True)))


class Catalogue:
    """The mistakes of one function."""

    def __init__(self) -> None:
        self.formulas: list[Formula] = []

    @cached_property
    def hints(self) -> dict[str, str]:
        return {
            mistake.id: mistake.hint for formula in self.formulas for mistake in formula.mistakes
        }

    @cached_property
    def explanations(self) -> list[Explanation]:
        """The simplest first."""
        every = [explanation for formula in self.formulas for explanation in formula.explanations()]
        return sorted(every, key=lambda explanation: len(explanation.ids))

    def of_size(self, size: int) -> list[Explanation]:
        return [explanation for explanation in self.explanations if len(explanation.ids) == size]


def read_catalogues(marked: Iterable[tuple[Any, Any]]) -> dict[str, Catalogue]:
    """Return each function's catalogue, from the formulas that `@mistakes` has marked."""
    catalogues: dict[str, Catalogue] = {}
    for compute, (function, mistakes) in marked:
        catalogues.setdefault(function, Catalogue()).formulas.append(Formula(compute, mistakes))
    return catalogues
