"""A pytest session that collects once and runs its items for any number of students.

Every private pytest name that the project uses is in this file, and pyproject.toml bounds the
version: `_prepareconfig`, `Config._do_configure`, `Config._ensure_unconfigure` and
`Function._fixtureinfo`.
"""

import os
from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import pytest
from _pytest.config import _prepareconfig

from ..errors import GraderFault

# Reporting, caching and debugging are ours to do, or of no use here, and they cost time.
_UNWANTED = """
    cacheprovider capture debugging doctest faulthandler junitxml legacypath logging pastebin
    setuponly setupplan stepwise terminal terminalprogress threadexception unraisableexception
    warnings
""".split()  # noqa: SIM905


class Session:
    def __init__(self, folder: Path, plugin: object, own_fixtures: frozenset[str]) -> None:
        self._errors: list[BaseException] = []
        self._collection_errors: list[str] = []
        arguments = [str(folder), "-c", os.devnull, f"--rootdir={folder}", f"--confcutdir={folder}"]
        arguments += ["--import-mode=importlib", "--assert=plain", "--disable-plugin-autoload"]
        arguments += [f"-pno:{name}" for name in _UNWANTED]
        # Nothing that a TA has set for pytest may bear on a grade.
        with pytest.MonkeyPatch.context() as patch:
            for name in [name for name in os.environ if name.startswith("PYTEST_")]:
                patch.delenv(name)
            self._config = _prepareconfig(arguments, [self, plugin])
        # What pytest's core reads of the options of the plugins that are left out.
        vars(self._config.option).update(verbose=0, tbstyle="short", usepdb=False, trace=False)
        self._session = pytest.Session.from_config(self._config)
        self._config._do_configure()
        self._config.hook.pytest_sessionstart(session=self._session)
        self._config.hook.pytest_collection(session=self._session)
        if self._collection_errors:
            raise GraderFault(f"The graders could not be loaded:\n{self._collection_errors[0]}")
        self.items = [item for item in self._session.items if isinstance(item, pytest.Function)]
        # Setting up and reporting are most of pytest's time, and these have no use for either.
        hooked = any(folder.rglob("conftest.py"))
        self.bare = {
            item
            for item in self.items
            if not (hooked or item.cls or list(item.iter_markers()))
            and own_fixtures.issuperset(item.fixturenames)
            and not _overrides_a_fixture(item)
        }

    def call(self, item: pytest.Function, fixtures: dict[str, object]) -> BaseException | None:
        """Run a bare item, and return its error."""
        item.funcargs = fixtures
        try:
            item.runtest()
        except (Exception, pytest.fail.Exception, pytest.skip.Exception) as error:
            return error
        return None

    def run(self, item: pytest.Function, following: pytest.Item | None) -> BaseException | None:
        """Run any item, and return its first error. With nothing following, all fixtures end."""
        self._errors = []
        item = _fresh_copy(item)
        hooks = item.ihook

        def attempt(when: Any, step: Callable[[], object]) -> None:
            call = pytest.CallInfo.from_call(step, when, reraise=KeyboardInterrupt)
            hooks.pytest_runtest_makereport(item=item, call=call)

        attempt("setup", lambda: hooks.pytest_runtest_setup(item=item))
        if not self._errors:
            attempt("call", lambda: hooks.pytest_runtest_call(item=item))
        attempt("teardown", lambda: hooks.pytest_runtest_teardown(item=item, nextitem=following))
        return self._errors[0] if self._errors else None

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(self, call: pytest.CallInfo[None]) -> Generator[None, Any, Any]:
        report = yield
        if call.excinfo:
            self._errors.append(call.excinfo.value)
        return report

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            self._collection_errors.append(report.longreprtext)

    def close(self) -> None:
        self._config.hook.pytest_sessionfinish(session=self._session, exitstatus=0)
        self._config._ensure_unconfigure()


def _overrides_a_fixture(item: pytest.Function) -> bool:
    return any(len(definitions) > 1 for definitions in item._fixtureinfo.name2fixturedefs.values())


def _fresh_copy(item: pytest.Function) -> pytest.Function:
    """An item is made to run once: it keeps its class's instance, added marks and spare errors."""
    copy: pytest.Function = type(item).from_parent(
        item.parent,
        name=item.name,
        originalname=item.originalname,
        callspec=getattr(item, "callspec", None),
        fixtureinfo=item._fixtureinfo,
    )
    copy.own_markers = list(item.own_markers)  # a conftest.py may have added some
    return copy
