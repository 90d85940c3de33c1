"""From whatever a student handed in to the code to grade and the files that go with it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from .choice import choose
from .companions import Companions
from .listing import Listing, locate, reading
from .place import Refusal, UploadPath
from .wording import listed, shown

__all__ = ["Refusal", "Upload", "UploadPath", "read_upload"]


@dataclass(frozen=True)
class Upload:
    name: str  # the chosen file's path within the upload, fit to be shown
    files: Mapping[str, bytes]  # for the working folder, by relative path
    notes: tuple[str, ...]  # sentences for the student


def read_upload(
    place: UploadPath, wanted: Mapping[str, Sequence[str]], *, max_bytes: int, max_files: int
) -> Upload:
    """Find the file that stands for `filename` and should define `functions`.

    The code and its files together keep within the limits: other files that don't fit are left
    out, with a note. Raises `Refusal` if there is nothing to grade, and `UserError` if `place`
    can't be read.
    """
    [(filename, functions)] = wanted.items()
    with reading(place):
        root = locate(place)
        listing = Listing(root)
        chosen, notes = choose(listing, filename, functions, max_bytes, max_files)
        files = listing.files
        companions = Companions(chosen.file, len(chosen.source), filename, max_bytes, max_files)
        if root.is_folder or root.is_zip:
            companions.take_from_upload(files)
        elif not (place.inside or place.in_class):
            files = companions.take_from_beside(place.path, chosen.source, functions)
    if left_out := [file for file in files if file.problem]:
        notes.append(f"Left out: {listed(left_out)}.")
    return Upload(
        shown(chosen.file.path), {**companions.files, filename: chosen.source}, tuple(notes)
    )
