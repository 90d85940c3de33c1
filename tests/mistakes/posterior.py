"""Wrong versions of posterior. Each docstring lists the ids of its mistakes."""

import numpy as np


def numerators_only(likelihoods, priors):
    """not-normalised"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] * priors[i])
    return scores


def numpy_joints(likelihoods, priors):
    """not-normalised"""
    return likelihoods * priors


def likelihoods_normalised(likelihoods, priors):
    """prior-ignored"""
    total = sum(likelihoods)
    return [likelihood / total for likelihood in likelihoods]


def evidence_without_priors(likelihoods, priors):
    """divided-by-likelihoods"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] * priors[i] / sum(likelihoods))
    return scores


def posterior_to_two_places(likelihoods, priors):
    """rounded"""
    scores = []
    for i in range(len(priors)):
        scores.append(likelihoods[i] * priors[i])
    return [round(score / sum(scores), 2) for score in scores]


def posterior_to_four_places(likelihoods, priors):
    """rounded"""
    joints = likelihoods * priors
    return np.round(joints / joints.sum(), 4)


def joints_to_three_places(likelihoods, priors):
    """not-normalised rounded"""
    scores = []
    for i in range(len(priors)):
        scores.append(round(likelihoods[i] * priors[i], 3))
    return scores
