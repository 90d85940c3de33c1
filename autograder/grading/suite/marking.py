"""Gives each test its score and its text, as gradescope-utils' runner would, and raises flags."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from posixpath import basename

from ...assignment.suite.folder import OVERRULED, Suite
from ...result import LeaderboardEntry
from ...submission.source import imported_files
from ...submission.types import Upload
from ...text import one_line, printable, shortened
from ...worker.protocol import frames_from
from ...worker.suite.protocol import Test
from ..checks import CheckRun, CheckSpec
from .running import Attempt

_OURS = ("Stopped", "NotDefined")  # exceptions whose names would mean nothing to a student
_ONLY_IN_ORDER = "It failed after tests that are not shown yet, though it passed without them."
_ALONE = "That is how it fails without the tests that are not shown yet.\n"
_FRAMEWORK = re.compile(rb"__weight__|__score__|__leaderboard_value__|\bgradescope_utils\b")


def marked(
    suite: Suite, spec: CheckSpec, test: Test, scored: Attempt, shown: Attempt, *, for_staff: bool
) -> CheckRun:
    """Return a test's run, with the score of one attempt and the text of what may be another."""
    if test.column:
        value = (shown if isinstance(scored.report.value, str) else scored).report.value
        value = one_line(value[:200]) if isinstance(value, str) else finite(value)
        return CheckRun(spec, 1, None, entry=LeaderboardEntry(test.column, value, test.order))

    most, score = spec.unscored.max_score, scored.report.score
    score = finite(most * (not scored.failed) if score is None else score) or 0
    if not test.sets_score:  # only such a test can give extra credit, or a penalty
        score = min(max(score, 0), most) if most >= 0 else most * (not scored.failed)
    passed = not scored.failed and score >= most

    limit = 2 * suite.settings.limits.output_chars + 100
    is_typical = scored.failed or not shown.failed
    is_wanted = suite.harness.shows_prints or for_staff
    output = shown.report.printed[:limit] if is_typical and is_wanted else ""
    reason = "" if passed else f"It earned {score:g} of {most:g} points."
    is_hiding = test.error_text and not for_staff
    if scored.failed and is_hiding:
        output, reason = output + test.error_text, test.error_text
    elif scored.failed:
        reason, details = _why(shown, limit) if shown.failed else (_ONLY_IN_ORDER, "")
        details += _ALONE if shown.failed and shown.report[:2] != scored.report[:2] else ""
        output += output and ("\n" if output.endswith("\n") else "\n\n")
        output += f"{suite.harness.failure_prefix}{reason}\n{details}"
    if not is_hiding:
        output += "".join(f"Note: {note[:700]}\n" for note in shown.report.notes[:10])
    check = spec.unscored._replace(
        score=score,
        passed=passed,
        stopped=bool(scored.fault),
        verdict=shortened(one_line(reason.strip().partition("\n")[0]), 300),
        output=printable(output),
    )
    return CheckRun(spec, float(passed), None if passed else "raised", marked=check)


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
        f"    {file}, line {line}, in {function}: {code}\n" for file, line, function, code in frames
    ]
    return reason, f"{heading}\n{''.join(lines)}" if lines else ""


def finite(number: float | None) -> float | None:
    """Return a number as JSON should have it, or None if it can't."""
    if number is None or not math.isfinite(number):
        return None
    return int(number) if number == int(number) and abs(number) < 2**53 else number


def flags(
    suite: Suite,
    upload: Upload,
    tests: Sequence[Test],
    attempts: Mapping[str, Attempt],
    patched: Collection[str],
) -> Iterator[str]:
    """Yield what staff should look at. `patched` is what the suite itself replaces."""
    reports = [attempts[test.key].report for test in tests]
    graded = b"\n".join(upload.files.get(path, b"") for path in suite.files if path.endswith(".py"))
    imported = imported_files(graded) - upload.files.keys()
    found = {
        "Its code opens the suite's own files": [
            *(name for report in reports for name in report.opened),
            *(path for path in suite.layout.private if imported & {path, basename(path)}),
        ],
        "Its code touches the test framework": [
            *(name for report in reports for name in report.patched if name not in patched),
            *map(bytes.decode, _FRAMEWORK.findall(graded)),
        ],
        "It got more than the maximum in": [
            test.label
            for test, report in zip(tests, reports, strict=True)
            if test.sets_score and (report.score or 0) > (test.weight or 0) + 1e-9
        ],
    }
    for sentence, names in found.items():
        if names:
            yield f"{sentence}: {', '.join(one_line(n[:80]) for n in [*dict.fromkeys(names)][:5])}."
    yield from (note for note in upload.notes if note.startswith(OVERRULED))
