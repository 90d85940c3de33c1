"""Grades real students' programs, and counts the wrong ones whose faulty line is found.

    python -m benchmarks.repair DATA [--every N] [--questions 1 3 4] [--keep DIR]

DATA is the unpacked data.zip of github.com/githubhuyang/refactory (Hu, Ahmed, Mechtaev, Leong and
Roychoudhury, ASE 2019): programs by students at NUS, with their course's tests and verdicts.
"""

import argparse
import ast
import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

from autograder.assignment.folder import Assignment
from autograder.grading import explain
from autograder.grading.phases import grade_submission
from autograder.grading.startup import open_homework

COMMAND = [sys.executable, "-I", "-m", "autograder"]
TIMED_ONE_IN = 3  # of the wrong programs that are graded

# For each question, the arguments of a small random case of size n.
RANDOM_ARGUMENTS = {
    1: "rng.randint(-6, 13), sorted((rng.permutation(17)[:n] - 5).tolist())",
    3: "rng.randint(0, 6, n).tolist()",
    4: "[('MF'[rng.randint(2)], age) for age in (rng.permutation(50)[:n] + 10).tolist()]",
}
CASES = """\
from autograder import Case, cases

@cases("public hidden", {name!r})
def course_tests(rng):
    return [Case(*arguments) for arguments in {tests!r}]

@cases("search", {name!r})
def small(rng):
    for n in sorted(size % 7 for size in range(25)):
        yield Case({arguments})
"""
SETTINGS = """\
title = "Question {number}"
exact_types = true
forbid = {forbid}
"""


class Graded(NamedTuple):
    is_right: bool
    has_line: bool


class Question:
    def __init__(self, data: Path, number: int, folder: Path) -> None:
        self.number = number
        self.source = data / f"question_{number}"
        self.folder = folder / f"question_{number}"
        shared = self.source / "code/global.py"
        self.preamble = shared.read_text("utf-8") + "\n" if shared.exists() else ""
        self.assignment = self.write_assignment()

    def write_assignment(self) -> Path:
        inputs = sorted(self.source.glob("ans/input_*"))
        calls = [ast.parse(path.read_text("utf-8").strip(), mode="eval").body for path in inputs]
        assert all(isinstance(call, ast.Call) for call in calls)
        name = vars(calls[0])["func"].id
        tests = [[ast.literal_eval(arg) for arg in vars(call)["args"]] for call in calls]
        files = {
            "answer.py": (self.source / "code/reference/reference.py").read_text("utf-8") + "\n",
            "cases.py": CASES.format(
                name=name, tests=tests, arguments=RANDOM_ARGUMENTS[self.number]
            ),
            "assignment.toml": SETTINGS.format(
                number=self.number,
                forbid=["sorted", ".sort"] if self.number == 4 else [],
            ),
        }
        reference = self.folder / "assignment/reference"
        reference.mkdir(parents=True, exist_ok=True)
        for file, text in files.items():
            (reference / file).write_text(text, "utf-8")
        return reference.parent

    def programs(self, verdict: str, every: int) -> dict[str, bytes]:
        """Return the programs that the course calls "correct", or "wrong", by name."""
        paths = sorted(self.source.glob(f"code/{verdict}/*.py"))[::every]
        return {path.stem: self.preamble.encode() + path.read_bytes() for path in paths}

    def grade(self, verdict: str, every: int) -> list[Graded]:
        uploads, out = self.folder / verdict, self.folder / f"{verdict}-results"
        programs = self.programs(verdict, every)
        for name, source in programs.items():
            (uploads / name).mkdir(parents=True)
            (uploads / name / "answer.py").write_bytes(source)
        where = ["--assignment", self.assignment, "--batch", uploads, "--out", out]
        subprocess.run([*COMMAND, "grade", *map(str, where)], check=True, stdout=subprocess.DEVNULL)
        return [_read(out / name / "results.json") for name in programs]

    def time_searches(self, every: int) -> list[float]:
        """Return the seconds of each confined search, grading one wrong program at a time."""
        find_lines, times = explain._find_lines, []

        def timed(evidence: explain.Evidence, *arguments: Any) -> object:
            deadline = evidence.session.runner.deadline
            before = deadline.charged  # the worker's own time, whatever else the machine is doing
            found = find_lines(evidence, *arguments)
            times.append(deadline.charged - before)
            return found

        assignment = Assignment(self.assignment)
        with (
            open_homework(assignment, confined=True) as homework,
            patch.object(explain, "_find_lines", timed),
        ):
            for source in self.programs("wrong", every).values():
                grade_submission(homework, assignment.own_upload({"answer.py": source}))
        return times


def _read(path: Path) -> Graded:
    tests = json.loads(path.read_text("utf-8"))["tests"]
    return Graded(
        all(test.get("score") == test.get("max_score") for test in tests),
        any(test.get("extra_data", {}).get("lines") for test in tests),
    )


def report(title: str, right: list[Graded], wrong: list[Graded], times: list[float]) -> None:
    agreed = sum(one.is_right for one in right) + sum(not one.is_right for one in wrong)
    lines, total = sum(one.has_line for one in wrong), len(right) + len(wrong)
    print(
        f"{title}: {agreed} of {total} get the course's verdict ({agreed / total:.1%}); "
        f"{lines} of {len(wrong)} wrong programs get a line ({lines / len(wrong):.1%}), and "
        f"{sum(one.has_line for one in right)} right ones; {len(times)} searches take a median of "
        f"{statistics.median(times):.2f} s, and at most {max(times):.2f} s.",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder that holds question_1")
    parser.add_argument("--every", type=int, default=1, help="grade one program in this many")
    numbers = [*RANDOM_ARGUMENTS]
    parser.add_argument("--questions", type=int, nargs="+", choices=numbers, default=numbers)
    parser.add_argument("--keep", type=Path, help="a new folder to leave the results in")
    options = parser.parse_args()
    totals: list[list[Any]] = [[], [], []]
    with tempfile.TemporaryDirectory() as temporary:
        for number in options.questions:
            question = Question(options.data, number, options.keep or Path(temporary))
            graded: list[list[Any]] = [
                question.grade("correct", options.every),
                question.grade("wrong", options.every),
                question.time_searches(options.every * TIMED_ONE_IN),
            ]
            report(f"Question {number}", *graded)
            totals = [total + more for total, more in zip(totals, graded, strict=True)]
    report("All", *totals)


if __name__ == "__main__":
    main()
