"""What every platform's module is given, and what it returns."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ..submission.listing import folded
from ..submission.tree import Node
from ..submission.types import UploadPath
from .gradescope.metadata import Metadata


@dataclass(frozen=True)
class Member:
    """One author of a submission. Whatever isn't known is empty."""

    name: str
    sid: str = ""
    email: str = ""


@dataclass(frozen=True)
class Entry:
    """One submission of a class, with all that the platform says of it."""

    name: str  # unique on any disk, the same on every run, and safe as a folder's name
    place: UploadPath
    members: tuple[Member, ...] = ()
    submitted_at: str = ""  # ISO 8601; without an offset, it is the course's local time
    previous_score: float | None = None
    fingerprint: str = ""  # of the hidden data that gave the previous score
    recorded: Metadata | None = None  # the times that the previous run went by
    on_time: bool = False  # by the platform's own account, where it gives no times
    over_limit: bool = False  # the attempt limit refused it, so an earlier submission counts

    @property
    def labels(self) -> set[str]:
        """Return all that staff may call it: its name, and its authors' names, ids and emails."""
        texts = [self.name, *(text for m in self.members for text in (m.name, m.sid, m.email))]
        return {as_label(text) for text in texts if text}


def as_label(text: str) -> str:
    """Return `text` in the form in which it is compared with `Entry.labels`."""
    return folded(" ".join(text.replace("’", "'").split()))


@dataclass(frozen=True)
class ClassFolder:
    """The folder that holds a class's submissions, on disk or `inside` the zip at `path`."""

    path: Path
    inside: str | None  # None on disk; otherwise empty, or with a final slash
    nodes: Sequence[Node]
    wanted: Sequence[str] = ()  # the files that students were asked to hand in

    def place(self, name: str) -> UploadPath:
        """Return the place of a submission that is one file or folder."""
        if self.inside is None:
            return UploadPath(self.path / name, in_class=True)
        return UploadPath(self.path, self.inside + name, in_class=True)

    def gather(self, names: Iterable[tuple[str, str]]) -> UploadPath:
        """Return the place of a submission made of several, each with its original name."""
        return UploadPath(self.path, self.inside or "", in_class=True, only=tuple(names))


@dataclass
class Found:
    """What a platform's module finds in a folder."""

    entries: list[Entry]
    used: set[str]  # the names in the folder that it has accounted for
    remarks: list[str] = field(default_factory=list)  # sentences for the TA


# From the assignment's title, its points and the final scores, to files by their names.
Gradebook = Callable[[str, float, Sequence[tuple[Entry, float]]], dict[str, str]]


class Platform(NamedTuple):
    """A source of classes. To add one, write a module and list it in `layout.PLATFORMS`."""

    recognizes: Callable[[Sequence[Node]], bool]
    read: Callable[[ClassFolder], Found]
    gradebook: Gradebook = lambda title, max_score, scores: {}
