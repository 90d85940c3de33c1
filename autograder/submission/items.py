"""One view of files and folders, on disk or in a zip, that never follows a link."""

import os
import stat
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import IO

LINK = "a link, which is never followed"


class Unreadable(Exception):
    """What is wrong with one file, as a phrase that can follow its name."""


@dataclass
class Item:
    """A file or a folder. One with a `problem` is only ever named."""

    name: str
    size: int = 0
    is_folder: bool = False
    problem: str = ""

    @property
    def is_zip(self) -> bool:
        return not self.is_folder and self.name.lower().endswith(".zip")

    def children(self) -> Sequence["Item"]:
        return ()

    def open(self) -> AbstractContextManager[IO[bytes]]:
        raise Unreadable(self.problem)

    def read(self) -> bytes:
        with self.open() as file:
            return file.read(self.size)


@dataclass
class DiskItem(Item):
    path: str = ""

    def children(self) -> Sequence[Item]:
        return [on_disk(os.path.join(self.path, name)) for name in sorted(os.listdir(self.path))]

    def open(self) -> IO[bytes]:
        return open(self.path, "rb", opener=lambda path, flags: os.open(path, flags | _CAREFULLY))


_CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK  # in case the file changed after it was listed


def on_disk(path: str) -> Item:
    name, status = os.path.basename(path), os.lstat(path)
    if stat.S_ISDIR(status.st_mode):
        return DiskItem(name, is_folder=True, path=path)
    if stat.S_ISREG(status.st_mode):
        return DiskItem(name, status.st_size, path=path)
    return Item(name, problem=LINK if stat.S_ISLNK(status.st_mode) else "not an ordinary file")
