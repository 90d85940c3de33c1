"""Makes classes of distinct submissions to grade."""

import ast
import random
from pathlib import Path

ROOT = Path(__file__).parents[1]
VECTORISED = (ROOT / "reference/nb.py").read_text()
GUARDED = (ROOT / "reference/solutions/guarded.py").read_text()
LOOPS = (ROOT / "reference/solutions/loops.py").read_text()


def wrong_versions() -> dict[str, list[str]]:
    """For each function, source that replaces it with a version that has a mistake."""
    versions: dict[str, list[str]] = {}
    for path in sorted((ROOT / "tests/mistakes").glob("*.py")):
        source = path.read_text()
        versions[path.stem] = [
            f"import math, re\nimport numpy as np\n{ast.get_source_segment(source, node)}\n"
            f"{path.stem} = {node.name}\n"
            for node in ast.parse(source).body
            if isinstance(node, ast.FunctionDef)
        ]
    return versions


def write_class(folder: Path, size: int, *, mixed: bool = False, seed: int = 0) -> Path:
    """In a mixed class, half make one to three mistakes, and a quarter write plain loops."""
    rng, versions = random.Random(seed), wrong_versions()
    for number in range(size):
        source = LOOPS if mixed and number % 8 < 2 else rng.choice([VECTORISED, GUARDED])
        if mixed and number % 2:
            for function in rng.sample(sorted(versions), rng.randint(1, 3)):
                source += rng.choice(versions[function])
        (folder / f"student{number}").mkdir(parents=True)
        (folder / f"student{number}/nb.py").write_text(f"{source}\nSTUDENT = {number}\n")
    return folder


def with_mistakes(count: int, seed: int = 0) -> str:
    rng, versions = random.Random(seed), wrong_versions()
    functions = ["estimate_likelihoods", "log_joint", "featurize", "posterior", "normal_mle"]
    return VECTORISED + "".join(rng.choice(versions[function]) for function in functions[:count])
