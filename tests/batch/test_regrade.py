"""Regrades keep the course's rules, and an LMS gets its scores back."""

import json
import shutil

import pytest
import yaml

from autograder.errors import UserError
from autograder.platforms.base import Entry, Member
from autograder.platforms.deadlines import read_deadline, read_extensions
from tests.batch.test_batch import batch, grades, write_class
from tests.support import LOOPS, SAMPLE, Graded, copy_assignment, run

RULES = "[late]\npercent_per_day = 10\n[attempts]\nper_day = 1"
DUE = "2026-10-31 20:00 America/Los_Angeles"


@pytest.fixture(scope="module")
def course(assignment, tmp_path_factory):
    return copy_assignment(assignment, tmp_path_factory.mktemp("course"), RULES)


def export(folder, *records):
    """Write an export in which everyone's code is right."""
    names = [f"submission_{n}" for n in range(len(records))]
    metadata = {
        name: {":submitters": [{":name": f"S{n}", ":email": f"s{n}@example.edu"}], **record}
        for n, (name, record) in enumerate(zip(names, records, strict=True))
    }
    write_class(folder, dict.fromkeys(names, LOOPS))
    (folder / "submission_metadata.yml").write_text(yaml.safe_dump(metadata))
    return folder


def scores(out):
    return [row["score"] for row in grades(out)]


def test_a_regrade_keeps_the_late_penalty_and_the_attempt_limit(course, grade, tmp_path):
    def on_gradescope(code, **more):
        metadata = {
            "created_at": "2026-10-03T12:00:00-07:00",
            "assignment": {"due_date": "2026-10-01T00:00:00-07:00"},
            "users": [{"assignment": {"due_date": "2026-10-02T00:00:00-07:00"}}],
        }
        (tmp_path / "metadata.json").write_text(json.dumps(metadata | more))
        return grade(code, "--metadata", tmp_path / "metadata.json", on=course)

    late = on_gradescope(SAMPLE)
    earlier = {
        "submission_time": "2026-10-03T11:00:00-07:00",
        "score": 54.4,
        "results": late.results,
    }
    refused = on_gradescope(LOOPS, previous_submissions=[earlier])
    records = ({":score": run.score, ":results": run.results} for run in (late, refused))
    students, out = export(tmp_path / "export", *records), tmp_path / "out"

    shutil.copy(SAMPLE, students / "submission_0/nb.py")
    done = batch(students, course, out, "--due", "2026-10-01 00:00 -07:00")
    assert scores(out) == ["54.4", "54.4"]
    regraded = Graded(out / "submission_0")
    assert regraded.results == late.results
    assert "54.4 / 100" in regraded.page
    assert "0 would gain and 0 would lose" in done.stdout
    assert "over the attempt limit: S1 (s1@example.edu)" in done.stdout
    assert "not final" not in done.stdout


def test_without_a_record_the_ta_gives_the_deadlines(course, tmp_path):
    # The clocks go back in between, so this is 23.5 hours late by the clock.
    record = {":created_at": "2026-11-02 03:30:00.000000000 Z", ":score": 90}
    students, out = export(tmp_path / "export", record, record), tmp_path / "out"
    text = batch(students, course, out).stdout
    assert ("2 scores are not final" in text, "--due" in text) == (True, True)
    assert "would gain" not in text

    (tmp_path / "more.csv").write_text("student,due\nS1@example.edu,2026-11-01 19:30\n")
    text = batch(students, course, out, "--due", DUE, "--extensions", tmp_path / "more.csv").stdout
    assert scores(out) == ["90", "100"]
    assert "late by 1 day" in Graded(out / "submission_0").page
    assert ("not final" in text, "1 would gain" in text) == (False, True)


def test_an_export_from_other_hidden_data_is_refused_unless_that_is_meant(assignment, tmp_path):
    students = export(
        tmp_path / "export", {":results": {"extra_data": {"fingerprint": "00120e34"}}}
    )
    message = batch(students, assignment, tmp_path / "out", status=2).stderr
    assert all(word in message for word in ("00120e34", "--assignment", "--new-data"))
    assert not (tmp_path / "out").exists()
    assert "00120e34" in batch(students, assignment, tmp_path / "out", "--new-data").stdout
    assert scores(tmp_path / "out") == ["100"]


def test_canvas_gets_the_final_scores_back(course, tmp_path):
    (tmp_path / "class").mkdir()
    (tmp_path / "class/itozoë_101_9001_nb.py").write_text(LOOPS)
    (tmp_path / "class/itozoë_101_9002_report.pdf").write_text("%PDF")
    shutil.copy(SAMPLE, tmp_path / "class/bergal_102_9003_nb-1.py")
    shutil.copy(SAMPLE, tmp_path / "class/slowsam_LATE_103_9004_nb.py")
    archive = shutil.make_archive(tmp_path / "submissions", "zip", tmp_path / "class")
    assert "yourself: slowsam (103)" in batch(archive, course, tmp_path / "out").stdout
    assert (tmp_path / "out/canvas-gradebook.csv").read_text().splitlines() == [
        "Student,ID,Section,Naive Bayes",
        "Points Possible,,,100",
        "bergal,102,,68",
        "itozoë,101,,100",
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--due", "2026-10-01 23:59"], "needs a time zone"),
        (["--due", "10/01/2026 23:59 UTC"], "not a date"),
        (["--due", "2026-10-01 23:59 EST"], "not a real time"),
        (["--due", DUE], "no [late] rule"),
    ],
)
def test_a_deadline_that_cannot_be_used_is_refused(assignment, tmp_path, options, message):
    students = export(tmp_path / "export", {})
    assert message in batch(students, assignment, tmp_path / "out", *options, status=2).stderr


def test_a_deadline_needs_a_class():
    assert "go with --batch" in run("grade", "--due", DUE, status=2).stderr


CLASS = [
    Entry("a", None, (Member("Zoë Ito", "007", "zoe@example.edu"), Member("Al Berg", "8"))),
    Entry("b", None, (Member("Al Berg", "9"),)),
]


def extensions(tmp_path, text, encoding="utf-8"):
    (tmp_path / "more.csv").write_bytes(text.encode(encoding))
    return read_extensions(tmp_path / "more.csv", CLASS, read_deadline(DUE).tzinfo)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("zoe@example.edu,2026-10-31 20:00", "utf-8"),
        (",Zoë\xa0Ito, 2026/10/31 20:00", "utf-8"),
        ("Extensions\r\n\r\nStudent;Due\r\nzoë ito;2026-10-31 20:00:00\r\n", "utf-8-sig"),
        ("due\tid\tname\n2026-11-01T03:00Z\t8\tAl Berg\n2026-10-30 9:00\t007\t\n", "utf-16"),
    ],
)
def test_extensions_as_people_save_them(tmp_path, text, encoding):
    assert extensions(tmp_path, text, encoding) == {"a": read_deadline(DUE)}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("Al Berg,2026-10-31 20:00", "could be a or b"),
        ("zoe@example.com,2026-10-31 20:00", "nobody in the class"),
        ("007,01/11/2026 20:00", "not a date"),
        ("007,2026-11-01", "not a date and a 24-hour time"),
        ("007,Monday", "one deadline"),
    ],
)
def test_an_unclear_extension_is_named(tmp_path, line, message):
    with pytest.raises(UserError, match=f"line 2: .*{message}"):
        extensions(tmp_path, f"student,due\n{line}\n")
