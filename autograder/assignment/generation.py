"""Draws an assignment's cases from a seed, and has the reference answer them."""

import hashlib
import inspect
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import mode
from typing import Any

import numpy as np

from ..authoring import SEARCH, Case, top_level_names
from ..errors import GraderFault, blamed_on
from ..values import wire
from ..values.compare import as_numbers, problem_with
from .catalogue import Catalogue, Explanation, read_catalogues
from .folder import Assignment
from .settings import nearest
from .store import StoredCase, is_hidden, pack

Rows = Sequence[tuple[str, str]]

WIDE_MARGIN = 10  # times the tolerance
_MAX_DRAWS, _FIXED_DRAWS = 200, 5
_TINY = 5  # numbers: among search cases this small, the instructor's order stands
_PUBLIC_SEED = "public"


class Generator:
    def __init__(self, assignment: Assignment, seed: int, corpus: Rows | None) -> None:
        self.assignment = assignment
        self.seed = seed
        self.corpus = corpus
        self.solution = assignment.load(assignment.solution.stem)
        self.catalogues = read_catalogues(assignment)
        self.makers: dict[str, dict[str, list[Callable[..., Iterable[Case]]]]] = defaultdict(dict)
        for maker, (function, group) in assignment.marked("cases", "case_groups"):
            self.makers[function].setdefault(group, []).append(maker)
        for name in top_level_names([*self.makers, *self.catalogues]):
            if not hasattr(self.solution, name):
                raise GraderFault(
                    f"There are cases or mistakes for {name}, which {assignment.filename} doesn't "
                    f"define.{nearest(name, vars(self.solution))}"
                )
        self.ungraded: set[tuple[str, str]] = set()

    def generate(self) -> dict[str, dict[str, bytes]]:
        return {function: self._groups(function) for function in self.makers}

    def _groups(self, function: str) -> dict[str, bytes]:
        mistakes = self.catalogues.get(function, Catalogue()).of_size(1)
        groups = {
            group: self._fair_draw(function, group, mistakes)
            if is_hidden(group)
            else self._draw(function, group, _PUBLIC_SEED)
            for group in self.makers[function]
        }
        graded = [
            case
            for group, cases in groups.items()
            if is_hidden(group) and (function, group) not in self.ungraded
            for case in cases
        ]
        margins = self._margins(function, mistakes, graded)
        for mistake, margin in zip(mistakes, margins, strict=True):
            if margin < WIDE_MARGIN:
                raise GraderFault(
                    f"The hidden cases of {function} miss the mistake {mistake.ids[0]}, or catch "
                    f"it by less than {WIDE_MARGIN} times the tolerance. Add a case that shows it, "
                    "tighten the tolerance, or take it out of reference/mistakes."
                )
        if SEARCH in groups:
            groups[SEARCH].sort(key=lambda case: max(_size(case.args), _TINY))
        return {group: pack(cases) for group, cases in groups.items()}

    def _fair_draw(
        self, function: str, group: str, mistakes: list[Explanation]
    ) -> list[StoredCase]:
        """Draw until each mistake fares as on a fixed draw, so that luck can't change its grade."""
        # Rounding is the one slip that often lies near the tolerance, so go by the usual draw.
        usual = [self._draw(function, group, f"{_PUBLIC_SEED}/{n}") for n in range(_FIXED_DRAWS)]
        if (function, group) in self.ungraded:
            return self._draw(function, group, str(self.seed), self.corpus)
        roundings = [self._roundings(function, cases) for cases in usual]
        rounding = mode(roundings)
        fixed = usual[roundings.index(rounding)]
        due = [_verdict(margin) for margin in self._margins(function, mistakes, fixed)]
        verdicts = due
        for attempt in range(_MAX_DRAWS):
            cases = self._draw(function, group, f"{self.seed}/{attempt}", self.corpus)
            if self._roundings(function, cases) == rounding:
                verdicts = [_verdict(margin) for margin in self._margins(function, mistakes, cases)]
                if verdicts == due:
                    return cases
        unsteady = {m.ids[0] for m, a, b in zip(mistakes, due, verdicts, strict=True) if a != b}
        names = ", ".join(sorted(unsteady)) or "rounding"
        raise GraderFault(
            f"Whether the {group!r} cases of {function} catch {names} depends on the seed or the "
            "corpus. Add a case to that group that always shows it."
        )

    def _roundings(self, function: str, cases: list[StoredCase]) -> tuple[bool, ...]:
        """For each number of decimal places, whether answers rounded to it would pass."""
        answers = [as_numbers(case.answer) for case in cases]
        floats = [
            answer.ravel() for answer in answers if answer is not None and answer.dtype.kind == "f"
        ]
        due, tolerance = np.concatenate([[], *floats]), self.assignment.settings.tolerance(function)
        return tuple(not problem_with(due.round(places), due, tolerance) for places in range(10))

    def _margins(
        self, function: str, mistakes: list[Explanation], cases: list[StoredCase]
    ) -> list[float]:
        tolerance = self.assignment.settings.tolerance(function)
        with blamed_on(f"The formula for the mistakes of {function}"):
            return [mistake.margin(cases, tolerance) for mistake in mistakes]

    def _draw(
        self, function: str, group: str, seed: str, corpus: Rows | None = None
    ) -> list[StoredCase]:
        # Unlike NumPy's newer generators, RandomState promises the same stream in every version.
        # The hash keeps one group's inputs from telling anything of the seed or another group.
        key = hashlib.sha256(f"{seed}/{function}/{group}".encode()).digest()
        rng = np.random.RandomState(np.frombuffer(key, "<u4"))
        cases = []
        with blamed_on(f"Making the {group!r} cases of {function}"):
            for maker in self.makers[function][group]:
                extra = (
                    {"corpus": corpus} if "corpus" in inspect.signature(maker).parameters else {}
                )
                for case in maker(rng, **extra):
                    if not isinstance(case, Case):
                        raise GraderFault(f"{maker.__name__} must yield each input as Case(...).")
                    cases.append(self._answered(function, case))
                    if case.truth is not None:
                        self.ungraded.add((function, group))
        if not cases:
            raise GraderFault(f"The group {group!r} of {function} has no cases.")
        return cases

    def _answered(self, function: str, case: Case) -> StoredCase:
        steps = [(function.partition(".")[0], case.args), *case.methods]
        script = wire.encode([[name, list(args)] for name, args in steps], other=_not_data)
        stored = StoredCase(script, None, case.title, case.spelling)
        answer = self._run(stored) if case.truth is None else case.truth
        stored.answer = wire.decode(wire.encode(answer, other=_not_data))
        tolerance = self.assignment.settings.tolerance(function)
        if problem_with(stored.answer, stored.answer, tolerance):
            raise GraderFault(f"The reference's {function} gives NaN for {case.args}.")
        if case.answer is not None and problem_with(stored.answer, case.answer, (1e-9, 1e-12)):
            raise GraderFault(
                f"The reference's {function} fails the worked example {case.title or case.args!r}: "
                f"it gives {stored.answer}, not {case.answer}."
            )
        return stored

    def _run(self, case: StoredCase) -> Any:
        subject = self.solution
        for number, step in enumerate(case.steps):
            value = getattr(subject, step.name)(*step.args or ())
            subject = subject if number else value
        return value


def _not_data(value: object) -> wire.Opaque:
    raise TypeError(f"a case can hold only data, not a {type(value).__name__}")


def _verdict(margin: float) -> int:
    """Passes, fails narrowly, or fails clearly."""
    return (margin > 1) + (margin >= WIDE_MARGIN)


def _size(value: Any) -> float:
    if (numbers := as_numbers(value)) is not None:
        return numbers.size
    if isinstance(value, list | tuple):
        return sum(map(_size, value))
    return 1 + len(value) / 5 if isinstance(value, str) else 1
