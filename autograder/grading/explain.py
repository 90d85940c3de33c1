"""Explains each function that fails a public or a search case. It sees nothing hidden."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..assignment.judging import CaseResult
from ..assignment.store import StoredCase, call_as_code
from ..authoring import top_level_name, top_level_names
from ..feedback import patterns
from ..feedback.examples import MAX_CALL, example_of, signature
from ..feedback.mistakes import name_mistakes
from ..result import Diagnosis, Edit, Example, Named, SourceLine, SyntaxErrorAt
from ..sandbox.runner import request
from ..text import one_line, printable, shortened
from ..values.tolerance import Tolerance
from ..worker.outline import Outline
from ..worker.protocol import FAULTS
from ..worker.repair.edits import HINTS
from .checks import CheckRun
from .follow_through import standing_in, wrong_functions
from .session import Session

_MOST_LINES = 60  # of the student's function that are quoted
_SEARCH_SECONDS = 15  # only a backstop, as the search for an edit counts its steps
_MOST_BYTES = 2**20  # of a case that the search runs: a larger one is too slow to try many times
_TIME_KEPT = 0.6  # of the whole run's time, which no search for an edit may start to eat into


@dataclass
class Evidence:
    """What the public phase found out about one failing function."""

    session: Session
    run: CheckRun  # its first failing run
    results: list[CaseResult]  # smallest first
    outline: Outline
    after: tuple[str, ...]  # the wrong functions that it uses and that were not replaced

    @property
    def function(self) -> str:
        return self.run.spec.function

    @property
    def tolerance(self) -> Tolerance:
        return self.session.homework.settings.tolerance(self.function)

    @property
    def failure(self) -> CaseResult | None:
        return next((result for result in self.results if result.problem), None)


def explain(session: Session, runs: Sequence[CheckRun]) -> dict[str, Diagnosis]:
    """Return a diagnosis for each failing function of which there is something to say."""
    wrong = wrong_functions(runs)
    outlines = session.outlines(wrong)
    diagnoses = {}
    for function in filter(wrong.__contains__, session.homework.functions):
        own = [run for run in runs if run.spec.function == function and not run.spec.error_text]
        failed = [run for run in own if not run.passed]
        if not failed:
            continue
        run = next((run for run in failed if any(r.problem for r in run.results)), failed[0])
        # Answers given with and without stand-ins can't be explained together.
        alike = [other for other in own if _stand_in_mode(other) == _stand_in_mode(run)]
        alike.sort(key=lambda other: not other.spec.is_search)
        results = [result for other in alike for result in other.results]
        used = [name for name in outlines[function].uses if name in wrong - set(run.replaced)]
        used = [name for name in used if function not in outlines[name].uses]
        # One that uses another of them may well be right, so only that other is named.
        after = tuple(name for name in used if set(used).isdisjoint(outlines[name].uses))
        evidence = Evidence(session, run, results, outlines[function], after)
        names = run.replaced if run.stood_in else ()
        with standing_in(session, names, runs, converted=run.converted):
            diagnosis = next(filter(None, (explainer(evidence) for explainer in EXPLAINERS)), None)
        if diagnosis:
            diagnoses[function] = diagnosis._replace(
                file=one_line(evidence.outline.file[:80]), source=_source(session, evidence.outline)
            )
    return diagnoses


def _stand_in_mode(run: CheckRun) -> tuple[bool, bool]:
    return bool(run.stood_in), run.converted


def _forbidden(evidence: Evidence) -> Diagnosis | None:
    entries = {(file, line): entry for file, line, entry in evidence.outline.forbidden}
    sentences = [
        f"Line {line} of {file}, `{_line(evidence.session, file, line).strip()}`, uses "
        f"`{entry}`, which this homework doesn't allow here."
        for (file, line), entry in list(entries.items())[:3]
    ]
    return Diagnosis(message=one_line(" ".join(sentences))) if sentences else None


def _missing(evidence: Evidence) -> Diagnosis | None:
    failure = evidence.failure
    if not (failure and failure.problem == "missing"):
        return None
    message = failure.outcome.message
    for file, line, code, reason, column in evidence.session.runner.skipped or ():
        if column and message.endswith(reason) and f"Line {line} of {file}," in message:
            name = top_level_name(evidence.function)
            error = SyntaxErrorAt(one_line(file), line, one_line(code), column, one_line(reason))
            return Diagnosis(message=f"Python can't read the code of {name}.", syntax_error=error)
    return Diagnosis(message=printable(message))


def _unwritten(evidence: Evidence) -> Diagnosis | None:
    results = evidence.results
    if results and all(r.outcome.is_unwritten for r in results) and not evidence.outline.attempted:
        message = "It is not written yet: it still raises NotImplementedError."
        return Diagnosis(message=message, unwritten=True)
    return None


def _undecided(evidence: Evidence) -> Diagnosis | None:
    """Leave a function undecided if the local checks couldn't answer for its prerequisite."""
    run = evidence.run
    return Diagnosis(after=run.stood_in, undecided=True) if run.undecided else None


