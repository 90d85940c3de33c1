"""One submission while it is being graded: runs checks on it, and reads facts about its code."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ..assignment.catalogue import Catalogue
from ..assignment.judging import CaseResult, judge
from ..assignment.settings import Settings
from ..assignment.store import Store, StoredCase
from ..authoring import top_level_name, top_level_names
from ..result import CheckResult, functions_of
from ..sandbox.limits import Budget
from ..sandbox.runner import Code, Connection, Job, Runner, request
from ..submission.types import Upload
from ..worker.loader import module_name
from ..worker.outline import Outline
from ..worker.protocol import FAULTS, Outcome
from .checks import CheckRun, CheckSpec, search_checks

SEARCH_SHARE = 0.2  # of a function's time limit, as the search cases are small

_NO_OUTLINE = Outline("", 0, 0, False, [], [])

Answerer = Callable[[bytes, Budget], Outcome | None]  # runs a case on the reference, if it can


@dataclass
class Homework:
    """All that grading needs to know of an assignment, here or on a student's own machine."""

    settings: Settings
    wanted: Mapping[str, Sequence[str]]  # the files to hand in, and the names that each defines
    provided: Mapping[str, bytes]
    packages: Sequence[str]
    store: Store
    specs: Sequence[CheckSpec]
    with_hidden: Collection[str]  # the functions that have hidden checks
    catalogue: Callable[[str], Catalogue]
    connect: Callable[[Mapping[str, bytes]], Connection]  # starts a worker
    reference: Callable[[], Answerer]  # for follow-through credit
    run_tests: Callable[[Sequence[CheckSpec], "Session"], list[CheckRun]] | None = None
    # An existing suite's tests may rely on one another, so it has phases of its own.
    run_suite: Callable[["Session", bool], list[CheckRun]] | None = None

    @cached_property
    def checks(self) -> tuple[CheckResult, ...]:
        return tuple(spec.unscored for spec in self.specs)

    @cached_property
    def functions(self) -> list[str]:
        return functions_of(self.checks)

    @cached_property
    def searches(self) -> list[CheckSpec]:
        return search_checks(self.specs, self.store)

    @cached_property
    def homes(self) -> dict[str, str]:
        """Each graded top-level name or program, with the file in which it is asked for."""
        files = {name: file for file, names in self.wanted.items() for name in [file, *names]}
        return {name: files.get(name, "") for name in top_level_names(self.functions)}

    def module_of(self, function: str) -> str:
        """Return the name under which students import the file that holds a function."""
        return module_name(self.homes.get(top_level_name(function), ""))


