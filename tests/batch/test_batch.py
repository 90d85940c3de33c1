"""A whole class, through the real command."""

import csv
import random
import shutil
import signal
import subprocess
import sys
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
        assert together.results == alone[name].results
        assert (
            together.page.replace(f"{number:02}{name}", f"{names.index(name):02}{name}")
            == alone[name].page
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


def test_an_export_has_a_row_for_each_student(export):
    _, out, done = export
    rows = grades(out)
    assert [row["score"] for row in rows] == ["100", "100", "68", "97", "97"]
    assert list(rows[0].values())[:4] == ["submission_1", "Zoë Ñandú", "007", "zoe@example.edu"]
    assert rows[0]["submitted_at"].startswith("2026-10-01T21:14:03")
    assert "1 would gain and 1 would lose" in done.stdout
    assert "\x1b" not in done.stdout + (out / "grades.csv").read_text()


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
    assert "NOT GRADED, by a fault of the grader's: a. The template" in done.stdout
    assert "line 1: division by zero" in done.stdout
    assert [row["score"] for row in grades(tmp_path / "out")] == ["", "100"]


def test_output_never_goes_among_the_students_files(assignment, tmp_path):
    students = write_class(tmp_path / "work/a", dict.fromkeys("ab", REFERENCE))
    before = sorted(tmp_path.rglob("*"))
    for out in "work/a/b", "work/a/b/results", "work/a", "work":
        assert "--out" in batch(students, assignment, tmp_path / out, status=2).stderr
    assert sorted(tmp_path.rglob("*")) == before


def test_an_earlier_output_folder_is_not_a_student(assignment, tmp_path):
    students = write_class(tmp_path / "class", dict.fromkeys("ab", REFERENCE))
    (students / "first").mkdir()
    batch(students, assignment, students / "first")
    assert "submissions: first." in batch(students, assignment, students / "second").stdout
    assert [row["submission"] for row in grades(students / "second")] == ["a", "b"]


def batch_after(setup, assignment, tmp_path):
    """Grade two students, with the Python in `setup` run first."""
    script = f"{setup}\nfrom autograder.cli.main import run\nrun()"
    if not (tmp_path / "class").exists():
        write_class(tmp_path / "class", {"a": REFERENCE, "b": SOURCES["sample"]})
    options = ["--batch", "class", "--assignment", assignment, "--out", "out", "--jobs", "1"]
    command = [sys.executable, "-I", "-c", script, "grade", *options]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    return done, [row["score"] for row in grades(tmp_path / "out")]


FULL_DISK = """
from autograder.batch import pool
grade, failures = pool.grade_submission, [OSError(28, "No space left on device")] * {times}
def grade_on_a_full_disk(*args):
    if failures:
        raise failures.pop()
    return grade(*args)
pool.grade_submission = grade_on_a_full_disk
"""


def test_passing_trouble_with_the_machine_costs_nobody(assignment, tmp_path):
    assert batch_after(FULL_DISK.format(times=1), assignment, tmp_path)[1] == ["100", "68"]


def test_lasting_trouble_leaves_the_score_empty_until_the_next_run(assignment, tmp_path):
    done, scores = batch_after(FULL_DISK.format(times=2), assignment, tmp_path)
    assert (done.returncode, scores) == (2, ["", "68"])
    assert "No space left" in done.stdout
    done, scores = batch_after("", assignment, tmp_path)
    assert (done.returncode, scores) == (0, ["100", "68"])
    assert "(1 unchanged" in done.stdout


AS_ON_A_MAC = """
import importlib, os, sys
from unittest import mock
import autograder.batch.pool
with mock.patch("sys.platform", "darwin"):
    importlib.reload(autograder.batch.pool)
del os.fork
"""


def test_on_a_mac_the_batch_never_forks(own_assignment, tmp_path):
    assignment = own_assignment()
    (assignment / "reference/hidden/store").unlink()  # so the parent loads the formulas
    done, scores = batch_after(AS_ON_A_MAC, assignment, tmp_path)
    assert (done.returncode, done.stderr.count("\n"), scores) == (0, 1, ["100", "68"])
    assert "made again from its seed" in done.stderr


def test_an_output_folder_of_the_first_release_is_brought_up_to_date(assignment, tmp_path):
    summary = '{"score": 3, "points": {}, "failing": [], "mistakes": [], "unexplained": []}'
    files = {".journal.jsonl": f'[1, "a", "0f", "1e", {summary}]\n[1, "b', "a/mine.txt": "mine"}
    files |= dict.fromkeys(["grades.csv", "report.html", "a/results.json"], "old")
    (tmp_path / "out/a").mkdir(parents=True)
    for name, text in files.items():
        (tmp_path / "out" / name).write_text(text)
    assert batch_after("", assignment, tmp_path)[1] == ["100", "68"]
    assert (tmp_path / "out/a/mine.txt").read_text() == "mine"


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
