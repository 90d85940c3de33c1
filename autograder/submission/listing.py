"""Listing what an upload holds, within limits and without its junk."""

import os
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from ..errors import UserError
from .items import Item, Unreadable, on_disk
from .place import Refusal, UploadPath

MAX_LISTED = 20_000  # files and folders, junk aside
MAX_DEPTH = 16
MAX_PATH = 512  # characters
MAX_ZIPS = 20
MAX_ZIP_DEPTH = 3
MAX_ZIPPED_BYTES = 100 * 2**20  # of the zips inside an upload; Gradescope accepts no more

_JUNK = {"__macosx", "__pycache__", "node_modules", "site-packages", "thumbs.db", "desktop.ini"}
# An environment is known by its marker, and may have been made in the homework's own folder.
_MARKERS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = _MARKERS | {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


@dataclass(eq=False)
class File:
    """A file by its path within the upload. `problem` says why it can't be used."""

    path: str
    item: Item
    problem: str = ""
    zip: str = ""  # the path of the zip within the upload that holds it, with a final slash

    @property
    def folder(self) -> str:
        """Its folder's path, with the final slash."""
        return self.path.removesuffix(self.item.name)


class Listing:
    """The files of an upload, shallowest first. Zips among them stay shut until asked for."""

    def __init__(self, root: Item) -> None:
        self.files: list[File] = []
        self._listed = self._zipped_bytes = 0
        self._opened: set[File] = set()
        if root.is_zip and not root.problem:
            self._unzip(file := File(root.name, root), "")
            if file.problem:
                self.files.append(file)
        else:
            self._add("", contents(root) if root.is_folder else [root])

    def open_zips(self) -> bool:
        """List the files of the zips found so far. False if there was none to open."""
        zips = [f for f in self.files if f.item.is_zip and not f.problem and f not in self._opened]
        for file in zips:
            if file.path.lower().count(".zip/") >= MAX_ZIP_DEPTH:
                file.problem = f"zips nested more than {MAX_ZIP_DEPTH} deep"
            elif len(self._opened) >= MAX_ZIPS:
                file.problem = f"past the limit of {MAX_ZIPS} zips"
            elif self._zipped_bytes + file.item.size > MAX_ZIPPED_BYTES:
                file.problem = f"past the limit of {MAX_ZIPPED_BYTES // 2**20} MB of zips"
            else:
                self._opened.add(file)
                self._zipped_bytes += file.item.size
                self._unzip(file, file.path + "/")
        return bool(zips)

    def _unzip(self, file: File, prefix: str) -> None:
        from .archive import open_zip

        try:
            self._add(prefix, contents(open_zip(file.item)))
        except Unreadable as error:
            file.problem = str(error)

    def _add(self, prefix: str, items: Iterable[Item]) -> None:
        queue = deque((prefix + item.name, item) for item in items)
        while queue:
            if self._listed + len(queue) > MAX_LISTED:
                raise Refusal(
                    f"The upload holds more than {MAX_LISTED:,} files and folders. "
                    "Upload only your code and the files that it needs."
                )
            self._listed += 1
            path, item = queue.popleft()
            if not item.is_folder:
                self.files.append(File(path, item, item.problem, prefix))
            elif path.count("/") >= MAX_DEPTH:
                self.files.append(File(path, item, f"folders nested more than {MAX_DEPTH} deep"))
            elif len(path) > MAX_PATH:
                self.files.append(File(path, item, f"a path of more than {MAX_PATH} characters"))
            else:
                queue.extend((f"{path}/{child.name}", child) for child in contents(item))


def is_junk(name: str) -> bool:
    hidden = name.startswith(".") and not name.startswith("../")
    return hidden or name.lower() in _JUNK or name.endswith(".pyc")


def contents(folder: Item) -> list[Item]:
    """What a folder holds, but for what tools and systems leave lying about."""
    items = [item for item in folder.children() if not is_junk(item.name)]
    if any(item.name in _MARKERS for item in items):
        return [item for item in items if item.name.lower() not in _ENVIRONMENT]
    return [item for item in items if not (item.is_folder and item.name == "venv")]


def locate(place: UploadPath) -> Item:
    """The file or folder at `place`. Call it within `reading`."""
    if place.inside:
        from .archive import class_zip, member

        item = member(class_zip(place.path), place.inside)
        if item is None and not place.in_class:
            raise UserError(f"{place.path} has no {place.inside} in it.")
    elif place.in_class:
        try:
            item = on_disk(str(place.path))
        except FileNotFoundError:
            place.path.parent.stat()  # a whole class that has gone is not this student's fault
            item = None
    else:
        item = on_disk(os.path.realpath(place.path))
        item.name = place.path.name
    if item is None:
        raise Refusal("This submission is listed in the class, but its files are not there.")
    return item


@contextmanager
def reading(place: UploadPath) -> Iterator[None]:
    """What can't be read is for whoever runs the grader to fix: it is no fault of a student's."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Can't read {error.filename or place.path}: {error.strerror}.") from None
    except Unreadable as error:
        raise UserError(f"Can't read {place.path}: {error}.") from None
