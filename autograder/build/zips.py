"""The two zips. The same files always give the same bytes."""

import io
import zipfile
from collections.abc import Mapping

from ..assignment.base import Coursework
from ..assignment.folder import BUNDLED, PACKAGE
from ..files import read_tree
from ..submission.listing import SYSTEM_JUNK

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


def without_junk(files: Files) -> dict[str, bytes]:
    """Return the files without those that Windows, macOS and Office leave in a folder."""
    return {
        path: content
        for path, content in files.items()
        if not any(name in SYSTEM_JUNK or name.startswith("~$") for name in path.lower().split("/"))
    }


def gradescope_files(assignment: Coursework) -> Files:
    """Return the files of autograder.zip: the assignment, the grader and its set-up."""
    grader = read_tree(PACKAGE, _NOT_FOR_GRADING)
    files = assignment.packed() | {f"autograder/{name}": code for name, code in grader.items()}
    # A checkout made on Windows has line ends that bash can't read.
    files |= {name: (BUNDLED / name).read_bytes().replace(b"\r\n", b"\n") for name in _SCRIPTS}
    requirements = (BUNDLED / "requirements.txt").read_bytes()
    return files | {"requirements.txt": requirements.partition(_STAFF_ONLY_REQUIREMENTS)[0]}
