"""The examples, and an assignment started from a solution, from `init` to the students' checks."""

import os
import subprocess
import sys
import zipfile

import pytest

from autograder.assignment.folder import Assignment
from tests.support import ROOT, replace_in, run

SOLUTION = '''\
def median(values):
    """Return the middle one of an odd number of values."""
    return _ordered(values)[len(values) // 2]


def _ordered(values):
    return sorted(values)
'''


def local_checks(folder, filename, source):
    """Return pytest's exit status for `source`, in the built handout."""
    zipfile.ZipFile(folder / "dist/handout.zip").extractall(folder / "handout")
    (folder / "handout" / filename).write_text(source)
    command = [sys.executable, "-B", "-m", "pytest", "-q"]
    # In place of installing the handout's requirements.
    env = os.environ | {"PYTHONPATH": Assignment(folder).environment.folder or ""}
    return subprocess.run(command, cwd=folder / "handout", env=env, check=False).returncode


@pytest.mark.parametrize(
    ("name", "right", "wrong", "failing"),
    [
        ("bank", 'print("Not enough money")', 'print("No")', "bank.py"),
        pytest.param("houses", ".mean()", ".median()", "mean_prices", marks=pytest.mark.slow),
    ],
)
def test_an_example_is_built_graded_and_checked(name, right, wrong, failing, grade, tmp_path):
    folder, filename = tmp_path / name, f"{name}.py"
    run("init", folder, "--assignment", ROOT / "examples" / name)
    run("build", cwd=folder)
    solution = (folder / "reference" / filename).read_text()
    for source, expected in (solution, set()), (solution.replace(right, wrong), {failing}):
        graded = grade(source, on=folder / "dist/autograder.zip", filename=filename)
        assert graded.failing == expected
        assert local_checks(folder, filename, source) == len(expected)


def test_an_assignment_starts_from_a_solution(grade, tmp_path):
    (tmp_path / "middle.py").write_text(f"\ufeff{SOLUTION}", newline="\r\n")
    run("init", "course", "--from", "middle.py", cwd=tmp_path)
    folder = tmp_path / "course"
    unfinished = run("build", cwd=folder, status=None)
    assert unfinished.returncode
    assert "of median has no cases" in unfinished.stdout

    example = "yield from (Case(rng.permutation(99)[:n].tolist()) for n in (3, 5, 7, 9, 11))"
    replace_in(folder / "reference/cases.py", "# yield Case(values)", example)
    run("build", cwd=folder)
    handout = zipfile.ZipFile(folder / "dist/handout.zip")
    assert "Hand in `middle.py`" in handout.read("README.md").decode()
    assert b"sorted" not in handout.read("middle.py")
    assert not grade(SOLUTION, on=folder / "dist/autograder.zip", filename="middle.py").failing
    assert local_checks(folder, "middle.py", SOLUTION) == 0


def test_a_program_and_its_packages_are_recognised(tmp_path):
    source = "import sklearn.svm, tools\ndef main(): print(input())\nmain()\n"
    (tmp_path / "ask.py").write_text(source)
    done = run("init", "course", "--from", "ask.py", cwd=tmp_path)
    assert "to grade ask.py" in done.stdout
    assert "imports tools" in done.stdout
    settings = (tmp_path / "course/reference/assignment.toml").read_text()
    assert 'packages = ["scikit-learn"]' in settings


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("gone.py", None, "There is no file"),
        ("hw.ipynb", b"{}", "not a Python file"),
        ("hw 1.py", b"def f(): pass", "rename it"),
        ("cases.py", b"def f(): pass", "already uses the name"),
        ("hw.py", b"x = 1\ndef f(:", "line 2: this isn't valid Python"),
        ("hw.py", "def f(): pass".encode("utf-16"), "isn't valid Python"),
        ("hw.py", b"", "no function, class or program"),
    ],
)
def test_a_bad_solution_leaves_nothing_behind(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    assert message in run("init", "course", "--from", name, cwd=tmp_path, status=2).stderr
    assert not (tmp_path / "course").exists()
