"""The decoder reads whatever a submission cares to send, and all that follows trusts it."""

import json
import math
import random
import tracemalloc
from decimal import Decimal
from fractions import Fraction
from itertools import product

import numpy as np
import pytest

from autograder.assignment.judging import judge
from autograder.assignment.store import StoredCase
from autograder.feedback.examples import example_of, signature
from autograder.feedback.patterns import notice
from autograder.values import wire
from autograder.values.compare import margin
from autograder.values.kinds import Packed
from autograder.values.tolerance import Tolerance
from autograder.worker.protocol import Outcome, framed, outcome_from

TOLERANCE = Tolerance(1e-6, 1e-9)
ANSWERS = [1, 0.5, (0.5, 2.0), np.array([0, 1]), np.array([[0.5, 1.0], [0.0, 2.0]])]
ANSWERS += ["spam", {"spam": 0.5}, ["spam", "ham"], {1, 2}, None, 1j, "two\nlines"]
PACKED = [
    Packed("Series", (["a", "b"], np.array([0.5, 1.0]), "float64", None, [None])),
    Packed("DataFrame", (["x"], [0, 1], [["a", math.nan]], ["object"], [None])),
    Packed("sparse matrix", ((2, 2), np.array([0]), np.array([1]), np.array([2.0]), "csr_array")),
    Packed("date", ("2026-01-01",)),
]
ANSWERS += PACKED
SCALARS = [None, True, 0, -1, 2**63 - 1, 0.5, 2j, -0.0, 1e308, math.inf, "", "θ\ud800\x1b", b"\xff"]
SEEDS = range(10)


def any_value(rng, depth=3):
    size = rng.choice([0, 1, 2, 2, 3])
    match rng.randrange(9 if depth else 3):
        case 8:
            model = rng.choice(PACKED)
            parts = [rng.choice([part, part, any_value(rng, depth - 1)]) for part in model.parts]
            return Packed(model.kind, tuple(parts))
        case 0 | 1:
            return rng.choice([*SCALARS, wire.Opaque("thing", 3)])
        case 2:
            shape = [rng.choice([0, 1, 2, 2, 20]) for _ in range(size)]
            values = np.array(rng.choices([0, 1, 100, rng.choice([7, -7])], k=math.prod(shape)))
            return values.astype(rng.choice(list(wire.DTYPES))).reshape(shape)
        case 3:
            return set(rng.sample(SCALARS, size))
        case 4:
            return {rng.choice(SCALARS): any_value(rng, depth - 1) for _ in range(size)}
    return rng.choice([list, tuple])(any_value(rng, depth - 1) for _ in range(size))


def assert_same(got, sent):
    assert type(got) is type(sent)
    if isinstance(sent, np.ndarray):
        np.testing.assert_array_equal(got, sent, strict=True)
        assert got.flags.writeable
    elif isinstance(sent, Packed):
        assert_same(got.parts, sent.parts)
    elif isinstance(sent, dict):
        assert_same(list(got.items()), list(sent.items()))
    elif isinstance(sent, list | tuple):
        for pair in zip(got, sent, strict=True):
            assert_same(*pair)
    else:
        assert got == sent or sent != sent


def assert_can_be_reported(value):
    outcomes = [Outcome("returned", wire.encode(value)), outcome_from(value, 100)]
    for outcome, answer in product(filter(None, outcomes), ANSWERS):
        for tolerance in TOLERANCE, TOLERANCE._replace(exact_types=True):
            seen = judge(StoredCase(wire.encode([["f", []]]), answer), outcome, tolerance)
            json.dumps(example_of(seen, tolerance).data, allow_nan=False)
        seen = judge(seen.case, outcome, TOLERANCE)
        if outcome.kind == "returned":
            assert (margin(seen.outcome.value, answer, TOLERANCE) > 1) == bool(seen.problem)
        assert signature([seen]) and (not notice([seen, seen], TOLERANCE) or seen.problem)


def message(header, blob=b""):
    return framed(header.encode()) + blob


def mutated(rng, data):
    """Mostly, the length is put right, so that the damage gets past it."""
    (size,) = wire.LENGTH.unpack_from(data)
    header, blob = bytearray(data[4 : 4 + size]), data[4 + size :]
    at = rng.randrange(size)
    pieces = [b"", b"-", b"9" * 20, b"[", b"]", b"0,", b"1e999", b"NaN", b'"|O"', rng.randbytes(1)]
    header[at : at + rng.choice([0, 1, 1, 4])] = rng.choice(pieces)
    return (framed(bytes(header)) if rng.random() < 0.8 else data[:4] + header) + blob


@pytest.mark.parametrize("seed", SEEDS)
def test_data_comes_back_as_it_was_sent(seed):
    rng = random.Random(seed)
    for _ in range(100):
        value = any_value(rng)
        assert_same(wire.decode(wire.encode(value)), value)


