"""Cases for Naive Bayes on tables of features."""

from itertools import product

import numpy as np
from numpy.random import RandomState

from autograder import Case, cases, explains
from reference import nb
from reference.cases.draws import (
    LEAST_PRODUCT,
    RARE,
    Cases,
    distribution,
    features,
    floats,
    ints,
    lead,
    outcomes,
    round_distribution,
    tenths,
)
from reference.nb import Floats, Ints

CLASSIFIERS = "log_joint", "predict", "predict_proba"
CLEAR_LEAD = 0.02  # in the log joint

# Features: the recipient's name, "cash" and "viagra".
EMAILS = ints([1, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0]), ints(0, 0, 0, 1, 1)
EMAIL_TABLE = floats([3 / 5, 2 / 5, 1 / 5], [1 / 4, 1 / 2, 1 / 2])
EMAIL_QUERY = ints([1, 0, 0]), floats(3 / 5, 2 / 5), EMAIL_TABLE
WORDS = ints([0, 1, 1], [0, 1, 1], [1, 1, 1], [1, 0, 1], [1, 0, 1]), ints(0, 0, 1, 1, 1)
WORD_TABLE = floats([1 / 4, 3 / 4, 3 / 4], [4 / 5, 2 / 5, 4 / 5])
WORD_QUERY = ints([1, 1, 0]), floats(2 / 5, 3 / 5), WORD_TABLE


def training(rng: RandomState, n: int, d: int, k: int) -> tuple[Ints, Ints]:
    y = outcomes(rng, n, k)
    return features(rng, n, d, rng.uniform(0.1, 0.9, (k, d))[y]), y


@cases("public", "estimate_likelihoods")
def likelihood_examples(rng: RandomState) -> Cases:
    yield Case(*EMAILS, 2, title="five emails", answer=EMAIL_TABLE)
    yield Case(*WORDS, 2, title="three words", answer=WORD_TABLE)


@cases("hidden", "estimate_likelihoods")
def two_classes(rng: RandomState) -> Cases:
    for n, d in (9, 1), (21, 5), (80, 30):
        X, y = training(rng, n, d, 2)
        if d > 1:
            X[0] = 0
            X[:, 1] = y  # counts of 0 and of n
        yield Case(X, y, 2)
    # More than a byte can count, and too many for a patched zero to be mistaken for a real count.
    yield Case(ints(*[[1, 0, 1]] * 290, [0, 0, 1]), ints(*[1] * 290, 0), 2)


@cases("classes", "estimate_likelihoods")
def many_classes(rng: RandomState) -> Cases:
    for n, d, k in (25, 7, 3), (40, 4, 5), (90, 12, 10):
        yield Case(*training(rng, n, d, k), k)


@cases("unseen", "estimate_likelihoods")
def unseen_classes(rng: RandomState) -> Cases:
    X, y = training(rng, 14, 5, 2)
    yield Case(X, y, 3)
    yield Case(X, 2 * y + 1, 4)
    yield Case(ints([1, 0, 1]), ints(0), 2)


@cases("search", "estimate_likelihoods")
def likelihood_search(rng: RandomState) -> Cases:
    yield Case(ints([1], [0]), ints(0, 1), 2)
    yield Case(ints([1, 0]), ints(1), 2)
    yield Case(ints([1], [1], [0]), ints(1, 0, 0), 2)
    yield Case(ints([1], [0], [1]), ints(0, 1, 2), 3)
    yield Case(ints([1], [0], [0]), ints(0, 0, 0), 2)
    yield Case(ints([1], [1], [0]), ints(2, 2, 0), 3)
    for n, d, k in (5, 3, 2), (9, 4, 3), (16, 3, 10):
        yield Case(*training(rng, n, d, k), k)
    yield Case.spelt("np.array([[1, 0]] * 290 + [[0, 0]] * 11), np.array([1] * 300 + [0]), 2")


