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
from typing import Any

from ..assignment.base import Coursework
from ..assignment.folder import Assignment
from ..assignment.packages import LOCK, canonical
from ..result import Result
from .audit import Claim
from .zips import Files, zipped


def zip_claim(assignment: Assignment, files: Files, reference: Result, *, confined: bool) -> Claim:
    failures = list(_missing_imports(assignment, files))
    failures = failures or list(_differences(assignment, files, reference, confined=confined))
    return Claim("The zip grades as the folder does", f"{len(files)} files", failures)


def graded_by_zip(assignment: Coursework, files: Files, upload: Files, *, confined: bool) -> Any:
    """Grade with the unpacked zip's own copy of the grader. Return its results, or its error."""
    with tempfile.TemporaryDirectory() as name:
        source, work, out = Path(name, "source"), Path(name, "submission"), Path(name, "results")
        zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(source)
        zipfile.ZipFile(io.BytesIO(zipped(upload))).extractall(work)
        if assignment.environment.folder is None:  # this Python may not run the zip's own NumPy
            (source / LOCK).unlink()
            (source / "student_template").mkdir()
        start = f"import sys; sys.path.insert(0, {str(source)!r}); import autograder.__main__"
        command = [sys.executable, "-I", "-B", "-c", start, "grade", str(work), "--out", str(out)]
        command += ["--assignment", str(source), *["--no-sandbox"] * (not confined)]
        done = subprocess.run(command, capture_output=True, text=True, cwd=name, check=False)
        if done.returncode:
            return done.stderr.strip().replace(f"{source}/", "")
        return json.loads((out / "results.json").read_bytes())


def _differences(
    assignment: Assignment, files: Files, reference: Result, *, confined: bool
) -> Iterator[str]:
    """Yield each way in which the zip grades the reference differently."""
    results = graded_by_zip(assignment, files, assignment.solution_files(), confined=confined)
    if isinstance(results, str):
        yield results
        return
    theirs = [(test["number"], test["score"], test["max_score"]) for test in results["tests"]]
    if theirs != [(check.number, check.score, check.max_score) for check in reference.checks]:
        most = sum(row[2] for row in theirs)
        yield (
            f"from the zip the reference earns {results['score']} of {most:g}. Files whose names "
            "start with a dot or end in .bak, and those outside reference/, are not packed."
        )
    elif results["extra_data"]["fingerprint"] != reference.fingerprint:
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
