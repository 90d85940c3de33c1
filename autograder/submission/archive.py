"""Zips as folders. Nothing is extracted, and no size or path in a header is trusted."""

import io
import os
import re
import stat
import struct
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property, lru_cache
from pathlib import Path
from typing import IO

from .items import LINK, DiskItem, Item, Unreadable, on_disk

# About 100,000 members. `zipfile` holds the whole index in memory, several times over.
MAX_INDEX_BYTES = 16 * 2**20

_DAMAGE = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, ValueError, RuntimeError)
_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")
_Members = list[tuple[str, zipfile.ZipInfo]]  # each with its path from the folder that holds it


def open_zip(item: Item, max_index_bytes: int | None = MAX_INDEX_BYTES) -> Item:
    """The zip `item` as a folder."""
    file = _OwnOffset(_descriptor(item))
    file.max_read = max_index_bytes
    try:
        archive = zipfile.ZipFile(file)
    except _DAMAGE:
        raise Unreadable("damaged, or not a zip") from None
    file.max_read = None
    return _Folder(item.name, archive, [(_path(info), info) for info in archive.infolist()])


def class_zip(path: Path) -> Item:
    """A class's zip as a folder. It is opened and indexed once per process."""
    status = path.stat()
    return _open_once(os.path.realpath(path), (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=2)
def _open_once(path: str, version: tuple[int, ...]) -> Item:
    return open_zip(on_disk(path), max_index_bytes=None)


def member(folder: Item, path: str) -> Item | None:
    """What lies at `path` in a zip."""
    found: Item | None = folder
    for name in path.strip("/").split("/"):
        found = found.by_name.get(name) if isinstance(found, _Folder) else None
    return found


class _Folder(Item):
    def __init__(self, name: str, archive: zipfile.ZipFile, members: _Members) -> None:
        super().__init__(name, is_folder=True)
        self.archive, self.members = archive, members

    @cached_property
    def by_name(self) -> dict[str, Item]:
        return {item.name: item for item in self.children()}

    def children(self) -> Sequence[Item]:
        files: dict[tuple[str, int], Item] = {}  # identical duplicates count once
        folders: dict[str, _Members] = defaultdict(list)
        for path, info in self.members:
            name, slash, rest = path.partition("/")
            if name == ".." or _ABSOLUTE.match(path):
                if not path.endswith("/"):
                    files[path, 0] = Item(path, problem="a path that leads outside the upload")
            elif slash:
                folders[name].append((rest, info))
            elif name not in ("", "."):
                files[name, info.CRC] = _file(name, self.archive, info)
        items = [*files.values(), *(_Folder(n, self.archive, m) for n, m in folders.items())]
        return sorted(items, key=lambda item: item.name)


class _File(Item):
    def __init__(self, name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> None:
        super().__init__(name, info.file_size)
        self.archive, self.info = archive, info

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        try:
            with self.archive.open(self.info) as file:
                yield file
        except _DAMAGE:
            raise Unreadable("damaged in the zip") from None


def _file(name: str, archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> Item:
    if stat.S_ISLNK(info.external_attr >> 16):
        return Item(name, problem=LINK)
    if info.flag_bits & 0x1:
        return Item(name, problem="protected by a password")
    # `zipfile` puts no bound on what the other methods unpack in one step.
    if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return Item(name, problem="compressed by an unusual method; use an ordinary zip")
    if info.compress_size > 2 * info.file_size + 1024:
        return Item(name, problem="damaged in the zip")
    return _File(name, archive, info)


def _path(info: zipfile.ZipInfo) -> str:
    path = info.filename
    if not path.isascii() and not info.flag_bits & 0x800:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            path = path.encode("cp437").decode()
    return re.sub(r"/(?:\.?/)+", "/", path.replace("\\", "/")).removeprefix("./")


def _descriptor(item: Item) -> int:
    with item.open() as file:
        if isinstance(item, DiskItem):
            return os.dup(file.fileno())
        import shutil
        import tempfile

        with tempfile.TemporaryFile() as copy:  # a zip in a zip can't be read out of order
            shutil.copyfileobj(file, copy)
            copy.flush()
            return os.dup(copy.fileno())


class _OwnOffset(io.RawIOBase):
    """A file that keeps its offset in this process, since forks share the descriptor's."""

    max_read: int | None = None

    def __init__(self, descriptor: int) -> None:
        self.descriptor, self.size, self.offset = descriptor, os.fstat(descriptor).st_size, 0

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self.offset = max(0, offset + (0, self.offset, self.size)[whence])
        return self.offset

    def read(self, size: int = -1) -> bytes:
        left = max(0, self.size - self.offset)
        size = left if size < 0 else min(size, left)
        if self.max_read is not None and size > self.max_read:
            raise Unreadable("a zip of too many files")
        data = os.pread(self.descriptor, size, self.offset) if size else b""
        self.offset += len(data)
        return data

    def close(self) -> None:
        if not self.closed:
            os.close(self.descriptor)
        super().close()
