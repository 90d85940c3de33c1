"""`grades.csv`, as a spreadsheet will open it."""

import csv
import io
import re
from collections.abc import Sequence
from typing import NamedTuple

from ..platforms.roster import Entry, Member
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
    def change(self) -> float:
        """By this regrade, if the export had a score."""
        now, before = self.summary.score, self.entry.previous_score
        return 0 if now is None or before is None else round(now - before, 2)


def grades_csv(rows: Sequence[Row], functions: Sequence[str], max_score: float) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(
        ["submission", "name", "sid", "email", "score", "max_score", *functions, "submitted_at"]
    )
    for entry, summary, _ in rows:
        points = [summary.points.get(function) for function in functions]
        for member in entry.members or [Member("", "", "")]:
            who = map(_as_text, (entry.name, member.name, member.sid, member.email))
            writer.writerow([*who, summary.score, max_score, *points, _as_text(entry.submitted_at)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def _as_text(cell: str) -> str:
    """Never a formula, even where the spreadsheet splits lines at semicolons or tabs."""
    return _FORMULA.sub(r"\1'", one_line(cell))
