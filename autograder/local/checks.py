"""Runs one function's public check, with the verdict and hints that Gradescope would give."""

import builtins
import os
import sys
import textwrap
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ..assignment.store import StoredCase, unpack
from ..authoring import top_level_names
from ..grading.findings import finding_from
from ..grading.observation import CaseResult, observe
from ..grading.result import Diagnosis
from ..values import wire
from ..values.compare import problem_with
from ..worker import stand_ins
from ..worker.program import Program
from ..worker.protocol import Outcome
from ..worker.statements import compile_file
from .clock import Clock


class Practice:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._archive = zipfile.ZipFile(folder / "checks.pyz")
        self._index = wire.decode(self._archive.read("index"))
        self._limits = self._index["limits"]
        self.functions = list(self._index["tolerances"])
        self._seen: dict[tuple[str, str], list[CaseResult]] = {}
        self._clock = Clock()

    def check(self, function: str) -> tuple[str, str]:
        """The verdict, which is passed, failed or undecided, and the feedback."""
        with self._running():
            notes = self._program.notes
            if notes and not self._index["salvage"]:
                return "failed", f"Your file must load without any error. {notes[0]}"
            public = self._observed(function, "public")
            if not _any_wrong(public):
                return "passed", ""
            wrong = [
                name for name in self._index["prerequisites"][function] if self._is_faulty(name)
            ]
            if wrong and (verdict := self._follow_through(function, wrong)):
                return verdict
            hung = public[-1].problem == "time"
            search = [] if hung else self._observed(function, "search")
            return "failed", self._feedback(function, [*search, *public])

    @contextmanager
    def _running(self) -> Iterator[None]:
        before = os.getcwd()
        os.chdir(self._folder)
        try:
            with redirect_stdout(sys.stdout), redirect_stderr(sys.stderr), self._clock:
                yield
        finally:
            os.chdir(before)

    @cached_property
    def _program(self) -> Program:
        filename = self._index["filename"]
        salvage, names = self._index["salvage"], top_level_names(self.functions)
        program = Program(filename, self._limits["output_chars"], salvage=salvage, graded=names)
        vars(program.module)["__builtins__"] = vars(builtins) | {"__import__": self._import}
        text, statements = compile_file((self._folder / filename).read_bytes(), filename)
        program.load(text, statements, lambda _: self._clock.start(self._limits["load_seconds"]))
        self._clock.stop()
        return program

    def _import(self, name: str, *args: Any, **kwargs: Any) -> Any:
        """Gradescope has no other packages, so finding one here would be false comfort."""
        top = name.partition(".")[0]
        own = (self._folder / f"{top}.py").exists() or (self._folder / top).is_dir()
        if not (own or top == "numpy" or top in sys.stdlib_module_names):
            raise ModuleNotFoundError(f"No module named {top!r}", name=top)
        return __import__(name, *args, **kwargs)

    def _data(self, function: str) -> Any:
        return wire.decode(self._archive.read(f"data/{function}"))

    def _observed(self, function: str, group: str) -> list[CaseResult]:
        if (function, group) not in self._seen:
            self._seen[function, group] = self._observe(function, group)
        return self._seen[function, group]

    def _observe(self, function: str, group: str) -> list[CaseResult]:
        seconds, seen = self._limits["function_seconds"], []
        self._clock.start(seconds)
        for case in unpack(self._data(function)[group]):
            outcome = self._program.run(case.steps)
            if self._clock.rang:
                reason = f"ran past its time limit of {seconds:g} s"
                outcome = Outcome("time", message=reason, frames=outcome.frames)
            value = wire.as_data(outcome.value)
            seen.append(
                observe(case, outcome._replace(value=value), self._index["tolerances"][function])
            )
            if outcome.kind == "time":
                break
        self._clock.stop()
        return seen

    def _attempts(self, function: str) -> list[CaseResult]:
        return [seen for seen in self._observed(function, "public") if seen.has_right_shape]

    def _is_faulty(self, function: str) -> bool:
        if function not in self.functions or not self._attempts(function):
            return False
        return any(_any_wrong(self._observed(function, group)) for group in ("public", "search"))

    def _follow_through(self, function: str, wrong: list[str]) -> tuple[str, str] | None:
        """With no reference here, prerequisites are answered from a list of the likely calls."""
        answers = self._data(function)["answers"]
        asked: dict[str, bool] = {}  # and whether it was always answered

        def ask(name: str, args: list[Any]) -> Any:
            sent = [wire.as_data(arg) for arg in args]
            for known, arguments, answer in answers:
                pairs = zip(sent, arguments, strict=False)
                if known == name and not any(problem_with(*pair, (1e-6, 0)) for pair in pairs):
                    asked.setdefault(name, True)
                    return wire.as_data(answer)
            asked[name] = False
            raise stand_ins.Unanswered(name)

        namespaces = [(vars(module), dict(vars(module))) for module in self._program.modules]
        stand_ins.install(
            self._program, [self._attempts(name)[0].case.steps[0] for name in wrong], ask
        )
        try:
            public = self._observe(function, "public")
            names, decided = " and ".join(asked), all(asked.values())
            search = self._observe(function, "search") if _any_wrong(public) and decided else []
        finally:
            for namespace, before in namespaces:
                namespace.update(before)
        if not names:
            return None
        if not decided:
            return (
                "undecided",
                f"Fix {names} first. Gradescope grades {function} with that put right.",
            )
        if not _any_wrong(public):
            return "passed", ""
        usable = [seen for seen in search if seen.outcome.error != stand_ins.Unanswered.__name__]
        feedback = self._feedback(function, [*usable, *public])
        return "failed", f"{feedback}\nThis is its own fault, apart from your {names}."

    def _feedback(self, function: str, seen: list[CaseResult]) -> str:
        data = self._data(function)
        scripts = [case.script for group in ("search", "public") for case in unpack(data[group])]
        columns = {script: column for column, script in enumerate(scripts)}
        explanations = [
            _Recorded(ids, row, columns, data["predictions"]) for ids, row in data["explanations"]
        ]
        tolerance = self._index["tolerances"][function]
        finding = finding_from(seen, [], explanations, data["hints"], tolerance)
        return "\n".join([*_lines(finding), *(f"Note: {note}" for note in self._program.notes[:5])])


def _any_wrong(seen: Sequence[CaseResult]) -> bool:
    return any(observation.problem for observation in seen)


def _lines(finding: Diagnosis) -> Iterator[str]:
    yield from (textwrap.fill(f"{hint} [{name}]", 92) for name, hint in finding.mistakes)
    if not (example := finding.example):
        yield finding.message
        return
    yield f"Try this:\n    {example.call}\n  Right: {example.expected}"
    yield from [f"  Yours: {example.got}"] * bool(example.got)
    yield f"  {example.problem} {example.advice}".rstrip()
    yield from (
        f"    {file}, line {line}, in {name}: {code}" for file, line, name, code in example.frames
    )
    yield from [f"  It printed:\n{textwrap.indent(example.printed, '    | ')}"] * bool(
        example.printed
    )


@dataclass
class _Recorded:
    """An explanation whose predictions were worked out in advance."""

    ids: tuple[str, ...]
    row: Sequence[int]
    columns: dict[bytes, int]
    table: list[bytes]

    def predict(self, case: StoredCase) -> list[Any]:
        return list(wire.decode(self.table[self.row[self.columns[case.script]]]))
