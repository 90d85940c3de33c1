"""What a file of code holds. Only patterns look at it: the grader never parses student code."""

import codecs
import re
from collections.abc import Sequence
from itertools import chain, pairwise

from .items import Unreadable

# Starting at a line end, not at `^`, lets the search skip ahead.
_DEFINITION = re.compile(rb"\n[ \t]*(?:def|class)[ \t]+(\w+)")
_UNFINISHED = re.compile(rb"raise[ \t]+NotImplementedError")
_RETURN = re.compile(rb"\n[ \t]+return\b")
_IMPORT = re.compile(rb"\n[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w \t,.]+))")
_LITERAL = re.compile(rb"""["'](?:\./)?([^"'\n]{1,255})(?=["'])""")


def is_code(name: str) -> bool:
    return name.lower().endswith((".py", ".py.txt", ".ipynb"))


def is_notebook(name: str, content: bytes) -> bool:
    renamed = content.startswith(b"{") and b'"nbformat"' in content
    return renamed or name.lower().endswith(".ipynb")


def python_source(name: str, content: bytes) -> bytes:
    """The code of a file, as bytes that Python can decode."""
    content = without_utf16(content).rstrip(b"\0")  # an interrupted save can leave such padding
    if content.removeprefix(codecs.BOM_UTF8).strip() == b"":
        raise Unreadable("empty")
    if is_notebook(name, content):
        from .notebook import notebook_code

        content = _utf8(notebook_code(content))
        if not content.strip():
            raise Unreadable("a notebook with no code")
    if content.startswith((b"{\\rtf", b"%PDF", b"PK\3\4")):
        raise Unreadable("a document or archive under another name; save the code as plain text")
    if b"\0" in content and not _DEFINITION.search(_lines(content)):  # in code, they spoil a line
        raise Unreadable("has NUL bytes, as binary or UTF-16 files do; save it as UTF-8 text")
    return content


def without_utf16(content: bytes) -> bytes:
    """Notepad and PowerShell can save UTF-16, which Python won't read."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return _utf8(content.decode("utf-16", "replace"))
    return content


def definitions(source: bytes, names: Sequence[str]) -> dict[str, bool]:
    """Those of `names` that are defined, each with whether it is more than a stub."""
    text, wanted = _lines(source), {name.encode() for name in names}
    starts = (found for found in _DEFINITION.finditer(text) if found[1] in wanted)
    written: dict[str, bool] = {}
    for this, following in pairwise(chain(starts, [None])):
        assert this is not None
        body = this.end(), following.start() if following else len(text)
        stub = _UNFINISHED.search(text, *body) and not _RETURN.search(text, *body)
        name = this[1].decode()
        written[name] = written.get(name, False) or not stub
    return written


def top_level_names(source: bytes) -> list[str]:
    names = re.findall(rb"\n(?:def|class)[ \t]+([A-Za-z]\w*)", _lines(source))
    return sorted({name.decode() for name in names})


def imported_files(source: bytes) -> set[str]:
    """The files that its imports would be, if they lay beside it."""
    return {
        f"{words[0].decode()}.py"
        for found in _IMPORT.finditer(_lines(source))
        for clause in (found[1] or found[2]).split(b",")
        if (words := clause.split())
    }


def string_literals(source: bytes) -> set[str]:
    """Everything between two quotes that is short enough to be a file's name."""
    return {found[1].decode(errors="replace") for found in _LITERAL.finditer(source)}


def _lines(source: bytes) -> bytes:
    return b"\n" + source.removeprefix(codecs.BOM_UTF8).replace(b"\r", b"\n")


def _utf8(text: str) -> bytes:
    """Encode `text`, whose declared encoding, if it has one, no longer holds."""
    lines = text.split("\n", 2)
    lines[:2] = ["#" if re.match(r"[ \t\f]*#.*coding[:=]", line) else line for line in lines[:2]]
    return "\n".join(lines).encode(errors="replace")
