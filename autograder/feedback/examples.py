"""Turns a failed call into an Example: the call, what was expected, and what went wrong."""

import hashlib
import json
import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

import numpy as np

from ..assignment.judging import CaseResult
from ..assignment.store import call_as_code
from ..result import Cell, Example
from ..text import one_line, printable, shortened
from ..values.compare import Difference, Numbers, as_numbers, difference, right_cells
from ..values.kinds import Packed
from ..values.show import as_grid, as_json, as_text
from ..values.tolerance import Tolerance
from ..values.wire import Opaque
from ..worker.program import TOO_EARLY
from ..worker.protocol import Frame, Outcome
from .advice import advice_for

MAX_CALL = 3000  # characters
_MAX_DATA = 20_000

_Arrays = tuple[Numbers, Numbers]  # what came back and what was expected, in the same shape


def example_of(result: CaseResult, tolerance: Tolerance, *, digits: int = 4) -> Example:
    case, outcome, problem, remark = result
    example = call_example(shortened(call_as_code(case), MAX_CALL), outcome)
    sentence, advice = example.problem, example.advice
    table: tuple[tuple[Cell, ...], ...] = ()
    if case.raises and TOO_EARLY in outcome.errors:
        sentence += f" That was before the last call. Only the last one should raise {case.raises}."
    elif outcome.kind != "returned":
        sentence += f" It should raise {case.raises}." * bool(case.raises)
    elif case.raises:
        sentence = f"It should raise {case.raises}, but it raised nothing."
    elif problem == "refused" and outcome.value is not None:
        sentence = f"The check doesn't accept your answer{': ' * bool(remark)}{remark.rstrip('.')}."
    elif problem and (found := difference(outcome.value, case.expected, tolerance)):
        if arrays := _arrays(found):
            digits = max(digits, _digits_that_differ(arrays, found.cell))
            table = () if found.where else _table(found, arrays, tolerance, digits)
        sentence, advice = _describe(found, arrays, tolerance, digits, outcome)
    is_program = case.steps[0].name.endswith(".py")

    def text(value: Any) -> str:
        is_output = is_program and isinstance(value, str)
        return (
            shortened(printable(value or "(nothing)"), 1500)
            if is_output
            else as_grid(value, digits) or as_text(value, digits)
        )

    got = outcome.value if outcome.kind == "returned" else sentence
    data = {"args": [arg for step in case.steps for arg in step.args], "expected": case.expected}
    return example._replace(
        title=case.title,
        expected="" if case.raises else text(case.expected),
        expected_label="One right answer" if case.compare else "Expected",
        got=text(outcome.value) if outcome.kind == "returned" else "",
        problem=shortened(printable(sentence), 1200),
        advice=advice,
        table=table,
        extra=f"{case.extra[0]}: {as_text(case.extra[1])}" if case.extra else "",
        data={name: _as_data(value) for name, value in (data | {"got": got}).items()},
    )


def call_example(call: str, outcome: Outcome) -> Example:
    """Describe a call that has no stored answer to compare with."""
    returned = outcome.kind == "returned"
    sentence, advice = ("", "") if returned else _no_value(outcome)
    printed = (outcome.printed + outcome.warned).rstrip()
    return Example(
        call=printable(call),
        title="",
        expected="",
        got=as_text(outcome.value) if returned else "",
        problem=printable(sentence),
        advice=advice,
        frames=tuple(
            Frame(one_line(file), line, one_line(function), one_line(code))
            for file, line, function, code in outcome.frames
        ),
        printed=shortened(printable(printed), len(printed) + 200),
        table=(),
        data=None,
    )


