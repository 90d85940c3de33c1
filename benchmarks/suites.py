"""Times a class graded with an existing suite, against a process for each student on all cores.

python -m benchmarks.suites [STUDENTS] [PAIRS]
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.assignment.suite.folder import Suite
from autograder.batch.pool import cores

from .timing import compare, grade_class

TESTS = 20
IMPORTS = {"nothing": "", "NumPy and matplotlib": "import numpy\nimport matplotlib.pyplot\n"}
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
    copies = Path(tempfile.mkdtemp(dir=folder))

    def grade(upload: Path) -> float:
        work = shutil.copytree(folder / "suite", copies / upload.name)
        shutil.copy(upload / "hw.py", work)
        command = [sys.executable, "run_tests.py"]
        subprocess.run(command, cwd=work, env=os.environ | variables, check=True)
        return float(json.loads((work / "results.json").read_bytes())["score"])

    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(grade, sorted((folder / "class").iterdir())))


def with_ours(folder: Path) -> list[float]:
    return [float(row["score"]) for row in grade_class(folder / "class", folder / "suite")]


def time_suite(folder: Path, name: str, students: int, pairs: int) -> None:
    warm, timed = folder / "warm", folder / "timed"
    write_class(warm, IMPORTS[name], 2)
    write_class(timed, IMPORTS[name], students)
    packages = Suite(warm / "suite").environment.folder or ""
    with_their_runner(warm, packages)  # both fill their caches
    with_ours(warm)
    scores = []
    compare(
        f"{students} students, importing {name}",
        "the suite's own runner",
        lambda: scores.append(with_ours(timed)),
        lambda: scores.append(with_their_runner(timed, packages)),
        pairs,
    )
    if any(other != scores[0] for other in scores):
        sys.exit(f"The scores differ on the suite that imports {name}.")


def main(students: int = 200, pairs: int = 1) -> None:
    for name in IMPORTS:
        with tempfile.TemporaryDirectory() as folder:
            time_suite(Path(folder), name, students, pairs)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
