"""The types of value that are not JSON or arrays. Each is one entry in `KINDS`.

Such a value travels as a `Packed`: the name of its kind and its parts, which are plain data. So
the grader can compare and show a DataFrame without importing pandas or trusting the sender.
"""

import datetime
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

_MAX_SPARSE_SIDE = 20_000_000


@dataclass(frozen=True)
class Packed:
    kind: str
    parts: tuple[Any, ...]


class Pair(NamedTuple):
    """One part of a student's value, beside the same part of the expected value."""

    got: Any
    expected: Any
    name: str
    label: Callable[[int], str] | None = None  # names the item at a position in this part


class Kind(NamedTuple):
    matches: Callable[[Any], bool]
    pack: Callable[[Any], tuple[Any, ...]]
    build: Callable[..., Any]  # makes the real value from its parts
    code: Callable[..., str]  # writes Python for it, given a writer for data and the parts
    pairs: Callable[[Any, Any], Iterator[Pair]]  # lines up two values' parts for comparing
    numbers: Callable[..., Any] = lambda size, *parts: None  # stands in where an array is expected


def _instance_of(module: str, *names: str) -> Callable[[Any], bool]:
    """Return a test that imports nothing: no value has a type whose module isn't loaded."""
    return lambda value: any(
        isinstance(value, getattr(sys.modules.get(module), name, ())) for name in names
    )


def _cells(column: Any) -> Any:
    """Return a pandas column or index as an array or a list, with NaN for what is missing."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biufc":
        return column.to_numpy()
    isna = sys.modules["pandas"].isna
    return [math.nan if isna(cell) is True else _cell(cell) for cell in column.tolist()]


def _cell(cell: Any) -> Any:
    is_pandas = type(cell).__module__.startswith("pandas")
    return str(cell) if is_pandas and not isinstance(cell, datetime.date) else cell


def _labels(index: Any) -> list[Any]:
    cells = _cells(index)
    return list(cells.tolist() if isinstance(cells, np.ndarray) else cells)


def _dtype(column: Any) -> Any:
    """Return the name of a column's type, or else its categories and whether they are ordered."""
    dtype = column.dtype
    return (_labels(dtype.categories), bool(dtype.ordered)) if dtype == "category" else str(dtype)


def _pack_series(series: Any) -> tuple[Any, ...]:
    index = series.index
    return _labels(index), _cells(series), _dtype(series), series.name, list(index.names)


def _pack_frame(frame: Any) -> tuple[Any, ...]:
    columns = [column for _, column in frame.items()]
    types, names = [*map(_dtype, columns)], list(frame.index.names)
    return _labels(frame.columns), _labels(frame.index), [*map(_cells, columns)], types, names


def _build_series(rows: Any, cells: Any, dtype: Any, name: Any, names: Any) -> Any:
    import pandas as pd

    index = pd.Index(rows)
    series = pd.Series(cells, index.set_names(names) if rows else index, name=name)
    dtype = dtype if isinstance(dtype, str) else pd.CategoricalDtype(*dtype)
    return series.astype(dtype, errors="ignore")


def _build_frame(columns: Any, rows: Any, cells: Any, types: Any, names: Any) -> Any:
    import pandas as pd

    parts = zip(cells, types, strict=True)
    series = [_build_series(rows, own, dtype, None, names) for own, dtype in parts]
    frame = pd.concat(series, axis=1) if series else pd.DataFrame(index=rows)
    return frame.set_axis(pd.Index(columns), axis=1)


def _index_code(code: Callable[[Any], str], rows: list[Any], names: list[Any]) -> str:
    if names == [None]:
        return "" if rows == list(range(len(rows))) else f", index={code(rows)}"
    if len(names) == 1:
        return f", index=pd.Index({code(rows)}, name={code(names[0])})"
    return f", index=pd.MultiIndex.from_tuples({code(rows)}, names={code(names)})"


def _column_code(code: Callable[[Any], str], cells: Any, dtype: Any) -> str:
    if not isinstance(dtype, str):
        return f"pd.Categorical({code(cells)}, {code(dtype[0])}, ordered={code(dtype[1])})"
    if isinstance(cells, np.ndarray):
        return code(cells.tolist())
    return code(cells) if dtype in ("object", "str") else f"pd.array({code(cells)}, {code(dtype)})"


def _series_code(
    code: Callable[[Any], str], rows: Any, cells: Any, dtype: Any, name: Any, names: Any
) -> str:
    named = "" if name is None else f", name={code(name)}"
    return f"pd.Series({_column_code(code, cells, dtype)}{_index_code(code, rows, names)}{named})"


def _frame_code(
    code: Callable[[Any], str], columns: Any, rows: Any, cells: Any, types: Any, names: Any
) -> str:
    parts = zip(columns, cells, types, strict=True)
    data = ", ".join(f"{code(name)}: {_column_code(code, *rest)}" for name, *rest in parts)
    return f"pd.DataFrame({{{data}}}{_index_code(code, rows, names)})"


