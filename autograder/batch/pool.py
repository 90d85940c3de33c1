"""The processes that grade a class, and the loop that feeds them."""

import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, ProcessPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from ..assignment.base import Coursework
from ..errors import GraderFault
from ..feedback.render import Renderer
from ..grading.phases import grade_submission
from ..grading.session import Homework
from ..grading.startup import open_homework
from ..platforms.gradescope import results, rules
from ..platforms.gradescope.metadata import Metadata
from ..platforms.outputs import results_of
from ..result import CheckResult
from ..submission.types import Refusal, Upload
from ..text import printable
from .summary import Summary, summary_of

if TYPE_CHECKING:
    from multiprocessing.sharedctypes import Synchronized

# Imported once for the class, in place of once for each worker that uses them.
_POPULAR = ("fractions", "numpy.ma", "numpy.typing", "string")
# Forked graders import nothing twice. But on macOS, a fork is unsafe once NumPy is loaded.
_START_METHOD = "fork" if sys.platform == "linux" else "spawn"


class Task(NamedTuple):
    name: str
    key: str  # a digest of everything that the result depends on
    upload: Upload | Refusal
    times: Metadata
    student: str  # as their page names them
    student_view: bool  # whether that page shows only what Gradescope shows before the due date


class Output(NamedTuple):
    """What is kept of one graded submission."""

    results: str
    page: str | None
    summary: Summary


def not_graded(cause: str) -> Output:
    """Return the output for a fault of the grader's or the machine's: it has no score."""
    document = results.fault_document()
    del document["score"]  # only Gradescope insists on one
    return Output(results.as_text(document), None, Summary(fault=printable(cause)))


class TaskGrader:
    """What each grading process runs, on this machine or on a cluster."""

    def __init__(self, assignment: Coursework, *secrets: Path, confined: bool) -> None:
        self._assignment = assignment
        self._open = partial(
            open_homework, assignment, *secrets, confined=confined, preload=_POPULAR
        )
        self._stack = ExitStack()
        self._started: tuple[Homework, Renderer] | None = None

    def checks(self) -> tuple[CheckResult, ...]:
        """Return the assignment's checks. Raises if grading can't start at all."""
        return self._start()[0].checks

    def grade(self, task: Task) -> Output:
        """Grade `task`. After trouble with the machine, try once more from a fresh start."""
        for _ in range(2):
            try:
                return self._grade(task)
            except Exception as error:
                self.close()
                known = isinstance(error, GraderFault | OSError)
                cause = str(error) if known else traceback.format_exc()
                if not isinstance(error, OSError | MemoryError):
                    break
        return not_graded(cause)

    def close(self) -> None:
        self._started = None
        with suppress(OSError):  # the trouble that ended it may also stop it from tidying up
            self._stack.close()

    def _start(self) -> tuple[Homework, Renderer]:
        if self._started is None:
            self._started = self._stack.enter_context(self._open()), Renderer(self._assignment)
        return self._started

    def _grade(self, task: Task) -> Output:
        homework, renderer = self._start()
        late = self._assignment.settings.late
        result = rules.with_late_penalty(grade_submission(homework, task.upload), late, task.times)
        document = results_of(result, renderer)
        rules.record_history(document, task.times)
        shown = replace(result.for_student if task.student_view else result, student=task.student)
        return Output(results.as_text(document), renderer.page(shown), summary_of(result))


class Pool(NamedTuple):
    """Grading processes, here or on a cluster."""

    submit: Callable[..., Future[Any]]  # has one of them call a method of its `TaskGrader`
    size: int
    death: type[Exception] = BrokenExecutor  # the error that means that a process was killed


class Scheduler(ExitStack):
    """Starts a pool at once, and another whenever one of its processes is killed."""

    def __init__(self, open_pool: Callable[[], AbstractContextManager[Pool]]) -> None:
        super().__init__()
        self._open_pool = open_pool
        self._pool = self.enter_context(open_pool())
        # One for each process, so that all start up now and not on their first submission.
        self._checks = [self._pool.submit(TaskGrader.checks) for _ in range(self._pool.size)]

    def checks(self) -> tuple[CheckResult, ...]:
        return tuple(wait(self._checks, return_when=FIRST_COMPLETED).done.pop().result())

    def grade(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, Output]]:
        """Yield each task with its output, as they finish.

        Only a few are under way at once, so that memory doesn't grow with the class. If a process
        is killed, those get one more try, each alone.
        """
        waiting = iter(tasks)
        upcoming = next(waiting, None)
        suspects: deque[Task] = deque()
        while upcoming or suspects:
            pool = self._pool
            running: dict[Future[Output], Task] = {}
            try:
                while suspects:
                    yield suspects[0], pool.submit(TaskGrader.grade, suspects[0]).result()
                    suspects.popleft()
                while upcoming or running:
                    while upcoming and len(running) < 2 * pool.size:
                        running[pool.submit(TaskGrader.grade, upcoming)] = upcoming
                        upcoming = next(waiting, None)
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        output = future.result()
                        yield running.pop(future), output
            except pool.death:
                if suspects:
                    yield suspects.popleft(), not_graded("The grading process was killed, twice.")
                suspects.extend(running.values())
                self.close()
                self._pool = self.enter_context(self._open_pool())


def cores() -> int:
    available = getattr(os, "sched_getaffinity", None)
    return len(available(0)) if available else os.cpu_count() or 1


@contextmanager
def local_pool(grader: TaskGrader, size: int) -> Iterator[Pool]:
    """Grade on this machine's cores. No student's code runs in these processes themselves."""
    context = multiprocessing.get_context(_START_METHOD)
    taken = context.Value("i") if size == cores() else None
    executor = ProcessPoolExecutor(size, context, _begin, (grader, taken))
    try:
        yield Pool(lambda *call: executor.submit(_call, *call), size)
    except BaseException:
        for child in multiprocessing.active_children():
            child.kill()
        raise
    finally:
        executor.shutdown(cancel_futures=True)


_grader: TaskGrader  # in each of the pool's processes


def _begin(grader: TaskGrader, taken: "Synchronized[int] | None") -> None:
    """Set up one of the pool's processes. If each can have a core, `taken` counts those in use."""
    global _grader
    _grader = grader
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to act on
    # A grader then isn't woken for each of its worker's messages. Only Linux has this policy.
    with suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
        if taken:  # a grader and its workers take turns, and are quicker on one core's caches
            with taken.get_lock():
                core, taken.value = sorted(os.sched_getaffinity(0))[taken.value], taken.value + 1
            os.sched_setaffinity(0, {core})
    threading.Thread(target=_follow_parent, daemon=True).start()


def _follow_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(method: Callable[..., Any], *args: Any) -> Any:
    return method(_grader, *args)
