"""Draws an assignment's cases from a seed, and has the reference answer them."""

import hashlib
import inspect
import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from functools import cache, partial
from importlib.util import decode_source
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from ..authoring import SEARCH, Case, top_level_name, top_level_names
from ..errors import GraderFault, UserError, blamed_on
from ..sandbox.runner import Job, request
from ..values import wire
from ..values.compare import as_numbers, problem_with
from ..values.show import as_text
from ..values.tolerance import Tolerance
from ..worker.program import TOO_EARLY
from ..worker.protocol import Outcome
from .catalogue import Explanation
from .folder import Assignment
from .judging import accepts, judge
from .reference import ReferenceRunner
from .scripts import source_of
from .settings import nearest
from .store import StoredCase, is_hidden, pack, size_of, with_call

Rows = Sequence[tuple[str, str]]

WIDE_MARGIN = 10  # times the tolerance
MAX_ANSWER = 32 * 2**20  # bytes
_MAX_DRAWS, _FIXED_DRAWS = 200, 5
_TINY = 5  # numbers: among search cases this small, the instructor's order stands
_PUBLIC_SEED = "public"


def generate(assignment: Assignment, seed: int, corpus: Rows | None) -> dict[str, dict[str, bytes]]:
    """Return the packed cases, by function and then by group."""
    for name in [*assignment.solution_files(), "cases.py", "mistakes.py"]:
        _check_encoding(assignment.reference / name)
    with closing(ReferenceRunner.trusted(assignment)) as reference, assignment.importable():
        generator = _Generator(assignment, reference, seed, corpus)
        return {function: generator.groups(function) for function in generator.makers}


def _check_encoding(path: Path) -> None:
    with suppress(SyntaxError, UnicodeError):
        if not path.exists() or "\0" not in decode_source(path.read_bytes()):
            return
    raise UserError(f"Python can't read the text of {path}. Save it as UTF-8.")


class _Generator:
    def __init__(
        self, assignment: Assignment, reference: ReferenceRunner, seed: int, corpus: Rows | None
    ) -> None:
        self.assignment = assignment
        self.seed = seed
        self.corpus = corpus
        self.makers: dict[str, dict[str, list[Callable[..., Iterable[Case]]]]] = defaultdict(dict)
        for maker, (function, group) in assignment.marked("cases", "case_groups"):
            self.makers[function].setdefault(group, []).append(maker)
        self.runner = reference.fresh(self.makers)
        marked = assignment.marked("cases", "explanations")
        self.extras = {function: (label, compute) for compute, (function, label) in marked}
        defined = assignment.defined_names
        for name in top_level_names([*self.makers, *assignment.formulas, *self.extras]):
            if name not in defined and self._is_missing(name):
                raise GraderFault(
                    f"There are cases or mistakes for {name}, which the reference doesn't define."
                    f"{nearest(name, defined)}"
                )
        self.ungraded: set[tuple[str, str]] = set()
        solution = frozenset(assignment.reference / name for name in assignment.files)
        self.source_of = cache(partial(source_of, solution=solution))

    def _is_missing(self, name: str) -> bool:
        probe = wire.encode([[name, [], None, ["nothing", "def nothing(module): ..."]]])
        return self.runner.run([Job([probe], self.runner.budget(60))])[0][0].kind == "missing"

    def groups(self, function: str) -> dict[str, bytes]:
        mistakes = self.assignment.catalogue(function).of_size(1)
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
            groups[SEARCH].sort(key=lambda case: max(size_of(case), _TINY))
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
        wanted = [_verdict(margin) for margin in self._margins(function, mistakes, fixed)]
        verdicts = wanted
        for attempt in range(_MAX_DRAWS):
            cases = self._draw(function, group, f"{self.seed}/{attempt}", self.corpus)
            if self._roundings(function, cases) == rounding:
                verdicts = [_verdict(margin) for margin in self._margins(function, mistakes, cases)]
                if verdicts == wanted:
                    return cases
        unsteady = {m.ids[0] for m, a, b in zip(mistakes, wanted, verdicts, strict=True) if a != b}
        names = ", ".join(sorted(unsteady)) or "rounding"
        raise GraderFault(
            f"Whether the {group!r} cases of {function} catch {names} depends on the seed or the "
            "corpus. Add a case to that group that always shows it."
        )

    def _roundings(self, function: str, cases: list[StoredCase]) -> tuple[bool, ...]:
        """Tell, for each number of decimal places, whether answers rounded to it would pass."""
        answers = [as_numbers(case.expected) for case in cases if not case.compare]
        floats = [a.ravel() for a in answers if a is not None and a.dtype.kind == "f"]
        exact, tolerance = (
            np.concatenate([[], *floats]),
            self.assignment.settings.tolerance(function),
        )
        return tuple(
            not problem_with(exact.round(places), exact, tolerance) for places in range(10)
        )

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
        with blamed_on(f"Making the {group!r} cases of {function}"), _seeded(key):
            drawn = [
                (case, self._stored(function, case))  # at once, as a maker may reuse its arrays
                for maker in self.makers[function][group]
                for case in _cases_of(maker, rng, corpus)
            ]
            if not drawn:
                raise GraderFault(
                    f"The group {group!r} of {function} has no cases. Write some in cases.py."
                )
            asked = [pair for pair in drawn if pair[0].truth is None or pair[0].compare]
            if len(asked) < len(drawn):
                self.ungraded.add((function, group))
            budget = self.runner.budget(self.runner.limits.function_seconds)
            for case, stored in asked:
                # No run of a program may bear on the next one's answer.
                is_program = function.endswith(".py") and not case.function
                with self.runner.alone() if is_program else nullcontext():
                    [[outcome]] = self.runner.run([Job([stored.script], budget, MAX_ANSWER)])
                self._answer(function, case, stored, outcome)
            for _, stored in drawn if not is_hidden(group) else ():
                self._add_help(function, stored)
        return [stored for _, stored in drawn]

    def _stored(self, function: str, case: Case) -> StoredCase:
        calls = [(top_level_name(function), case.args, case.kwargs), *case.methods]
        steps = [[name, list(args), *[kwargs] * bool(kwargs)] for name, args, kwargs in calls]
        if case.function:
            steps = [[*steps[0][:2], case.kwargs, self.source_of(case.function, "script")]]
        return StoredCase(
            wire.encode(steps, other=_not_data),
            wire.decode(wire.encode(case.truth, other=_not_data)),
            case.title,
            case.spelling,
            case.raises,
            self.source_of(case.compare, "compare") if case.compare else (),
        )

    def _answer(self, function: str, case: Case, stored: StoredCase, outcome: Outcome) -> None:
        """Keep the reference's answer, once it has passed the case's own conditions."""

        def fault(what: str) -> GraderFault:
            return GraderFault(with_call(f"The reference's {function} {what}", stored))

        if case.raises:
            if TOO_EARLY in outcome.errors:
                raise fault(f"raises {outcome.error} before the last call. End the case there.")
            if judge(stored, outcome, Tolerance(0, 0)).problem:
                raise fault(f"doesn't raise {case.raises}. {_account(outcome)}")
            return
        if outcome.kind != "returned":
            raise fault(f"gives no answer. {_account(outcome)}")
        others: list[wire.Opaque] = []
        value = wire.decode(outcome.value, others.append)
        if others:
            raise fault(
                f"gives <{others[0].description}>, and an answer can only be data of up to "
                f"{MAX_ANSWER // 2**20} MB. Use Case.script to turn it into data."
            )
        stored.expected = value if case.truth is None else stored.expected
        if case.compare and not accepts(stored, value):
            raise fault(f"gives {as_text(value)}, and its comparison doesn't return True for that.")
        pinned = wire.as_data(case.answer)
        if pinned is not None and problem_with(value, pinned, Tolerance(1e-9, 1e-12)):
            name = f" {case.title!r}" * bool(case.title)
            texts = as_text(value, 12), as_text(pinned, 12)
            raise fault(f"fails the worked example{name}: it gives {texts[0]}, not {texts[1]}.")

    def _add_help(self, function: str, stored: StoredCase) -> None:
        """Add what feedback needs to know of a public case."""
        [first, *_] = stored.steps
        if first.script:
            watch = request("watch", stored.script, first.name)
            stored.in_place = bool((self.runner.ask(watch, self.runner.budget(60)) or [0, 0])[1])
        elif function in self.extras and not stored.raises:
            label, compute = self.extras[function]
            stored.extra = label, wire.as_data(compute(*stored.args, **stored.kwargs))


