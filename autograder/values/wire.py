"""A format that carries data and nothing else: JSON, followed by the bytes of any arrays.

Every JSON object is a tag with a single key, such as {"tuple": [...]}, or {"array": "<i8 |u1 3 4"}
for a 3 by 4 table of int64 sent as bytes. Decoding runs no code of the sender's, and allocates no
more than a small multiple of the message's length.
"""

import json
import math
import struct
from collections.abc import Callable, Mapping, Sequence, Set, ValuesView
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

LENGTH = struct.Struct("<I")
MAX_DEPTH = 16
MAX_KEYS = 10_000  # keys can be chosen to collide, which makes building a dict quadratic
MAX_DIGITS = 4000  # Python reads and prints integers only a little longer than this
DTYPES = {
    name: np.dtype(name)
    for name in ("|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f4", "<f8")
}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
CALLABLE = "function or class"
_TOO_LONG = 10**MAX_DIGITS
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


def very_large(value: object) -> Opaque:
    return Opaque(f"very large {type(value).__name__}")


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
    decoder = _idle_decoders.pop() if _idle_decoders else _Decoder()
    try:
        return decoder.decode(message, revive)
    except (ValueError, TypeError, LookupError, OverflowError, RecursionError, struct.error) as bad:
        raise WireError(type(bad).__name__) from None
    finally:
        decoder.message = b""
        _idle_decoders.append(decoder)


_idle_decoders: list["_Decoder"] = []  # making one costs as much as decoding a usual message


def as_data(value: object) -> Any:
    """A copy of the value, as it would arrive."""
    try:
        return decode(encode(value))
    except TooLarge:
        return very_large(value)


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
        if isinstance(value, Integral):
            return self.integer(int(value))
        if isinstance(value, Real | Decimal):
            return as_float(value)
        if isinstance(value, Mapping | Set) and len(value) > MAX_KEYS:
            raise TooLarge(f"a set or dictionary can have {MAX_KEYS:,} keys at most")
        if isinstance(value, Mapping):
            return {"dict": [self.items(list(part), depth) for part in (value, value.values())]}
        if isinstance(value, set | frozenset):
            return {"set": self.items(list(value), depth)}
        if isinstance(value, Sequence | ValuesView) or type(value).__module__ == "array":
            return self.items(value, depth)
        stand_in = value if isinstance(value, Opaque) else self.other(value)
        return {"opaque": [stand_in.description, stand_in.handle]}

    def items(self, values: Any, depth: int) -> list[object]:
        self.spend(2 * len(values) + 2)
        return [
            item
            if (kind := type(item)) in _PLAIN
            or (kind is int and item.bit_length() < 64)
            or (kind is str and len(item) < 32)
            else self.tag(item, depth - 1)
            for item in values
        ]

    def integer(self, value: int) -> int:
        if abs(value) >= _TOO_LONG:
            raise TooLarge(f"an integer can have {MAX_DIGITS:,} digits at most")
        self.spend(value.bit_length() // 4)
        return value

    def array(self, array: NDArray[Any], depth: int) -> object:
        if type(array) is not np.ndarray:
            if isinstance(array, np.matrix):  # kept apart, because its vectors have two axes
                return {"matrix": self.array(np.asarray(array), depth)}
            self.spend(array.size)
            masked = getattr(array, "mask", False)
            array = np.where(masked, np.nan, array) if np.any(masked) else np.asarray(array)
        self.spend(array.size or _cells(array.shape))
        if array.dtype not in _NAMES:
            if array.dtype.kind not in "iuf":
                return self.tag(array.tolist(), depth - 1)
            array = array.astype(f"<{array.dtype.kind}8")
        sent = array
        if array.size > 256 and array.dtype.kind == "i" and 0 <= array.min() <= array.max() < 256:
            sent = array.astype(np.uint8)  # features and labels travel in an eighth of the room
        self.spend(sent.nbytes - sent.size)
        self.blobs.append(sent.tobytes())
        return {"array": " ".join([_NAMES[array.dtype], _NAMES[sent.dtype], *map(str, sent.shape)])}


def as_float(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf
    except ValueError:
        return math.nan


def _cells(shape: Sequence[int]) -> int:
    """An empty array can still have a billion rows, so a length of 0 counts as 1."""
    return math.prod([length or 1 for length in shape])


@lru_cache(maxsize=1024)
def _layout(text: str) -> tuple[np.dtype[Any], np.dtype[Any], tuple[int, ...], int, int]:
    """An array's type, its type as sent, its shape, its cells and its bytes."""
    dtype, sent, *lengths = text.split(" ")
    shape = tuple(map(int, lengths))
    if len(shape) > MAX_DEPTH or min(shape, default=0) < 0 or sent not in (dtype, "|u1"):
        raise ValueError
    # Any byte may be sent as a boolean, and only 0 and 1 behave.
    sent_type = DTYPES["|u1" if dtype == "|b1" else sent]
    return DTYPES[dtype], sent_type, shape, _cells(shape), math.prod(shape) * sent_type.itemsize


class _Decoder:
    def __init__(self) -> None:
        self.parse = json.JSONDecoder(object_hook=self.untag).raw_decode

    def decode(self, message: bytes, revive: Callable[[Opaque], object] | None) -> Any:
        self.message = message
        self.revive = revive
        self.position: int = LENGTH.size + LENGTH.unpack_from(message)[0]
        self.cells_left = len(message) + 1024
        header = message[LENGTH.size : self.position].decode()
        value, end = self.parse(header)
        if end != len(header) or self.position != len(message):
            raise ValueError
        return value

    def take(self, size: int) -> int:
        """Claim the next bytes. Each is used once, so a short message can't decode to a lot."""
        start = self.position
        self.position += size
        if size < 0 or self.position > len(self.message):
            raise ValueError
        return start

    def untag(self, tag: dict[str, Any]) -> object:
        ((kind, content),) = tag.items()
        if kind == "array" and type(content) is str and len(content) < 200:
            dtype, sent, shape, cells, size = _layout(content)
            self.cells_left -= cells
            if self.cells_left < 0:
                raise ValueError
            return np.ndarray(shape, sent, self.message, self.take(size)).astype(dtype)
        match kind, content:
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
