"""A whole class, through the real command."""

import csv
import random
import shutil
import signal
import time
from subprocess import PIPE

import psutil
import pytest

from tests.support import COMMAND, LOOPS, REFERENCE, SAMPLE, Graded, replace_in, run

QUICK = "[limits]\nfunction_seconds = 1.5\nload_seconds = 0.5"


def odd(expression):
    return f"{REFERENCE}\ndef bernoulli_mle(tosses): return {expression}\n"


SOURCES = {
    "right": REFERENCE,
    "sample": SAMPLE.read_text(),
    "hangs": odd("[n for n in iter(int, 1) if n]"),
    "exits": odd("__import__('os')._exit(0)"),
    "hogs": odd("bytearray(2**31)"),
    "tampers": "import numpy, json\nnumpy.log = json.dumps = None\nopen('left.py', 'w').close()\n"
    + LOOPS,
    "looks": odd("__import__('os').listdir()"),
    "broken": REFERENCE.replace("return float(tosses.mean())", "return (("),
    "empty": "",
}
METADATA = """submission_1:
  :submitters:
  - :name: Zoë Ñandú
    :sid: '007'
    :email: zoe@example.edu
  - :name: '=HYPERLINK("x")'
    :email: "@example;+1"
  :created_at: 2026-10-01 21:14:03.120000000 Z
  :score: 88.0
submission_2:
  :submitters:
  - :name: "<script>alert(1)</script>\\e[2J"
  :score: 70.0
submission_3:
  :submitters:
  - :name: Third
  :score: 97.0
"""


def write_class(folder, sources):
    for name, source in sources.items():
        (folder / name).mkdir(parents=True)
        (folder / name / "nb.py").write_text(source)
    return folder


def batch(students, assignment, out, *options, status=0):
    return run(
        "grade",
        "--batch",
        students,
        "--assignment",
        assignment,
        "--out",
        out,
        *options,
        status=status,
    )


