"""A correct solution that returns unusual but honest containers and overwrites its arguments."""

import math
import re
from decimal import Decimal
from fractions import Fraction

import numpy as np


def ml_hypothesis(likelihoods):
    """A 0-d array."""
    return np.array(likelihoods.argmax())


def map_hypothesis(likelihoods, priors):
    """A whole float."""
    likelihoods *= priors
    return float(likelihoods.argmax())


def posterior(likelihoods, priors):
    """A tuple of Fractions."""
    joints = [Fraction(a) * Fraction(b) for a, b in zip(likelihoods, priors, strict=True)]
    return tuple(joint / sum(joints) for joint in joints)


def combine_evidence(likelihoods, priors):
    """A list of Decimals, whose exponents reach far enough for a plain product."""
    joints = [
        Decimal(prior) * math.prod(map(Decimal, row))
        for prior, row in zip(priors, likelihoods, strict=True)
    ]
    return [joint / sum(joints) for joint in joints]


def bernoulli_mle(tosses):
    """A Fraction."""
    return Fraction(int(tosses.sum()), len(tosses))


def multinomial_mle(rolls, k):
    """A column vector."""
    rolls.sort()
    return np.diff(rolls.searchsorted(np.arange(k + 1)))[:, None] / len(rolls)


def log_likelihood(rolls, probabilities):
    """A longdouble."""
    np.log(probabilities, out=probabilities)
    return probabilities[rolls].sum(dtype=np.longdouble)


def normal_mle(samples):
    """A Decimal and a 0-d array."""
    mean = samples.mean()
    samples -= mean
    return Decimal(mean), np.array(np.mean(samples**2))


def featurize(messages, vocabulary):
    """Tuples of booleans."""
    messages[:] = [set(re.findall("[a-z0-9]+", message.lower())) for message in messages]
    return tuple(tuple(word in words for word in vocabulary) for words in messages)


def estimate_priors(y, k):
    """A column np.matrix."""
    return np.matrix(np.bincount(y, minlength=k) / len(y)).T


def estimate_likelihoods(X, y, k):
    """An np.matrix."""
    return np.matrix([(X[y == i].sum(axis=0) + 1) / (np.sum(y == i) + 2) for i in range(k)])


def log_joint(X, priors, likelihoods):
    """A list of arrays."""
    np.log(priors, out=priors)
    return [priors + np.log(np.where(row, likelihoods, 1 - likelihoods)).sum(axis=1) for row in X]


def predict(X, priors, likelihoods):
    """A column vector of whole floats."""
    return np.argmax(log_joint(X, priors, likelihoods), axis=1, keepdims=True).astype(float)


def predict_proba(X, priors, likelihoods):
    """An array of longdoubles."""
    scores = np.array(log_joint(X, priors, likelihoods), dtype=np.longdouble)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def classify_messages(train_messages, train_labels, vocabulary, messages):
    """An array of booleans."""
    # featurize overwrites its list, and the caller may pass the same one twice.
    training = np.array(featurize(list(train_messages), vocabulary))
    priors = np.ravel(estimate_priors(train_labels, 2))
    likelihoods = np.asarray(estimate_likelihoods(training, train_labels, 2))
    return np.ravel(predict(np.array(featurize(messages, vocabulary)), priors, likelihoods)) == 1
