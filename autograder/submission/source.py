"""What a file of code holds. Only patterns look at it: the grader never parses student code."""

import codecs
import re
from collections.abc import Collection
from itertools import chain, pairwise
from os.path import basename
from typing import NamedTuple

from .notebook import Cell, cell_code, exported_code, read_cells
from .tree import Unreadable

# Starting at a line end, not at `^`, lets the search skip ahead.
_DEFINITION = re.compile(rb"\n[ \t]*(?:(?:async[ \t]+)?def|class)[ \t]+(\w+)")
_UNFINISHED = re.compile(rb"raise[ \t]+NotImplementedError")
_RETURN = re.compile(rb"\n[ \t]+return\b")
_STATEMENT = re.compile(rb"\n[ \t]*[^\s#]")
_IMPORT = re.compile(rb"\n[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b(\s*\([\w\s,]*|[\w \t,.]*)")
_LITERAL = re.compile(rb"""["'](?:\./)?([^"'\n]{1,255})(?=["'])""")


class Empty(Unreadable):
    """A file of code has nothing in it."""


class Code(NamedTuple):
    """The Python in a file."""

    source: bytes
    is_notebook: bool = False
    text_cells: tuple[Cell, ...] = ()  # a notebook's Markdown and raw cells
    note: str = ""  # how the source differs from the file; it follows the file's name


def is_code(name: str) -> bool:
    return name.lower().endswith((".py", ".py.txt", ".ipynb"))


def read_code(name: str, content: bytes) -> Code:
    """Return the code of a Python file or a notebook, as bytes that Python can decode."""
    content = _without_utf16(content).rstrip(b"\0")  # an interrupted save can leave such padding
    if content.removeprefix(codecs.BOM_UTF8).strip() == b"":
        if name == "__init__.py":
            return Code(b"")
        raise Empty("empty")
    if name.lower().endswith(".ipynb") or (content.startswith(b"{") and b'"nbformat"' in content):
        cells = read_cells(content)
        source = _utf8("\n".join(cell_code(cell.text) for cell in cells if cell.kind == "code"))
        others = tuple(cell for cell in cells if cell.kind != "code")
        if not source.strip() and not any(top_level_names(_utf8(cell.text)) for cell in others):
            raise Unreadable("a notebook with no code")
        return Code(source, True, others)
    if content.startswith((b"{\\rtf", b"%PDF", b"PK\3\4")):
        raise Unreadable("a document or archive under another name; save the code as plain text")
    if b"\0" in content and not _DEFINITION.search(_lines(content)):  # in code, they spoil a line
        raise Unreadable("has NUL bytes, as binary or UTF-16 files do; save it as UTF-8 text")
    if (source := exported_code(content)) == content:
        return Code(source)
    note = "has notebook commands. The Python in them was kept, and the rest of them was skipped."
    if source.count(b"\n") != content.count(b"\n"):
        note += " Line numbers count each line of a cell such as %%time."
    return Code(source, note=note)


def helper_source(content: bytes) -> bytes:
    """Return a module that goes with the homework, as Python can import it."""
    return exported_code(_without_utf16(content))


def definitions(source: bytes, names: Collection[str]) -> dict[str, bool]:
    """Return those of `names` that are defined, each with whether it is more than a stub."""
    text, wanted = _lines(source), {name.encode() for name in names}
    if b"NotImplementedError" not in text:  # finished work, which is most of what is read
        return {name.decode(): True for name in _DEFINITION.findall(text) if name in wanted}
    starts = (found for found in _DEFINITION.finditer(text) if found[1] in wanted)
    written: dict[str, bool] = {}
    for this, following in pairwise(chain(starts, [None])):
        assert this is not None
        body = this.end(), following.start() if following else len(text)
        stub = _UNFINISHED.search(text, *body) and not _RETURN.search(text, *body)
        name = this[1].decode()
        written[name] = written.get(name, False) or not stub
    return written


def has_statements(source: bytes) -> bool:
    return _STATEMENT.search(_lines(source)) is not None


def top_level_names(source: bytes) -> list[str]:
    names = re.findall(rb"\n(?:def|class)[ \t]+([A-Za-z]\w*)", _lines(source))
    return sorted({name.decode() for name in names})


def imported_files(source: bytes) -> set[str]:
    """Return the paths that its imports could be, such as `a.py` and `a/b.py` for `import a.b`."""
    files = set()
    for found in _IMPORT.finditer(_lines(source)):
        package = (found[1] or b"").decode().split(".")
        for clause in found[2].decode().replace("(", " ").split(","):
            parts = [*filter(None, package + "".join(clause.split()[:1]).split("."))][:8]
            for end in range(1, len(parts) + 1):
                stem = "/".join(parts[:end])
                files |= {f"{stem}.py", f"{stem}/__init__.py"}
    return files


def imports(source: bytes, filename: str) -> bool:
    """Return whether one of its imports could be of a file with this name, in any folder."""
    return filename in map(basename, imported_files(source))


def string_literals(source: bytes) -> set[str]:
    """Return everything between two quotes that is short enough to be a file's name."""
    return {found[1].decode(errors="replace") for found in _LITERAL.finditer(source)}


def _without_utf16(content: bytes) -> bytes:
    """Notepad and PowerShell can save UTF-16, which Python won't read."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _utf8(content.decode("utf-16", "replace"))
    return content


def _lines(source: bytes) -> bytes:
    """Return the source with a line end before every line, as the patterns expect."""
    return b"\n" + source.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")


def _utf8(text: str) -> bytes:
    """Encode `text`, whose declared encoding, if it has one, no longer holds."""
    lines = text.split("\n", 2)
    lines[:2] = ["#" if re.match(r"[ \t\f]*#.*coding[:=]", line) else line for line in lines[:2]]
    return "\n".join(lines).encode(errors="replace")
