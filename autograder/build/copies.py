"""Spots the reference's code in another file, whatever its comments and spacing."""

import re

_NOT_CODE = re.compile(rb'(?s:""".*?""")|#.*|[ \t\r]+')
_GIVEN = re.compile(rb"def|class|import|from|.*->")
_COPIED = 0.8  # of the reference's lines
_MOST_BYTES = 2**20


def code_lines(source: bytes) -> set[bytes]:
    """The lines that do work, which a template doesn't give away."""
    lines = _NOT_CODE.sub(b"", source[:_MOST_BYTES]).split(b"\n")
    return {line for line in lines if len(line) > 12 and not _GIVEN.match(line)}


def is_copy(source: bytes, reference_lines: set[bytes]) -> bool:
    return len(reference_lines & code_lines(source)) >= _COPIED * len(reference_lines) > 0
