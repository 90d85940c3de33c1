"""Writes the files about a whole class, and works out what `report.html` shows."""

import statistics
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..assignment.base import Coursework
from ..feedback.render import Renderer
from ..files import write_atomically
from ..result import CheckResult, functions_of, tidy
from .grades import Row, grades_csv
from .similar_pairs import similar_csv, similar_pairs

GRADES, REPORT, SIMILAR = "grades.csv", "report.html", "similar.csv"
_BANDS = 10


class SharedMistake(NamedTuple):
    """Everyone who made one mistake, in whichever functions."""

    id: str
    hints: dict[str, str]  # by function
    rows: list[Row]


class WrongAnswer(NamedTuple):
    """Everyone whose function gives the same wrong answers."""

    function: str
    example: Sequence[str]  # a call, what was expected, and what came of it
    rows: list[Row]


def write_report(
    out: Path,
    assignment: Coursework,
    checks: Sequence[CheckResult],
    fingerprint: str,
    rows: Sequence[Row],
    *,
    reused: int,
    remarks: Sequence[str] = (),
) -> str:
    """Write the files about the whole class, and return the text for the terminal."""
    functions, max_score = functions_of(checks), tidy(sum(check.max_score for check in checks))
    write_atomically(out / GRADES, grades_csv(rows, functions, max_score))
    similar = similar_pairs(assignment, functions, rows)
    write_atomically(out / SIMILAR, similar_csv(similar))
    flagged = [row for row in rows if row.summary.flags or row.summary.fault]
    in_pairs = [row for pair in similar for row in (pair.first, pair.second) if row]
    values = _statistics(rows, functions, max_score) | {
        "title": assignment.settings.title,
        "fingerprint": fingerprint,
        "remarks": remarks,
        "rows": rows,
        "functions": functions,
        "similar": similar,
        "mistakes": _mistakes(rows),
        "wrong_answers": _shared_wrong_answers(rows),
        "unexplained": _unexplained(rows),
        "flagged": flagged,
        "need_a_human": len({row.entry.name for row in flagged + in_pairs}),
        "not_final": sum(not row.final for row in rows),
        "regraded": any(row.change is not None for row in rows),
        "changed": sorted((row for row in rows if row.change), key=lambda row: row.change or 0),
    }
    renderer = Renderer(assignment)
    write_atomically(out / REPORT, renderer.render(REPORT, **values))
    return renderer.render("batch.txt", **values, reused=reused, out=out)


def _statistics(rows: Sequence[Row], functions: Sequence[str], max_score: float) -> dict[str, Any]:
    scores = [row.summary.score for row in rows if row.summary.score is not None]
    bands = Counter(min(int(_BANDS * score / (max_score or 1)), _BANDS - 1) for score in scores)
    failures = Counter(function for row in rows for function in row.summary.failing)
    checked = sum(bool(row.summary.points) for row in rows)  # a kept score has no points
    width = max_score / _BANDS
    return {
        "graded": len(scores),
        "max_score": max_score,
        "mean": statistics.fmean(scores) if scores else 0,
        "median": statistics.median(scores) if scores else 0,
        "full_marks": scores.count(max_score),
        "bands": [(f"{n * width:g}", f"{(n + 1) * width:g}", bands[n]) for n in range(_BANDS)],
        "checked": checked,
        "passes": [(function, checked - failures[function]) for function in functions],
    }


def _mistakes(rows: Sequence[Row]) -> list[SharedMistake]:
    """Return the named mistakes, ranked by how many submissions have them."""
    found: dict[str, SharedMistake] = {}
    for row in rows:
        for function, name, hint in row.summary.mistakes:
            mistake = found.setdefault(name, SharedMistake(name, {}, []))
            mistake.hints[function] = hint
            if not mistake.rows or mistake.rows[-1] is not row:
                mistake.rows.append(row)
    return sorted(found.values(), key=lambda mistake: -len(mistake.rows))


def _shared_wrong_answers(rows: Sequence[Row]) -> list[WrongAnswer]:
    """Return the wrong answers that several give and the catalogue doesn't name."""
    found: dict[tuple[str, str], WrongAnswer] = {}
    for row in rows:
        for function, signature, *example in row.summary.unexplained:
            answer = found.setdefault((function, signature), WrongAnswer(function, example, []))
            answer.rows.append(row)
    shared = (answer for answer in found.values() if len(answer.rows) > 1)
    return sorted(shared, key=lambda answer: -len(answer.rows))


def _unexplained(rows: Sequence[Row]) -> list[tuple[str, list[tuple[Row, str]]]]:
    """Return, for each function, who fails it for no known cause, and what was seen."""
    found = defaultdict(list)
    for row in rows:
        for loss in row.summary.losses:
            if not loss.explained:
                found[loss.function].append((row, loss.reason))
    return sorted(found.items(), key=lambda item: -len(item[1]))
