"""What counts as the right answer: the type first, then the shape, then the values.

Both sides are decoded data, so neither has any behaviour of the student's.
"""

import math
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .kinds import BAD_PARTS, KINDS, Packed, Pair
from .tolerance import Tolerance
from .wire import as_float

Problem = Literal["type", "shape", "values"]
Numbers = NDArray[Any]

_NUMBER_TYPES = {bool, int, float, complex}
_CONTAINERS = (list, tuple, np.ndarray, Packed)
_INTEGER_SLACK = 0.01  # an integer beside floats may come with their rounding error, and no more


class Difference(NamedTuple):
    """The first part of a value that is wrong."""

    problem: Problem
    got: Any
    expected: Any
    where: str = ""  # such as "['age'][2]", or empty for the whole value
    cell: tuple[int, ...] = ()  # of the first wrong cell, if that part is an array of numbers


def problem_with(got: Any, expected: Any, tolerance: Tolerance) -> Problem | None:
    found = difference(got, expected, tolerance)
    return found.problem if found else None


def difference(got: Any, expected: Any, tolerance: Tolerance) -> Difference | None:
    """Return where `got` first differs from `expected`, or None if it is right."""
    if type(expected) is int and type(got) in _NUMBER_TYPES:  # the most common answer
        return None if got == expected else Difference("values", got, expected)
    if type(expected) is float is type(got):  # and the next, which needs no array either
        close = abs(got - expected) - tolerance.rtol * abs(expected) <= tolerance.atol
        same = got == expected or (math.isnan(got) and math.isnan(expected))
        return None if close or same else Difference("values", got, expected)
    if tolerance.exact_types and (
        isinstance(got, _CONTAINERS) or isinstance(expected, _CONTAINERS)
    ):
        if type(got) is not type(expected):
            return Difference("type", got, expected)
        if isinstance(expected, list | tuple):
            return _in_structure(got, expected, tolerance)
    if isinstance(expected, Packed):
        return _in_packed(got, expected, tolerance)
    wanted = as_numbers(expected)
    if wanted is None:
        return _in_structure(got, expected, tolerance)
    numbers = as_numbers(got, like=wanted)
    if numbers is None:
        return Difference("shape" if _holds_only_numbers(got) else "type", got, expected)
    if numbers.shape != wanted.shape or _is_nested_once_more(got, expected, wanted):
        return Difference("shape", got, expected)
    right = right_cells(numbers, expected, tolerance)
    if right.all():
        return None
    return Difference("values", got, expected, cell=tuple(np.argwhere(~right)[0].tolist()))


def _is_nested_once_more(got: Any, expected: Any, wanted: Numbers) -> bool:
    """A column passes for a vector, but where no array is involved [[1], [2]] isn't [1, 2]."""
    is_flat = isinstance(expected, list | tuple) and wanted.ndim == 1 and wanted.size > 0
    return is_flat and isinstance(got, list | tuple) and isinstance(got[0], list | tuple)


def right_cells(numbers: Numbers, expected: Any, tolerance: Tolerance) -> Any:
    """Mark the cells that are right. Integers must be exact, and only NaN matches NaN."""
    wanted = np.asarray(expected)
    inexact = wanted.dtype.kind in "fc"
    # NumPy would round a long integer to meet a float. Python compares them exactly.
    would_round = numbers.dtype.kind == "f" and not inexact
    right: Any = numbers == (wanted.astype(object) if would_round else wanted)
    if not inexact:
        return right
    with np.errstate(all="ignore"):  # an expected infinity makes NaN here, so it must be equal
        error = np.abs(numbers - wanted)
        right = right | (error - tolerance.rtol * np.abs(wanted) <= tolerance.atol)
        if isinstance(expected, list | tuple):
            integers = np.array(_integer_cells(expected), bool).reshape(wanted.shape)
            right &= ~integers | (error <= _INTEGER_SLACK)
    if not right.all():
        right = right | (np.isnan(numbers) & np.isnan(wanted))
    return right


