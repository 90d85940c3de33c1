"""Cases for parameter estimation, and for the priors, which are estimated in the same way."""

import numpy as np
from numpy.random import RandomState

from autograder import Case, cases
from reference.cases.draws import (
    LEAST_PRODUCT,
    RARE,
    Cases,
    distribution,
    floats,
    ints,
    outcomes,
    round_distribution,
)


@cases("public", "bernoulli_mle")
def bernoulli_examples(rng: RandomState) -> Cases:
    yield Case(ints(1, 0, 1, 1), answer=3 / 4)
    yield Case(ints(0, 0, 1, 0, 0, 1, 0), answer=2 / 7)


@cases("hidden", "bernoulli_mle")
def bernoulli_hidden(rng: RandomState) -> Cases:
    for n in 7, 31, 301:
        yield Case(outcomes(rng, n, 2))
    yield Case(rng.permutation(ints(1, *[0] * 96)))
    yield Case(np.zeros(5, np.int64))
    yield Case(np.ones(300, np.int64))


@cases("search", "bernoulli_mle")
def bernoulli_search(rng: RandomState) -> Cases:
    for tosses in [1], [0], [1, 0, 0], [0, 1, 1, 1, 0, 1, 1]:
        yield Case(ints(*tosses))
    yield Case.spelt("np.array([1] * 292 + [0])")


@cases("public", "multinomial_mle")
def multinomial_examples(rng: RandomState) -> Cases:
    yield Case(ints(0, 2, 2, 1), 3, answer=[1 / 4, 1 / 4, 1 / 2])
    yield Case(ints(2, 0, 0), 4, title="two outcomes never occur", answer=[2 / 3, 0, 1 / 3, 0])


@cases("public", "estimate_priors")
def prior_examples(rng: RandomState) -> Cases:
    yield Case(ints(0, 0, 0, 1, 1), 2, title="five emails", answer=[3 / 5, 2 / 5])
    yield Case(ints(2, 0, 2, 1, 2, 0), 3, answer=[1 / 3, 1 / 6, 1 / 2])


@cases("hidden", "multinomial_mle", "estimate_priors")
def every_outcome(rng: RandomState) -> Cases:
    for n, k in (13, 2), (29, 3), (59, 6), (701, 10):
        yield Case(outcomes(rng, n, k), k)
    yield Case(rng.permutation(ints(1, *[0] * 292)), 2)


@cases("unseen", "multinomial_mle", "estimate_priors")
def unseen_outcomes(rng: RandomState) -> Cases:
    yield Case(outcomes(rng, 17, 3), 5)  # the last two
    yield Case(outcomes(rng, 19, 3) + 1, 4)  # the first
    yield Case(outcomes(rng, 23, 4) * 2, 7)  # every other one
    yield Case(ints(1), 2)


@cases("search", "multinomial_mle", "estimate_priors")
def outcome_search(rng: RandomState) -> Cases:
    yield Case(ints(0, 1, 1), 2)
    yield Case(ints(0, 0, 0), 2)
    yield Case(ints(1), 2)
    yield Case(ints(2, 0, 1, 2), 3)
    yield Case(ints(0, 2, 2, 2), 3)
    yield Case(outcomes(rng, 17, 10), 10)
    yield Case.spelt("np.array([0] * 292 + [1]), 2")


@cases("public", "log_likelihood")
def log_likelihood_examples(rng: RandomState) -> Cases:
    yield Case(ints(0, 1), floats(0.5, 0.5), answer=np.log(1 / 4))
    yield Case(ints(2, 0, 2), floats(0.2, 0.3, 0.5), answer=np.log(1 / 20))


@cases("hidden", "log_likelihood")
def log_likelihood_hidden(rng: RandomState) -> Cases:
    for n, k in (7, 2), (5, 3), (3, 6), (2, 10):
        probabilities, rolls = distribution(rng, k), rng.randint(0, k, n, np.int64)
        while probabilities[rolls].prod() < LEAST_PRODUCT:
            rolls = rolls[1:]
        yield Case(rolls, probabilities)
    yield Case(ints(1), floats(0.07, 0.93))  # near 0, where rounding shows


@cases("underflow", "log_likelihood")
def many_rolls(rng: RandomState) -> Cases:
    yield Case(outcomes(rng, 50, 10), distribution(rng, 10))
    yield Case(rng.randint(0, 6, 2000, np.int64), distribution(rng, 6))


@cases("search", "log_likelihood")
def log_likelihood_search(rng: RandomState) -> Cases:
    yield Case(ints(1), floats(0.07, 0.93))
    yield Case(ints(1, 1), floats(0.2, 0.8))
    for n, k in (3, 2), (5, 3), (12, 10):
        yield Case(outcomes(rng, n, k), round_distribution(rng, k))
    yield Case.spelt("np.tile([0, 1], 1000), np.array([0.25, 0.75])")


# Last, so that a student is shown rounder numbers if those fail too.
@cases("hidden search", "log_likelihood")
def rare_roll(rng: RandomState) -> Cases:
    yield Case(ints(0), floats(RARE, 1 - RARE))


@cases("public", "normal_mle")
def normal_examples(rng: RandomState) -> Cases:
    yield Case(floats(1, 5), answer=(3.0, 4.0))
    yield Case(floats(-1, 0, 2), answer=(1 / 3, 14 / 9))


@cases("hidden", "normal_mle")
def normal_hidden(rng: RandomState) -> Cases:
    for mean, deviation, n in (170, 9, 200), (-4, 2.5, 15), (0.3, 0.2, 7):
        yield Case(rng.normal(mean, deviation, n))
    yield Case(floats(4.5))
    yield Case(floats(0.1, 0.2, 0.4))


@cases("search", "normal_mle")
def normal_search(rng: RandomState) -> Cases:
    for samples in [0, 4], [-3, 2], [0.1, 0.2, 0.4]:
        yield Case(floats(*samples))
    yield Case(rng.randint(150, 190, 13).astype(float))
    yield Case(floats(7))
