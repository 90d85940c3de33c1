"""Lines up the functions of two submissions, with the code that they share marked."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from ..text import one_line, printable, shortened
from .fingerprints import Hashes, fingerprints, spans

_MOST_FUNCTIONS = 30
_MOST_LINES = 60  # of one function
_MOST_CHARACTERS = 300  # of one line
_DEFINITION = re.compile(r"\s*(def|class)\s")


class Line(NamedTuple):
    number: int
    parts: list[str]  # unmarked and marked text in turn


class Excerpt(NamedTuple):
    file: str
    lines: list[Line]


def side_by_side(
    first: Mapping[str, str], second: Mapping[str, str], shared: Hashes
) -> list[tuple[Excerpt, Excerpt]]:
    """Return each function with shared code in `first`, beside its closest match in `second`."""
    left, right = list(_functions(first, shared)), list(_functions(second, shared))
    holders: dict[int, list[int]] = {}
    for number, (_, hashes) in enumerate(right):
        for fingerprint in hashes:
            holders.setdefault(fingerprint, []).append(number)
    rows = []
    for excerpt, hashes in left:
        votes = Counter(number for own in hashes for number in holders.get(own, ()))
        rows += [(excerpt, right[number][0]) for number, _ in votes.most_common(1)]
        if len(rows) == _MOST_FUNCTIONS:
            break
    return rows


def _functions(files: Mapping[str, str], shared: Hashes) -> Iterator[tuple[Excerpt, list[int]]]:
    """Yield each function that has shared code, with its fingerprints."""
    for name, code in files.items():
        functions: list[list[Line]] = [[]]
        for line in _marked_lines(code, shared):
            if _DEFINITION.match(line.parts[0]):
                functions.append([])
            functions[-1].append(line)
        for lines in functions:
            if marked := [place for place, line in enumerate(lines) if line.parts[1:]]:
                hashes = fingerprints(["\n".join("".join(line.parts) for line in lines)])
                start = max(min(marked[0] - 3, len(lines) - _MOST_LINES), 1)
                shown = [lines[0], *lines[start : start + _MOST_LINES]]
                yield Excerpt(one_line(name), shown), hashes.tolist()


def _marked_lines(code: str, shared: Hashes) -> Iterator[Line]:
    """Yield each line that isn't blank, cut at the places where shared code begins or ends."""
    marks = bytearray(len(code))
    for start, end in spans(code, shared):
        marks[start:end] = b"\1" * (end - start)
    start = 0
    for number, line in enumerate(code.split("\n"), 1):
        text = shortened(line.rstrip(), _MOST_CHARACTERS)
        done = len(text) - len(text.lstrip())
        parts = [text[:done]]
        for marked, run in groupby(marks[start + done : start + len(text)]):
            piece = text[done : (done := done + len(list(run)))]
            if marked:
                parts += [piece, ""]
            else:
                parts[-1] += piece
        if text:
            yield Line(number, [printable(part) for part in parts])
        start += len(line) + 1
