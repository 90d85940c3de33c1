"""Follow-through credit: a mistake is charged once, in the function that makes it.

A failing function is run again with its wrong prerequisites replaced by the reference's. The
arguments are then the student's, so the reference runs in a sandbox of its own.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np

from ..assignment.store import StoredCase
from ..authoring import PUBLIC, SEARCH
from ..values import wire
from ..values.compare import as_numbers
from ..worker.protocol import FAULTS
from .checks import CheckRun
from .session import Session

_MAX_QUESTIONS = 50_000


def follow_through(
    session: Session, runs: Sequence[CheckRun], earlier: Sequence[CheckRun] = ()
) -> list[CheckRun]:
    """Return the runs, with each failure that a wrong prerequisite may have caused run again."""
    runs, prerequisites = list(runs), session.homework.settings.prerequisites
    failing = dict.fromkeys(r.spec.function for r in runs if not r.passed and r.kind != "forbidden")
    is_fresh = False
    # Prerequisites come first, so that one that is only let down by another doesn't count as wrong.
    for function in sorted(failing, key=lambda function: len(prerequisites(function))):
        so_far = [*earlier, *runs]
        if not (names := replaceable(session, function, so_far)):
            continue
        if not is_fresh:  # nothing that the wrong functions computed may be left in a cache
            session.runner.ensure_clean()
            is_fresh = True
        # The student's code may expect its own kind of container, or the one that was asked for.
        # And if the reference changes its arguments on the side, the code may expect that or not.
        waiting = [
            n for n, run in enumerate(runs) if run.spec.function == function and not run.passed
        ]
        for converted in True, False:
            with standing_in(session, names, so_far, converted=converted) as stand_ins:
                again = {place: stand_ins.rerun(runs[place]) for place in waiting}
            for place, run in again.items():
                runs[place] = _better(runs[place], run)
            waiting = [
                place
                for place, run in again.items()
                if run.stood_in and not run.passed
                if run.kind == "raised" or stand_ins.has_side_effects
            ]
    return runs


def wrong_functions(runs: Sequence[CheckRun]) -> set[str]:
    return {run.spec.function for run in runs if not run.passed}


def replaceable(session: Session, function: str, runs: Sequence[CheckRun]) -> tuple[str, ...]:
    """Return the function's prerequisites that are wrong, and that the student really attempted."""
    wrong = wrong_functions(runs)
    names = [name for name in session.homework.settings.prerequisites(function) if name in wrong]
    if not names:
        return ()
    outlines = session.outlines(wrong)
    stubs = {name for name in wrong if not outlines[name].attempted}
    return tuple(
        name
        for name in names
        if stubs.isdisjoint([name, *outlines[name].uses]) and _example(session, name)
    )


def _better(first: CheckRun, second: CheckRun) -> CheckRun:
    def merit(run: CheckRun) -> tuple[float, int]:
        return run.share, sum(not result.problem for result in run.results)

    stops_raising = first.kind == "raised" != second.kind
    is_no_change = first.stood_in and merit(second) == merit(first) and not stops_raising
    if second.stood_in and not is_no_change and (second.undecided or merit(second) >= merit(first)):
        return second
    return first._replace(replaced=second.replaced)


def _example(session: Session, function: str) -> StoredCase | None:
    """Return the plain call with the most arguments, so that optional ones are covered."""
    store = session.homework.store
    cases = store.cases(function, PUBLIC) or store.cases(function, SEARCH)
    steps = {case: case.steps for case in cases if not case.raises}
    plain = [c for c, (step, *more) in steps.items() if step.name == function and not more]
    plain = [case for case in plain if not steps[case][0].script]
    return max(plain, key=lambda case: len(steps[case][0].args), default=None)


@contextmanager
def standing_in(
    session: Session, names: Sequence[str], runs: Sequence[CheckRun], *, converted: bool
) -> Iterator["StandIns"]:
    """Replace these functions of the student's by the reference's for a while."""
    examples = {name: case for name in names if (case := _example(session, name))}
    returned = {r.case for run in runs for r in run.results if r.outcome.kind == "returned"}
    stand_ins = StandIns(session, examples, converted=converted)
    scripts = [(case.script, converted and case in returned) for case in examples.values()]
    session.runner.stand_in(scripts, stand_ins.answer)
    with session.retrying():
        yield stand_ins
    session.runner.stand_in()


class StandIns:
    """Answers one function's calls to its prerequisites."""

    def __init__(
        self, session: Session, examples: dict[str, StoredCase], *, converted: bool
    ) -> None:
        self._converted = converted
        self._session = session
        self._examples = {name: case.steps[0].args for name, case in examples.items()}
        self._budget = session.runner.budget(session.homework.settings.limits.function_seconds)
        self._questions = 0
        self._asked: set[str] = set()
        self.has_side_effects = False  # whether a call has both given a value and changed another
        self.undecided = False

    def rerun(self, run: CheckRun) -> CheckRun:
        self._asked, self.undecided = set(), False
        [again] = self._session.run([run.spec])
        asked = tuple(name for name in self._examples if name in self._asked)
        undecided = self.undecided and not again.passed
        return again._replace(
            replaced=tuple(self._examples),
            stood_in=asked,
            converted=self._converted,
            undecided=undecided,
        )

    def answer(self, question: bytes) -> object:
        """Return the answer as `worker.stand_ins.Ask` gives it."""
        self._questions += 1
        with suppress(wire.WireError, wire.TooLarge):
            match wire.decode(question):
                case [str(name), list(args), dict(kwargs)] if name in self._examples:
                    self._asked.add(name)
                    return self._answer(name, args, kwargs)
        return "That call can't be answered."

    def _answer(self, name: str, args: list[Any], kwargs: dict[Any, Any]) -> object:
        if self._questions > _MAX_QUESTIONS:
            return f"{name} was called more than {_MAX_QUESTIONS:,} times."
        examples = self._examples[name]
        args = [*map(_as_reference_takes, examples, args), *args[len(examples) :]]
        script = wire.encode([[name, args, *[kwargs] * bool(kwargs)]])
        outcome = self._session.reference(script, self._budget)
        if outcome is None:
            self.undecided = True
            return f"Only the real grader can answer this call of {name}."
        if outcome.kind in FAULTS:
            return f"With these calls, a correct {name} {outcome.message}."
        if outcome.kind != "returned":
            return f"A correct {name} can't take these arguments."
        value, changed, _ = wire.decode(outcome.value)
        self.has_side_effects |= bool(changed) and value is not None
        return [outcome.value, self._converted or value is None]


def _as_reference_takes(example: Any, arg: Any) -> Any:
    """Convert a list that the student passes where the reference takes an array."""
    if not isinstance(example, np.ndarray) or (numbers := as_numbers(arg, like=example)) is None:
        return arg
    if numbers.dtype == example.dtype:
        return numbers
    with np.errstate(all="ignore"):
        converted = numbers.real.astype(example.dtype)
    return converted if (converted == numbers).all() else numbers
