"""The Python in a Jupyter notebook."""

import json
import re
import textwrap
from collections.abc import Iterator

from .items import Unreadable

MAX_CONTAINERS = 1_000_000  # each costs `json` about thirty times its size in the file

_PYTHON_CELL = re.compile(r"%%(?:time|timeit|capture|prun|python3?|(?:write)?file\b.*\.py)\b")
_TIMED = re.compile(r"^([ \t]*)%time[ \t]+(?=\w)")
_IPYTHON = re.compile(r"([ \t]*)(?:[%!?]|\w[\w, ]*=[ \t]*[%!]|[\w.]+\?+\s*$)")
_TOKEN = re.compile(r"""\\.|\"{3}|'{3}|["'#()\[\]{}]""")


def notebook_code(content: bytes) -> str:
    """The code cells in order, with what only IPython understands made harmless."""
    if content.count(b"[") + content.count(b"{") > MAX_CONTAINERS:
        raise Unreadable("a notebook with too much output; clear its outputs")
    try:
        cells = [
            "".join(cell.get("source", ""))
            for cell in json.loads(content)["cells"]
            if cell["cell_type"] == "code"
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Unreadable("a damaged notebook; open it in Jupyter and save it again") from None
    return "\n".join("".join(_python_lines(cell)) for cell in cells)


def _python_lines(cell: str) -> Iterator[str]:
    cell = cell.replace("\r\n", "\n").strip("\n")
    if cell.startswith((" ", "\t")):  # IPython forgives an indented cell
        cell = textwrap.dedent(cell)
    if cell.startswith("%%") and not _PYTHON_CELL.match(cell):
        return
    quote, depth, continued = "", 0, False
    for line in cell.split("\n"):
        # Within a string or a bracket, a leading `%` or `!=` is Python.
        if not (quote or depth or continued):
            line = _TIMED.sub(r"\1", line)
            if magic := _IPYTHON.match(line):
                yield f"{magic[1]}pass  # {line.strip()}\n"
                continue
        quote, depth, continued = _left_open(line, quote, depth)
        yield line + "\n"


def _left_open(line: str, quote: str, depth: int) -> tuple[str, int, bool]:
    """The string, the number of brackets and the backslash that are open after `line`."""
    for token in _TOKEN.findall(line):
        if quote:
            quote = "" if token.startswith(quote) else quote
        elif token == "#":
            return "", depth, False
        elif token[0] in "\"'":
            quote = token
        else:
            depth = max(0, depth + (token in "([{") - (token in ")]}"))
    continued = line.endswith("\\")
    return (quote if len(quote) == 3 or continued else ""), depth, continued
