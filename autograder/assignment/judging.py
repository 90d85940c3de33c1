"""Decides whether one call of the student's code was right."""

import inspect
import io
import warnings
from contextlib import redirect_stdout
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..values import wire
from ..values.compare import as_numbers, problem_with
from ..values.tolerance import Tolerance
from ..worker.program import TOO_EARLY, script_function
from ..worker.protocol import Outcome
from .store import StoredCase

_SMALL = 4096  # bytes of an answer whose verdict is worth remembering


class CaseResult(NamedTuple):
    case: StoredCase
    outcome: Outcome
    problem: str | None  # None if it is right; or the outcome's kind, or the comparison's problem
    remark: str = ""  # from the instructor's own comparison


def judge(case: StoredCase, outcome: Outcome, tolerance: Tolerance) -> CaseResult:
    """Decode the outcome's value, and compare it with what the case expects.

    Verdicts on small answers are remembered, so a case's `compare` must go by its arguments alone.
    """
    is_small = len(outcome.value or b"") <= _SMALL
    return (_judge if is_small else _judge.__wrapped__)(case, outcome, tolerance)


@lru_cache(maxsize=2048)  # many in a class give the very same answer, right or wrong
def _judge(case: StoredCase, outcome: Outcome, tolerance: Tolerance) -> CaseResult:
    encoded = outcome.value
    if outcome.kind != "returned":
        expected = case.raises and any(name.endswith(f".{case.raises}") for name in outcome.errors)
        expected = expected and TOO_EARLY not in outcome.errors
        right = expected and not (outcome.is_unwritten and outcome.error != case.raises)
        return CaseResult(case, outcome._replace(value=None), None if right else outcome.kind)
    if encoded == case.encoded and not (case.raises or case.compare):
        return CaseResult(case, Outcome("returned", case.expected, *outcome[2:]), None)
    try:
        value = wire.decode(encoded)
    except wire.WireError:
        value = wire.Opaque("unreadable value")
    problem, remark = verdict(case, value, tolerance)
    # Results are kept until the end, so a bulky wrong answer must not be.
    if problem and len(encoded) > 2**16 + 26 * len(case.encoded):
        value, problem = wire.very_large(value), "type"
    return CaseResult(case, Outcome("returned", value, *outcome[2:]), problem, remark)


def verdict(case: StoredCase, value: Any, tolerance: Tolerance) -> tuple[str | None, str]:
    """Return the problem with a returned value, if any, and what a comparison said of it."""
    if case.raises:
        return "no exception", ""
    if not case.compare:
        return problem_with(value, case.expected, tolerance), ""
    if tolerance.exact_types and _is_other_container(value, case.expected):
        return "type", ""
    try:
        return None if accepts(case, _held_like(case.expected, value)) else "refused", ""
    except AssertionError as error:
        return "refused", str(error)
    except Exception:  # it works on the reference's answer, so this value is of the wrong form
        return "refused", ""


def _is_other_container(value: Any, expected: Any) -> bool:
    return isinstance(expected, list | tuple | np.ndarray) and type(value) is not type(expected)


def _held_like(expected: Any, value: Any) -> Any:
    """Put the value in the reference's container, as a comparison is written for that one."""
    if not _is_other_container(value, expected):
        return value
    if isinstance(expected, np.ndarray):
        numbers = as_numbers(value, like=expected)
        return value if numbers is None else numbers
    items = value.tolist() if isinstance(value, np.ndarray) else value
    return type(expected)(items) if isinstance(items, list | tuple) else value


def accepts(case: StoredCase, value: Any) -> bool:
    """Run the instructor's comparison."""
    compare = script_function(*case.compare)
    parameters = list(inspect.signature(compare).parameters.values())[2:]
    wants_args = any(parameter.default is parameter.empty for parameter in parameters)
    arguments = [wire.as_data(value, real=True), case.answer, *(case.args if wants_args else ())]
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")  # they could quote hidden data
        return bool(compare(*arguments))
