"""What the grader asks of a worker, and what can come of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..values import wire

MAX_REPLY = 2 * 2**20  # bytes, on top of what the size of the expected value calls for
MAX_FREE_REPLY = 16 * 2**20  # bytes, where there is no expected value to go by
CUT_SHORT = "\n[cut short]"

# The limits of the sandbox, and a death. After any of them the worker is replaced.
FAULTS = ("time", "memory", "disk", "processes", "crashed")
_KINDS = ("returned", "raised", "missing", *FAULTS)


class Step(NamedTuple):
    """Call `name`. A case is a list of steps, and the last one's value is graded.

    The first step looks in the student's files and the others act on what it gave, as in
    `model = Model(1); model.fit(x)`. If `name` is a file, it is run as a program, and `args` are
    the lines typed in. With a `script`, that is called in place of `name`.
    """

    name: str
    args: Sequence[Any]
    kwargs: Mapping[str, Any] | None = None
    script: Sequence[str] = ()  # the name of the instructor's function, and its source


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str


class Outcome(NamedTuple):
    kind: str  # "returned", "raised", "missing", or one of FAULTS
    value: Any = None
    errors: tuple[str, ...] = ()  # the exception's class and then its bases, as "module.Name"
    message: str = ""
    frames: tuple[Frame, ...] = ()  # the student's own, outermost first
    printed: str = ""
    warned: str = ""  # what went to standard error

    @property
    def error(self) -> str:
        """The name of the exception."""
        return self.errors[0].rpartition(".")[2] if self.errors else ""

    @property
    def is_unwritten(self) -> bool:
        """Whether the function itself, not one that it calls, is still a stub."""
        return self.error == "NotImplementedError" and len(self.frames) == 1


class Skipped(NamedTuple):
    """A top-level line that could not be run."""

    file: str
    line: int  # 0 for a remark on the whole file
    code: str
    reason: str
    column: int = 0

    def __str__(self) -> str:
        if not self.line:
            return f"{self.file}: {self.reason}".removeprefix(": ")
        return f"Line {self.line} of {self.file}, `{self.code.strip()}`, was skipped: {self.reason}"


def framed(*messages: bytes) -> bytes:
    """Return the messages in a row, each after its length."""
    return b"".join([part for each in messages for part in (wire.LENGTH.pack(len(each)), each)])


def outcome_from(reply: object, output_chars: int) -> Outcome | None:
    """Check a worker's account of a call, trusting none of it. The value is still encoded."""
    most = output_chars + len(CUT_SHORT)
    match reply:
        case bytes():
            return Outcome("returned", reply)
        # str() comes first, as comparing an array with a word would raise.
        case [str(kind), bytes(value), list(errors), str(text), list(frames), str(out), str(err)]:
            if kind in _KINDS and all(isinstance(name, str) for name in errors):
                names = tuple(name[:160] for name in errors[:30])
                return Outcome(
                    kind, value, names, text[:1000], frames_from(frames), out[:most], err[:most]
                )
    return None


def frames_from(replies: list[object]) -> tuple[Frame, ...]:
    return tuple(filter(None, map(_frame_from, replies[-8:])))


def _frame_from(reply: object) -> Frame | None:
    match reply:
        case [str(file), int(line), str(function), str(code)] if 0 <= line < 2**31:
            return Frame(file[:80], line, function[:80], code[:200])
    return None


def skipped_from(reply: object) -> Skipped | None:
    match reply:
        case [str(file), int(line), str(code), str(reason), int(column)]:
            if 0 <= line < 2**31 and 0 <= column < 2**31:
                return Skipped(file[:80], line, code[:100], reason[:400], column)
    return None
