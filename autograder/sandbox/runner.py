"""Calls a submission's functions in a worker, which is replaced whenever it dies or hangs."""

import math
import signal
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, NamedTuple

from ..worker.protocol import FAULTS, Frame, Outcome, outcome_from
from .channel import Budget, Channel, Fault
from .launcher import ForkServer
from .limits import MEGABYTE, Limits

_MAX_STOPS = 8
_AHEAD_SECONDS, _AHEAD_BYTES = 0.5, MEGABYTE
_CRASHES = (signal.SIGSEGV, signal.SIGBUS, signal.SIGILL, signal.SIGFPE, signal.SIGABRT)


@dataclass
class Submission:
    """The code to run, and what its first worker found out about loading it."""

    filename: str
    source: bytes
    files: Mapping[str, bytes] = field(default_factory=dict)
    salvage: bool = True
    deadline: float = math.inf
    graded: Sequence[str] = ()  # the names that the homework asks for
    compiled: bytes | None = None
    stopped_lines: dict[tuple[str, int], str] = field(default_factory=dict)
    notes: list[str] | None = None
    unloadable: str = ""

    def own_frames(self, stack: Sequence[Frame]) -> tuple[Frame, ...]:
        """The innermost frame that is the student's, with its code."""
        for frame in stack:
            source = self.source if frame.file == self.filename else self.files.get(frame.file)
            if source:
                code = b"".join(source.splitlines()[frame.line - 1 : frame.line])
                return (frame._replace(code=code.strip()[:200].decode(errors="replace")),)
        return ()


class StandIns(NamedTuple):
    examples: Sequence[bytes]  # a script for each function that is stood in for
    answer: Callable[[str, list[Any]], list[Any]]  # [its right value], or [] if there is none


