"""A plain folder, with a folder, a zip or a file for each student."""

import re
from collections.abc import Sequence
from os.path import basename

from ..submission import source
from ..submission.listing import STAFF_FILES, contents, is_junk
from ..submission.tree import Node
from .base import ClassFolder, Entry, Found, Platform
from .outputs import JOURNAL, RESULTS

_PAPERWORK = (".csv", ".tsv", ".xlsx", ".md", ".txt", ".json", ".yml", ".toml", ".log", ".pyz")
_SUFFIX = re.compile(r"(?i)(?<=.)\.(py\.txt|\w{1,5})$")


def submissions(nodes: Sequence[Node]) -> list[Node]:
    """Return all but the staff's own files: a student who sent only a PDF is still in the class."""
    return [
        node
        for node in nodes
        if "/" not in node.name and not (is_junk(node.name) or _is_paperwork(node))
    ]


def entry(folder: ClassFolder, node: Node) -> Entry:
    name = node.name if node.is_folder else _SUFFIX.sub("", node.name)
    return Entry(name, folder.place(node.name))


def is_named(node: Node, filename: str) -> bool:
    """Return whether it has the homework's name, or a numbered copy's, with nobody's name added."""
    stem = re.escape(basename(filename).removesuffix(".py"))
    pattern = rf"(?i){stem}[\W\d_]*\.(py|py\.txt|ipynb)"
    return bool(stem and not node.is_folder and re.fullmatch(pattern, node.name))


def _read(folder: ClassFolder) -> Found:
    nodes = submissions(folder.nodes)
    return Found([entry(folder, node) for node in nodes], {node.name for node in nodes})


def _is_paperwork(node: Node) -> bool:
    name = node.name.lower()
    if node.is_folder:
        return _is_output(node)
    if source.is_code(name):
        return False
    if name in STAFF_FILES or name.startswith("readme"):
        return True
    if name.endswith(".txt") and not node.problem:  # it may be code
        return not source.top_level_names(node.read(2**16))
    return name.endswith(_PAPERWORK)


def _is_output(folder: Node, depth: int = 4) -> bool:
    """Return whether grading wrote this folder, and nobody's homework is in it."""
    inside = contents(folder)
    if not depth or any(source.is_code(node.name) or node.is_zip for node in inside):
        return False
    below = [node for node in inside if node.is_folder and node.children()]
    marked = folder.child(JOURNAL) or any(node.name == RESULTS for node in inside)
    return bool(marked or below) and all(_is_output(node, depth - 1) for node in below)


PLATFORM = Platform(lambda nodes: True, _read)
