"""Runs a submission's code in a worker, which is replaced whenever it dies or hangs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple, Protocol

from ..values import wire
from ..worker.loader import Place
from ..worker.protocol import (
    FAULTS,
    MAX_REPLY,
    Frame,
    Outcome,
    Skipped,
    frames_from,
    outcome_from,
    skipped_from,
)
from .limits import Budget, Deadline, Limits

_MAX_STOPS = 8
_LOCATING_SECONDS = _IS_CLEAN_SECONDS = 1

Listener = Callable[[str, Any], object]  # hears a worker's news, and answers its questions


class Fault(Exception):
    """The worker passed a limit, died or broke the protocol. `kind` is one of protocol.FAULTS."""

    def __init__(self, kind: str, frames: Sequence[Frame] = (), replies: Any = None) -> None:
        self.kind = kind
        self.frames = frames
        self.replies = replies  # to the cases that it had finished, if it could still say


class Connection(Protocol):
    """A conversation with one worker, in the sandbox or in the students' local checks."""

    def send(self, requests: Sequence[bytes], budget: Budget) -> None: ...

    def receive(self, budget: Budget, most: int, listener: Listener) -> Any:
        """Return the reply, of at most `most` bytes, to the next request. Raise any `Fault`."""

    def close(self, fault: str = "") -> str:
        """End the worker. After a crash, return how it died."""


class Code(NamedTuple):
    files: Mapping[str, bytes]  # all that goes into the working folder
    own: Sequence[str]  # the Python files among them that the student wrote
    handed_in: Sequence[str]  # those that the homework asks for
    graded: Mapping[str, str] = {}  # the names that the homework asks for, each with its file
    packages: Sequence[str] = ()  # the packages to name when an import fails
    salvage: bool = True


class Job(NamedTuple):
    """Some cases to run in a row, within a budget."""

    scripts: Sequence[bytes]
    budget: Budget
    room: int = MAX_REPLY  # for each value that comes back
    exact_types: bool = False

    def request(self) -> bytes:
        encode = _call_request if len(self.scripts) > 1 else _call_request.__wrapped__
        return encode(tuple(self.scripts), self.room, self.exact_types)


@lru_cache(maxsize=512)  # every student is sent the same checks
def _call_request(scripts: tuple[bytes, ...], room: int, exact_types: bool) -> bytes:
    return wire.join([*map(wire.encode, ["call", room, exact_types]), *scripts])


def request(verb: str, *arguments: object) -> bytes:
    """Encode a call of the method `verb` of `worker.requests.Worker`."""
    return wire.encode([verb, *arguments])


