"""The pytest plugin: reads gradescope-utils' decorators, and gives graders their fixtures."""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import zip_longest
from numbers import Real
from typing import Any, NamedTuple, get_args

import pytest

from ..assignment.folder import Assignment
from ..assignment.settings import Visibility, check_function_names
from ..errors import GraderFault
from .pytest_session import Session
from .result import CheckResult, LeaderboardEntry, functions_of, tidy
from .sitting import Remote, Sitting


class CheckSpec(NamedTuple):
    item: pytest.Function
    check: CheckResult  # as yet unmarked
    weight: float  # as declared, before the settings scale it
    error_text: str | None  # shown in place of whatever went wrong


class Run(NamedTuple):
    sitting: Sitting
    error: BaseException | None
    share: float  # of the grader's points
    entry: LeaderboardEntry | None


class Graders:
    def __init__(self, assignment: Assignment) -> None:
        assignment.make_importable()
        self._sitting: Sitting | None = None
        self._session = Session(
            assignment.reference / "graders", self, frozenset({"check", "student"})
        )
        graders = [_read(item, assignment) for item in self._session.items]
        functions = functions_of(grader.check for grader in graders)
        check_function_names(assignment.settings_file, assignment.settings, functions)
        if not assignment.settings.leaderboard:
            graders = [g for g in graders if g.weight or not _mark(g.item, "leaderboard_column")]
        self.all: list[CheckSpec] = []
        for function in functions:
            own = [grader for grader in graders if grader.check.function == function]
            points = assignment.settings.of(function).points
            if own and points != 0:
                self.all += _numbered(own, points, len({g.check.function for g in self.all}) + 1)
        if not self.all:
            raise GraderFault(f"There are no graders in {assignment.reference / 'graders'}.")

    @pytest.fixture
    def check(self) -> Sitting | None:
        return self._sitting

    @pytest.fixture
    def student(self, check: Sitting) -> Remote:
        return check.student

    # gradescope-utils passes these itself; pytest only has to believe that they exist.
    @pytest.fixture
    def set_score(self) -> None: ...

    @pytest.fixture
    def set_leaderboard_value(self) -> None: ...

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        if item.cls and self._sitting:  # methods of a unittest.TestCase can't ask for fixtures
            vars(item.instance).update(check=self._sitting, student=self._sitting.student)

    def run(self, graders: Sequence[CheckSpec], seat: Callable[[CheckSpec], Sitting]) -> list[Run]:
        """No fixture outlasts the run, so nothing of one student reaches the next."""
        runs, session = [], self._session
        with_fixtures = [grader.item for grader in graders if grader.item not in session.bare]
        following = dict(zip_longest(with_fixtures, with_fixtures[1:]))
        for grader in graders:
            sitting = self._sitting = seat(grader)
            if grader.item in following:
                error = session.run(grader.item, following[grader.item])
            else:
                error = session.call(grader.item, {"check": sitting, "student": sitting.student})
            runs.append(Run(sitting, error, _share(grader, error), _entry(grader)))
        self._sitting = None
        return runs

    def close(self) -> None:
        self._session.close()


def _layers(item: pytest.Function) -> Iterator[Any]:
    function = item.function
    while function:
        yield function
        function = getattr(function, "__wrapped__", None)


def _mark(item: pytest.Function, name: str, default: Any = None) -> Any:
    return getattr(item.function, f"__{name}__", default)


def _take(item: pytest.Function, name: str) -> float | None:
    """gradescope-utils leaves these on the function, where the next student would find them."""
    values = [vars(layer).pop(name) for layer in _layers(item) if name in vars(layer)]
    if not values:
        return None
    return float(values[0]) if isinstance(values[0], Real) else math.nan


def _share(grader: CheckSpec, error: BaseException | None) -> float:
    score = _take(grader.item, "__score__")
    if score is None or not grader.weight:
        return 0 if error else 1
    return min(max(score / grader.weight, 0), 1) if math.isfinite(score) else 0


def _entry(grader: CheckSpec) -> LeaderboardEntry | None:
    value = _take(grader.item, "__leaderboard_value__")
    if value is None or not math.isfinite(value):
        return None
    item = grader.item
    return LeaderboardEntry(
        _mark(item, "leaderboard_column"), tidy(value), _mark(item, "leaderboard_sort_order")
    )


def _read(item: pytest.Function, assignment: Assignment) -> CheckSpec:
    tags = [str(tag) for tag in _mark(item, "tags", ())]
    topics = [tag for tag in tags if tag not in ("public", "hidden")] or ["other"]
    hidden = "public" not in tags or "hidden" in tags
    default = assignment.settings.feedback.hidden_visibility if hidden else "visible"
    visibility = _mark(item, "visibility", default)
    weight = _mark(item, "weight", 0)
    if not (isinstance(weight, int | float) and 0 <= weight < math.inf):
        raise GraderFault(f"{item.nodeid}: a weight must be a number, not negative: {weight!r}")
    if visibility not in get_args(Visibility):
        raise GraderFault(f"{item.nodeid}: Gradescope has no visibility named {visibility!r}.")
    title = (item.function.__doc__ or item.originalname).strip().partition("\n")[0].rstrip(".")
    check = CheckResult(
        function=topics[0],
        title=title + item.name.removeprefix(item.originalname).replace("[", " [", 1),
        number=_mark(item, "number", ""),
        tags=(*topics, "hidden" if hidden else "public"),
        hidden=hidden,
        visibility=visibility,
        max_score=tidy(weight),
    )
    return CheckSpec(item, check, weight, _mark(item, "hide_errors"))


def _numbered(graders: list[CheckSpec], points: float | None, section: int) -> Iterator[CheckSpec]:
    """One function's graders, with their weights scaled to add up to exactly `points`."""
    total = sum(grader.weight for grader in graders)
    scale = points / total if points and total else 1
    so_far = 0.0
    for place, grader in enumerate(graders, 1):
        worth = tidy(tidy((so_far + grader.weight) * scale) - tidy(so_far * scale))
        so_far += grader.weight
        number = grader.check.number or f"{section:02}.{place:02}"
        yield grader._replace(check=grader.check._replace(max_score=worth, number=number))
