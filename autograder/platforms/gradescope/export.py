"""Gradescope's "Export Submissions": a folder for each, and `submission_metadata.yml`."""

import re
from collections.abc import Sequence

from ...submission.tree import Node, reading
from ...submission.types import UploadPath
from ..base import ClassFolder, Entry, Found, Platform
from ..folder import submissions

METADATA = "submission_metadata.yml"

_EXPORTED = re.compile(r"submission_\d+")


def _recognizes(nodes: Sequence[Node]) -> bool:
    folders = [node.name for node in nodes if node.is_folder]
    has_metadata = any(node.name == METADATA for node in nodes)
    return has_metadata or bool(folders and all(map(_EXPORTED.fullmatch, folders)))


def _read(folder: ClassFolder) -> Found:
    entries = {}
    for node in folder.nodes:
        if node.name == METADATA:
            from .export_metadata import read_entries  # PyYAML isn't installed on Gradescope

            place = folder.place(METADATA)
            with reading(UploadPath(place.path / place.inside)):
                entries = read_entries(node, folder)
    for node in submissions([node for node in folder.nodes if node.name not in entries]):
        if node.is_folder:
            entries[node.name] = Entry(node.name, folder.place(node.name))
    return Found(list(entries.values()), {METADATA, *entries})


PLATFORM = Platform(_recognizes, _read)
