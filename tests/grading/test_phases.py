"""What a student can learn from Gradescope, and what a score may depend on."""

import os
import signal
import subprocess
import time

import psutil
import pytest

from tests.support import COMMAND, Graded, grade_each, run, scores, write_assignment, write_files

SOLUTION = "def f(n): return 2 * n\ndef g(n): return f(n + 0.5)\n"
CASES = """
    @cases("public", "f", "g")
    def shown(rng):
        yield from map(Case, [1, 2])

    @cases("search", "f", "g")
    def small(rng):
        yield from map(Case, [0, 3, 4])

    @cases("hidden", "f", "g")
    def secret(rng):
        yield from map(Case, rng.randint(100, 200, 3))
"""
FOLLOW = '[functions.g]\nprerequisites = ["f"]'
ON_HIDDEN = {
    "right": "2 * n",
    "wrong": "0",
    "raises": "1 / 0",
    "prints": "print(n)",
    "exits": "__import__('os')._exit(0)",
    "hogs": "bytearray(2**40)",
}


@pytest.fixture
def homework(tmp_path):
    return lambda settings=FOLLOW, **more: write_assignment(
        tmp_path, SOLUTION, CASES, settings=settings, **more
    )


def on_hidden(expression):
    return SOLUTION.replace("2 * n", f"2 * n if n < 100 else {expression}")


def as_on_gradescope(graded):
    """Leave out the total, which Gradescope hides while any test is, and what is for staff."""
    shown = [test for test in graded.tests if test["visibility"] == "visible"]
    return graded.results["output"], [test | {"extra_data": None} for test in shown]


def test_by_default_submissions_that_differ_on_hidden_inputs_look_the_same(homework):
    graded = grade_each(homework(), {name: on_hidden(text) for name, text in ON_HIDDEN.items()})
    assert scores(graded) == dict.fromkeys(ON_HIDDEN, 5) | {"right": 8}
    assert all(
        as_on_gradescope(own) == as_on_gradescope(graded["right"]) for own in graded.values()
    )
    assert {t["visibility"] for t in graded["right"].tests} == {"visible", "after_due_date"}


def test_a_visible_hidden_check_says_only_pass_or_fail(homework):
    folder = homework(f'{FOLLOW}\n[feedback]\nhidden_visibility = "visible"')
    graded = grade_each(folder, {name: on_hidden(text) for name, text in ON_HIDDEN.items()})
    right = graded.pop("right")
    assert all(
        as_on_gradescope(own) == as_on_gradescope(graded["wrong"]) for own in graded.values()
    )
    assert graded["wrong"].of("f")[1]["output"] == "It failed on hidden data."
    assert graded["wrong"].of("g") == right.of("g")


def test_a_failed_search_case_is_told_of_at_once(homework):
    [graded] = grade_each(homework(), {"a": SOLUTION.replace("2 * n", "2 * min(n, 3)")}).values()
    public = graded.of("f")[0]
    assert public["status"] == "passed"
    assert "will probably lose hidden points" in " ".join(public["output"].split())
    assert "f(4)" in public["output"]


def test_staff_see_the_whole_score_and_can_ask_for_the_students_view(homework, grade):
    folder = homework()
    staff, student = (
        grade(on_hidden("0"), *options, on=folder, filename="m.py")
        for options in ([], ["--student-view"])
    )
    assert "Homework: 5 / 8" in staff.stdout
    assert "Homework: 2 / 2 on the checks shown" in student.stdout
    assert "2 / 2 on the checks shown" in student.page


def test_no_state_outlasts_a_student_or_a_run(homework):
    graders = """
        import os, sys
        import numpy as np
        rng = np.random.default_rng(0)

        @partial_credit(1)
        @tags("f")
        def test_draws(set_score=None):
            sys.marks = getattr(sys, "marks", 0) + 1
            set_score(rng.random() * np.random.rand() / sys.marks)

        @weight(1)
        @tags("g", "public")
        def test_g(check):
            check("public")
    """
    source = (
        "import numpy as np\ndef g(n): return np.random.rand() + np.random.default_rng().random()"
    )
    graded = grade_each(homework("", graders=graders), dict.fromkeys("abc", source))
    assert 0 < graded["a"].score < 1
    assert graded["a"].results == graded["b"].results == graded["c"].results


def test_what_one_function_does_in_public_cannot_fail_another_on_hidden_data(homework):
    source = """
        step = 2
        def f(n): return step * n
        def g(n):
            global step
            step = 0 if n == 4 else step
            return 2 * n + 1
    """
    assert scores(grade_each(homework(), {"a": source})) == {"a": 8}


