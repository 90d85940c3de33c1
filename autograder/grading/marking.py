"""Turns a submission's runs into its Result. What a hidden check may say is decided here."""

from collections.abc import Iterator, Mapping, Sequence

from ..assignment.store import call_as_code, size_of
from ..feedback.examples import example_of
from ..result import CheckResult, Diagnosis, Example, Result, tidy
from ..submission.types import Refusal
from ..text import one_line, printable, shortened
from ..values.show import as_code, imports_for
from ..worker.protocol import FAULTS
from .checks import CheckRun, is_open
from .session import Homework, Session

_MOST_SKIPPED = 10
_MOST_FOR_STAFF = 800  # characters of a call; the example's script has it all
_STOPPED = "It crashed, or passed a limit on memory, files or processes"
_VERDICTS = {
    "returned": "It gave a wrong answer",
    "raised": "It raised an exception",
    "missing": "It could not be called",
    "time": "It ran out of time",
    "forbidden": "It uses something that this homework doesn't allow",
    "skipped": "This check was skipped, so it earns nothing",
}
_UNTOUCHED = (
    "The homework is not written yet: every function is still as it is in the template. Is this "
    "the right file, and did you save it?"
)


def refusal_result(homework: Homework, refusal: Refusal) -> Result:
    checks = tuple(check._replace(verdict="Nothing was graded.") for check in homework.checks)
    notes, flags = (printable(str(refusal)),), ("There was nothing to grade.",)
    return Result(homework.settings.title, "", homework.store.fingerprint, checks, notes, flags)


def result_of(
    session: Session, runs: Sequence[CheckRun], found: Mapping[str, Diagnosis], *, for_staff: bool
) -> Result:
    homework, runner = session.homework, session.runner
    unwritten = [name for name, diagnosis in found.items() if diagnosis.unwritten]
    cause = _UNTOUCHED if unwritten == homework.functions else ""
    cause = session.load_error or cause
    diagnoses = {
        function: _for_reader(diagnosis, function, runs, homework, for_staff=for_staff)
        for function, diagnosis in ({} if cause else found).items()
    }
    by_spec = {id(run.spec): run for run in runs}
    checks = [_marked(session, by_spec[id(s)], for_staff=for_staff) for s in homework.specs]
    checks = list(_with_diagnoses(checks, diagnoses, homework))
    flags = {
        "It could not be loaded.": runner.unloadable,
        "It used up the time for the whole run.": runner.deadline.left <= 0,
    }
    notes = [
        *map(one_line, session.upload.notes[:10]),
        one_line(cause),
        _skipped(session, diagnoses),
    ]
    return Result(
        title=homework.settings.title,
        filename=shortened(one_line(session.upload.name), 200),
        fingerprint=homework.store.fingerprint,
        checks=tuple(c._replace(verdict="", example=None) if cause else c for c in checks),
        notes=tuple(filter(None, notes)),
        flags=(*(flag for flag, raised in flags.items() if raised), *session.flags),
        leaderboard=tuple(r.entry for r in runs if r.entry and homework.settings.leaderboard),
        diagnoses=diagnoses,
        how_to_run=_how_to_run(homework, diagnoses),
        one_cause=bool(cause),
        rivals=session.upload.rivals,
    )