def _wrong_answer(evidence: Evidence) -> Diagnosis | None:
    """Find one example that can be pasted, and one cause: a name, or else a pattern and a line."""
    if not (failure := evidence.failure):
        return None
    diagnosis = Diagnosis(
        stood_in=evidence.run.stood_in, after=evidence.after, signature=signature(evidence.results)
    )
    if evidence.after:  # any cause would really be the other function's
        return _confirmed(evidence, [failure], diagnosis)
    catalogue = evidence.session.homework.catalogue(evidence.function)
    mistakes, examples = name_mistakes(evidence.results, catalogue, evidence.tolerance)
    diagnosis = _confirmed(evidence, examples or [failure], diagnosis._replace(mistakes=mistakes))
    if diagnosis.mistakes or not evidence.outline.attempted:
        return diagnosis
    if not diagnosis.patterns and failure.problem not in FAULTS:
        found = patterns.notice(evidence.results, evidence.tolerance) or _watch(evidence, failure)
        diagnosis = diagnosis._replace(patterns=(found,) if found else ())
    return diagnosis._replace(edits=_find_lines(evidence, failure))


EXPLAINERS: tuple[Callable[[Evidence], Diagnosis | None], ...] = (
    _forbidden,
    _missing,
    _unwritten,
    _undecided,
    _wrong_answer,
)


def _confirmed(evidence: Evidence, failures: Sequence[CaseResult], found: Diagnosis) -> Diagnosis:
    """Add the examples, once a fresh worker has shown that they fail when they are pasted."""
    examples = []
    for failure in failures[:2]:
        if failure.problem not in FAULTS:  # those have had a worker to themselves, or took too long
            first, *second = _run_fresh(evidence, [failure.case] * 2)
            if not all(_is_same(failure, again) for again in [first, *second]):
                return _with_state(evidence, failure, [first, *second], found)
            failure = first
        examples.append(_example(evidence, failure))
    return found._replace(example=examples[0], second_example=next(iter(examples[1:]), None))


def _with_state(
    evidence: Evidence, failure: CaseResult, tried: list[CaseResult], found: Diagnosis
) -> Diagnosis:
    """Explain a function whose answer depends on earlier calls, with calls that show it."""
    found = found._replace(mistakes=(), patterns=(patterns.KEEPS_STATE,))
    place = next(n for n, result in enumerate(evidence.results) if result is failure)
    others = [
        result.case for result in [*evidence.results[:place][::-1], *evidence.results[place + 1 :]]
    ]
    for other in [None, *others[:4]]:
        results = _run_fresh(evidence, [other, failure.case]) if other else tried
        for count, result in enumerate(results):
            if result.problem:
                before = [earlier.case for earlier in results[:count]]
                return found._replace(example=_example(evidence, result, before))
    call = shortened(call_as_code(failure.case), 300)
    message = f"It gets this right by itself, but not after other calls: {call}"
    return found._replace(message=printable(message))


