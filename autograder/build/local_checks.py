"""`checks.pyz`, with which a student runs the public phase with only pytest and the packages.

It holds the grader's own code, and data. The reference and the mistakes' formulas would give the
solution away, so it has only what they return on the public and search cases.
"""

import ast
import hashlib
import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from ..assignment.catalogue import Catalogue
from ..assignment.folder import PACKAGE, Assignment
from ..assignment.packages import canonical
from ..assignment.reference import ReferenceRunner
from ..assignment.store import Store, StoredCase, is_hidden
from ..files import read_tree
from ..grading.checks import CheckSpec
from ..sandbox.limits import Budget
from ..sandbox.runner import Job
from ..values import wire
from .zips import without_junk, zipped

ARCHIVE = "checks.pyz"
TEST_FILE = '''"""The public checks. Run `python -m pytest` in this folder."""

import sys
import warnings
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
if sys.version_info < (3, 10):  # noqa: UP036
    pytest.exit("These checks need Python 3.10 or later, and this is " + sys.version.split()[0])
if not (HERE / "checks.pyz").exists():
    pytest.exit(
        "checks.pyz is missing. Students: download the handout again. Staff: run `autograder "
        "build`, or ./run_autograder in a clone of the grader."
    )
sys.path.insert(0, str(HERE / "checks.pyz"))

from autograder.local.checks import LocalChecks  # noqa: E402

checks = LocalChecks(HERE)
for difference in checks.differences():
    warnings.warn(difference, stacklevel=1)


@pytest.mark.parametrize("function", checks.functions)
def test_public(function):
    verdict, feedback = checks.check(function)
    if verdict == "failed":
        pytest.fail(feedback, pytrace=False)
    if verdict == "undecided":
        pytest.xfail(feedback)
'''


def local_checks(
    assignment: Assignment, store: Store, specs: Sequence[CheckSpec], lock: str
) -> bytes:
    """Return the archive. One that is up to date is kept, as its last digits vary by machine."""
    public = {}
    for function in (spec.function for spec in specs if spec.checks_cases and not spec.error_text):
        groups = store.groups.get(function, {})
        if shown := {name: cases for name, cases in groups.items() if not is_hidden(name)}:
            public[function] = shown
    index = _index(assignment, specs, list(public), lock)
    files = _modules_for("local/checks.py") | {"index.json": json.dumps(index).encode()}
    this_module = (PACKAGE / "build/local_checks.py").read_bytes()
    made_of = [sorted(files.items()), store.header.sources, this_module]
    files["version"] = hashlib.sha256(repr(made_of).encode()).hexdigest().encode()
    with suppress(OSError, zipfile.BadZipFile, KeyError):
        existing = (assignment.template / ARCHIVE).read_bytes()
        if zipfile.ZipFile(io.BytesIO(existing)).read("version") == files["version"]:
            return existing

    files["cases"] = wire.encode(public)
    files["answers"] = wire.encode(_answers(assignment, store, list(public)))
    for function in public:
        catalogue = assignment.catalogue(function)
        files[f"mistakes/{function}"] = _predictions(catalogue, store.open_cases(function))
    return zipped(files)


def _index(
    assignment: Assignment, specs: Sequence[CheckSpec], functions: list[str], lock: str
) -> dict[str, Any]:
    """Return what the local checks need to know of the assignment, apart from its cases."""
    environment, pins = assignment.environment, re.findall(r"(?m)^([\w.-]+)==([\w.+!]+)", lock)
    provided = without_junk(assignment.provided)
    return {
        "functions": functions,
        "with_hidden": sorted({spec.function for spec in specs if spec.unscored.hidden}),
        "settings": asdict(assignment.settings),
        "wanted": assignment.wanted(spec.function for spec in specs),
        "provided": {name: hashlib.sha256(data).hexdigest() for name, data in provided.items()},
        "packages": environment.names,
        "modules": environment.modules,
        "preload": environment.preload,
        "versions": {
            name: versions
            for name in environment.names
            if (versions := [version for pin, version in pins if canonical(pin) == canonical(name)])
        },
    }


