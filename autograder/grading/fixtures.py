"""The pytest plugin that gives graders their fixtures, and reports how each test ended.

All of this runs in the forked child that `graders` starts.
"""

import math
import os
import random
import sys
import traceback
import unittest
from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
import pytest

from ..assignment.folder import Assignment
from ..assignment.store import Store, StoredCase
from ..errors import GraderFault, blamed_on
from ..result import LeaderboardEntry, tidy
from ..text import printable, shortened
from .boundary import Boundary
from .checks import CheckSpec, check_group
from .student import Ask, Failure, Remote, Student, StudentError

_SKIPS = (pytest.skip.Exception, pytest.xfail.Exception, unittest.SkipTest)
_VERDICTS = (AssertionError, pytest.fail.Exception, *_SKIPS)


class Check:
    """The `check` fixture."""

    def __init__(self, fixtures: "Fixtures") -> None:
        self._fixtures = fixtures

    def __call__(self, group: str) -> None:
        self._fixtures.worker.has_answered = True
        if kind := self._fixtures.ask("check", group):
            raise Failure(kind)

    def cases(self, group: str) -> list[StoredCase]:
        spec, store = self._fixtures.spec, self._fixtures.store
        check_group(spec, group, store)
        return store.cases(spec.function, group)


class Fixtures:
    spec: CheckSpec  # the one that is running

    def __init__(self, assignment: Assignment) -> None:
        self._assignment = assignment
        self._failure: dict[str, Any] = {}

    @pytest.fixture
    def check(self) -> Check:
        return Check(self)

    @pytest.fixture
    def student(self) -> Remote:
        return self.worker.module

    # gradescope-utils passes these itself; pytest only has to believe that they exist.
    @pytest.fixture
    def set_score(self) -> None: ...

    @pytest.fixture
    def set_leaderboard_value(self) -> None: ...

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_call(self, item: pytest.Function) -> None:
        if item.cls:  # methods of a unittest.TestCase can't ask for fixtures
            vars(item.instance).update(check=Check(self), student=self.worker.module)
        if isinstance(item.instance, unittest.TestCase):
            vars(item.instance)["subTest"] = partial(self._subtest, item.instance.subTest)

    @contextmanager
    def _subtest(self, subtest: Any, /, *args: Any, **kwargs: Any) -> Iterator[None]:
        """Describe a failure at once. Python 3.10 reports it only after the later calls."""
        with subtest(*args, **kwargs):
            try:
                yield
            except unittest.SkipTest:
                raise
            except Exception as error:
                self._failure = self._failure or self._describe(error)
                raise

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo and not self._failure:
            self._failure = self._describe(call.excinfo.value)
        return report

    def run(
        self,
        tests: Sequence[tuple[CheckSpec, pytest.Function]],
        store: Store,
        ask: Ask,
        folder: Path,
    ) -> None:
        self.store, self.ask = store, ask
        os.chdir(folder)
        os.environ["PYTEST_DEBUG_TEMPROOT"] = str(folder)
        sys.stdout = sys.stderr = open(os.devnull, "w", errors="replace")  # noqa: SIM115
        random.seed(0)
        np.random.seed(0)
        self.worker = Student(ask, Boundary(self._assignment), self._assignment)
        items = [item for _, item in tests]
        items[0].config.option.tbstyle = "native"  # nobody reads the reports, and this is quickest
        for (self.spec, item), following in zip(tests, [*items[1:], None], strict=True):
            self._failure = {}
            self.worker.begin(item.nodeid)
            item.ihook.pytest_runtest_protocol(item=item, nextitem=following)
            share = _share(item, self.spec.weight, failed=bool(self._failure))
            ask("done", {"kind": None, "share": share, "entry": _entry(item)} | self._failure)

    def _describe(self, error: BaseException) -> dict[str, Any]:
        """Return the fields of a CheckRun for a test's first error, as soon as it happens."""
        if isinstance(error, Failure | StudentError):
            return {"kind": error.kind, "example": error.call and error.call.example()}
        self._report_own_fault(error)
        if isinstance(error, _SKIPS):
            return {"kind": "skipped", "complaint": shortened(printable(str(error)), 300)}
        # A bare assert speaks through its source line.
        text = str(error).strip() or traceback.extract_tb(error.__traceback__)[-1].line or ""
        if not isinstance(error, _VERDICTS):
            text = f"the check couldn't use what came back ({type(error).__name__}: {text})"
        call = self.worker.last_call
        complaint = shortened(printable(text), 1000)
        return {"kind": "returned", "complaint": complaint, "example": call and call.example()}

    def _report_own_fault(self, error: BaseException) -> None:
        """Report the grader's own fault if it broke before the student's code had answered."""
        try:
            if isinstance(error, pytest.FixtureLookupError):
                raise GraderFault(f"{self.spec.test}: there is no fixture named {error.argname}.")
            is_own = not (isinstance(error, _VERDICTS) or self.worker.has_answered)
            if isinstance(error, GraderFault) or is_own:
                with blamed_on(f"The grader {self.spec.test}"):
                    raise error
        except Exception as fault:
            self.ask("fault", str(fault))


def mark_of(item: pytest.Function, name: str, default: Any = None) -> Any:
    """Return what one of gradescope-utils' decorators has left on a test."""
    return getattr(item.function, f"__{name}__", default)


def _layers(function: Any) -> Iterator[Any]:
    while function:
        yield function
        function = getattr(function, "__wrapped__", None)


def _take(item: pytest.Function, name: str) -> Any:
    """Take a value off the function, where the next case of a parametrised test would find it."""
    values = [vars(layer).pop(name) for layer in _layers(item.function) if name in vars(layer)]
    return values[0] if values else None


def _share(item: pytest.Function, weight: float, *, failed: bool) -> float:
    score = _take(item, "__score__")
    if score is None or not weight:
        return 0 if failed else 1
    is_number = isinstance(score, Real | np.bool_) and math.isfinite(score)
    return min(max(float(score) / weight, 0), 1) if is_number else 0


def _entry(item: pytest.Function) -> LeaderboardEntry | None:
    value = _take(item, "__leaderboard_value__")
    if isinstance(value, str):
        value = shortened(printable(value), 100)
    elif isinstance(value, Real) and math.isfinite(value):
        value = tidy(float(value))
    else:
        return None
    column, order = mark_of(item, "leaderboard_column"), mark_of(item, "leaderboard_sort_order")
    return LeaderboardEntry(column, value, order)