def test_a_real_attempt_earns_follow_through_and_a_placeholder_does_not(homework):
    attempts = {
        "wrong": "return 3 * n",
        "raises": "return n * two",
        "syntax": "return 2 * (n",
        "package": "import scipy; return scipy.multiply(2, n)",
        "shape": "return [2 * n]",
        "forgets": "n * 2",
    }
    placeholders = {"stub": "raise NotImplementedError", "zero": "return 0", "same": "return n"}
    bodies = attempts | placeholders
    sources = {name: SOLUTION.replace("return 2 * n", body) for name, body in bodies.items()}
    graded = grade_each(homework(), sources)
    assert scores(graded) == dict.fromkeys(attempts, 4) | dict.fromkeys(placeholders, 0)
    assert "It uses your f, which isn't right yet" in graded["zero"].text
    assert graded["zero"].extra("g", "patterns") == graded["zero"].extra("g", "lines") == []


def test_code_that_plain_python_runs_loses_nothing(homework):
    submissions = {
        "annotations": SOLUTION.replace("f(n): return 2", "f(n: 2): return f.__annotations__['n']"),
        "postponed": "from __future__ import annotations\n" + SOLUTION.replace("(n)", "(n: Later)"),
        "dataclass": "import dataclasses, typing\n@dataclasses.dataclass\nclass Two:\n"
        "    value: typing.ClassVar[int] = 2\n" + SOLUTION.replace("2 *", "Two().value *"),
        "guarded": "try:\n    import seaborn\n    import math\nexcept ImportError:\n    pass\n"
        + SOLUTION.replace("2 *", "math.sqrt(4) *"),
        **{
            name: {
                f"{name}.py": "TWO = 2",
                "m.py": f"from {name} import TWO\n" + SOLUTION.replace("2 *", "TWO *"),
            }
            for name in ("string", "random", "fractions", "json")
        },
    }
    graded = grade_each(homework(), submissions)
    assert scores(graded) == dict.fromkeys(submissions, 8)
    assert not [name for name, own in graded.items() if "Note" in own.text]


def test_waiting_for_the_reference_is_not_charged(tmp_path):
    """The student's g sleeps for most of its time limit, and so does the reference's f."""
    nap = "__import__('time').sleep(0.6 * (n > 50))"
    cases = CASES.replace("100, 200, 3", "100, 200, 2")
    solution = SOLUTION.replace("2 * n", f"{nap} or 2 * n")
    write_assignment(tmp_path, solution, cases, settings=f"limits.function_seconds = 2\n{FOLLOW}")
    source = f"def f(n): return 3 * n\ndef g(n): return {nap} or f(n + 0.5)\n"
    assert scores(grade_each(tmp_path, {"a": source})) == {"a": 4}


def test_a_suspended_grader_charges_nobody(homework, tmp_path):
    folder = homework("limits = { function_seconds = 2, wall_seconds = 2, total_seconds = 3 }")
    run("regenerate", cwd=folder)
    marker = tmp_path / "started"
    nap = f"(n == 1 and (open({str(marker)!r}, 'w'), __import__('time').sleep(0.5)) and 0)"
    write_files(tmp_path, {"m.py": SOLUTION.replace("2 * n", f"2 * n + {nap}")})
    with psutil.Popen([*COMMAND, "grade", "m.py", "--no-sandbox"], cwd=tmp_path) as grader:
        while not marker.exists() and grader.poll() is None:
            time.sleep(0.01)
        grader.send_signal(signal.SIGSTOP)
        time.sleep(3.5)
        grader.send_signal(signal.SIGCONT)
    assert Graded(tmp_path / "results").score == 8


@pytest.mark.skipif(os.geteuid() != 0, reason="mounting a small disk needs root")
def test_a_full_disk_is_the_graders_fault_and_is_not_remembered(homework, tmp_path):
    folder, disk = homework(), tmp_path / "disk"
    run("regenerate", cwd=folder)
    disk.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=1m", "none", disk], check=False
    ).returncode:
        pytest.skip("this machine doesn't let root mount")
    try:
        (disk / "filler").write_bytes(bytes(900_000))
        write_files(
            tmp_path / "class",
            {"a/m.py": SOLUTION, "a/report.pdf": "x" * 300_000, "b/m.py": SOLUTION},
        )
        command = "grade", "--batch", "class", "--no-sandbox"
        done = run(*command, cwd=tmp_path, env={"TMPDIR": str(disk)}, status=2)
        assert "No space left" in done.stdout
        (disk / "filler").unlink()
        run(*command, cwd=tmp_path, env={"TMPDIR": str(disk)})
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
    assert Graded(tmp_path / "results/a").score == 8
