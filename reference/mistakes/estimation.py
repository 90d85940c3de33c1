"""Mistakes in estimating parameters, priors and likelihoods."""

import math

import numpy as np

from autograder import Between, Mistake, Slips, mistakes
from reference.mistakes.arithmetic import (
    CLIPPED_WITHOUT_PRIORS,
    LARGE_GUARD,
    LOG_BASE,
    LOG_OF_UNDERFLOW,
    guarded,
    underflowed,
)
from reference.nb import Floats, Ints

SMOOTHED = Mistake(
    "smoothed",
    "You add imaginary examples to the counts. This is a plain ML estimate, the observed "
    "fraction: only the feature probabilities of Naive Bayes are smoothed.",
)
COUNT_NOT_FRACTION = Mistake(
    "count-not-fraction", "You return counts. A probability is a count's share of all the examples."
)
UNSEEN_DROPPED = Mistake(
    "unseen-dropped",
    "You leave out whatever never occurs in the data. There are k possibilities, and each needs "
    "its place in the answer.",
    ("anywhere", "at the end"),
)
TWO_CLASSES_ONLY = Mistake(
    "two-classes-only",
    "Your code is right for two classes only. There are k of them, and k may be as large as 10.",
    ("others ignored", "others as 1", "others as 0", "others raise"),
)
DENOMINATOR_N_PLUS_1 = Mistake(
    "denominator-n-plus-1",
    "You add 1 to the count but only 1 to the class size. A feature has two outcomes, present and "
    "absent, and each gets one imaginary example.",
)


def membership(slips: Slips, y: Ints, k: int) -> Floats:
    """(k, n): 1 where an example belongs to a class."""
    classes: Ints = np.arange(k)
    if way := slips.get("two-classes-only"):
        if way == "others raise" and y.max() > 1:
            raise IndexError
        classes = np.arange(2)
        y = {"others as 1": y != 0, "others as 0": y == 1}.get(way, y)
    elif way := slips.get("unseen-dropped"):
        classes = np.unique(y) if way == "anywhere" else np.arange(y.max() + 1)
    return (y == classes[:, None]).astype(float)


@mistakes(
    "bernoulli_mle",
    SMOOTHED,
    COUNT_NOT_FRACTION,
    Mistake("complement", "You estimate the probability of a 0. Return the probability of a 1."),
)
def bernoulli_mle(slips: Slips, tosses: Ints) -> float:
    return float(fractions(slips, tosses, 2)[0 if "complement" in slips else 1])


@mistakes("multinomial_mle", SMOOTHED, COUNT_NOT_FRACTION, UNSEEN_DROPPED)
@mistakes(
    "estimate_priors",
    SMOOTHED,
    COUNT_NOT_FRACTION,
    Mistake("classes-swapped", "Your priors are in reverse order. Entry i is for class i."),
    UNSEEN_DROPPED,
    TWO_CLASSES_ONLY._replace(spellings=(*TWO_CLASSES_ONLY.spellings, "mean")),
)
def fractions(slips: Slips, y: Ints, k: int) -> Floats:
    counts = membership(slips, y, k).sum(axis=1)
    if slips.get("two-classes-only") == "mean":
        counts = np.array([len(y) - y.sum(), y.sum()])
    extra = "smoothed" in slips
    shares: Floats = (counts + extra) / (1 if "count-not-fraction" in slips else len(y) + extra * k)
    return shares[::-1] if "classes-swapped" in slips else shares


@mistakes(
    "log_likelihood",
    LOG_OF_UNDERFLOW,
    LOG_BASE,
    CLIPPED_WITHOUT_PRIORS,
    LARGE_GUARD,
    Mistake(
        "log-missing",
        "You never take a logarithm. The log-likelihood is the sum of the logs of the rolls' "
        "probabilities.",
        ("product", "sum"),
    ),
    Mistake("mean-not-sum", "You average over the rolls. The log of a product is the plain sum."),
    Mistake("negated", "Your sign is flipped. The log of a probability is never positive."),
)
def log_likelihood(slips: Slips, rolls: Ints, probabilities: Floats) -> float:
    total = np.log(guarded(slips, probabilities)[rolls]).sum()
    if way := slips.get("log-missing"):
        total = np.exp(total) if way == "product" else probabilities[rolls].sum()
    elif "underflow" in slips:
        total = underflowed(total, slips["underflow"])
    total = total / np.log(slips.get("log-base", math.e))
    total = total / (len(rolls) if "mean-not-sum" in slips else 1)
    return float(-total if "negated" in slips else total)


