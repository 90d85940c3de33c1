"""Wrong versions of combine_evidence. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def python_product_divides_by_zero(likelihoods, priors):
    """underflow"""
    scores = []
    for i in range(len(priors)):
        score = float(priors[i])
        for likelihood in likelihoods[i]:
            score *= float(likelihood)
        scores.append(score)
    return [score / sum(scores) for score in scores]


def numpy_product_gives_nan(likelihoods, priors):
    """underflow"""
    joints = priors * np.prod(likelihoods, axis=1)
    return joints / joints.sum()


def logs_exponentiated_unshifted(likelihoods, priors):
    """underflow"""
    scores = []
    for i in range(len(priors)):
        score = math.log(priors[i])
        for likelihood in likelihoods[i]:
            score += math.log(likelihood)
        scores.append(score)
    joints = [math.exp(score) for score in scores]
    return [joint / sum(joints) for joint in joints]


def joints_from_logs(likelihoods, priors):
    """not-normalised"""
    scores = []
    for i in range(len(priors)):
        score = math.log(priors[i])
        for likelihood in likelihoods[i]:
            score += math.log(likelihood)
        scores.append(math.exp(score))
    return scores


def joints_from_product(likelihoods, priors):
    """not-normalised"""
    return priors * likelihoods.prod(axis=1)


def evidence_alone(likelihoods, priors):
    """prior-ignored"""
    scores = []
    for i in range(len(priors)):
        score = 0.0
        for likelihood in likelihoods[i]:
            score += math.log(likelihood)
        scores.append(score)
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


def prior_with_each_piece(likelihoods, priors):
    """prior-per-factor"""
    scores = []
    for i in range(len(priors)):
        score = 0.0
        for likelihood in likelihoods[i]:
            score += math.log(likelihood * priors[i])
        scores.append(score)
    weights = [math.exp(score - max(scores)) for score in scores]
    return [weight / sum(weights) for weight in weights]


def prior_broadcast_over_evidence(likelihoods, priors):
    """prior-per-factor"""
    scores = np.log(likelihoods * priors[:, None]).sum(axis=1)
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def likelihoods_added_up(likelihoods, priors):
    """evidence-summed"""
    scores = []
    for i in range(len(priors)):
        score = 0.0
        for likelihood in likelihoods[i]:
            score += likelihood
        scores.append(priors[i] * score)
    return [score / sum(scores) for score in scores]


def product_overwritten(likelihoods, priors):
    """last-factor-only"""
    scores = []
    for i in range(len(priors)):
        score = priors[i]
        for likelihood in likelihoods[i]:
            score = priors[i] * likelihood
        scores.append(score)
    return [score / sum(scores) for score in scores]


def divided_by_each_marginal(likelihoods, priors):
    """marginals-multiplied"""
    k, m = likelihoods.shape
    scores = [math.log(prior) for prior in priors]
    for j in range(m):
        marginal = sum(priors[i] * likelihoods[i][j] for i in range(k))
        for i in range(k):
            scores[i] += math.log(likelihoods[i][j] / marginal)
    return [math.exp(score) for score in scores]


def numpy_marginals(likelihoods, priors):
    """marginals-multiplied"""
    log_evidence = np.log(priors @ likelihoods).sum()
    return np.exp(np.log(priors) + np.log(likelihoods).sum(axis=1) - log_evidence)


def combined_to_three_places(likelihoods, priors):
    """rounded"""
    scores = []
    for i in range(len(priors)):
        score = math.log(priors[i])
        for likelihood in likelihoods[i]:
            score += math.log(likelihood)
        scores.append(score)
    weights = [math.exp(score - max(scores)) for score in scores]
    return [round(weight / sum(weights), 3) for weight in weights]


def product_without_prior(likelihoods, priors):
    """prior-ignored underflow"""
    scores = []
    for i in range(len(priors)):
        score = 1.0
        for likelihood in likelihoods[i]:
            score *= likelihood
        scores.append(score)
    return [score / sum(scores) for score in scores]


def product_of_joints(likelihoods, priors):
    """prior-per-factor underflow"""
    scores = []
    for i in range(len(priors)):
        score = 1.0
        for likelihood in likelihoods[i]:
            score *= float(likelihood * priors[i])
        scores.append(score)
    return [score / sum(scores) for score in scores]


def product_over_marginals(likelihoods, priors):
    """marginals-multiplied underflow"""
    return priors * likelihoods.prod(axis=1) / np.prod(priors @ likelihoods)


def clipped_to_be_safe(likelihoods, priors):
    """clipped"""
    scores = np.log(priors) + np.log(np.clip(likelihoods, 0.01, 0.99)).sum(axis=1)
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()


def epsilon_in_every_log(likelihoods, priors):
    """guard-too-large"""
    scores = np.log(priors + 1e-5) + np.log(likelihoods + 1e-5).sum(axis=1)
    weights = np.exp(scores - scores.max())
    return weights / weights.sum()
