"""The class report and the reasons in grades.csv."""

import csv
import json
from pathlib import Path

import pytest
import yaml

from autograder.assignment.folder import Assignment
from autograder.batch.grades import Row
from autograder.batch.report import write_report
from autograder.batch.summary import Summary, summary_of
from autograder.platforms.base import Entry, Member
from autograder.result import CheckResult, Diagnosis, Edit, Named, Result, SourceLine
from autograder.submission.types import UploadPath
from benchmarks.classes import GUARDED
from benchmarks.similarity import reordered
from tests.support import LOOPS, SAMPLE, run

PHONE = {"viewport": {"width": 360, "height": 740}}
MARKUP = "<script>alert(1)</script>"
CHECKS = [CheckResult(name, name, "1", (), False, "visible", 10) for name in "fgh"]


def with_bernoulli(expression):
    return f"{GUARDED}\n\ndef bernoulli_mle(tosses):\n    return {expression}\n"


# Each student's name, exported score and code.
CLASS = [
    ("Zoë Ñandú", 88, LOOPS),
    (MARKUP, 70, SAMPLE.read_text()),
    ("Pia Ito", 97, with_bernoulli("2 * tosses.mean()")),
    ("Pia Ito", 97, with_bernoulli("sum(tosses * 2) / len(tosses)")),
    ("Søren O'Neil", 97, with_bernoulli("heads / len(tosses)")),
    ("Copy Cat", 100, reordered(LOOPS).replace("(joints)", f"(joints)  # {MARKUP}")),
    ("Plain", 97, with_bernoulli("average(tosses)")),
    *[(f"Right {number}", 100, with_bernoulli("tosses.mean()")) for number in range(3)],
]


@pytest.fixture(scope="module")
def graded(assignment, tmp_path_factory):
    """The output folder of a real batch."""
    folder = tmp_path_factory.mktemp("export")
    records = {}
    for number, (name, score, source) in enumerate(CLASS):
        (folder / f"class/submission_{number}").mkdir(parents=True)
        (folder / f"class/submission_{number}/nb.py").write_text(source)
        who = {":name": name, ":sid": f"70{number}", ":email": f"s{number}@example.edu"}
        records[f"submission_{number}"] = {":submitters": [who], ":score": score}
    (folder / "class/submission_metadata.yml").write_text(yaml.safe_dump(records))
    run("grade", "--batch", folder / "class", "--assignment", assignment, "--out", folder / "out")
    return folder / "out"


def row(number, *, credited="", late=0, final=True, before=None, **diagnoses):
    """Return a student who fails each function that is given a diagnosis, or None for one."""
    checks = [
        check._replace(verdict="It broke.", diagnosis=diagnoses[check.function], leads=True)
        if check.function in diagnoses
        else check._replace(score=10, passed=True, credited=("f",) * (check.function in credited))
        for check in CHECKS
    ]
    summary = summary_of(Result("", "m.py", "", tuple(checks), percent_off=late))
    stored = Summary(**json.loads(json.dumps(summary._asdict())))
    member = Member(f"Student {number}", f"{number:05}", f"s{number}@example.edu")
    entry = Entry(f"s{number}", UploadPath(Path("absent")), (member,), previous_score=before)
    return Row(entry, stored, final)


def slip(name):
    return Diagnosis(mistakes=(Named(name, "A hint."),))


@pytest.fixture
def report(assignment, tmp_path):
    """Writes a report on some rows into tmp_path, and returns the terminal's text."""
    return lambda rows, **more: write_report(
        tmp_path, Assignment(assignment), CHECKS, "00120e34", rows, reused=0, **more
    )


def reasons(out):
    with open(out / "grades.csv", encoding="utf-8-sig", newline="") as file:
        header, *lines = csv.reader(file)
    assert header[-2:] == ["submitted_at", "reasons"]
    return [line[-1] for line in lines]


def column(page, number):
    return page.locator(f"#roster td:nth-child({number})").all_inner_texts()


def names(page):
    return page.locator("#roster td:first-child a").all_inner_texts()


