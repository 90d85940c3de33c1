"""Where a class's submissions lie, and telling a class from one student's upload."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..submission import source
from ..submission.choice import choose
from ..submission.listing import MAX_DEPTH, STAFF_FILES, Listing, contents
from ..submission.tree import Node, Unreadable, locate, open_zip, reading
from ..submission.types import Refusal, UploadPath

METADATA = "submission_metadata.yml"

# Two solutions may be one student's two versions; beside the rightly named file, so may several.
_SOLUTIONS_IN_A_CLASS, _SOLUTIONS_BESIDE_THE_HOMEWORK = 3, 10
_MAX_SAMPLED, _MAX_SAMPLE_BYTES = 100, 10 * 2**20
_PAPERWORK = (".csv", ".tsv", ".xlsx", ".md", ".txt", ".json", ".yml", ".toml", ".log", ".pyz")
_EXPORTED = re.compile(r"submission_\d+")


@dataclass(frozen=True)
class Layout:
    """The folder that holds a class's submissions, on disk or `inside` the zip at `path`."""

    path: Path
    inside: str | None  # None on disk; otherwise empty, or with a final slash
    items: Sequence[Node]

    @property
    def metadata(self) -> Node | None:
        return next((item for item in self.items if item.name == METADATA), None)

    @property
    def submissions(self) -> list[Node]:
        """All but the staff's paperwork: a student who sent only a PDF is still in the class."""
        return [item for item in self.items if "/" not in item.name and not _is_paperwork(item)]

    @property
    def is_export(self) -> bool:
        folders = [item.name for item in self.items if item.is_folder]
        return bool(self.metadata or (folders and all(map(_EXPORTED.fullmatch, folders))))

    def place(self, name: str) -> UploadPath:
        if self.inside is None:
            return UploadPath(self.path / name, in_class=True)
        return UploadPath(self.path, self.inside + name, in_class=True)


def find_layout(path: Path, root: Node) -> Layout:
    """Look through the folders that only wrap the class. `root` is `path`, opened if a zip."""
    layout = Layout(path, None if path.is_dir() else "", contents(root))
    for _ in range(MAX_DEPTH):
        if layout.is_export or len(layout.submissions) != 1:
            break
        [only] = layout.submissions
        if only.is_folder and layout.inside is None:
            layout = Layout(layout.path / only.name, None, contents(only))
        elif only.is_folder:
            layout = Layout(layout.path, f"{layout.inside}{only.name}/", contents(only))
        elif only.is_zip and layout.inside is None:
            layout = Layout(layout.path / only.name, "", contents(open_zip(only)))
        else:
            break
    return layout


def looks_like_class(path: Path, filename: str, functions: Sequence[str]) -> bool:
    """Whether `path` holds many students' work. In doubt, or if it can't be read, it doesn't."""
    if path.suffix.lower() != ".zip" and not path.is_dir():
        return False
    try:
        with reading(UploadPath(path)):
            root = locate(UploadPath(path))
            layout = find_layout(path, open_zip(root) if root.is_zip else root)
            items = layout.submissions
            if layout.is_export and (layout.metadata or len(items) > 1):
                return True
            named = any(_is_named(item, filename) for item in items)
            enough = _SOLUTIONS_BESIDE_THE_HOMEWORK if named else _SOLUTIONS_IN_A_CLASS
            return _has_solutions(enough, items, filename, functions)
    except UserError:
        return False


def is_one_upload(layout: Layout, filename: str) -> bool:
    """Whether the homework itself lies here, without two others that define what it does."""
    items = layout.submissions
    named = [item for item in items if _is_named(item, filename)]
    if layout.is_export or not named:
        return False
    functions = source.top_level_names(_code(named[0], filename, ()))
    return not _has_solutions(_SOLUTIONS_IN_A_CLASS, items, filename, functions)


def _is_paperwork(item: Node) -> bool:
    name = item.name.lower()
    if item.is_folder or source.is_code(name):
        return False
    return name in STAFF_FILES or name.startswith("readme") or name.endswith(_PAPERWORK)


def _is_named(item: Node, filename: str) -> bool:
    """Whether it has the homework's name, or a numbered copy's, with nobody's name added."""
    pattern = rf"{re.escape(filename.removesuffix('.py'))}[\W\d_]*\.(py|py\.txt|ipynb)"
    return not item.is_folder and re.fullmatch(pattern, item.name, re.IGNORECASE) is not None


def _has_solutions(
    enough: int, items: Sequence[Node], filename: str, functions: Sequence[str]
) -> bool:
    if len(items) < enough:
        return False
    codes = (_code(item, filename, functions) for item in items[:_MAX_SAMPLED])
    solutions = (c for c in codes if 2 * len(source.definitions(c, functions)) > len(functions))
    return len(list(islice(solutions, enough))) == enough


def _code(item: Node, filename: str, functions: Sequence[str]) -> bytes:
    try:
        chosen, _ = choose(Listing(item), {filename: functions}, _MAX_SAMPLE_BYTES, _MAX_SAMPLED)
        return chosen[filename].code.source
    except (Refusal, Unreadable):
        return b""
