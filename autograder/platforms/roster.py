"""Reads a class, from any platform, as a list of submissions."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..submission.listing import STAFF_FILES, folded, is_storable, shown, some
from ..submission.source import is_code
from ..submission.tree import class_zip, locate, reading
from ..submission.types import UploadPath
from . import folder as plain
from .base import ClassFolder, Entry, Platform
from .gradescope.export import METADATA
from .layout import find_class, is_one_upload


class Roster(NamedTuple):
    entries: list[Entry]  # in order of name
    remarks: list[str]  # sentences for the TA
    platform: Platform
    folder: ClassFolder


def read_roster(path: Path, *wanted: str) -> Roster:
    """Return everyone in a platform's download, or in a folder or zip of submissions.

    `wanted` are the files to hand in. Whatever is not graded is named in a remark.
    """
    with reading(UploadPath(path)):
        folder, platform = _find(path, wanted[0])
        for name, count in Counter(node.name for node in folder.nodes).items():
            if count > 1:
                raise UserError(f"{path} holds {count} different things named {shown(name)}.")
        found = platform.read(replace(folder, wanted=wanted))
        # A TA may have added work that came by email.
        rest = [node for node in folder.nodes if node.name not in found.used]
        added = [n for n in plain.submissions(rest) if n.is_folder or n.is_zip or is_code(n.name)]
    entries = found.entries + [plain.entry(folder, node) for node in added]
    if not entries:
        raise UserError(
            f"{path} holds no submissions. Expected a download from Gradescope, Canvas, Moodle or "
            "Blackboard, or a folder with a folder, zip or file of code for each student."
        )
    if unused := sorted({node.name for node in rest} - {node.name for node in added}):
        found.remarks.append(f"Not graded, as these don't look like submissions: {some(unused)}.")
    named = [replace(e, name=name) for e, name in zip(entries, _folder_names(entries), strict=True)]
    return Roster(sorted(named, key=lambda entry: entry.name), found.remarks, platform, folder)


def _find(path: Path, filename: str) -> tuple[ClassFolder, Platform]:
    root = locate(UploadPath(path))
    if root.name == METADATA:
        raise UserError(f"{path} is only a part of an export. Give the folder that holds it.")
    if root.is_folder or root.is_zip:
        folder, platform = find_class(path, class_zip(path) if root.is_zip else root)
        if platform is not plain.PLATFORM or not is_one_upload(folder, filename):
            return folder, platform
    raise UserError(
        f"{path} looks like one student's upload, not a class. Grade it without --batch, "
        "or give a folder or zip with a folder, zip or file of code for each student."
    )


def _folder_names(entries: Sequence[Entry]) -> list[str]:
    """Return a distinct folder name for each entry: its own name, unless that would clash.

    All who clash give way, so that no name depends on the order or passes to someone else.
    """
    names = [_safe(entry.name) for entry in entries]
    attempt = 0
    while True:
        uses = Counter(map(folded, [*names, *STAFF_FILES]))
        clashing = [index for index, name in enumerate(names) if uses[folded(name)] > 1]
        if not clashing:
            return names
        for index in clashing:
            stored = _stored_name(entries[index])
            mark = zlib.crc32(ascii((stored, attempt)).encode())
            names[index] = f"{_safe(entries[index].name)}-{mark:08x}" if attempt else _safe(stored)
        attempt += 1


def _stored_name(entry: Entry) -> str:
    place = entry.place
    if place.only is not None:
        return place.only[0][0] if place.only else entry.name + entry.submitted_at
    return (place.inside or place.path.name).rpartition("/")[2]


def _safe(name: str) -> str:
    name = "".join(character if is_storable(character) else "_" for character in name)
    name = re.sub(r'[<>:"/\\|?*]', "_", name).encode()[:200].decode(errors="ignore")
    return name.strip(". ") or "_"
