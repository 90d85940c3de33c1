"""The outcome of grading one submission: all that any renderer reads.

Only the verdicts and scores of hidden checks come from hidden data. All text is safe to print.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from .worker.protocol import Frame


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
    expected_label: str = "Expected"
    script: str = ""  # for staff alone: Python that repeats the whole call
    extra: str = ""  # what the assignment declares to help with this case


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


class SyntaxErrorAt(NamedTuple):
    file: str
    line: int
    code: str
    column: int  # counting from 1, or 0 if it isn't known
    reason: str

    @property
    def marked(self) -> str:
        """The line, with a caret under the place where Python stopped."""
        before = self.code[: self.column - 1].expandtabs(4).lstrip()
        return f"{self.code.expandtabs(4).strip()}\n{' ' * len(before)}^"


class Diagnosis(NamedTuple):
    """What is wrong with a function. It rests on the public and search cases alone."""

    mistakes: tuple[Named, ...] = ()
    edits: tuple[Edit, ...] = ()
    patterns: tuple[Named, ...] = ()  # what was noticed without the catalogue
    file: str = ""
    source: tuple[SourceLine, ...] = ()  # the student's function
    example: Example | None = None
    second_example: Example | None = None  # only if no one example shows all the named mistakes
    message: str = ""  # instead of an example, where there is nothing to call
    syntax_error: SyntaxErrorAt | None = None
    unwritten: bool = False
    warning: str = ""  # for a function that passes its public checks all the same
    elusive: bool = False  # it fails a hidden check, but no public input that was tried
    stood_in: tuple[str, ...] = ()  # the prerequisites that were replaced by correct ones
    after: tuple[str, ...] = ()  # wrong functions that it uses, and that were not replaced
    undecided: bool = False  # it may be right, but only the real grader can replace `after`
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
    groups: tuple[str, ...] = ()  # the stored cases that it uses
    stopped: bool = False  # by a crash or a limit
    verdict: str = ""  # why it failed
    example: Example | None = None  # the call that it failed on, if the diagnosis doesn't have one
    diagnosis: Diagnosis | None = None  # of its function, if it failed or leads
    leads: bool = False  # whether the diagnosis is shown under this check
    credited: tuple[str, ...] = ()  # it passed once these prerequisites were stood in for
    output: str | None = None  # only for a test of an existing suite: all that it has to say

    @property
    def name(self) -> str:
        """The name that Gradescope shows. A suite's test has its whole name as its title."""
        return f"{self.function}: {self.title}" if self.output is None else self.title

    @property
    def withheld(self) -> bool:
        return self.visibility != "visible"

    @property
    def redacted(self) -> "CheckResult":
        """The check as a student may see it while they can still submit again."""
        return self._replace(stopped=False, credited=()) if self.hidden else self


class FunctionResult(NamedTuple):
    name: str
    checks: tuple[CheckResult, ...]
    score: float
    max_score: float
    passed: bool  # all of these checks
    diagnosis: Diagnosis | None  # it can have one even so, from a search case
    credited: tuple[str, ...]


class LeaderboardEntry(NamedTuple):
    name: str
    value: float | str | None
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
    diagnoses: Mapping[str, Diagnosis] = field(default_factory=dict)  # by function
    student: str = ""  # whose work it is, if that is known
    how_to_run: str = ""  # the imports that the examples need
    one_cause: bool = False  # a note says why every check failed, so the checks don't
    rivals: tuple[str, ...] = ()  # the notes that name versions which were not graded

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
        by_name |= {name: [] for name in self.diagnoses if name not in by_name}
        return tuple(
            FunctionResult(
                name,
                tuple(checks),
                tidy(sum(check.score for check in checks)),
                tidy(sum(check.max_score for check in checks)),
                all(check.passed for check in checks),
                self.diagnoses.get(name) or next(filter(None, (c.diagnosis for c in checks)), None),
                tuple(dict.fromkeys(name for check in checks for name in check.credited)),
            )
            for name, checks in by_name.items()
        )

    @cached_property
    def to_fix(self) -> tuple[FunctionResult, ...]:
        """The wrong functions: the costliest first, unless it may only be waiting for another."""
        wrong = [f for f in self.functions if not f.passed or f.diagnosis]
        wrong.sort(key=lambda function: function.score - function.max_score)
        return tuple(sorted(wrong, key=lambda f: bool(f.diagnosis and f.diagnosis.after)))

    @cached_property
    def for_student(self) -> "Result":
        """What Gradescope shows a student before the due date."""
        shown = self._showing("visible")
        return replace(shown, checks=tuple(check.redacted for check in shown.checks))

    @cached_property
    def after_due_date(self) -> "Result":
        """What Gradescope shows a student once the due date has passed."""
        return self._showing("visible", "after_due_date")

    def _showing(self, *visibilities: str) -> "Result":
        withheld = [check for check in self.checks if check.visibility not in visibilities]
        if not withheld:
            return self
        return replace(
            self,
            checks=tuple(check for check in self.checks if check.visibility in visibilities),
            points_withheld=tidy(sum(check.max_score for check in withheld)),
        )
