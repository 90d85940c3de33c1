"""A worker that loads a suite together with a submission, and then runs one test at a time."""

import inspect
import io
import linecache
import os
import re
import subprocess
import sys
import traceback
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import gradescope_utils.autograder_utils.decorators  # noqa: F401  # once, for every worker
from gradescope_utils.autograder_utils import files as gradescope_files

from ...values import wire
from ..loader import Loader, Place, kind_of
from ..prints import Prints
from ..program import Program
from ..protocol import CUT_SHORT, FAULTS, Frame
from ..requests import Worker
from .importing import Placeholders, StudentFinder
from .monitor import Monitor
from .protocol import SOURCE, SUBMISSION, Plan, Report, Test

_GRADESCOPE_PATH = re.compile(rb"(?<![\w./])/autograder(?=/(source|submission|results)\b|/?['\"])")
_FOLDER = re.compile(rf"^(/.*?|\.\.)/({SOURCE}|{SUBMISSION})/")
_MOST_READABLE = 2**22  # characters of its own prints that a test can read back


class SuiteWorker(Worker):
    """A subclass fills in `collect` and `run` for one framework."""

    def prepare(self, plan: Sequence[Any]) -> None:
        """Make the working folder look as Gradescope's /autograder does."""
        self.plan = Plan(*plan)
        self.home = os.getcwd()
        os.makedirs(SUBMISSION, exist_ok=True)
        os.makedirs("results", exist_ok=True)
        os.environ["HOME"] = os.environ["TMPDIR"] = self.home
        os.chdir(SOURCE)
        for path in map(Path, self.plan.relocate):
            path.write_bytes(_GRADESCOPE_PATH.sub(lambda _: self.home.encode(), path.read_bytes()))
        sys.modules.setdefault("subprocess32", subprocess)
        self.renamed: Sequence[str] = ()
        gradescope_files.SUBMISSION_BASE = os.path.join(self.home, SUBMISSION)
        gradescope_files.check_submitted_files = self._check_submitted_files

    def _check_submitted_files(self, paths: Iterable[str], base: str | None = None) -> list[str]:
        folder = base or gradescope_files.SUBMISSION_BASE
        return [p for p in paths if p in self.renamed or not os.path.isfile(Path(folder, p))]

    def load(
        self,
        own: Sequence[str],
        handed_in: Sequence[str],
        graded: Mapping[str, str],
        stopped: Mapping[Place, str],
        packages: Sequence[str],
        output_chars: int,
        imports: bool,
    ) -> object:
        """Import the tests, and so the student's files. Return the lines that were skipped."""
        self._output_chars, self._stopped = output_chars, stopped
        names = {name: file for file, own_names in self.plan.wanted.items() for name in own_names}
        self.loader = Loader({}, names, stopped, packages)
        self.program = Program(self.loader, handed_in, names)
        self.out: Prints | Buffer = self.program.out
        self.err: Prints | Buffer = self.program.err
        self.tests: dict[str, Any] = {}  # by key
        self.broken: dict[str, BaseException] = {}  # the files that couldn't be imported
        self._seen: Counter[str] = Counter()
        self.monitor = Monitor(self.home, own, self.plan.private)
        sys.argv = ["run_tests.py"]
        sys.stdout, sys.stderr = self.out.stream, self.err.stream
        sys.path[:0] = dict.fromkeys(os.path.abspath(path) for path in [*self.plan.path, ""])
        self.finder = StudentFinder(
            self.loader, [*own, *self.plan.placeholders], salvage=self.plan.salvage
        )
        sys.meta_path.insert(0, self.finder)
        if self.plan.placeholders:
            sys.meta_path.insert(0, Placeholders(self.plan.wanted, self.plan.placeholders))
        self.loader.announce = self._announce
        self.collect()
        self.finder.is_loading = False
        self._told = len(self.loader.skipped)
        return self.loader.skipped[:100]

    def _announce(self, place: Place) -> None:
        if os.getpid() == self._pid:  # a timeout decorator may run a test in a child
            self._tell("at", place)

    def collect(self) -> None:
        """Import each test file after `begin_file`, and `add` its tests."""
        raise NotImplementedError

    def describe(self, test: Any) -> tuple[str, str, Any, bool]:
        """Return a test's whole name, its short name, its function, and whether it is left out."""
        raise NotImplementedError

    def run(self, test: Any, following: Any) -> tuple[BaseException | None, str | None]:
        """Run a test. Return what it failed with, and why it was skipped."""
        raise NotImplementedError

    def begin_file(self, file: str) -> None:
        """Say which file is to blame for any hang. Raise if that has already happened."""
        if reason := self._stopped.get((file, 1)):
            raise Stopped(f"Loading {file} was stopped, because {reason}.")
        self.loader.move_to((file, 1))

    def failed_to_import(self, file: str, error: BaseException) -> None:
        if kind_of(error) in FAULTS:
            raise error
        self.broken[file] = error

    def add(self, file: str, name: str, test: Any) -> None:
        """Keep a test under a key that doesn't depend on any value of the student's."""
        self._seen[key := f"{file}::{name}"] += 1
        self.tests[f"{key}::{self._seen[key]}"] = test

    def listing(self) -> object:
        """Return the tests, why any file couldn't be imported, and what the suite patches."""
        tests = []
        for key, test in self.tests.items():
            name, label, function, is_left_out = self.describe(test)
            if not is_left_out:
                tests.append(list(_described(key, name, label, function)))
        errors = [self._account(file, error) for file, error in self.broken.items()]
        return [tests, errors, self.monitor.patched()]

    def _account(self, file: str, error: BaseException) -> str:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if frame.filename.startswith(self.home)]
        lines = [*traceback.format_list(own[-3:]), *traceback.format_exception_only(error)]
        return f"In {file}:\n{''.join(lines).rstrip()}".replace(f"{self.home}/{SOURCE}/", "")

    def test(self, key: str, following: str, renamed: Sequence[str]) -> object:
        """Run one test. `following` is the key of the next, whose fixtures are to be kept."""
        self.renamed, self.replies = renamed, []
        test, file = self.tests.get(key), key.partition("::")[0]
        self.capture()
        error: BaseException | None
        if test is None:
            absent = Stopped("This test could not be made from your files.")
            function, error, skipped = None, self.broken.get(file, absent), None
        else:
            error, skipped = self.run(test, self.tests.get(following))
            function = self.describe(test)[2]
        if os.getpid() != self._pid:  # the student forked, and both halves came back here
            os._exit(0)
        out, err = self.out.take(), self.err.take()
        frames = self._own_frames(error) if error is not None else []
        if error is not None and kind_of(error) in FAULTS:
            return [[kind_of(error), b"", [], "", frames, "", ""]]
        lines, self._told = self.loader.skipped[self._told :], len(self.loader.skipped)
        value = getattr(function, "__leaderboard_value__", None)
        report = Report(
            error=type(error).__name__ if error is not None else "",
            message=self._message_of(error) if error is not None else "",
            frames=frames,
            skipped=skipped,
            printed=self._as_on_gradescope(out + "\n" * bool(err and out[-1:] != "\n") + err),
            score=_number(getattr(function, "__score__", None)),
            value=value[:200] if isinstance(value, str) else _number(value),
            notes=[str(line) for line in lines[:10]],
            opened=self.monitor.opened[:10],
            patched=self.monitor.patched(function)[:50],
            started=self.monitor.take_started(),
            lasting=self.monitor.lasting[-100:],
        )
        return [wire.encode(list(report))]

    def capture(self) -> None:
        """Start to keep what is printed, afresh."""
        self.out.limit = self.err.limit = self._output_chars
        self.out.take(), self.err.take()
        sys.stdout, sys.stderr = self.out.stream, self.err.stream
        self.finder.streams = sys.stdin, sys.stdout

    def _own_frames(self, error: BaseException) -> list[Frame]:
        """Return the student's frames, also of a file that a test has loaded by its path."""
        sources, stack = self.loader.sources, list(traceback.walk_tb(error.__traceback__))
        for file in {frame.f_code.co_filename for frame, _ in stack} & self.monitor.own:
            if file not in sources.lines:
                sources.add(file, "".join(linecache.getlines(file)))
        frames = sources.own_frames(stack)
        return [frame._replace(file=_FOLDER.sub("", frame.file)) for frame in frames]

    def _message_of(self, error: BaseException) -> str:
        text = "(its message could not be shown)"
        with suppress(BaseException):
            text = str(error)
        if isinstance(error, ModuleNotFoundError):
            stem = str(error.name).replace(".", "/")
            for file in self.plan.wanted:
                if f"/{stem}.py" in f"/{file}" or file.startswith(f"{stem}/"):
                    return f"{text}. There is no {file} in your upload."
        if isinstance(error, ImportError | NameError):
            text = self.loader.message_of(error)
        text = re.sub(r" at 0x[0-9a-f]+>", ">", self._as_on_gradescope(text))  # it varies
        return text[: self._output_chars] + CUT_SHORT * (len(text) > self._output_chars)

    def _as_on_gradescope(self, text: str) -> str:
        return text.replace(self.home, "/autograder")


