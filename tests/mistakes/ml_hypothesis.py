"""Wrong versions of ml_hypothesis. Each docstring lists the ids of its mistakes."""

import numpy as np


def comparison_backwards(likelihoods):
    """argmin"""
    best = 0
    for i in range(len(likelihoods)):
        if likelihoods[i] < likelihoods[best]:
            best = i
    return best


def numpy_least_likely(likelihoods):
    """argmin"""
    return np.argmin(likelihoods)


def largest_likelihood_itself(likelihoods):
    """value-not-index"""
    return max(likelihoods)


def numpy_max_for_argmax(likelihoods):
    """value-not-index"""
    return np.max(likelihoods)


def counts_from_one(likelihoods):
    """one-based"""
    best = 0
    for i in range(len(likelihoods)):
        if likelihoods[i] > likelihoods[best]:
            best = i
    return best + 1


def numpy_argmax_plus_one(likelihoods):
    """one-based"""
    return int(np.argmax(likelihoods)) + 1
