"""Turns a failed call into an Example, in words that a learner can act on."""

import json
import re
from typing import Any

import numpy as np

from ..text import one_line, printable, shortened
from ..values.compare import Numbers, Tolerance, as_numbers, right_cells
from ..values.show import as_json, as_text, call_as_code
from ..values.wire import Opaque
from ..worker.protocol import Frame, Outcome
from .observation import CaseResult
from .result import Cell, Example

# A pattern for "ErrorName: its message", and what that usually means.
_ADVICE = {
    r"^IndexError": "An index is past the end. Indices start at 0, so the last is the length "
    "minus 1. Check, too, that rows and columns are the right way round.",
    r"^KeyError": "A dictionary was asked for a key that it doesn't have. Something may never "
    "occur in the input.",
    r"^ZeroDivisionError": "A divisor was 0: a count of something that never occurs, or a product "
    "so small that it became 0.",
    r"math domain error|expected a positive input": "The logarithm of 0, or of a negative number, "
    "was taken. A long product of probabilities can become exactly 0.",
    r"^OverflowError": "A number grew too large for a float.",
    r"broadcast|not aligned|mismatch in its core|did not match indexed": "Two arrays' shapes don't "
    "fit together. Print each one's .shape and compare with the docstring.",
    r"truth value of an array": "A whole array was used where one True or False is needed. Compare "
    "one element, or use .any() or .all().",
    r"'numpy.ndarray' object has no attribute": "That argument is a NumPy array, not a list. "
    "list(...) makes a list of it.",
    r"operand type.* 'list'|can't multiply sequence|'list' object has no|not tuple": "A list is "
    "used as if it were an array. Does one of your own functions return a list? np.array(...) "
    "makes an array of it.",
    r"NoneType": "A value is None. A function with no return statement gives None.",
    r"^(NameError|UnboundLocalError)(?!.*was skipped)": "A name is used before it has a value. "
    "Check its spelling, and that the function doesn't rely on a variable from your own trials.",
    r"^RecursionError": "The function keeps calling itself and never reaches an end.",
    r"^SystemExit": "Return the answer instead of calling exit().",
    r"^EOFError": "Nobody is there to answer input(). Everything comes in the arguments.",
    r"^(FileNotFound|Permission)Error": "While it is graded, your code can use only the files that "
    "you uploaded, and no network or other programs.",
}


def is_unwritten(outcome: Outcome) -> bool:
    """Whether the function itself, not one that it calls, is still a stub."""
    return outcome.error == "NotImplementedError" and len(outcome.frames) == 1


def example_of(seen: CaseResult, tolerance: Tolerance, *, in_full: bool = False) -> Example:
    case, outcome, problem = seen
    due = as_numbers(case.answer)
    got = as_numbers(outcome.value, like=due)
    digits, advice = 4, ""
    table: tuple[tuple[Cell, ...], ...] = ()
    if problem == "values" and due is not None and got is not None:
        right = right_cells(got, due, tolerance)
        digits = _digits_that_differ(got[~right].flat[0].item(), due[~right].flat[0].item())
        sentence = _wrong_values(got, due, right, digits)
        table = _table(got, due, right, digits)
        if not np.isfinite(got).all():
            advice = "nan comes from 0/0 or inf - inf, and an infinity from log(0) or from x/0."
    elif outcome.kind == "returned":
        sentence, advice = (
            _wrong_form(outcome.value, case.answer, got, due) if problem else ("", "")
        )
    else:
        sentence, advice = _no_value(outcome)

    call = call_as_code(case.steps, case.spelling)
    returned = outcome.kind == "returned"
    came_back = as_json(outcome.value) if returned else printable(sentence)
    if not in_full and len(json.dumps(came_back)) > 5000:
        came_back = as_text(outcome.value)
    return Example(
        call=call if in_full else shortened(call, 3000),
        title=case.title,
        expected=repr(as_json(case.answer)) if in_full else as_text(case.answer, digits),
        got=(repr(came_back) if in_full else as_text(outcome.value, digits)) if returned else "",
        problem=printable(sentence),
        advice=advice,
        frames=tuple(
            Frame(one_line(file), line, one_line(function), one_line(code))
            for file, line, function, code in outcome.frames
        ),
        printed=shortened(printable(outcome.printed.rstrip()), len(outcome.printed) + 200),
        table=table,
        data={"args": as_json(case.args), "expected": as_json(case.answer), "got": came_back},
    )