def test_grades_give_the_reasons(graded):
    found = reasons(graded)
    assert found[0] == ""
    assert "; log_joint (-12): absent-ignored" in found[1]
    assert found[6] == "bernoulli_mle (-3): It raised NameError: name 'average' is not defined"


def test_a_mistake_counts_each_student_once_over_all_functions(report):
    spread = [row(number, **{"fgh"[number % 3]: slip("spread")}) for number in range(6)]
    thrice = [row(number, **dict.fromkeys("fgh", slip("thrice"))) for number in range(6, 10)]
    lines = report([*thrice, *spread]).splitlines()
    assert [line.strip() for line in lines[2:4]] == [
        "6 made the mistake spread in f, g, h",
        "4 made the mistake thrice in f, g, h",
    ]


def test_mostly_follow_through_credit_needs_a_human(report, tmp_path):
    rows = [row(0, credited="g", f=slip("x")), row(1, credited="gh", f=slip("x"))]
    assert "1 needs a human" in report(rows)
    assert "20 of its 20 points are follow-through credit" in (tmp_path / "report.html").read_text()


def test_a_diagnosis_on_a_function_that_passes_is_no_loss():
    check = CHECKS[0]._replace(score=10, passed=True, diagnosis=slip("x"), leads=True)
    summary = summary_of(Result("", "m.py", "", (check,)))
    assert (summary.losses, summary.mistakes, summary.flags) == ([], [], [])


def test_a_score_that_may_lack_a_penalty_is_not_final(report, tmp_path):
    rows = [row(0, final=False, before=15), row(1, late=50, before=15), row(2, f=None, before=30)]
    text = report(rows, remarks=["Give the <deadline>."])
    assert "0 would gain and 1 would lose.\n  Student 2 (00002): 30 to 20\n" in text
    assert "1 score is not final: a late penalty may be missing.\nGive the <deadline>." in text
    assert "Give the &lt;deadline&gt;." in (tmp_path / "report.html").read_text()
    assert reasons(tmp_path) == [
        "Not final: a late penalty may be missing",
        "Late (-15)",
        "f (-10): It broke",
    ]
    assert "regrade" not in report(rows[:1])


def test_one_cause_for_every_failure_is_given_once():
    result = Result("", "m.py", "", tuple(CHECKS), notes=("It is the template.",), one_cause=True)
    assert row(0)._replace(summary=summary_of(result)).reasons == "It is the template."


def test_a_kept_score_gives_its_reason_and_passes_no_function(report, tmp_path):
    kept = row(1)._replace(summary=Summary(score=12, flags=["The earlier score stands."]))
    report([row(0, f=None), kept])
    assert reasons(tmp_path)[1] == "The earlier score stands."
    assert (tmp_path / "report.html").read_text().count("<span>0%</span>") == 1


def test_a_summary_from_the_first_release_still_makes_a_report(report):
    old = Summary(20, {"f": 0, "g": 10, "h": 10}, ["f"], [["f", "old", "A hint."]], [], [], "")
    assert "1 made the mistake old in f" in report([row(0)._replace(summary=old)])


@pytest.mark.slow
def test_the_sections(graded, browser):
    page = browser(graded / "report.html")
    for link in page.locator("nav a").all():
        assert page.locator(link.get_attribute("href")).count() == 1
    assert page.locator("#scores rect.fill").count() == 10
    assert "bernoulli_mle\n60%" in page.inner_text("#functions").replace("\n\n", "\n")
    assert "absent-ignored" in page.inner_text("#mistakes")
    assert "+12" in page.inner_text("#changes")

    [shared] = page.locator("#shared details").all()
    shared.click()
    assert shared.locator("li").all_inner_texts() == ["Pia Ito 702", "Pia Ito 703"]

    page.click("#unexplained summary")
    page.click("#unexplained a:text('Plain')")
    assert page.inner_text("dialog[open] mark").strip() == "return average(tosses)"
    assert "Right:" in page.inner_text("dialog[open] pre")
    page.keyboard.press("Escape")

    page.click("#similar summary:has-text('Zoë Ñandú (700) and Copy Cat (705)')")
    left, right = page.locator("#similar details[open] .code:has-text('def posterior')").all()
    assert left.bounding_box()["y"] == right.bounding_box()["y"]
    assert "total = sum(joints)" in " ".join(left.locator("mark").all_inner_texts())
    assert "total = sum(joints)" in " ".join(right.locator("mark").all_inner_texts())
    assert MARKUP in right.inner_text()


