"""Moodle's "Download all submissions".

Each student has a folder `<name>_<participant id>_assignsubmission_file`, and another for any
online text. With folders turned off, those names come before each file's own.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from ..submission.tree import Node
from .base import ClassFolder, Entry, Found, Member, Platform

_NAME = re.compile(r"(?P<name>.*?)_(?P<id>\d+)_assignsubmission_[a-z]+(?:_(?P<original>.*))?")


def _recognizes(nodes: Sequence[Node]) -> bool:
    return any(_NAME.fullmatch(node.name) for node in nodes)


def _read(folder: ClassFolder) -> Found:
    by_student = defaultdict(list)
    for node in folder.nodes:
        if found := _NAME.fullmatch(node.name):
            original = found["original"] or ("" if node.is_folder else node.name)
            by_student[Member(found["name"], found["id"])].append((node.name, original))
    entries = [
        Entry(f"{member.name}_{member.sid}", folder.gather(names), (member,))
        for member, names in by_student.items()
    ]
    return Found(entries, {stored for names in by_student.values() for stored, _ in names})


PLATFORM = Platform(_recognizes, _read)
