"""Turns whatever a student handed in into the files of their working folder."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from . import source
from .choice import Candidate, Naming, choose, folder_pairs
from .listing import (
    MAX_PATH,
    STAFF_FILES,
    Listing,
    UploadFile,
    folded,
    is_junk,
    is_storable,
    listed,
    past_count,
    past_size,
    shown,
    what_was_found,
)
from .tree import Folder, Node, Unreadable, locate, on_disk, reading
from .types import Refusal, Upload, UploadPath


def read_upload(
    place: UploadPath, wanted: Mapping[str, Sequence[str]], *, max_bytes: int, max_files: int
) -> Upload:
    """Return the upload, with each wanted file under its wanted path and the rest beside them.

    `wanted` maps each path that students hand in to the top-level names that it should define.
    If it is empty, the whole upload is returned without the folders that only wrap it.

    A wanted file that is missing, and any other that doesn't fit the limits, gets a note. Raises
    `Refusal` if there is nothing to grade, and `UserError` if this machine can't read `place`.
    """
    with reading(place):
        root = locate(place)
        is_lone_file = not (root.is_folder or root.is_zip or place.inside or place.in_class)
        listing = Listing(_with_wanted_beside(root, place.path, wanted) if is_lone_file else root)
        chosen, notes = choose(listing, wanted, max_bytes, max_files) if wanted else ({}, [])
        folder = _WorkingFolder(wanted, chosen, max_bytes, max_files)
        for file, path in _destinations(listing, chosen):
            folder.add(file, path)
        files = listing.files
        if is_lone_file:
            names = [name for own in wanted.values() for name in own]
            files += _add_what_it_asks_for(folder, place.path.parent, files, names)
    if not folder.files:
        raise Refusal(f"There is nothing to grade. {what_was_found(files)}")
    if left_out := [file for file in files if file.problem]:
        notes.append(f"Left out: {listed(left_out)}.")
    graded = dict.fromkeys(candidate.file.path for candidate in chosen.values())
    name = ", ".join(graded or [path for path in folder.files if source.is_code(path)])
    rivals = dict.fromkeys(candidate.rivals for candidate in chosen.values() if candidate.rivals)
    return Upload(shown(name or "your upload"), folder.files, tuple(notes), tuple(rivals))


class _WorkingFolder:
    """Takes files while they fit the limits and any ordinary disk could hold them."""

    def __init__(
        self,
        wanted: Mapping[str, Sequence[str]],
        chosen: Mapping[str, Candidate],
        max_bytes: int,
        max_files: int,
    ) -> None:
        self.files = {path: candidate.code.source for path, candidate in chosen.items()}
        self._max_bytes, self._max_files = max_bytes, max_files
        self._bytes = sum(map(len, self.files.values()))
        self._wanted = set(map(folded, wanted))
        self._taken = {folded(name): name for path in wanted for name in [*_folders(path), path]}

    def add(self, file: UploadFile, path: str) -> bytes | None:
        """Add `file` and return its content, or else give it a `problem`."""
        if folded(path) in self._wanted:
            return None  # another version of the homework
        try:
            if self._bytes + file.node.size > self._max_bytes:
                raise past_size(self._max_bytes)
            if len(self.files) >= self._max_files:
                raise past_count(self._max_files)
            self._claim(path)
            self._bytes += file.node.size
            content = file.node.read()
        except Unreadable as error:
            file.problem = str(error)
            return None
        self.files[path] = source.helper_source(content) if path.endswith(".py") else content
        return self.files[path]

    def _claim(self, path: str) -> None:
        """Reserve `path`, or raise `Unreadable` if some disk could not hold it."""
        if "\\" in path or not all(map(is_storable, path)):
            raise Unreadable("its name has characters that can't be stored")
        if len(path.encode()) > MAX_PATH or max(map(len, path.encode().split(b"/"))) > 255:
            raise Unreadable("its name is too long")
        folders = _folders(path)
        if folded(path) in self._taken or any(
            self._taken.get(folded(folder), folder) != folder for folder in folders
        ):
            raise Unreadable("another file or folder has the same name")
        self._taken.update((folded(name), name) for name in [*folders, path])


def _folders(path: str) -> list[str]:
    """Return the folders that lead to `path`, outermost first, each with its final slash."""
    return [path[: end + 1] for end, character in enumerate(path) if character == "/"]


def _destinations(
    listing: Listing, chosen: Mapping[str, Candidate]
) -> Iterator[tuple[UploadFile, str]]:
    """Yield the files beside and below the chosen ones, with their paths in the working folder.

    Modules come first and then the smallest, as the limits may leave out the last.
    """
    moves: dict[str, set[str]] = defaultdict(set)
    for path, candidate in chosen.items():
        for old, new in folder_pairs(candidate.file, path):
            moves[old].add(new)
    if not chosen:
        moves[_wrapping(listing)].add("")
    placed = {c.file for c in chosen.values() if not _keeps_own_name(c, chosen.values())}
    for file in sorted(listing.files, key=lambda f: (not f.path.endswith(".py"), f.node.size)):
        around = [f for f in ["", *_folders(file.path)] if f in moves and f.startswith(file.zip)]
        if around and not file.problem and file not in placed:
            for new in sorted(moves[around[-1]]):
                yield file, new + file.path.removeprefix(around[-1])


def _keeps_own_name(graded: Candidate, chosen: Iterable[Candidate]) -> bool:
    """Return whether a file is graded under another name, but a second file imports its own."""
    others = (other.code.source for other in chosen if other.file is not graded.file)
    is_renamed = graded.naming is not Naming.EXACT
    return is_renamed and any(source.imports(code, graded.file.node.name) for code in others)


def _wrapping(listing: Listing) -> str:
    """Return the folders and zips that hold all the code. A package is not one of them."""
    while not any(source.is_code(file.path) for file in listing.files) and listing.open_zips():
        pass
    code = [file for file in listing.files if source.is_code(file.path)]
    inside = [file.path for file in listing.files if code and file.zip == code[0].zip]
    packages = {file.folder for file in code if file.node.name == "__init__.py"}
    wrapping = ""
    for folder in _folders(code[0].path if code else ""):
        is_package = folder in packages and folder != code[0].zip
        if is_package or not all(path.startswith(folder) for path in inside):
            break
        wrapping = folder
    return wrapping


def _with_wanted_beside(file: Node, path: Path, wanted: Mapping[str, Sequence[str]]) -> Node:
    """Return a lone file together with the other wanted files, if it is one of them itself."""
    names = {os.path.basename(name) for name in wanted}
    others = sorted(names - {path.name}) if path.name in names else []
    beside = [on_disk(str(path.parent / name)) for name in others if (path.parent / name).exists()]
    return Folder("", [file, *beside]) if beside else file


def _add_what_it_asks_for(
    folder: _WorkingFolder, home: Path, own: Sequence[UploadFile], names: Sequence[str]
) -> list[UploadFile]:
    """Add only what a lone file imports or names: its folder `home` may hold anybody's files."""
    unasked: set[str] = set()
    with suppress(PermissionError):
        unasked = set(os.listdir(home)) - {file.path for file in own}
    asked, modules = [], list(folder.files.values())
    while modules and unasked:
        for name in sorted(unasked.intersection(_files_named_in(modules.pop()))):
            unasked.remove(name)
            node = on_disk(str(home / name))
            if node.is_folder:
                continue
            asked.append(file := UploadFile(name, node, node.problem))
            content = folder.add(file, name)
            if content and source.definitions(content, names):
                del folder.files[name]
                file.problem = "it could be someone else's homework; hand in a folder instead"
            elif content and name.endswith(".py"):
                modules.append(content)
    return asked


def _files_named_in(code: bytes) -> Iterator[str]:
    yield from source.imported_files(code)
    for name in source.string_literals(code):
        private = name in STAFF_FILES or name.startswith("submission_metadata.") or is_junk(name)
        if not (private or source.is_code(name) or name.lower().endswith(".zip")):
            yield name