@pytest.mark.slow
def test_the_roster_sorts_and_searches(graded, browser):
    page = browser(graded / "report.html")
    page.click("#roster th:has-text('Score')")
    assert column(page, 2) == ["68", *["97"] * 4, *["100"] * 5]
    for _ in range(2):
        page.click("#roster th:has-text('Change')")
    assert column(page, 3) == ["+12", *["0"] * 8, "-2"]
    page.click("#roster th:has-text('log_joint')")
    assert names(page)[0] == MARKUP

    for wanted, found in {
        "zoe": ["Zoë Ñandú"],
        "Ito, Pia": ["Pia Ito"] * 2,
        "soren o’neil": ["Søren O'Neil"],
        "s6@": ["Plain"],
        "absent-ignored": [MARKUP],
        "nobody": [],
    }.items():
        page.fill("#filter", wanted)
        assert names(page) == found
    assert page.inner_text("#matches") == "Nobody matches “nobody”."

    page.fill("#filter", "<script>")
    page.click("#roster a")
    assert page.inner_text("h1").startswith("Naive Bayes: ")
    page.go_back()
    page.wait_for_selector("#matches:has-text('1 of 10')")
    assert names(page) == [MARKUP]


@pytest.mark.slow
def test_a_card_shows_the_function_beside_the_cause(report, browser, tmp_path):
    source = tuple(SourceLine(n, f"x = {n}  # {MARKUP}") for n in range(110, 130))
    edit = Edit("m.py", 120, "x = 120", "Check the number.", "")
    report([row(0, f=Diagnosis(edits=(edit,), file="m.py", source=source), g=None), row(1, h=None)])
    page = browser(tmp_path / "report.html")
    assert page.locator("#unexplained summary").all_inner_texts() == ["1 · g", "1 · h"]

    page.click("#roster a:has-text('f (-10): line 120')")
    page.wait_for_selector("dialog[open]")
    assert page.inner_text("dialog[open] mark") == f"x = 120  # {MARKUP}"
    assert "Line 120: Check the number." in page.inner_text("dialog[open]")
    assert "g: It broke." in page.inner_text("dialog[open]")
    page.click("#close")
    page.click("#roster a:has-text('h (-10)')")
    assert page.inner_text("dialog[open] h2") == "Student 1 (00001)"
    page.go_back()
    page.wait_for_selector("dialog[open]", state="detached")


@pytest.mark.slow
def test_on_a_phone_the_score_is_on_the_screen(graded, browser):
    page = browser(graded / "report.html", **PHONE)
    page.evaluate("document.querySelectorAll('details').forEach((d) => d.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    score = page.locator("#roster td:nth-child(2)").first.bounding_box()
    assert score["x"] + score["width"] < 360


@pytest.mark.slow
def test_with_three_thousand_students_long_lists_say_so_and_print_whole(report, browser, tmp_path):
    report([row(n, f=slip(f"slip-{n % 25}")) if n % 2 else row(n) for n in range(3000)])
    assert (tmp_path / "report.html").stat().st_size < 2_000_000
    page = browser(tmp_path / "report.html")

    def shown():
        count = "(items) => items.filter((item) => item.checkVisibility()).length"
        return [page.eval_on_selector_all(s, count) for s in ("#mistakes details", "#roster tr")]

    assert shown() == [10, 201]
    page.click("text=Show all 25")
    assert shown() == [25, 201]
    page.fill("#filter", "s2999@")
    assert names(page) == ["Student 2999"]
    page.fill("#filter", "")
    page.emulate_media(media="print")
    assert shown() == [25, 3001]
