"""What several formulas share: products that underflow, and ties that break either way."""

import numpy as np

from autograder import Between, Mistake
from reference.nb import Floats

UNDERFLOW = Mistake(
    "underflow",
    "A product of hundreds of probabilities is too small for a float, and becomes exactly 0. Add "
    "their logarithms instead of multiplying them.",
    common=True,
)
# The plain product, or one with a guard added so that its log can be taken.
LOG_OF_UNDERFLOW = UNDERFLOW._replace(spellings=(True, 1e-9, Between(1e-320, 1e-8)))
LOG_BASE = Mistake("log-base", "Logarithms here are natural ones: base e, not 10 or 2.", (10, 2))

_LOSES_DIGITS, _BECOMES_ZERO = -708, -746  # the logs at which a float does so


def underflowed(logs: Floats, guard: float | bool = True) -> Floats:
    """The logs of plain products: undefined while they lose their digits, and then log(0)."""
    if guard is not True:
        return np.logaddexp(logs, np.log(guard))
    return np.select([logs < _BECOMES_ZERO, logs < _LOSES_DIGITS], [-np.inf, np.nan], logs)


def normalised(logs: Floats, axis: int = -1) -> Floats:
    weights = np.exp(logs - logs.max(axis=axis, keepdims=True))
    shares: Floats = weights / weights.sum(axis=axis, keepdims=True)
    return shares


def best(scores: Floats) -> Floats:
    """The index of the highest score along the last axis, undefined in a tie."""
    ordered = np.sort(scores)
    return np.where(ordered[..., -1] - ordered[..., -2] > 1e-9, scores.argmax(axis=-1), np.nan)
