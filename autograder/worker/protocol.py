"""What the grader asks of a worker, and what can come of it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..values import wire

MAX_REPLY = 2 * 2**20
CUT_SHORT = "\n[cut short]"

# The limits of the sandbox, and a death. After any of them the worker is replaced.
FAULTS = ("time", "memory", "disk", "processes", "crashed")


class Step(NamedTuple):
    """Call `name`, or just read it if `args` is None.

    A script is a list of steps. The first looks in the student's module and the others act on
    what it gave, as in `model = Model(1); model.fit(x)`. The last one's value comes back.
    """

    name: str
    args: Sequence[Any] | None
    kwargs: Mapping[str, Any] | None = None


class Frame(NamedTuple):
    file: str
    line: int
    function: str
    code: str


class Outcome(NamedTuple):
    kind: str  # "returned", "raised", "missing", or one of FAULTS
    value: Any = None
    error: str = ""  # the name of the exception
    message: str = ""
    frames: tuple[Frame, ...] = ()  # the student's own, outermost first
    printed: str = ""


def framed(message: bytes) -> bytes:
    return wire.LENGTH.pack(len(message)) + message


def outcome_from(reply: object, output_chars: int) -> Outcome | None:
    """Check a worker's account of a call, trusting none of it."""
    most = output_chars + len(CUT_SHORT)
    match reply:
        # str() comes first, as comparing an array with a word would raise.
        case [str("returned"), value, str(printed)]:
            return Outcome("returned", value, printed=printed[:most])
        case [str(kind), str(error), str(message), list(frames), str(printed)] if kind in (
            "raised",
            "missing",
            *FAULTS,
        ):
            checked = tuple(filter(None, map(_frame_from, frames[-8:])))
            return Outcome(kind, None, error[:80], message[:1000], checked, printed[:most])
    return None


def _frame_from(reply: object) -> Frame | None:
    match reply:
        case [str(file), int(line), str(function), str(code)] if 0 <= line < 2**31:
            return Frame(file[:80], line, function[:80], code[:200])
    return None
