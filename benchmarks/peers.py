"""The same cases, graded as each peer's documentation sets it up: in the student's process."""

import importlib.util
import json
import pickle
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from autograder.assignment.folder import Assignment
from autograder.assignment.store import Store
from autograder.batch.pool import cores
from autograder.result import CheckResult

_COMMON = """
import pickle
import numpy as np
import nb

with open({data!r}, "rb") as file:
    CASES = pickle.load(file)

def compare(function, group, rtol, atol):
    for args, answer in CASES[function, group]:
        np.testing.assert_allclose(getattr(nb, function)(*args), answer, rtol, atol)
"""
_UNITTEST_RUNNER = """
import os, sys, unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

sys.path.insert(0, os.getcwd())
suite = unittest.defaultTestLoader.discover(os.path.dirname(__file__), "test_unittest.py")
with open(sys.argv[1], "w") as file:
    JSONTestRunner(visibility="visible", stream=file).run(suite)
"""


class Peers:
    def __init__(
        self, folder: Path, assignment: Assignment, store: Store, checks: Sequence[CheckResult]
    ) -> None:
        self.folder = folder
        (folder / "otter").mkdir(parents=True)
        groups = [(check, check.function, check.groups[0]) for check in checks]
        cases = {
            (f, g): [(case.args, case.answer) for case in store.cases(f, g)] for _, f, g in groups
        }
        (folder / "cases.pickle").write_bytes(pickle.dumps(cases))
        plain = unittest = _COMMON.format(data=str(folder / "cases.pickle"))
        otter_common = plain.replace("import nb\n", "").replace("getattr(nb, function)", "own")
        unittest += "import unittest\n"
        unittest += "from gradescope_utils.autograder_utils.decorators import weight\n"
        unittest += "class Tests(unittest.TestCase):\n"
        for check, function, group in groups:
            name = f"test_{function}_{group}"
            arguments = ", ".join(
                map(repr, [function, group, *assignment.settings.tolerance(function)[:2]])
            )
            plain += f"def {name}():\n    compare({arguments})\n"
            unittest += f"    @weight({check.max_score})\n    def {name}(self):\n"
            unittest += f"        compare({arguments})\n"
            (folder / f"otter/{name}.py").write_text(
                f"from otter.test_files import test_case\nOK_FORMAT = False\nname = {name!r}\n"
                f"{otter_common.replace('compare(', 'compare(own, ')}\n"
                f"@test_case(points={check.max_score})\ndef test({function}):\n"
                f"    compare({function}, {arguments})\n"
            )
        (folder / "test_plain.py").write_text(plain)
        (folder / "test_unittest.py").write_text(unittest)
        (folder / "run_tests.py").write_text(_UNITTEST_RUNNER)

    def pytest(self, student: Path) -> None:
        """With no third-party plugins, as on a machine that has none."""
        command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload"]
        _run([*command, str(self.folder / "test_plain.py")], student)

    def gradescope_utils(self, students: Path, out: Path) -> None:
        """A process for each student, on all cores."""
        out.mkdir()
        runner = [sys.executable, str(self.folder / "run_tests.py")]
        with ThreadPoolExecutor(cores()) as pool:
            runs = [pool.submit(_run, [*runner, str(out / s.name)], s) for s in students.iterdir()]
        for run in runs:
            run.result()

    def otter(self, student: Path) -> None:
        """As it grades on Gradescope, from the zip that `prepare_otter` made."""
        archive = str(self.folder / "autograder.zip")
        _run([sys.executable, "-m", "otter", "run", "-a", archive, "nb.py"], student)
        tests = json.loads((student / "results.json").read_text())["tests"]
        if sum(test.get("score", 0) for test in tests) != 100:
            sys.exit("otter-grader didn't give the reference full marks.")

    def prepare_otter(self) -> bool:
        if importlib.util.find_spec("otter") is None:
            return False
        _run([sys.executable, "-m", "otter", "generate", "-t", "otter"], self.folder)
        return True


def _run(command: list[str], folder: Path) -> None:
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
