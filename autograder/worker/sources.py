"""The text of a student's files, and the places in it that a stack points to."""

import linecache
import re
import sys
from collections.abc import Iterable
from types import FrameType

from .protocol import Frame


class Sources:
    def __init__(self) -> None:
        self.lines: dict[str, list[str]] = {}

    def add(self, filename: str, text: str) -> None:
        lines = self.lines[filename] = text.split("\n")
        linecache.cache[filename] = (len(text), None, [f"{line}\n" for line in lines], filename)

    def line(self, filename: str, number: int) -> str:
        return "".join(self.lines[filename][number - 1 : number]).strip()

    def own_frames(self, stack: Iterable[tuple[FrameType, int]]) -> tuple[Frame, ...]:
        """Return the student's part of a stack, with each line once, however it recurs or nests."""
        frames = [
            Frame(code.co_filename, line, code.co_name, self.line(code.co_filename, line))
            for frame, line in stack
            if (code := frame.f_code).co_filename in self.lines and line
        ]
        lines: dict[tuple[str, int], Frame] = {}
        for own in frames:
            lines.setdefault((own.file, own.line), own)
        return tuple(lines.values())[-8:]

    def stuck_at(self, stack: tuple[Frame, ...]) -> tuple[Frame, ...]:
        """Return the loop that is running. Unlike the very line, it is the same on every run."""
        for keyword in ("while", "for"):
            for own in stack:
                if line := _outermost(keyword, self.lines[own.file], own.line):
                    return (own._replace(line=line, code=self.line(own.file, line)),)
        return stack[:1]


def _outermost(keyword: str, lines: list[str], line: int) -> int | None:
    found, indent = None, sys.maxsize
    for number in range(min(line, len(lines)), 0, -1):
        header = re.match(r"(\s*)(\w+)", lines[number - 1])
        if header and len(header[1]) < indent:
            indent = len(header[1])
            found = number if header[2] == keyword else found
    return found
