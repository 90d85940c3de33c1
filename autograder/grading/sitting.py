"""What a grader sees of the student's code: the `check` and `student` fixtures."""

import builtins
from collections.abc import Sequence
from typing import Any

from ..assignment.settings import nearest
from ..assignment.store import Store, StoredCase, is_hidden
from ..errors import GraderFault
from ..sandbox.channel import Budget
from ..sandbox.runner import Runner
from ..values import wire
from ..values.compare import Tolerance
from ..worker.protocol import Outcome
from .observation import CaseResult, observe


class Failure(Exception):
    """The student's code gave a wrong answer, or none."""

    def __init__(self, seen: CaseResult, *, stored: bool) -> None:
        self.seen = seen
        self.stored = stored  # whether the case has a stored answer

    def __str__(self) -> str:
        return self.seen.outcome.message


def observe_all(
    runner: Runner, cases: Sequence[StoredCase], budget: Budget, tolerance: Tolerance
) -> list[CaseResult]:
    outcomes = runner.call([case.script for case in cases], budget)
    # The outcomes come first in the zip, so that the runner gets to finish.
    return [
        observe(case, outcome, tolerance, size)
        for (outcome, size), case in zip(outcomes, cases, strict=False)
    ]


class Sitting:
    """One run of one grader. It is the `check` fixture, and remembers what it saw."""

    def __init__(
        self,
        function: str,
        runner: Runner,
        budget: Budget,
        store: Store,
        tolerance: Tolerance,
        *,
        public: bool,
    ) -> None:
        self._function = function
        self._runner = runner
        self._budget = budget
        self._store = store
        self._tolerance = tolerance
        self._public = public
        self.groups: tuple[str, ...] = ()
        self.observations: list[CaseResult] = []
        self.last_call: CaseResult | None = None

    def __call__(self, group: str) -> None:
        seen = observe_all(self._runner, self.cases(group), self._budget, self._tolerance)
        self.groups += (group,)
        self.observations += seen
        for observation in seen:
            if observation.problem:
                raise Failure(observation, stored=True)

    def cases(self, group: str) -> list[StoredCase]:
        cases = self._store.cases(self._function, group)
        if not cases:
            known = self._store.groups.get(self._function, {})
            raise GraderFault(
                f"{self._function} has no cases named {group!r}.{nearest(group, known)}"
            )
        if self._public and is_hidden(group):
            raise GraderFault(f"A public check of {self._function} would show the {group!r} cases.")
        return cases

    def only_call(self) -> list[bytes]:
        """The scripts of the one group that it checked, if it did nothing else."""
        if len(self.groups) != 1 or self.last_call:
            return []
        return [case.script for case in self.cases(self.groups[0])]

    @property
    def student(self) -> "Remote":
        return Remote(self, None, 0)

    def perform(
        self, owner: "Remote", name: str, args: list[Any] | None, kwargs: Any = None
    ) -> Any:
        """Call or read something in the worker. Its exceptions are raised here too."""
        script = wire.encode([[name, args, kwargs]], other=_as_handle)
        if owner._object and owner._generation != self._runner.generation:
            outcome = Outcome("missing", message="The object was lost when its process ended.")
        else:
            handle = owner._object.handle if owner._object else None
            [(outcome, _)] = self._runner.call([script], self._budget, handle)
        problem = None if outcome.kind == "returned" else outcome.kind
        self.last_call = CaseResult(StoredCase(script, None), outcome, problem)
        if problem:
            raise _failure_type(outcome.error)(self.last_call, stored=False)
        if isinstance(outcome.value, wire.Opaque) and outcome.value.handle is not None:
            return Remote(self, outcome.value, self._runner.generation)
        return outcome.value


class Remote:
    """The student's module, or one of its objects. It stays in the worker; only data comes back."""

    def __init__(self, sitting: Sitting, stand_in: wire.Opaque | None, generation: int) -> None:
        self._sitting = sitting
        self._object = stand_in
        self._generation = generation

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        value = self._sitting.perform(self, name, None)
        if not (isinstance(value, Remote) and value._is_callable()):
            return value
        return lambda *args, **kwargs: self._sitting.perform(self, name, list(args), kwargs)

    def _is_callable(self) -> bool:
        return bool(self._object and self._object.description == wire.CALLABLE)

    def __repr__(self) -> str:
        return f"<{self._object.description}>" if self._object else "<the student's module>"


def _as_handle(value: object) -> wire.Opaque:
    if isinstance(value, Remote) and value._object:
        return value._object
    raise GraderFault(f"A grader can pass only data to the student's code, not {type(value)}.")


def _failure_type(error: str) -> type[Failure]:
    """Also the built-in exception of that name, so that `pytest.raises` works."""
    built_in = getattr(builtins, error, None)
    if isinstance(built_in, type) and issubclass(built_in, Exception) and "Group" not in error:
        return Failure if built_in is Exception else type(error, (Failure, built_in), {})
    return Failure
