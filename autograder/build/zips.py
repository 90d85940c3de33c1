"""The two zips. The same files always give the same bytes."""

import io
import zipfile
from collections.abc import Collection, Mapping
from pathlib import Path

from ..assignment.folder import BUNDLED, PACKAGE, Assignment
from ..files import files_in

Files = Mapping[str, bytes]

_SCRIPTS = ("setup.sh", "run_autograder")
_NOT_FOR_GRADING = {"batch", "build", "bundled", "local"}
_STAFF_ONLY_REQUIREMENTS = b"# Not needed on Gradescope"


def zipped(files: Files) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in sorted(files.items()):
            member = zipfile.ZipInfo(name)  # dated 1980
            member.create_system = 3
            member.external_attr = (0o100755 if name in _SCRIPTS else 0o100644) << 16
            archive.writestr(member, content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def read_tree(folder: Path, prefix: str = "", leave_out: Collection[str] = ()) -> dict[str, bytes]:
    paths = files_in(folder, leave_out)
    return {prefix + path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def assignment_files(assignment: Assignment) -> dict[str, bytes]:
    """What grading needs of an assignment: not its corpus, its old seeds or other solutions."""
    files = read_tree(assignment.reference, "reference/", {"sample", "solutions"})
    return files | {"reference/hidden/store": (assignment.hidden / "store").read_bytes()}


def gradescope_files(assignment: Assignment) -> Files:
    files = assignment_files(assignment) | read_tree(PACKAGE, "autograder/", _NOT_FOR_GRADING)
    # A checkout made on Windows has line ends that bash can't read.
    files |= {name: (BUNDLED / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS}
    requirements = (BUNDLED / "requirements.txt").read_bytes()
    return files | {"requirements.txt": requirements.partition(_STAFF_ONLY_REQUIREMENTS)[0]}