@dataclass
class Session:
    homework: Homework
    upload: Upload
    load_error: str = ""  # why nothing could be loaded, as the public phase found
    flags: list[str] = field(default_factory=list)  # for staff alone
    _is_retry: bool = False
    _budgets: dict[tuple[str, bool, bool], Budget] = field(default_factory=dict)
    _outlines: dict[str, Outline] = field(default_factory=dict)

    def __post_init__(self) -> None:
        homework, files = self.homework, self.upload.files
        own = [name for name in files if name.endswith(".py") and name not in homework.provided]
        own.sort(key=lambda name: name not in homework.wanted)
        code = Code(
            {**files, **homework.provided},
            own,
            list(homework.wanted),
            homework.homes,
            homework.packages,
            homework.settings.salvage,
        )
        self.runner = Runner(homework.connect, homework.settings.limits, code)

    @cached_property
    def reference(self) -> Answerer:
        return self.homework.reference()

    def load(self) -> None:
        self.runner.start()
        self.load_error = self.runner.unloadable

    @contextmanager
    def retrying(self) -> Iterator[None]:
        """Give the checks that are run again a time limit of their own."""
        self._is_retry = True
        try:
            yield
        finally:
            self._is_retry = False

    def budget(self, spec: CheckSpec) -> Budget:
        """Return the time left to a function, which all its checks share."""
        key = spec.function, spec.is_search, self._is_retry
        if key not in self._budgets:
            seconds = self.homework.settings.limits.function_seconds
            self._budgets[key] = self.runner.budget(seconds * (SEARCH_SHARE if key[1] else 1))
        return self._budgets[key]

    def run(self, specs: Sequence[CheckSpec]) -> list[CheckRun]:
        """Run the checks in the current worker, and return their runs in the same order."""
        banned = self.breaking_rules(spec.function for spec in specs)
        plain = [spec for spec in specs if not spec.test and spec.function not in banned]
        tests = [spec for spec in specs if spec.test and spec.function not in banned]
        batches = [
            (spec, self.cases(spec, spec.unscored.groups), self.budget(spec)) for spec in plain
        ]
        runs = [
            run_of(spec, results, spec.unscored.groups)
            for spec, results in zip(plain, self.run_cases(batches), strict=True)
        ]
        if tests and self.homework.run_tests:
            runs += self.homework.run_tests(tests, self)
        by_spec = {id(run.spec): run for run in runs}
        return [by_spec.get(id(spec)) or CheckRun(spec, 0, "forbidden") for spec in specs]

    def cases(self, spec: CheckSpec, groups: Iterable[str]) -> list[StoredCase]:
        return [
            case for group in groups for case in self.homework.store.cases(spec.function, group)
        ]

    def run_cases(
        self, batches: Sequence[tuple[CheckSpec, Sequence[StoredCase], Budget]]
    ) -> list[list[CaseResult]]:
        """Run and judge several checks' cases. Each check's results end at its first fault."""
        found = self._run_in_a_row(batches)
        for (spec, _, budget), results in zip(batches, found, strict=True):
            if spec.function.endswith(".py"):
                spare = self.runner.budget(budget.allowed)
                results[:] = [self._run_alone(spec, result, spare) for result in results]
        return found

    def _run_alone(self, spec: CheckSpec, result: CaseResult, budget: Budget) -> CaseResult:
        """Give a program's failed run a new worker, as it may expect a Python of its own."""
        if result.problem in (None, "missing", *FAULTS) or result.case.steps[0].script:
            return result
        with self.runner.alone():
            [[again]] = self._run_in_a_row([(spec, [result.case], budget)])
        return result if again.problem == "time" else again

    def _run_in_a_row(
        self, batches: Sequence[tuple[CheckSpec, Sequence[StoredCase], Budget]]
    ) -> list[list[CaseResult]]:
        tolerances = [self.homework.settings.tolerance(spec.function) for spec, _, _ in batches]
        jobs = [
            Job(
                [c.script for c in cases], budget, max(c.room for c in cases), tolerance.exact_types
            )
            for (_, cases, budget), tolerance in zip(batches, tolerances, strict=True)
        ]
        return [
            [judge(*pair, tolerance) for pair in zip(cases, outcomes, strict=False)]
            for (_, cases, _), outcomes, tolerance in zip(
                batches, self.runner.run(jobs), tolerances, strict=True
            )
        ]

    def breaking_rules(self, functions: Iterable[str]) -> set[str]:
        """Return those of the functions that use something that the assignment forbids."""
        ruled = {name for name in functions if self.homework.settings.forbidden(name)}
        return {name for name, outline in self.outlines(ruled).items() if outline.forbidden}

    def outlines(self, functions: Iterable[str]) -> dict[str, Outline]:
        """Return facts about the functions' code. A worker reads it, as we never parse it."""
        functions, settings = list(functions), self.homework.settings
        if new := {f: settings.forbidden(f) for f in functions if f not in self._outlines}:
            budget = self.runner.budget(settings.limits.function_seconds)
            reply = self.runner.ask(request("outline", new, self.homework.functions), budget)
            found = reply if isinstance(reply, dict) else {}
            self._outlines |= {name: _outline_from(found.get(name)) for name in new}
        return {name: self._outlines[name] for name in functions}

    def lines(self, file: str) -> list[str]:
        """Return the lines of one of the student's files."""
        content = self.upload.files.get(file, b"")
        return [line.decode("utf-8-sig", "replace") for line in content.splitlines()]


def run_of(spec: CheckSpec, results: Sequence[CaseResult], groups: tuple[str, ...]) -> CheckRun:
    """Return the run of a check that passes if all its cases do."""
    wrong = [result.outcome.kind for result in results if result.problem]
    kind = "time" if "time" in wrong else next(iter(wrong), None)
    return CheckRun(spec, 0 if wrong else 1, kind, results, groups)


def _outline_from(reply: Any) -> Outline:
    match reply:
        case [str(file), int(first), int(last), bool(attempted), list(uses), list(forbidden)]:
            broken = [
                (row[0][:80], row[1], row[2][:80])
                for row in forbidden[:20]
                if isinstance(row, tuple) and [*map(type, row)] == [str, int, str]
            ]
            names = [name for name in uses if isinstance(name, str)]
            return Outline(file, first, last, attempted, names, broken)
    return _NO_OUTLINE
