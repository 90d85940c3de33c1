"""Grades the student's folder as Gradescope would, on the public and search cases."""

import hashlib
import json
import os
import zipfile
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, partial
from importlib import metadata
from pathlib import Path
from typing import Any

from ..assignment.catalogue import Catalogue, Explanation
from ..assignment.settings import settings_from
from ..assignment.store import Store, StoredCase
from ..authoring import PUBLIC, SEARCH
from ..feedback.words import NO_COLOUR, diagnosis_text, wrap
from ..grading.checks import group_check, numbered
from ..grading.phases import grade_submission
from ..grading.session import Homework
from ..result import Result
from ..submission.source import helper_source
from ..submission.types import Upload
from ..values import wire
from ..values.compare import problem_with
from ..values.tolerance import Tolerance
from ..worker.imports import import_all
from ..worker.protocol import Outcome, Step
from .connection import LocalConnection


class LocalChecks:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._archive = zipfile.ZipFile(folder / "checks.pyz")
        self._index = json.loads(self._archive.read("index.json"))
        self.functions: list[str] = self._index["functions"]

    def check(self, function: str) -> tuple[str, str]:
        """Return the verdict, which is passed, failed or undecided, and the feedback."""
        if missing := [name for name in self._index["wanted"] if name not in self._files]:
            return "failed", f"There is no {missing[0]} here. Save your work with that name."
        result = self._result
        own = next((other for other in result.to_fix if other.name == function), None)
        if own is None:
            return "passed", ""
        diagnosis = own.diagnosis
        lines = [diagnosis_text(diagnosis).translate(NO_COLOUR).rstrip()] if diagnosis else []
        if diagnosis and diagnosis.undecided:
            return "undecided", lines[0]
        if diagnosis and diagnosis.example and result.how_to_run:
            lines.append(
                f"To run an example, start Python here and first type: {result.how_to_run}"
            )
        return "failed", "\n".join([*lines, *(wrap(f"Note: {note}", 6) for note in result.notes)])

    def differences(self) -> Iterator[str]:
        """Yield each way in which this machine or folder differs from Gradescope's."""
        for name, versions in self._index["versions"].items():
            have = next((found.version for found in metadata.distributions(name=name)), None)
            if have not in versions:
                yield (
                    f"You have {f'{name} {have}' if have else f'no {name}'}, but Gradescope uses "
                    f"{name} {versions[0]}, so your results may differ there. To get the same "
                    "version, run: python -m pip install -r requirements.txt"
                )
        for name, digest in self._index["provided"].items():
            path = self._folder / name
            if not path.exists() or hashlib.sha256(path.read_bytes()).hexdigest() != digest:
                yield f"{name} is missing or changed. Gradescope uses the one from the handout."

    @cached_property
    def _files(self) -> dict[str, bytes]:
        return dict(_python_files(self._folder))

    @cached_property
    def _result(self) -> Result:
        index, files = self._index, self._files
        os.environ["MPLBACKEND"] = "agg"  # or plt.show() would wait for a window to be closed
        code = b"".join(files.values())
        import_all([name for name in index["preload"] if name.encode() in code])
        settings = settings_from(index["settings"])
        store = Store.of(wire.decode(self._archive.read("cases")))
        groups = {f: PUBLIC if store.cases(f, PUBLIC) else SEARCH for f in self.functions}
        specs = [group_check(function, group, 1) for function, group in groups.items()]
        homework = Homework(
            settings=settings,
            wanted=index["wanted"],
            provided=dict.fromkeys(index["provided"], b""),
            packages=index["packages"],
            store=store,
            specs=numbered(specs, settings),
            with_hidden=index["with_hidden"],
            catalogue=cache(partial(self._catalogue, store)),
            connect=partial(LocalConnection, self._folder, index["modules"]),
            reference=lambda: self._recorded_answer,
        )
        return grade_submission(homework, Upload(next(iter(index["wanted"])), files, ()))

    def _catalogue(self, store: Store, function: str) -> Catalogue:
        """Return a catalogue whose predictions were made in advance, as its formulas are secret."""
        hints, predictions, rows = wire.decode(self._archive.read(f"mistakes/{function}"))
        columns = {case: column for column, case in enumerate(store.open_cases(function))}

        def predict(row: Sequence[int], case: StoredCase) -> list[Any]:
            return list(wire.decode(predictions[row[columns[case]]]))

        return Catalogue(hints, [Explanation(ids, partial(predict, row)) for ids, row in rows])

    @cached_property
    def _answers(self) -> list[tuple[Step, bytes]]:
        rows = wire.decode(self._archive.read("answers"))
        return [(Step(*wire.decode(script)[0]), answer) for script, answer in rows]

    def _recorded_answer(self, script: bytes, budget: object) -> Outcome | None:
        """Answer for a prerequisite from a list of the likely calls, as no reference is here."""
        asked, tolerance = Step(*wire.decode(script)[0]), Tolerance(1e-9, 0)
        for known, answer in self._answers:
            if known.name == asked.name and len(known.args) == len(asked.args):
                pairs = [*zip(asked.args, known.args, strict=True), (asked.kwargs, known.kwargs)]
                if not any(problem_with(*pair, tolerance) for pair in pairs):
                    return Outcome("returned", answer)
        return None


def _python_files(folder: Path) -> Iterator[tuple[str, bytes]]:
    for parent, folders, names in os.walk(folder):
        if "pyvenv.cfg" in names or "conda-meta" in folders:
            folders.clear()
        folders[:] = [name for name in folders if name.isidentifier()]
        for path in (Path(parent, name) for name in names if name.endswith(".py")):
            yield path.relative_to(folder).as_posix(), helper_source(path.read_bytes())