@mistakes(
    "normal_mle",
    Mistake(
        "n-minus-one",
        "You divide by n − 1, which gives the unbiased estimate of the variance. The one that "
        "maximises the likelihood divides by n.",
    ),
    Mistake("std-not-variance", "You return the standard deviation. The variance is its square."),
)
def normal_mle(slips: Slips, samples: Floats) -> tuple[float, float]:
    squares = ((samples - samples.mean()) ** 2).sum()
    variance = squares / (len(samples) - ("n-minus-one" in slips))
    return samples.mean(), np.sqrt(variance) if "std-not-variance" in slips else variance


@mistakes(
    "estimate_likelihoods",
    Mistake(
        "unsmoothed",
        "You use the raw fractions, so a feature never seen in a class gets probability 0, which "
        "rules that class out. Give each class one imaginary example with the feature and one "
        "without.",
    ),
    Mistake(
        "zeros-patched",
        "You use the raw fractions and change only 0 and 1. Smoothing changes every "
        "estimate: each class gets one imaginary example with the feature and one without.",
        (Between(1e-300, 0.2), 0.01, 0.05),  # only 0 and 1 are moved; or all are clipped
    ),
    Mistake(
        "denominator-n-plus-k",
        "You add the number of classes to the class size. What is added is the number of outcomes "
        "of a feature, present and absent, however many classes there are.",
    ),
    Mistake(
        "denominator-feature-total",
        "You divide by the total of all the features in the class, as a model of word counts "
        "would. Here, divide by the number of examples in the class, plus 2.",
        ("d", "2"),
    ),
    DENOMINATOR_N_PLUS_1,
    Mistake(
        "denominator-n",
        "You add 1 to the count and nothing to the class size, so a probability can pass 1. The "
        "imaginary examples, one present and one absent, belong to the class too.",
    ),
    Mistake(
        "denominator-all-rows",
        "You divide by the number of all the examples. P(F | H) is about those in class H alone.",
    ),
    Mistake(
        "denominator-n-plus-d",
        "You add the number of features to the class size. Each feature is smoothed by itself, "
        "and it has just two outcomes, present and absent.",
    ),
    Mistake(
        "numerator-unsmoothed",
        "You add two imaginary examples to the class, but none to the count. One of the two has "
        "the feature.",
    ),
    Mistake(
        "smoothed-twice",
        "You add 2 to the count. Of the two imaginary examples, only one has the feature. Do your "
        "counts start at 1 and then get 1 more?",
    ),
    Mistake(
        "missing-brackets",
        "Division comes before addition. Put brackets around the whole numerator and around "
        "the whole denominator.",
        ("below", "above", "both"),
    ),
    Mistake("transposed", "Your axes are swapped. The table has a row for each class: (k, d)."),
    Mistake(
        "complement", "You estimate how often a feature is absent, not how often it is present."
    ),
    Mistake("logs-returned", "You return logarithms. This function gives the probabilities."),
    TWO_CLASSES_ONLY,
    UNSEEN_DROPPED,
)
def estimate_likelihoods(slips: Slips, X: Ints, y: Ints, k: int, alpha: float = 1) -> Floats:
    """`alpha` is for a course that gives the smoothing a parameter."""
    members = membership(slips, y, k)
    c, n, d = members @ X, members.sum(axis=1, keepdims=True), X.shape[1]
    top = c + alpha * (1 - ("numerator-unsmoothed" in slips) + ("smoothed-twice" in slips))
    bottoms = {
        "denominator-n-plus-k": n + k * alpha,
        "denominator-n-plus-1": n + alpha,
        "denominator-n": n,
        "denominator-all-rows": len(y) + 2 * alpha,
        "denominator-n-plus-d": n + d * alpha,
        "denominator-feature-total": c.sum(axis=1, keepdims=True)
        + alpha * (d if slips.get("denominator-feature-total") == "d" else 2),
    }
    theta: Floats = top / next((bottoms[name] for name in slips if name in bottoms), n + 2 * alpha)
    if "unsmoothed" in slips:
        theta = c / n
    elif nudge := slips.get("zeros-patched"):
        theta = c / n
        if nudge in (0.01, 0.05):
            theta = theta.clip(nudge, 1 - nudge)
        else:
            theta = theta + nudge * (theta == 0) - nudge * (theta == 1)
    elif way := slips.get("missing-brackets"):
        theta = {
            "below": (c + alpha) / n + 2 * alpha,
            "above": c + alpha / (n + 2 * alpha),
            "both": c + alpha / n + 2 * alpha,
        }[way]
    theta = 1 - theta if "complement" in slips else theta
    theta = np.log(theta) if "logs-returned" in slips else theta
    return theta.T if "transposed" in slips else theta
