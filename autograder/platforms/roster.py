"""A class as a list of submissions, each with its authors where they are known."""

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..submission.listing import shown
from ..submission.tree import class_zip, locate, reading
from ..submission.types import UploadPath
from .gradescope.export import Member, Record, read_records
from .layout import METADATA, Layout, find_layout, is_one_upload
from .names import folder_names

__all__ = ["Entry", "Member", "read_class"]

_SUFFIX = re.compile(r"(?i)(?<=.)\.(py\.txt|\w{1,5})$")


@dataclass(frozen=True)
class Entry:
    name: str  # unique on any disk, the same on every run, and safe as a folder's name
    place: UploadPath
    members: tuple[Member, ...] = ()
    submitted_at: str = ""  # ISO 8601
    previous_score: float | None = None


def read_class(path: Path, filename: str) -> list[Entry]:
    """Everyone in a Gradescope export, or in a folder or zip of submissions, in order of name."""
    with reading(UploadPath(path)):
        layout = _layout(path, filename)
        records = _records(layout)
    items = layout.submissions
    for name, count in Counter(item.name for item in items).items():
        if count > 1:
            raise UserError(f"{path} holds {count} different things named {shown(name)}.")
    stems = {name: name for name in records}
    stems |= {i.name: i.name if i.is_folder else _SUFFIX.sub("", i.name) for i in items}
    if not stems:
        raise UserError(
            f"{path} holds no submissions. Expected Gradescope's export, "
            "or a folder with a folder, zip or file of code for each student."
        )
    entries = []
    for source, name in folder_names(stems).items():
        record = records.get(source, Record())
        place = layout.place(source)
        entries.append(Entry(name, place, record.members, record.submitted_at, record.score))
    return sorted(entries, key=lambda entry: entry.name)


def _layout(path: Path, filename: str) -> Layout:
    root = locate(UploadPath(path))
    if root.name == METADATA:
        raise UserError(f"{path} is only a part of an export. Give the folder that holds it.")
    if root.is_folder or root.is_zip:
        layout = find_layout(path, class_zip(path) if root.is_zip else root)
        if not is_one_upload(layout, filename):
            return layout
    raise UserError(
        f"{path} looks like one student's upload, not a class. Grade it without --batch, "
        "or give a folder or zip with a folder, zip or file of code for each student."
    )


def _records(layout: Layout) -> dict[str, Record]:
    if layout.metadata is None:
        return {}
    place = layout.place(METADATA)
    name = place.path / place.inside
    with reading(UploadPath(name)), layout.metadata.open() as file:
        return read_records(file, str(name))
