"""What can be shown of an existing suite before it goes to Gradescope."""

import io
import json
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path

from ..assignment.base import Coursework
from ..assignment.packages import LOCK
from ..grading.startup import open_grader
from ..result import Result
from .audit import Row
from .zips import Files, zipped


def suite_rows(suite: Coursework, files: Files, *, confined: bool) -> Iterator[Row]:
    """Yield each claim about a suite, and about the `files` of its zip."""
    solution = suite.solution_files()
    upload = dict.fromkeys(suite.files, b"pass\n") | solution
    with open_grader(suite, confined=confined) as grader:
        result = grader.grade(grader.own_upload(upload))
    packages = ", ".join(suite.environment.names)
    remarks = [f"Students hand in {', '.join(suite.files)}.", f"They may import {packages}."]
    if solution:
        remarks.append(f"The solution beside the tests earns {result.score}.")
        remarks += [f"It loses points in: {test.name}" for test in result.to_fix[:10]]
    evidence = f"{len(result.checks)} tests, worth {result.max_score} points"
    yield Row("The tests can be collected", evidence, [], remarks=[*remarks, *suite.remarks])
    failures = list(_differences(suite, files, upload, result, confined=confined))
    yield Row("The zip has the same tests", f"{len(files)} files", failures)


def _differences(
    suite: Coursework, files: Files, upload: Files, expected: Result, *, confined: bool
) -> Iterator[str]:
    """Grade with the unpacked zip's own copy of the grader. Scores may be random, so skip them."""
    with tempfile.TemporaryDirectory() as name:
        source, work, out = Path(name, "source"), Path(name, "upload.zip"), Path(name, "results")
        zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(source)
        work.write_bytes(zipped(upload))
        if suite.environment.folder is None:  # this Python may not run the zip's own NumPy
            (source / LOCK).unlink()
            (source / "student_template").mkdir()
        start = f"import sys; sys.path.insert(0, {str(source)!r}); import autograder.__main__"
        command = [sys.executable, "-I", "-B", "-c", start, "grade", str(work), "--out", str(out)]
        command += ["--assignment", str(source), *["--no-sandbox"] * (not confined)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=name, check=False)
        if done.returncode:
            yield done.stderr.strip().replace(f"{source}/", "")
            return
        tests = json.loads((out / "results.json").read_bytes())["tests"]
    if [(t["name"], t["max_score"]) for t in tests] != [
        (c.name, c.max_score) for c in expected.checks
    ]:
        yield "the zip lists other tests, or other weights, than the suite does."
