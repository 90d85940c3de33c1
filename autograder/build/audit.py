"""The audit. Each method that ends in `_claim` tests one claim about an assignment."""

import os
import time
from collections.abc import Iterator, Sequence, Sized
from dataclasses import replace
from functools import cached_property
from importlib.util import decode_source
from typing import Any, NamedTuple

from ..assignment.catalogue import Catalogue, Explanation
from ..assignment.folder import Assignment
from ..assignment.generation import WIDE_MARGIN
from ..assignment.hidden import generated
from ..assignment.judging import judge, verdict
from ..assignment.store import StoredCase, is_hidden, size_of, with_call
from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault
from ..feedback import words
from ..feedback.mistakes import name_mistakes
from ..files import read_tree
from ..grading.boundary import USE_A_SCRIPT
from ..grading.checks import CheckSpec
from ..grading.phases import grade_submission
from ..grading.session import Homework, Session
from ..progress import progress
from ..result import Result
from ..values import wire
from ..values.show import as_code, as_text
from ..worker.protocol import Outcome
from .handout import handout_files
from .leaks import leaks
from .mutants import Mutant, mutants_of
from .unused import broken_templates, unused_parts
from .zips import Files

_MOST_MUTANTS = 300


class Claim(NamedTuple):
    """One row of the audit's table."""

    statement: str
    evidence: str
    failures: Sequence[str]
    remarks: Sequence[str] = ()
    tested: bool = True  # false if there was nothing to test the claim on


