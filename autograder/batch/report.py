"""Works out what `report.html` shows."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..assignment.folder import Assignment
from ..feedback.render import Renderer
from ..files import write_atomically
from ..grading.result import CheckResult, functions_of, tidy
from .grades import Row, grades_csv
from .journal import GRADES, REPORT

_BANDS = 10


class Group(NamedTuple):
    """Submissions with the same fault in one function."""

    function: str
    about: Sequence[str]  # a mistake's id and hint; or a call, what is due and what came of it
    rows: list[Row]


def write_report(
    out: Path,
    assignment: Assignment,
    checks: Sequence[CheckResult],
    fingerprint: str,
    rows: Sequence[Row],
    *,
    reused: int,
    remarks: Sequence[str] = (),
) -> str:
    """Write the files about the whole class, and return the text for the terminal."""
    functions, max_score = functions_of(checks), tidy(sum(check.max_score for check in checks))
    values = report_values(rows, functions, max_score)
    values |= {"title": assignment.settings.title, "fingerprint": fingerprint, "remarks": remarks}
    write_atomically(out / GRADES, grades_csv(rows, functions, max_score))
    write_atomically(out / REPORT, Renderer(assignment).render(REPORT, **values))
    return Renderer(assignment).render("batch.txt", **values, reused=reused, out=out)


def report_values(
    rows: Sequence[Row], functions: Sequence[str], max_score: float
) -> dict[str, Any]:
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    bands = Counter(min(int(_BANDS * score / (max_score or 1)), _BANDS - 1) for score in scores)
    failures = Counter(function for row in rows for function in row.summary.failing)
    named: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    unnamed: dict[tuple[str, str], Group] = {}
    for row in rows:
        for mistake in row.summary.mistakes:
            named[tuple(mistake)].append(row)
        for function, signature, *example in row.summary.unexplained:
            unnamed.setdefault((function, signature), Group(function, example, [])).rows.append(row)
    width = max_score / _BANDS
    return {
        "rows": rows,
        "graded": len(scores),
        "max_score": max_score,
        "mean": statistics.fmean(scores) if scores else 0,
        "median": statistics.median(scores) if scores else 0,
        "full_marks": scores.count(max_score),
        "bands": [(f"{n * width:g}", f"{(n + 1) * width:g}", bands[n]) for n in range(_BANDS)],
        "passes": [(function, len(scores) - failures[function]) for function in functions],
        "mistakes": _largest_first([Group(key[0], key[1:], own) for key, own in named.items()]),
        "unexplained": _largest_first([group for group in unnamed.values() if len(group.rows) > 1]),
        "flagged": [row for row in rows if row.summary.flags or row.summary.fault],
        "regraded": any(row.entry.previous_score is not None for row in rows),
        "changed": sorted((row for row in rows if row.change), key=lambda row: row.change),
    }


def _largest_first(groups: list[Group]) -> list[Group]:
    return sorted(groups, key=lambda group: -len(group.rows))
