"""Grades with an existing suite: lists its tests, runs them in order, and words their results."""

import math
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, get_args

from ..assignment.base import Coursework
from ..assignment.catalogue import Catalogue
from ..assignment.settings import Visibility
from ..assignment.store import Store
from ..assignment.suite.folder import OVERRULED, Suite
from ..assignment.suite.layout import HOW_TO_NAME
from ..errors import UserError
from ..result import CheckResult, LeaderboardEntry
from ..sandbox.channel import Channel
from ..sandbox.launcher import ForkServer, SandboxError
from ..sandbox.limits import Budget
from ..sandbox.runner import Code, Fault, Runner, request
from ..text import one_line, printable, shortened
from ..values import wire
from ..worker.protocol import FAULTS, MAX_REPLY, Outcome, frames_from
from ..worker.suite.protocol import SOURCE, SUBMISSION, Plan, Report, Test, report_from
from .checks import CheckRun, CheckSpec
from .session import Homework, Session

_VISIBILITIES = get_args(Visibility)  # in the order in which students get to see them
_OURS = ("Stopped", "NotDefined")  # exceptions whose names would mean nothing to a student
_ONLY_IN_ORDER = "It failed after tests that are not shown yet, though it passed without them."

_ALONE = "That is how it fails without the tests that are not shown yet.\n"


class Attempt(NamedTuple):
    """One run of one test."""

    report: Report
    fault: Outcome | None = None

    @property
    def failed(self) -> bool:
        return bool(self.fault or self.report.error or self.report.skipped is not None)


def homework_of(suite: Coursework, server: ForkServer) -> Homework:
    """Return a suite's homework. Raises `UserError` if its tests can't be collected."""
    assert isinstance(suite, Suite)
    return _SuiteGrader(suite, server).homework


