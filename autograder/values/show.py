"""Writes values out: as Python to paste, as text to read, and as plain JSON."""

import math
from collections.abc import Callable
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np

from ..text import printable, shortened
from .kinds import BAD_PARTS, KINDS, Packed
from .wire import MAX_DEPTH, Opaque

_MOST_ITEMS = 25
_MOST_ROWS, _MOST_COLUMNS = 12, 8
_IMPORTS = {
    "np.": "import numpy as np",
    "pd.": "import pandas as pd",
    "scipy.sparse.": "import scipy.sparse",
    "datetime.date": "import datetime",
}


def as_code(value: Any) -> str:
    """Return Python that makes the whole value."""
    if isinstance(value, np.ndarray):
        usual = value.size and value.dtype.name in ("bool", "int64", "float64", "complex128")
        if not value.size:
            return f"np.zeros({value.shape}, {value.dtype.name!r})"
        return f"np.array({as_code(value.tolist())}{'' if usual else f', {value.dtype.name!r}'})"
    if isinstance(value, float) and not math.isfinite(value):
        return f"float('{value}')"
    if isinstance(value, list | tuple | set | dict):
        return _container(value, as_code, len(value))
    return _packed(value, as_code) if isinstance(value, Packed | Opaque) else repr(value)


def imports_for(code: str) -> list[str]:
    """Return the import lines that code from `as_code` needs."""
    return [line for prefix, line in _IMPORTS.items() if prefix in code]


def as_text(value: Any, digits: int = 4, depth: int = 4) -> str:
    """Return a short form of the value, to read."""
    if isinstance(value, np.ndarray | np.generic):
        corner: Any = (..., *[slice(_MOST_ITEMS + 1)] * value.ndim)
        value = np.asarray(value)[corner].tolist()
    if isinstance(value, float | complex):
        text = f"{value:.{digits}g}"
        return f"{text}.0" if text.lstrip("-").isdigit() else text
    if not isinstance(value, list | tuple | set | dict | Packed | Opaque):
        return shortened(repr(value), 300)
    if depth == 0:
        return "..."

    def inner(item: Any) -> str:
        return as_text(item, digits, depth - 1)

    if isinstance(value, Packed | Opaque):
        return shortened(_packed(value, inner), 600)
    return shortened(_container(value, inner, _MOST_ITEMS), 600)


def as_grid(value: Any, digits: int) -> str | None:
    """Return a DataFrame or a Series as rows and columns, or None if it is neither or is empty."""
    if not (isinstance(value, Packed) and value.kind in ("DataFrame", "Series")):
        return None

    def column(top: str, cells: Any) -> list[str]:
        texts = [top, *(_cell_text(cell, digits) for cell in cells[:_MOST_ROWS])]
        return [text.rjust(max(map(len, texts))) for text in texts]

    with suppress(*BAD_PARTS):
        if value.kind == "Series":
            rows, cells = value.parts[:2]
            names, columns, size = [""], [column("", cells)], f"{len(rows)}"
        else:
            names, rows, cells = value.parts[:3]
            shown = islice(zip(names, cells, strict=True), _MOST_COLUMNS)
            columns = [column(_cell_text(name, digits), own) for name, own in shown]
            size = f"{len(rows)} × {len(names)}"
        lines = ["  ".join(line) for line in zip(column("", rows), *columns, strict=True)]
        is_cut = len(rows) > _MOST_ROWS or len(names) > _MOST_COLUMNS
        title = f"A {value.kind} of size {size}{', which starts' * is_cut}:"
        return "\n".join(filter(str.strip, [title, *lines])) if len(rows) and columns else None
    return None


def _cell_text(cell: Any, digits: int) -> str:
    is_date = isinstance(cell, Packed) and cell.kind == "date"
    text = str(cell.parts[0]).removesuffix("T00:00:00") if is_date else as_text(cell, digits)
    return shortened(printable(text), 60)


def _container(value: Any, write: Callable[[Any], str], most: int) -> str:
    if isinstance(value, dict):
        parts = [f"{write(key)}: {write(item)}" for key, item in islice(value.items(), most)]
    elif isinstance(value, set):
        parts = sorted(map(write, value))[:most]
    else:
        parts = [write(item) for item in value[:most]]
    text = ", ".join(parts + ["..."] * (len(value) > most))
    if isinstance(value, tuple):
        return f"({text}{',' * (len(value) == 1)})"
    if isinstance(value, list):
        return f"[{text}]"
    return f"{{{text}}}" if value or isinstance(value, dict) else "set()"


def _packed(value: Packed | Opaque, write: Callable[[Any], str]) -> str:
    if isinstance(value, Opaque):
        return f"<{printable(value.description)}>"
    with suppress(*BAD_PARTS):
        return KINDS[value.kind].code(write, *value.parts)
    return f"<{value.kind}>"


def as_json(value: Any, depth: int = MAX_DEPTH) -> Any:
    """Return the value in a form that strict JSON can hold."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, str):
        return printable(value)
    if isinstance(value, list | tuple) and depth:
        return [as_json(item, depth - 1) for item in value]
    if isinstance(value, dict) and depth:
        return {str(as_json(key, 0)): as_json(item, depth - 1) for key, item in value.items()}
    return value if isinstance(value, int | None) else as_text(value)


def arguments_as_code(args: Any, kwargs: Any) -> str:
    named = (f"{name}={as_code(value)}" for name, value in (kwargs or {}).items())
    return ", ".join([*map(as_code, args), *named])
