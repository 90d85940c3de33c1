"""What the class report needs to know of one submission. The journal stores it as JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..result import Diagnosis, Example, FunctionResult, Result
from ..text import one_line, shortened

_MOST_CHARACTERS = 300  # of a call or a value


class Loss(NamedTuple):
    """Why one function lost points."""

    function: str
    lost: float
    reason: str  # in a few words
    explained: bool  # whether its cause is known
    notes: Sequence[str]  # sentences about the cause
    example: Sequence[str]  # a call, what was expected, what came back, and the problem; or empty
    source: Sequence[tuple[int, str]]  # numbered lines of the student's function
    suspects: Sequence[int]  # the numbers of the lines to look at


class Summary(NamedTuple):
    score: float | None = None  # None after a fault of the grader's
    points: Mapping[str, float] = {}
    failing: Sequence[str] = ()
    mistakes: Sequence[Sequence[str]] = ()  # function, id, hint
    unexplained: Sequence[Sequence[str]] = ()  # function, signature, call, expected, what came
    flags: Sequence[str] = ()
    fault: str = ""
    credited: Sequence[str] = ()  # the functions with follow-through credit
    wrong_answers: Sequence[str] = ()  # equal for those who return the same wrong values
    packed_losses: str = "[]"  # as JSON, since one string takes the least memory

    @property
    def losses(self) -> list[Loss]:
        return [Loss(*fields) for fields in json.loads(self.packed_losses)]

    @property
    def penalty(self) -> float:
        """Return the points that were earned but taken off for lateness."""
        return round(sum(self.points.values()) - (self.score or 0), 2)


def summary_of(result: Result) -> Summary:
    """Return what the class report shows of a result. Only failed checks count as losses."""
    failed = [function for function in result.functions if not function.passed]
    mistakes, unexplained, wrong_answers = [], [], []
    for function in failed:
        diagnosis = function.diagnosis
        if not diagnosis or diagnosis.after or _stopped(function):
            continue
        mistakes += [(function.name, *named) for named in diagnosis.mistakes or diagnosis.patterns]
        example = diagnosis.example
        if example and not diagnosis.mistakes:
            texts = example.call, example.expected, example.got or example.problem
            unexplained.append((function.name, diagnosis.signature, *map(_short, texts)))
        if example and example.got not in ("", "None"):
            wrong_answers.append(f"{function.name} {diagnosis.signature}")
    losses = [_loss(function) for function in failed if not _one_cause(result)]
    losses.sort(key=lambda loss: -loss.lost)
    return Summary(
        score=result.score,
        points={function.name: function.score for function in result.functions},
        failing=[function.name for function in failed],
        mistakes=mistakes,
        unexplained=unexplained,
        flags=_flags(result, failed),
        credited=[function.name for function in result.functions if function.credited],
        wrong_answers=wrong_answers,
        packed_losses=json.dumps(losses, separators=(",", ":")),
    )


def _flags(result: Result, failed: Sequence[FunctionResult]) -> list[str]:
    """Return the reasons why a human should look at the submission."""
    flags = list(result.flags)
    if _one_cause(result):
        notes = result.notes[1:] if result.percent_off else result.notes  # lateness comes first
        return [*flags, *map(_short, notes[:3])]
    if failed:  # the other version may be the one that the student meant
        flags += map(_short, result.rivals)
    for function in failed:
        if _stopped(function):
            flags.append(f"{function.name} crashed or passed a limit.")
        elif (diagnosis := function.diagnosis) and not (
            diagnosis.example or diagnosis.message or diagnosis.mistakes or diagnosis.after
        ):
            flags.append(f"{function.name} fails, but on no input that the student can be shown.")
    if result.earned == 0:
        flags.append("It earned nothing.")
    credit = sum(check.score for check in result.checks if check.credited)
    if credit > result.earned / 2:
        flags.append(f"{credit:g} of its {result.earned:g} points are follow-through credit.")
    return flags


def _loss(function: FunctionResult) -> Loss:
    diagnosis = function.diagnosis or Diagnosis()
    checks = [check for check in function.checks if not check.passed]
    example = diagnosis.example or next((check.example for check in checks if check.example), None)
    causes = _causes(diagnosis)
    seen = example and ("Wrong values" if example.table else example.problem)
    reason = ", ".join(label for label, _ in causes) or seen or checks[0].verdict
    notes = [sentence for _, sentence in causes]
    if not (causes or diagnosis.example):
        notes = [f"{check.title}: {check.verdict}" for check in checks[:10]]
    if names := " and ".join(diagnosis.stood_in):
        notes.append(f"This is with a correct {names} in place of theirs.")

    # A suspect line may be in a helper, and is then quoted instead of marked.
    suspects = []
    for file, line, code in _places(diagnosis, example):
        if file == diagnosis.file and line in dict(diagnosis.source):
            suspects.append(line)
        else:
            notes.append(f"See line {line} of {file}: {code.strip()}")
    texts = (example.call, example.expected, example.got, example.problem) if example else ()
    return Loss(
        function=function.name,
        lost=round(function.max_score - function.score, 4),
        reason=shortened(one_line(reason), 100).removesuffix("."),
        explained=bool(causes),
        notes=[shortened(note, 2 * _MOST_CHARACTERS) for note in notes],
        example=[_short(text) for text in texts],
        source=[(number, code) for number, code in diagnosis.source if code.strip()],
        suspects=suspects,
    )


def _causes(diagnosis: Diagnosis) -> list[tuple[str, str]]:
    """Return a label and a sentence for each thing that is known about the cause."""
    if error := diagnosis.syntax_error:
        return [(f"syntax error on line {error.line}", f"Line {error.line}: {error.reason}")]
    if diagnosis.message:
        return [("not written" if diagnosis.unwritten else diagnosis.message, diagnosis.message)]
    causes = [(name, f"{name}: {hint}") for name, hint in diagnosis.mistakes + diagnosis.patterns]
    causes += [(f"line {edit.line}", f"Line {edit.line}: {edit.hint}") for edit in diagnosis.edits]
    causes += [
        (f"needs {name}", f"It uses their {name}, which isn't right yet.")
        for name in diagnosis.after
    ]
    return causes


def _places(diagnosis: Diagnosis, example: Example | None) -> list[tuple[str, int, str]]:
    """Return the file, number and text of each line that is under suspicion."""
    places = [(edit.file, edit.line, edit.code) for edit in diagnosis.edits]
    if error := diagnosis.syntax_error:
        places.append((error.file, error.line, error.code))
    if example and not places:
        places += [(frame.file, frame.line, frame.code) for frame in example.frames[-1:]]
    return places


def _one_cause(result: Result) -> bool:
    """Return whether the notes say why everything failed, so that the checks add nothing."""
    return result.one_cause or not result.filename


def _stopped(function: FunctionResult) -> bool:
    return any(check.stopped for check in function.checks)


def _short(text: str) -> str:
    return shortened(text, _MOST_CHARACTERS)
