"""Decides which file of an upload stands for each file that was asked for.

The name that was asked for wins, then a name like it, then any file that defines the functions.
But a file with less than half as many functions written as another is passed over, whatever its
name: it is the handout's stub, or a start that was abandoned.
"""

import re
from codecs import BOM_UTF8
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import takewhile
from os.path import basename, dirname, splitext

from . import source
from .listing import Listing, UploadFile, listed, past_count, past_size, shown, what_was_found
from .notebook import TOO_MUCH_OUTPUT
from .source import Code
from .tree import Unreadable
from .types import Refusal

SEARCH_FACTOR = 4  # so many times the size limit is read in search of the homework
MAX_NOTEBOOK_BYTES = 200 * 2**20  # of all notebooks; only their code counts towards the size limit

_TESTS = re.compile(r"(?i)test_|conftest\.|.*_test\.py$")


class Naming(IntEnum):
    """How close a file's name is to the one that was asked for. Lowest is best."""

    EXACT = 0
    SIMILAR = 1
    OTHER = 2


@dataclass
class Candidate:
    """A file that could stand for a wanted path."""

    file: UploadFile
    code: Code
    naming: Naming
    written: set[str]  # the wanted names that are more than stubs; for a script, its path
    rank: tuple[int, ...]  # lowest is best, among those with enough written
    rivals: str = ""  # once it is chosen: a note that names any other versions with work in them


def choose(
    listing: Listing, wanted: Mapping[str, Sequence[str]], max_bytes: int, max_files: int
) -> tuple[dict[str, Candidate], list[str]]:
    """Return the file for each wanted path that has one, and notes on the choice."""
    search = _Search(listing, wanted, max_bytes, max_files)
    notes, missing = [], []
    # A file that defines nothing is known by its name alone, so the others show where to look.
    for path in sorted(wanted, key=lambda path: (not wanted[path], _is_init(path))):
        try:
            notes += search.choose(path)
        except Refusal as refusal:
            missing.append(str(refusal))
    if not search.chosen:
        raise Refusal(" ".join(missing[:3]))
    chosen = {path: search.chosen[path] for path in wanted if path in search.chosen}
    return chosen, list(dict.fromkeys(missing + notes))


def folder_pairs(file: UploadFile, path: str) -> list[tuple[str, str]]:
    """Pair the folders around `file` with those that they become if it is graded as `path`."""
    actual, wanted = (folder.split("/")[:-1] for folder in (file.folder[len(file.zip) :], path))
    pairs = []
    for up in range(min(len(actual), len(wanted)) + 1):
        pairs.append((actual[: len(actual) - up], wanted[: len(wanted) - up]))
    if actual[-len(wanted) :] != wanted and wanted:  # a flattened package holds the top level too
        pairs.append((actual, []))
    return [(file.zip + "/".join([*old, ""]), "/".join([*new, ""])) for old, new in pairs]


