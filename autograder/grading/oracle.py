"""Answers a student's calls to a prerequisite, as the reference would.

The arguments are the student's, so the reference runs in a sandbox of its own: absurd ones cost
that worker its limits, and the grader nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ..assignment.folder import Assignment
from ..sandbox.channel import Budget
from ..sandbox.launcher import ForkServer
from ..sandbox.runner import Runner, Submission
from ..values import wire
from ..values.compare import as_numbers

_MEMORY_MB = 96
_MAX_QUESTIONS = 20_000


class ReferenceRunner:
    def __init__(self, assignment: Assignment, *, confined: bool) -> None:
        self._assignment = assignment
        self._confined = confined
        self._server: ForkServer | None = None
        self._runner: Runner | None = None

    def runner(self) -> Runner:
        """Started when first wanted, so a correct submission never pays for it."""
        if self._runner is None:
            assignment = self._assignment
            limits = replace(assignment.settings.limits, memory_mb=_MEMORY_MB)
            helpers = assignment.solution_files()
            reference = Submission(assignment.filename, helpers[assignment.filename], helpers)
            self._server = ForkServer(limits, assignment.environment, confined=self._confined)
            self._runner = Runner(self._server, reference)
        return self._runner

    def close(self) -> None:
        if self._server:
            self._server.close()


class Consultation:
    """The questions from one function. `examples` are valid arguments for each prerequisite."""

    def __init__(
        self, runner: Callable[[], Runner], examples: dict[str, Sequence[Any]], seconds: float
    ) -> None:
        self._runner = runner
        self._examples = examples
        self._seconds = seconds
        self._budget: Budget | None = None
        self.asked: dict[str, None] = {}
        self.questions = 0
        self.refusals = 0

    def answer(self, function: str, args: list[Any]) -> list[Any]:
        """[the answer], or [] if the question isn't a valid one."""
        self.questions += 1
        try:
            if self.questions > _MAX_QUESTIONS:
                raise ValueError
            pairs = zip(args, self._examples[function][: len(args)], strict=True)
            script = wire.encode([[function, [_like(example, arg) for arg, example in pairs]]])
        except (KeyError, ValueError, wire.TooLarge):
            self.refusals += 1
            return []
        self.asked[function] = None
        self._budget = self._budget or self._runner().budget(self._seconds)
        [(outcome, _)] = self._runner().call([script], self._budget)
        numbers = as_numbers(outcome.value)
        if outcome.kind != "returned" or (numbers is not None and not np.isfinite(numbers).all()):
            self.refusals += 1
            return []
        return [outcome.value]


def _like(example: Any, arg: Any) -> Any:
    """A student may pass lists to their own function, where the reference expects arrays."""
    due = as_numbers(example) if isinstance(example, np.ndarray | int | float) else None
    if due is None or type(arg) is type(example) is int:
        return arg
    numbers = as_numbers(arg, like=due)
    if numbers is None or numbers.ndim != due.ndim or not np.isfinite(numbers).all():
        raise ValueError
    with np.errstate(all="ignore"):
        converted = numbers.astype(due.dtype)
    if (converted != numbers).any():
        raise ValueError
    return converted if isinstance(example, np.ndarray) else converted.item()
