"""Gives a program the lines that a case types in, however it reads its standard input."""

import builtins
import io
import os
import pathlib
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# All that hold `open`. On Python 3.10, pathlib keeps a copy.
_OPENERS: list[Any] = [builtins, io, getattr(pathlib, "_normal_accessor", io)]


@contextmanager
def typed_in(lines: Sequence[object]) -> Iterator[None]:
    """Make the lines the standard input for a while."""
    real_open, before, descriptor = builtins.open, (sys.stdin, sys.__stdin__), os.dup(0)

    def patched_open(file: Any, *args: Any, **kwargs: Any) -> Any:
        # The program gets a copy. It may close that at any time, even during a later case.
        is_stdin = file == 0 if isinstance(file, int) else str(file) == "/dev/stdin"
        if is_stdin and kwargs.get("closefd", True):
            file = os.dup(0)
        return real_open(file, *args, **kwargs)

    try:
        with tempfile.TemporaryFile() as keys:
            keys.write("".join(f"{line}\n" for line in lines).encode())
            keys.seek(0)
            os.dup2(keys.fileno(), 0)
            sys.stdin = sys.__stdin__ = real_open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]
            for owner in _OPENERS:
                owner.open = patched_open
            yield
    finally:
        if fileinput := sys.modules.get("fileinput"):  # it would go on where this run stopped
            fileinput.close()
        for owner in _OPENERS:
            owner.open = real_open
        sys.stdin, sys.__stdin__ = before  # type: ignore[misc]
        os.dup2(descriptor, 0)
        os.close(descriptor)
