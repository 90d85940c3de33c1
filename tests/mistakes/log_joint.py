"""Wrong versions of log_joint. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def product_then_math_log(X, priors, likelihoods):
    """underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = float(priors[i])
            for j in range(len(row)):
                factor = likelihoods[i][j] if row[j] else 1 - likelihoods[i][j]
                score *= float(factor)
            scores.append(math.log(score))
        result.append(scores)
    return result


def product_then_numpy_log(X, priors, likelihoods):
    """underflow"""
    joints = np.array(
        [priors * np.where(row, likelihoods, 1 - likelihoods).prod(axis=1) for row in X]
    )
    return np.log(joints)


def present_words_only(X, priors, likelihoods):
    """absent-ignored"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = math.log(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
            scores.append(score)
        result.append(scores)
    return result


def one_matrix_product(X, priors, likelihoods):
    """absent-ignored"""
    return np.log(priors) + X @ np.log(likelihoods).T


def base_ten(X, priors, likelihoods):
    """log-base"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = math.log10(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log10(likelihoods[i][j])
                else:
                    score += math.log10(1 - likelihoods[i][j])
            scores.append(score)
        result.append(scores)
    return result


def base_two(X, priors, likelihoods):
    """log-base"""
    evidence = X @ np.log2(likelihoods).T + (1 - X) @ np.log2(1 - likelihoods).T
    return np.log2(priors) + evidence


def starts_without_prior(X, priors, likelihoods):
    """prior-ignored"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 0.0
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(score)
        result.append(scores)
    return result


def starts_at_raw_prior(X, priors, likelihoods):
    """prior-not-logged"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = priors[i]
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(score)
        result.append(scores)
    return result


def raw_prior_broadcast(X, priors, likelihoods):
    """prior-not-logged"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    return priors + evidence


def prior_scales_the_sum(X, priors, likelihoods):
    """prior-times-logs"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 0.0
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(priors[i] * score)
        result.append(scores)
    return result


def sum_overwritten(X, priors, likelihoods):
    """last-factor-only"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 0.0
            for j in range(len(row)):
                if row[j] == 1:
                    score = math.log(likelihoods[i][j])
                else:
                    score = math.log(1 - likelihoods[i][j])
            scores.append(math.log(priors[i]) + score)
        result.append(scores)
    return result


def prior_inside_the_loop(X, priors, likelihoods):
    """prior-per-factor"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 0.0
            for j in range(len(row)):
                factor = likelihoods[i][j] if row[j] else 1 - likelihoods[i][j]
                score += math.log(priors[i] * factor)
            scores.append(score)
        result.append(scores)
    return result


def stored_in_integer_table(X, priors, likelihoods):
    """truncated-to-int"""
    scores = np.zeros((len(X), len(priors)), dtype=X.dtype)
    for r, row in enumerate(X):
        for i, thetas in enumerate(likelihoods):
            factors = np.where(row == 1, thetas, 1 - thetas)
            scores[r, i] = math.log(priors[i]) + np.log(factors).sum()
    return scores


def cast_to_int(X, priors, likelihoods):
    """truncated-to-int"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = math.log(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(int(score))
        result.append(scores)
    return result


def one_row_per_class(X, priors, likelihoods):
    """transposed"""
    result = []
    for prior, thetas in zip(priors, likelihoods, strict=True):
        scores = []
        for row in X:
            score = math.log(prior)
            for x, theta in zip(row, thetas, strict=True):
                score += math.log(theta if x else 1 - theta)
            scores.append(score)
        result.append(scores)
    return result


def scores_to_two_places(X, priors, likelihoods):
    """rounded"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = math.log(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(round(score, 2))
        result.append(scores)
    return result


def scores_to_four_places(X, priors, likelihoods):
    """rounded"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    return np.round(scores, 4)


def product_of_present_words(X, priors, likelihoods):
    """absent-ignored underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = float(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score *= likelihoods[i][j]
            scores.append(math.log(score))
        result.append(scores)
    return result


def present_words_without_prior(X, priors, likelihoods):
    """absent-ignored prior-ignored"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 0.0
            for j in range(len(row)):
                if row[j] == 1:
                    score += math.log(likelihoods[i][j])
            scores.append(score)
        result.append(scores)
    return result


def clipped_to_be_safe(X, priors, likelihoods):
    """clipped"""
    theta = np.clip(likelihoods, 0.01, 0.99)
    return np.log(priors) + X @ np.log(theta).T + (1 - X) @ np.log(1 - theta).T


def floor_under_every_log(X, priors, likelihoods):
    """clipped"""

    def log(p):
        return np.log(np.maximum(p, 1e-3))

    return log(priors) + X @ log(likelihoods).T + (1 - X) @ log(1 - likelihoods).T


def epsilon_of_a_millionth(X, priors, likelihoods):
    """guard-too-large"""
    eps = 1e-6
    present = X @ np.log(likelihoods + eps).T
    return np.log(priors + eps) + present + (1 - X) @ np.log(1 - likelihoods + eps).T


def epsilon_on_theta_alone(X, priors, likelihoods):
    """guard-too-large"""
    factors = np.where(X[:, None] == 1, likelihoods, 1 - likelihoods)
    return np.log(priors) + np.log(factors + 0.0001).sum(axis=2)


def complement_of_the_log(X, priors, likelihoods):
    """one-minus-log"""
    logs = np.log(likelihoods)
    return np.log(priors) + X @ logs.T + (1 - X) @ (1 - logs).T


def ham_and_spam(X, priors, likelihoods):
    """two-classes-only"""
    result = []
    for row in X:
        ham = np.log(priors[0]) + np.log(np.where(row, likelihoods[0], 1 - likelihoods[0])).sum()
        spam = np.log(priors[1]) + np.log(np.where(row, likelihoods[1], 1 - likelihoods[1])).sum()
        result.append([ham, spam])
    return result
