"""Cases for hypothesis testing."""

import numpy as np
from numpy.random import RandomState

from autograder import Case, cases, explains
from reference.cases.draws import (
    RARE,
    Cases,
    distribution,
    floats,
    lead,
    round_distribution,
    tenths,
)
from reference.nb import Floats

COUGH = floats(0.75, 0.80), floats(0.99, 0.01)
COIN = floats(0.5, 0.9, 0.1), floats(0.6, 0.2, 0.2)
RAIN = floats([0.65, 0.9], [0.45, 0.4]), floats(0.7, 0.3)


def hypotheses(rng: RandomState, k: int, places: int = 15) -> tuple[Floats, Floats]:
    """Likelihoods and priors, each with a clear winner, as has their product."""
    while True:
        likelihoods = rng.uniform(0.1, 0.94, k).round(places)
        priors = round_distribution(rng, k) if places < 3 else distribution(rng, k)
        tables = likelihoods, priors, likelihoods * priors, likelihoods + priors
        if min(lead(np.array(tables)).min(), lead(-likelihoods)) > 0.002:
            return likelihoods, priors


def led_by(rng: RandomState, k: int, winner: int) -> tuple[Floats, Floats]:
    """The MAP hypothesis is `winner`, and it is not the ML one."""
    while True:
        likelihoods, priors = hypotheses(rng, k)
        best = int(np.argmax(likelihoods * priors))
        if best != likelihoods.argmax():
            return np.roll(likelihoods, winner - best), np.roll(priors, winner - best)


@explains("The joint of each hypothesis", "map_hypothesis")
def joints(likelihoods: Floats, priors: Floats) -> Floats:
    return likelihoods * priors


@cases("public", "ml_hypothesis")
def ml_examples(rng: RandomState) -> Cases:
    yield Case(COUGH[0], title="a cold or Ebola", answer=1)
    yield Case(floats(0.6, 0.1, 0.3), answer=0)
    for k in range(5, 11):  # enough that no guess gets through
        yield Case(hypotheses(rng, k, places=2)[0])


@cases("public", "map_hypothesis")
def map_examples(rng: RandomState) -> Cases:
    yield Case(*COUGH, title="a cold or Ebola", answer=0)
    yield Case(floats(0.1, 0.2, 0.9), floats(0.5, 0.3, 0.2), answer=2)
    for k in range(5, 11):
        yield Case(*hypotheses(rng, k, places=2))


@cases("public", "posterior")
def posterior_examples(rng: RandomState) -> Cases:
    yield Case(*COUGH, title="a cold or Ebola", answer=[1485 / 1501, 16 / 1501])
    yield Case(*COIN, title="three coins", answer=[0.6, 0.36, 0.04])


@cases("public", "combine_evidence")
def evidence_examples(rng: RandomState) -> Cases:
    yield Case(*RAIN, title="a raincoat and wet hair", answer=[91 / 103, 12 / 103])
    yield Case(floats([0.5, 0.5, 0.5], [0.5, 0.5, 0.25]), floats(0.2, 0.8), answer=[1 / 3, 2 / 3])


@cases("hidden", "ml_hypothesis")
def ml_hidden(rng: RandomState) -> Cases:
    for k, winner in (2, 0), (3, 2), (6, rng.randint(1, 5)), (10, 9), (10, rng.randint(9)):
        likelihoods = hypotheses(rng, k)[0]
        yield Case(np.roll(likelihoods, winner - likelihoods.argmax()))
    yield Case(floats(0, 0.02, 0, 0.03, 0.01))


@cases("hidden", "map_hypothesis", "posterior")
def hypotheses_hidden(rng: RandomState) -> Cases:
    for k, winner in (2, 1), (3, 0), (5, rng.randint(5)), (7, rng.randint(7)), (10, 9):
        yield Case(*led_by(rng, k, winner))
    yield Case(floats(0.9, 0.45, 0.05), floats(0.1, 0.35, 0.55))  # MAP is neither extreme


