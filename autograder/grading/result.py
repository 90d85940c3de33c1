"""The outcome of grading one submission: all that any renderer reads.

Nothing in a Result comes from hidden data, and all its text is safe to print.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..worker.protocol import Frame


class Cell(NamedTuple):
    expected: str
    got: str
    right: bool


class Example(NamedTuple):
    """A call that went wrong."""

    call: str  # to paste into Python
    title: str
    expected: str
    got: str  # empty if nothing came back
    problem: str
    advice: str
    frames: tuple[Frame, ...]
    printed: str
    table: tuple[tuple[Cell, ...], ...]  # only for wrong values in a small array
    data: dict[str, Any] | None  # args, expected and got, as plain JSON


class Named(NamedTuple):
    id: str
    hint: str


class Edit(NamedTuple):
    """A line where a small change makes the function right."""

    file: str
    line: int
    code: str  # the line as the student wrote it
    hint: str  # the kind of change, as a sentence
    patch: str  # the changed line: empty unless the result is for staff


class SourceLine(NamedTuple):
    number: int
    code: str


class Diagnosis(NamedTuple):
    """The main message about a function."""

    mistakes: tuple[Named, ...] = ()
    edits: tuple[Edit, ...] = ()
    patterns: tuple[Named, ...] = ()  # what was noticed without the catalogue
    source: tuple[SourceLine, ...] = ()  # the student's function
    example: Example | None = None
    message: str = ""  # instead of an example, where there is nothing to call
    elusive: bool = False  # it is right on every public input that was tried
    stood_in: tuple[str, ...] = ()  # the prerequisites that were answered correctly meanwhile
    after: tuple[str, ...] = ()  # a prerequisite that it calls, and that can't be stood in for
    signature: str = ""  # equal for submissions that give the same wrong answers


class CheckResult(NamedTuple):
    function: str
    title: str
    number: str
    tags: tuple[str, ...]
    hidden: bool
    visibility: str
    max_score: float
    score: float = 0
    passed: bool = False
    groups: tuple[str, ...] = ()  # the stored cases that it used
    stopped: bool = False  # by a crash or a limit
    verdict: str = ""  # why it failed
    example: Example | None = None  # the case that it failed on, if public
    diagnosis: Diagnosis | None = None  # about its function, if it failed
    leads: bool = False  # whether the diagnosis is shown under this check
    credited: tuple[str, ...] = ()  # it passed once these prerequisites were stood in for

    @property
    def withheld(self) -> bool:
        return self.visibility != "visible"

    @property
    def adds_example(self) -> bool:
        """Whether its own failed case says anything that the diagnosis doesn't."""
        if self.example and self.diagnosis:
            shown = self.diagnosis.example
            return not self.diagnosis.message and (not shown or shown.call != self.example.call)
        return self.example is not None


class FunctionResult(NamedTuple):
    name: str
    checks: tuple[CheckResult, ...]
    score: float
    max_score: float
    passed: bool
    diagnosis: Diagnosis | None
    credited: tuple[str, ...]


class LeaderboardEntry(NamedTuple):
    """On the leaderboard."""

    name: str
    value: float
    order: str


def functions_of(checks: Iterable[CheckResult]) -> list[str]:
    return list(dict.fromkeys(check.function for check in checks))


def tidy(points: float) -> float:
    rounded = round(float(points), 4)
    return int(rounded) if rounded.is_integer() else rounded


@dataclass(frozen=True)
class Result:
    title: str
    filename: str  # empty if there was nothing to grade
    fingerprint: str
    checks: tuple[CheckResult, ...]
    notes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()  # for staff alone
    leaderboard: tuple[LeaderboardEntry, ...] = ()
    percent_off: float = 0
    points_withheld: float | None = None  # set in a view that leaves checks out

    @cached_property
    def earned(self) -> float:
        return tidy(sum(check.score for check in self.checks))

    @property
    def score(self) -> float:
        return tidy(self.earned * (100 - self.percent_off) / 100)

    @cached_property
    def max_score(self) -> float:
        return tidy(sum(check.max_score for check in self.checks))

    @cached_property
    def functions(self) -> tuple[FunctionResult, ...]:
        by_name: dict[str, list[CheckResult]] = {}
        for check in self.checks:
            by_name.setdefault(check.function, []).append(check)
        return tuple(
            FunctionResult(
                name,
                tuple(checks),
                tidy(sum(check.score for check in checks)),
                tidy(sum(check.max_score for check in checks)),
                all(check.passed for check in checks),
                next((check.diagnosis for check in checks if check.leads), None),
                tuple(dict.fromkeys(name for check in checks for name in check.credited)),
            )
            for name, checks in by_name.items()
        )

    @cached_property
    def to_fix(self) -> tuple[FunctionResult, ...]:
        """The costliest first, unless it may only be waiting for another."""
        failed = [function for function in self.functions if not function.passed]
        failed.sort(key=lambda function: function.score - function.max_score)
        return tuple(sorted(failed, key=lambda f: bool(f.diagnosis and f.diagnosis.after)))

    @cached_property
    def for_student(self) -> "Result":
        """Without the checks that Gradescope shows later, or never."""
        withheld = [check for check in self.checks if check.withheld]
        if not withheld:
            return self
        return replace(
            self,
            checks=tuple(check for check in self.checks if not check.withheld),
            points_withheld=tidy(sum(check.max_score for check in withheld)),
        )
