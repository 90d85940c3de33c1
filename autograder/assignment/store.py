"""The hidden store: every case with its answer, in one file.

The file is a line of JSON, the `Header`, and then the cases in the data-only wire format.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault, UserError
from ..text import shortened
from ..values import wire
from ..values.compare import as_numbers
from ..values.kinds import Packed
from ..values.show import arguments_as_code
from ..worker.protocol import MAX_REPLY, Step

FORMAT = 2  # Format 1 is the same, but its cases never have the optional fields.


class Header(NamedTuple):
    format: int
    seed: int
    corpus: str | None  # a file beside the store
    sources: str  # a digest of the code that made it
    checksum: str  # of the cases


@dataclass(eq=False)
class StoredCase:
    script: bytes  # the encoded steps, ready to send to a worker
    expected: Any  # as plain data
    title: str = ""
    spelling: str = ""  # short Python for the arguments
    # The optional fields:
    raises: str = ""  # the name of the exception that is expected in place of a value
    compare: Sequence[str] = ()  # the name and the source of the instructor's comparison
    extra: Sequence[Any] = ()  # a label and a value to show with it
    in_place: bool = False  # whether the reference changes its arguments in this scripted case

    @cached_property
    def steps(self) -> list[Step]:
        return [Step(*step) for step in wire.decode(self.script)]

    @property
    def args(self) -> list[Any]:
        """New copies of the arguments of all its steps, which a caller is free to change."""
        return [arg for step in wire.decode(self.script, real=True) for arg in step[1]]

    @property
    def kwargs(self) -> dict[str, Any]:
        steps = (Step(*step) for step in wire.decode(self.script, real=True))
        return {name: value for step in steps for name, value in (step.kwargs or {}).items()}

    @property
    def answer(self) -> Any:
        """A new copy of the expected value, for a grader to use."""
        return wire.decode(self.encoded, real=True)

    @cached_property
    def encoded(self) -> bytes:
        return wire.encode(self.expected)

    @cached_property
    def room(self) -> int:
        """The bytes that an answer may take: enough for the expected one as lists of floats."""
        return MAX_REPLY + 26 * len(self.encoded)


def pack(cases: Sequence[StoredCase]) -> bytes:
    rows = []
    for case in cases:
        row = [getattr(case, field.name) for field in fields(case)]
        rows.append(row if any(row[4:]) else row[:4])
    return wire.encode(rows)


def is_hidden(group: str) -> bool:
    return group not in (PUBLIC, SEARCH)


class Store:
    def __init__(self, header: Header, payload: bytes) -> None:
        self.header = header
        self.payload = payload
        self.fingerprint = header.checksum[:8]
        self._unpacked: dict[tuple[str, str], list[StoredCase]] = {}

    @classmethod
    def of(
        cls,
        groups: Mapping[str, Mapping[str, bytes]],
        seed: int = 0,
        corpus: str | None = None,
        sources: str = "",
    ) -> "Store":
        payload = wire.encode(groups)
        checksum = hashlib.sha256(payload).hexdigest()
        return cls(Header(FORMAT, seed, corpus, sources, checksum), payload)

    @classmethod
    def read(cls, path: Path) -> "Store":
        first_line, _, payload = path.read_bytes().partition(b"\n")
        try:
            values = json.loads(first_line)
            if values["format"] > FORMAT:
                raise UserError(f"{path} was made by a later version of the grader: upgrade.")
            header = Header(**values)
            if header.checksum == hashlib.sha256(payload).hexdigest():
                return cls(header, payload)
        except (ValueError, LookupError, TypeError):
            pass
        raise GraderFault(
            f"{path} is damaged. Delete it, and it will be made again from the last seed in "
            f"{path.with_name('history.tsv')}."
        )

    def to_bytes(self) -> bytes:
        return json.dumps(self.header._asdict()).encode() + b"\n" + self.payload

    @cached_property
    def groups(self) -> dict[str, dict[str, bytes]]:
        """The cases by function and then by group, still packed."""
        return dict(wire.decode(self.payload))

    def cases(self, function: str, group: str) -> list[StoredCase]:
        """Return the cases of a group, or none if there is no such group."""
        if (function, group) not in self._unpacked:
            packed = self.groups.get(function, {}).get(group)
            rows = wire.decode(packed) if packed else []
            self._unpacked[function, group] = [StoredCase(*row) for row in rows]
        return self._unpacked[function, group]

    def open_cases(self, function: str) -> list[StoredCase]:
        """Return the cases that students may see, the search cases first."""
        return [*self.cases(function, SEARCH), *self.cases(function, PUBLIC)]


def size_of(case: StoredCase) -> float:
    """Return about how many numbers a reader has to take in to follow a case."""
    return _size([arg for step in case.steps for arg in step.args])


def _size(value: Any) -> float:
    if (numbers := as_numbers(value)) is not None:
        return numbers.size
    if isinstance(value, list | tuple | Packed):
        return sum(map(_size, value.parts if isinstance(value, Packed) else value))
    return 1 + len(value) / 5 if isinstance(value, str) else 1


def call_as_code(case: StoredCase, last: str = "{}") -> str:
    """Return Python that repeats a case. The call that gives the value is put into `last`."""
    first, *others = case.steps
    if first.name.endswith(".py") and not first.script:
        typed = "".join(f"\n{line}" for line in first.args)
        return f"python {first.name}" + f"    # and then type:{typed}" * bool(typed)
    calls = [f"model.{step.name}({arguments_as_code(step.args, step.kwargs)})" for step in others]
    arguments = case.spelling or arguments_as_code(first.args, first.kwargs)
    if first.script:
        name, source = first.script
        return f"{source}\n\n" + last.format(f"{name}(hw{', ' * bool(arguments)}{arguments})")
    calls.insert(0, f"{'model = ' * bool(calls)}{first.name}({arguments})")
    return "; ".join([*calls[:-1], last.format(calls[-1])])


def with_call(message: str, case: StoredCase) -> str:
    """Return a message for the instructor, followed by the call that it is about."""
    return f"{message}\nThe case is:\n{shortened(call_as_code(case), 2000)}"
