"""Keeps the lists, dictionaries and arrays that a grader and a worker both hold in step.

Each side has its own copy. With every message, a side sends the copies that it has changed, so a
function that sorts its argument in place sorts the grader's list too.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import kinds, wire

SHARED = "shared value"


def is_mutable(value: object) -> bool:
    plain = type(value) in (list, dict, set, np.ndarray)
    return plain or any(kinds.KINDS[name].matches(value) for name in ("DataFrame", "Series"))


class Mirror:
    def __init__(
        self, side: int, encode: Callable[[object], bytes], decode: Callable[[bytes], Any]
    ) -> None:
        """`side` is 0 at one end and 1 at the other, so that they never pick the same number."""
        self._next = side
        self._encode = encode
        self._decode = decode
        self._values: dict[int, Any] = {}
        self._sent: dict[int, bytes] = {}

    def share(self, value: object) -> object:
        """Return what to send for a value: a reference if it can change, or else the value."""
        if not is_mutable(value):
            return value
        number = next((n for n, own in self._values.items() if own is value), None)
        if number is None:
            number = self._next = self._next + 2
            self._values[number] = value
        return wire.Opaque(SHARED, number)

    def fetch(self, number: int) -> Any:
        return self._values[number]

    def changes(self) -> dict[int, bytes | None]:
        """Return what has changed on this side. None means that it no longer holds the value."""
        changed: dict[int, bytes | None] = {}
        for number in list(self._values):
            if (now := self._encode(self._values[number])) != self._sent.get(number):
                changed[number] = self._sent[number] = now
            elif sys.getrefcount(self._values[number]) <= 2:  # the table's and this call's
                del self._values[number], self._sent[number]
                changed[number] = None
        return changed

    def apply(self, changes: dict[int, bytes | None]) -> None:
        for number, encoded in changes.items():
            if encoded is None:
                self._values.pop(number, None)
                self._sent.pop(number, None)
            else:
                value = self._values[number] = _updated(
                    self._values.get(number), self._decode(encoded)
                )
                self._sent[number] = self._encode(value)


def _updated(old: Any, new: Any) -> Any:
    """Return `new`, written into `old` where it can be, so that other names for it see it."""
    if type(old) is not type(new) or not is_mutable(old):
        return new
    if isinstance(old, list):
        old[:] = new
    elif isinstance(old, dict | set):
        old.clear()
        old.update(new)
    elif isinstance(old, np.ndarray):
        if old.shape != new.shape or not old.flags.writeable:
            return new
        old[...] = new
    else:
        old.__init__(new)  # pandas has no other public way to replace a whole table in place
    return old