@explains("The log joint of each class", "predict")
def class_scores(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    return nb.log_joint(X, priors, likelihoods)


def close_calls(candidates: Ints, n: int, priors: Floats, likelihoods: Floats) -> Ints:
    """Rows near a boundary, where small errors change the label, but none that is nearly tied."""
    leads = lead(nb.log_joint(candidates, priors, likelihoods))
    order = np.argsort(leads, kind="stable")
    return candidates[np.sort(order[leads[order] > CLEAR_LEAD][:n])]


def small_model(rng: RandomState, n: int, d: int, k: int) -> Case:
    """In round numbers, with more than one class predicted if there is more than one row."""
    while True:
        priors, likelihoods = round_distribution(rng, k), tenths(rng, k, d)
        X = close_calls(ints(*product([0, 1], repeat=d)), n, priors, likelihoods)
        if len(X) == n and len(set(nb.predict(X, priors, likelihoods))) >= min(n, 2):
            return Case(X, priors, likelihoods)


@cases("public", "log_joint")
def log_joint_examples(rng: RandomState) -> Cases:
    yield Case(*EMAIL_QUERY, title="five emails", answer=np.log([[0.1728, 0.025]]))
    yield Case(*WORD_QUERY, title="three words", answer=np.log([[3 / 160, 24 / 625]]))


@cases("public", "predict")
def predict_examples(rng: RandomState) -> Cases:
    yield Case(*EMAIL_QUERY, title="five emails", answer=[0])
    yield Case(*WORD_QUERY, title="three words", answer=[1])
    yield small_model(rng, 8, 3, 4)  # enough rows that no guess gets through
    yield small_model(rng, 8, 4, 3)


@cases("public", "predict_proba")
def predict_proba_examples(rng: RandomState) -> Cases:
    yield Case(*EMAIL_QUERY, title="five emails", answer=[[864 / 989, 125 / 989]])
    yield Case(*WORD_QUERY, title="three words", answer=[[125 / 381, 256 / 381]])


@cases("public", "log_joint", "predict_proba")
def several_rows(rng: RandomState) -> Cases:
    yield small_model(rng, 4, 2, 3)


def model(rng: RandomState, n: int, d: int, k: int, *, least_joint: float = 0) -> Case:
    """Up to n close calls, with the rows of all zeros and all ones among them."""
    while True:
        priors, likelihoods = distribution(rng, k), rng.uniform(0.25, 0.75, (k, d))
        extremes = close_calls(ints([0] * d, [1] * d), 2, priors, likelihoods)
        X = np.concatenate([extremes, close_calls(features(rng, 6 * n, d), n, priors, likelihoods)])
        if len(X) >= n and np.exp(nb.log_joint(X[:n], priors, likelihoods)).min() >= least_joint:
            return Case(X[:n], priors, likelihoods)


@cases("hidden", "log_joint", "predict_proba")
def few_features(rng: RandomState) -> Cases:
    for n, d, k in (20, 6, 2), (24, 5, 3), (5, 4, 5), (12, 3, 10):
        yield model(rng, n, d, k, least_joint=LEAST_PRODUCT)
    yield Case(ints([1]), floats(0.03, 0.97), floats([0.07], [0.95]))  # rounding shows


@cases("hidden", "predict")
@cases("underflow", "log_joint", "predict_proba")
def more_features(rng: RandomState) -> Cases:
    for n, d, k in (24, 8, 3), (30, 9, 10):
        yield model(rng, n, d, k)


@cases("hidden", "predict")
def more_shapes(rng: RandomState) -> Cases:
    yield model(rng, 20, 6, 2)
    yield model(rng, 5, 7, 5)
    yield Case(ints([1]), floats(0.03, 0.97), floats([0.07], [0.95]))


@cases("underflow", *CLASSIFIERS)
def many_features(rng: RandomState) -> Cases:
    # The classes are alike, so that the posteriors aren't just 0 and 1 and the prior matters.
    likelihoods = rng.uniform(0.1, 0.45, 2000) * rng.normal(1, 0.01, (3, 2000))
    likelihoods[:, [0, -1]] = rng.permutation([[0.2, 0.7], [0.45, 0.2], [0.7, 0.45]])
    likelihoods[:, 1:-1] *= np.exp(-_drift(likelihoods[:, 1:-1]))
    priors = rng.permutation([0.2, 0.3, 0.5])
    candidates = close_calls(features(rng, 60, 2000, 0.6), 50, priors, likelihoods)
    labels = nb.predict(candidates, priors, likelihoods)
    rows = np.concatenate([np.flatnonzero(labels == label)[:2] for label in range(3)])
    yield Case(candidates[np.sort(rows)], priors, likelihoods)


@cases("underflow search", *CLASSIFIERS)
def far_apart(rng: RandomState) -> Cases:
    """Only a shift by each row's own maximum keeps both rows within a float's range."""
    yield Case.spelt(
        "np.tile([[1], [0]], 350), np.array([0.3, 0.7]), np.tile([[0.01], [0.1]], 350)"
    )


@cases("search", "predict_proba")
def one_row_far_apart(rng: RandomState) -> Cases:
    """Tells a shift by the whole table's maximum, which is right here, from any other shift."""
    yield Case.spelt("np.ones((1, 200), int), np.array([0.3, 0.7]), np.tile([[0.01], [0.5]], 200)")


def _drift(likelihoods: Floats) -> Floats:
    """For each class, about how much its features must shrink not to win on nearly every row."""
    typical = (0.6 * np.log(likelihoods) + 0.4 * np.log(1 - likelihoods)).mean(
        axis=1, keepdims=True
    )
    drift: Floats = (typical - typical.mean()) / 0.44
    return drift


@cases("search", *CLASSIFIERS)
def classifier_search(rng: RandomState) -> Cases:
    yield Case(ints([0]), floats(0.5, 0.5), floats([0.6], [0.2]))
    yield Case(ints([1]), floats(0.8, 0.2), floats([0.2], [0.6]))
    yield Case(ints([1]), floats(0.2, 0.8), floats([0.9], [0.2]))
    yield Case(ints([1, 0]), floats(0.3, 0.7), floats([0.8, 0.2], [0.5, 0.6]))
    for n, d, k in (2, 2, 2), (4, 3, 3), (10, 5, 2), (12, 4, 3), (8, 3, 10):
        yield small_model(rng, n, d, k)
    yield Case.spelt("np.ones((1, 400), int), np.array([0.25, 0.75]), np.full((2, 400), 0.1)")
    yield Case.spelt(
        "np.tile([[1, 1, 0, 0]], 500), np.array([0.4, 0.6]), "
        "np.tile([[0.1, 0.1, 0.499, 0.5], [0.1, 0.1, 0.5, 0.5]], 500)"
    )


# Last, so that a student is shown rounder numbers if those fail too.
@cases("hidden search", "log_joint", "predict_proba")
def rare_features(rng: RandomState) -> Cases:
    yield Case(ints([1]), floats(0.7, 0.3), floats([RARE], [0.6]))
    yield Case(ints([0]), floats(0.7, 0.3), floats([1 - RARE], [0.4]))


@cases("hidden search", "predict")
def rare_features_decide(rng: RandomState) -> Cases:
    yield Case(ints([1]), floats(0.6, 0.4), floats([RARE], [0.0009]))
    yield Case(ints([0]), floats(0.4, 0.6), floats([0.9991], [1 - RARE]))


@cases("hidden search", *CLASSIFIERS)
def rare_class(rng: RandomState) -> Cases:
    yield Case(ints([1]), floats(RARE, 0.5, 0.4995), floats([0.9], [0.0012], [0.0008]))
