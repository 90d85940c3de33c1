"""What the benchmarks share: grading a class, and timing two graders in turn."""

import csv
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

COMMAND = [sys.executable, "-I", "-m", "autograder"]

Work = Callable[[], object]


def seconds(work: Work) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def compare(title: str, peer: str, ours: Work, theirs: Work, pairs: int) -> None:
    """Time the two in turn, and print the medians."""
    times = [(seconds(ours), seconds(theirs)) for _ in range(pairs)]
    ratios = [their / our for our, their in times]
    our, their = (statistics.median(column) for column in zip(*times, strict=True))
    print(f"{title}: {our:.3f} s; {peer}: {their:.3f} s.", end=" ")
    spread = f"{min(ratios):.2f} to {max(ratios):.2f}, {pairs} pairs"
    print(f"{statistics.median(ratios):.2f}× as fast ({spread})")


def grade_class(students: Path, assignment: Path) -> list[dict[str, str]]:
    """Return the rows of grades.csv. Each run has a new folder, so none reuses any results."""
    out = Path(tempfile.mkdtemp(dir=students.parent))
    where = ["--batch", str(students), "--assignment", str(assignment), "--out", str(out)]
    subprocess.run([*COMMAND, "grade", *where], check=True, capture_output=True)
    with open(out / "grades.csv", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
