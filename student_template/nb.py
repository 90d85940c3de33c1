"""Hypothesis testing, parameter estimation and Naive Bayes.

Indices start at 0 and logarithms are natural. You may use the standard library and NumPy.
"""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def ml_hypothesis(likelihoods: Floats) -> int:
    """Return the index of the maximum-likelihood hypothesis.

    likelihoods: (k,), where likelihoods[i] = P(D | H_i).
    """
    raise NotImplementedError


def map_hypothesis(likelihoods: Floats, priors: Floats) -> int:
    """Return the index of the maximum a posteriori (MAP) hypothesis.

    likelihoods: (k,), where likelihoods[i] = P(D | H_i).
    priors: (k,), where priors[i] = P(H_i).
    """
    raise NotImplementedError


def posterior(likelihoods: Floats, priors: Floats) -> Floats:
    """Return the (k,) posterior probabilities P(H_i | D).

    likelihoods: (k,), where likelihoods[i] = P(D | H_i). Some may be 0.
    priors: (k,), where priors[i] = P(H_i). Some may be 0, but P(D) is not.
    """
    raise NotImplementedError


def combine_evidence(likelihoods: Floats, priors: Floats) -> Floats:
    """Return the (k,) posterior given m conditionally independent pieces of evidence.

    likelihoods: (k, m), where likelihoods[i, j] = P(D_j | H_i). m may be as large as 2,000.
    priors: (k,), where priors[i] = P(H_i).
    """
    raise NotImplementedError


def bernoulli_mle(tosses: Ints) -> float:
    """Return the maximum-likelihood estimate of the probability of a 1.

    tosses: (n,), each 0 or 1.
    """
    raise NotImplementedError


def multinomial_mle(rolls: Ints, k: int) -> Floats:
    """Return the (k,) maximum-likelihood estimates of the probabilities of outcomes 0 to k - 1.

    rolls: (n,) outcomes. An outcome may never occur.
    """
    raise NotImplementedError


def log_likelihood(rolls: Ints, probabilities: Floats) -> float:
    """Return the log of the probability of seeing these independent rolls, in this order.

    rolls: (n,) outcomes. n may be as large as 2,000.
    probabilities: (k,), the probability of each outcome.
    """
    raise NotImplementedError


def normal_mle(samples: Floats) -> tuple[float, float]:
    """Return the maximum-likelihood (mean, variance) of a normal distribution.

    samples: (n,) independent observations.
    """
    raise NotImplementedError


def featurize(messages: list[str], vocabulary: list[str]) -> Ints:
    """Return an (n, d) table: 1 where message i contains vocabulary word j, and 0 elsewhere.

    A word is a maximal run of the characters a-z and 0-9 in the lower-cased message.
    Words outside the vocabulary are ignored.
    """
    raise NotImplementedError


def estimate_priors(y: Ints, k: int) -> Floats:
    """Return the (k,) priors P(H_i): maximum-likelihood estimates, not smoothed.

    y: (n,) class labels from 0 to k - 1. A class may never occur.
    """
    raise NotImplementedError


def estimate_likelihoods(X: Ints, y: Ints, k: int) -> Floats:
    """Return the (k, d) smoothed probabilities P(F_j = 1 | H_i).

    X: (n, d) features, each 0 or 1.
    y: (n,) class labels from 0 to k - 1. A class may never occur.
    """
    raise NotImplementedError


def log_joint(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    """Return the (n, k) logs of the joint probability of each row of X and each class.

    X: (n, d) features, each 0 or 1. d may be as large as 2,000.
    priors: (k,), where priors[i] = P(H_i).
    likelihoods: (k, d), where likelihoods[i, j] = P(F_j = 1 | H_i).
    """
    raise NotImplementedError


def predict(X: Ints, priors: Floats, likelihoods: Floats) -> Ints:
    """Return the (n,) MAP class of each row of X. The arguments are those of log_joint."""
    raise NotImplementedError


def predict_proba(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    """Return the (n, k) posteriors for each row of X. The arguments are those of log_joint."""
    raise NotImplementedError


def classify_messages(
    train_messages: list[str], train_labels: Ints, vocabulary: list[str], messages: list[str]
) -> Ints:
    """Train a spam filter, and return the (n,) class of each of the messages.

    train_labels: one for each training message, 0 for not spam and 1 for spam. Both occur.
    vocabulary: the words to use as features, as many as 2,000.
    """
    raise NotImplementedError
