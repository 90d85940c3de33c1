"""Notices, for the class report, a student's code that opens the tests or changes their runner.

It runs in the student's process, so it catches the curious and the careless, not the determined.
"""

import os
import subprocess
import sys
import unittest
from collections.abc import Collection
from contextlib import suppress
from types import FrameType
from typing import Any

from .protocol import SOURCE, SUBMISSION

_FRAMEWORK = """unittest pytest numpy.testing gradescope_utils.autograder_utils.decorators
    gradescope_utils.autograder_utils.files"""
_QUOTING = ("traceback", "warnings")
_STARTS = frozenset(["subprocess.Popen", "os.system", "os.posix_spawn"])


class Monitor:
    def __init__(self, home: str, own: Collection[str], private: Collection[str]) -> None:
        self.opened: list[str] = []
        self.lasting: list[int] = []  # the programs that were started outside any one test
        self.in_test = self._started = False
        self._home, source = home, os.path.join(home, SOURCE)
        self._private = {os.path.join(source, path): path for path in private}
        folders = "", source, os.path.join(home, SUBMISSION), os.path.join(os.pardir, SUBMISSION)
        self.own = {os.path.join(folder, path) for path in own for folder in folders}
        owners: list[Any] = [unittest.TestCase, unittest.TestResult, unittest.TestSuite]
        owners += filter(None, map(sys.modules.get, _FRAMEWORK.split()))
        self._before = [(owner, dict(vars(owner))) for owner in owners]
        sys.addaudithook(self._hear)
        self._note_programs()

    def _note_programs(self) -> None:
        start: Any = subprocess.Popen.__init__

        def noted(process: Any, *args: Any, **kwargs: Any) -> None:
            start(process, *args, **kwargs)
            if not self.in_test:
                self.lasting.append(process.pid)

        subprocess.Popen.__init__ = noted  # type: ignore[assignment,method-assign]

    def take_started(self) -> bool:
        """Tell whether a program has been started since the last time."""
        started, self._started = self._started, False
        return started

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open":
            with suppress(Exception):
                name = self._private.get(os.path.abspath(os.fsdecode(arguments[0])))
                if name and name not in self.opened and self._is_students(sys._getframe(1), name):
                    self.opened.append(name)
        elif event in _STARTS:
            self._started = True

    def _is_students(self, frame: FrameType | None, name: str) -> bool:
        """Tell whether the student's code opens a file, other than one that a test gave it."""
        theirs = []
        while frame:
            file = frame.f_code.co_filename
            if file in self.own:
                theirs.append(frame)
            elif file.startswith(self._home) or frame.f_globals.get("__name__") in _QUOTING:
                break  # the suite's own code, or a traceback that quotes it
            frame = frame.f_back
        if not theirs or name.endswith(".py"):
            return bool(theirs)
        code, values = theirs[-1].f_code, theirs[-1].f_locals
        given = [values.get(parameter) for parameter in code.co_varnames[: code.co_argcount]]
        given += [value for own in given[:1] for value in getattr(own, "__dict__", {}).values()]
        texts = [os.fspath(value) for value in given if isinstance(value, str | os.PathLike)]
        return not any(os.path.basename(text) in name.split("/") for text in texts)

    def patched(self, test: Any = None) -> list[str]:
        """Return the parts of the framework that have been replaced, and the test if it has."""
        found = []
        for owner, before in self._before:
            if not before.items() <= (now := vars(owner)).items():
                changed = [name for name, value in before.items() if now.get(name) is not value]
                found += [f"{owner.__name__}.{name}" for name in changed if name[0] != "_"]
        if getattr(getattr(test, "__code__", None), "co_filename", None) in self.own:
            found.append("a test")
        return found
