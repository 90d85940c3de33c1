"""The class's rows, and the CSV files that a spreadsheet opens."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..platforms.base import Entry, Member
from ..text import one_line
from .summary import Summary

_FORMULA = re.compile(r"(^|[;\t])(?=[\s\"]*[-=+@＝＋－＠])")


class Row(NamedTuple):
    entry: Entry
    summary: Summary
    final: bool = True  # false if a late penalty may be missing from its score

    @property
    def who(self) -> str:
        names = (member.name or member.email for member in self.entry.members)
        return one_line(", ".join(filter(None, names)) or self.entry.name)

    @property
    def id(self) -> str:
        """Return what tells namesakes apart, or nothing if `who` already does."""
        ids = (member.sid or member.email for member in self.entry.members)
        text = one_line(", ".join(filter(None, ids)) or self.entry.name)
        return "" if text == self.who else text

    @property
    def label(self) -> str:
        return f"{self.who} ({self.id})" if self.id else self.who

    @property
    def change(self) -> float | None:
        """Return the gain by this regrade, or None if the two scores can't be compared."""
        now, before = self.summary.score, self.entry.previous_score
        return None if now is None or before is None or not self.final else round(now - before, 2)

    @property
    def reasons(self) -> str:
        """Return, in one line, why the score isn't full."""
        summary = self.summary
        if summary.score is None:
            return "Not graded: a fault of the grader's"
        reasons = [] if self.final else ["Not final: a late penalty may be missing"]
        if summary.penalty > 0:
            reasons.append(f"Late (-{summary.penalty:g})")
        losses = [f"{loss.function} (-{loss.lost:g}): {loss.reason}" for loss in summary.losses]
        if not losses and (summary.failing or not summary.points):  # no code was run
            losses = [" ".join(summary.flags)]
        return "; ".join([*reasons, *losses])


def grades_csv(rows: Sequence[Row], functions: Sequence[str], max_score: float) -> bytes:
    """Return `grades.csv`, which has a line for each member of each submission."""

    def lines() -> Iterator[Sequence[object]]:
        who = "submission", "name", "sid", "email"
        yield *who, "score", "max_score", *functions, "submitted_at", "reasons"
        for row in rows:
            entry, summary = row.entry, row.summary
            points = [summary.points.get(function) for function in functions]
            for member in entry.members or [Member("", "", "")]:
                who = entry.name, member.name, member.sid, member.email
                yield *who, summary.score, max_score, *points, entry.submitted_at, row.reasons

    return as_csv(lines())


def as_csv(lines: Iterable[Iterable[object]]) -> bytes:
    """Return a CSV file in which all text stays text."""
    text = io.StringIO()
    csv.writer(text).writerows(
        [_as_text(cell) if isinstance(cell, str) else cell for cell in line] for line in lines
    )
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _as_text(cell: str) -> str:
    """Escape formulas, even for a spreadsheet that splits lines at semicolons or tabs."""
    return _FORMULA.sub(r"\1'", one_line(cell))
