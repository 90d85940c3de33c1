"""Remembers what is finished, so that a second run does only what is missing or changed.

One line of JSON for each graded submission, appended once its files are in place.
"""

import fcntl
import hashlib
import json
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..platforms.outputs import PAGE, RESULTS, write_outputs
from .marker import Marked
from .summary import Summary

FORMAT = 1
GRADES, REPORT = "grades.csv", "report.html"


class _Line(NamedTuple):
    key: str  # of everything that the result depends on
    files: str  # a digest of the two that were written
    summary: Summary


class Journal:
    def __init__(self, out: Path) -> None:
        self._out = out
        path = out / ".journal.jsonl"
        for name in (GRADES, REPORT):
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
                        self._lines[name] = _Line(key, files, _compact(Summary(**summary)))
        if not line.endswith(b"\n"):
            self._file.write(b"\n")

    def finished(self, name: str, key: str) -> Summary | None:
        line = self._lines.pop(name, None)
        with suppress(OSError):
            if line and line.key == key and not line.summary.fault:
                written = ((self._out / name / file).read_bytes() for file in (RESULTS, PAGE))
                return line.summary if line.files == _digest(*written) else None
        return None

    def record(self, name: str, key: str, marked: Marked) -> Summary:
        write_outputs(self._out / name, marked.results, marked.page)
        files = _digest(marked.results.encode(), (marked.page or "").encode())
        line = [FORMAT, name, key, files, marked.summary._asdict()]
        self._file.write(json.dumps(line).encode() + b"\n")
        return _compact(marked.summary)

    def close(self) -> None:
        self._file.close()


def _digest(*contents: bytes) -> str:
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:16]


def _compact(summary: Summary) -> Summary:
    """A class repeats the same few names and hints thousands of times."""
    return summary._replace(
        points={sys.intern(name): points for name, points in summary.points.items()},
        failing=tuple(map(sys.intern, summary.failing)),
        mistakes=[tuple(map(sys.intern, mistake)) for mistake in summary.mistakes],
        unexplained=[tuple(map(sys.intern, answer)) for answer in summary.unexplained],
    )
