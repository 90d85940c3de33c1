"""The files that go with the homework into its working folder."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from . import source
from .items import Unreadable, on_disk
from .listing import MAX_PATH, File, is_junk
from .names import STAFF_FILES, folded, is_storable
from .wording import past_count, past_size


class Companions:
    """Takes files while they fit the limits and any ordinary disk could hold them."""

    def __init__(
        self, main: File, main_bytes: int, filename: str, max_bytes: int, max_files: int
    ) -> None:
        self.files: dict[str, bytes] = {}
        self._main, self._filename = main, filename
        self._max_bytes, self._max_files = max_bytes, max_files
        self._bytes_left, self._files_left = max_bytes - main_bytes, max_files - 1
        self._taken = {folded(filename): filename}  # folders are held with their final slash

    def take_from_upload(self, files: Sequence[File]) -> None:
        """Take what lies beside and below the homework: modules first, then the smallest."""
        main = self._main
        for file in sorted(files, key=lambda f: (not f.path.endswith(".py"), f.item.size)):
            if file.zip == main.zip and file.path.startswith(main.folder) and not file.problem:
                self._take(file)

    def take_from_beside(self, path: Path, code: bytes, functions: Sequence[str]) -> list[File]:
        """Take only what a lone file asks for: its folder may hold anybody's files."""
        unasked: set[str] = set()
        with suppress(PermissionError):
            unasked = set(os.listdir(path.parent)) - {path.name}
        asked, modules = [], [code]
        while modules and unasked:
            for name in sorted(unasked.intersection(_wanted(modules.pop()))):
                unasked.remove(name)
                item = on_disk(str(path.parent / name))
                if item.is_folder:
                    continue
                asked.append(file := File(name, item, item.problem))
                content = self._take(file)
                if content and source.definitions(content, functions):
                    del self.files[name]
                    file.problem = "it could be someone else's homework; hand in a folder instead"
                elif content and name.endswith(".py"):
                    modules.append(content)
        return asked

    def _take(self, file: File) -> bytes | None:
        path = file.path.removeprefix(self._main.folder)
        if file is self._main or folded(path) == folded(self._filename):
            return None  # the homework itself takes that name
        try:
            if file.item.size > self._bytes_left:
                raise Unreadable(past_size(self._max_bytes))
            if self._files_left <= 0:
                raise Unreadable(past_count(self._max_files))
            self._claim(path)
            self._bytes_left -= file.item.size
            self._files_left -= 1
            content = file.item.read()
        except Unreadable as error:
            file.problem = str(error)
            return None
        self.files[path] = source.without_utf16(content) if path.endswith(".py") else content
        return self.files[path]

    def _claim(self, path: str) -> None:
        parts = path.split("/")
        if "\\" in path or not all(map(is_storable, path)):
            raise Unreadable("its name has characters that can't be stored")
        if len(path.encode()) > MAX_PATH or any(len(part.encode()) > 255 for part in parts):
            raise Unreadable("its name is too long")
        folders = ["/".join(parts[:end]) + "/" for end in range(1, len(parts))]
        if folded(path) in self._taken or any(
            self._taken.get(folded(folder), folder) != folder for folder in folders
        ):
            raise Unreadable("another file or folder has the same name")
        self._taken.update((folded(name), name) for name in [*folders, path])


def _wanted(code: bytes) -> Iterator[str]:
    yield from source.imported_files(code)
    for name in source.string_literals(code):
        private = name in STAFF_FILES or name.startswith("submission_metadata.") or is_junk(name)
        if not (private or source.is_code(name) or name.lower().endswith(".zip")):
            yield name
