"""Times this project against its peers, in alternating pairs: `python -m benchmarks [NAME...]`."""

import argparse
import csv
import itertools
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import psutil

from autograder.assignment.folder import Assignment
from autograder.grading.startup import open_grader

from .classes import with_mistakes, write_class
from .peers import Peers

COMMAND = [sys.executable, "-I", "-m", "autograder"]


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder = folder
        self.repeats = repeats
        self._numbers = itertools.count()
        subprocess.run([*COMMAND, "init", folder / "assignment"], check=True, capture_output=True)
        assignment = Assignment(folder / "assignment")
        with open_grader(assignment, confined=True) as grader:
            checks = grader.checks
            self.peers = Peers(folder / "peers", assignment, grader.store, checks)

    def fresh(self) -> Path:
        """So that no run can reuse another's results."""
        return self.folder / f"run{next(self._numbers)}"

    def command(self, *arguments: object) -> list[str]:
        where = ["--assignment", self.folder / "assignment"]
        return [*COMMAND, "grade", *map(str, [*arguments, *where])]

    def grade(self, *arguments: object) -> Path:
        out = self.fresh()
        subprocess.run(self.command(*arguments, "--out", out), check=True, capture_output=True)
        return out

    def pair(
        self,
        title: str,
        peer: str,
        ours: Callable[[], object],
        theirs: Callable[[], object],
        repeats: int,
    ) -> None:
        times = [(_seconds(ours), _seconds(theirs)) for _ in range(repeats)]
        ratios = [their / our for our, their in times]
        our, their = (statistics.median(column) for column in zip(*times, strict=True))
        print(f"{title}: {our:.3f} s; {peer}: {their:.3f} s.", end=" ")
        spread = f"{min(ratios):.2f} to {max(ratios):.2f}, {repeats} pairs"
        print(f"{statistics.median(ratios):.2f}× as fast ({spread})")

    def cold(self) -> None:
        student = write_class(self.fresh(), 1) / "student0"
        ours = partial(self.grade, student / "nb.py", "--min-score", 100)
        plain = partial(self.peers.pytest, student)
        ours()  # both fill their caches
        plain()
        self.pair("One submission", "plain pytest", ours, plain, 5 * self.repeats)
        if self.peers.prepare_otter():
            otter = partial(self.peers.otter, student)
            self.pair("One submission", "otter-grader", ours, otter, self.repeats)

    def mistakes(self) -> None:
        times = []
        for seed in range(3 * self.repeats):
            path = self.fresh().with_suffix(".py")
            path.write_text(with_mistakes(5, seed))
            times.append(_seconds(partial(self.grade, path)))
        print(f"Five mistakes: {statistics.median(times):.3f} s (at most {max(times):.3f} s)")

    def correct(self) -> None:
        self._class("200 correct", write_class(self.fresh(), 200))

    def mixed(self) -> None:
        self._class("200 mixed", write_class(self.fresh(), 200, mixed=True))

    def _class(self, title: str, students: Path) -> None:
        outs: dict[str, Path] = {}

        def ours() -> None:
            outs["ours"] = self.grade("--batch", students)

        def theirs() -> None:
            outs["theirs"] = self.fresh()
            self.peers.gradescope_utils(students, outs["theirs"])

        self.pair(title, "gradescope-utils", ours, theirs, self.repeats)
        with open(outs["ours"] / "grades.csv", encoding="utf-8-sig") as file:
            perfect = {row["submission"] for row in csv.DictReader(file) if row["score"] == "100"}
        agreed = {
            p.name for p in outs["theirs"].iterdir() if json.loads(p.read_text())["score"] == 100
        }
        if perfect != agreed:
            sys.exit(f"The two disagree on who has full marks: {sorted(perfect ^ agreed)}")

    def scale(self) -> None:
        for size in 500, 5000:
            students = write_class(self.fresh(), size, mixed=True)
            began, peak = time.perf_counter(), 0
            command = self.command("--batch", students, "--out", self.fresh())
            with psutil.Popen(command, stdout=subprocess.DEVNULL) as process:
                while process.poll() is None:
                    peak = max(peak, _memory(process))
                    time.sleep(0.5)
            seconds = time.perf_counter() - began
            each = f"{1000 * seconds / size:.1f} ms each"
            print(f"{size} mixed: {seconds:.1f} s, {each}, {peak / 2**20:.0f} MB")


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _memory(process: psutil.Process) -> int:
    """Of the whole tree of processes, with shared pages counted once."""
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