def signature(results: Sequence[CaseResult]) -> str:
    """Return a digest that is equal for functions that give the same answers."""
    total = hashlib.sha256()
    for _, outcome, problem, _ in results:
        numbers = as_numbers(outcome.value)
        if problem and numbers is not None:
            account = f"{numbers.shape}{[f'{value + 0.0:.5g}' for value in numbers.flat[:50]]}"
        elif problem:
            account = f"{problem}{outcome.error}{outcome.message}{as_text(outcome.value)}"
        else:
            account = "right"
        account = re.sub(r" at 0x[0-9a-fA-F]+", "", account)  # an address differs from run to run
        total.update(account.encode(errors="replace"))
    return total.hexdigest()[:12]


def _as_data(value: Any) -> Any:
    data = as_json(value)
    return data if len(json.dumps(data)) <= _MAX_DATA else as_text(value)


def _no_value(outcome: Outcome) -> tuple[str, str]:
    if outcome.kind == "missing":
        return outcome.message, ""
    if outcome.error == "NotImplementedError" and outcome.frames and not outcome.message:
        return f"It reached `raise NotImplementedError` in {outcome.frames[-1].function}.", ""
    if outcome.kind == "raised":
        error = f"{outcome.error}: {outcome.message}".removesuffix(": ")
        return f"It raised {error}{'.' * (error[-1:] not in '.?!')}", advice_for(outcome)
    if outcome.kind == "time" and "whole run" not in outcome.message:
        return f"It {outcome.message}.", "Look for a loop that never ends, a wait, or slow code."
    return f"It {outcome.message}.", ""


def _describe(
    found: Difference, arrays: _Arrays | None, tolerance: Tolerance, digits: int, outcome: Outcome
) -> tuple[str, str]:
    """Return a sentence on what is wrong with a value, and any advice."""
    problem, got, expected, where, _ = found
    if got is None and not where:
        printing = " Printing a value doesn't return it." * bool(outcome.printed)
        return "It returned None.", f"Is a `return` missing?{printing}"
    if where.endswith("labels") and isinstance(got, list) and len(got) != len(expected):
        return (
            f"The number of {where.split()[-2]}s is {len(got)}, but it should be {len(expected)}.",
            "",
        )
    if where.endswith("labels"):
        return _wrong_item(where, got, expected, digits), ""
    if arrays:
        return _wrong_numbers(found, arrays, tolerance, digits)
    if problem == "type" or (problem == "shape" and as_numbers(expected) is not None):
        start = f"At {where}, your answer has" if where else "It returned"
        is_lazy = isinstance(got, Opaque) and re.match("(generator|map|zip) ", got.description)
        advice = "Return the values themselves, not something that yields them." if is_lazy else ""
        exact = tolerance.exact_types and problem == "type"
        kinds = (_type_of(got), _type_of(expected)) if exact else _forms(got, expected)
        return f"{start} {kinds[0]}, but {kinds[1]} is expected.", advice
    place = f"At {where}, your answer" if where else "It"
    if isinstance(expected, dict | set) and isinstance(got, dict | set):
        item = "the key " * isinstance(expected, dict)
        sides = set(expected) - set(got), set(got) - set(expected)
        for n in 6, 17:  # items that differ only by a rounding error are named last
            missing, extra = ({as_text(own, n) for own in side} for side in sides)
            if missing - extra:
                return f"{place} lacks {item}{min(missing - extra)}.", ""
            if extra - missing:
                return f"{place} shouldn't have {item}{min(extra - missing)}.", ""
    if isinstance(expected, str) and "\n" in got + expected:
        lines = enumerate(zip_longest(got.split("\n"), expected.split("\n")), 1)
        number, pair = next((number, pair) for number, pair in lines if pair[0] != pair[1])
        yours, wanted = ("no line" if line is None else as_text(line) for line in pair)
        return f"At line {number} of the text, yours has {yours} and {wanted} is expected.", ""
    if problem == "shape" and isinstance(got, list | tuple) and len(got) != len(expected):
        return f"{place} has the length {len(got)}, but {len(expected)} is expected.", ""
    return _wrong_item(where, got, expected, digits), ""


