"""Times a class graded with an existing suite, against a process for each student on all cores.

python -m benchmarks.suites [STUDENTS]
"""

import csv
import ctypes
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

from autograder.assignment.suite.folder import Suite
from autograder.batch.pool import cores

TESTS = 20
IMPORTS = {"nothing": "", "NumPy and matplotlib": "import numpy\nimport matplotlib.pyplot\n"}
_PR_SET_CHILD_SUBREAPER = 36
_HEADER = """\
import unittest
from gradescope_utils.autograder_utils.decorators import weight
import hw

class Test(unittest.TestCase):
"""
_TEST = """\
    @weight(1)
    def test_{0}(self):
        self.assertEqual(hw.f{0}([1, 2, 3]), 6 + {0})
"""
_RUNNER = """\
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

with open("results.json", "w") as file:
    JSONTestRunner(stream=file).run(unittest.defaultTestLoader.discover("tests"))
"""


def write_class(folder: Path, imports: str, students: int) -> None:
    """Write a suite and a class, in which about one function in seven is wrong."""
    files = {
        "suite/run_tests.py": _RUNNER,
        "suite/tests/test_hw.py": imports + _HEADER + "".join(map(_TEST.format, range(TESTS))),
    }
    for student in range(students):
        files[f"class/{student:03}/hw.py"] = imports + "".join(
            f"def f{n}(items):\n    return sum(items) + {n + (not (student + n * n) % 7)}\n"
            for n in range(TESTS)
        )
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


def with_their_runner(folder: Path, packages: str) -> list[float]:
    """Grade as a TA's script would: unconfined, and with no feedback pages or report."""
    variables = {"PYTHONPATH": packages, "MPLBACKEND": "agg", "OPENBLAS_NUM_THREADS": "1"}

    def grade(upload: Path) -> float:
        work = shutil.copytree(folder / "suite", folder / "theirs" / upload.name)
        shutil.copy(upload / "hw.py", work)
        command = [sys.executable, "run_tests.py"]
        subprocess.run(command, cwd=work, env=os.environ | variables, check=True)
        return float(json.loads((work / "results.json").read_bytes())["score"])

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(grade, sorted((folder / "class").iterdir())))


def with_ours(folder: Path) -> list[float]:
    command = [sys.executable, "-I", "-m", "autograder", "grade", "--batch", "class"]
    subprocess.run([*command, "--assignment", "suite"], cwd=folder, check=True, capture_output=True)
    with open(folder / "results/grades.csv", encoding="utf-8-sig") as file:
        return [float(row["score"]) for row in csv.DictReader(file)]


def timed(work: Callable[[], list[float]]) -> tuple[list[float], float, float]:
    """Return the scores, the seconds by the clock, and the CPU seconds of all processes."""
    clock, cpu = time.perf_counter(), sum(os.times()[:4])
    scores, seconds = work(), time.perf_counter() - clock
    with suppress(ChildProcessError):
        while True:
            os.wait()  # for the fork servers, which outlive the command by a moment
    return scores, seconds, sum(os.times()[:4]) - cpu


def main(students: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    print(f"{students} students, {TESTS} tests, {cores()} cores. Seconds: by the clock (CPU).")
    for name, imports in IMPORTS.items():
        with tempfile.TemporaryDirectory() as temporary:
            for folder, size in (Path(temporary, "warm"), 2), (Path(temporary, "timed"), students):
                write_class(folder, imports, size)
                packages = Suite(folder / "suite").environment.folder or ""
                expected, *theirs = timed(partial(with_their_runner, folder, packages))
                scores, *ours = timed(partial(with_ours, folder))
        if scores != expected:
            sys.exit(f"The scores differ on the suite that imports {name}.")
        print(
            f"Importing {name}: theirs {theirs[0]:.1f} ({theirs[1]:.1f}), ours {ours[0]:.1f} "
            f"({ours[1]:.1f}), {theirs[0] / ours[0]:.1f} times as fast."
        )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
