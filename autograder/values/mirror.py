"""Keeps the lists, dictionaries and arrays that a grader and a worker both hold in step.

Each side has its own copy. With every message, a side sends the copies that it has changed, so a
function that sorts its argument in place sorts the grader's list too. A list inside another is
shared by itself, so two rows that are one list on one side are one list on the other.
"""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from . import kinds, wire

SHARED = "shared value"
_MOST_ITEMS = 1000  # of a container whose items are shared; a longer one's are copied


def is_mutable(value: object) -> bool:
    if type(value) in (int, float, str):  # most items, and quicker than asking about pandas
        return False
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
        self._numbers: dict[int, int] = {}  # by the id of each value
        self._sent: dict[int, bytes] = {}

    def share(self, value: object) -> object:
        """Return what to send for a value: a reference if it can change, or else the value."""
        if not is_mutable(value):
            return self._contents(value)
        if id(value) not in self._numbers:
            self._next += 2
            self._keep(self._next, value)
        return wire.Opaque(SHARED, self._numbers[id(value)])

    def fetch(self, number: int) -> Any:
        return self._values.get(number)

    def changes(self) -> dict[int, bytes | None]:
        """Return what has changed on this side. None means that it no longer holds the value."""
        changed: dict[int, bytes | None] = {}
        waiting = list(self._values)
        for number in waiting:
            newest = self._next
            now = self._encode(self._contents(self._values[number]))
            waiting += range(newest + 2, self._next + 2, 2)  # those that were found inside it
            if now != self._sent.get(number):
                changed[number] = self._sent[number] = now
            elif sys.getrefcount(self._values[number]) <= 2:  # the table's and this call's
                self._forget(number)
                changed[number] = None
        return changed

    def apply(self, changes: dict[int, bytes | None]) -> None:
        updates = {number: encoded for number, encoded in changes.items() if encoded is not None}
        for number in updates.keys() - self._values.keys():  # first, as they may hold each other
            self._keep(number, self._decode(updates[number]))
        for number, encoded in updates.items():
            self._keep(number, updated(self._values[number], self._decode(encoded)))
        for number in updates:
            self._sent[number] = self._encode(self._contents(self._values[number]))
        for number in changes.keys() - updates.keys():
            self._forget(number)

    def _contents(self, value: Any) -> object:
        """Return a copy of a container, with a reference in place of each item that can change."""
        if type(value) not in (list, tuple, dict) or len(value) > _MOST_ITEMS:
            return value
        if type(value) is dict:
            return {key: self.share(item) for key, item in value.items()}
        return type(value)(map(self.share, value))

    def _keep(self, number: int, value: object) -> None:
        if number in self._values:
            self._numbers.pop(id(self._values[number]), None)
        self._values[number], self._numbers[id(value)] = value, number

    def _forget(self, number: int) -> None:
        self._numbers.pop(id(self._values.pop(number, None)), None)
        self._sent.pop(number, None)


def updated(old: Any, new: Any) -> Any:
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