class Runner:
    """A server has one worker at a time, so runners take it from one another."""

    def __init__(
        self, server: ForkServer, submission: Submission, stand_ins: StandIns | None = None
    ) -> None:
        self._server = server
        self._limits = server.limits
        self._submission = submission
        self._stand_ins = stand_ins
        self._channel: Channel | None = None
        self._users: set[int] = set()  # the budgets, so the functions, that this worker has served
        self._place: tuple[str, int] | None = None  # the top-level line being run
        self._ready: list[
            tuple[Sequence[bytes], list[tuple[Outcome, int]]]
        ] = []  # the next is last
        self.generation = 0  # handles from an earlier worker mean nothing to this one

    def budget(self, seconds: float) -> Budget:
        return Budget(seconds, self._limits.wall_seconds, self._submission.deadline)

    def run_ahead(self, calls: Sequence[Sequence[bytes]]) -> None:
        """Make these calls in one go, which saves a round trip each, for `call` to hand out.

        At any sign of trouble the worker and all its answers are dropped, so no verdict is ever
        reached here: the calls are then made one by one, as if this had never happened.
        """
        if not (channel := self.start()):
            return
        budget = self.budget(min(_AHEAD_SECONDS, self._limits.function_seconds / 4))
        ready, room = [], _AHEAD_BYTES
        try:
            channel.request("call", [list(chain.from_iterable(calls)), None, []], budget)
            for scripts in calls:
                outcomes = []
                for _ in scripts:
                    outcomes.append((self._next_outcome(channel, budget), channel.last_size))
                    room -= channel.last_size
                    if room < 0 or outcomes[-1][0].kind in FAULTS:
                        raise Fault("crashed")
                ready.append((scripts, outcomes))
        except Fault:
            self.stop()
        else:
            self._ready = ready[::-1]
            self._users.add(id(budget))

    def call(
        self, scripts: Sequence[bytes], budget: Budget, subject: int | None = None
    ) -> Iterator[tuple[Outcome, int]]:
        """Each script's outcome and its size on the wire, up to the first fault. Read them all."""
        if self._ready and self._ready[-1][0] == scripts:
            yield from self._ready.pop()[1]
            return
        if budget.spent:
            yield self._fault("time", budget), 0
            return
        if not (channel := self.start()):
            yield Outcome("missing", message=self._submission.unloadable), 0
            return
        examples = self._stand_ins.examples if self._stand_ins and not self._users else []
        self._users.add(id(budget))
        done = 0
        for outcome in self._outcomes(channel, [scripts, subject, examples], len(scripts), budget):
            if outcome.kind in FAULTS:
                break
            done += 1
            yield outcome, channel.last_size
        else:
            return
        self.stop()
        blame_is_unclear = len(scripts) > 1 or len(self._users) > 1
        if outcome.kind == "time" or subject is not None or not blame_is_unclear:
            yield self._fault(outcome.kind, budget)._replace(frames=outcome.frames), 0
            return
        # Another function may have left a mess, and replies die with their worker. So try again,
        # in a fresh one, a script at a time.
        for script in scripts[done:]:
            [(outcome, size)] = self.call([script], budget)
            yield outcome, size
            if outcome.kind in FAULTS:
                return

    def _outcomes(
        self, channel: Channel, request: list[object], count: int, budget: Budget
    ) -> Iterator[Outcome]:
        # Out of time, a worker sends what it has and then where it is stuck. If it can't, as it
        # is inside C code, its crash report says where.
        signals = [signal.SIGXCPU, signal.SIGABRT]
        in_time = True
        try:
            channel.request("call", request, budget)
            while count:
                try:
                    outcome = self._next_outcome(channel, budget)
                except Fault as fault:
                    if fault.kind != "time" or not signals:
                        raise
                    channel.signal(signals.pop(0))
                    in_time, budget = False, Budget(0.5, 2)
                    continue
                count -= 1
                yield outcome
        except Fault as fault:
            frames = self._submission.own_frames(fault.frames)
            yield Outcome(fault.kind if in_time else "time", frames=frames)
        if not in_time:
            self.stop()

    def _next_outcome(self, channel: Channel, budget: Budget) -> Outcome:
        while True:
            match channel.receive(budget):
                case "outcome", reply if outcome := outcome_from(reply, self._limits.output_chars):
                    return outcome
                case "ask", [str(function), list(args)] if self._stand_ins:
                    began = time.monotonic()
                    answer = self._stand_ins.answer(function, args)
                    budget.wall_seconds -= time.monotonic() - began
                    channel.send(answer, budget)
                case _:
                    raise Fault("crashed")

    def _fault(self, kind: str, budget: Budget) -> Outcome:
        if kind == "time" and time.monotonic() > self._submission.deadline:
            reason = (
                f"was stopped when the whole run's {self._limits.total_seconds:g} s were used up"
            )
        else:
            reason = self._reason(kind, budget.allowed)
        return Outcome(kind, message=reason)

    def _reason(self, kind: str, seconds: float) -> str:
        if kind != "crashed":
            return _limit_passed(kind, seconds, self._limits)
        status = self._server.exit_status()
        if -status in _CRASHES:
            return f"crashed Python ({signal.strsignal(-status)})"
        return "ended the Python process, or cut its link to the grader"

    def stop(self) -> None:
        self._channel = None
        self._server.retire()

    def start(self) -> Channel | None:
        """Load the submission if need be, leaving out each line that has to be stopped."""
        submission = self._submission
        if self._channel and self._channel.closed:
            self._channel = None
        while self._channel is None and not submission.unloadable:
            channel = Channel(self._server)
            self.generation += 1
            self._users = set()
            self._place = None
            try:
                self._load(channel)
                self._channel = channel
            except Fault as fault:
                self.stop()
                reason = f"it {self._reason(fault.kind, self._limits.load_seconds)}"
                stopped = submission.stopped_lines
                if self._place and self._place not in stopped and len(stopped) < _MAX_STOPS:
                    stopped[self._place] = reason
                else:
                    submission.unloadable = f"{submission.filename} could not be loaded: {reason}."
        if submission.notes and not submission.salvage:
            submission.unloadable = (
                f"{submission.filename} must load without any error. {submission.notes[0]}"
            )
        return None if submission.unloadable else self._channel

    def _load(self, channel: Channel) -> None:
        submission, limits = self._submission, self._limits
        # What loaded in time once must not be stopped on a later, slightly slower run.
        budget = self.budget(limits.load_seconds * (1 if submission.notes is None else 2))
        if submission.compiled is None:
            compiling = self.budget(limits.function_seconds)
            channel.request("compile", [submission.source, submission.filename], compiling)
            submission.compiled = channel.receive(compiling, 64 * MEGABYTE)[1]
        request = [
            submission.filename,
            submission.compiled,
            {**submission.files, submission.filename: submission.source},
            submission.graded,
            submission.stopped_lines,
            submission.salvage,
            limits.output_chars,
        ]
        channel.request("load", request, budget)
        while True:
            match channel.receive(budget):
                case "at", [str(file), int(line)] if len(file) < 1000 and 0 <= line < 2**31:
                    self._place = file, line
                case "fault", str(kind) if kind in FAULTS:
                    raise Fault(kind)
                case "done", list(notes) if all(isinstance(note, str) for note in notes):
                    break
                case _:
                    raise Fault("crashed")
        if submission.notes is None:
            submission.notes = [note[:700] for note in notes[:100]]


def _limit_passed(kind: str, seconds: float, limits: Limits) -> str:
    return {
        "time": f"ran past its time limit of {seconds:g} s",
        "memory": f"needed more than the {limits.memory_mb} MB of memory allowed",
        "disk": f"wrote more than the {limits.disk_mb} MB of files allowed",
        "processes": f"started more than the {limits.processes} processes and threads allowed",
    }[kind]