def withdrawn_files(assignment: Assignment) -> list[str]:
    """Return the template's unchanged copies of files that are no longer provided."""
    try:
        with zipfile.ZipFile(assignment.template / ARCHIVE) as archive:
            digests = json.loads(archive.read("index.json"))["provided"]
    except (OSError, zipfile.BadZipFile, KeyError):
        return []
    return [
        name
        for name, content in read_tree(assignment.template).items()
        if name not in assignment.provided
        and digests.get(name) == hashlib.sha256(content).hexdigest()
    ]


def _modules_for(first: str) -> dict[str, bytes]:
    """Return one of our modules and all those that it imports, by their paths in the archive."""
    files, waiting = {}, [PACKAGE / first]
    while waiting:
        path = waiting.pop()
        name = path.relative_to(PACKAGE.parent).as_posix()
        if path.exists() and name not in files:
            files[name] = path.read_bytes()
            files[f"{name.rpartition('/')[0]}/__init__.py"] = b""
            for node in ast.parse(files[name]).body:
                if isinstance(node, ast.ImportFrom) and node.level:
                    base = path.parents[node.level - 1].joinpath(*(node.module or "").split("."))
                    waiting.append(base.with_suffix(".py"))
                    waiting += [base / f"{alias.name}.py" for alias in node.names]
    return files


def _predictions(catalogue: Catalogue, cases: list[StoredCase]) -> bytes:
    """Encode each distinct prediction once, and each explanation as a row of their numbers."""
    numbers: dict[bytes, int] = {}
    rows: dict[object, None] = {}
    for explanation in catalogue.explanations:
        encoded = (wire.encode([*map(_coarse, explanation.predict(case))]) for case in cases)
        row = tuple(numbers.setdefault(prediction, len(numbers)) for prediction in encoded)
        rows[explanation.ids, row] = None
    return wire.encode([catalogue.hints, list(numbers), list(rows)])


def _coarse(value: Any) -> Any:
    """Keep eight digits or so, which is finer than the tolerance and compresses to half."""
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        return (value.ravel().view(np.int64) >> 24 << 24).view(np.float64).reshape(value.shape)
    return value


def _answers(
    assignment: Assignment, store: Store, functions: list[str]
) -> list[tuple[bytes, bytes]]:
    """Return the prerequisites' answers to the calls that students are likely to make."""
    answers: dict[bytes, bytes] = {}
    with (
        closing(ReferenceRunner.trusted(assignment)) as watched,
        closing(ReferenceRunner.trusted(assignment)) as reference,
    ):
        for function in functions:
            prerequisites = assignment.settings.prerequisites(function)
            examples = [case for name in prerequisites for case in store.open_cases(name)]
            if not examples:
                continue
            ask = reference.answerer(functions)

            def answer(name: str, args: Sequence[Any]) -> object:
                script = wire.encode([[name, list(args)]])
                outcome = ask(script, Budget(60, 120))  # noqa: B023
                if outcome.kind != "returned":
                    return "It has no answer."
                return [answers.setdefault(script, outcome.value), True]

            calls = _calls_made(watched, functions, store.open_cases(function), examples, answer)
            forms = {(case.steps[0].name, _form(case.steps[0].args)) for case in examples}
            for args in list(calls):
                for name, _ in sorted(form for form in forms if form[1] == _form(args)):
                    answer(name, args)
    return list(answers.items())


def _calls_made(
    reference: ReferenceRunner,
    functions: list[str],
    cases: list[StoredCase],
    examples: list[StoredCase],
    answer: Callable[[str, Sequence[Any]], object],
) -> Iterator[Sequence[Any]]:
    """Yield the cases' own arguments, and those that the reference passes to each prerequisite."""
    yield from (case.steps[0].args for case in cases)
    runner, asked = reference.fresh(functions), []

    def record(question: bytes) -> Any:
        name, args, _ = wire.decode(question)
        asked.append(args)
        return answer(name, args)

    for example in {case.steps[0].name: case for case in examples}.values():
        runner.stand_in([(example.script, False)], record)
        runner.run([Job([case.script for case in cases], runner.budget(600))])
    runner.stop()
    yield from asked


def _form(args: Sequence[Any]) -> tuple[tuple[str, int], ...]:
    """Return each argument's type and dimensions, which show the functions that could take it."""
    return tuple((type(arg).__name__, getattr(arg, "ndim", 0)) for arg in args)