class Stopped(Exception):
    """A test can't be run. The message says why."""


class Buffer(io.StringIO):
    """Like `Prints`, but a test can read it back, as under gradescope-utils' runner."""

    limit = 0

    @property
    def stream(self) -> "Buffer":
        return self

    def write(self, text: str) -> int:
        room = _MOST_READABLE - self.tell()
        return super().write(text if len(text) <= room else text[: max(room, 0)])

    def take(self) -> str:
        text = self.getvalue()
        self.seek(0)
        self.truncate()
        return text[: self.limit] + CUT_SHORT * (len(text) > self.limit)

    def close(self) -> None:
        """Stay open, whatever the student closes."""


def _described(key: str, name: str, label: str, function: Any) -> Test:
    def mark(name: str) -> Any:
        return getattr(function, f"__{name}__", None)

    sets_score, owner = False, getattr(function, "__self__", None)
    with suppress(TypeError, ValueError):
        sets_score = "set_score" in inspect.signature(function).parameters
    return Test(
        key=key,
        name=name,
        label=label,
        group=type(owner).__name__ if owner else key.partition("::")[0],
        weight=_number(mark("weight")),
        sets_score=sets_score,
        number=str(mark("number") or ""),
        tags=[str(tag) for tag in mark("tags") or ()],
        visibility=str(mark("visibility") or ""),
        error_text=str(mark("hide_errors") or ""),
        column=str(mark("leaderboard_column") or ""),
        order=str(mark("leaderboard_sort_order") or ""),
    )


def _number(value: Any) -> float | None:
    with suppress(Exception):
        return float(value)
    return None
