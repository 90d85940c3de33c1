"""Looks through the handout for the solution and for hidden values."""

import io
import re
import zipfile
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..assignment.folder import Assignment
from ..assignment.store import Store, is_hidden
from .zips import Files

_DECIMAL = re.compile(rb"\d\.\d{8}")
_NOT_CODE = re.compile(rb'(?s:""".*?""")|#.*|[ \t\r]+')
_HEADING = re.compile(rb"def|class|import|from|.*->")
_SHORTEST_SECRET = 30  # bytes of text or of code: anything shorter turns up by chance


def leaks(assignment: Assignment, store: Store, files: Files) -> Iterator[str]:
    """Yield a sentence for each leak in the handout's files."""
    own = [(assignment.reference / name).read_bytes() for name in assignment.files]
    given = [*(files[name] for name in assignment.files), *assignment.provided.values()]
    solution = set().union(*map(_code_lines, own)) - set().union(*map(_code_lines, given))
    hidden: set[bytes] = set()
    public: set[bytes] = set()
    for function, groups in store.groups.items():
        for group in groups:
            for case in store.cases(function, group):
                values = [[step.args for step in case.steps], case.expected]
                (hidden if is_hidden(group) else public).update(_traces(values))
    hidden -= public
    texts = [trace for trace in hidden if len(trace) >= _SHORTEST_SECRET]
    texts += [str(store.header.seed).encode()] * (abs(store.header.seed) > 10**9)
    texts += [store.header.checksum.encode()]
    for name, content in _unpacked(files):
        if name in assignment.provided or name.startswith("checks.pyz/autograder/"):
            continue  # hidden cases may well be drawn from provided data
        if lines := solution & _code_lines(content):
            yield f"{name} has a line of the solution: {min(lines).decode(errors='replace')}"
        numbers = hidden & set(_DECIMAL.findall(content))
        if numbers or any(text in content for text in texts):
            yield f"{name} has a value from the hidden data"


def _code_lines(source: bytes) -> set[bytes]:
    """Return the longer lines that do work, without their comments and spaces."""
    lines = _NOT_CODE.sub(b"", source[: 2**20]).split(b"\n")
    return {line for line in lines if len(line) > 20 and not _HEADING.match(line)}


def _traces(value: Any) -> Iterator[bytes]:
    """Yield how a value would look in a file. Round numbers could be anyone's, so don't count."""
    if isinstance(value, str):
        yield value.encode()[:200]
    elif isinstance(value, float | np.ndarray) and np.asarray(value).dtype.kind == "f":
        for number in np.ravel(value)[:20].tolist():
            if 1e-3 < abs(number) < 1e6 and abs(number * 5040 - round(number * 5040)) > 1e-6:
                yield from _DECIMAL.findall(f"{number!r} {number:.8f}".encode())
    elif isinstance(value, list | tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _traces(item)


def _unpacked(files: Files) -> Iterator[tuple[str, bytes]]:
    for name, content in files.items():
        if content.startswith(b"PK\x03\x04"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                yield from (
                    (f"{name}/{member}", archive.read(member)) for member in archive.namelist()
                )
        else:
            yield name, content
