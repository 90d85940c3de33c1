"""Works out when each submission of a class was handed in and due, for the late penalty."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timezone, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from ..assignment.settings import nearest
from ..errors import UserError
from .base import Entry, as_label
from .gradescope.metadata import Metadata

_EXAMPLE = '"2026-10-01 23:59 America/New_York"'
_TIME = re.compile(r"(\d{4}[-/]\d\d[-/]\d\d)[T ]+(\d\d?):(\d\d(?::\d\d)?)(?:\.\d+)? *(\S*)")
_ANY_DATE = re.compile(r"\d{1,4}([-/.])\w{1,3}\1\d{1,4}(?![-/.\d])|.{,20}\d:\d\d")


def read_deadline(text: str, zone: tzinfo | None = None) -> datetime:
    """Return the time that a TA typed. `zone` serves if it names none. Raises ValueError."""
    if not (parts := _TIME.fullmatch(text.strip())):
        raise ValueError(f"{text!r} is not a date and a 24-hour time, such as {_EXAMPLE}")
    try:
        time = datetime.fromisoformat(f"{parts[1].replace('/', '-')} {parts[2]:0>2}:{parts[3]}")
        if parts[4] == "Z" or parts[4].startswith(("+", "-")):
            zone = datetime.strptime(parts[4], "%z").tzinfo
        elif "/" in parts[4] or parts[4] == "UTC":  # EST would ignore summer time
            zone = ZoneInfo(parts[4])
        elif parts[4]:
            raise KeyError(parts[4])
    except (ValueError, KeyError, OSError):
        raise ValueError(f"{text!r} is not a real time and time zone, such as {_EXAMPLE}") from None
    if zone is None:
        raise ValueError(f"{text!r} needs a time zone, as in {_EXAMPLE}")
    return time.replace(tzinfo=zone)


def read_extensions(
    path: Path, entries: Sequence[Entry], zone: tzinfo | None
) -> dict[str, datetime]:
    """Return the deadlines in a table of students and times, by the name of the submission."""
    from ..tables import read_table  # which is slow to import, and few runs need it

    try:
        rows, _ = read_table(path)
    except ValueError as error:
        raise UserError(f"Can't use {path}: {error}") from None
    known: dict[str, set[str]] = defaultdict(set)  # the submissions that each label could mean
    for entry in entries:
        for label in entry.labels:
            known[label].add(entry.name)
    deadlines: dict[str, datetime] = {}
    for number, row in rows.items():
        cells = [" ".join(cell.split()) for cell in row if cell.strip()]
        try:
            if extension := _extension(cells, known, zone):
                name, time = extension
                deadlines[name] = max(time, deadlines.get(name, time))
        except ValueError as error:
            raise UserError(f"{path}, line {number}: {error}.") from None
    if not deadlines:
        raise UserError(f"{path} has no line such as: ada@example.edu,2026-10-03 23:59")
    return deadlines


def _extension(
    cells: Sequence[str], known: dict[str, set[str]], zone: tzinfo | None
) -> tuple[str, datetime] | None:
    """Return the submission and the deadline that a row names, or None for a heading."""
    dates = [cell for cell in cells if _ANY_DATE.match(cell)]
    matches = [known[as_label(cell)] for cell in cells if as_label(cell) in known]
    if not (dates or matches):
        return None
    # A name beside an unknown email may be that of a namesake who handed in nothing.
    emails = [cell for cell in cells if "@" in cell]
    is_stranger = emails and not any(as_label(email) in known for email in emails)
    if not matches or (is_stranger and any("@" in label for label in known)):
        who = (emails or cells)[0]
        raise ValueError(
            f"nobody in the class is {who!r}.{nearest(as_label(who), known)} "
            "Correct the line, or remove it if they handed in nothing"
        )
    if len(names := set.intersection(*matches)) != 1:
        either = " or ".join(sorted(names or set.union(*matches)))
        raise ValueError(f"this could be {either}. Name the student by their email or id")
    if len(dates) != 1:
        raise ValueError(f"expected a student and one deadline, such as {_EXAMPLE}")
    return names.pop(), read_deadline(dates[0], zone)


def times_of(entry: Entry, due: datetime | None, extension: datetime | None) -> Metadata:
    """Return when `entry` was handed in and when it was due, or neither if one isn't known.

    A recorded deadline has the student's extension in it, so it comes before the class's `due`.
    """
    submitted, due = entry.recorded[:2] if entry.recorded else (None, due)
    due = max(filter(None, [due, extension]), default=None)
    if due and not submitted and entry.submitted_at:
        time = datetime.fromisoformat(entry.submitted_at).replace(microsecond=0)
        submitted = time.astimezone(due.tzinfo) if time.tzinfo else time.replace(tzinfo=due.tzinfo)
    return Metadata(_fixed(submitted), _fixed(due)) if submitted and due else Metadata()


def _fixed(time: datetime) -> datetime:
    """Return `time` with a plain offset: within one zone, Python subtracts wall-clock times."""
    offset = time.utcoffset()
    assert offset is not None
    return time.replace(tzinfo=timezone(offset))
