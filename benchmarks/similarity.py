"""Measures the search for similar submissions: `python -m benchmarks.similarity [FOLDER...]`.

With no folder, it plants disguised copies in classes of 200, 500 and 5,000. With folders of Python
files, it says how many files in each are listed.
"""

import ast
import builtins
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Sequence
from pathlib import Path

from autograder.batch.similarity import Comparison, Pair, Work

from .classes import ROOT, write_class


def renamed(source: str) -> str:
    """Return the code with a new name for each argument and variable."""
    tree = ast.parse(source)
    bound = {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef):
            names = (name for name in ast.walk(node) if isinstance(name, ast.Name))
            bound |= {name.id for name in names if isinstance(name.ctx, ast.Store)}
    new = {name: f"v{number}" for number, name in enumerate(sorted(bound - {*dir(builtins)}))}
    for node in ast.walk(tree):
        if isinstance(node, ast.Name):
            node.id = new.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = new.get(node.arg, node.arg)
    return ast.unparse(tree)


def reordered(source: str) -> str:
    """Return the code with its functions in the opposite order."""
    tree = ast.parse(source)
    functions = [node for node in tree.body if isinstance(node, ast.FunctionDef)]
    tree.body = [functions.pop() if isinstance(n, ast.FunctionDef) else n for n in tree.body]
    return ast.unparse(tree)


def commented(source: str) -> str:
    """Return the code with a comment on every line."""
    lines = ast.unparse(ast.parse(source)).splitlines()
    return "".join(f"{line}  # step {n}: it's x[{n}] + 1\n" for n, line in enumerate(lines))


def reformatted(source: str) -> str:
    """Return the code with tabs, blank lines and a line break after each opening bracket."""
    lines = ast.unparse(ast.parse(source)).replace("    ", "\t").splitlines()
    return "\n\n".join(line if "'" in line else line.replace("(", " (\n") for line in lines)


def padded(source: str) -> str:
    """Return the code with a useless statement before each loop and each return."""
    lines = []
    for number, line in enumerate(ast.unparse(ast.parse(source)).splitlines()):
        if line.lstrip().startswith(("for ", "return ")):
            lines.append(line.removesuffix(line.lstrip()) + f"unused = {number} * 2")
        lines.append(line)
    return "\n".join(lines)


DISGUISES: list[Callable[[str], str]] = [renamed, reordered, commented, reformatted, padded]


def plant_copies(folder: Path) -> set[str]:
    """Add a solution to the class, and a copy of it in each disguise. Return their names."""
    original = (ROOT / "tests/solutions/containers.py").read_text()
    sources = {"original": original} | {hide.__name__: hide(original) for hide in DISGUISES}
    for name, source in sources.items():
        (folder / name).mkdir()
        (folder / name / "nb.py").write_text(source)
    return set(sources)


def _compare(paths: Sequence[Path]) -> list[Pair]:
    return Comparison((Work([path.read_text()]) for path in paths), given=()).pairs()


def _measure(size: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        planted = plant_copies(write_class(Path(folder), size, mixed=True))
        paths = sorted(Path(folder).glob("*/nb.py"))
        began = time.process_time()
        pairs = _compare(paths)
        each = 1000 * (time.process_time() - began) / len(paths)
        tracemalloc.start()
        _compare(paths)
        megabytes = tracemalloc.get_traced_memory()[1] / 2**20
        tracemalloc.stop()
    top = sum({paths[number].parent.name for number in pair[:2]} <= planted for pair in pairs[:15])
    print(f"{size} mixed: {each:.2f} ms each, {megabytes:.1f} MB; {len(pairs)} pairs,", end=" ")
    print(f"with {top} of the 15 planted ones at the top")


def _survey(folder: Path) -> None:
    paths = sorted(folder.glob("*.py"))
    pairs = _compare(paths)
    listed = {number for pair in pairs for number in (pair.first, pair.second)}
    print(f"{folder}: {len(listed)} of {len(paths)} files, in {len(pairs)} pairs", end=" ")
    print(f"({sum(pair.twins for pair in pairs)} of twins)")


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        _survey(Path(argument))
    for size in () if sys.argv[1:] else (200, 500, 5000):
        _measure(size)
