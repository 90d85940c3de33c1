"""Feeds uploads to a workforce, a few at a time, so that memory doesn't grow with the class."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import AbstractContextManager
from typing import NamedTuple

from ..submission.upload import Refusal, Upload
from .marker import Marked, fault


class Task(NamedTuple):
    name: str
    key: str
    upload: Upload | Refusal


class Workforce(NamedTuple):
    submit: Callable[[Upload | Refusal], Future[Marked]]
    size: int
    death: type[Exception] = BrokenExecutor  # the error that means a grading process was killed


def marked(
    tasks: Iterable[Task], hire: Callable[[], AbstractContextManager[Workforce]]
) -> Iterator[tuple[Task, Marked]]:
    """In order of finishing. If a grading process dies, its tasks get one more try, each alone."""
    waiting = iter(tasks)
    upcoming = next(waiting, None)
    suspects: deque[Task] = deque()
    while upcoming or suspects:
        with hire() as workforce:
            running: dict[Future[Marked], Task] = {}
            try:
                while suspects:
                    yield suspects[0], workforce.submit(suspects[0].upload).result()
                    suspects.popleft()
                while upcoming or running:
                    while upcoming and len(running) < 2 * workforce.size:
                        running[workforce.submit(upcoming.upload)] = upcoming
                        upcoming = next(waiting, None)
                    for future in wait(running, return_when=FIRST_COMPLETED).done:
                        result = future.result()
                        yield running.pop(future), result
            except workforce.death:
                if suspects:
                    yield suspects.popleft(), fault("The grading process was killed, twice.")
                suspects.extend(running.values())
