from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from autograder.values import wire
from autograder.values.compare import margin, problem_with
from autograder.values.tolerance import Tolerance

TOLERANCE = Tolerance(1e-6, 1e-9)
VECTOR, TABLE, LABELS = np.array([0.25, 0.75]), np.array([[0.25, 0.75]]), np.array([0, 1])
NAN, INF = float("nan"), float("inf")


def matrix(rows):
    return np.array(rows).view(np.matrix)


@pytest.mark.parametrize(
    ("got", "expected", "problem"),
    [
        ([0.25, 0.75], VECTOR, None),
        ((Fraction(1, 4), Decimal("0.75")), VECTOR, None),
        (VECTOR.astype(np.longdouble), VECTOR, None),
        (VECTOR.astype(object), VECTOR, None),
        ({0: 0.25, 1: 0.75}.values(), VECTOR, None),
        (VECTOR[:, None], VECTOR, None),
        (matrix([[0.25, 0.75]]), VECTOR, None),
        (matrix([[0.25, 0.75]]), TABLE, None),
        ([VECTOR], TABLE, None),
        ([False, True], LABELS, None),
        ([0.0, 1.0], LABELS, None),
        (np.array(3), 3, None),
        (VECTOR, (0.25, 0.75), None),
        (1000.00099, 1000.0, None),
        (999.99901, 1000.0, None),
        (0.99e-9, 0.0, None),
        (-INF, -INF, None),
        (1000.00101, 1000.0, "values"),
        (999.99899, 1000.0, "values"),
        (-1000.00099, -1000.0, None),
        (1.01e-9, 0.0, "values"),
        (0.0, -INF, "values"),
        ([0.25, NAN], VECTOR, "values"),
        ([0.25, 0.7], VECTOR, "values"),
        ([0.0, 1.0000001], LABELS, "values"),
        (10**400, 1.0, "values"),
        ([10**400, 1], LABELS, "values"),
        ([10**30, -INF], np.array([1e30, -INF]), None),
        (2**70, 2**70, None),
        (2.0**70, 2**70, None),
        (2**70 + 1, 2**70, "values"),
        (10**401, 10**400, "values"),
        (2.0**60, 2**60 + 1, "values"),
        (np.array(2.0**60), 2**60 + 1, "values"),
        ([1.0, 2.0**60], [1, 2**60 + 1], "values"),
        ([-1, 2**63 + 1], [-1, 2**63], "values"),
        (np.array([1, 2**63 + 1], np.uint64), [1, 2**63 + 1], None),
        ((2**70 + 1, 0.5), (2**70, 0.5), "values"),
        ((2**70, 0.5000001), (2**70, 0.5), None),
        (np.ma.array(VECTOR, mask=[False, True]), VECTOR, "values"),
        (0.5, np.array([0.5, 0.5]), "shape"),
        ([0.5], 0.5, "shape"),
        (TABLE, VECTOR, "shape"),
        (VECTOR, TABLE, "shape"),
        (TABLE.T, TABLE, "shape"),
        (matrix([[0.25, 0.75], [0.25, 0.75]]), np.array([0.25, 0.75] * 2), "shape"),
        ([[0.25], [0.5, 0.25]], VECTOR, "shape"),
        (None, 0.5, "type"),
        ("0.5", 0.5, "type"),
        (["0.25", "0.75"], VECTOR, "type"),
        ([0.25, None], VECTOR, "type"),
        ({0: 0.25, 1: 0.75}, VECTOR, "type"),
        (iter(VECTOR), VECTOR, "type"),
        (0.5 + 0j, 0.5, None),
        (0.5 + 1j, 0.5, "values"),
        ([1j, 2.0000001], np.array([1j, 2]), None),
        ([NAN, 1], [NAN, 1.0], None),
        ([0.0, 1], [NAN, 1.0], "values"),
        ((10**8 + 7, 0.5), (10**8, 0.5), "values"),
        ([[10**8 + 7.0, 0.5]], [[10**8, 0.5]], "values"),
        ((1e-17, 0.5000001), (0, 0.5), None),
        ({"a": (1.0000001, "x")}, {"a": [1.0, "x"]}, None),
        ({"a": [1.1, "x"]}, {"a": [1.0, "x"]}, "values"),
        ({"a": [1.0, "y"]}, {"a": [1.0, "x"]}, "values"),
        ({"a": [1.0]}, {"a": [1.0, "x"]}, "shape"),
        ({"b": 1}, {"a": 1}, "shape"),
        ([1], {"a": 1}, "type"),
        ("ab", ["a", "b"], "type"),
        (["a"], "a", "type"),
        ([[[[[[[[[[0.5]]]]]]]]]], 0.5, "type"),
        ([[[[[[[[[0.5]]]]]]]]], 0.5, "shape"),
        ({2, 1}, {1, 2}, None),
    ],
)
def test_what_counts_as_right(got, expected, problem):
    assert problem_with(wire.decode(wire.encode(got)), expected, TOLERANCE) == problem


def test_the_margin_is_in_tolerances():
    assert margin([10.0, -100.5], np.array([10.0, -100.0]), Tolerance(1e-3, 0.15)) == pytest.approx(
        2
    )
    assert margin(VECTOR, VECTOR, TOLERANCE) == margin(LABELS, LABELS, TOLERANCE) == 0
    assert margin([1, 1], LABELS, TOLERANCE) == margin([0.25, NAN], VECTOR, TOLERANCE) == INF
