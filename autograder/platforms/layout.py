"""Finds where a class lies and which platform it is from, and tells a class from one upload."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from ..errors import UserError
from ..submission import source
from ..submission.choice import choose
from ..submission.listing import MAX_DEPTH, Listing, contents
from ..submission.tree import Node, Unreadable, class_zip, locate, open_zip, reading
from ..submission.types import Refusal, UploadPath
from . import blackboard, canvas, moodle
from . import folder as plain
from .base import ClassFolder, Platform
from .gradescope import export

# The first that recognizes a folder reads it. The loosest pattern of names comes last.
PLATFORMS = (export.PLATFORM, moodle.PLATFORM, blackboard.PLATFORM, canvas.PLATFORM, plain.PLATFORM)

# Two solutions may be one student's two versions; beside the rightly named file, so may several.
_SOLUTIONS_IN_A_CLASS, _SOLUTIONS_BESIDE_THE_HOMEWORK = 3, 10
_MAX_SAMPLED, _MAX_SAMPLE_BYTES = 100, 10 * 2**20


def find_class(path: Path, root: Node) -> tuple[ClassFolder, Platform]:
    """Look through the folders that only wrap the class. `root` is `path`, opened if a zip."""
    folder = ClassFolder(path, None if path.is_dir() else "", _listed(root))
    for _ in range(MAX_DEPTH):
        platform = next(platform for platform in PLATFORMS if platform.recognizes(folder.nodes))
        if platform is not plain.PLATFORM:
            return folder, platform
        submissions = (node for node in folder.nodes if plain.submissions([node]))
        match list(islice(submissions, 2)), folder.inside:
            case [only], None if only.is_folder:
                folder = ClassFolder(folder.path / only.name, None, _listed(only))
            case [only], inside if only.is_folder:
                folder = ClassFolder(folder.path, f"{inside}{only.name}/", _listed(only))
            case [only], None if only.is_zip and not only.problem:
                archive = folder.path / only.name
                folder = ClassFolder(archive, "", _listed(class_zip(archive)))
            case _:
                break
    return folder, plain.PLATFORM


def looks_like_class(path: Path, filename: str, functions: Sequence[str]) -> bool:
    """Return whether `path` holds many students' work. In doubt, or unread, it doesn't."""
    if path.suffix.lower() != ".zip" and not path.is_dir():
        return False
    try:
        with reading(UploadPath(path)):
            root = locate(UploadPath(path))
            folder, platform = find_class(path, open_zip(root) if root.is_zip else root)
            if any(node.name == export.METADATA for node in folder.nodes):
                return True
            nodes = plain.submissions(folder.nodes)
            named = any(plain.is_named(node, filename) for node in nodes)
            if platform is not plain.PLATFORM and not named:
                return len(platform.read(folder).entries) > 1
            enough = _SOLUTIONS_BESIDE_THE_HOMEWORK if named else _SOLUTIONS_IN_A_CLASS
            return _has_solutions(enough, nodes, filename, functions)
    except UserError:
        return False


def is_one_upload(folder: ClassFolder, filename: str) -> bool:
    """Return whether the homework itself lies here, without two others like it."""
    named = [node for node in folder.nodes if plain.is_named(node, filename)]
    if not named:
        return False
    functions = source.top_level_names(_code(named[0], filename, ()))
    nodes = plain.submissions(folder.nodes)
    return not _has_solutions(_SOLUTIONS_IN_A_CLASS, nodes, filename, functions)


def _listed(folder: Node) -> list[Node]:
    """Return a folder's contents. What looks like junk may be named after a student, and stays."""
    kept = {node.name for node in contents(folder)}
    return [
        node
        for node in folder.children()
        if node.name in kept
        or (node.name.count("_") >= 3 and not node.name.startswith(("._", "__")))
    ]


def _has_solutions(
    enough: int, nodes: Sequence[Node], filename: str, functions: Sequence[str]
) -> bool:
    """Return whether `enough` of these files and folders define most of the functions."""
    if len(nodes) < enough:
        return False
    codes = (_code(node, filename, functions) for node in nodes[:_MAX_SAMPLED])
    solutions = (c for c in codes if 2 * len(source.definitions(c, functions)) > len(functions))
    return len(list(islice(solutions, enough))) == enough


def _code(node: Node, filename: str, functions: Sequence[str]) -> bytes:
    """Return the code that would be graded if `node` were an upload, or none."""
    try:
        chosen, _ = choose(Listing(node), {filename: functions}, _MAX_SAMPLE_BYTES, _MAX_SAMPLED)
    except (Refusal, Unreadable):
        return b""
    return chosen[filename].code.source
