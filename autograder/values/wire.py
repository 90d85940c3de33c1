"""A format that carries data and nothing else: JSON, followed by the bytes of any arrays.

Every JSON object is a tag with a single key, such as {"tuple": [...]}, or {"array": "<i8 |u1 3 4"}
for a 3 by 4 table of int64 sent as bytes. Decoding runs no code of the sender's, and allocates no
more than a small multiple of the message's length.
"""

import json
import math
import struct
from collections import Counter
from collections.abc import Callable, Mapping, MappingView, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import kinds

LENGTH = struct.Struct("<I")
MAX_DEPTH = 16
MAX_COLLISIONS = 64  # keys of one set or dictionary with the same hash
MAX_DIGITS = 4000  # Python reads and prints integers only a little longer than this
_TYPES = "|b1", "|i1", "<i2", "<i4", "<i8", "|u1", "<u2", "<u4", "<u8", "<f4", "<f8", "<c16"
DTYPES = {name: np.dtype(name) for name in _TYPES}
_NAMES = {dtype: name for name, dtype in DTYPES.items()}
CALLABLE = "function or class"
_SMALL = 256  # cells: an array up to this size is sent as it is
_TOO_LONG = 10**MAX_DIGITS
_BUILT_IN = {int, list, tuple, bytes, dict, set}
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
    value: object,
    room: float = math.inf,
    other: Callable[[object], Opaque] = opaque,
    is_data: Callable[[object], bool] = lambda value: True,
) -> bytes:
    """Encode `value` in at most `room` bytes.

    `other` stands in for whatever isn't data. Every kind of sequence, set and mapping counts as
    data, unless `is_data` says that it doesn't.
    """
    # Most answers are a small array or a number, and these need no encoder.
    if type(value) is np.ndarray and 0 < value.size <= _SMALL and value.dtype in _NAMES:
        return _small_array_header(value.dtype, value.shape) + value.tobytes()
    if (type(value) is int or type(value) is float) and abs(value) < 2**63:
        header = repr(value).encode()
        return LENGTH.pack(len(header)) + header
    encoder = _Encoder(room, other, is_data)
    header = _to_json(encoder.tag(value, MAX_DEPTH)).encode()
    message = b"".join([LENGTH.pack(len(header)), header, *encoder.blobs])
    if len(message) > room:
        raise TooLarge
    return message


@lru_cache(maxsize=256)
def _small_array_header(dtype: np.dtype[Any], shape: tuple[int, ...]) -> bytes:
    header = f'{{"array":"{" ".join([_NAMES[dtype]] * 2 + [*map(str, shape)])}"}}'.encode()
    return LENGTH.pack(len(header)) + header


def join(messages: Sequence[bytes]) -> bytes:
    """Return the message for a list of values, given the message for each."""
    ends = [LENGTH.size + LENGTH.unpack_from(message)[0] for message in messages]
    pairs = list(zip(messages, ends, strict=True))
    header = b"[%b]" % b",".join(message[LENGTH.size : end] for message, end in pairs)
    return b"".join([LENGTH.pack(len(header)), header, *(message[end:] for message, end in pairs)])


def decode(
    message: bytes, fetch: Callable[[Opaque], object] | None = None, *, real: bool = False
) -> Any:
    """Decode a message into new, writable values, or raise WireError.

    `fetch` replaces each `Opaque`. With `real`, DataFrames and the like are built again, which
    needs their packages.
    """
    decoder = _Decoder(message, fetch, real)
    try:
        return decoder.value()
    except (*kinds.BAD_PARTS, struct.error) as error:
        raise WireError(type(error).__name__) from None


def as_data(value: object, *, real: bool = False) -> Any:
    """Return a copy of the value, as it would arrive."""
    try:
        return decode(encode(value), real=real)
    except TooLarge:
        return very_large(value)


