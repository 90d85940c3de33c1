"""Remembers what is finished, so that a second run does only what is missing or changed.

One line of JSON for each graded submission, appended once its files are in place.
"""

import fcntl
import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import UserError
from ..platforms.outputs import JOURNAL, PAGE, RESULTS, write_outputs
from ..submission.listing import CLASS_FILES
from .pool import Output
from .summary import Summary

FORMAT = 1


class _Line(NamedTuple):
    key: str  # of everything that the result depends on
    files: str  # a digest of the two that were written
    summary: Summary


class Journal:
    """The record of an output folder, which only one batch may have open."""

    def __init__(self, out: Path) -> None:
        self.reused = 0  # how many submissions an earlier run had finished
        self._out = out
        path = out / JOURNAL
        for name in CLASS_FILES:
            if (out / name).exists() and not path.exists():
                raise UserError(
                    f"{out / name} isn't from a batch of ours. Move it, or change --out."
                )
        out.mkdir(parents=True, exist_ok=True)
        self._file = open(path, "a+b", buffering=0)  # noqa: SIM115
        try:
            fcntl.lockf(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError:
            raise UserError(f"Another batch is writing to {out}.") from None
        self._lines: dict[str, _Line] = {}
        self._file.seek(0)
        line = b"\n"
        with open(self._file.fileno(), "rb", closefd=False) as lines:
            for line in lines:
                with suppress(ValueError, TypeError):  # a kill can cut the last line short
                    version, name, key, files, summary = json.loads(line)
                    if version == FORMAT:
                        self._lines[name] = _Line(key, files, _summary(summary))
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def finished(self, name: str, key: str) -> Summary | None:
        """Return the earlier result for `key`, if it has a score and its files are unchanged."""
        line = self._lines.pop(name, None)
        with suppress(OSError):
            if line and line.key == key and not line.summary.fault:
                written = ((self._out / name / file).read_bytes() for file in (RESULTS, PAGE))
                if line.files == _digest(*written):
                    self.reused += 1
                    return line.summary
        return None

    def record(self, name: str, key: str, output: Output) -> Summary:
        """Write a submission's files, and then remember them."""
        write_outputs(self._out / name, output.results, output.page)
        files = _digest(output.results.encode(), (output.page or "").encode())
        line = [FORMAT, name, key, files, output.summary._asdict()]
        self._file.write(json.dumps(line).encode() + b"\n")
        return _summary(output.summary._asdict())

    def close(self) -> None:
        self._file.close()


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def _summary(fields: dict[str, Any]) -> Summary:
    return Summary(**_compact(fields))


def _compact(value: Any) -> Any:
    """Share equal strings: a class repeats the same few names and hints thousands of times."""
    if type(value) is str:
        return sys.intern(value)
    if isinstance(value, dict):
        return {sys.intern(key): _compact(item) for key, item in value.items()}
    return tuple(map(_compact, value)) if isinstance(value, (list, tuple)) else value