class _Search:
    """Reads each file at most once, within limits, and remembers the choices made so far."""

    def __init__(
        self, listing: Listing, wanted: Mapping[str, Sequence[str]], max_bytes: int, max_files: int
    ) -> None:
        self.chosen: dict[str, Candidate] = {}
        self._listing, self._wanted = listing, wanted
        self._max_bytes, self._max_files = max_bytes, max_files
        self._bytes_left, self._notebook_bytes_left = SEARCH_FACTOR * max_bytes, MAX_NOTEBOOK_BYTES
        self._codes: dict[UploadFile, Code] = {}
        self._reads = 0

    def choose(self, path: str) -> list[str]:
        """Choose the file for `path` and return notes on it, or raise `Refusal`."""
        candidates = self._candidates(path)
        # Beside finished work, a zip is data or the handout.
        while not self._has_work(path, candidates) and self._listing.open_zips():
            candidates = self._candidates(path)
        most = max((len(candidate.written) for candidate in candidates), default=0)

        files = self._listing.files
        likely = {f for f in files if f.node.is_zip or _naming(f, path) < Naming.OTHER}
        # The real work may be in a file that can't be read, so a stub is not graded in its place.
        lost = not most and not _is_init(path) and any(file.problem for file in likely)
        if lost or not candidates:
            found = what_was_found(sorted(files, key=lambda file: file not in likely))
            what = "your code" if len(self._wanted) == 1 else "it"
            raise Refusal(f"There is no {path} to grade. {found} Upload {what} as {path}.")

        serious = [c for c in candidates if 2 * len(c.written) >= most or _is_init(path)]
        best, *rest = sorted(serious, key=lambda c: (c.rank, -len(c.written)))
        equals = [c for c in rest if (c.rank, len(c.written)) == (best.rank, len(best.written))]
        if tied := [c.file for c in equals if c.code.source != best.code.source]:
            raise Refusal(
                f"More than one file could be your homework, and they differ: "
                f"{listed([best.file, *tied])}. Upload just one, as {path}."
            )
        best.rivals = _note_on_rivals(self._wanted[path], best, candidates)
        self.chosen[path] = best
        return _notes(path, self._wanted[path], best, candidates)

    def _has_work(self, path: str, candidates: Sequence[Candidate]) -> bool:
        """Return whether some candidate is clearly the student's work, and no stub."""
        if names := self._wanted[path]:
            return any(2 * len(candidate.written) > len(names) for candidate in candidates)
        return any(c.naming < Naming.OTHER and (c.written or _is_init(path)) for c in candidates)

    def _candidates(self, path: str) -> list[Candidate]:
        names, found = self._wanted[path], []
        homes = {old for p, c in self.chosen.items() for old, _ in folder_pairs(c.file, p)}
        namings = {file: _naming(file, path) for file in self._listing.files if not file.problem}
        for file, naming in sorted(namings.items(), key=lambda pair: pair[1]):
            if not self._may_stand_for(file, path, naming) or not (code := self._read(file, path)):
                continue
            defined = source.definitions(code.source, names)
            by_name = naming is Naming.EXACT or (
                (naming is Naming.SIMILAR or not names) and not _TESTS.match(file.node.name)
            )
            if defined or by_name or _in_text_cells(code, names):
                written = {name for name, finished in defined.items() if finished}
                if not names and source.has_statements(code.source):
                    written = {path}
                is_apart = homes.isdisjoint(old for old, _ in folder_pairs(file, path))
                fit, depth = _shared_tail(file.path, path), file.path.count("/")
                rank = naming, code.is_notebook, is_apart, -fit, depth
                found.append(Candidate(file, code, naming, written, rank))
        return _without_helpers(found, path, is_script=not names)

    def _may_stand_for(self, file: UploadFile, path: str, naming: Naming) -> bool:
        """Return whether the name and place of `file` allow it to be graded as `path`."""
        fit = _shared_tail(file.path, path)
        if any(_shared_tail(file.path, other) > fit for other in self._wanted):
            return False
        if _is_init(path) and not self._wanted[path]:  # every package has one
            siblings = [c.file for p, c in self.chosen.items() if dirname(p) == dirname(path)]
            beside = not self.chosen or any(file.folder == other.folder for other in siblings)
            return naming < Naming.OTHER and (fit > 1 or beside)
        if naming < Naming.OTHER:
            return True
        if self._wanted[path] and file.path.lower().endswith(".txt"):
            # A last resort, as it may be notes that quote the functions.
            files = self._listing.files
            return len(files) < 10 and not any(
                source.is_code(f.path) or f.node.is_zip for f in files
            )
        if not (source.is_code(path) and source.is_code(file.path)):
            return False
        if self._wanted[path]:
            return True
        # Nothing in a script shows what it is, so any code will do that has no other use.
        return not _is_init(file.path) and not any(
            file is c.file or source.imports(c.code.source, file.node.name)
            for c in self.chosen.values()
        )

    def _read(self, file: UploadFile, path: str) -> Code | None:
        try:
            if file not in self._codes:
                self._codes[file] = self._load(file, is_code=source.is_code(path))
        except Unreadable as error:
            # An empty helper is no fault, and goes along with the homework.
            if not isinstance(error, source.Empty) or _naming(file, path) < Naming.OTHER:
                file.problem = str(error)
        return self._codes.get(file)

    def _load(self, file: UploadFile, *, is_code: bool) -> Code:
        node = file.node
        if self._reads >= self._max_files:
            raise past_count(self._max_files)
        if node.size <= min(self._max_bytes, self._bytes_left):
            self._bytes_left -= node.size
        elif not (is_code and node.read(4).removeprefix(BOM_UTF8).startswith(b"{")):
            raise past_size(self._max_bytes)
        elif node.size <= self._notebook_bytes_left:
            self._notebook_bytes_left -= node.size
        else:
            raise Unreadable(TOO_MUCH_OUTPUT)
        self._reads += 1
        code = source.read_code(node.name, node.read()) if is_code else Code(node.read())
        if len(code.source) > self._max_bytes:
            raise past_size(self._max_bytes)
        return code