def _no_value(outcome: Outcome) -> tuple[str, str]:
    if outcome.kind == "missing":
        return outcome.message, ""
    if outcome.error == "NotImplementedError" and outcome.frames:
        return f"{outcome.frames[-1].function} is not written yet.", ""
    if outcome.kind == "raised":
        error = f"{outcome.error}: {outcome.message}".removesuffix(": ")
        advice = next((text for pattern, text in _ADVICE.items() if re.search(pattern, error)), "")
        return f"It raised {error}{'.' * (error[-1:] not in '.?!')}", advice
    if outcome.kind == "time":
        return f"It {outcome.message}.", "Look for a loop that never ends, or a wait."
    return f"It {outcome.message}.", ""


def _wrong_form(
    value: Any, answer: Any, got: Numbers | None, due: Numbers | None
) -> tuple[str, str]:
    if value is None:
        return "It returned None.", "Is a return statement missing, or does it only print?"
    if due is None:
        return _wrong_structure(value, answer), ""
    if got is None:
        generator = isinstance(value, Opaque) and re.match("generator|map|zip", value.description)
        advice = (
            "Return a list or an array, not something that yields the values." if generator else ""
        )
        return f"It returned {_kind_of(value)}, but {_shape(due)} is expected.", advice
    swapped = due.ndim == 2 and got.shape == due.shape[::-1]
    advice = "Its rows and columns are the wrong way round." if swapped else ""
    return f"It returned {_shape(got)}, but {_shape(due)} is expected.", advice


def _wrong_structure(value: Any, answer: Any) -> str:
    """For answers that aren't arrays of numbers."""
    sequences = isinstance(value, list | tuple) and isinstance(answer, list | tuple)
    if type(value) is not type(answer) and not sequences:
        return f"It returned {_type_of(value)}, but {_type_of(answer)} is expected."
    if isinstance(answer, dict | set):
        if missing := set(answer) - set(value):
            return f"It lacks {min(map(as_text, missing))}."
        if extra := set(value) - set(answer):
            return f"It shouldn't have {min(map(as_text, extra))}."
    if sequences and len(value) != len(answer):
        return f"Its length is {len(value)}, but {len(answer)} is expected."
    return "The value is wrong."


def _type_of(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return "an array"
    name = value.description if isinstance(value, Opaque) else type(value).__name__
    return f"{'an' if name.lower().startswith(tuple('aeio')) else 'a'} {name}"


def _kind_of(value: Any) -> str:
    if isinstance(value, list | tuple):
        if all(as_numbers(item) is not None for item in value):
            return "rows of unequal lengths"
        return f"a {type(value).__name__} with things in it that aren't numbers"
    return "text" if isinstance(value, str) else _type_of(value)


def _shape(numbers: Numbers) -> str:
    if numbers.ndim == 0:
        return "a single number"
    if numbers.ndim == 1:
        return f"a vector of length {len(numbers)}"
    return f"a table of shape {numbers.shape}"


def _digits_that_differ(got: float, due: float) -> int:
    return next((n for n in range(4, 17) if as_text(got, n - 1) != as_text(due, n - 1)), 17)


def _wrong_values(got: Numbers, due: Numbers, right: Numbers, digits: int) -> str:
    if due.size == 1:
        return "The value is wrong."
    index = tuple(np.argwhere(~right)[0].tolist())
    count = int((~right).sum())
    first = "" if count == 1 else "the first, "
    return (
        f"{count} of the {due.size} values {'is' if count == 1 else 'are'} wrong: {first}at "
        f"{list(index)}, yours is {as_text(got[index].item(), digits)} and "
        f"{as_text(due[index].item(), digits)} is expected."
    )


def _table(got: Numbers, due: Numbers, right: Numbers, digits: int) -> tuple[tuple[Cell, ...], ...]:
    if not (1 <= due.ndim <= 2 and 1 < due.size <= 120):
        return ()
    rows = zip(*(np.atleast_2d(array).tolist() for array in (due, got, right)), strict=True)
    return tuple(
        tuple(Cell(as_text(d, digits), as_text(g, digits), r) for d, g, r in zip(*row, strict=True))
        for row in rows
    )