class Runner:
    def __init__(
        self, connect: Callable[[Mapping[str, bytes]], Connection], limits: Limits, code: Code
    ) -> None:
        """`connect` starts a new worker with these files in its folder."""
        self.limits = limits
        self.deadline = Deadline(limits.total_seconds)
        self.skipped: list[Skipped] | None = None  # as the first worker found
        self.unloadable = ""
        self.generation = 0  # objects that an earlier worker kept are gone
        self.is_used = False  # whether the current worker has run anything
        self._connect = connect
        self._code = code
        self._connection: Connection | None = None
        self._imports = True  # whether a new worker starts by importing the files
        self._stopped: dict[Place, str] = {}
        self._place: Place | None = None  # the top-level line being run
        self._examples: list[tuple[bytes, bool]] = []  # of the functions to stand in for
        self._installed = self._examples  # those that the current worker knows of
        self._answer: Callable[[bytes], object] | None = None

    def budget(self, seconds: float) -> Budget:
        return Budget(seconds, self.limits.wall_seconds, self.deadline)

    def stand_in(
        self,
        examples: Sequence[tuple[bytes, bool]] = (),
        answer: Callable[[bytes], object] | None = None,
    ) -> None:
        """Have `answer` take the place of the function of each example, until the next call."""
        self._examples, self._answer = list(examples), answer

    def run(self, jobs: Sequence[Job]) -> list[list[Outcome]]:
        """Return each job's outcomes, up to its first fault. Their values are still encoded."""
        results: dict[int, list[Outcome]] = {}
        while waiting := {n: job for n, job in enumerate(jobs) if n not in results}:
            results.update(self._run_until_fault(waiting))
        return [results[number] for number in range(len(jobs))]

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Use a worker of its own that imports nothing first, unless stand-ins need that."""
        self.stop()
        self._imports = bool(self._examples)
        try:
            yield
        finally:
            self._imports = True
            self.stop()

    def _run_until_fault(self, jobs: dict[int, Job]) -> Iterator[tuple[int, list[Outcome]]]:
        """Send all the jobs at once, which saves a round trip for each."""
        for number in [number for number, job in jobs.items() if job.budget.spent]:
            yield number, [self._outcome_of(Fault("time"), jobs.pop(number).budget)]
        if not jobs:
            return
        if not (connection := self.start()):
            yield from ((n, [Outcome("missing", message=self.unloadable)]) for n in jobs)
            return
        unsent = [job.request() for job in jobs.values()]
        for number, job in jobs.items():
            was_used, self.is_used = self.is_used, True
            try:
                if unsent:
                    connection.send(unsent, job.budget)
                    unsent = []
                most = len(job.scripts) * (job.room + 64 * self.limits.output_chars)
                replies = connection.receive(
                    job.budget, min(most, 2 * job.room + 2**24), self._hear
                )
                yield number, self._checked(replies, len(job.scripts), self.limits.output_chars)
            except Fault as fault:
                yield number, self._after_fault(job, fault, was_used)
                return

    def _checked(self, replies: Any, count: int, output_chars: int) -> list[Outcome]:
        listed = replies[:count] if isinstance(replies, list) else []
        outcomes = [outcome for reply in listed if (outcome := outcome_from(reply, output_chars))]
        for number, outcome in enumerate(outcomes):
            if outcome.kind in FAULTS:
                raise Fault(outcome.kind, outcome.frames, listed[:number])
        if len(outcomes) != count:
            raise Fault("crashed")
        return outcomes

    def _after_fault(self, job: Job, fault: Fault, was_used: bool) -> list[Outcome]:
        """Find the case that is to blame. Another function may have left a mess."""
        last = self._outcome_of(fault, job.budget)
        if fault.kind == "time" and isinstance(fault.replies, list):
            finished = (outcome_from(r, self.limits.output_chars) for r in fault.replies)
            return [*[*filter(None, finished)][: len(job.scripts) - 1], last]
        if len(job.scripts) == 1 and (fault.kind == "time" or not was_used):
            return [last]
        budget = job.budget
        if fault.kind == "time":  # inside C code, so it couldn't say where it was
            budget = self.budget(min(_LOCATING_SECONDS, budget.allowed))
        outcomes: list[Outcome] = []
        for script in job.scripts:
            outcomes += self.run([job._replace(scripts=[script], budget=budget)])[0]
            if outcomes[-1].kind in FAULTS:
                break
        return [*outcomes[:-1], last] if fault.kind == "time" else outcomes

    def act(self, message: bytes, budget: Budget, most: int) -> Outcome:
        """Return the outcome of one request from a grader's `student` fixture."""
        if budget.spent:
            return self._outcome_of(Fault("time"), budget)
        if not (connection := self.start()):
            return Outcome("missing", message=self.unloadable)
        self.is_used = True
        try:
            connection.send([message], budget)
            return self._checked(connection.receive(budget, most, self._hear), 1, most)[0]
        except Fault as fault:
            return self._outcome_of(fault, budget)

    def ask(self, message: bytes, budget: Budget) -> Any:
        """Return the reply to any other request, or None if there is none."""
        if budget.spent or not (connection := self.start()):
            return None
        try:
            connection.send([message], budget)
            return connection.receive(budget, MAX_REPLY, self._hear)
        except Fault as fault:
            self.stop(fault.kind)
            return None

    def _hear(self, verb: str, content: Any) -> object:
        match verb, content:
            case "ask", bytes(question) if self._answer:
                return self._answer(question)
            case "at", [str(file), int(line)] if len(file) < 1000 and 0 <= line < 2**31:
                self._place = file, line
            case "fault", str(kind) if kind in FAULTS:
                raise Fault(kind)
            case "stuck", [list(replies), list(frames)]:
                raise Fault("time", frames_from(frames), replies)
            case _:
                raise Fault("crashed")
        return None

    def _outcome_of(self, fault: Fault, budget: Budget) -> Outcome:
        """End the worker, if it is at fault, and describe what happened."""
        death = self.stop(fault.kind)
        limits = self.limits
        reason = {
            "time": f"ran past its time limit of {budget.allowed:g} s",
            "memory": f"needed more than the {limits.memory_mb} MB of memory allowed",
            "disk": f"wrote more than the {limits.disk_mb} MB of files allowed",
            "processes": f"started more than the {limits.processes} processes and threads allowed",
        }.get(fault.kind, death)
        if fault.kind == "time" and self.deadline.left <= 0:
            reason = f"was stopped when the whole run's {limits.total_seconds:g} s were used up"
        return Outcome(fault.kind, message=reason, frames=self._own_frames(fault.frames))

    def _own_frames(self, stack: Sequence[Frame]) -> tuple[Frame, ...]:
        """Keep the student's frames. A crash report has others too, and no code."""
        frames = []
        for frame in stack:
            if frame.file in self._code.own:
                code = b"".join(
                    self._code.files[frame.file].splitlines()[frame.line - 1 : frame.line]
                )
                frames.append(frame._replace(code=code.strip()[:200].decode(errors="replace")))
        return tuple(frames)

    def stop(self, fault: str = "") -> str:
        """End the worker, so that whatever comes next gets a fresh one."""
        connection, self._connection, self.is_used = self._connection, None, False
        return connection.close(fault) if connection else ""

    def ensure_clean(self) -> None:
        """Make sure that nothing run so far can affect what comes next.

        A worker that claims this falsely only spoils its own results, so it can be believed.
        """
        if self.is_used and not self.is_clean():
            self.stop()
        self.is_used = False

    def is_clean(self) -> bool:
        """Return whether the worker says that no call so far can affect the next."""
        return self.ask(request("is_clean"), self.budget(_IS_CLEAN_SECONDS)) is True

    def start(self) -> Connection | None:
        """Load the submission if need be, which fills in `skipped` or `unloadable`."""
        main = self._code.handed_in[0]
        while self._connection is None and not self.unloadable:
            self._connection = self._connect(self._code.files)
            self.generation += 1
            self._place, self._installed = None, []
            # What loaded in time once must not be stopped on a later, slightly slower run.
            budget = self.budget(self.limits.load_seconds * (1 if self.skipped is None else 2))
            try:
                self._load(self._connection, budget)
            except Fault as fault:
                outcome = self._outcome_of(fault, budget)
                if not self._skip(self._place, outcome):
                    self.unloadable = f"{main} could not be loaded: it {outcome.message}."
        if self.skipped and not self._code.salvage:
            self.unloadable = f"{main} must load without any error. {self.skipped[0]}"
        if self._connection and not self.unloadable and self._installed != self._examples:
            self._installed = self._examples
            self.ask(request("stand_in", self._examples), self.budget(self.limits.function_seconds))
            if self._connection is None:  # trying the student's own functions is what failed
                self._examples = [(script, False) for script, _ in self._examples]
                return self.start() if self._examples != self._installed else None
        return None if self.unloadable else self._connection

    def skip_last_line(self, fault: Outcome) -> bool:
        """If a fault came while a file of the student's was being imported, leave that line out."""
        is_own = self._place is not None and self._place[0] in self._code.own
        return is_own and self._skip(self._place, fault)

    def _skip(self, place: Place | None, fault: Outcome) -> bool:
        if not place or place in self._stopped or len(self._stopped) >= _MAX_STOPS:
            return False
        self._stopped[place] = f"it {fault.message}"
        return True

    def _load(self, connection: Connection, budget: Budget) -> None:
        _, own, handed_in, graded, packages, _ = self._code
        how = graded, self._stopped, packages, self.limits.output_chars, self._imports
        connection.send([request("load", own, handed_in, *how)], budget)
        skipped = connection.receive(budget, MAX_REPLY, self._hear)
        if not isinstance(skipped, list):
            raise Fault("crashed")
        if self.skipped is None:
            self.skipped = [*filter(None, map(skipped_from, skipped[:100]))]