@contextmanager
def _seeded(key: bytes) -> Iterator[None]:
    """Make `random` and `np.random` follow the seed too, as pandas and scikit-learn use them."""
    states = random.getstate(), np.random.get_state()
    random.seed(key)
    np.random.seed(np.frombuffer(hashlib.sha256(key).digest(), "<u4"))
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


def _cases_of(maker: Callable[..., Any], rng: Any, corpus: Rows | None) -> Iterable[Case]:
    extra = {"corpus": corpus} if "corpus" in inspect.signature(maker).parameters else {}
    made = maker(rng, **extra) or ()
    for case in made if isinstance(made, Iterable) else [None]:
        if not isinstance(case, Case):
            raise GraderFault(f"{maker.__name__} must yield each input as Case(...).")
        yield case


def _account(outcome: Outcome) -> str:
    if outcome.kind == "returned":
        return f"It returns {as_text(wire.decode(outcome.value))}."
    if outcome.kind != "raised":
        message = outcome.message.removesuffix(" Keep the def line as the template has it.")
        return message if outcome.kind == "missing" else f"It {message}."
    lines = [f"It raised {outcome.error}: {outcome.message}"]
    lines += [f"  {file}, line {line}: {code}" for file, line, _, code in outcome.frames]
    advice = f"If that is right, give the case `raises={outcome.error}`."
    if "FileNotFoundError" in lines[0]:  # here, or in a top-level line that was skipped
        advice = "Put the files that it reads in reference/provided/."
    elif "No module named" in lines[0]:
        advice = "List the package under `packages` in assignment.toml."
    return "\n".join([*lines, advice])


def _not_data(value: object) -> wire.Opaque:
    raise TypeError(
        f"a case can hold only data, not a {type(value).__name__}. Make it in a Case.script"
    )


def _verdict(margin: float) -> int:
    """Return 0 if it passes, 1 if it fails narrowly, and 2 if it fails clearly."""
    return (margin > 1) + (margin >= WIDE_MARGIN)
