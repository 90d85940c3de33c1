"""Runs a suite as gradescope-utils' runner does."""

import importlib
import unittest
from collections.abc import Iterator
from typing import Any

from .base import Buffer, SuiteWorker


class UnittestWorker(SuiteWorker):
    def collect(self) -> None:
        self._result = _Result(self)
        if self.plan.is_listing:  # a condition may depend on the student, so list such tests too
            vars(unittest).update(dict.fromkeys(["skipIf", "skipUnless"], _never_skip))
        for file in self.plan.tests:
            root = max((r for r in self.plan.path if file.startswith(f"{r}/")), key=len, default="")
            name = file.removeprefix(f"{root}/").removesuffix(".py").replace("/", ".")
            try:
                self.begin_file(file)
                module = importlib.import_module(name)
                found = unittest.defaultTestLoader.loadTestsFromModule(module, pattern="test*.py")
            except BaseException as error:
                self.failed_to_import(file, error)
                continue
            for test in _flattened(found):
                self.add(file, test.id(), test)
        self.out, self.err = Buffer(), Buffer()

    def describe(self, test: Any) -> tuple[str, str, Any, bool]:
        function = getattr(test, test._testMethodName)
        marks = "__unittest_skip__", "__unittest_expecting_failure__"
        is_left_out = any(getattr(own, mark, False) for own in (test, function) for mark in marks)
        summary = test.shortDescription()
        return summary or str(test), summary or test.id().rpartition(".")[2], function, is_left_out

    def run(self, test: Any, following: Any) -> tuple[BaseException | None, str | None]:
        result = self._result
        try:
            unittest.TestSuite([test]).run(result)
        except BaseException as error:  # such as an exit in setUpClass
            result.error = error
            self.monitor.in_test = False
        # If a class can't be set up, its other tests don't start either, and the cause stands.
        return result.error, result.skip_reason


class _Result(unittest.TestResult):
    """Keeps what came of the latest test, or of the fixture that kept it from starting."""

    def __init__(self, worker: SuiteWorker) -> None:
        super().__init__()
        self._testRunEntered = True  # so a class isn't torn down until a test of another comes
        self._worker = worker
        self.error: BaseException | None = None
        self.skip_reason: str | None = None

    def startTest(self, test: unittest.TestCase) -> None:
        self.error = self.skip_reason = None
        self._worker.capture()
        self._worker.monitor.in_test = True

    def stopTest(self, test: unittest.TestCase) -> None:
        self._worker.monitor.in_test = False

    def addError(self, test: Any, err: Any) -> None:
        if self.error is None or not isinstance(test, unittest.TestCase):
            self.error, self.skip_reason = err[1].with_traceback(err[2]), None

    addFailure = addExpectedFailure = addError

    def addSubTest(self, test: Any, subtest: Any, err: Any) -> None:
        if err:
            self.addError(test, err)

    def addSkip(self, test: Any, reason: str) -> None:
        if not isinstance(test, unittest.TestCase):
            self.error = None
        self.skip_reason = str(reason)


def _flattened(tests: Any) -> Iterator[Any]:
    for test in tests:
        yield from _flattened(test) if isinstance(test, unittest.TestSuite) else [test]


def _never_skip(condition: object, reason: str) -> Any:
    return lambda test: test
