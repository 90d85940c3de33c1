"""Reads an instructor's labelled texts from a table, as a spreadsheet saves it."""

from collections import Counter
from itertools import dropwhile
from pathlib import Path

from ..errors import UserError
from ..tables import read_table

_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252", "cp1251"]
_LABEL_HEADINGS = {"label", "labels", "class", "category", "target"}
_TEXT_HEADINGS = {"text", "message", "body", "content"}

_Table = dict[int, list[str]]  # each row that isn't empty, under its number in a spreadsheet


def read_corpus(path: Path) -> list[tuple[str, str]]:
    """Return each row's label, in lower case, and its text. Raise `UserError` if that's unclear."""
    try:
        return _labelled_texts(*read_table(path, _ENCODINGS))
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}.") from None
    except ValueError as error:
        raise UserError(f"Can't use {path}: {error}") from None


def _labelled_texts(table: _Table, separator: str) -> list[tuple[str, str]]:
    if not separator:
        raise ValueError("its rows need a comma, semicolon or tab between the label and the text.")
    label, text = _find_columns(table)
    labels = {number: _cell(row, label).removesuffix(".0") for number, row in table.items()}
    counts = Counter(name for name in labels.values() if name and name not in _LABEL_HEADINGS)
    rows = []
    for number in dropwhile(lambda n: counts[labels[n]] < 2 and _is_heading(table[n]), table):
        if not labels[number]:
            raise ValueError(f"row {number} has no label.")
        if labels[number] not in _LABEL_HEADINGS:
            words = separator.join(filter(None, table[number][text]))
            lines = [line.split(separator) for line in words.split("\n")[1:]]
            if any(cells[1:] and _cell(cells, label) in counts for cells in lines):
                raise ValueError(f"a quote in row {number} takes in the rows below it. Remove it.")
            rows.append((labels[number], words.strip()))
    if not rows:
        raise ValueError("it has no rows with a label that another row shares.")
    return rows


def _find_columns(table: _Table) -> tuple[int, slice]:
    """Return the column of labels, and that of texts with the empty ones that texts spill into."""
    rows = [row for row in table.values() if sum(map(bool, row)) > 1]
    width = sorted(map(len, rows))[len(rows) // 2] if rows else 0
    columns = {n: [_cell(row, n) for row in rows] for n in range(width)}
    columns = {n: cells for n, cells in columns.items() if 2 * cells.count("") < len(cells)}
    if len(columns) < 2:
        raise ValueError("it needs a column of labels and a column of texts.")
    named = [n for n, cells in columns.items() if cells[0] in _TEXT_HEADINGS]
    text = max(named or columns, key=lambda n: sum(map(len, columns[n])))
    del columns[text]
    labels = [n for n, cells in columns.items() if cells[0] in _LABEL_HEADINGS]
    labels = labels or [n for n, cells in columns.items() if _could_be_labels(cells)]
    if not labels:
        raise ValueError("no column holds labels: a few short values that repeat.")
    # Columns that sort the rows alike, such as names and their numbers, are as good as each other.
    groups = set(zip(*(columns[n] for n in labels), strict=True))
    if any(len(set(columns[n])) != len(groups) for n in labels):
        numbers = " and ".join(str(n + 1) for n in labels)
        raise ValueError(f"columns {numbers} could each be the labels. Head the right one `label`.")
    label = min(labels, key=lambda n: columns[n][-1].isdigit())
    return label, slice(text, min((n for n in columns if n > text), default=None))


def _is_heading(row: list[str]) -> bool:
    """Return whether a row looks like a title, or like the names of the columns."""
    words = [len(cell.split()) for cell in row if cell.strip()]
    return len(words) == 1 or max(words) <= 4


def _could_be_labels(cells: list[str]) -> bool:
    repeated = [count for count in Counter(cells).values() if count > 1]
    return len(repeated) > 1 and 2 * sum(repeated) >= len(cells) >= len(repeated) ** 2


def _cell(row: list[str], column: int) -> str:
    return row[column].strip().lower() if column < len(row) else ""
