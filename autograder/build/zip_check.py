"""Proves the packed autograder.zip itself, as that is what Gradescope will run."""

import ast
import io
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from importlib.metadata import packages_distributions
from pathlib import Path

from ..assignment.base import Coursework
from ..assignment.folder import Assignment
from ..assignment.packages import LOCK, canonical
from ..result import Result
from .audit import Claim
from .zips import Files, zipped


def zip_claim(assignment: Assignment, files: Files, reference: Result, *, confined: bool) -> Claim:
    failures = list(_missing_imports(assignment, files))
    if not failures:
        solution = assignment.solution_files()
        failures += differences(assignment, files, solution, reference, confined=confined)
    return Claim("The zip grades as the folder does", f"{len(files)} files", failures)


def differences(
    assignment: Coursework, files: Files, upload: Files, expected: Result, *, confined: bool
) -> Iterator[str]:
    """Grade `upload` with the zip's own copy of the grader, and yield what isn't as `expected`."""
    if assignment.environment.folder is None:
        # This Python may not run the zip's NumPy, so leave out the two files that pin it.
        files = {name: files[name] for name in files.keys() - {LOCK, "requirements.txt"}}
    with tempfile.TemporaryDirectory() as name:
        source, work, out = Path(name, "source"), Path(name, "submission"), Path(name, "results")
        zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(source)
        zipfile.ZipFile(io.BytesIO(zipped(upload))).extractall(work)
        start = f"import sys; sys.path.insert(0, {str(source)!r}); import autograder.__main__"
        command = [sys.executable, "-I", "-B", "-c", start, "grade", str(work), "--out", str(out)]
        command += ["--assignment", str(source), *["--no-sandbox"] * (not confined)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=name, check=False)
        if done.returncode:
            yield done.stderr.strip().replace(f"{source}/", "")
            return
        results = json.loads((out / "results.json").read_bytes())

    if not isinstance(assignment, Assignment):  # a suite's scores may be random, so skip them
        weights = [(test["name"], test["max_score"]) for test in results["tests"]]
        if weights != [(check.name, check.max_score) for check in expected.checks]:
            yield "the zip lists other tests, or other weights, than the suite does."
        return
    scores = [(test["number"], test["score"], test["max_score"]) for test in results["tests"]]
    if scores != [(check.number, check.score, check.max_score) for check in expected.checks]:
        most = sum(test["max_score"] for test in results["tests"])
        yield (
            f"from the zip the reference earns {results['score']} of {most:g}. Files whose names "
            "start with a dot or end in .bak, and those outside reference/, are not packed."
        )
    elif results["extra_data"]["fingerprint"] != expected.fingerprint:
        yield "the zip makes other hidden data than the folder has."


def _missing_imports(assignment: Assignment, files: Files) -> Iterator[str]:
    """Yield each import, in the code that runs on Gradescope, of something not installed there."""
    required = {
        canonical(name) for name in re.findall(r"(?m)^[\w.-]+", files["requirements.txt"].decode())
    }
    available = {*sys.stdlib_module_names, *assignment.environment.modules, "autograder"}
    available |= {
        m for m, own in packages_distributions().items() if required & {*map(canonical, own)}
    }
    waiting = [name for name in files if re.match(r"reference/(graders/|mistakes\b).*\.py$", name)]
    seen = set(waiting)
    while waiting:
        name = waiting.pop()
        for line, modules in _imports(ast.parse(files[name]), name):
            own = {file for module in modules for file in _files_of(module) if file in files}
            top = modules[0].partition(".")[0]
            if not own and top not in {*available, "reference"}:
                yield (
                    f"{name}, line {line}, imports {top}, which Gradescope won't have. List its "
                    "package under `packages` in assignment.toml."
                )
            waiting += own - seen
            seen |= own


def _files_of(module: str) -> list[str]:
    """Return the paths in the zip at which a module could be."""
    stem = module.replace(".", "/")
    folders = [""] if module.startswith("reference.") else ["reference/", "reference/provided/"]
    return [f"{folder}{stem}{end}" for folder in folders for end in (".py", "/__init__.py")]


def _imports(node: ast.AST, file: str) -> Iterator[tuple[int, list[str]]]:
    """Yield the line of each import that has to work, and the modules that it may name."""
    match node:
        case ast.Import(names):
            yield from ((node.lineno, [alias.name]) for alias in names)
        case ast.ImportFrom(module, names, level):
            base = ".".join([*(file.split("/")[:-level] if level else []), *filter(None, [module])])
            yield node.lineno, [base, *(f"{base}.{alias.name}" for alias in names)]
        case ast.If(test) if "TYPE_CHECKING" in ast.dump(test):
            pass
        case ast.Try(handlers=handlers) if any(
            "Import" in ast.dump(h) or "ModuleNot" in ast.dump(h) for h in handlers
        ):
            pass
        case _:
            for child in ast.iter_child_nodes(node):
                yield from _imports(child, file)
