"""A format that carries data and nothing else: JSON, followed by the bytes of any arrays.

Every JSON object is a tag with a single key, such as {"tuple": [...]}. Decoding runs no code of
the sender's, and allocates no more than a small multiple of the message's length.
"""

import json
import math
import struct
from collections.abc import Callable, Mapping, Sequence, Set
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

LENGTH = struct.Struct("<I")
MAX_DEPTH = 16
MAX_KEYS = 10_000  # keys can be chosen to collide, which makes building a dict quadratic
DTYPES = {
    name: np.dtype(name)
    for name in ("|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f4", "<f8")
}
CALLABLE = "function or class"
_PLAIN = {type(None), bool, float}
_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class WireError(Exception):
    """The bytes are not a message."""


class TooLarge(Exception):
    """The value doesn't fit in the room allowed."""


@dataclass(frozen=True)
class Opaque:
    """Stands for something that isn't data. With a handle, the worker has kept the real thing."""

    description: str
    handle: int | None = None


def opaque(value: object) -> Opaque:
    return Opaque(CALLABLE if callable(value) else f"{type(value).__name__} object")


def encode(
    value: object, room: float = math.inf, other: Callable[[object], Opaque] = opaque
) -> bytes:
    """Encode `value` in at most `room` bytes. `other` stands in for whatever isn't data."""
    encoder = _Encoder(room, other)
    header = _to_json(encoder.tag(value, MAX_DEPTH)).encode()
    message = b"".join([LENGTH.pack(len(header)), header, *encoder.blobs])
    if len(message) > room:
        raise TooLarge
    return message


def decode(message: bytes, revive: Callable[[Opaque], object] | None = None) -> Any:
    """Decode into fresh, writable values. Raises WireError, whatever else is wrong."""
    try:
        start = LENGTH.size + LENGTH.unpack_from(message)[0]
        decoder = _Decoder(message, start, revive)
        value = json.loads(message[LENGTH.size : start].decode(), object_hook=decoder.untag)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error) as bad:
        raise WireError(type(bad).__name__) from None
    if decoder.position != len(message):
        raise WireError("wrong length")
    return value


class _Encoder:
    def __init__(self, room: float, other: Callable[[object], Opaque]) -> None:
        self.room = room
        self.other = other
        self.blobs: list[bytes] = []

    def spend(self, size: int) -> None:
        self.room -= size
        if self.room < 0:
            raise TooLarge

    def tag(self, value: Any, depth: int) -> object:
        if type(value) in _PLAIN:
            return value
        if type(value) is int and value.bit_length() < 64:
            return value
        if isinstance(value, str):
            self.spend(len(value))
            return value
        if depth == 0:
            return {"opaque": ["deeply nested value", None]}
        if isinstance(value, np.ndarray):
            return self.array(value, depth)
        if isinstance(value, list):
            return self.items(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self.items(value, depth)}
        if isinstance(value, float):
            return value
        if isinstance(value, bytes):
            self.spend(len(value))
            self.blobs.append(value)
            return {"bytes": len(value)}
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, Real | Decimal):
            return _number(value)
        if isinstance(value, Mapping | Set) and len(value) > MAX_KEYS:
            raise TooLarge
        if isinstance(value, Mapping):
            return {"dict": [self.items(list(part), depth) for part in (value, value.values())]}
        if isinstance(value, set | frozenset):
            return {"set": self.items(list(value), depth)}
        if isinstance(value, Sequence) or type(value).__module__ == "array":
            return self.items(value, depth)
        stand_in = value if isinstance(value, Opaque) else self.other(value)
        return {"opaque": [stand_in.description, stand_in.handle]}

    def items(self, values: Any, depth: int) -> list[object]:
        self.spend(2 * len(values) + 2)
        return [item if type(item) in _PLAIN else self.tag(item, depth - 1) for item in values]

    def array(self, array: NDArray[Any], depth: int) -> object:
        if isinstance(array, np.matrix):  # kept apart, because its vectors have two axes
            return {"matrix": self.array(np.asarray(array), depth)}
        self.spend(_cells(array.shape))
        if type(array) is not np.ndarray:
            masked = getattr(array, "mask", False)
            array = np.where(masked, np.nan, array) if np.any(masked) else np.asarray(array)
        if array.dtype.str not in DTYPES:
            if array.dtype.kind not in "iuf":
                return self.tag(array.tolist(), depth - 1)
            array = array.astype(np.float64)
        # Big tables of features and labels travel in an eighth of the room.
        small = (
            array.size > 256 and array.dtype.kind == "i" and 0 <= array.min() <= array.max() < 256
        )
        sent = array.astype(np.uint8) if small else array
        self.blobs.append(sent.tobytes())
        self.spend(sent.nbytes - sent.size)
        return {"array": [array.dtype.str, sent.dtype.str, array.shape]}


def _number(value: Any) -> float:
    if isinstance(value, Integral) and int(value).bit_length() < 64:
        return int(value)
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except ValueError:
        return math.nan


def _cells(shape: Sequence[int]) -> int:
    """An empty array can still have a billion rows, so a length of 0 counts as 1."""
    return math.prod([length or 1 for length in shape])


class _Decoder:
    def __init__(
        self, message: bytes, position: int, revive: Callable[[Opaque], object] | None
    ) -> None:
        self.message = message
        self.position = position
        self.revive = revive
        self.cells_left = len(message) + 1024

    def take(self, size: int) -> int:
        """Claim the next bytes. Each is used once, so a short message can't decode to a lot."""
        start = self.position
        self.position += size
        if size < 0 or self.position > len(self.message):
            raise ValueError
        return start

    def untag(self, tag: dict[str, Any]) -> object:
        ((kind, content),) = tag.items()
        match kind, content:
            case "array", [str(dtype), str(sent), list(shape)] if len(shape) <= MAX_DEPTH:
                if not all(type(length) is int and length >= 0 for length in shape):
                    raise ValueError
                self.cells_left -= _cells(shape)
                if self.cells_left < 0:
                    raise ValueError
                if sent not in (dtype, "|u1"):
                    raise ValueError
                start = self.take(math.prod(shape) * DTYPES[sent].itemsize)
                view: NDArray[Any] = np.ndarray(shape, DTYPES[sent], self.message, start)
                # Any byte may be sent as a boolean, and only 0 and 1 behave.
                return (view.view(np.uint8) if dtype == "|b1" else view).astype(DTYPES[dtype])
            case "matrix", np.ndarray(ndim=2):
                return content.view(np.matrix)
            case "matrix", list():  # of objects, such as fractions
                return content
            case "bytes", int(size):
                return self.message[self.take(size) : self.position]
            case "tuple", list(items):
                return tuple(items)
            case "set", list(items) if len(items) <= MAX_KEYS:
                return set(items)
            case "dict", [list(keys), list(values)] if len(keys) <= MAX_KEYS:
                return dict(zip(keys, values, strict=True))
            case "opaque", [str(description), int() | None as handle]:
                stand_in = Opaque(description[:80], handle)
                return self.revive(stand_in) if self.revive else stand_in
        raise ValueError