def _naming(file: UploadFile, path: str) -> Naming:
    if file.node.name == basename(path):
        return Naming.EXACT
    name, (stem, suffix) = file.node.name.lower(), splitext(basename(path).lower())
    if name.endswith(suffix) or (suffix == ".py" and source.is_code(name)):
        similar = re.search(rf"(?<![a-z]){re.escape(stem)}(?![a-z])", name) is not None
    else:
        similar = name in (stem, f"{stem}.txt")
    return Naming.SIMILAR if similar else Naming.OTHER


def _is_init(path: str) -> bool:
    return basename(path) == "__init__.py"


def _shared_tail(first: str, second: str) -> int:
    """Count the names that two paths end with in common."""
    pairs = zip(*(reversed(path.lower().split("/")) for path in (first, second)), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def _without_helpers(candidates: list[Candidate], path: str, *, is_script: bool) -> list[Candidate]:
    """Return the candidates without those that a script or the rightly named file imports."""
    others = {c.file.path: c for c in candidates if c.naming is not Naming.EXACT}
    helpers = set()
    for main in candidates:
        if len(candidates) == 1 or main.file in helpers:
            continue
        importers = [main] if is_script or main.naming is Naming.EXACT else []
        seen, folders = {main.file}, [old for old, _ in folder_pairs(main.file, path)]
        while importers:
            importer = importers.pop()
            for name in source.imported_files(importer.code.source):
                for folder in {importer.file.folder, *folders}:
                    if (helper := others.get(folder + name)) and helper.file not in seen:
                        seen.add(helper.file)
                        main.written |= helper.written
                        importers.append(helper)
        helpers |= seen - {main.file}
    return [candidate for candidate in candidates if candidate.file not in helpers]


def _in_text_cells(code: Code, names: Sequence[str]) -> dict[str, str]:
    """Return those of `names` that a notebook defines outside its code, each with the place."""
    return {
        name: f"cell {cell.number}, a {'Markdown' if cell.kind == 'markdown' else 'raw'} cell"
        for cell in code.text_cells
        for name, finished in source.definitions(cell.text.encode(errors="replace"), names).items()
        if finished
    }


def _note_on_rivals(names: Sequence[str], best: Candidate, candidates: Sequence[Candidate]) -> str:
    others = [c for c in candidates if c.code.source != best.code.source and c.rank >= best.rank]
    rivals = [c.file for c in others if c.written and (names or c.naming < Naming.OTHER)]
    return f"{shown(best.file.path)} was graded, and not {listed(rivals)}." if rivals else ""


def _notes(
    path: str, names: Sequence[str], best: Candidate, candidates: Sequence[Candidate]
) -> list[str]:
    name, notes = shown(best.file.path), []
    if best.code.is_notebook:
        notes.append(
            f"The code cells of the notebook {name} were graded as {path}. "
            "Line numbers count through those cells in order."
        )
    elif best.naming is not Naming.EXACT:
        notes.append(f"{name} was graded as {path}.")
    if best.code.note:
        notes.append(f"{name} {best.code.note}")
    others = [c for c in candidates if c.code.source != best.code.source]
    if unfinished := [c.file for c in others if c.rank < best.rank]:
        notes.append(f"Passed over, with few or no functions written: {listed(unfinished)}.")
    if best.rivals:
        notes.append(best.rivals)
    unwritten = [function for function in names if function not in best.written]
    for candidate in candidates:
        if places := _in_text_cells(candidate.code, unwritten):
            notes.append(
                f"In {shown(candidate.file.path)}, only code cells are run, but "
                + "; ".join(f"{function} is defined in {cell}" for function, cell in places.items())
                + ". If that is your answer, change the cell's type to Code."
            )
    return notes
