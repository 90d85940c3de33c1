"""The audit: each proof gives one row of its table."""

import os
from collections.abc import Iterator, Sequence
from functools import cached_property
from importlib.util import decode_source
from typing import Any, NamedTuple

from ..assignment.catalogue import Catalogue, Explanation, read_catalogues
from ..assignment.generation import WIDE_MARGIN
from ..assignment.hidden import generated
from ..assignment.store import StoredCase, is_hidden
from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault
from ..grading.diagnosis import diagnose
from ..grading.grader import Grader
from ..grading.observation import observe
from ..grading.result import Result
from ..grading.sitting import observe_all
from ..sandbox.runner import Runner, Submission
from ..values.compare import problem_with
from ..worker.protocol import Outcome
from .handout import handout_files
from .leaks import leaks
from .mutants import Mutant, mutants_of
from .wiring import broken_templates, loose_ends
from .zips import Files

_MOST_MUTANTS = 300
_MUTANT_SECONDS = 1


class Row(NamedTuple):
    claim: str
    evidence: str
    failures: Sequence[str]
    remarks: Sequence[str] = ()


class Audit:
    def __init__(self, grader: Grader) -> None:
        self.grader = grader
        self.assignment = grader.assignment
        self.store = grader.store
        self.tolerance = self.assignment.settings.tolerance
        self.reference = grader.grade_source(self.assignment.solution.read_bytes())
        # The groups that some grader really gives points for.
        self.graded = [
            (check.function, group)
            for check in self.reference.checks
            for group in check.groups
            if check.max_score
        ]
        self.functions = [function.name for function in self.reference.functions]

    @cached_property
    def handout(self) -> Files:
        return handout_files(self.assignment, self.store, self.reference.checks)

    @cached_property
    def mutants(self) -> list[Mutant]:
        settings = self.assignment.settings
        dropped = [name for name, function in settings.functions.items() if function.points == 0]
        mutants = mutants_of(decode_source(self.assignment.solution.read_bytes()), dropped)
        return mutants[:: len(mutants) // _MOST_MUTANTS + 1]

    def rows(self, seeds: int | None) -> Iterator[Row]:
        yield self._correct_solutions()
        yield self._template()
        unused = list(loose_ends(self.assignment, self.store, self.reference.checks))
        yield Row("Every case and grader is in use", f"{len(self.graded)} groups of cases", unused)
        yield self._feedback()
        yield self._constants()
        yield from self._mistakes()
        yield self._mutants()
        yield self._independence()
        found = list(leaks(self.assignment, self.store, self.handout))
        yield Row("The handout gives nothing away", f"{len(self.handout)} files", found)
        if seeds:
            yield self._other_seeds(seeds)

    def _solution_failures(self, grader: Grader) -> tuple[int, list[str]]:
        paths = [
            self.assignment.solution,
            *sorted(self.assignment.reference.glob("solutions/*.py")),
        ]
        results = {path: grader.grade_source(path.read_bytes()) for path in paths}
        return len(paths), [
            f"{path.relative_to(self.assignment.root)} fails {_failing(result)}"
            for path, result in results.items()
            if result.to_fix
        ]

    def _correct_solutions(self) -> Row:
        count, failures = self._solution_failures(self.grader)
        evidence = f"{count} solution{'s' * (count > 1)}, {self.reference.max_score} points"
        return Row("Correct solutions earn full marks", evidence, failures)

    def _template(self) -> Row:
        result = self.grader.grade_source(self.handout[self.assignment.filename])
        failures = [f"it earns {f.score} for {f.name}" for f in result.functions if f.score]
        return Row(
            "The template earns 0", f"{len(result.checks)} checks", [*failures, *result.notes]
        )

    def _feedback(self) -> Row:
        """For a right submission, an unwritten one and some wrong ones."""
        sources = [self.handout[self.assignment.filename]]
        sources += [
            mutant.source.encode() for mutant in self.mutants[:: len(self.mutants) // 4 + 1]
        ]
        results = [self.reference, *map(self.grader.grade_source, sources)]
        failures = list(broken_templates(self.assignment, results))
        return Row("The feedback can be written", f"{len(results)} submissions", failures)

    def _constants(self) -> Row:
        failures = []
        for function, group in self.graded:
            first, *others = self.store.cases(function, group)
            alike = not any(
                problem_with(first.answer, o.answer, self.tolerance(function)) for o in others
            )
            if alike and not is_hidden(group):
                failures.append(f"every {group} case of {function} has the same answer")
        return Row("A constant earns nothing", "every public check", failures)

    def _hidden_cases(self, function: str) -> list[StoredCase]:
        groups = [group for name, group in self.graded if name == function and is_hidden(group)]
        return [case for group in groups for case in self.store.cases(function, group)]

    def _mistakes(self) -> Iterator[Row]:
        catalogues = read_catalogues(self.assignment)
        margins: dict[str, float] = {}
        confused, wrong_formulas = [], []
        for function in self.functions:
            catalogue, hidden = catalogues.get(function, Catalogue()), self._hidden_cases(function)
            tolerance = self.tolerance(function)
            if any(plain.margin(hidden, tolerance) > 1 for plain in catalogue.of_size(0)):
                wrong_formulas.append(f"{function}: with no slips, its formula isn't the reference")
            for mistake in catalogue.of_size(1):
                name = f"{function}: {mistake.ids[0]}"
                margins[name] = min(
                    mistake.margin(hidden, tolerance), margins.get(name, float("inf"))
                )
                if (named := self._named_as(function, catalogue, mistake)) != mistake.ids:
                    confused.append(f"{name} is named {' and '.join(named) or 'nothing'}")
        narrow = [
            f"{name} is {'barely caught' if margin > 1 else 'missed'}: {margin:.2g}× the tolerance"
            for name, margin in margins.items()
            if margin < WIDE_MARGIN
        ]
        finite = [margin for margin in margins.values() if margin < float("inf")]
        least = f", the narrowest by {min(finite):,.0f}× the tolerance" if finite else ""
        yield Row("Every listed mistake is caught", f"{len(margins)} mistakes{least}", narrow)
        yield Row(
            "Every listed mistake is told apart", "on public inputs", [*wrong_formulas, *confused]
        )

    def _named_as(
        self, function: str, catalogue: Catalogue, mistake: Explanation
    ) -> tuple[str, ...]:
        def outcome(predicted: list[Any]) -> Outcome:
            return Outcome("returned", predicted[-1]) if predicted else Outcome("raised")

        cases = [*self.store.cases(function, SEARCH), *self.store.cases(function, PUBLIC)]
        tolerance = self.tolerance(function)
        seen = [observe(case, outcome(mistake.predict(case)), tolerance) for case in cases]
        named = diagnose(seen, catalogue.explanations, catalogue.hints, tolerance)
        return tuple(name for name, _ in named)

    def _mutants(self) -> Row:
        """A survivor fails the audit if it is provably wrong. Others are usually just as right."""
        mutants = self.mutants
        hidden = [(function, group) for function, group in self.graded if is_hidden(group)]
        public = [(function, group) for function in self.functions for group in (PUBLIC, SEARCH)]
        failures, remarks = [], []
        for line, change, source in mutants:
            if self._first_wrong(source, hidden):
                continue
            where = f"{self.assignment.filename}:{line}: {change}"
            result = self.grader.grade_source(source.encode())
            if any(check.hidden and not check.passed for check in result.checks):
                continue
            if function := self._first_wrong(source, public):
                failures.append(f"{where} makes {function} wrong, yet passes its hidden checks")
            else:
                remarks.append(f"{where} survives, and is right on every public input too")
        caught = len(mutants) - len(failures) - len(remarks)
        return Row(
            "Mutants of the reference are caught", f"{caught} of {len(mutants)}", failures, remarks
        )

    def _independence(self) -> Row:
        """By now the graders have met many wrong submissions, as they would in a batch."""
        again = self.grader.grade_source(self.assignment.solution.read_bytes())
        failures = [
            f"{first.function}: {first.title} gave the reference {first.score}, then {later.score}"
            for first, later in zip(self.reference.checks, again.checks, strict=True)
            if first.score != later.score
        ]
        return Row("No grade depends on an earlier one", "the reference, first and last", failures)

    def _first_wrong(self, source: str, groups: list[tuple[str, str]]) -> str | None:
        files = self.assignment.solution_files()
        runner = Runner(
            self.grader.server, Submission(self.assignment.filename, source.encode(), files)
        )
        for function, group in groups:
            cases, budget = self.store.cases(function, group), runner.budget(_MUTANT_SECONDS)
            seen = observe_all(runner, cases, budget, self.tolerance(function)) if cases else []
            if any(observation.problem for observation in seen):
                return function
        return None

    def _other_seeds(self, count: int) -> Row:
        failures = []
        for _ in range(count):
            seed = int.from_bytes(os.urandom(4), "big")
            try:
                store = generated(self.assignment, seed, self.store.header.corpus)
                found = self._solution_failures(self.grader.with_store(store))[1]
            except GraderFault as fault:
                found = [str(fault)]
            failures += [f"seed {seed}: {failure}" for failure in found]
        return Row("Other seeds are as fair", f"{count} seeds", failures)


def _failing(result: Result) -> str:
    return ", ".join(function.name for function in result.to_fix)
