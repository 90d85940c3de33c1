"""Turns a grader's run into a marked CheckResult. What a hidden check may reveal is decided here."""

import traceback

import pytest

from ..errors import GraderFault, blamed_on
from ..sandbox.launcher import SandboxError
from ..text import printable, shortened
from ..values.compare import Tolerance
from ..worker.protocol import FAULTS
from .plugin import CheckSpec, Run
from .result import CheckResult, Example, tidy
from .sitting import Failure
from .wording import example_of

_WRONG = "It gave a wrong answer"
_STOPPED = "It crashed, or passed a limit on memory, files or processes"
_KINDS = {
    "returned": _WRONG,
    "raised": "It raised an exception",
    "missing": "It could not be called",
    "time": "It was too slow",
}
_VERDICTS = (AssertionError, pytest.fail.Exception, pytest.skip.Exception)


def passed(run: Run) -> bool:
    return run.error is None and run.share == 1


def raise_own_fault(grader: CheckSpec, run: Run) -> None:
    """A grader that breaks before the student's code has answered has only itself to blame."""
    error = run.error
    if isinstance(error, GraderFault | SandboxError):
        raise error
    if isinstance(error, pytest.FixtureLookupError):
        raise GraderFault(f"{grader.item.nodeid}: there is no fixture named {error.argname}.")
    if error and not isinstance(error, (Failure, *_VERDICTS)) and run.sitting.last_call is None:
        with blamed_on(f"The grader {grader.item.nodeid}"):
            raise error


def mark(grader: CheckSpec, run: Run, tolerance: Tolerance, *, for_staff: bool) -> CheckResult:
    score = tidy(grader.check.max_score * run.share)
    check = grader.check._replace(score=score, passed=passed(run), groups=run.sitting.groups)
    if check.passed:
        return check
    kind = run.error.seen.outcome.kind if isinstance(run.error, Failure) else "returned"
    check = check._replace(stopped=kind in FAULTS)
    if grader.error_text and not for_staff:
        return check._replace(verdict=printable(grader.error_text))
    verdict = _KINDS.get(kind, _STOPPED)
    if check.hidden and not for_staff:  # one of a few fixed sentences, and nothing else
        return check._replace(verdict=f"{verdict} on hidden data.")
    if run.error and not isinstance(run.error, Failure):
        verdict = f"{verdict}: {_complaint(run.error)}"
    return check._replace(
        verdict=f"{verdict.rstrip('.')}.", example=_example(run, tolerance, in_full=for_staff)
    )


def _example(run: Run, tolerance: Tolerance, *, in_full: bool) -> Example | None:
    if isinstance(run.error, Failure) and run.error.stored:
        return example_of(run.error.seen, tolerance, in_full=in_full)
    if seen := run.sitting.last_call:
        return example_of(seen, tolerance, in_full=in_full)._replace(expected="", data=None)
    return None


def _complaint(error: BaseException) -> str:
    """What the grader's own code said. A bare assert speaks through its source line."""
    text = str(error).strip() or traceback.extract_tb(error.__traceback__)[-1].line or ""
    if not isinstance(error, _VERDICTS):
        text = f"the check couldn't use what came back ({type(error).__name__}: {text})"
    return shortened(printable(text), 1000)