def _series_pairs(got: Any, expected: Any) -> Iterator[Pair]:
    rows, cells, *_ = expected.parts
    yield Pair(_parts(got, expected)[0], rows, "the row labels")
    yield Pair(got.parts[1], cells, "the values", lambda at: f"row {rows[at]!r}")


def _frame_pairs(got: Any, expected: Any) -> Iterator[Pair]:
    columns, rows, cells, *_ = expected.parts
    yield Pair(_parts(got, expected)[0], columns, "the column labels")
    yield Pair(got.parts[1], rows, "the row labels")
    for name, theirs, ours in zip(columns, got.parts[2], cells, strict=True):
        yield Pair(theirs, ours, f"column {name!r}", lambda at: f"row {rows[at]!r}")


def _parts(got: Any, expected: Packed) -> tuple[Any, ...]:
    if not (isinstance(got, Packed) and got.kind == expected.kind):
        raise TypeError
    return got.parts


def _pack_sparse(matrix: Any) -> tuple[Any, ...]:
    entries = matrix.tocoo(copy=True)
    entries.sum_duplicates()
    entries.eliminate_zeros()
    name = type(matrix).__name__
    return tuple(matrix.shape), entries.row, entries.col, entries.data, name


def _build_sparse(shape: Any, rows: Any, columns: Any, values: Any, name: str) -> Any:
    import scipy.sparse

    if max(shape) > _MAX_SPARSE_SIDE:
        raise ValueError("the sparse matrix is too large")
    kind = scipy.sparse.coo_array if name.endswith("array") else scipy.sparse.coo_matrix
    layout = name[:3] if name[:3] in ("csc", "coo") else "csr"
    return kind((values, (rows, columns)), shape).asformat(layout)


def _sparse_code(code: Callable[[Any], str], shape: Any, *parts: Any) -> str:
    rows, columns, values = (code(part.tolist()) for part in parts[:3])
    name = "csr_array" if parts[3].endswith("array") else "csr_matrix"
    return f"scipy.sparse.{name}(({values}, ({rows}, {columns})), {code(shape)})"


def _sparse_pairs(got: Any, expected: Any) -> Iterator[Pair]:
    dense = np.asarray(got if isinstance(got, np.ndarray | list | tuple) else ())
    if dense.ndim == 2 and dense.dtype.kind in "biufc":  # the dense form is as good
        got = Packed("sparse matrix", (dense.shape, *dense.nonzero(), dense[dense.nonzero()]))
    shape = expected.parts[0]
    if _parts(got, expected)[0] != shape:
        yield Pair(got.parts[0], shape, "the shape")
    places = [np.ravel_multi_index(value.parts[1:3], shape) for value in (got, expected)]
    filled = np.union1d(*places)
    sides = [np.zeros(len(filled), value.parts[3].dtype) for value in (got, expected)]
    for side, own, value in zip(sides, places, (got, expected), strict=True):
        side[np.searchsorted(filled, own)] = value.parts[3]
    yield Pair(sides[0], sides[1], "", lambda at: str(list(divmod(int(filled[at]), shape[1]))))


def _dense(size: int, shape: Any, rows: Any, columns: Any, values: Any, _: str) -> Any:
    if int(shape[0]) * int(shape[1]) > size:
        return None
    dense = np.zeros(shape[:2], values.dtype)
    dense[rows, columns] = values
    return dense


def _build_date(text: str) -> datetime.date:
    return (datetime.datetime if "T" in text else datetime.date).fromisoformat(text)


KINDS = {
    "DataFrame": Kind(
        _instance_of("pandas", "DataFrame"),
        _pack_frame,
        _build_frame,
        _frame_code,
        _frame_pairs,
        lambda size, columns, rows, cells, *_: np.array(cells).T,
    ),
    "Series": Kind(
        _instance_of("pandas", "Series"),
        _pack_series,
        _build_series,
        _series_code,
        _series_pairs,
        lambda size, rows, cells, *_: cells,
    ),
    "sparse matrix": Kind(
        _instance_of("scipy.sparse", "spmatrix", "sparray"),
        _pack_sparse,
        _build_sparse,
        _sparse_code,
        _sparse_pairs,
        _dense,
    ),
    "date": Kind(
        lambda value: isinstance(value, datetime.date),
        lambda date: (date.isoformat(),),
        _build_date,
        lambda code, text: repr(_build_date(text)),
        lambda got, expected: iter([Pair(_parts(got, expected)[0], expected.parts[0], "")]),
    ),
}

# What the functions above may raise when a student's worker has made up the parts.
BAD_PARTS = (TypeError, ValueError, LookupError, AttributeError, ArithmeticError, RecursionError)


def pack(value: Any) -> Any:
    """Return the form in which the value travels, or None if it is of no known kind."""
    if isinstance(value, Packed):
        return value
    for name, kind in KINDS.items():
        if kind.matches(value):
            return Packed(name, kind.pack(value))
    if _instance_of("pandas", "Index")(value):
        return _labels(value)
    return None


def build(value: Packed) -> Any:
    """Return the real value that was packed."""
    return KINDS[value.kind].build(*value.parts)
