"""Where an upload is, and what reading it gives."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class UploadPath:
    """A file, folder or zip on disk, or the folder or member `inside` the zip at `path`."""

    path: Path
    inside: str = ""
    # Nobody named this upload themselves. So nothing beside it comes along, it is not followed if
    # it is a link, and it is refused if it is absent.
    in_class: bool = False
    # Where a class shares one folder: the names in it that are this student's, each with the
    # name that the student gave the file. A folder with no such name stands for its contents.
    only: tuple[tuple[str, str], ...] | None = None


@dataclass(frozen=True)
class Upload:
    """The files to grade."""

    name: str  # the paths of the graded files within the upload, fit to be shown
    files: Mapping[str, bytes]  # for the working folder, by relative path
    notes: tuple[str, ...]  # sentences for the student
    rivals: tuple[str, ...] = ()  # those of the notes that name versions which were not graded
    renamed: tuple[str, ...] = ()  # for a suite: the files that were handed in under other names


class Refusal(Exception):
    """There is nothing to grade. The message, for the student, says why and what was found."""
