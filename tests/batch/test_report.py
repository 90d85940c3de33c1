"""The class report at the size of a very large course."""

from pathlib import Path

import pytest

from autograder.assignment.folder import Assignment
from autograder.batch.grades import Row
from autograder.batch.report import report_values
from autograder.batch.summary import Summary
from autograder.feedback.render import Renderer
from autograder.platforms.roster import Entry, Member
from autograder.submission.upload import UploadPath


def row(number):
    member = Member(f"Student {number}", f"{number:05}", f"s{number}@example.edu")
    score = number % 101
    failing = ["f"] * (score < 100)
    summary = Summary(score, {}, failing, [("f", f"slip-{number % 7}", "A hint.")] * len(failing))
    return Row(Entry(f"submission_{number}", UploadPath(Path()), (member,)), summary)


@pytest.mark.slow
def test_five_thousand_students(assignment, browser, tmp_path):
    values = report_values([row(number) for number in range(5000)], ["f"], 100)
    assert [count for *_, count in values["bands"]] == [500] * 5 + [491] + [490] * 3 + [539]
    assert values["passes"] == [("f", 49)]
    text = Renderer(Assignment(assignment)).render(
        "report.html", title="", fingerprint="", **values
    )
    (tmp_path / "report.html").write_text(text)

    page = browser(tmp_path / "report.html")
    assert page.locator("#roster tbody tr").count() == 5000
    page.click("#roster th:nth-child(4)")
    assert page.inner_text("#roster tbody tr:last-child td:nth-child(4)") == "100"
    page.fill("#filter", "s4321@")
    assert page.locator("#roster tbody a").all_inner_texts() == ["Student 4321"]
