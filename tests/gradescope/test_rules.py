"""The late penalty and the attempt limit."""

import json
from datetime import datetime, timedelta, timezone

import pytest

from autograder.assignment.settings import Attempts, Late, Settings
from autograder.platforms.gradescope import results, rules
from autograder.platforms.gradescope.metadata import read_metadata
from autograder.result import CheckResult, Result
from tests.support import LOOPS, SAMPLE

DUE = datetime(2026, 10, 1, 23, 0, tzinfo=timezone(timedelta(hours=-7)))
RESULT = Result("", "nb.py", "", (CheckResult("f", "", "", (), False, "visible", 100, 80),))


def at(hours):
    return (DUE + timedelta(hours=hours)).isoformat(timespec="microseconds")


def user(hours=None):
    return {"assignment": {"due_date": at(hours)}} if hours is not None else {}


def earlier(hours, score=50, **more):
    return {"submission_time": at(hours), "score": score, **more}


@pytest.fixture
def metadata_file(tmp_path):
    def write(hours, **more):
        content = {"created_at": at(hours), "assignment": {"due_date": at(0)}, "users": [], **more}
        (tmp_path / "metadata.json").write_text(json.dumps(content))
        return tmp_path / "metadata.json"

    return write


@pytest.mark.parametrize(
    ("hours", "more", "score"),
    [
        (-5, {}, 80),
        (0.25, {}, 80),
        (0.251, {}, 72),
        (24, {}, 72),
        (24.01, {}, 64),
        (24 * 30, {}, 0),
        (30, {"users": [user(48)]}, 80),
        (30, {"users": [user(), user(24), user(-24)]}, 72),
        (-1, {"users": [user(-24)]}, 72),
        (-1, {"users": [user(-24), user()]}, 80),
        (0, {"created_at": "2026-10-02T06:10:00.123456789Z"}, 80),
        (0, {"created_at": "2026-10-02T12:00:00+05:30"}, 72),
        (30, {"assignment": None, "users": None}, 80),
        (30, {"created_at": "soon"}, 80),
    ],
)
def test_the_late_penalty(metadata_file, hours, more, score):
    metadata = read_metadata(metadata_file(hours, **more))
    assert rules.with_late_penalty(RESULT, Late(10, 15), metadata).score == score
    assert rules.with_late_penalty(RESULT, None, metadata).score == 80


@pytest.mark.parametrize(
    ("due", "submitted", "score"),
    [
        ("2026-10-31T20:00:00-07:00", "2026-11-01T19:30:00-08:00", 72),  # 24.5 hours have passed
        ("2026-10-31T20:00:00-07:00", "2026-11-01T20:30:00-08:00", 64),
        ("2026-03-07T20:00:00-08:00", "2026-03-08T20:30:00-07:00", 72),  # 23.5 hours have passed
        ("2026-10-01T20:00:00+00:00", "2026-10-01T15:00:00-07:00", 72),  # two time zones
    ],
)
def test_late_days_when_the_clocks_change(metadata_file, due, submitted, score):
    metadata = read_metadata(metadata_file(0, created_at=submitted, assignment={"due_date": due}))
    assert rules.with_late_penalty(RESULT, Late(10, 15), metadata).score == score


FAULT = results.fault_document()


@pytest.mark.parametrize(
    ("previous", "kept", "next_try"),
    [
        ([earlier(-2)], None, None),
        ([earlier(-3), earlier(-2, "61.5")], 61.5, "2026-10-02 20:00"),
        ([earlier(-24), earlier(-2)], None, None),
        ([earlier(-23.9), earlier(-2)], 50, "2026-10-01 23:06"),
        ([earlier(-3), earlier(-2, autograder_error=True)], None, None),
        ([earlier(-3), earlier(-2, 0, results=FAULT)], None, None),
        ([earlier(-4), earlier(-3, 70), earlier(-2, 0, results=FAULT)], 70, "2026-10-02 19:00"),
        ([earlier(-4), earlier(-3, 70), earlier(-2, None)], 70, "2026-10-02 19:00"),
        ([earlier(-3, None), earlier(-2, None)], 0, "2026-10-02 20:00"),
        ([earlier(-4, 90), earlier(-3, 0), earlier(-2, 0, results=FAULT)], None, None),
        ([earlier(-4, 90), earlier(-3, 0), earlier(-2, autograder_error=True)], None, None),
        ([earlier(-4, 90), earlier(-3, 0)], 0, "2026-10-02 19:00"),
        ([earlier(-30), earlier(-29), earlier(-10), earlier(-9)], None, None),  # two were refused
        ([earlier(-2), earlier(1), earlier(2)], None, None),  # a regrade
    ],
)
def test_the_attempt_limit(metadata_file, previous, kept, next_try):
    metadata = read_metadata(metadata_file(0, previous_submissions=previous[::-1]))
    document = rules.refusal(Settings(attempts=Attempts(2)), metadata, ())
    assert (document and document["score"]) == kept
    assert document is None or next_try in document["output"]
    assert rules.refusal(Settings(), metadata, ()) is None


def test_our_own_faults_never_count_even_after_later_submissions(metadata_file):
    graded = results.kept_document(50, [], "")
    rules.record_history(
        graded,
        read_metadata(metadata_file(-2, previous_submissions=[earlier(-3, 0, results=FAULT)])),
    )
    later = metadata_file(0, previous_submissions=[earlier(-3, 0), earlier(-2, results=graded)])
    assert rules.refusal(Settings(attempts=Attempts(2)), read_metadata(later), ()) is None


def test_a_kept_score_stays_out_of_sight_while_any_check_is_delayed(metadata_file):
    checks = [*RESULT.checks, RESULT.checks[0]._replace(visibility="after_due_date")]
    metadata = read_metadata(
        metadata_file(0, previous_submissions=[earlier(-1, results={"tests": []})])
    )
    document = rules.refusal(Settings(attempts=Attempts(1)), metadata, checks)
    assert [test["visibility"] for test in document["tests"]] == ["visible", "after_due_date"]
    assert "50" not in document["output"]


def test_both_rules_through_the_command(grade, own_assignment, metadata_file):
    assignment = own_assignment("[late]\npercent_per_day = 12.5\n[attempts]\nper_day = 1")
    first = grade(SAMPLE, "--metadata", metadata_file(1), on=assignment)
    assert first.score == 59.5
    assert "late by 1 day" in first.text
    previous = [earlier(1, "59.5", results=first.results)]
    second = grade(
        LOOPS, "--metadata", metadata_file(2, previous_submissions=previous), on=assignment
    )
    assert (second.score, second.tests) == (59.5, first.tests)
    assert "submit again at 2026-10-03 00:00:00-07:00" in second.text


@pytest.mark.parametrize("content", [None, "", "[]", '{"users": 3, "previous_submissions": [1]}'])
def test_missing_metadata_never_stops_grading(grade, own_assignment, tmp_path, content):
    if content is not None:
        (tmp_path / "metadata.json").write_text(content)
    assignment = own_assignment("[late]\n[attempts]\nper_day = 1")
    assert grade(LOOPS, "--metadata", tmp_path / "metadata.json", on=assignment).score == 100