def _run_fresh(evidence: Evidence, cases: Sequence[StoredCase]) -> list[CaseResult]:
    session = evidence.session
    session.runner.ensure_clean()
    budget = session.runner.budget(2 * session.homework.settings.limits.function_seconds)
    return session.run_cases([(evidence.run.spec, cases, budget)])[0]


def _is_same(one: CaseResult, other: CaseResult) -> bool:
    """Return whether two results agree to a few digits, as NumPy's sums can vary slightly."""
    return signature([one]) == signature([other])


def _example(evidence: Evidence, result: CaseResult, before: Sequence[StoredCase] = ()) -> Example:
    example = example_of(result, evidence.tolerance)
    lines = [shortened(call_as_code(case), MAX_CALL) for case in before] + [example.call]
    if result.case.steps[0].script:
        lines.insert(0, f"import {evidence.session.homework.module_of(evidence.function)} as hw")
    call = ("\n" if any("\n" in line for line in lines) else "; ").join(lines)
    return example._replace(call=printable(call))


def _watch(evidence: Evidence, failure: CaseResult) -> Named | None:
    """Return a pattern in how the function treats its parameters, if there is one."""
    runner, case = evidence.session.runner, failure.case
    budget = runner.budget(runner.limits.function_seconds)
    match runner.ask(request("watch", case.script, top_level_name(evidence.function)), budget):
        case [list(unread), list(changed)]:
            names = [[one_line(str(name))[:80] for name in own] for own in (unread, changed)]
            returned = failure.outcome.kind == "returned"
            return patterns.about_parameters(names[0] * returned, names[1] * (not case.in_place))
    return None


def _find_lines(evidence: Evidence, failure: CaseResult) -> tuple[Edit, ...]:
    """Have a worker search for a small edit that gets all the public and search cases right."""
    session, function = evidence.session, evidence.function
    homework, runner = session.homework, session.runner
    settings, deadline = homework.settings, runner.deadline
    lacks_code = (
        "No module named" in failure.outcome.message or "skipped" in failure.outcome.message
    )
    has_time = deadline.left > _TIME_KEPT * deadline.allowed
    if not (settings.feedback.find_lines and has_time) or lacks_code or function.endswith(".py"):
        return ()
    cases = homework.store.open_cases(function)
    cases = [case for case in cases if len(case.script) + len(case.encoded) <= _MOST_BYTES]
    trials = [(case.script, case.encoded, case.raises) for case in cases]
    frozen = [
        name for name in top_level_names(homework.functions) if name != top_level_name(function)
    ]
    banned = [entry.rpartition(".")[2] for entry in settings.forbidden(function)]
    if failure.problem in FAULTS:
        runner.stop()
    reply = runner.ask(
        request("repair", function, trials, evidence.tolerance, frozen, banned),
        runner.budget(_SEARCH_SECONDS),
    )
    edits = []
    for row in reply[:3] if isinstance(reply, list) else ():
        match row:
            case [str(file), int(line), str(kind), str(patch)] if kind in HINTS:
                code = _line(session, file, line).strip()
                texts = (shortened(one_line(text), 200) for text in (file, code))
                edits.append(
                    Edit(next(texts), line, next(texts), HINTS[kind], printable(patch[:500]))
                )
    return tuple(edit for edit in edits if edit.code)


def _line(session: Session, file: str, number: int) -> str:
    lines = session.lines(file)
    return lines[number - 1][:200] if 0 < number <= len(lines) else ""


def _source(session: Session, outline: Outline) -> tuple[SourceLine, ...]:
    lines = list(enumerate(session.lines(outline.file), 1))
    own = lines[max(outline.first_line - 1, 0) : max(outline.last_line, 0)][:_MOST_LINES]
    return tuple(SourceLine(number, one_line(code[:200].rstrip())) for number, code in own)
