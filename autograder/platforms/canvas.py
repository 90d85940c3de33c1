"""Canvas's "Download Submissions", and the file that its gradebook imports.

The download is flat: `<name>[_LATE]_<user id>_<attachment id>_<original name>`.
"""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from os.path import basename
from typing import NamedTuple

from ..submission.listing import some
from ..submission.source import is_code
from ..submission.tree import Node
from .base import ClassFolder, Entry, Found, Member, Platform
from .folder import submissions

GRADEBOOK = "canvas-gradebook.csv"

_ANONYMOUS = "anon"
_TAIL = r"_(?:(?P<attachment>\d{1,20})_(?P<original>.+)|(?P<entry>(?:text|link)\.html))"
_NAMES = [
    re.compile(rf"(?P<late>LATE_)?(?P<name>{_ANONYMOUS})_(?P<user>[^\W_]+){_TAIL}"),
    re.compile(rf"(?P<name>[^. ]*?)(?P<late>_LATE|_late)?_(?P<user>\d+){_TAIL}"),
    # A name that ends in a number, such as team_1, gives a second reading.
    re.compile(rf"(?P<name>[^. ]*?_\d+)(?P<late>_LATE|_late)?_(?P<user>\d+){_TAIL}"),
]
# Canvas adds this to a name that the student has uploaded before.
_REPEAT = re.compile(r"(?<=.)-(?:\d{1,3}|[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?=\.|$)")


class _File(NamedTuple):
    attachment: str  # grows with each upload
    stored: str
    original: str
    name: str
    user: str
    late: bool

    @property
    def digits(self) -> tuple[int, int]:
        return len(self.user), len(self.attachment)


def _readings(stored: str) -> Iterator[_File]:
    for found in filter(None, (pattern.fullmatch(stored) for pattern in _NAMES)):
        attachment, original = found["attachment"] or "", found["original"] or found["entry"]
        yield _File(attachment, stored, original, found["name"], found["user"], bool(found["late"]))


def _files(nodes: Sequence[Node]) -> list[_File]:
    """Read each name. Of two readings, take the one whose ids are as long as the class's."""
    readings = [own for node in nodes if not node.is_folder and (own := [*_readings(node.name)])]
    usual = Counter(own[0].digits for own in readings if len(own) == 1)
    return [max(own, key=lambda file: usual[file.digits]) for own in readings]


def _recognizes(nodes: Sequence[Node]) -> bool:
    if not (files := _files(nodes)):
        return False
    # Names that a TA made up can look alike. In ada_2026_10_nb.py, many people share the "user id",
    # and in hw_4_1001_nb.py, one "user" has uploaded the same file for everyone.
    students = {(file.name, file.user) for file in files}
    one_id_each = len(students) == len({file.user for file in files})
    repeats = max(Counter((file.user, file.original) for file in files).values())
    one_name = len({name if name != _ANONYMOUS else user for name, user in students}) == 1
    made_up = not one_id_each or (one_name and repeats > 1)
    return not made_up and 2 * len(files) > len(submissions(nodes))


def _read(folder: ClassFolder) -> Found:
    by_student = defaultdict(list)
    for file in sorted(_files(folder.nodes), key=lambda file: int(file.attachment or 0)):
        by_student[file.name, file.user].append(file)
    found, replaced = Found([], set()), []
    for (name, user), files in by_student.items():
        # The number in data-1.csv may be the student's own, so data keeps that name too.
        data = [f for f in files if not (is_code(f.original) or f.original.endswith(".zip"))]
        latest = {file.original: file.stored for file in data}
        latest |= {_without_repeat_mark(f.original, folder.wanted): f.stored for f in files}
        place = folder.gather((stored, original) for original, stored in latest.items())
        on_time = not any(file.late for file in files)
        found.entries.append(Entry(f"{name}_{user}", place, (Member(name, user),), on_time=on_time))
        found.used |= {file.stored for file in files}
        replaced += [file.stored for file in files if file.stored not in latest.values()]
    if replaced:
        found.remarks.append(f"Not graded, as a later upload replaces each: {some(replaced)}.")
    found.remarks.append(
        "This download is anonymous, so Canvas can't import its scores."
        if any(name == _ANONYMOUS for name, _ in by_student)
        else f"To put the final scores in Canvas, import {GRADEBOOK} into its gradebook."
    )
    return found


def _without_repeat_mark(name: str, wanted: Sequence[str]) -> str:
    """Return the name without Canvas's mark of a repeat. In part-1.py, the number may be ours."""
    if name.lower() in (basename(path).lower() for path in wanted):
        return name
    shorter, stems = _REPEAT.sub("", name), tuple(_letters(basename(path)) for path in wanted)
    needs_number = _letters(name).endswith(stems) and not _letters(shorter).endswith(stems)
    return name if needs_number and len(wanted) > 1 else shorter


def _letters(name: str) -> str:
    """Return the letters and digits of a file's name, without its ending."""
    return re.sub(r"[\W_]", "", name.partition(".")[0].lower())


def _gradebook(
    title: str, max_score: float, scores: Sequence[tuple[Entry, float]]
) -> dict[str, str]:
    rows = [
        (re.sub(r"\W", "", member.name), member.sid, "", score)
        for entry, score in scores
        for member in entry.members
    ]
    if any(row[0] == _ANONYMOUS for row in rows):
        return {}
    text = io.StringIO()
    heading = [("Student", "ID", "Section", title), ("Points Possible", "", "", max_score)]
    csv.writer(text).writerows([*heading, *rows])
    return {GRADEBOOK: text.getvalue()}


PLATFORM = Platform(_recognizes, _read, _gradebook)