@cases("hidden search", "map_hypothesis")
@cases("zeros search", "posterior")
def impossible_hypotheses(rng: RandomState) -> Cases:
    # What multiplies a 0 is small beside P(D), so that a guard of 1e-9 stays within atol.
    yield Case(floats(0, 0.9, 0.6), floats(0.1, 0.5, 0.4))
    yield Case(floats(0.7, 0.8, 0.2), floats(0.3, 0.7, 0))
    yield Case(floats(0, *rng.uniform(0.7, 0.9, 2), 0), floats(0.1, 0.2, 0.6, 0.1))


@cases("hidden", "combine_evidence")
def evidence_hidden(rng: RandomState) -> Cases:
    for k, m in (2, 1), (2, 5), (3, 4), (4, 4), (5, 2), (10, 3):
        yield Case(rng.uniform(0.25, 0.95, (k, m)), distribution(rng, k))
    yield Case(floats([0.9, 0.8, 0.9], [0.03, 0.07, 0.11]), floats(0.7, 0.3))  # rounding shows


@cases("underflow", "combine_evidence")
def much_evidence(rng: RandomState) -> Cases:
    # The rows are alike, so that the posterior isn't just 0 and 1.
    likelihoods = rng.uniform(0.1, 0.6, 2000) * rng.normal(1, 0.01, (3, 2000))
    yield Case(likelihoods, distribution(rng, 3))


@cases("underflow search", "combine_evidence")
def decisive_evidence(rng: RandomState) -> Cases:
    yield Case.spelt("np.tile([[0.01], [0.1]], 500), np.array([0.3, 0.7])")


@cases("search", "ml_hypothesis")
def ml_search(rng: RandomState) -> Cases:
    yield Case(floats(0.2, 0.7))
    yield Case(floats(0, 0.3, 0))
    for k in 3, 4:
        yield Case(hypotheses(rng, k, places=1 + (k > 4))[0])
    yield Case(np.arange(10) / 10)


@cases("search", "map_hypothesis", "posterior")
def hypotheses_search(rng: RandomState) -> Cases:
    yield Case(floats(0.2, 0.6), floats(0.8, 0.2))
    yield Case(floats(0.1, 0.5), floats(0.75, 0.25))
    yield Case(floats(0.9, 0.5, 0.1), floats(0.1, 0.3, 0.6))
    for k in 3, 5:
        yield Case(*hypotheses(rng, k, places=1 + (k > 4)))
    yield Case(np.arange(1, 11) / 20, np.full(10, 0.1))


@cases("search", "combine_evidence")
def evidence_search(rng: RandomState) -> Cases:
    yield Case(floats([0.2], [0.6]), floats(0.8, 0.2))
    yield Case(floats([0.5, 0.4], [0.2, 0.5]), floats(0.25, 0.75))
    for k, m in (3, 2), (3, 3), (2, 5), (10, 2):
        yield Case(tenths(rng, k, m), round_distribution(rng, k))
    yield Case.spelt("np.full((2, 400), 0.1), np.array([0.25, 0.75])")
    yield Case.spelt("np.tile([[0.1, 0.2], [0.2, 0.1002]], 1000), np.array([0.25, 0.75])")


# Last, so that a student is shown rounder numbers if those fail too.
@cases("hidden search", "ml_hypothesis")
def all_unlikely(rng: RandomState) -> Cases:
    yield Case(floats(RARE, 0.0009, 0.0007))


@cases("hidden search", "map_hypothesis")
def rare_data(rng: RandomState) -> Cases:
    yield Case(floats(RARE, 0.0009), floats(0.6, 0.4))


@cases("hidden search", "combine_evidence")
def rare_evidence(rng: RandomState) -> Cases:
    yield Case(floats([RARE], [0.6]), floats(0.7, 0.3))
    yield Case(floats([0.9], [0.2]), floats(RARE, 1 - RARE))
