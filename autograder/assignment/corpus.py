"""An instructor's labelled texts, from a table saved in any of the usual ways."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import charset_normalizer

from ..errors import UserError

MAX_BYTES = 100 * 2**20

# Among all code pages, mostly English text is often taken for Central European, and £ for Ł.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "cp1251"]
_SEPARATORS = "\t;|,"  # the rarest in prose first
_QUOTED_CELL = re.compile(rf'(?<![^{_SEPARATORS}\n])"[^"]*"(?:"[^"]*")*')
_LABEL_HEADINGS = {"label", "labels", "class", "category", "target"}
_TEXT_HEADINGS = {"text", "message", "body", "content"}


@dataclass(frozen=True)
class Corpus:
    rows: tuple[tuple[str, str], ...]  # (label, text) in the file's order; labels in lower case


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column].strip() if column < len(self.cells) else ""

    def label(self, column: int) -> str:
        return self.cell(column).lower().removesuffix(".0")  # pandas may write 1 as 1.0


class _Unclear(Exception):
    """Its arguments are a line's number and what is wrong there."""


def read_corpus(path: Path) -> Corpus:
    """Read every row, or raise `UserError`: no row is dropped or merged on a guess."""
    text = _decode(path)
    try:
        separator = _separator(text)
        rows = _rows(text, separator)
        label = _label_column(rows)
        header, rows = _split_header(rows, label)
        columns = _text_columns(header, rows, label)
        _check_labels(rows, label, columns.start, separator)
    except _Unclear as unclear:
        line, cause = unclear.args
        raise UserError(f"{path}, line {line}: {cause}") from None
    return Corpus(tuple((row.label(label), _rejoin(row.cells[columns], separator)) for row in rows))


