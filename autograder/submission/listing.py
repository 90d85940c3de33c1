"""Lists what an upload holds, within limits and without its junk, and names it in messages."""

import unicodedata
from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from .tree import MAX_ZIPPED_BYTES, TOO_MUCH_ZIPPED, Node, Unreadable, open_zip
from .types import Refusal

MAX_LISTED = 20_000  # files and folders, junk aside
MAX_DEPTH = 16
MAX_PATH = 512  # characters
MAX_ZIPS = 20
MAX_ZIP_DEPTH = 3

# What grading itself leaves in a TA's folder.
CLASS_FILES = ("grades.csv", "report.html", "similar.csv", "canvas-gradebook.csv")
STAFF_FILES = (*CLASS_FILES, "results.json", "feedback.html", "assignment.toml")
SYSTEM_JUNK = {"__macosx", "thumbs.db", "desktop.ini"}  # in lower case

_MAX_NAMED, _MAX_NAME = 12, 120  # in a message
_JUNK = SYSTEM_JUNK | {"__pycache__", "node_modules", "site-packages"}
# An environment is known by its marker, and may have been made in the homework's own folder.
_MARKERS = {"pyvenv.cfg", "conda-meta"}
_ENVIRONMENT = _MARKERS | {"bin", "etc", "include", "lib", "lib64", "library", "scripts", "share"}


@dataclass(eq=False)
class UploadFile:
    """A file by its path within the upload. `problem` says why it can't be used."""

    path: str
    node: Node
    problem: str = ""
    zip: str = ""  # the path of the zip within the upload that holds it, with a final slash

    @property
    def folder(self) -> str:
        """The path of its folder, with the final slash."""
        return self.path.removesuffix(self.node.name)


class Listing:
    """The files of an upload, shallowest first. Zips among them stay shut until asked for."""

    def __init__(self, root: Node) -> None:
        self.files: list[UploadFile] = []
        self._listed = self._zipped_bytes = 0
        self._opened: set[UploadFile] = set()
        if root.is_zip and not root.problem:
            self._unzip(file := UploadFile(root.name, root), "")
            if file.problem:
                self.files.append(file)
        else:
            self._add("", contents(root) if root.is_folder else [root])

    def open_zips(self) -> bool:
        """List the files of the zips found so far. Return whether there was any to open."""
        zips = [f for f in self.files if f.node.is_zip and not f.problem and f not in self._opened]
        for file in zips:
            if file.path.lower().count(".zip/") >= MAX_ZIP_DEPTH:
                file.problem = f"zips nested more than {MAX_ZIP_DEPTH} deep"
            elif len(self._opened) >= MAX_ZIPS:
                file.problem = f"past the limit of {MAX_ZIPS} zips"
            elif self._zipped_bytes + file.node.size > MAX_ZIPPED_BYTES:
                file.problem = TOO_MUCH_ZIPPED
            else:
                self._opened.add(file)
                self._zipped_bytes += file.node.size
                self._unzip(file, file.path + "/")
        return bool(zips)

    def _unzip(self, file: UploadFile, prefix: str) -> None:
        try:
            self._add(prefix, contents(open_zip(file.node)))
        except Unreadable as error:
            file.problem = str(error)

    def _add(self, prefix: str, nodes: Iterable[Node]) -> None:
        queue = deque((prefix + node.name, node) for node in nodes)
        while queue:
            if self._listed + len(queue) > MAX_LISTED:
                raise Refusal(
                    f"The upload holds more than {MAX_LISTED:,} files and folders. "
                    "Upload only your code and the files that it needs."
                )
            self._listed += 1
            path, node = queue.popleft()
            if not node.is_folder:
                problem = node.problem
            elif path.count("/") >= MAX_DEPTH:
                problem = f"folders nested more than {MAX_DEPTH} deep"
            elif len(path) > MAX_PATH:
                problem = f"a path of more than {MAX_PATH} characters"
            else:
                queue.extend((f"{path}/{child.name}", child) for child in contents(node))
                continue
            self.files.append(UploadFile(path, node, problem, prefix))


def is_junk(name: str) -> bool:
    hidden = name.startswith(".") and not name.startswith("../")
    return hidden or name.lower() in _JUNK or name.endswith(".pyc")


def contents(folder: Node) -> list[Node]:
    """Return what a folder holds, without what tools and systems leave in it."""
    nodes = [node for node in folder.children() if not is_junk(node.name)]
    if any(node.name in _MARKERS for node in nodes):
        return [node for node in nodes if node.name.lower() not in _ENVIRONMENT]
    return [node for node in nodes if not (node.is_folder and node.name == "venv")]


def folded(path: str) -> str:
    """Return the path as a Mac's disk compares it."""
    return unicodedata.normalize("NFD", path.rstrip("/")).casefold()


def is_storable(character: str) -> bool:
    return not unicodedata.category(character).startswith("C")


def shown(path: str) -> str:
    """Return the path, short and printable."""
    if len(path) > _MAX_NAME:
        path = f"{path[: _MAX_NAME // 2]}…{path[-_MAX_NAME // 2 :]}"
    return "".join(character if character.isprintable() else "?" for character in path)


def listed(files: Sequence[UploadFile]) -> str:
    """Name the first few of `files`, each with its problem if it has one."""
    return _first_few([shown(f.path) + (f.problem and f" ({f.problem})") for f in files])


def what_was_found(files: Sequence[UploadFile]) -> str:
    return f"Found: {listed(files)}." if files else "The upload has no files."


def some(names: Sequence[str]) -> str:
    """Name the first few of `names`."""
    return _first_few([shown(name) for name in names])


def _first_few(texts: Sequence[str]) -> str:
    more = f" and {len(texts) - _MAX_NAMED:,} more" if len(texts) > _MAX_NAMED else ""
    return ", ".join(texts[:_MAX_NAMED]) + more


def past_size(max_bytes: int) -> Unreadable:
    size = f"{max_bytes / 2**20:.3g} MB" if max_bytes >= 2**20 else f"{max_bytes:,} bytes"
    return Unreadable(f"past the size limit of {size}")


def past_count(max_files: int) -> Unreadable:
    return Unreadable(f"past the limit of {max_files:,} files")
