"""Runs a suite with pytest, through its hooks."""

import os
from collections.abc import Generator
from contextlib import redirect_stdout
from typing import Any

import pytest

from ..prints import Prints
from .base import Stopped, SuiteWorker

_UNWANTED = ("cacheprovider", "faulthandler", "unraisableexception", "threadexception")


class PytestWorker(SuiteWorker):
    def collect(self) -> None:
        self._plugin = _Plugin(self)
        arguments = [
            "-s",
            "--no-header",
            "--tb=no",
            "--rootdir=.",
            "--confcutdir=.",
            f"--basetemp={self.home}/tmp",
        ]
        arguments += [f"-pno:{name}" for name in _UNWANTED]
        try:
            self.begin_file("conftest.py")
            config = pytest.Config.fromdictargs({"args": [*arguments, *self.plan.tests]}, arguments)
            config.pluginmanager.register(self._plugin)
            session = pytest.Session.from_config(config)
            with redirect_stdout(Prints().stream):  # where pytest then draws its progress
                config.hook.pytest_configure.call_historic(kwargs={"config": config})
            config.hook.pytest_sessionstart(session=session)
            items = session.perform_collect(list(self.plan.tests))
        except BaseException as error:
            for file in self.plan.tests:
                self.failed_to_import(file, _cause(error))
            return
        for item in items:
            file, _, name = item.nodeid.partition("::")
            self.add(file, name.partition("[")[0], item)

    def describe(self, test: Any) -> tuple[str, str, Any, bool]:
        function = getattr(test, "obj", None)
        summary = (getattr(function, "__doc__", None) or "").strip().partition("\n")[0].strip()
        summary = summary and f"{summary} {''.join(test.name.partition('[')[1:])}".strip()
        # One that is skipped on a condition is listed, as that may depend on the student.
        expected_to_fail = any(not mark.args for mark in test.iter_markers("xfail"))
        is_left_out = expected_to_fail or test.get_closest_marker("skip") is not None
        return summary or test.nodeid, summary or test.name, function, is_left_out

    def run(self, test: Any, following: Any) -> tuple[BaseException | None, str | None]:
        plugin = self._plugin
        plugin.error = plugin.skip_reason = None
        try:
            test.ihook.pytest_runtest_protocol(item=test, nextitem=following)
        except BaseException as error:  # pytest lets a KeyboardInterrupt through
            return error, None
        return plugin.error, plugin.skip_reason


class _Plugin:
    def __init__(self, worker: SuiteWorker) -> None:
        self._worker = worker
        self.error: BaseException | None = None
        self.skip_reason: str | None = None

    @pytest.hookimpl(tryfirst=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Any:
        """Import a test file ourselves, to keep its exception and not only the text of it."""
        if isinstance(collector, pytest.Module):
            try:
                self._worker.begin_file(collector.nodeid)
                collector.obj  # noqa: B018
            except BaseException as error:
                self._worker.failed_to_import(collector.nodeid, _cause(error))
                return pytest.CollectReport(collector.nodeid, "passed", None, [])
        return None

    def pytest_exception_interact(self, node: Any, call: Any) -> None:
        if call.when == "collect":
            inside = os.path.relpath(node.path, self._worker.loader.folder)
            for file in self._worker.plan.tests:
                if inside == "." or f"{file}/".startswith(f"{inside}/"):
                    self._worker.failed_to_import(file, _cause(call.excinfo.value))

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_call(self) -> Generator[None, Any, Any]:
        self._worker.monitor.in_test = True
        try:
            return (yield)
        finally:
            self._worker.monitor.in_test = False

    @pytest.hookimpl(wrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: Any, call: Any) -> Generator[None, Any, Any]:
        item._repr_failure_py = lambda *args, **kwargs: ""  # which takes longer than most tests
        report = yield
        error = call.excinfo.value if call.excinfo else Stopped(str(report.longrepr))
        if report.failed and self.error is None:
            self.error = error
        elif report.skipped:
            self.skip_reason = str(error)
        return report


def _cause(error: BaseException) -> BaseException:
    """Return the exception that pytest has wrapped in one of its own."""
    is_wrapped = type(error).__name__ in ("CollectError", "ConftestImportFailure")
    return error.__cause__ or error if is_wrapped else error