def _marked(session: Session, run: CheckRun, *, for_staff: bool) -> CheckResult:
    if run.marked:
        return run.marked
    spec = run.spec
    check = spec.unscored._replace(
        score=tidy(spec.unscored.max_score * run.share), passed=run.passed, groups=run.groups
    )
    if run.passed:
        return check._replace(credited=run.stood_in) if run.stood_in else check
    check = check._replace(stopped=run.kind in FAULTS)
    if spec.error_text and not for_staff:
        return check._replace(verdict=printable(spec.error_text))
    if check.hidden and not for_staff:  # one of two fixed sentences, and nothing else
        verdict = "It ran out of time" if run.kind == "time" else "It failed"
        return check._replace(verdict=f"{verdict} on hidden data.")
    verdict = (
        _VERDICTS.get(run.kind or "", _STOPPED) if run.kind else "It earned part of the points"
    )
    verdict = f"{verdict}: {run.complaint}" if run.complaint else verdict
    example = run.example
    failures = [result for result in run.results if result.problem]
    if failures and not run.complaint and (for_staff or not is_open(spec)):
        smallest = min(failures, key=lambda result: size_of(result.case))
        tolerance = session.homework.settings.tolerance(spec.function)
        example = example_of(smallest, tolerance, digits=10 if for_staff else 4)
        if for_staff:
            example = example._replace(call=shortened(example.call, _MOST_FOR_STAFF))
        if for_staff and not spec.function.endswith(".py"):
            expected = smallest.case.raises or as_code(smallest.case.expected)
            code = call_as_code(smallest.case, "print('Got:     ', {})")
            example = example._replace(script=f"print('Expected:', {expected!r})\n{code}")
    return check._replace(verdict=f"{verdict.rstrip('.')}.", example=example)


def _for_reader(
    diagnosis: Diagnosis,
    function: str,
    runs: Sequence[CheckRun],
    homework: Homework,
    *,
    for_staff: bool,
) -> Diagnosis:
    """Keep the patches for staff, and warn of a fault that no public check shows."""
    own = [run for run in runs if run.spec.function == function and not run.spec.is_search]
    public = [run for run in own if is_open(run.spec)]
    if all(run.passed for run in public) and not (diagnosis.undecided or diagnosis.message):
        start = "It passes its public checks, but fails on another" if public else "It fails on a"
        risk = ", so it will probably lose hidden points" * (function in homework.with_hidden)
        diagnosis = diagnosis._replace(warning=f"{start} small input{risk}.")
    if for_staff:
        return diagnosis
    return diagnosis._replace(edits=tuple(edit._replace(patch="") for edit in diagnosis.edits))


def _with_diagnoses(
    checks: Sequence[CheckResult], diagnoses: Mapping[str, Diagnosis], homework: Homework
) -> Iterator[CheckResult]:
    """Put each diagnosis on its function's failed checks, and choose a public one to show it."""
    pairs = list(zip(checks, homework.specs, strict=True))
    leaders: dict[str, CheckResult] = {}
    for check, spec in sorted(pairs, key=lambda pair: pair[0].passed) if diagnoses else ():
        if is_open(spec) and not spec.error_text:
            leaders.setdefault(check.function, check)
    searched = {spec.function for spec in homework.searches}
    for check, spec in pairs:
        diagnosis, leads = diagnoses.get(check.function), leaders.get(check.function) is check
        if diagnosis and (leads or not (check.passed or spec.error_text)):
            check = check._replace(diagnosis=diagnosis, leads=leads)
        elif check.hidden and not check.passed and check.function in searched and not spec.test:
            is_right = all(
                c.passed for c in checks if c.function == check.function and not c.hidden
            )
            check = check._replace(diagnosis=Diagnosis(elusive=True)) if is_right else check
        yield check


def _skipped(session: Session, diagnoses: Mapping[str, Diagnosis]) -> str:
    """Return one note on all the skipped lines that no function's own feedback shows."""
    if not session.homework.settings.salvage:
        return ""
    shown = {error[:2] for d in diagnoses.values() if (error := d.syntax_error)}
    lines = [one_line(str(line)) for line in session.runner.skipped or () if line[:2] not in shown]
    more = ["More lines were skipped than can be listed here."] * (len(lines) > _MOST_SKIPPED)
    return "\n".join(lines[:_MOST_SKIPPED] + more)


def _how_to_run(homework: Homework, diagnoses: Mapping[str, Diagnosis]) -> str:
    examples: dict[str, Example] = {
        function: diagnosis.example
        for function, diagnosis in diagnoses.items()
        if diagnosis.example and not function.endswith(".py")
    }
    imports = imports_for("".join(example.call for example in examples.values()))
    imports += [f"from {homework.module_of(function)} import *" for function in examples]
    return "; ".join(dict.fromkeys(imports))
