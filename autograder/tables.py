"""Reads a table as a spreadsheet saves it. chardet finds the encoding, and CleverCSV the format."""

import io
from collections.abc import Sequence
from pathlib import Path

import chardet
import clevercsv

MAX_BYTES = 100 * 2**20

_SAMPLE = 2**19  # characters from which the format is worked out


def read_table(
    path: Path, encodings: Sequence[str] | None = None
) -> tuple[dict[int, list[str]], str]:
    """Return the rows that aren't empty, by their numbers in a spreadsheet, and the separator.

    The separator is empty if there is only one column. Raises ValueError if it isn't a table.
    """
    if path.stat().st_size > MAX_BYTES:
        raise ValueError(f"it is past the limit of {MAX_BYTES // 2**20} MB. Use a part of it.")
    content = path.read_bytes()
    found = chardet.detect(content, max_bytes=MAX_BYTES, include_encodings=encodings)
    if not found["encoding"]:
        raise ValueError("it is not a text file. Save the table as CSV UTF-8.")
    text = io.TextIOWrapper(io.BytesIO(content), found["encoding"]).read()
    sample = text[:_SAMPLE].replace("'", "")  # in prose and in names, these never quote a cell
    clevercsv.field_size_limit(MAX_BYTES)
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=[",", ";", "\t", "|"])
        reader = clevercsv.reader(io.StringIO(text), dialect or "excel", escapechar="")
        rows = {number: row for number, row in enumerate(reader, 1) if "".join(row).strip()}
    except clevercsv.Error as error:
        raise ValueError(f"{error}. Save the table as CSV UTF-8.") from None
    return rows, (dialect and dialect.delimiter) or ""