class Audit:
    def __init__(self, assignment: Assignment, homework: Homework) -> None:
        self.assignment = assignment
        self.homework = homework
        self.store = homework.store
        self.tolerance = self.assignment.settings.tolerance
        began = time.monotonic()
        self.reference = self._grade({})
        self._seconds = time.monotonic() - began
        # The groups that some check really gives points for.
        self.graded = [
            (check.function, group)
            for check in self.reference.checks
            for group in check.groups
            if check.max_score
        ]

    @cached_property
    def handout(self) -> Files:
        return handout_files(self.assignment, self.store, self.homework.specs)

    def claims(self, seeds: int | None) -> Iterator[Claim]:
        yield self._solutions_claim()
        if self.reference.to_fix:
            return  # every other claim rests on the reference
        if self.assignment.formulas:
            yield (formulas := self._formulas_claim())
            if formulas.failures:
                return  # no hint can be trusted
        yield self._template_claim()
        unused = list(unused_parts(self.assignment, self.store, self.reference.checks))
        groups = _count(self.graded, "group")
        yield Claim("Every case and grader is in use", f"{groups} of cases", unused)
        yield self._feedback_claim()
        yield self._constants_claim()
        yield from self._mistakes_claims()
        yield self._mutants_claim()
        found = list(leaks(self.assignment, self.store, self.handout))
        yield Claim("The handout gives nothing away", _count(self.handout, "file"), found)
        if seeds:
            yield self._seeds_claim(seeds)

    def _grade(self, files: Files, homework: Homework | None = None) -> Result:
        upload = self.assignment.own_upload(files)
        return grade_submission(homework or self.homework, upload, for_staff=True)

    @cached_property
    def _solutions(self) -> dict[str, Files]:
        """The reference, and each file or folder in reference/solutions."""
        found: dict[str, Files] = {f"reference/{self.assignment.filename}": {}}
        for path in sorted(self.assignment.reference.glob("solutions/[!_.]*")):
            name = f"reference/solutions/{path.name}"
            if path.is_dir():
                found[name] = read_tree(path)
            elif path.suffix == ".py":
                found[name] = {self.assignment.filename: path.read_bytes()}
        return found

    def _solution_failures(self, homework: Homework) -> Iterator[str]:
        tests = {spec.function for spec in homework.specs if spec.test}
        for name, files in self._solutions.items():
            for function in self._grade(files, homework).to_fix:
                check = next((check for check in function.checks if not check.passed), None)
                example = (check and check.example) or (
                    function.diagnosis and function.diagnosis.example
                )
                why = (
                    f"{check.title}: {check.verdict}" if check else "It is wrong on a search case."
                )
                lines = [f"{name} fails {function.name}. {why}"]
                if function.diagnosis and function.diagnosis.message:
                    lines.append(function.diagnosis.message)
                elif example:
                    lines.append(words.example_text(example, "The call").rstrip())
                if function.name in tests and not files:
                    lines.append(f"If the grader needs more than data to cross: {USE_A_SCRIPT}")
                yield "\n".join(lines).translate(words.NO_COLOUR)

    def _solutions_claim(self) -> Claim:
        failures = list(self._solution_failures(self.homework))
        failures += [
            f"{note}\nThe answers may depend on that. Fix it, or remove it from the reference."
            for note in self.reference.notes
            if "was skipped" in note
        ]
        for function, groups in self.store.groups.items():
            with_nan = {g for g in groups for c in self.store.cases(function, g) if _has_nan(c)}
            if with_nan and all(map(is_hidden, with_nan)):
                failures.append(
                    f"{function} gives NaN for a hidden case, and for no case that students see. "
                    "If that is meant, add a public case that shows it."
                )
        evidence = f"{_count(self._solutions, 'solution')}, {self.reference.max_score} points"
        return Claim("Correct solutions earn full marks", evidence, failures)

    def _formulas_claim(self) -> Claim:
        """Check the formulas: one that is wrong on any case would match no student."""
        formulas = [
            (function, formula)
            for function in self.assignment.formulas
            for formula in self.assignment.catalogue(function).of_size(0)
        ]
        failures = [why for pair in formulas if (why := self._disagreement(*pair))]
        return Claim("Mistake formulas match the reference", _count(formulas, "formula"), failures)

    def _disagreement(self, function: str, formula: Explanation) -> str | None:
        """Describe the smallest case that a formula gets wrong with no mistake switched on."""
        groups = [SEARCH, PUBLIC, *(group for name, group in self.graded if name == function)]
        cases = [case for group in groups for case in self.store.cases(function, group)]
        for case in sorted(cases, key=size_of):
            try:
                if formula.margin([case], self.tolerance(function)) <= 1:
                    continue
            except GraderFault as fault:
                return str(fault)
            answers = formula.predict(case)
            does = f"gives {as_text(answers[0])}" if answers else "raises an exception"
            return with_call(
                f"{formula.name} isn't the reference's {function}. With no mistake switched on, "
                f"it {does}, and the reference gives {as_text(case.expected)}.",
                case,
            )
        return None

    @cached_property
    def _template(self) -> Result:
        return self._grade({name: self.handout[name] for name in self.assignment.files})

    def _template_claim(self) -> Claim:
        result = self._template
        failures = [f"it earns {f.score} for {f.name}" for f in result.functions if f.score]
        is_unwritten = result.one_cause and not result.flags  # as its first note should say
        failures += result.notes[1:] if is_unwritten else result.notes
        return Claim("The template earns 0", _count(result.checks, "check"), failures)

    def _feedback_claim(self) -> Claim:
        """Render a right submission, an unwritten one and some wrong ones."""
        some = self._mutants[:: len(self._mutants) // 4 + 1]
        results = [self.reference, self._template]
        settings = self._quick.settings
        no_search = replace(settings, feedback=replace(settings.feedback, find_lines=False))
        for number, (file, mutant) in enumerate(some):  # a search can take a second, so do one
            homework = replace(self._quick, settings=no_search) if number else self._quick
            results.append(self._grade({file: mutant.source.encode()}, homework))
        failures = list(broken_templates(self.assignment, results))
        return Claim("The feedback can be written", _count(results, "submission"), failures)

    def _constants_claim(self) -> Claim:
        failures, remarks = [], []
        public = [(function, group) for function, group in self.graded if not is_hidden(group)]
        for function, group in public:
            first, *others = self.store.cases(function, group)
            tolerance = self.tolerance(function)
            if not (others or first.args or first.kwargs):
                remarks.append(f"{function} gets no input, so its answer can be copied.")
            elif all(
                other.raises == first.raises
                and (first.raises or not verdict(other, first.expected, tolerance)[0])
                for other in others
            ):
                failures.append(
                    f"every {group} case of {function} has the same answer. Add one that differs."
                )
        evidence = _count(public, "public group")
        return Claim("A constant earns nothing", evidence, failures, remarks, bool(public))

    def _mistakes_claims(self) -> Iterator[Claim]:
        margins: dict[str, float] = {}
        confused = []
        for function in self.homework.functions:
            catalogue = self.assignment.catalogue(function)
            groups = [group for name, group in self.graded if name == function and is_hidden(group)]
            hidden = [case for group in groups for case in self.store.cases(function, group)]
            tolerance = self.tolerance(function)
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
        listed = _count(margins, "mistake")
        yield Claim("Every listed mistake is caught", listed + least, narrow, (), bool(margins))
        yield Claim("Every listed mistake is told apart", listed, confused, (), bool(margins))

    def _named_as(
        self, function: str, catalogue: Catalogue, mistake: Explanation
    ) -> tuple[str, ...]:
        """Return the names that a student who made this mistake would be given."""

        def outcome(case: StoredCase, predicted: list[Any]) -> Outcome:
            if predicted:
                return Outcome("returned", wire.encode(predicted[-1]))
            return Outcome("raised", errors=(f".{case.raises}",))

        cases = self.store.open_cases(function)
        tolerance = self.tolerance(function)._replace(exact_types=False)
        results = [judge(case, outcome(case, mistake.predict(case)), tolerance) for case in cases]
        return tuple(name for name, _ in name_mistakes(results, catalogue, tolerance).mistakes)

    @cached_property
    def _mutants(self) -> list[tuple[str, Mutant]]:
        functions = self.assignment.settings.functions
        dropped = [name for name, function in functions.items() if function.points == 0]
        mutants = [
            (file, mutant)
            for file in self.assignment.files
            for mutant in mutants_of(
                decode_source((self.assignment.reference / file).read_bytes()), dropped
            )
        ]
        return mutants[:: len(mutants) // _MOST_MUTANTS + 1]

    @cached_property
    def _quick(self) -> Homework:
        """The homework with a time limit that suits mutants, many of which never end."""
        settings = self.assignment.settings
        seconds = min(settings.limits.function_seconds, max(0.5, 3 * self._seconds))
        limits = replace(settings.limits, function_seconds=seconds)
        return replace(self.homework, settings=replace(settings, limits=limits))

    def _mutants_claim(self) -> Claim:
        """Check the mutants. One that survives fails the audit only if it is provably wrong."""
        specs, with_hidden = self.homework.specs, self.homework.with_hidden
        deciding = [s for s in specs if s.unscored.hidden or s.function not in with_hidden]
        others = [*(s for s in specs if s not in deciding and not s.test), *self.homework.searches]
        failures, remarks = [], []
        for file, (line, change, source) in progress(self._mutants, len(self._mutants), "mutants"):
            session = Session(self._quick, self.assignment.own_upload({file: source.encode()}))
            if not _first_wrong(session, deciding):
                where = f"{file}:{line}: {change}"
                if function := _first_wrong(session, others):
                    kind = "hidden checks" if function in with_hidden else "checks"
                    failures.append(f"{where} makes {function} wrong, yet passes its {kind}")
                else:
                    remarks.append(f"{where} survives, and is right on every public input too")
            session.runner.stop()
        caught = len(self._mutants) - len(failures) - len(remarks)
        evidence = f"{caught} of {len(self._mutants)}"
        return Claim("Mutants of the reference are caught", evidence, failures, remarks, caught > 0)

    def _seeds_claim(self, count: int) -> Claim:
        failures = []
        for _ in progress(range(count), count, "seeds"):
            seed = int.from_bytes(os.urandom(4), "big")
            try:
                store = generated(self.assignment, seed, self.store.header.corpus)
                found = list(self._solution_failures(replace(self.homework, store=store)))
            except GraderFault as fault:
                found = [str(fault)]
            failures += [f"seed {seed}: {failure}" for failure in found]
        return Claim("Other seeds are as fair", f"{count} seeds", failures)


def _first_wrong(session: Session, specs: Sequence[CheckSpec]) -> str | None:
    """Return the first function that fails one of the checks. The quickest checks go first."""
    batches = [[spec] for spec in specs if not spec.test] + [[spec for spec in specs if spec.test]]
    runs = (run for batch in batches for run in session.run(batch))
    return next((run.spec.function for run in runs if not run.passed), None)


def _has_nan(case: StoredCase) -> bool:
    return len(case.encoded) < 2**20 and "float('nan')" in as_code(case.expected)


def _count(things: Sized, noun: str) -> str:
    return f"{len(things)} {noun}{'s' * (len(things) != 1)}"
