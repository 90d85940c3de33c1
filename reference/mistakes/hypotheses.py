"""Mistakes in hypothesis testing."""

import numpy as np

from autograder import Mistake, Slips, mistakes
from reference.mistakes.arithmetic import (
    CLIPPED,
    LARGE_GUARD,
    UNDERFLOW,
    best,
    guarded,
    normalised,
    underflowed,
)
from reference.nb import Floats

VALUE_NOT_INDEX = Mistake(
    "value-not-index",
    "You return the best score itself. Return the index of the hypothesis that has it.",
)
ONE_BASED = Mistake("one-based", "Your index is 1 too high. The first hypothesis is number 0.")
PRIOR_IGNORED = Mistake(
    "prior-ignored",
    "Your answer doesn't use the priors. The score of a hypothesis depends on how well it explains "
    "the data, and also on how probable it was before.",
)
PRIOR_PER_FACTOR = Mistake(
    "prior-per-factor",
    "You count the prior again with every piece of evidence. It belongs outside the product, and "
    "counts once.",
    (0, 1),  # further times
)
LAST_FACTOR_ONLY = Mistake(
    "last-factor-only",
    "Only the last piece of evidence counts in your answer. Each turn of the loop should build on "
    "the result so far, not replace it.",
    ("with the prior", "alone"),
)
NOT_NORMALISED = Mistake(
    "not-normalised",
    "Your values are in the right proportions, but don't add up to 1. A joint probability becomes "
    "a posterior once it is divided by P(D), the sum of the joints over all hypotheses.",
    ("joint",),
)


def chosen(slips: Slips, scores: Floats) -> Floats:
    sign = -1 if "argmin" in slips else 1
    if "value-not-index" in slips:
        return np.asarray(sign * np.max(sign * scores))
    return best(sign * scores) + ("one-based" in slips)


@mistakes(
    "ml_hypothesis",
    Mistake("argmin", "You pick the least likely hypothesis. ML picks the most likely one."),
    VALUE_NOT_INDEX,
    ONE_BASED,
)
def ml_hypothesis(slips: Slips, likelihoods: Floats) -> Floats:
    return chosen(slips, likelihoods)


@mistakes(
    "map_hypothesis",
    PRIOR_IGNORED,
    Mistake(
        "likelihood-ignored",
        "You choose by the priors alone, so the data has no effect. MAP multiplies the prior by "
        "the likelihood.",
    ),
    Mistake(
        "prior-added",
        "You add the prior to the likelihood. The probability of H and D together is a product; "
        "only logarithms are added.",
    ),
    Mistake("argmin", "You pick the least probable hypothesis. MAP picks the most probable one."),
    VALUE_NOT_INDEX._replace(spellings=("joint", "posterior")),
    ONE_BASED,
)
def map_hypothesis(slips: Slips, likelihoods: Floats, priors: Floats) -> Floats:
    scores = likelihoods * priors
    if "prior-ignored" in slips:
        scores = likelihoods
    elif "likelihood-ignored" in slips:
        scores = priors
    elif "prior-added" in slips:
        scores = likelihoods + priors
    if slips.get("value-not-index") == "posterior":
        scores = scores / scores.sum()
    return chosen(slips, scores)


@mistakes(
    "posterior",
    NOT_NORMALISED,
    PRIOR_IGNORED,
    Mistake(
        "divided-by-likelihoods",
        "You divide by the sum of the likelihoods, which isn't P(D). In P(D), each likelihood is "
        "weighted by its hypothesis's prior.",
    ),
)
def posterior(slips: Slips, likelihoods: Floats, priors: Floats) -> Floats:
    joint = likelihoods if "prior-ignored" in slips else likelihoods * priors
    total = likelihoods.sum() if "divided-by-likelihoods" in slips else joint.sum()
    return joint if "not-normalised" in slips else joint / total


@mistakes(
    "combine_evidence",
    UNDERFLOW._replace(
        hint=f"{UNDERFLOW.hint} Before you go back with exp, subtract the largest from them all."
    ),
    NOT_NORMALISED._replace(spellings=("joint", "shifted")),
    PRIOR_IGNORED,
    PRIOR_PER_FACTOR,
    Mistake(
        "evidence-summed",
        "You add the likelihoods. Independent pieces of evidence multiply; it is their logarithms "
        "that add.",
    ),
    LAST_FACTOR_ONLY,
    CLIPPED,
    LARGE_GUARD,
    Mistake(
        "marginals-multiplied",
        "You take P(D) to be the product of each piece's own probability. The pieces are "
        "independent only given a hypothesis, so P(D) is the sum of the joints.",
    ),
)
def combine_evidence(slips: Slips, likelihoods: Floats, priors: Floats) -> Floats:
    likelihoods, priors = guarded(slips, likelihoods), guarded(slips, priors, are_priors=True)
    evidence = np.log(likelihoods).sum(axis=1)
    if "evidence-summed" in slips:
        evidence = np.log(likelihoods.sum(axis=1))
    elif "last-factor-only" in slips:
        evidence = np.log(likelihoods[:, -1])
    logs = evidence + prior_count(slips, likelihoods.shape[1]) * np.log(priors)
    if "underflow" in slips:
        logs = underflowed(logs)
    if "not-normalised" in slips:
        return np.exp(logs - (logs.max() if slips["not-normalised"] == "shifted" else 0))
    if "marginals-multiplied" in slips:
        marginals = np.log(priors @ likelihoods).sum()
        return np.exp(logs - (underflowed(marginals) if "underflow" in slips else marginals))
    return normalised(logs)


def prior_count(slips: Slips, factors: int) -> int:
    if "prior-ignored" in slips or slips.get("last-factor-only") == "alone":
        return 0
    return factors + int(slips["prior-per-factor"]) if "prior-per-factor" in slips else 1
