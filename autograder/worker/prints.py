"""Catches what a student's code prints."""

import io
from typing import Any

from .protocol import CUT_SHORT


class _Buffer(io.BufferedWriter):
    def close(self) -> None:
        """Stay open, even when a wrapper that the student has put around it is thrown away."""
        self.flush()


class Prints(io.RawIOBase):
    """Keeps the start of what is written to `stream`, and drops the rest at almost no cost."""

    def __init__(self) -> None:
        self.limit = 0
        self.kept = b""
        self.stream = self._open()

    def _open(self) -> io.TextIOWrapper:
        return io.TextIOWrapper(_Buffer(self, 2**14), "utf-8", "replace", "\n")

    def take(self) -> str:
        """Return what has been printed since the last time."""
        try:
            self.stream.flush()
        except ValueError:  # the student detached it
            self.stream = self._open()
        if not self.kept:
            return ""
        kept, self.kept = self.kept, b""
        return kept[: self.limit].decode(errors="replace") + CUT_SHORT * (len(kept) > self.limit)

    def write(self, data: Any) -> int:
        if len(self.kept) <= self.limit:
            self.kept += data[: self.limit + 1]
        return len(data)

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 1

    def close(self) -> None:
        """Stay open, whatever the student closes."""
