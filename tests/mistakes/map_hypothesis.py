"""Wrong versions of map_hypothesis. Each docstring lists the ids of its mistakes."""

import numpy as np


def same_as_ml(likelihoods, priors):
    """prior-ignored"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i])
    return scores.index(max(scores))


def largest_prior(likelihoods, priors):
    """likelihood-ignored"""
    return np.argmax(priors)


def largest_prior_in_a_list(likelihoods, priors):
    """likelihood-ignored"""
    return list(priors).index(max(priors))


def plus_for_times(likelihoods, priors):
    """prior-added"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] + priors[i])
    return scores.index(max(scores))


def largest_joint_itself(likelihoods, priors):
    """value-not-index"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] * priors[i])
    return max(scores)


def numpy_largest_joint(likelihoods, priors):
    """value-not-index"""
    return (likelihoods * priors).max()


def hypotheses_numbered_from_one(likelihoods, priors):
    """one-based"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] * priors[i])
    return scores.index(max(scores)) + 1


def ml_numbered_from_one(likelihoods, priors):
    """prior-ignored one-based"""
    return np.argmax(likelihoods) + 1
