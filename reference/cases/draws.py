"""Random building blocks."""

from collections.abc import Iterator

import numpy as np
from numpy.random import RandomState

from autograder import Case
from reference.nb import Floats, Ints

Cases = Iterator[Case]

# Outside the groups on underflow, so that even log(product + 1e-9) is within the tolerance.
LEAST_PRODUCT = 3e-4
# Small enough that clipping to [0.001, 0.999] shows, and large enough that a guard of 1e-8 doesn't.
RARE = 0.0005


def floats(*values: object) -> Floats:
    return np.array(values, dtype=np.float64)


def ints(*values: object) -> Ints:
    return np.array(values, dtype=np.int64)


def distribution(rng: RandomState, k: int) -> Floats:
    weights = rng.uniform(1, 5, k)
    shares: Floats = weights / weights.sum()
    return shares


def round_distribution(rng: RandomState, k: int) -> Floats:
    """In tenths for a few outcomes, and hundredths for more."""
    parts = 10 if k <= 4 else 50
    return (1 + rng.multinomial(parts - k, rng.dirichlet(np.ones(k)))) / parts


def tenths(rng: RandomState, *shape: int) -> Floats:
    return rng.randint(2, 10, shape) / 10


def outcomes(rng: RandomState, n: int, k: int) -> Ints:
    """Unbalanced and shuffled, with every outcome there."""
    drawn = np.concatenate([np.arange(k), rng.choice(k, n - k, p=distribution(rng, k))])
    return rng.permutation(drawn).astype(np.int64)


def features(rng: RandomState, n: int, d: int, density: float | Floats = 0.5) -> Ints:
    return (rng.random_sample((n, d)) < density).astype(np.int64)


def lead(scores: Floats) -> Floats:
    """By how much the best score beats the next, along the last axis."""
    ordered = np.sort(scores)
    return ordered[..., -1] - ordered[..., -2]
