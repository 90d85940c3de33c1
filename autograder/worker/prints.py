"""Catches what a student's code prints."""

import io
import sys
from typing import Any

from .protocol import CUT_SHORT


class Prints(io.RawIOBase):
    """Keeps the start of what a call prints, and drops the rest at almost no cost."""

    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.kept = b""
        self.stream = self._open()

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(io.BufferedWriter(self, 2**16), "utf-8", "replace", "\n")

    def begin(self) -> None:
        self._flush()
        self.kept = b""
        sys.stdout = sys.stderr = self.stream

    def end(self) -> str:
        self._flush()
        if not self.kept:
            return ""
        cut = CUT_SHORT * (len(self.kept) > self.limit)
        return self.kept[: self.limit].decode(errors="replace") + cut

    def _flush(self) -> None:
        try:
            self.stream.flush()
        except ValueError:  # the student detached it
            self.stream = self._open()

    def write(self, data: Any) -> int:
        if len(self.kept) <= self.limit:
            self.kept += data[: self.limit + 1]
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stays open, whatever the student closes."""
