"""One view of files and folders, on disk or in a zip.

No link is followed, nothing is written to disk, and no size or path in a zip's index is trusted.
"""

import errno
import io
import os
import re
import stat
import struct
import weakref
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from copy import copy
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from ..errors import UserError
from .types import Refusal, UploadPath

MAX_ZIPPED_BYTES = 100 * 2**20  # of the zips inside an upload; Gradescope accepts no more
MAX_INDEX_BYTES = 16 * 2**20  # about 100,000 members; `zipfile` holds them all in memory
TOO_MUCH_ZIPPED = f"past the limit of {MAX_ZIPPED_BYTES // 2**20} MB of zips"

_LINK = "a link, which is never followed"
_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_Members = list[tuple[str, zipfile.ZipInfo]]  # each with its path from the folder that holds it


class Unreadable(Exception):
    """What is wrong with one file, as a phrase that can follow its name."""


@dataclass
class Node:
    """A file or a folder. One with a `problem` is named in messages, and never read."""

    name: str
    size: int = 0
    is_folder: bool = False
    problem: str = ""

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.name.lower().endswith(".zip")

    def children(self) -> Sequence["Node"]:
        return ()

    def child(self, name: str) -> "Node | None":
        return None

    def open(self) -> AbstractContextManager[IO[bytes]]:
        raise Unreadable(self.problem)

    def read(self, size: int | None = None) -> bytes:
        with self.open() as file:
            return file.read(self.size if size is None else size)


class Folder(Node):
    """A folder made of the given files and folders."""

    def __init__(self, name: str, nodes: Sequence[Node]) -> None:
        super().__init__(name, is_folder=True)
        self._nodes = nodes

    def children(self) -> Sequence[Node]:
        return self._nodes


def locate(place: UploadPath) -> Node:
    """Return the file or folder at `place`. Call it within `reading`."""
    node: Node | None
    if place.inside or (place.only is not None and place.path.is_file()):
        node = class_zip(place.path)
        for name in filter(None, place.inside.split("/")):
            node = node and node.child(name)
    elif place.in_class and place.only is None:
        place.path.parent.stat()  # a whole class that has gone is not this student's fault
        node = _OnDisk("", path=str(place.path.parent)).child(place.path.name)
    else:
        node = on_disk(os.path.realpath(place.path))
        node.name = place.path.name
    if node is None and place.in_class:
        raise Refusal("This submission is listed in the class, but its files are not there.")
    if node is None:
        raise UserError(f"{place.path} has no {place.inside} in it.")
    if place.only is None:
        return node
    own: list[Node] = []
    for stored, original in place.only:
        if (child := copy(node.child(stored))) is None:
            raise UserError(f"{place.path} has no {stored} in it.")
        child.name = original
        own += [child] if original else child.children()
    return Folder(node.name, own)


@contextmanager
def reading(place: UploadPath) -> Iterator[None]:
    """Report what this machine can't read to whoever runs the grader: no student is at fault."""
    try:
        yield
    except OSError as error:
        raise UserError(f"Can't read {error.filename or place.path}: {error.strerror}.") from None
    except Unreadable as error:
        raise UserError(f"Can't read {place.path}: {error}.") from None


def on_disk(path: str) -> Node:
    name, status = os.path.basename(path), os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return _OnDisk(name, is_folder=True, path=path)
    if stat.S_ISREG(status.st_mode):
        return _OnDisk(name, status.st_size, path=path)
    return Node(name, problem=_LINK if stat.S_ISLNK(status.st_mode) else "not an ordinary file")


@dataclass
class _OnDisk(Node):
    path: str = ""

    def children(self) -> Sequence[Node]:
        return [on_disk(os.path.join(self.path, name)) for name in sorted(os.listdir(self.path))]

    def child(self, name: str) -> Node | None:
        try:
            return on_disk(os.path.join(self.path, name))
        except FileNotFoundError:
            return None

    def open(self) -> io.BufferedReader:
        careful = os.O_NOFOLLOW | os.O_NONBLOCK  # in case the file changed after it was listed
        return open(self.path, "rb", opener=lambda path, flags: os.open(path, flags | careful))