def _decode(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise UserError(f"Can't read {path}: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise UserError(f"{path} is past the limit of {MAX_BYTES // 2**20} MB. Use a part of it.")
    if content.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise UserError(f"{path} is a workbook or a zip. Save the table as CSV UTF-8.")
    matches = charset_normalizer.from_bytes(
        content, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=1.0
    )
    # It ranks by tidiness, which messages lack; no text is valid UTF-8 by chance.
    match = min(matches, key=lambda match: match.encoding != "utf_8", default=None)
    if match is None or "\0" in str(match):
        raise UserError(f"{path} is not text in a known encoding. Save the table as CSV UTF-8.")
    if not str(match).strip():
        raise UserError(f"{path} is empty.")
    return str(match).replace("\r\n", "\n").replace("\r", "\n")


def _separator(text: str) -> str:
    # The sniffer is misled by titles and by the quotes and commas of prose, so its sample is the
    # middle lines, each cut down to the separators that it has outside quotes.
    lines = _QUOTED_CELL.sub("", text[: 2**20]).split("\n")
    sample = [marks for line in lines if (marks := "".join(s for s in _SEPARATORS if s in line))]
    sniffer = csv.Sniffer()
    sniffer.preferred = list(_SEPARATORS)
    try:
        middle = sample[len(sample) // 3 : 2 * len(sample) // 3 + 1]
        return sniffer.sniff("\n".join(middle[:200]), _SEPARATORS).delimiter
    except csv.Error:
        cause = "the rows don't share a tab, comma, semicolon or | between label and text."
        raise _Unclear(1, cause) from None


def _rows(text: str, separator: str) -> list[_Row]:
    csv.field_size_limit(MAX_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=separator, strict=True)
    rows, line = [], 1
    try:
        for cells in reader:
            rows.append(_Row(line, cells))
            line = reader.line_num + 1
    except csv.Error:
        if separator != "\t":
            cause = 'a quoted cell is not closed properly. Write a quote within it as "".'
            raise _Unclear(line, cause) from None
        # No spreadsheet wrote this, and in plain tab-separated text a quote is only a quote.
        rows = [_Row(n, row.split("\t")) for n, row in enumerate(text.split("\n"), 1)]
    if rows := [row for row in rows if "".join(row.cells).strip()]:
        return rows
    raise _Unclear(1, "every cell is empty.")


def _filled(rows: list[_Row]) -> dict[int, list[str]]:
    """The columns that most rows fill, in lower case, for the first thousand rows."""
    rows = rows[:1000]
    width = sorted(len(row.cells) for row in rows)[len(rows) // 2]
    columns = {column: [row.label(column) for row in rows] for column in range(width)}
    return {n: cells for n, cells in columns.items() if 2 * cells.count("") < len(cells)}


def _label_column(rows: list[_Row]) -> int:
    """The column of a few short values that repeat."""
    table = [row for row in rows if sum(map(bool, row.cells)) > 1] or rows
    columns = _filled(table[:: len(table) // 1000 + 1])  # spread out: it may be sorted by label
    if len(columns) < 2:
        raise _Unclear(table[0].line, "expected a column of labels and a column of texts.")
    longest = max(columns, key=lambda n: sum(map(len, columns[n])))
    named = [n for n, cells in columns.items() if cells[0] in _LABEL_HEADINGS]
    likely = named or [n for n, cells in columns.items() if _repeats(cells)]
    if not likely and len(table) <= 6:  # too few rows for anything to repeat
        likely = [n for n in columns if n != longest][-1:]
    if not likely:
        raise _Unclear(table[0].line, "no column holds labels: a few short values that repeat.")
    likely = [n for n in likely if n != longest] or likely
    likely = [n for n in likely if len(set(columns[n][1:])) > 1] or likely
    if not all(_same_groups(columns[likely[0]], columns[n]) for n in likely):
        raise _Unclear(
            table[0].line,
            f"columns {' and '.join(str(n + 1) for n in likely)} could each be the labels. "
            "Head the right one `label`.",
        )
    return min(likely, key=lambda n: columns[n][-1].isdigit())  # names before their numbers


def _repeats(cells: list[str]) -> bool:
    short = Counter(cell for cell in cells if 0 < len(cell) <= 40 and cell.count(" ") < 3)
    repeated = [count for count in short.values() if count > 1]
    return 2 * sum(repeated) >= len(cells) >= len(repeated) ** 2


def _same_groups(one: list[str], other: list[str]) -> bool:
    return len(set(one)) == len(set(other)) == len(set(zip(one, other, strict=True)))


def _split_header(rows: list[_Row], label: int) -> tuple[_Row | None, list[_Row]]:
    """The header, if any, and the rows of data. Titles and header have labels of their own."""
    labels = Counter(row.label(label) for row in rows)
    del labels[""]
    header, start, labels_below = None, 0, len(labels)
    for index, row in enumerate(rows):
        words = [len(cell.split()) for cell in row.cells if cell.strip()]
        known = row.label(label) in _LABEL_HEADINGS
        if labels[row.label(label)] > 1 and not known:
            break
        labels_below -= bool(row.label(label))
        if known:
            header, start = row, index + 1
            break
        if len(words) > 1 and max(words) <= 4 and labels_below > 1:
            header = max(row, header or row, key=lambda row: sum(map(bool, row.cells)))
            start = index + 1
        elif index == start and not header and len(words) == 1:
            start += 1
    data = [row for row in rows[start:] if not header or row.cells != header.cells]
    if not data:
        raise _Unclear(rows[-1].line, "there are no rows below the header.")
    return header, data


def _text_columns(header: _Row | None, rows: list[_Row], label: int) -> slice:
    """The column of texts, and the unnamed ones after it, into which unquoted text spills."""
    columns = {n: cells for n, cells in _filled(rows).items() if n != label}
    worded = [n for n, cells in columns.items() if not "".join(cells).isdigit()]
    if header:
        named = [n for n in worded if header.cell(n)] or worded
        likely = [n for n in named if header.label(n) in _TEXT_HEADINGS] or named
    else:
        likely = [n for n in worded if any(" " in cell for cell in columns[n])] or worded
    if not likely:
        raise _Unclear(rows[0].line, "no column holds texts.")
    if len(likely) > 1 and not header:
        raise _Unclear(
            rows[0].line,
            f"columns {' and '.join(str(n + 1) for n in likely)} could each be the texts. "
            "Add a header that names a `label` and a `text` column.",
        )
    text = max(likely, key=lambda n: sum(map(len, columns[n])))
    others = [n for n in range(len(header.cells)) if header.cell(n)] if header else list(columns)
    return slice(text, min((n for n in [label, *others] if n > text), default=None))


def _check_labels(rows: list[_Row], label: int, text: int, separator: str) -> None:
    """Stop at a row that is no row of data, or that has swallowed others."""
    labels = Counter(row.label(label) for row in rows)
    settled = 2 < len(labels) <= len(rows) / 3  # so that a lone label is a slip, not a class
    for row in rows:
        name = row.label(label)
        if not name:
            raise _Unclear(row.line, "this row has no label.")
        if labels[name] == 1 and (settled or not row.cell(text)):
            cause = f"no other row has the label {name[:40]!r}. Fix or delete this row."
            raise _Unclear(row.line, cause)
        for line in row.cell(text).split("\n")[1:]:
            cells = _Row(0, line.split(separator))
            if len(cells.cells) > 1 and cells.label(label if label < text else -1) in labels:
                cause = "a quote opens here and takes in what look like further rows. Remove it."
                raise _Unclear(row.line, cause)


def _rejoin(cells: list[str], separator: str) -> str:
    while cells and not cells[-1].strip():
        cells.pop()
    return separator.join(cells).strip()
