"""Gets the Python out of a Jupyter notebook, or out of a file that was exported from one."""

import json
import re
import textwrap
from codecs import BOM_UTF8
from collections.abc import Iterator
from typing import NamedTuple

from .tree import Unreadable

MAX_CONTAINERS = 1_000_000  # each costs `json` about thirty times its size in the file
TOO_MUCH_OUTPUT = "a notebook with too much output; clear its outputs"

_IMAGE = re.compile(rb'"image/\w+":\s*"[^"\\]*(?:\\n)?"')
_PYTHON_CELL = re.compile(r"%%(?:time|timeit|capture|prun|python3?|(?:write)?file\b.*\.py)\b")
_ASSIGNED = r"(?:\w[\w., ]*=[ \t]*)"
_TIMED = re.compile(rf"^([ \t]*{_ASSIGNED}?)%(?:time|prun)[ \t]+(?=[^\s#-])")
_MAGIC = re.compile(rf"([ \t]*)(?:{_ASSIGNED}?(?:%+[A-Za-z]|!(?!=))|\?|[\w.]+\?+\s*$)")
_TOKEN = re.compile(r"""\\.|\"{3}|'{3}|["'#()\[\]{}]""")

# Jupyter exports a magic as a call with strings for arguments. Colab comments it out.
_STRING = r"""(?:'[^'\\]*(?:\\.[^'\\]*)*'|"[^"\\]*(?:\\.[^"\\]*)*")"""
_EXPORTED = re.compile(
    rf"([ \t]*)({_ASSIGNED}?)get_ipython\(\)\.(\w+)\(((?:\s*u?{_STRING},?)*)\s*\)[ \t]*(?:#.*)?"
)
_COLAB = "# Commented out IPython magic to ensure Python compatibility."
_COLAB_CODE = re.compile(r"(?m)^# (?:%%(?:time|capture)\b.*(?:\n#(?: .*)?$)*|[ \t]*%time .*)")
# `x = !y` is no sign of a notebook: it is more often a slip from another language.
_SIGN_OF_MAGIC = re.compile(
    rb"\n[ \t]*(?:%+[A-Za-z]|! *[\w./])|get_ipython\(\)|= *%time |# Commented out IPython"
)


class Cell(NamedTuple):
    number: int
    kind: str  # code, markdown or raw
    text: str


def read_cells(content: bytes) -> list[Cell]:
    content = _IMAGE.sub(b'"":0', content)  # nearly all of a large notebook
    if content.count(b"[") + content.count(b"{") > MAX_CONTAINERS:
        raise Unreadable(TOO_MUCH_OUTPUT)
    try:
        return [
            Cell(number, str(cell["cell_type"]), "".join(cell.get("source", "")))
            for number, cell in enumerate(json.loads(content)["cells"], 1)
        ]
    except (ValueError, LookupError, TypeError, RecursionError):
        raise Unreadable("a damaged notebook; open it in Jupyter and save it again") from None


def cell_code(cell: str) -> str:
    """Return a code cell as plain Python."""
    cell = cell.replace("\r\n", "\n").strip("\n")
    if cell.startswith((" ", "\t")):  # IPython forgives an indented cell
        cell = textwrap.dedent(cell)
    if cell.startswith("%%") and not _PYTHON_CELL.match(cell):
        return ""
    return "\n".join(_without_magics(cell)) + "\n"


def exported_code(content: bytes) -> bytes:
    """Return a .py file as plain Python. One without magics is returned as it is."""
    if not _SIGN_OF_MAGIC.search(b"\n" + content.removeprefix(BOM_UTF8)):
        return content
    original = text = content.decode("utf-8-sig", "surrogateescape").replace("\r\n", "\n")
    if _COLAB in text:
        text = _COLAB_CODE.sub(lambda found: re.sub(r"(?m)^# ?", "", found[0]), text)
    try:
        text = "\n".join(_without_magics(text))
        return content if text == original else text.encode(errors="surrogateescape")
    except UnicodeError:
        return content


def _without_magics(text: str) -> Iterator[str]:
    """Yield each statement, with the Python in a magic kept and any other magic made harmless."""
    lines = iter(text.split("\n"))
    for line in lines:
        line = _TIMED.sub(r"\1", line)
        if magic := _MAGIC.match(line):
            yield f"{magic[1]}pass  # {line.strip()}"
            while line.endswith("\\"):
                line = next(lines, "")
                yield f"# {line}"
            continue
        # Within a string or a bracket, a leading `%` or `!=` is Python.
        statement = "\n".join(_whole_statement(line, lines))
        if call := _EXPORTED.fullmatch(statement):
            code = _from_call(*call.groups())
            statement = code + "\n" * (statement.count("\n") - code.count("\n"))
        yield statement


def _from_call(indent: str, assigned: str, method: str, arguments: str) -> str:
    """Return the Python for a call such as `get_ipython().run_line_magic('time', 'x = 1')`."""
    strings = [
        literal[1:-1].encode("latin-1", "backslashreplace").decode("unicode_escape", "replace")
        for literal in re.findall(_STRING, arguments)
    ]
    if method == "run_cell_magic":
        cell = cell_code(f"%%{' '.join(strings[:2])}\n{''.join(strings[2:])}")
        return textwrap.indent(cell.partition("\n")[2].rstrip() or "pass", indent)
    command = ("%" if method.endswith("magic") else "!") + " ".join(strings).replace("\n", " ")
    return "\n".join(_without_magics(indent + assigned + command))


def _whole_statement(line: str, following: Iterator[str]) -> Iterator[str]:
    """Yield `line`, and more lines while a string, a bracket or a backslash is open."""
    quote, depth = "", 0
    while True:
        yield line
        continued = line.endswith("\\")
        for token in _TOKEN.findall(line):
            if quote:
                quote = "" if token.startswith(quote) else quote
            elif token == "#":
                continued = False
                break
            elif token[0] in "\"'":
                quote = token
            else:
                depth = max(0, depth + (token in "([{") - (token in ")]}"))
        quote = quote if len(quote) == 3 or continued else ""
        if not (quote or depth or continued) or (more := next(following, None)) is None:
            return
        line = more
