"""Where an upload is, and the refusal to grade it."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class UploadPath:
    """A file, folder or zip on disk, or the folder or member `inside` the zip at `path`."""

    path: Path
    inside: str = ""
    # One of a class, which nobody named themselves: nothing beside it comes along, it is not
    # followed if it is a link, and it is refused if it is absent.
    in_class: bool = False


class Refusal(Exception):
    """There is nothing to grade. The message, for the student, says why and what was found."""
