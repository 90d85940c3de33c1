"""Runs a suite's tests on one submission, so that a fault costs only the test that has it."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from ...assignment.settings import VISIBILITIES
from ...sandbox.launcher import ForkServer
from ...sandbox.runner import request
from ...values import wire
from ...worker.protocol import FAULTS, MAX_REPLY, Outcome
from ...worker.suite.protocol import Report, Test, report_from
from ..session import Session


class Attempt(NamedTuple):
    """One run of one test."""

    report: Report
    fault: Outcome | None = None

    @property
    def failed(self) -> bool:
        return bool(self.fault or self.report.error or self.report.skipped is not None)

    @property
    def has_text(self) -> bool:
        """Whether it has words to show that the student's code could have chosen."""
        report = self.report
        said = report.printed or report.notes or isinstance(report.value, str)
        return not self.fault and bool(self.failed or said)


class SuiteRun:
    def __init__(self, session: Session, server: ForkServer) -> None:
        self._runner, self._renamed = session.runner, session.upload.renamed
        self._server = server
        self._seconds = session.runner.limits.function_seconds  # for each test
        self._has_hung = False

    def in_order(self, tests: Sequence[Test]) -> dict[str, Attempt]:
        """Return an attempt at each test, by its key.

        After a fault, the new worker first repeats the earlier tests, if there is time. Later
        ones may rely on the state that those left.
        """
        attempts = {}
        earlier: list[Test] = []
        spent = 0.0  # on those
        for number, (test, following) in enumerate(zip(tests, [*tests[1:], None], strict=True)):
            share = self._runner.deadline.left / (len(tests) - number + 1)
            if self._has_hung:  # more hangs must leave time for the last test too
                self._seconds = min(self._seconds, max(1, int(share)))
            if not self._runner.is_used and spent < share:
                repeats = (self._attempt(*pair) for pair in pairwise([*earlier, test]))
                earlier = [] if any(repeat.fault for repeat in repeats) else earlier
            began = time.monotonic()
            attempt = attempts[test.key] = self._attempt(test, following)
            while attempt.fault and self._runner.skip_last_line(attempt.fault):
                began = time.monotonic()
                attempt = attempts[test.key] = self._attempt(test, following)
            if not attempt.fault:
                earlier.append(test)
                spent += time.monotonic() - began
        return attempts

    def fit_to_show(
        self, tests: Sequence[Test], scored: Mapping[str, Attempt]
    ) -> dict[str, Attempt]:
        """Return the attempts whose text can be shown when their tests are.

        A test that ran after a withheld one could repeat what that one did. So its text comes from
        a new worker, which runs only the tests that are shown by then.
        """
        shown, ranks = dict(scored), [VISIBILITIES.index(test.visibility) for test in tests]
        for level in sorted(set(ranks))[:-1]:
            first_withheld = next(n for n, rank in enumerate(ranks) if rank > level)
            later = range(first_withheld, len(tests))
            if exposed := [n for n in later if ranks[n] == level and scored[tests[n].key].has_text]:
                safe = [tests[n] for n in range(exposed[-1] + 1) if ranks[n] <= level]
                self._runner.stop()
                again = self.in_order([test for test in safe if not scored[test.key].fault])
                shown |= {tests[n].key: again[tests[n].key] for n in exposed}
        return shown

    def _attempt(self, test: Test, following: Test | None) -> Attempt:
        runner = self._runner
        message = request("test", test.key, following.key if following else "", self._renamed)
        most = MAX_REPLY + 16 * runner.limits.output_chars
        outcome = runner.act(message, runner.budget(self._seconds), most)
        if outcome.kind == "returned":
            with suppress(wire.WireError, wire.TooLarge):
                if report := report_from(wire.decode(outcome.value)):
                    if report.started:
                        self._server.end_programs(keep=report.lasting)
                    return Attempt(report)
        if outcome.kind not in FAULTS:
            runner.stop()
            outcome = Outcome("crashed", message="could not be run")
        self._has_hung |= outcome.kind == "time"
        return Attempt(Report(), outcome)
