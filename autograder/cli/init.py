"""`autograder init DIR`"""

from argparse import Namespace

from ..assignment.folder import Assignment, editable
from ..assignment.hidden import regenerate
from ..errors import UserError
from ..files import check_writable, files_in

_IGNORED = "# These hold the answers.\nreference/hidden/\ndist/\n\nresults/\n__pycache__/\n*.bak\n"


def main(options: Namespace) -> int:
    source, folder = editable(options.assignment), options.folder
    check_writable(folder)
    for name in "reference", "student_template":
        if (folder / name).exists():
            raise UserError(f"{folder} already has a {name} folder. Name a new folder.")
    parts = [part for part in (source.reference, source.template) if part.is_dir()]
    for path in [path for part in parts for path in files_in(part)]:
        target = folder / path.relative_to(source.root)
        target.parent.mkdir(parents=True, exist_ok=True)
        target.write_bytes(path.read_bytes())
    with open(folder / ".gitignore", "a") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + _IGNORED)
    store = regenerate(Assignment(folder), None)
    print(f"Copied {source.settings.title} to {folder}, with new hidden data {store.fingerprint}.")
    print("Edit reference/ there as you like, then run `autograder build` in that folder.")
    return 0
