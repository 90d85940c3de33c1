"""Writes small suites, and runs them both with our grader and with their own runner."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import run

needs_gradescopes_numpy = pytest.mark.skipif(
    sys.version_info >= (3, 14), reason="Gradescope's NumPy has no wheel for this Python"
)
HEADER = """\
import unittest
from gradescope_utils.autograder_utils.decorators import *
from gradescope_utils.autograder_utils.files import check_submitted_files
"""
RUN_TESTS = """\
import unittest
from gradescope_utils.autograder_utils.json_test_runner import JSONTestRunner

if __name__ == "__main__":
    suite = unittest.defaultTestLoader.discover("tests")
    with open("/autograder/results/results.json", "w") as f:
        JSONTestRunner(visibility="visible", stream=f).run(suite)
"""
RUN_AUTOGRADER = """\
#!/usr/bin/env bash
cp -r /autograder/submission/{} /autograder/source/
cd /autograder/source
python3 run_tests.py
"""
# gradescope-utils has Gradescope's path built in, and our workers seed the random numbers.
_AS_ON_GRADESCOPE = """\
import random
from gradescope_utils.autograder_utils.files import check_submitted_files
check_submitted_files.__defaults__ = ({!r},)
random.seed(0)
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder


def write_suite(folder, tests, others=None, copies="*"):
    """Write a suite in the usual layout. `tests` is the code of its one test file."""
    files = {"run_tests.py": RUN_TESTS, "run_autograder": RUN_AUTOGRADER.format(copies)}
    files["tests/test_hw.py"] = HEADER + textwrap.dedent(tests)
    return write(
        folder, {"requirements.txt": "gradescope-utils>=0.2.7\n", **files, **(others or {})}
    )


def ours(suite, upload, out, *options):
    """Return the results file that `autograder grade` writes."""
    run("grade", upload, "--assignment", suite, "--out", out, *options)
    return json.loads((out / "results.json").read_text())


def theirs(suite, upload, home, packages=None):
    """Return the results file that the suite's own run_autograder writes, run in `home`."""
    shutil.copytree(suite, home / "source")
    shutil.copytree(upload, home / "submission")
    (home / "results").mkdir()
    for path in [home / "source/run_autograder", *(home / "source").rglob("*.py")]:
        path.write_bytes(path.read_bytes().replace(b"/autograder", bytes(home)))
    script = home / "source/run_tests.py"
    script.write_text(_AS_ON_GRADESCOPE.format(str(home / "submission")) + script.read_text())
    variables = {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "MPLBACKEND": "agg"}
    variables |= {"PYTHONPATH": str(packages)} if packages else {}
    subprocess.run(
        ["bash", home / "source/run_autograder"],
        env=os.environ | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
        check=False,
    )
    return json.loads((home / "results/results.json").read_text())


def scores(results):
    return {test["name"]: test.get("score", 0) for test in results["tests"]}


def outputs(results):
    return {test["name"]: test.get("output", "") for test in results["tests"]}
