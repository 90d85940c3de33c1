"""Runs the reference solution as a submission is run: in a worker, with the same packages."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from ..authoring import top_level_names
from ..sandbox.channel import Channel
from ..sandbox.launcher import ForkServer
from ..sandbox.limits import MEGABYTE, Budget, Limits
from ..sandbox.runner import Code, Runner, request
from ..worker.protocol import MAX_FREE_REPLY, Outcome
from .folder import Assignment

_GENEROUS_SECONDS = 600
_MOST_REMEMBERED = 16 * MEGABYTE


class ReferenceRunner:
    """Has a fork server of its own, which starts only when it is first needed."""

    def __init__(self, assignment: Assignment, limits: Limits, *, confined: bool) -> None:
        self._assignment = assignment
        self._limits = limits
        self._confined = confined
        self._server: ForkServer | None = None
        self._keeps_no_state: bool | None = None
        self._known: dict[bytes, tuple[Outcome, float]] = {}  # with the seconds that it took
        self._known_bytes = 0

    @classmethod
    def trusted(cls, assignment: Assignment) -> "ReferenceRunner":
        """Return one for the instructor's own cases, which needs no confinement."""
        seconds = dict.fromkeys(["function_seconds", "load_seconds"], _GENEROUS_SECONDS)
        seconds |= {"wall_seconds": 3 * _GENEROUS_SECONDS, "total_seconds": 10**9}
        limits = replace(assignment.settings.limits, **seconds, memory_mb=16_000)
        return cls(assignment, limits, confined=False)

    def fresh(self, functions: Iterable[str]) -> Runner:
        """Return a runner that remembers nothing of earlier calls."""
        assignment = self._assignment
        if self._server is None:
            self._server = ForkServer(self._limits, assignment.environment, confined=self._confined)
            own = assignment.solution_files()
            files, packages = own | assignment.provided, assignment.environment.names
            homes = {n: assignment.defined_names.get(n, n) for n in top_level_names(functions)}
            self._code = Code(files, list(own), assignment.files, homes, packages)
        return Runner(partial(Channel, self._server), self._limits, self._code)

    def answerer(self, functions: Iterable[str]) -> Callable[[bytes, Budget], Outcome]:
        """Return a function that runs one student's calls on the reference.

        A class makes the same calls again and again, so the answers are remembered. Each student
        is still charged once for the time of each, or an earlier student could save them time.
        """
        runner, paid = self.fresh(functions), set()

        def answer(script: bytes, budget: Budget) -> Outcome:
            if script in self._known and not budget.spent:
                outcome, seconds = self._known[script]
                budget.charge(0 if hash(script) in paid else seconds, 0)
            else:
                left = budget.left
                outcome = runner.act(request("answer", script), budget, 2 * MAX_FREE_REPLY)
                if outcome.kind == "returned":
                    self._remember(runner, script, outcome, left - budget.left)
            paid.add(hash(script))
            return outcome

        return answer

    def _remember(self, runner: Runner, script: bytes, outcome: Outcome, seconds: float) -> None:
        """Keep an answer, if the reference's code shows that no other call can bear on it."""
        if self._keeps_no_state is None:
            self._keeps_no_state = runner.is_clean()
        if self._known_bytes > _MOST_REMEMBERED:
            self._known, self._known_bytes = {}, 0
        if self._keeps_no_state:
            self._known[script] = outcome, seconds
            self._known_bytes += len(script) + len(outcome.value)

    def close(self) -> None:
        if self._server:
            self._server.close()