def grades(out):
    with open(out / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_a_shuffled_batch_gives_each_student_what_they_get_alone(own_assignment, grade, tmp_path):
    assignment = own_assignment(QUICK)
    names = random.Random(0).sample([*SOURCES] * 2, 2 * len(SOURCES))
    students = write_class(
        tmp_path / "class", {f"{n:02}{name}": SOURCES[name] for n, name in enumerate(names)}
    )
    batch(students, assignment, tmp_path / "out")
    alone = {
        name: grade(students / f"{names.index(name):02}{name}", on=assignment) for name in SOURCES
    }
    for number, name in enumerate(names):
        together = Graded(tmp_path / f"out/{number:02}{name}")
        assert (together.results, together.page) == (alone[name].results, alone[name].page)
    report = (tmp_path / "out/report.html").read_text()
    assert report.count("bernoulli_mle crashed or passed a limit") == 2 * len(
        ["hangs", "exits", "hogs"]
    )
    assert [alone[name].score for name in SOURCES] == [100, 68, 97, 97, 97, 100, 97, 97, 0]


@pytest.fixture(scope="module")
def export(assignment, tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    sources = [
        LOOPS,
        SOURCES["sample"],
        odd("2 * tosses.mean()"),
        odd("sum(tosses * 2) / len(tosses)"),
    ]
    top = write_class(
        folder / "top/assignment_1_export", {f"submission_{n}": s for n, s in enumerate(sources, 1)}
    )
    (top / "submission_metadata.yml").write_text(METADATA)
    archive = shutil.make_archive(folder / "submissions", "zip", folder / "top")
    return archive, folder / "out", batch(archive, assignment, folder / "out")


def test_grades_open_rightly_in_a_spreadsheet(export):
    _, out, done = export
    rows = grades(out)
    assert (
        (out / "grades.csv")
        .read_bytes()
        .startswith(b"\xef\xbb\xbfsubmission,name,sid,email,score,max_score,ml_h")
    )
    assert [list(row.values())[:6] for row in rows[:2]] == [
        ["submission_1", "Zoë Ñandú", "007", "zoe@example.edu", "100", "100"],
        ["submission_1", '\'=HYPERLINK("x")', "", "'@example;'+1", "100", "100"],
    ]
    assert rows[0]["submitted_at"].startswith("2026-10-01T21:14:03")
    assert [(row["score"], row["log_joint"]) for row in rows[2:]] == [
        ("68", "0"),
        ("97", "12"),
        ("97", "12"),
    ]
    assert "1 would gain and 1 would lose" in done.stdout
    assert "\x1b" not in done.stdout + (out / "grades.csv").read_text()


@pytest.mark.slow
def test_the_report_in_a_browser(export, browser):
    page = browser(export[1] / "report.html")
    assert page.locator("#scores rect.fill").count() == 10
    assert "bernoulli_mle\n50%" in page.inner_text("#functions").replace("\n\n", "\n")
    assert "absent-ignored" in page.inner_text("#mistakes")
    assert page.inner_text("#unexplained summary").split() == ["2", "·", "bernoulli_mle"]
    assert "copy of the reference" in page.inner_text("#human")
    assert "+12" in page.inner_text("#changes")
    for scores in ["68", "97", "97", "100"], ["100", "97", "97", "68"]:
        page.click("#roster th:nth-child(4)")
        assert page.locator("#roster td:nth-child(4)").all_inner_texts() == scores
    page.fill("#filter", "<script>")
    page.click("#roster a")
    assert page.inner_text("h1") == "Naive Bayes: 68 / 100"


def test_a_class_without_the_flag_is_told_of_it(export, assignment, tmp_path):
    assert (
        "--batch"
        in run("grade", export[0], "--assignment", assignment, cwd=tmp_path, status=2).stderr
    )
    assert not (tmp_path / "results").exists()


def test_staff_can_inspect_one_student_of_an_export(export, assignment):
    done = run("inspect", "third", "--batch", export[0], "--assignment", assignment)
    assert "bernoulli_mle: 0 / 3" in done.stdout


@pytest.mark.slow
def test_a_second_run_does_only_what_is_missing_or_changed(own_assignment, tmp_path):
    assignment, out = own_assignment(), tmp_path / "class/out"
    students = write_class(tmp_path / "class", dict.fromkeys("abcd", REFERENCE))
    batch(students, assignment, out)
    (out / "a/notes.txt").write_text("mine")
    assert "4 of 4 submissions" in (again := batch(students, assignment, out).stdout)
    assert "(4 unchanged" in again
    (students / "b/nb.py").write_text(SOURCES["sample"])
    (out / "c/results.json").write_text("{}")
    assert "(2 unchanged" in batch(students, assignment, out).stdout
    assert [row["score"] for row in grades(out)] == ["100", "68", "100", "100"]
    replace_in(assignment / "reference/graders/test_1_hypotheses.py", "@weight(4)", "@weight(5)")
    assert "unchanged" not in batch(students, assignment, out).stdout
    run("regenerate", "--assignment", assignment)
    assert "unchanged" not in batch(students, assignment, out).stdout
    assert (out / "a/notes.txt").read_text() == "mine"


def test_someone_elses_grades_are_left_alone(assignment, tmp_path):
    (tmp_path / "grades.csv").write_text("mine")
    students = write_class(tmp_path / "class", dict.fromkeys("ab", REFERENCE))
    assert "isn't from a batch of ours" in batch(students, assignment, tmp_path, status=2).stderr
    assert (tmp_path / "grades.csv").read_text() == "mine"


def test_a_fault_of_the_graders_is_never_a_zero(own_assignment, tmp_path):
    assignment = own_assignment()
    (assignment / "reference/templates").mkdir()
    (assignment / "reference/templates/feedback.html").write_text("{{ 1 / (result.score - 68) }}")
    students = write_class(tmp_path / "class", {"a": SOURCES["sample"], "b": REFERENCE})
    done = batch(students, assignment, tmp_path / "out", "--jobs", 1, status=2)
    assert "NOT GRADED, by a fault of the grader's: a. ZeroDivisionError" in done.stdout
    assert [row["score"] for row in grades(tmp_path / "out")] == ["", "100"]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def start_batch(assignment, tmp_path, *options, stderr=None):
    """Returns once a few are finished."""
    students = write_class(tmp_path / "class", {f"s{n}": LOOPS for n in range(24)})
    arguments = [
        "grade",
        "--batch",
        students,
        "--assignment",
        assignment,
        "--out",
        tmp_path / "out",
    ]
    process = psutil.Popen([*COMMAND, *arguments, *options], stderr=stderr, text=True)
    wait_until(
        lambda: len(list(tmp_path.glob("out/*/results.json"))) > 2 or process.poll() is not None
    )
    return process


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_after_an_interruption_results_are_whole_and_nothing_lingers(assignment, tmp_path, how):
    process = start_batch(assignment, tmp_path, "--jobs", "2")
    descendants = process.children(recursive=True)
    process.send_signal(how)
    assert process.wait() != 0
    wait_until(lambda: all(map(is_gone, descendants)))
    assert {Graded(path.parent).score for path in tmp_path.glob("out/*/results.json")} == {100}
    assert "unchanged" in batch(tmp_path / "class", assignment, tmp_path / "out").stdout
    assert [row["score"] for row in grades(tmp_path / "out")] == ["100"] * 24


def test_a_killed_grading_process_costs_nobody(assignment, tmp_path):
    process = start_batch(assignment, tmp_path, "--jobs", "2")
    process.children()[0].kill()
    assert process.wait() == 0
    assert [row["score"] for row in grades(tmp_path / "out")] == ["100"] * 24


def local_cluster(folder, **size):
    from distributed import LocalCluster

    where = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    return LocalCluster(local_directory=str(folder), **where, **size)


@pytest.mark.slow
def test_on_a_dask_cluster_with_a_worker_killed_midway(assignment, tmp_path):
    with local_cluster(tmp_path, n_workers=2, threads_per_worker=2) as cluster:
        process = start_batch(assignment, tmp_path, "--scheduler", cluster.scheduler_address)
        psutil.Process(next(iter(cluster.workers.values())).pid).kill()
        assert process.wait() == 0
    assert [row["score"] for row in grades(tmp_path / "out")] == ["100"] * 24


@pytest.mark.slow
def test_a_lost_scheduler_is_named_and_loses_nothing(assignment, tmp_path):
    with local_cluster(tmp_path, n_workers=1, threads_per_worker=1) as cluster:
        address = cluster.scheduler_address
        process = start_batch(assignment, tmp_path, "--scheduler", address, stderr=PIPE)
    message = f"The Dask scheduler at {address} has gone. Run it again to go on from here."
    assert process.communicate()[1] == f"autograder: {message}\n"
    assert "unchanged" in batch(tmp_path / "class", assignment, tmp_path / "out").stdout
    assert [row["score"] for row in grades(tmp_path / "out")] == ["100"] * 24