@pytest.mark.parametrize(
    ("sent", "due"),
    [
        (np.float32(0.5), 0.5),
        (np.int8(3), 3),
        (np.True_, True),
        (Fraction(1, 2), 0.5),
        (Decimal("0.5"), 0.5),
        (-(10**400), -(10**400)),
        (np.uint64(2**64 - 1), 2**64 - 1),
        (Fraction(-(10**400)), -math.inf),
        (range(2), [0, 1]),
        (np.array([1, 2**62 + 1], ">i8"), np.array([1, 2**62 + 1])),
        (np.array([Fraction(1, 2)]), [0.5]),
        (np.ma.masked_equal([1.0, 2.0], 2), np.array([1, np.nan])),
        (iter([]), wire.Opaque("list_iterator object")),
    ],
    ids=lambda value: type(value).__name__,
)
def test_other_values_become_plain_data(sent, due):
    assert_same(wire.decode(wire.encode(sent)), due)


@pytest.mark.parametrize(
    "value",
    [
        ["x" * 10**5] * 10**3,
        [[0.5] * 10**3] * 10**4,
        range(10**12),
        np.empty((10**9, 0)),
        [10**3999] * 10**4,
        [10**4000],
    ],
    ids=["texts", "rows", "range", "empty", "integers", "digits"],
)
def test_encoding_gives_up_before_it_has_made_too_much(value):
    assert peak_bytes(wire.TooLarge, wire.encode, value, 10**5) < 10**6


def peak_bytes(error, function, *arguments):
    tracemalloc.start()
    try:
        with pytest.raises(error):
            function(*arguments)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


HOSTILE = {
    "nothing": b"",
    "a length past the end": b"\xff\xff\xff\xff[]",
    "bytes left over": message("[]", b"x"),
    "not UTF-8": framed(b'"\xff"'),
    "deep lists": message("[" * 10**5),
    "a very long integer": message("9" * 10**5),
    "an unknown tag": message('{"pickle":"x"}'),
    "two tags": message('{"tuple":[],"set":[]}'),
    "an array of objects": message('{"array":"|O |O 1"}', bytes(8)),
    "a huge array": message('{"array":"<f8 <f8 1000000000"}'),
    "a huge empty array": message('{"array":"<f8 <f8 1000000000 0"}'),
    "many empty arrays": message(json.dumps([{"array": "<f8 <f8 9000 0"}] * 300)),
    "a negative length": message('{"array":"<f8 <f8 -1"}', bytes(8)),
    "too many axes": message(json.dumps({"array": "|u1 |u1" + " 1" * 40}), b"x"),
    "bytes used twice": message('[{"bytes":4},{"bytes":-4},{"bytes":4}]', bytes(4)),
    "an unhashable key": message('{"dict":[[[]],[1]]}'),
    "keys without values": message('{"dict":[[1],[]]}'),
    "keys that collide": message(json.dumps({"set": [n * (2**61 - 1) for n in range(9999)]})),
    "an unknown kind": message('{"packed":["pickle",[]]}'),
}


@pytest.mark.parametrize("name", HOSTILE)
def test_a_hostile_message_is_refused_cheaply(name):
    assert peak_bytes(wire.WireError, wire.decode, HOSTILE[name]) < 10**5 + 50 * len(HOSTILE[name])


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_message_is_refused_or_can_be_reported(seed):
    rng, refused = random.Random(seed), 0
    for _ in range(150):
        try:
            value = wire.decode(mutated(rng, wire.encode(any_value(rng))))
        except wire.WireError:
            refused += 1
        else:
            assert_can_be_reported(value)
    assert 0 < refused < 150


@pytest.mark.parametrize("seed", SEEDS)
def test_any_value_can_be_reported(seed):
    rng = random.Random(seed)
    for _ in range(25):
        assert_can_be_reported(wire.decode(wire.encode(any_value(rng))))


@pytest.mark.parametrize(
    "data",
    [
        message("[NaN,-Infinity]"),
        message('{"set":[' + '{"tuple":[' * 300 + "]}" * 301),
        message("[" * 500 + "]" * 500),
        message("9" * 400),
        wire.encode([np.zeros(2), 0, ""]),
        message("[9223372036854775807,-9223372036854775807]"),
        message('{"matrix":{"array":"<f8 <f8 1 2"}}', bytes(16)),
        message('[{"matrix":{"array":"|u1 |u1 1 2"}},[[1]]]', bytes(2)),
        message('{"array":"|b1 |b1 2"}', b"\x07\xff"),
        message("[" * 8 + json.dumps({"array": "|u1 |u1" + " 1" * 16}) + "]" * 8, b"x"),
        message('["raised",{"bytes":0},["\\u001b"],"\\ud800",[["nb.py",1,"f","\\n"],7],"\\r",""]'),
        message('["time",{"bytes":0},[],"",[],"",""]'),
    ],
    ids=lambda data: ascii(data[4:30]),
)
def test_an_odd_message_can_be_reported(data):
    assert_can_be_reported(wire.decode(data))