def _wrong_item(where: str, got: Any, expected: Any, digits: int) -> str:
    if not where:
        return "The value is wrong."
    return (
        f"At {where}, yours is {as_text(got, digits)} and {as_text(expected, digits)} is expected."
    )


def _arrays(found: Difference) -> _Arrays | None:
    expected = as_numbers(found.expected)
    got = as_numbers(found.got, like=expected)
    if found.problem != "values" or got is None or expected is None or got.shape != expected.shape:
        return None
    return got, expected


def _wrong_numbers(
    found: Difference, arrays: _Arrays, tolerance: Tolerance, digits: int
) -> tuple[str, str]:
    got, expected = arrays
    if not found.cell or expected.size == 1:
        sentence = _wrong_item(found.where, found.got, found.expected, digits)
    else:
        count = int((~right_cells(got, found.expected, tolerance)).sum())
        where = f"{found.where}{list(found.cell)}"
        first = _wrong_item(where, got[found.cell], expected[found.cell], digits)
        many = f"{count} of the {expected.size} values {'is' if count == 1 else 'are'} wrong. "
        sentence = many * (not found.where) + first
    is_table_cell = "row " in found.where  # where nan usually means that a value is missing
    if not is_table_cell and np.isfinite(expected).all() and not np.isfinite(got).all():
        return sentence, "nan can come from 0/0 or inf - inf, and inf from log(0), x/0 or overflow."
    return sentence, ""


def _forms(got: Any, expected: Any) -> tuple[str, str]:
    """Describe two values that differ in their type or shape."""
    wanted = as_numbers(expected)
    if wanted is None:
        return _type_of(got), _type_of(expected)
    if (numbers := as_numbers(got, like=wanted)) is not None:
        return _shape_of(got, numbers), _shape_of(expected, wanted)
    if not isinstance(got, list | tuple):
        return _type_of(got), _shape_of(expected, wanted)
    if all(as_numbers(item) is not None for item in got):
        return "rows of unequal lengths", _shape_of(expected, wanted)
    return f"{_type_of(got)} with things in it that aren't numbers", _shape_of(expected, wanted)


def _type_of(value: Any) -> str:
    if value is None or isinstance(value, str | np.ndarray):
        return "None" if value is None else "text" if isinstance(value, str) else "an array"
    name = type(value).__name__
    if isinstance(value, Opaque | Packed):
        name = value.description if isinstance(value, Opaque) else value.kind
    return f"{'an' if name.lower().startswith(tuple('aeio')) else 'a'} {name}"


def _shape_of(value: Any, numbers: Numbers) -> str:
    if numbers.ndim == 0:
        return "True or False" if isinstance(value, bool) else "a single number"
    if numbers.ndim == 1 and np.ndim(value) == 1:
        kind = type(value).__name__ if isinstance(value, list | tuple) else "vector"
        return f"a {kind} of length {len(numbers)}"
    return f"a table of shape {np.shape(value) or numbers.shape}"


def _digits_that_differ(arrays: _Arrays, cell: tuple[int, ...]) -> int:
    got, expected = (array[cell] * 1.0 for array in arrays)  # 120 must not differ from 120.0
    return next((n for n in range(4, 17) if as_text(got, n - 1) != as_text(expected, n - 1)), 17)


def _table(
    found: Difference, arrays: _Arrays, tolerance: Tolerance, digits: int
) -> tuple[tuple[Cell, ...], ...]:
    got, expected = arrays
    if not (1 <= expected.ndim <= 2 and 1 < expected.size <= 120):
        return ()
    if not (got.dtype.kind == "f" or isinstance(found.expected, np.ndarray)):
        return ()  # a list of integers reads better as a list
    parts = expected, got, right_cells(got, found.expected, tolerance)
    return tuple(
        tuple(Cell(as_text(e, digits), as_text(g, digits), r) for e, g, r in zip(*row, strict=True))
        for row in zip(*(np.atleast_2d(part).tolist() for part in parts), strict=True)
    )
