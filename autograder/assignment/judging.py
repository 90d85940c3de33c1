"""Decides whether one call of the student's code was right."""

import inspect
import io
import warnings
from contextlib import redirect_stdout
from typing import Any, NamedTuple

from ..values import wire
from ..values.compare import Tolerance, problem_with
from ..worker.program import script_function
from ..worker.protocol import Outcome
from .store import StoredCase


class CaseResult(NamedTuple):
    case: StoredCase
    outcome: Outcome
    problem: str | None  # None if it is right; or the outcome's kind, or the comparison's problem
    remark: str = ""  # from the instructor's own comparison


def judge(case: StoredCase, outcome: Outcome, tolerance: Tolerance) -> CaseResult:
    """Decode the outcome's value, and compare it with what the case expects."""
    encoded = outcome.value
    if outcome.kind != "returned":
        expected = case.raises and any(name.endswith(f".{case.raises}") for name in outcome.errors)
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
    try:
        return None if accepts(case, value) else "refused", ""
    except AssertionError as error:
        return "refused", str(error)
    except Exception:  # it works on the reference's answer, so this value is of the wrong form
        return "refused", ""


def accepts(case: StoredCase, value: Any) -> bool:
    """Run the instructor's comparison."""
    compare = script_function(*case.compare)
    parameters = list(inspect.signature(compare).parameters.values())[2:]
    wants_args = any(parameter.default is parameter.empty for parameter in parameters)
    arguments = [wire.as_data(value, real=True), case.answer, *(case.args if wants_args else ())]
    with warnings.catch_warnings(), redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")  # they could quote hidden data
        return bool(compare(*arguments))