class _SuiteGrader:
    def __init__(self, suite: Suite, server: ForkServer) -> None:
        self._suite, self._server = suite, server
        layout, provided = suite.layout, suite.layout.provided
        relocate = [
            p for p, text in provided.items() if p.endswith(".py") and b"/autograder" in text
        ]
        self._plan = Plan(
            layout.tests,
            suite.harness.path,
            layout.wanted,
            layout.private,
            relocate,
            suite.settings.salvage,
        )
        self._reads_upload = any(
            b"submi" in text.lower() for path, text in provided.items() if path.endswith(".py")
        )
        self._tests, self._patched = self._collect()
        self._specs = _specs(self._tests, suite.harness.visibility)
        store = Store.of({})
        store.fingerprint = ""  # there is no hidden data
        self.homework = Homework(
            settings=suite.settings,
            wanted=layout.wanted,
            provided=provided,
            packages=suite.environment.names,
            store=store,
            specs=[spec for spec in self._specs.values() if not spec.ranks],
            with_hidden=(),
            catalogue=lambda function: Catalogue(),
            connect=partial(self._connect, self._plan),
            reference=lambda: lambda script, budget: None,
            run_suite=self._run,
        )

    def _connect(self, plan: Plan, files: Mapping[str, bytes]) -> Channel:
        """Start a worker, with the suite and the upload where Gradescope has them."""
        layout = self._suite.layout
        laid = {f"{SOURCE}/{path}": content for path, content in files.items()}
        for path in files.keys() - layout.provided.keys() if self._reads_upload else ():
            for name in path, layout.handed_in_as.get(path, path):
                laid[f"{SUBMISSION}/{name}"] = files[path]
        channel, budget = Channel(self._server, laid), Budget(60, 120)
        try:
            channel.send([request("prepare", plan)], budget)
            channel.receive(budget)
        except Fault:
            raise SandboxError("A worker could not be prepared for the suite.") from None
        return channel

    def _collect(self) -> tuple[list[Test], list[str]]:
        """List the tests, with the suite's own version of the homework or else a made-up one."""
        layout = self._suite.layout
        own = layout.stubs | layout.solution
        for files in [own] * bool(own) + [{}]:
            tests, errors, patched = self._listing(files)
            if not errors:
                break
        else:
            advice = (
                "\nIf that is a package, list it in an assignment.toml beside the tests: "
                f'packages = ["..."]. Or do students hand in more files? {HOW_TO_NAME}'
                if "ModuleNotFoundError" in errors[0]
                else "\nIf they need a working homework to load, put one in solution/ beside them."
            )
            raise UserError(
                f"The suite's tests can't be collected, with no student's code at fault. "
                f"In {errors[0]}{advice}"
            )
        if all(test.column for test in tests):
            raise UserError(f"There are no tests to run in {', '.join(layout.tests[:5])}.")
        return tests, patched

    def _listing(self, own: Mapping[str, bytes]) -> tuple[list[Test], list[str], list[str]]:
        suite, wanted = self._suite, self._suite.files
        absent = [path for path in wanted if path not in own]
        plan = self._plan._replace(
            is_listing=True, placeholders=[path for path in absent if path.endswith(".py")]
        )
        files = {**dict.fromkeys(absent, b""), **own, **suite.layout.provided}
        code = Code(files, [path for path in own if path.endswith(".py")], wanted)
        runner = Runner(partial(self._connect, plan), suite.settings.limits, code)
        reply = runner.ask(request("listing"), runner.budget(suite.settings.limits.load_seconds))
        runner.stop()
        if reply is None:
            return [], ["the end, they crashed or passed a limit as they were loaded."], []
        return [Test(*row) for row in reply[0]], reply[1], reply[2]

    def _run(self, session: Session, for_staff: bool) -> list[CheckRun]:
        """Take the scores from one run of the whole suite, as its own runner does.

        A test that ran after one that is shown later could repeat what that one did. So what it
        says comes from another run, of only the tests that are shown as soon as it is.
        """
        if session.load_error:
            return [
                CheckRun(spec, 0, "missing", marked=spec.blank) for spec in self._specs.values()
            ]
        scored = self._in_order(session, self._tests)
        shown: dict[str, Attempt] = dict(scored)
        for level in range(len(_VISIBILITIES) - 1) if not for_staff else ():
            ranks = [self._rank(test) for test in self._tests]
            first = next((n for n, rank in enumerate(ranks) if rank > level), len(ranks))
            after = [t for t in self._tests[first:] if self._rank(t) == level]
            if exposed := [test for test in after if _says_something(scored[test.key])]:
                tests = self._tests[: self._tests.index(exposed[-1]) + 1]
                session.runner.stop()
                again = self._in_order(
                    session,
                    [t for t in tests if self._rank(t) <= level and not scored[t.key].fault],
                )
                shown |= {test.key: again[test.key] for test in exposed}
        session.flags += self._flags(session, scored)
        return [self._run_of(t, scored[t.key], shown[t.key], for_staff) for t in self._tests]

    def _rank(self, test: Test) -> int:
        return _VISIBILITIES.index(self._specs[test.key].blank.visibility)

    def _in_order(self, session: Session, tests: Sequence[Test]) -> dict[str, Attempt]:
        """Run the tests. A new worker first repeats the earlier ones, to rebuild their state."""
        runner, attempts = session.runner, dict[str, Attempt]()
        earlier: list[Test] = []
        spent, limit = 0.0, runner.limits.function_seconds  # `spent` is on `earlier`
        for number, test in enumerate(tests):
            share = runner.deadline.left / (len(tests) - number + 1)
            if any(a.fault and a.fault.kind == "time" for a in attempts.values()):
                limit = min(
                    limit, max(1, math.floor(share))
                )  # so that hangs leave time for the rest
            if not runner.is_used and spent < share:
                for old, following in zip(earlier, [*earlier[1:], test], strict=False):
                    if self._attempt(session, old, following, limit).fault:
                        earlier = []
                        break
            began, following = time.monotonic(), tests[min(number + 1, len(tests) - 1)]
            attempts[test.key] = self._attempt(session, test, following, limit)
            if not attempts[test.key].fault:
                earlier.append(test)
                spent += time.monotonic() - began
        return attempts

    def _attempt(self, session: Session, test: Test, following: Test, seconds: float) -> Attempt:
        runner = session.runner
        keys = test.key, following.key * (following is not test)
        most = MAX_REPLY + 16 * runner.limits.output_chars
        outcome = runner.act(
            request("test", *keys, session.upload.renamed), runner.budget(seconds), most
        )
        if outcome.kind == "returned":
            with suppress(wire.WireError, wire.TooLarge):
                if report := report_from(wire.decode(outcome.value)):
                    if report.started:
                        self._server.end_programs(keep=report.lasting)
                    return Attempt(report)
        if outcome.kind not in FAULTS:
            runner.stop()
            outcome = Outcome("crashed", message="could not be run")
        return Attempt(Report(), outcome)

    def _flags(self, session: Session, attempts: Mapping[str, Attempt]) -> Iterator[str]:
        reports = [attempt.report for attempt in attempts.values()]
        if opened := _some(name for report in reports for name in report.opened):
            yield f"Its code opens the suite's own files: {opened}."
        patched = (name for report in reports for name in report.patched)
        if names := _some(name for name in patched if name not in self._patched):
            yield f"Its code changes the test framework: {names}."
        code = b"\n".join(text for p, text in session.upload.files.items() if p.endswith(".py"))
        if names := _some(
            mark for mark in ("__weight__", "__score__", "_pytest") if mark.encode() in code
        ):
            yield f"Its code mentions parts of the test framework: {names}."
        yield from (note for note in session.upload.notes if note.startswith(OVERRULED))
        above = (
            t for t in self._tests if (attempts[t.key].report.score or 0) > (t.weight or 0) + 1e-9
        )
        if names := _some(test.label for test in above if test.sets_score):
            yield f"It got more than the maximum in: {names}."

    def _run_of(self, test: Test, scored: Attempt, shown: Attempt, for_staff: bool) -> CheckRun:
        spec, harness = self._specs[test.key], self._suite.harness
        if test.column:
            value = (
                shown.report.value if isinstance(scored.report.value, str) else scored.report.value
            )
            value = one_line(value[:200]) if isinstance(value, str) else _finite(value)
            return CheckRun(spec, 1, None, entry=LeaderboardEntry(test.column, value, test.order))

        most, score = spec.blank.max_score, scored.report.score
        if score is None:
            score = 0 if scored.failed else most
        score = _finite(score) or 0
        score = score if test.sets_score else min(max(score, 0), most)
        passed = not scored.failed and score >= most

        limit = 2 * self._suite.settings.limits.output_chars + 100
        printed = shown.report.printed[:limit] * (harness.shows_prints or for_staff)
        printed *= scored.failed or not shown.failed
        reason, details = "" if passed else "It earned part of the points.", ""
        if scored.failed:
            reason, details = _why(shown, limit) if shown.failed else (_ONLY_IN_ORDER, "")
            details += _ALONE * (shown.failed and shown.report[:2] != scored.report[:2])
        if scored.failed and test.error_text and not for_staff:
            output = printed + test.error_text
        elif scored.failed:
            gap = printed and ("\n" if printed.endswith("\n") else "\n\n")
            output = f"{printed}{gap}{harness.failure_prefix}{reason}\n{details}"
        else:
            output = printed
        if not test.error_text or for_staff:
            output += "".join(f"Note: {note[:700]}\n" for note in shown.report.notes[:10])
        check = spec.blank._replace(
            score=score,
            passed=passed,
            stopped=bool(scored.fault),
            verdict=shortened(one_line(reason.strip().partition("\n")[0]), 300),
            output=printable(output),
        )
        return CheckRun(spec, float(passed), None if passed else "raised", marked=check)