class _Encoder:
    def __init__(
        self, room: float, other: Callable[[object], Opaque], is_data: Callable[[object], bool]
    ) -> None:
        self.is_data = is_data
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
        if type(value) is bytes:
            self.spend(len(value))
            self.blobs.append(value)
            return {"bytes": len(value)}
        if isinstance(value, str):
            self.spend(len(value))
            return value
        if depth == 0:
            return {"opaque": ["deeply nested value", None]}
        if isinstance(value, np.ndarray):
            return self.array(value, depth)
        if type(value) not in _BUILT_IN and not self.is_data(value):
            return self.not_data(value)
        if isinstance(value, list):
            return self.items(value, depth)
        if isinstance(value, tuple):
            return {"tuple": self.items(value, depth)}
        if isinstance(value, float):
            return value
        if isinstance(value, bytes):
            return self.tag(bytes(value), depth)
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, Integral):
            return self.integer(int(value))
        if isinstance(value, Real | Decimal):
            return as_float(value)
        if isinstance(value, complex | np.complexfloating):
            return {"complex": [float(value.real), float(value.imag)]}
        if isinstance(value, Mapping):
            return {"dict": [self.items(list(part), depth) for part in (value, value.values())]}
        if isinstance(value, set | frozenset):
            return {"set": self.items(list(value), depth)}
        if isinstance(value, Sequence | MappingView) or type(value).__module__ == "array":
            return self.items(value, depth)
        packed = kinds.pack(value)
        if isinstance(packed, kinds.Packed):
            return {"packed": [packed.kind, self.items(packed.parts, depth)]}
        return self.not_data(value) if packed is None else self.tag(packed, depth - 1)

    def not_data(self, value: object) -> object:
        marker = value if isinstance(value, Opaque) else self.other(value)
        return {"opaque": [marker.description, marker.handle]}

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
            if array.dtype.kind not in "iufc":
                return self.tag(array.tolist(), depth - 1)
            array = array.astype("<c16" if array.dtype.kind == "c" else f"<{array.dtype.kind}8")
        sent = array
        if (
            array.size > _SMALL
            and array.dtype.kind == "i"
            and 0 <= array.min() <= array.max() < 256
        ):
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
    """Count an array's cells. An empty array can have a billion rows, so 0 counts as 1."""
    return math.prod([length or 1 for length in shape])


@lru_cache(maxsize=1024)
def _layout(text: str) -> tuple[np.dtype[Any], np.dtype[Any], tuple[int, ...], int, int]:
    """Return an array's type, its type as sent, its shape, its cells and its bytes."""
    dtype, sent, *lengths = text.split(" ")
    shape = tuple(map(int, lengths))
    if len(shape) > MAX_DEPTH or min(shape, default=0) < 0 or sent not in (dtype, "|u1"):
        raise ValueError
    # Any byte may be sent as a boolean, and only 0 and 1 behave.
    sent_type = DTYPES["|u1" if dtype == "|b1" else sent]
    return DTYPES[dtype], sent_type, shape, _cells(shape), math.prod(shape) * sent_type.itemsize


def _frozen(key: Any) -> Any:
    """A set inside a key was a frozenset when it was sent."""
    if type(key) is tuple:
        return tuple(map(_frozen, key))
    return frozenset(key) if type(key) is set else key


def _check_keys(keys: list[Any]) -> list[Any]:
    """Refuse keys that were chosen to collide, as they make building a dictionary quadratic."""
    keys = [_frozen(key) if type(key) in (set, tuple) else key for key in keys]
    if len(keys) > MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > MAX_COLLISIONS:
        raise ValueError
    return keys


class _Decoder:
    def __init__(
        self, message: bytes, fetch: Callable[[Opaque], object] | None, real: bool
    ) -> None:
        self.message = message
        self.fetch = fetch
        self.real = real
        self.cells_left = len(message) + 1024

    def value(self) -> Any:
        self.position: int = LENGTH.size + LENGTH.unpack_from(self.message)[0]
        header = self.message[LENGTH.size : self.position].decode()
        value, end = json.JSONDecoder(object_hook=self.untag).raw_decode(header)
        if end != len(header) or self.position != len(self.message):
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
        if kind == "bytes" and type(content) is int:
            return self.message[self.take(content) : self.position]
        match kind, content:
            case "matrix", np.ndarray(ndim=2):
                return content.view(np.matrix)
            case "matrix", list():  # of objects, such as fractions
                return content
            case "tuple", list(items):
                return tuple(items)
            case "set", list(items):
                return set(_check_keys(items))
            case "dict", [list(keys), list(values)]:
                return dict(zip(_check_keys(keys), values, strict=True))
            case "complex", [float(real), float(imaginary)]:
                return complex(real, imaginary)
            case "packed", [str(name), list(parts)] if name in kinds.KINDS:
                packed = kinds.Packed(name, tuple(parts))
                return kinds.build(packed) if self.real else packed
            case "opaque", [str(description), int() | None as handle]:
                marker = Opaque(description[:80], handle)
                return self.fetch(marker) if self.fetch else marker
        raise ValueError
