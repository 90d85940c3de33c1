"""The late penalty and the attempt limit. They go by when work was submitted, never the clock."""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from ...assignment.settings import Late, Settings
from ...result import CheckResult, Result, tidy
from .metadata import Metadata, Previous
from .results import Document, kept_document

NOT_GRADED = "This submission was not graded: you may submit"  # a regrade knows a refusal by this

_DAY, _CLOCK_CHANGE = timedelta(days=1), timedelta(hours=1)


def with_late_penalty(result: Result, late: Late | None, metadata: Metadata) -> Result:
    """Return `result` with any penalty for being late, and a note that explains it."""
    if not (late and late.percent_per_day and metadata.created_at and metadata.due):
        return result
    lateness = _lateness(metadata.created_at, metadata.due)
    if lateness.total_seconds() <= late.grace_minutes * 60:
        return result
    days = math.ceil(lateness / _DAY)
    percent = tidy(min(100, days * late.percent_per_day))
    note = (
        f"This was due at {_clock(metadata.due)} and is late by {days} day{'s' * (days > 1)}, "
        f"counting each day begun. That costs {percent}% of the points earned."
    )
    return replace(result, percent_off=percent, notes=(note, *result.notes))


def _lateness(submitted: datetime, due: datetime) -> timedelta:
    """Return the smaller of elapsed and wall-clock time, which differ if the clocks changed."""
    elapsed, on_the_wall = submitted - due, submitted.replace(tzinfo=due.tzinfo) - due
    # A larger difference is between two time zones.
    return min(elapsed, on_the_wall) if elapsed - on_the_wall <= _CLOCK_CHANGE else elapsed


def refusal(
    settings: Settings, metadata: Metadata, checks: Sequence[CheckResult]
) -> Document | None:
    """Return the results that stand in place of this submission, if it is over the limit."""
    now = metadata.created_at
    if not (settings.attempts and now):
        return None
    most = settings.attempts.per_day
    faults = _faults(metadata)
    # A regrade also sees the submissions that came later.
    real = [
        entry
        for entry in metadata.previous
        if entry.time < now and not entry.errored and entry.time.timestamp() not in faults
    ]
    counted: list[datetime] = []
    for entry in real:  # a refusal leaves no mark, so replay them all
        if len(counted) < most or counted[-most] + _DAY <= entry.time:
            counted.append(entry.time)
    if len(counted) < most or counted[-most] + _DAY <= now:
        return None
    reason = (
        f"{NOT_GRADED} {most} time{'s' * (most > 1)} in any 24 "
        "hours. Your previous result stands, and this try doesn't count. You can submit again at "
        f"{_clock((counted[-most] + _DAY).astimezone(now.tzinfo))}."
    )
    return _kept(real, checks, reason)


def record_history(document: Document, metadata: Metadata) -> None:
    """Record in the results what later runs need to know."""
    if metadata.created_at and metadata.due:  # an export has no deadlines, and a regrade needs them
        document["extra_data"]["submitted_at"] = metadata.created_at.isoformat()
        document["extra_data"]["due_at"] = metadata.due.isoformat()
    # Only the latest results reach the next run, so each passes on the times of our own faults.
    if metadata.previous:
        document["extra_data"]["faults_at"] = sorted(_faults(metadata))


def _faults(metadata: Metadata) -> set[float]:
    """Return the times of the earlier submissions on which the grader itself failed."""
    times: set[float] = set()
    for entry in metadata.previous:
        extra = entry.results.get("extra_data")
        extra = extra if isinstance(extra, dict) else {}
        if extra.get("grader_fault"):
            times.add(entry.time.timestamp())
        if isinstance(earlier := extra.get("faults_at"), list):
            times |= {time for time in earlier if isinstance(time, int | float)}
        elif entry is metadata.previous[-1] and (entry.errored or extra.get("grader_fault")):
            # The record went down with that run, and any earlier 0 may have been a fault.
            times |= {other.time.timestamp() for other in metadata.previous if other.score == 0}
    return times


def _kept(real: list[Previous], checks: Sequence[CheckResult], reason: str) -> Document:
    """Return results that repeat the latest real score, and its tests if those are known."""
    latest = next((entry for entry in reversed(real) if entry.score is not None), real[-1])
    document = kept_document(tidy(latest.score or 0), checks, reason)
    for key in "tests", "leaderboard":
        if isinstance(earlier := latest.results.get(key), list) and earlier:
            document[key] = earlier
    return document


def _clock(time: datetime) -> str:
    return time.isoformat(" ", "seconds")
