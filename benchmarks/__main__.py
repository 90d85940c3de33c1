"""Times this project against its peers, in alternating pairs: `python -m benchmarks [NAME...]`."""

import argparse
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import psutil

from autograder.assignment.folder import Assignment
from autograder.grading.startup import open_homework

from .classes import with_mistakes, write_class
from .peers import Peers
from .timing import COMMAND, compare, grade_class, seconds


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats
        self._numbers = itertools.count()
        subprocess.run([*COMMAND, "init", folder / "assignment"], check=True, capture_output=True)
        assignment = Assignment(folder / "assignment")
        with open_homework(assignment, confined=True) as homework:
            self.peers = Peers(folder / "peers", assignment, homework.store, homework.checks)

    def fresh(self) -> Path:
        """Return a new path, so that no run can reuse another's results."""
        return self.folder / f"run{next(self._numbers)}"

    def command(self, *arguments: object) -> list[str]:
        where = ["--assignment", self.folder / "assignment", "--out", self.fresh()]
        return [*COMMAND, "grade", *map(str, [*arguments, *where])]

    def grade(self, *arguments: object) -> None:
        subprocess.run(self.command(*arguments), check=True, capture_output=True)

    def cold(self) -> None:
        student = write_class(self.fresh(), 1) / "student0"
        ours = partial(self.grade, student / "nb.py", "--min-score", 100)
        plain = partial(self.peers.pytest, student)
        ours()  # both fill their caches
        plain()
        compare("One submission", "plain pytest", ours, plain, 5 * self.repeats)
        if self.peers.prepare_otter():
            otter = partial(self.peers.otter, student)
            compare("One submission", "otter-grader", ours, otter, self.repeats)

    def mistakes(self) -> None:
        times = []
        for seed in range(3 * self.repeats):
            path = self.fresh().with_suffix(".py")
            path.write_text(with_mistakes(5, seed))
            times.append(seconds(partial(self.grade, path)))
        print(f"Five mistakes: {statistics.median(times):.3f} s (at most {max(times):.3f} s)")

    def correct(self) -> None:
        self._class("200 correct", write_class(self.fresh(), 200))

    def mixed(self) -> None:
        self._class("200 mixed", write_class(self.fresh(), 200, mixed=True))

    def _class(self, title: str, students: Path) -> None:
        grades, outs = [], []

        def ours() -> None:
            grades.append(grade_class(students, self.folder / "assignment"))

        def theirs() -> None:
            outs.append(self.fresh())
            self.peers.gradescope_utils(students, outs[-1])

        compare(title, "gradescope-utils", ours, theirs, self.repeats)
        perfect = {row["submission"] for row in grades[-1] if row["score"] == "100"}
        agreed = {p.name for p in outs[-1].iterdir() if json.loads(p.read_text())["score"] == 100}
        if perfect != agreed:
            sys.exit(f"The two disagree on who has full marks: {sorted(perfect ^ agreed)}")

    def scale(self) -> None:
        for size in 500, 5000:
            students = write_class(self.fresh(), size, mixed=True)
            began, peak = time.perf_counter(), 0
            command = self.command("--batch", students)
            with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    peak = max(peak, _memory(process))
                    time.sleep(0.5)
            total = time.perf_counter() - began
            each = f"{1000 * total / size:.1f} ms each"
            print(f"{size} mixed: {total:.1f} s, {each}, {peak / 2**20:.0f} MB")


def _memory(process: psutil.Process) -> int:
    """Return the bytes used by the whole tree of processes, with shared pages counted once."""
    try:
        return sum(part.memory_full_info().pss for part in [process, *process.children(True)])
    except psutil.Error:
        return 0


def main() -> None:
    names = ["cold", "mistakes", "correct", "mixed", "scale"]
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"any of {', '.join(names)}")
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"there is no benchmark named {unknown.pop()}")
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the peers are faster with their caches
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), options.repeats)
        for name in options.names or names:
            getattr(bench, name)()


main()
