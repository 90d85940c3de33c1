"""Compares a class's uploads, for `similar.csv` and for the report's side-by-side view."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..assignment.base import Coursework
from ..assignment.folder import Assignment
from ..build.handout import starting_files
from ..errors import UserError
from ..submission.types import Upload
from .grades import Row, as_csv
from .side_by_side import Excerpt, side_by_side
from .similarity import Comparison, Pair, Work

REFERENCE = "(reference)"

_MOST_BYTES = 200_000  # of one upload's code that are compared
_MOST_SHOWN = 20  # pairs side by side


class SimilarPair(NamedTuple):
    first: Row
    second: Row | None  # None for the reference
    found: Pair
    view: Sequence[tuple[Excerpt, Excerpt]]  # for the top pairs only


def similar_pairs(
    assignment: Coursework, functions: list[str], rows: Sequence[Row]
) -> list[SimilarPair]:
    """Return the pairs that are worth a look, the most alike first."""
    everyone = [*rows, None]

    def files_of(row: Row | None) -> dict[str, str]:
        if row is None:
            return _code(assignment.solution_files())
        with suppress(UserError):  # the report already says that it couldn't be read
            if isinstance(upload := assignment.read(functions, row.entry.place), Upload):
                return _code(upload.files)
        return {}

    works = (
        Work([*files_of(row).values()], row.summary.wrong_answers if row else ())
        for row in everyone
    )
    given = (code.decode("utf-8", "replace") for code in assignment.given_files())
    comparison = Comparison(works, [*given, *_stubs(assignment, functions)])
    pairs: list[SimilarPair] = []
    shown: list[Pair] = []
    for pair in comparison.pairs():
        first, second = rows[pair.first], everyone[pair.second]
        view = []
        # So that one large group doesn't take all the room, each view has someone new in it.
        if len(shown) < _MOST_SHOWN and {*pair[:2]} - {n for other in shown for n in other[:2]}:
            shown.append(pair)
            view = side_by_side(files_of(first), files_of(second), comparison.shared(pair))
        pairs.append(SimilarPair(first, second, pair, view))
    return pairs


def similar_csv(pairs: Sequence[SimilarPair]) -> bytes:
    """Return `similar.csv`."""
    header = "first second evidence percent_shared same_wrong_answers first_student second_student"
    lines: list[Sequence[object]] = [header.split()]
    for first, second, found, _ in pairs:
        names = first.entry.name, second.entry.name if second else REFERENCE
        figures = round(found.evidence), round(100 * found.share), found.wrong_answers
        lines.append([*names, *figures, first.label, second.label if second else REFERENCE])
    return as_csv(lines)


def _stubs(assignment: Coursework, functions: list[str]) -> list[str]:
    """Return the starting files. They are made again, as a built zip doesn't hold them."""
    if not isinstance(assignment, Assignment):
        return []
    return [*starting_files(assignment, functions).values()]


def _code(files: Mapping[str, bytes]) -> dict[str, str]:
    """Return the text of the Python files, up to a limit."""
    texts, room = {}, _MOST_BYTES
    for name, content in sorted(files.items(), key=lambda file: len(file[1])):
        if name.endswith(".py") and room > 0:
            texts[name] = b"\n".join(content[:room].splitlines()).decode("utf-8-sig", "replace")
            room -= len(content)
    return texts
