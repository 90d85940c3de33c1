"""How a submission is graded. One upload, a class, the audit and the local checks come here."""

from collections.abc import Sequence

from ..assignment.settings import VISIBILITIES
from ..result import Result
from ..submission.types import Refusal, Upload
from .checks import CheckRun, CheckSpec, is_open
from .explain import explain
from .follow_through import follow_through
from .marking import refusal_result, result_of
from .session import Homework, Session


def grade_submission(
    homework: Homework, upload: Upload | Refusal, *, for_staff: bool = False
) -> Result:
    """Grade an upload. A result `for_staff` shows hidden cases, so no student may see it."""
    if isinstance(upload, Refusal):
        return refusal_result(homework, upload)
    session = Session(homework, upload)
    try:
        # The public phase has seen nothing hidden. All that a student is told comes from it.
        session.load()
        if homework.run_suite:
            runs = homework.run_suite(session, for_staff)
            return result_of(session, runs, {}, for_staff=for_staff)
        runs = session.run([spec for spec in homework.specs if is_open(spec)])
        runs += _search(session, runs)
        runs = follow_through(session, runs)
        diagnoses = explain(session, runs)

        # The hidden phase only gives scores. Checks that Gradescope shows sooner run first, so
        # that no verdict can depend on one that is shown later.
        hidden = [spec for spec in homework.specs if not is_open(spec)]
        for visibility in VISIBILITIES:
            if specs := [spec for spec in hidden if spec.unscored.visibility == visibility]:
                runs += follow_through(session, _run_hidden(session, specs, runs), runs)
    finally:
        session.runner.stop()
    return result_of(session, runs, diagnoses, for_staff=for_staff)


def _search(session: Session, runs: Sequence[CheckRun]) -> list[CheckRun]:
    """Run every function on its search cases, except one that has already run out of time."""
    slow = {run.spec.function for run in runs if run.kind == "time"}
    searches = session.homework.searches
    done = session.run([spec for spec in searches if spec.function not in slow])
    return done + [CheckRun(spec, 0, "time") for spec in searches if spec.function in slow]


def _run_hidden(
    session: Session, specs: Sequence[CheckSpec], earlier: Sequence[CheckRun]
) -> list[CheckRun]:
    """Run checks so that nothing that happened in an earlier phase can fail them.

    A new worker costs as much as the checks do, so a submission that has been right so far keeps
    its worker. Whatever then fails is run again in a new one.
    """
    if any(run.replaced for run in earlier):  # it has been told some of the reference's answers
        session.runner.stop()
    elif not all(run.passed for run in earlier):
        session.runner.ensure_clean()
    was_used = session.runner.is_used
    runs = session.run(specs)
    failed = [run.spec for run in runs if not run.passed and run.kind != "time"]
    if was_used and failed:
        session.runner.stop()
        with session.retrying():
            again = {id(run.spec): run for run in session.run(failed)}
        runs = [max(run, again.get(id(run.spec), run), key=lambda r: r.share) for run in runs]
    return runs
