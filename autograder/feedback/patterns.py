"""Notices how a function's answers relate to the expected ones, with no catalogue.

Each pattern is a small function over all the public calls. It must hold for every one of them.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..assignment.judging import CaseResult
from ..result import Named
from ..values import wire
from ..values.compare import Numbers, as_numbers, problem_with
from ..values.show import as_code, as_text
from ..values.tolerance import Tolerance

KEEPS_STATE = Named(
    "keeps-state",
    "Its answer depends on the calls that came before. Look for a global variable, a default "
    "argument such as [] or {}, a value set in the class body, a file, or random numbers.",
)


class _Answers(NamedTuple):
    pairs: list[tuple[Any, Any]]  # what came back and what was expected
    arrays: list[
        tuple[Numbers, Numbers]
    ]  # the same, or empty unless all are arrays of real numbers
    tolerance: Tolerance

    def hold(self, change: Callable[[Any], Any], pairs: Sequence[tuple[Any, Any]]) -> bool:
        """Tell whether every answer is the expected one, changed in this way."""
        with np.errstate(all="ignore"):
            problems = (problem_with(got, change(wanted), self.tolerance) for got, wanted in pairs)
            return bool(pairs) and not any(problems)

    def cells(self) -> tuple[Numbers, Numbers] | None:
        """Return all the cells of both sides, if they line up and vary enough to tell anything."""
        if not self.arrays or any(got.shape != wanted.shape for got, wanted in self.arrays):
            return None
        got, wanted = (np.concatenate([pair[n].ravel() for pair in self.arrays]) for n in (0, 1))
        usable = np.isfinite(got).all() and np.isfinite(wanted).all() and len(np.unique(wanted)) > 2
        cells = got.astype(float), wanted.astype(float)
        # Where only an integer is slightly off, any change that does nothing would seem to hold.
        return cells if usable and problem_with(*cells, self.tolerance) else None


def notice(results: Sequence[CaseResult], tolerance: Tolerance) -> Named | None:
    """Return the first pattern that all the answers follow, if there is one."""
    if any(result.case.compare for result in results):  # nothing is known of "every" answer then
        return None
    results = [r for r in results if not r.case.raises or r.outcome.kind == "returned"]
    if len(results) < 2 or any(result.outcome.kind != "returned" for result in results):
        return None
    tolerance = tolerance._replace(exact_types=False)
    pairs = [(result.outcome.value, result.case.expected) for result in results]
    if not any(problem_with(*pair, tolerance) for pair in pairs):
        return None
    both = ((as_numbers(got), as_numbers(wanted)) for got, wanted in pairs)
    arrays = [
        (a, b) for a, b in both if _is_real(a) and _is_real(b) and a is not None and b is not None
    ]
    answers = _Answers(pairs, arrays if len(arrays) == len(pairs) else [], tolerance)
    return next((found for pattern in _PATTERNS for found in pattern(answers)), None)


def about_parameters(unread: Sequence[str], changed: Sequence[str]) -> Named | None:
    """Return what can be said of the parameters that a function never reads, or that it changes."""
    if unread:
        return Named("ignores-argument", f"It never uses its parameter {unread[0]}.")
    if changed:
        return Named("changes-input", f"It changes the value that it was given as {changed[0]}.")
    return None


def _is_real(numbers: Numbers | None) -> bool:
    return numbers is not None and numbers.dtype.kind in "biuf"


def _constant(answers: _Answers) -> Iterator[Named]:
    first = answers.pairs[0][0]
    if first is not None and not isinstance(first, wire.Opaque):
        got, wanted = ({as_code(pair[side]) for pair in answers.pairs} for side in (0, 1))
        if len(got) == 1 < len(wanted):
            yield Named("constant", f"Every result that we got was {as_text(first)}.")


def _transposed(answers: _Answers) -> Iterator[Named]:
    has_tables = any(wanted.ndim > 1 for _, wanted in answers.arrays)
    if has_tables and answers.hold(np.transpose, answers.arrays):
        yield Named("transposed", "Your values are right, but the rows and columns are swapped.")


def _reversed(answers: _Answers) -> Iterator[Named]:
    expected = [wanted for _, wanted in answers.pairs]
    is_sequence = all(isinstance(v, list | tuple) or getattr(v, "ndim", 0) for v in expected)
    if is_sequence and answers.hold(lambda wanted: wanted[::-1], answers.pairs):
        if all(len(wanted) == 2 for wanted in expected):
            yield Named("swapped", "Your two values are right, but they are swapped.")
        else:
            yield Named("reversed", "Your values are right, but they are in reverse order.")


def _reordered(answers: _Answers) -> Iterator[Named]:
    if all(isinstance(value, list | tuple) for pair in answers.pairs for value in pair) and all(
        sorted(map(as_code, got)) == sorted(map(as_code, wanted)) for got, wanted in answers.pairs
    ):
        yield Named("reordered", "You return the right items, but not in the right order.")


def _same_rows(answers: _Answers) -> Iterator[Named]:
    several = [(got, wanted) for got, wanted in answers.arrays if got.ndim and len(got) > 1]
    varied = [wanted for _, wanted in several if wanted.ndim and (wanted != wanted[:1]).any()]
    if len(varied) > 1 and all((got == got[:1]).all() for got, _ in several):
        parts = "rows of" if several[0][0].ndim > 1 else "values in"
        yield Named("same-rows", f"All the {parts} your answer are the same, on every input.")


def _scaled_or_shifted(answers: _Answers) -> Iterator[Named]:
    if cells := answers.cells():
        got, wanted = cells
        largest, smallest = np.abs(wanted).argmax(), np.abs(wanted).argmin()
        factor, shift = got[largest] / wanted[largest], got[smallest] - wanted[smallest]
        if factor and answers.hold(lambda values: values * factor, [cells]):
            text = as_text(factor, 6 if abs(factor - 1) > 1e-4 else 10).removesuffix(".0")
            yield Named("scaled", f"Each of your values is {text} times the expected one.")
        if answers.hold(lambda values: values + shift, [cells]):
            text = f"{as_text(abs(shift)).removesuffix('.0')} too {'high' if shift > 0 else 'low'}"
            yield Named("shifted", f"Each of your values is {text}.")


def _truncated(answers: _Answers) -> Iterator[Named]:
    cells = answers.cells()
    if cells and cells[0].any() and any(answers.hold(cut, [cells]) for cut in (np.trunc, np.floor)):
        yield Named(
            "truncated",
            "Your values have lost their fractions. Look for //, int() or an array of integers.",
        )


def _nearly_right(answers: _Answers) -> Iterator[Named]:
    cells = answers.cells()
    if cells and (cells[1] % 1).any():
        got, wanted = cells
        if np.allclose(got, wanted, 1e-3, 1e-3 * np.median(np.abs(wanted))):
            yield Named(
                "nearly-right",
                "Your values are close, but not close enough. Look for rounding, or for a small "
                "number that you add, such as a guard against 0.",
            )


_PATTERNS = (
    _constant,
    _transposed,
    _reversed,
    _reordered,
    _same_rows,
    _scaled_or_shifted,
    _truncated,
    _nearly_right,
)
