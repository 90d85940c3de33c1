"""What counts as the right answer: the type first, then the shape, then the values."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .wire import as_float

Tolerance = tuple[float, float]  # rtol, atol
Problem = Literal["type", "shape", "values"]
Numbers = NDArray[Any]

_NUMBER_TYPES = {bool, int, float}


def problem_with(got: Any, expected: Any, tolerance: Tolerance) -> Problem | None:
    """Both are values off the wire, so neither has any behaviour of the student's."""
    if type(expected) is int and type(got) in _NUMBER_TYPES:  # the commonest answer needs no array
        return None if got == expected else "values"
    due = as_numbers(expected)
    if due is None:
        return _problem_with_structure(got, expected, tolerance)
    numbers = as_numbers(got, like=due)
    if numbers is None:
        return "shape" if _holds_only_numbers(got) else "type"
    if numbers.shape != due.shape:
        return "shape"
    return None if right_cells(numbers, due, tolerance).all() else "values"


def right_cells(numbers: Numbers, due: Numbers, tolerance: Tolerance) -> NDArray[np.bool_]:
    """Labels and counts must be exact. NaN is never right."""
    # NumPy would round a long integer to meet a float. Python compares them exactly.
    would_round = numbers.dtype.kind == "f" and due.dtype.kind != "f"
    right: NDArray[np.bool_] = numbers == (due.astype(object) if would_round else due)
    if due.dtype.kind == "f":
        rtol, atol = tolerance
        with np.errstate(all="ignore"):  # an infinity that is due makes NaN here, so must be equal
            right |= np.abs(numbers - due) - rtol * np.abs(due) <= atol
    return right


def as_numbers(value: Any, like: Numbers | None = None) -> Numbers | None:
    """The value as an array, if it is a regular one. A column counts as a vector, if one is due.

    No array holds integers past 64 bits exactly, so they make one only to be compared with `like`.
    """
    if type(value) is np.ndarray:
        numbers = value
    elif not _holds_only_numbers(value):
        return None
    else:
        try:
            numbers = np.asarray(value)
        except ValueError:  # ragged
            return None
        if like is None and numbers.dtype.kind in "fO" and _holds_long_integers(value):
            return None
        if numbers.dtype.kind == "O":
            numbers = np.vectorize(as_float, otypes=[float])(numbers)
    if like is not None and like.ndim == 1 and numbers.ndim == 2:
        is_row_matrix = isinstance(value, np.matrix) and numbers.shape[0] == 1
        if numbers.shape[1] == 1 or is_row_matrix:
            return numbers.ravel()
    return numbers


def _holds_only_numbers(value: Any, depth: int = 8) -> bool:
    if isinstance(value, list | tuple):
        return set(map(type, value)) <= _NUMBER_TYPES or (
            depth > 0 and all(_holds_only_numbers(item, depth - 1) for item in value)
        )
    return isinstance(value, int | float | np.ndarray | np.number | np.bool_)


def _holds_long_integers(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_holds_long_integers, value))
    return isinstance(value, int) and value.bit_length() >= 64


def _problem_with_structure(got: Any, expected: Any, tolerance: Tolerance) -> Problem | None:
    if isinstance(got, np.ndarray):
        return problem_with(got.tolist(), expected, tolerance)
    if isinstance(expected, dict) and isinstance(got, dict):
        if got.keys() != expected.keys():
            return "shape"
        pairs = [(got[key], value) for key, value in expected.items()]
    elif isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        if len(got) != len(expected):
            return "shape"
        pairs = list(zip(got, expected, strict=True))
    elif type(got) is not type(expected):
        return "type"
    else:
        return None if got == expected else "values"
    return next(filter(None, (problem_with(*pair, tolerance) for pair in pairs)), None)


def margin(got: Any, expected: Any, tolerance: Tolerance) -> float:
    """How many tolerances away the worst cell is: a value is wrong if that is more than 1."""
    problem = problem_with(got, expected, tolerance)
    due = as_numbers(expected)
    if problem != "values" or due is None or due.dtype.kind != "f":
        return math.inf if problem else 0
    numbers = as_numbers(got, like=due)
    assert numbers is not None
    rtol, atol = tolerance
    with np.errstate(all="ignore"):
        distances = np.where(numbers == due, 0, np.abs(numbers - due) / (atol + rtol * np.abs(due)))
    return float(np.nan_to_num(distances, nan=math.inf, posinf=math.inf).max())
