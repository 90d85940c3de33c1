"""`checks.pyz`: lets a student run the public checks with only NumPy and pytest.

It holds the grader's own comparison and diagnosis, and data. The mistakes' formulas would give the
solution away, so it has only what each returns on the public cases.
"""

import hashlib
import io
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..assignment.catalogue import Catalogue, read_catalogues
from ..assignment.folder import PACKAGE, Assignment
from ..assignment.store import Store, StoredCase, pack
from ..authoring import PUBLIC, SEARCH
from ..grading.result import CheckResult, functions_of
from ..values import wire
from .zips import zipped

ARCHIVE = "checks.pyz"
TEST_FILE = '''"""The public checks. Run `python -m pytest` in this folder."""

import sys
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE / "checks.pyz"))

from autograder.local.checks import Practice  # noqa: E402

practice = Practice(HERE)


@pytest.mark.parametrize("function", practice.functions)
def test_public(function: str) -> None:
    verdict, feedback = practice.check(function)
    if verdict == "failed":
        pytest.fail(feedback, pytrace=False)
    if verdict == "undecided":
        pytest.xfail(feedback)
'''

_MODULES = """
    authoring errors text values/compare assignment/store local/checks local/clock
    grading/diagnosis grading/findings grading/observation grading/result values/show
    grading/wording worker/program worker/protocol worker/stand_ins worker/statements
    worker/prints worker/sources values/wire
""".split()  # noqa: SIM905


def local_checks(
    assignment: Assignment, store: Store, checks: Sequence[CheckResult], existing: bytes | None
) -> bytes:
    """`existing` is kept if it is up to date: the last digits of its data vary by machine."""
    settings = assignment.settings
    functions = functions_of(check for check in checks if PUBLIC in check.groups)
    files = {f"autograder/{name}.py": (PACKAGE / f"{name}.py").read_bytes() for name in _MODULES}
    files |= {f"{name.rpartition('/')[0]}/__init__.py": b"" for name in list(files)}
    files["index"] = wire.encode(
        {
            "filename": assignment.filename,
            "salvage": settings.salvage,
            "limits": vars(settings.limits),
            "tolerances": {function: settings.tolerance(function) for function in functions},
            "prerequisites": {function: settings.prerequisites(function) for function in functions},
        }
    )
    made_of = [
        sorted(files.items()),
        store.header.sources,
        (PACKAGE / "build/local_checks.py").read_bytes(),
    ]
    files["version"] = hashlib.sha256(repr(made_of).encode()).hexdigest().encode()
    with (
        suppress(zipfile.BadZipFile, KeyError),
        zipfile.ZipFile(io.BytesIO(existing or b"")) as old,
    ):
        if existing and old.read("version") == files["version"]:
            return existing

    catalogues = read_catalogues(assignment)
    for function in functions:
        public, search = store.cases(function, PUBLIC), store.cases(function, SEARCH)
        catalogue = catalogues.get(function, Catalogue())
        files[f"data/{function}"] = wire.encode(
            {
                "public": pack(public),
                "search": pack(search),
                "hints": catalogue.hints,
                **_predictions(catalogue, [*search, *public]),
                "answers": _answers(assignment, store, function),
            }
        )
    return zipped(files)


def _predictions(catalogue: Catalogue, cases: list[StoredCase]) -> dict[str, Any]:
    """Each distinct prediction once, and each distinct explanation as a row of their numbers."""
    numbers: dict[bytes, int] = {}
    rows: dict[tuple[int, ...], tuple[str, ...]] = {}
    for explanation in catalogue.explanations:
        encoded = (wire.encode([*map(_coarse, explanation.predict(case))]) for case in cases)
        row = tuple(numbers.setdefault(prediction, len(numbers)) for prediction in encoded)
        rows.setdefault(row, explanation.ids)
    return {"predictions": list(numbers), "explanations": [[ids, row] for row, ids in rows.items()]}


def _coarse(value: Any) -> Any:
    """To eight digits or so, which is finer than the tolerance and compresses to half."""
    if isinstance(value, np.ndarray) and value.dtype == np.float64:
        return (value.ravel().view(np.int64) >> 24 << 24).view(np.float64).reshape(value.shape)
    return value


def _answers(assignment: Assignment, store: Store, function: str) -> list[list[Any]]:
    """For follow-through: the prerequisites' answers to the calls that are likely to be made."""
    prerequisites = assignment.settings.prerequisites(function)
    if not prerequisites:
        return []
    solution = assignment.load(assignment.solution.stem)
    originals = {name: getattr(solution, name) for name in prerequisites if hasattr(solution, name)}
    cases = [*store.cases(function, PUBLIC), *store.cases(function, SEARCH)]
    calls = [wire.encode(case.args) for case in cases]

    def recorded(original: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            calls.append(wire.encode(list(args)))
            return original(*args, **kwargs)

        return call

    vars(solution).update({name: recorded(original) for name, original in originals.items()})
    try:
        for case in cases:
            getattr(solution, case.steps[0].name)(*case.steps[0].args or ())
    finally:
        vars(solution).update(originals)

    answers = []
    for name, original in originals.items():
        forms = [_form(case.args) for case in store.cases(name, PUBLIC)]
        for call in dict.fromkeys(calls):
            if _form(wire.decode(call)) in forms:
                with suppress(Exception):  # then it wasn't a valid call
                    answers.append([name, wire.decode(call), original(*wire.decode(call))])
    return answers


def _form(args: list[Any]) -> list[object]:
    return [(type(arg), getattr(arg, "ndim", 0)) for arg in args]
