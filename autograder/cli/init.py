"""`autograder init DIR`"""

from argparse import Namespace
from pathlib import Path

from ..assignment.folder import Assignment, editable
from ..assignment.packages import LOCK
from ..build.starter import starter_for
from ..errors import UserError
from ..files import check_writable, files_in

_IGNORED = "# These hold the answers.\nreference/hidden/\ndist/\n\nresults/\n__pycache__/\n*.bak\n"


def main(options: Namespace) -> int:
    folder = options.folder
    check_writable(folder)
    for name in "reference", "student_template":
        if (folder / name).exists():
            raise UserError(f"{folder} already has a {name} folder. Name a new folder.")
    if options.solution and options.assignment:
        raise UserError("Start from a solution or from an assignment, not from both.")
    if options.solution:
        _start_from(options.solution, folder)
    else:
        _copy(editable(options.assignment), folder)
    return 0


def _start_from(solution: Path, folder: Path) -> None:
    starter = starter_for(solution)
    _write(folder, starter.files)
    print(f"Started an assignment in {folder}, to grade {', '.join(starter.graded)}.")
    for module in starter.unknown_imports:
        print(
            f"{solution.name} imports {module}. If that is a package, list it under `packages` in "
            "reference/assignment.toml. If it is a file to give students, put it in "
            "reference/provided/."
        )
    print(
        f"Students get the signatures and docstrings of what is graded in {solution.name}, and any "
        "code that you mark with the comment `# given`."
    )
    print("Put any data files that it reads in reference/provided/. Students get those too.")
    print("Fill in reference/cases.py there, then run `autograder build` in that folder.")


def _copy(source: Assignment, folder: Path) -> None:
    # Too much data, or packages that can't be installed, are refused before anything is written.
    source.provided  # noqa: B018
    source.environment.activate()  # before NumPy is imported
    from ..assignment.hidden import corpus_in_use, regenerate

    paths = [*files_in(source.reference, leave_out={"hidden"}), *source.root.glob(LOCK)]
    paths += files_in(source.template) if source.template.is_dir() else []
    _write(folder, {str(path.relative_to(source.root)): path.read_bytes() for path in paths})
    store = regenerate(Assignment(folder), None)
    print(f"Copied {source.settings.title} to {folder}, with new hidden data {store.fingerprint}.")
    if corpus_in_use(source):
        print(
            "The original draws on a corpus, which was not copied. To use one here, run "
            "`autograder regenerate --corpus FILE` in the new folder."
        )
    print("Edit reference/ there as you like, then run `autograder build` in that folder.")


def _write(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    with open(folder / ".gitignore", "a") as ignored:
        ignored.write("\n" * bool(ignored.tell()) + _IGNORED)
