"""Which file of an upload is the homework.

The name that was asked for wins, then a name like it, then any file that defines the functions.
But a file with less than half as many functions written as another is passed over, whatever its
name: it is the handout's stub, or a start that was abandoned.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

from . import source
from .items import Unreadable
from .listing import File, Listing
from .place import Refusal
from .wording import listed, past_count, past_size, shown

SEARCH_FACTOR = 4  # so many times the size limit is read in search of the homework


class Naming(IntEnum):
    EXACT = 0
    SIMILAR = 1
    OTHER = 2


@dataclass
class Candidate:
    file: File
    naming: Naming
    is_notebook: bool
    source: bytes
    written: set[str]

    @property
    def rank(self) -> tuple[int, ...]:
        return self.naming, self.is_notebook, self.file.path.count("/"), -len(self.written)


def naming(name: str, filename: str) -> Naming:
    if name == filename:
        return Naming.EXACT
    stem, name = filename.lower().removesuffix(".py"), name.lower()
    if source.is_code(name):
        similar = re.search(rf"(?<![a-z]){re.escape(stem)}(?![a-z])", name) is not None
    else:
        similar = name in (stem, f"{stem}.txt")
    return Naming.SIMILAR if similar else Naming.OTHER


def choose(
    listing: Listing, filename: str, functions: Sequence[str], max_bytes: int, max_files: int
) -> tuple[Candidate, list[str]]:
    """The file to grade, and notes on the choice."""
    search = _Search(filename, functions, max_bytes, max_files)
    search.read(listing.files)
    # Beside finished work, a zip is data or the handout.
    while 2 * search.most_written <= len(functions) and listing.open_zips():
        search.read(listing.files)

    lost = [file for file in listing.files if file.problem and search.may_be_homework(file)]
    if not search.candidates or (lost and not search.most_written):
        found = sorted(listing.files, key=lambda file: not search.may_be_homework(file))
        raise Refusal(
            f"There is no {filename} to grade. "
            + (f"Found: {listed(found)}. " if found else "The upload has no files. ")
            + f"Upload your code as {filename}."
        )

    serious = [c for c in search.candidates if 2 * len(c.written) >= search.most_written]
    best = min(serious, key=lambda candidate: candidate.rank)
    rivals = [c for c in serious if c.source != best.source]
    if tied := [c.file for c in rivals if c.rank == best.rank]:
        raise Refusal(
            f"More than one file could be your homework, and they differ: "
            f"{listed([best.file, *tied])}. Upload just one, as {filename}."
        )
    return best, _notes(best, search.candidates, filename)


class _Search:
    """The candidates among the files read so far."""

    def __init__(
        self, filename: str, functions: Sequence[str], max_bytes: int, max_files: int
    ) -> None:
        self.filename, self.functions = filename, functions
        self.max_bytes, self.max_files = max_bytes, max_files
        self.bytes_left = SEARCH_FACTOR * max_bytes
        self.seen: set[File] = set()
        self.candidates: list[Candidate] = []

    @property
    def most_written(self) -> int:
        return max((len(candidate.written) for candidate in self.candidates), default=0)

    def may_be_homework(self, file: File) -> bool:
        return file.item.is_zip or self._naming(file) < Naming.OTHER

    def read(self, files: Sequence[File]) -> None:
        code = [f for f in files if source.is_code(f.path) or self._naming(f) < Naming.OTHER]
        for file in sorted(code, key=self._naming):
            if file not in self.seen and not file.problem:
                try:
                    self._consider(file)
                except Unreadable as error:
                    file.problem = str(error)
        self._merge_helpers()

    def _naming(self, file: File) -> Naming:
        return naming(file.item.name, self.filename)

    def _consider(self, file: File) -> None:
        if file.item.size > min(self.max_bytes, self.bytes_left):
            raise Unreadable(past_size(self.max_bytes))
        if len(self.seen) >= self.max_files:
            raise Unreadable(past_count(self.max_files))
        self.seen.add(file)
        self.bytes_left -= file.item.size
        content, named = file.item.read(), self._naming(file)
        if named is Naming.OTHER and not content.strip():
            return  # as a package's `__init__.py` may well be
        code = source.python_source(file.path, content)
        defined = source.definitions(code, self.functions)
        if defined or named < Naming.OTHER:
            written = {name for name, finished in defined.items() if finished}
            is_notebook = source.is_notebook(file.path, content)
            self.candidates.append(Candidate(file, named, is_notebook, code, written))

    def _merge_helpers(self) -> None:
        """What the rightly named file imports is part of it, not a rival."""
        for main in [c for c in self.candidates if c.naming is Naming.EXACT]:
            others = {c.file.path: c for c in self.candidates if c.naming is not Naming.EXACT}
            importers = [main]
            while importers and others:
                for name in source.imported_files(importers.pop().source):
                    if helper := others.pop(main.file.folder + name, None):
                        main.written |= helper.written
                        self.candidates.remove(helper)
                        importers.append(helper)


def _notes(best: Candidate, candidates: Sequence[Candidate], filename: str) -> list[str]:
    name, notes = shown(best.file.path), []
    if best.is_notebook:
        notes.append(
            f"The code cells of the notebook {name} were graded as {filename}. "
            "Line numbers count through those cells in order."
        )
    elif best.naming is not Naming.EXACT:
        notes.append(f"{name} was graded as {filename}.")
    others = [c for c in candidates if c.source != best.source]
    if unfinished := [c.file for c in others if c.rank[:-1] < best.rank[:-1]]:
        notes.append(f"Passed over, with few or no functions written: {listed(unfinished)}.")
    if ignored := [c.file for c in others if c.written and c.rank > best.rank]:
        notes.append(f"{name} was graded, and not {listed(ignored)}.")
    return notes
