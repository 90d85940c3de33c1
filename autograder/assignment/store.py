"""The hidden store: every case with its answer, in one file.

The file is a line of JSON, the `Header`, and then the cases in the sandbox's data-only format.
"""

import hashlib
import json
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from ..authoring import PUBLIC, SEARCH
from ..errors import GraderFault, UserError
from ..values import wire
from ..worker.protocol import Step

FORMAT = 1


class Header(NamedTuple):
    format: int
    seed: int
    corpus: str | None  # a file beside the store
    sources: str  # a digest of the code that made it
    checksum: str  # of the cases


class StoredCase:
    def __init__(self, script: bytes, answer: Any, title: str = "", spelling: str = "") -> None:
        self.script = script  # ready to send to a worker
        self.answer = answer
        self.title = title
        self.spelling = spelling

    @property
    def steps(self) -> list[Step]:
        """Fresh copies, so that nobody's changes last."""
        return [Step(*step) for step in wire.decode(self.script)]

    @property
    def args(self) -> list[Any]:
        """Of all its steps in turn."""
        return [arg for step in self.steps for arg in step.args or ()]


def pack(cases: Sequence[StoredCase]) -> bytes:
    return wire.encode([[case.script, case.answer, case.title, case.spelling] for case in cases])


def unpack(packed: bytes) -> list[StoredCase]:
    return [StoredCase(*row) for row in wire.decode(packed)]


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
        cls, groups: Mapping[str, Mapping[str, bytes]], seed: int, corpus: str | None, sources: str
    ) -> "Store":
        payload = wire.encode(groups)
        return cls(
            Header(FORMAT, seed, corpus, sources, hashlib.sha256(payload).hexdigest()), payload
        )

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
            f"{path} is damaged. To make it again, run `autograder regenerate --seed N` with the "
            f"last seed in {path.with_name('history.tsv')}."
        )

    def to_bytes(self) -> bytes:
        return json.dumps(self.header._asdict()).encode() + b"\n" + self.payload

    @cached_property
    def groups(self) -> dict[str, dict[str, bytes]]:
        """By function, then by group, still packed."""
        return dict(wire.decode(self.payload))

    def cases(self, function: str, group: str) -> list[StoredCase]:
        """Empty if there is no such group."""
        if (function, group) not in self._unpacked:
            packed = self.groups.get(function, {}).get(group)
            self._unpacked[function, group] = unpack(packed) if packed else []
        return self._unpacked[function, group]
