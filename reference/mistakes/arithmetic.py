"""What several formulas share: products that underflow, guards, and ties."""

import numpy as np

from autograder import Between, Mistake, Slips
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
CLIPPED = Mistake(
    "clipped",
    "You clip the probabilities to keep them away from 0 or 1. That changes the very small ones, "
    "which are the strongest evidence. Use them as they are: you never need the log of 0 here.",
    ((0.01, "likelihoods"), (0.01, "all"), (0.001, "likelihoods"), (0.001, "all")),
)
CLIPPED_WITHOUT_PRIORS = CLIPPED._replace(spellings=CLIPPED.spellings[::2])
_LEAST_GUARD = 1e-6
LARGE_GUARD = Mistake(
    "guard-too-large",
    "You add a small number to the probabilities, and it is large enough to change the answer. "
    "Leave it out: you never need the log of 0 here.",
    [Between(_LEAST_GUARD, 1e-3)],
)

_LOSES_DIGITS, _BECOMES_ZERO = -708, -746  # the logs at which a float does so


def guarded(slips: Slips, probabilities: Floats, *, are_priors: bool = False) -> Floats:
    """Return the probabilities after clipping or a guard, if those are among the slips."""
    least, what = slips.get("clipped", (0, "all"))
    if what == "all" or not are_priors:
        probabilities = probabilities.clip(least, 1 - least)
    guard: float = slips.get("guard-too-large", 0)
    # The range of guards starts with one that leaves the priors alone, so that it covers both ways.
    return probabilities + (0 if are_priors and guard == _LEAST_GUARD else guard)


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