def _integer_cells(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [type(item) is not float and _integer_cells(item) for item in value]
    if isinstance(value, np.ndarray):
        return np.full(value.shape, value.dtype.kind in "biu")
    return isinstance(value, int)


def as_numbers(value: Any, like: Numbers | None = None) -> Numbers | None:
    """Return the value as an array, if it is a regular one.

    `like` is the expected array. If that is a vector, a column counts as one. No array holds
    integers past 64 bits exactly, so they make one only to be compared with `like`.
    """
    if type(value) is np.ndarray:
        numbers = value
    elif isinstance(value, Packed) and like is not None:
        with suppress(*BAD_PARTS):
            cells = KINDS[value.kind].numbers(like.size, *value.parts)
            if not isinstance(cells, np.ndarray) or cells.dtype.kind in "biufc":
                return as_numbers(cells, like)
        return None
    elif not _holds_only_numbers(value):
        return None
    else:
        try:
            numbers = np.asarray(value)
            if like is None and numbers.dtype.kind in "fcO" and _holds_long_integers(value):
                return None
            if numbers.dtype.kind == "O":
                numbers = np.vectorize(as_float, otypes=[float])(numbers)
        except (ValueError, TypeError):  # its rows differ in length
            return None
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
    return isinstance(value, int | float | complex | np.ndarray | np.number | np.bool_)


def _holds_long_integers(value: Any) -> bool:
    """Return whether a float would round any integer in the value."""
    if isinstance(value, list | tuple):
        return any(map(_holds_long_integers, value))
    return isinstance(value, int) and value.bit_length() > 53


def _in_structure(got: Any, expected: Any, tolerance: Tolerance) -> Difference | None:
    if isinstance(got, np.ndarray):
        return difference(got.tolist(), expected, tolerance)
    if isinstance(got, Packed) and got.kind == "Series" and isinstance(expected, list | tuple):
        with suppress(*BAD_PARTS):  # as a Series of numbers does, one of text passes for a list
            return difference(list(got.parts[1]), expected, tolerance)
    items: Iterable[tuple[Any, Any]]
    if isinstance(expected, dict) and isinstance(got, dict):
        fits, items = got.keys() == expected.keys(), expected.items()
    elif isinstance(expected, list | tuple) and isinstance(got, list | tuple):
        fits, items = len(got) == len(expected), enumerate(expected)
    elif type(got) is not type(expected):
        return Difference("type", got, expected)
    else:
        is_right = got == expected or (type(got) is set and _are_close(got, expected, tolerance))
        return None if is_right else Difference("values", got, expected)
    if not fits:
        return Difference("shape", got, expected)
    for key, value in items:
        if found := difference(got[key], value, tolerance):
            comma = ", " * found.where[:1].isalpha()  # as in "[0], column 'age'"
            return found._replace(where=f"[{key!r}]{comma}{found.where}")
    return None


def _are_close(got: set[Any], expected: set[Any], tolerance: Tolerance) -> bool:
    """Pair up the items that aren't in both sets, as floats get the tolerance here too."""
    with suppress(TypeError):  # they have no order
        ours, theirs = sorted(expected - got), sorted(got - expected)
        if len(ours) == len(theirs):
            return not any(difference(*pair, tolerance) for pair in zip(theirs, ours, strict=True))
    return False


def _in_packed(got: Any, expected: Packed, tolerance: Tolerance) -> Difference | None:
    loose = tolerance._replace(exact_types=False)  # how the parts are held is our own choice
    try:
        for pair in KINDS[expected.kind].pairs(got, expected):
            if found := difference(pair.got, pair.expected, loose):
                return _named(found, pair)
    except BAD_PARTS:
        return Difference("type", got, expected)
    return None


def _named(found: Difference, pair: Pair) -> Difference:
    """Say where a difference is in the words of its kind, such as "column 'age', row 3"."""
    position = found.cell[0] if found.cell and not found.where else None
    if found.where[1:].partition("]")[0].isdigit():
        position = int(found.where[1:].partition("]")[0])
    if position is None or pair.label is None:
        return Difference(found.problem, pair.got, pair.expected, pair.name)
    where = ", ".join(filter(None, [pair.name, pair.label(position)]))
    got, expected = (np.asarray(side, object)[position] for side in pair[:2])
    return Difference(found.problem, got, expected, where)


def margin(got: Any, expected: Any, tolerance: Tolerance) -> float:
    """Return how many tolerances away the worst cell is. More than 1 means that it is wrong."""
    problem = problem_with(got, expected, tolerance._replace(exact_types=False))
    wanted = as_numbers(expected)
    if problem != "values" or wanted is None or wanted.dtype.kind != "f":
        return math.inf if problem else 0
    numbers = as_numbers(got, like=wanted)
    assert numbers is not None
    with np.errstate(all="ignore"):
        allowed = tolerance.atol + tolerance.rtol * np.abs(wanted)
        equal = (numbers == wanted) | (np.isnan(numbers) & np.isnan(wanted))
        distances = np.where(equal, 0, np.abs(numbers - wanted) / allowed)
    worst = float(np.nan_to_num(distances, nan=math.inf, posinf=math.inf).max())
    return worst if worst > 1 else math.inf  # then it is an integer that is wrong
