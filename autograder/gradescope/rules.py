"""The late penalty and the attempt limit. They go by when work was submitted, never the clock."""

import math
from dataclasses import replace
from datetime import datetime, timedelta

from ..assignment.settings import Late, Settings
from ..grading.result import Result, tidy
from .metadata import Metadata, Previous
from .results import Document, kept_document

_DAY = timedelta(days=1)


def with_late_penalty(result: Result, late: Late | None, metadata: Metadata) -> Result:
    if not (late and late.percent_per_day and metadata.created_at and metadata.due):
        return result
    lateness = metadata.created_at - metadata.due
    if lateness.total_seconds() <= late.grace_minutes * 60:
        return result
    days = math.ceil(lateness / _DAY)
    percent = tidy(min(100, days * late.percent_per_day))
    note = (
        f"This was due at {_clock(metadata.due)} and is late by {days} day{'s' * (days > 1)}, "
        f"counting each day begun. That costs {percent}% of the points earned."
    )
    return replace(result, percent_off=percent, notes=(note, *result.notes))


def refusal(settings: Settings, metadata: Metadata) -> Document | None:
    """If this submission is over the limit, the results that stand in its place."""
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
        f"This submission was not graded: you may submit {most} time{'s' * (most > 1)} in any 24 "
        "hours. Your previous result stands, and this try doesn't count. You can submit again at "
        f"{_clock((counted[-most] + _DAY).astimezone(now.tzinfo))}."
    )
    return _kept(real, settings, reason)


def hand_on(document: Document, metadata: Metadata) -> None:
    """Only the latest results reach the next run, so each passes on the times of our own faults."""
    if faults := _faults(metadata):
        document["extra_data"]["faults_at"] = sorted(faults)


def _faults(metadata: Metadata) -> set[float]:
    times = set()
    for entry in metadata.previous:
        match entry.results.get("extra_data"):
            case dict(extra):
                if extra.get("grader_fault"):
                    times.add(entry.time.timestamp())
                if isinstance(earlier := extra.get("faults_at"), list):
                    times |= {time for time in earlier if isinstance(time, int | float)}
    return times


def _kept(real: list[Previous], settings: Settings, reason: str) -> Document:
    latest = next((entry for entry in reversed(real) if entry.score is not None), real[-1])
    score = tidy(latest.score or 0)
    tests = latest.results.get("tests")
    if not (isinstance(tests, list) and tests):
        # Gradescope shows the total unless some test is out of sight.
        visibility = settings.feedback.hidden_visibility
        tests = [{"name": "Your previous result", "output": reason, "visibility": visibility}]
    document = kept_document(score, tests, reason)
    if board := latest.results.get("leaderboard"):
        document["leaderboard"] = board
    return document


def _clock(time: datetime) -> str:
    return time.isoformat(" ", "seconds")
