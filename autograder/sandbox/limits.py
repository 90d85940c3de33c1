"""What a submission may use. The defaults fit Gradescope's smallest container."""

import math
import time
from contextlib import suppress
from dataclasses import dataclass

MEGABYTE = 2**20


@dataclass(frozen=True)
class Limits:
    function_seconds: float = 10  # computing or asleep, over all the checks of one function
    load_seconds: float = 5  # likewise, for the file's top-level statements
    wall_seconds: float = 60  # by the clock, for either: a backstop
    total_seconds: float = 400  # by the clock, for the whole submission
    memory_mb: int = 384
    disk_mb: int = 64
    processes: int = 64  # threads count too
    output_chars: int = 2000  # kept from each call's prints; more is dropped, not punished
    upload_mb: int = 32
    upload_files: int = 1000


class Deadline:
    """The time left to a whole submission, by a clock that stops while the grader is suspended."""

    def __init__(self, seconds: float) -> None:
        self.allowed = self._left = seconds
        self.charged = 0.0  # the part of it in which the submission had a CPU, or slept
        self._last = time.monotonic()

    @property
    def left(self) -> float:
        now = time.monotonic()
        self._left -= min(now - self._last, 1)  # whoever waits for a worker asks more often
        self._last = now
        return self._left


class Budget:
    """The time left to a piece of work: computing or asleep, and by the clock."""

    def __init__(
        self,
        seconds: float,
        wall_seconds: float,
        deadline: Deadline | None = None,
        *,
        strict: bool = True,
    ) -> None:
        """A `strict` budget decides a grade, so a busy machine must not be what uses it up."""
        self.allowed = seconds
        self._wall_allowed = wall_seconds
        self._used = self._waited = 0.0
        self._deadline = deadline or Deadline(math.inf)
        self._strict = strict

    def charge(self, seconds: float, wall_seconds: float) -> None:
        self._used += seconds
        self._waited += wall_seconds
        self._deadline.charged += seconds

    @property
    def left(self) -> float:
        return self.allowed - self._used

    @property
    def spent(self) -> bool:
        over = self._used >= self.allowed or self._waited >= self._wall_allowed
        return over or self._deadline.left <= 0

    @property
    def starved(self) -> bool:
        """Whether the clock ran out while the work was mostly waiting for a CPU."""
        deadline = self._deadline
        own = self._waited >= self._wall_allowed and 4 * self._used < self._waited
        whole = deadline.left <= 0 and 8 * deadline.charged < deadline.allowed
        return self._strict and self._used < self.allowed and (own or whole)


def set_limit(kind: int, most: int) -> None:
    import resource  # not on Windows, where settings are still read

    with suppress(ValueError):  # the limit that we inherited is already lower
        resource.setrlimit(kind, (most, most))