def open_zip(node: Node, max_index_bytes: int | None = MAX_INDEX_BYTES) -> Node:
    """Return the zip `node` as a folder."""
    if isinstance(node, _OnDisk):
        with node.open() as opened:
            descriptor = os.dup(opened.fileno())
        file = _LimitedReader(io.FileIO(descriptor, closefd=False))
        weakref.finalize(file, os.close, descriptor)  # once none of its members is in use
    elif node.size > MAX_ZIPPED_BYTES:
        raise Unreadable(TOO_MUCH_ZIPPED)
    else:  # a zip in a zip can't be read out of order
        file = _LimitedReader(io.BytesIO(node.read()))
    file.max_read = max_index_bytes
    with _damage_means("damaged, or not a zip"):
        archive = zipfile.ZipFile(file)
    file.max_read = None
    return _ZipFolder(node.name, archive, [(_path(info), info) for info in archive.infolist()])


def class_zip(path: Path) -> Node:
    """Return a class's zip as a folder. Its index is read once, however many students it has."""
    status = path.stat()
    return _open_once(os.path.realpath(path), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _open_once(path: str, version: tuple[int, ...]) -> Node:
    return open_zip(on_disk(path), max_index_bytes=None)


class _LimitedReader(io.BufferedReader):
    """Stops `zipfile` from loading a huge index, which it does in one read."""

    max_read: int | None = None

    def read(self, size: int | None = -1, /) -> bytes:
        if self.max_read and size and size > self.max_read:
            raise Unreadable("a zip of too many files")
        return super().read(size)


class _ZipFolder(Node):
    def __init__(self, name: str, archive: zipfile.ZipFile, members: _Members) -> None:
        super().__init__(name, is_folder=True)
        self._archive, self._members = archive, members

    @cached_property
    def _by_name(self) -> dict[str, Node]:
        return {node.name: node for node in self.children()}

    def child(self, name: str) -> Node | None:
        return self._by_name.get(name)

    def children(self) -> Sequence[Node]:
        files: dict[tuple[str, int], Node] = {}  # identical duplicates count once
        folders: dict[str, _Members] = defaultdict(list)
        for path, info in self._members:
            name, slash, rest = path.partition("/")
            if name == ".." or _ABSOLUTE.match(path):
                if not path.endswith("/"):
                    files[path, 0] = Node(path, problem="a path that leads outside the upload")
            elif slash:
                folders[name].append((rest, info))
            elif name not in ("", "."):
                files[name, info.CRC] = _ZipFile(name, self._archive, info)
        below = (_ZipFolder(name, self._archive, own) for name, own in folders.items())
        return sorted([*files.values(), *below], key=lambda node: node.name)


class _ZipFile(Node):
    def __init__(self, name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        super().__init__(name, info.file_size, problem=_problem(info))
        self._archive, self._info = archive, info

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        if self.problem:
            raise Unreadable(self.problem)
        with _damage_means("damaged in the zip"), self._archive.open(self._info) as file:
            yield file


@contextmanager
def _damage_means(problem: str) -> Iterator[None]:
    """Turn each of the errors that `zipfile` raises on a damaged zip into `problem`."""
    try:
        yield
    except (*_DAMAGE, OverflowError):
        raise Unreadable(problem) from None
    except OSError as error:
        if error.errno == errno.EINVAL:  # an offset outside the file; other errors are the disk's
            raise Unreadable(problem) from None
        raise


def _problem(info: zipfile.ZipInfo) -> str:
    if stat.S_ISLNK(info.external_attr >> 16):
        return _LINK
    if info.flag_bits & 0x1:
        return "protected by a password"
    # `zipfile` puts no bound on what the other methods unpack in one step.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return "compressed by an unusual method; use an ordinary zip"
    return "damaged in the zip" if info.compress_size > 2 * info.file_size + 1024 else ""


def _path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not path.isascii() and not info.flag_bits & 0x800:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            path = path.encode("cp437").decode()
    return re.sub(r"/(?:\.?/)+", "/", path.replace("\\", "/")).removeprefix("./")
