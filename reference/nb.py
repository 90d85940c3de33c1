"""Hypothesis testing, parameter estimation and Naive Bayes.

Indices start at 0 and logarithms are natural. You may use the standard library and NumPy.
"""

import re

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


def ml_hypothesis(likelihoods: Floats) -> int:
    """Return the index of the maximum-likelihood hypothesis.

    likelihoods: (k,), where likelihoods[i] = P(D | H_i).
    """
    return int(np.argmax(likelihoods))


def map_hypothesis(likelihoods: Floats, priors: Floats) -> int:
    """Return the index of the maximum a posteriori (MAP) hypothesis.

    likelihoods: (k,), where likelihoods[i] = P(D | H_i).
    priors: (k,), where priors[i] = P(H_i).
    """
    return int(np.argmax(likelihoods * priors))


def posterior(likelihoods: Floats, priors: Floats) -> Floats:
    """Return the (k,) posterior probabilities P(H_i | D).

    likelihoods: (k,), where likelihoods[i] = P(D | H_i). Some may be 0.
    priors: (k,), where priors[i] = P(H_i). Some may be 0, but P(D) is not.
    """
    joint = likelihoods * priors
    posteriors: Floats = joint / joint.sum()
    return posteriors


def combine_evidence(likelihoods: Floats, priors: Floats) -> Floats:
    """Return the (k,) posterior given m conditionally independent pieces of evidence.

    likelihoods: (k, m), where likelihoods[i, j] = P(D_j | H_i). m may be as large as 2,000.
    priors: (k,), where priors[i] = P(H_i).
    """
    return _normalise_logs(np.log(priors) + np.log(likelihoods).sum(axis=1))


def bernoulli_mle(tosses: Ints) -> float:
    """Return the maximum-likelihood estimate of the probability of a 1.

    tosses: (n,), each 0 or 1.
    """
    return float(tosses.mean())


def multinomial_mle(rolls: Ints, k: int) -> Floats:
    """Return the (k,) maximum-likelihood estimates of the probabilities of outcomes 0 to k - 1.

    rolls: (n,) outcomes. An outcome may never occur.
    """
    return np.bincount(rolls, minlength=k) / len(rolls)


def log_likelihood(rolls: Ints, probabilities: Floats) -> float:
    """Return the log of the probability of seeing these independent rolls, in this order.

    rolls: (n,) outcomes. n may be as large as 2,000.
    probabilities: (k,), the probability of each outcome.
    """
    return float(np.log(probabilities[rolls]).sum())


def normal_mle(samples: Floats) -> tuple[float, float]:
    """Return the maximum-likelihood (mean, variance) of a normal distribution.

    samples: (n,) independent observations.
    """
    mean = samples.mean()
    return float(mean), float(np.mean((samples - mean) ** 2))


def featurize(messages: list[str], vocabulary: list[str]) -> Ints:
    """Return an (n, d) table: 1 where message i contains vocabulary word j, and 0 elsewhere.

    A word is a maximal run of the characters a-z and 0-9 in the lower-cased message.
    Words outside the vocabulary are ignored.
    """
    column_of = {word: column for column, word in enumerate(vocabulary)}
    features = np.zeros((len(messages), len(vocabulary)), dtype=np.int64)
    for row, message in zip(features, messages, strict=True):
        words = re.findall("[a-z0-9]+", message.lower())
        row[[column_of[word] for word in words if word in column_of]] = 1
    return features


def estimate_priors(y: Ints, k: int) -> Floats:
    """Return the (k,) priors P(H_i): maximum-likelihood estimates, not smoothed.

    y: (n,) class labels from 0 to k - 1. A class may never occur.
    """
    return multinomial_mle(y, k)


def estimate_likelihoods(X: Ints, y: Ints, k: int) -> Floats:
    """Return the (k, d) smoothed probabilities P(F_j = 1 | H_i).

    X: (n, d) features, each 0 or 1.
    y: (n,) class labels from 0 to k - 1. A class may never occur.
    """
    in_class = y == np.arange(k)[:, None]
    counts = in_class @ X
    class_sizes = in_class.sum(axis=1, keepdims=True)
    smoothed: Floats = (counts + 1) / (class_sizes + 2)
    return smoothed


def log_joint(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    """Return the (n, k) logs of the joint probability of each row of X and each class.

    X: (n, d) features, each 0 or 1. d may be as large as 2,000.
    priors: (k,), where priors[i] = P(H_i).
    likelihoods: (k, d), where likelihoods[i, j] = P(F_j = 1 | H_i).
    """
    present = X @ np.log(likelihoods).T
    absent = (1 - X) @ np.log(1 - likelihoods).T
    scores: Floats = np.log(priors) + present + absent
    return scores


def predict(X: Ints, priors: Floats, likelihoods: Floats) -> Ints:
    """Return the (n,) MAP class of each row of X. The arguments are those of log_joint."""
    classes: Ints = log_joint(X, priors, likelihoods).argmax(axis=1)
    return classes


def predict_proba(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    """Return the (n, k) posteriors for each row of X. The arguments are those of log_joint."""
    return _normalise_logs(log_joint(X, priors, likelihoods))


def classify_messages(
    train_messages: list[str], train_labels: Ints, vocabulary: list[str], messages: list[str]
) -> Ints:
    """Train a spam filter, and return the (n,) class of each of the messages.

    train_labels: one for each training message, 0 for not spam and 1 for spam. Both occur.
    vocabulary: the words to use as features, as many as 2,000.
    """
    training = featurize(train_messages, vocabulary)
    priors = estimate_priors(train_labels, 2)
    likelihoods = estimate_likelihoods(training, train_labels, 2)
    return predict(featurize(messages, vocabulary), priors, likelihoods)


def _normalise_logs(scores: Floats) -> Floats:
    """Turn logs of joint probabilities into posteriors, along the last axis."""
    # Shifting leaves the ratios alone and makes the largest term 1, so the sum can't underflow.
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    posteriors: Floats = weights / weights.sum(axis=-1, keepdims=True)
    return posteriors
