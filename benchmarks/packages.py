"""Times a class that imports pandas and scikit-learn, against gradescope-utils.

python -m benchmarks.packages [STUDENTS] [PAIRS]
"""

import json
import os
import pickle
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from autograder.assignment.folder import Assignment

from .timing import COMMAND, compare, grade_class

EXAMPLE = Path(__file__).parents[1] / "examples/houses"
_RUNNER = """
import os, pickle, sys, unittest
import numpy as np
import pandas as pd
from gradescope_utils.autograder_utils.decorators import weight
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

sys.path.insert(0, os.getcwd())
import houses

def test_of(function, cases):
    @weight(1)
    def test(self):
        for args, kwargs, answer in cases:
            got = getattr(houses, function)(*args, **kwargs)
            if isinstance(answer, pd.DataFrame):
                pd.testing.assert_frame_equal(got, answer)
            else:
                np.testing.assert_allclose(got, answer)
    return test

with open(os.path.join(os.path.dirname(__file__), "cases.pickle"), "rb") as file:
    tests = {f"test_{f}_{g}": test_of(f, cases) for (f, g), cases in pickle.load(file).items()}
suite = unittest.defaultTestLoader.loadTestsFromTestCase(type("Tests", (unittest.TestCase,), tests))
JSONTestRunner(stream=sys.stdout).run(suite)
"""


def set_up(folder: Path, students: int) -> str:
    """Write the assignment, the same cases for the peer, and a class. Return the packages' path."""
    subprocess.run([*COMMAND, "init", folder / "hw", "--assignment", EXAMPLE], check=True)
    assignment = Assignment(folder / "hw")
    assignment.environment.activate()
    from autograder.assignment.hidden import current_store

    store = current_store(assignment)
    cases = {
        (function, group): [(c.args, c.kwargs, c.answer) for c in store.cases(function, group)]
        for function in store.groups
        for group in ("public", "hidden")
    }
    (folder / "cases.pickle").write_bytes(pickle.dumps(cases))
    (folder / "run_tests.py").write_text(_RUNNER)
    for number in range(students):
        own = shutil.copytree(EXAMPLE / "reference/provided", folder / f"class/student{number}")
        (own / "houses.py").write_text(f"{assignment.solution.read_text()}\nSTUDENT = {number}\n")
    return assignment.environment.folder or ""


def ours(folder: Path) -> None:
    if any(
        row["score"] != row["max_score"] for row in grade_class(folder / "class", folder / "hw")
    ):
        sys.exit("We didn't give a correct submission full marks.")


def theirs(folder: Path, packages: str) -> None:
    """Grade the class with a process for each student, on all cores."""
    variables = os.environ | {"PYTHONPATH": packages, "OPENBLAS_NUM_THREADS": "1"}

    def grade(student: Path) -> bool:
        command = [sys.executable, str(folder / "run_tests.py")]
        results = json.loads(subprocess.check_output(command, cwd=student, env=variables))
        return bool(results["score"] == len(results["tests"]) > 0)

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        if not all(pool.map(grade, (folder / "class").iterdir())):
            sys.exit("gradescope-utils didn't give a correct submission full marks.")


def main(students: int = 200, pairs: int = 3) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        peer = partial(theirs, folder, set_up(folder, students))
        compare(f"{students} students", "gradescope-utils", partial(ours, folder), peer, pairs)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
