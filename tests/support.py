"""Runs the real commands, on copies of the assignment."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
COMMAND = [sys.executable, "-I", "-m", "autograder"]
REFERENCE = (ROOT / "reference/nb.py").read_text()
LOOPS = (ROOT / "reference/solutions/loops.py").read_text()
SAMPLE = ROOT / "reference/sample/nb.py"
CASES_HEAD = "import numpy as np\nfrom autograder import Case, cases, explains\n"
GRADERS_HEAD = "import pytest\nfrom gradescope_utils.autograder_utils.decorators import *\n"


def run(*arguments, cwd=None, env=None, status=0):
    """Run `autograder ARGUMENTS`, and check its exit status unless that is None."""
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | (env or {}),
        capture_output=True,
        text=True,
        timeout=500,
        check=False,
    )
    assert status is None or done.returncode == status, done.stdout + done.stderr
    return done


def copy_assignment(source, target, settings=""):
    """`settings` are TOML tables to add."""
    for part in "reference", "student_template":
        junk = shutil.ignore_patterns("__pycache__", *["hidden"] * (source == ROOT))
        shutil.copytree(source / part, target / part, ignore=junk)
    with open(target / "reference/assignment.toml", "a") as file:
        file.write(f"\n{settings}\n")
    return target


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new))


def shared_data(name):
    path = ROOT.parent / "shared/data" / name
    if not path.exists() and os.environ.get("REQUIRE_SHARED_DATA") != "1":
        pytest.skip("the public data sets aren't in ../shared/data")
    return path


@dataclass
class Graded:
    """What one grading left in its output folder."""

    out: Path
    stdout: str = ""
    stderr: str = ""

    def __post_init__(self):
        self.results = read_results(self.out / "results.json")
        self.score = self.results["score"]
        self.tests = self.results["tests"]

    @property
    def page(self):
        return (self.out / "feedback.html").read_text()

    @property
    def failing(self):
        return {test["tags"][0] for test in self.tests if test["status"] == "failed"}

    @property
    def text(self):
        """All the feedback in the results, with its line breaks undone."""
        outputs = [self.results["output"], *(test["output"] for test in self.tests)]
        return " ".join(" ".join(outputs).split())

    def of(self, function):
        return [test for test in self.tests if test["tags"][0] == function]

    def points(self, function):
        return sum(test["score"] for test in self.of(function))

    def mistakes(self, function):
        return {name for test in self.of(function) for name in test["extra_data"]["mistakes"]}

    def extra(self, function, key):
        return next(filter(None, (test["extra_data"][key] for test in self.of(function))), [])

    def counterexample(self, function):
        found = (test["extra_data"].get("counterexample") for test in self.of(function))
        return next(filter(None, found), None)


def read_results(path):
    """Read a results file, holding it to Gradescope's format and to our own promises."""

    def refuse(constant):
        raise AssertionError(f"{constant} isn't JSON")

    assert path.stat().st_size < 1_000_000
    results = json.loads(path.read_bytes().decode(), parse_constant=refuse)
    formats = {"output_format", "test_output_format", "test_name_format"}
    others = {"score", "output", "stdout_visibility", "extra_data", "tests", "leaderboard"}
    assert results.keys() <= formats | others
    assert {results[name] for name in formats} == {"text"}
    assert type(results["score"]) in (int, float)
    scored = [test for test in results["tests"] if "score" in test]
    for test in scored:
        assert 0 <= test["score"] <= test["max_score"]
        assert test["status"] in ("passed", "failed")
        assert test["visibility"] in ("visible", "after_due_date", "after_published", "hidden")
        assert len({"public", "hidden"} & set(test["tags"])) == 1
        assert all(isinstance(test[key], str) for key in ("name", "number", "output"))
        assert isinstance(test["extra_data"]["mistakes"], list)
    assert not scored or results["score"] <= sum(test["score"] for test in scored) + 1e-9
    for text in _strings(results):
        assert not re.search("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]", text)
    return results


def _strings(value):
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [text for item in value for text in _strings(item)]
    return [value] if isinstance(value, str) else []


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(text).lstrip("\n"))
    return folder


def write_assignment(folder, solution, cases="", graders="", settings="", **others):
    """A small assignment whose students hand in m.py. `others` are more files in reference/."""
    files = {"m.py": solution, "assignment.toml": settings, **others}
    files["cases.py"] = CASES_HEAD + textwrap.dedent(cases)
    if graders:
        files["graders/test_m.py"] = GRADERS_HEAD + textwrap.dedent(graders)
    write_files(folder / "reference", files)
    return folder


def grade_each(assignment, submissions, *options):
    """Grade several submissions in one batch. Each is the text of m.py, or a map of files."""
    folder = Path(tempfile.mkdtemp(dir=assignment))
    filler = {"nobody": ""} if len(submissions) == 1 else {}  # one folder is not taken for a class
    for name, files in (submissions | filler).items():
        write_files(folder / "class" / name, {"m.py": files} if isinstance(files, str) else files)
    arguments = "--batch", folder / "class", "--out", folder / "out", "--jobs", 1, *options
    run("grade", *arguments, cwd=assignment)
    return {name: Graded(folder / "out" / name) for name in submissions}


def scores(graded):
    return {name: own.score for name, own in graded.items()}


def local_checks(folder, files):
    """Run a handout's checks on these files, and return what pytest prints."""
    write_files(folder, files)
    command = [sys.executable, "-m", "pytest", "-rA", "--disable-plugin-autoload"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    return " ".join((done.stdout + done.stderr).split())