def _specs(tests: Sequence[Test], visibility: str) -> dict[str, CheckSpec]:
    """Return each test's check, by its key. If no test has a weight, each is worth one point."""
    default = 0 if any(test.weight is not None for test in tests if not test.column) else 1
    uses, specs = Counter(test.label for test in tests if not test.column), {}
    seen: Counter[str] = Counter()
    for test in tests:
        weight, shown = (
            _finite(default if test.weight is None else test.weight),
            test.visibility or visibility,
        )
        if weight is None or shown not in _VISIBILITIES:
            what = f"the weight {test.weight}" if weight is None else f"the visibility {shown!r}"
            raise UserError(f"The test {test.name} has {what}, which Gradescope doesn't accept.")
        # Reports go by the label, so no two may share one.
        owner = test.key.split("::", 1)[1].replace("::", ".").split(".")[-3:-2] or [
            test.key.partition("::")[0]
        ]
        label = f"{test.label} ({owner[0]})" if uses[test.label] > 1 else test.label
        seen[label] += not test.column
        label += f" {seen[label]}" * (seen[label] > 1)
        blank = CheckResult(
            one_line(label),
            one_line(test.name),
            test.number,
            tuple(test.tags),
            False,
            shown,
            weight,
            output="",
        )
        specs[test.key] = CheckSpec(
            blank, weight, test.key, checks_cases=False, ranks=bool(test.column)
        )
    return specs


def _says_something(attempt: Attempt) -> bool:
    report = attempt.report
    has_text = report.printed or report.notes or isinstance(report.value, str)
    return not attempt.fault and bool(attempt.failed or has_text)


def _why(attempt: Attempt, limit: int) -> tuple[str, str]:
    """Return why a test failed, and where that was in the student's own code."""
    report, fault = attempt
    if fault:
        reason, heading, frames = f"Your code {fault.message}.", "It was here:", fault.frames
    elif report.error:
        name, frames = report.error[:80], frames_from(list(report.frames))
        reason, heading = report.message[:limit] or name, f"Your code raised {name} here:"
        heading = "It was here:" if name in _OURS else heading
        if not frames and name not in (*_OURS, "AssertionError", "Failed", reason):
            return reason, f"The exception was {name}.\n"
    else:
        return f"It was skipped, so it earns nothing: {(report.skipped or '')[:limit]}", ""
    lines = [
        f"    {file.removeprefix(f'../{SUBMISSION}/')}, line {line}, in {function}: {code}\n"
        for file, line, function, code in frames
    ]
    return reason, f"{heading}\n{''.join(lines)}" if lines else ""


def _finite(number: float | None) -> float | None:
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number == int(number) and abs(number) < 2**53 else number


def _some(names: Iterable[str]) -> str:
    return ", ".join(one_line(name[:80]) for name in [*dict.fromkeys(names)][:5])
