"""Wrong versions of predict. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def products_tie_to_first_class(X, priors, likelihoods):
    """underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = float(priors[i])
            for j in range(len(row)):
                factor = likelihoods[i][j] if row[j] else 1 - likelihoods[i][j]
                score *= float(factor)
            scores.append(score)
        result.append(scores.index(max(scores)))
    return result


def products_tie_to_last_class(X, priors, likelihoods):
    """underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = float(priors[i])
            for j in range(len(row)):
                factor = likelihoods[i][j] if row[j] else 1 - likelihoods[i][j]
                score *= float(factor)
            scores.append(score)
        best = 0
        for i in range(len(scores)):
            if scores[i] >= scores[best]:
                best = i
        result.append(best)
    return result


def log_of_product_raises_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def argmax_of_minus_infinities(X, priors, likelihoods):
    """underflow"""
    joints = np.array(
        [priors * np.where(row, likelihoods, 1 - likelihoods).prod(axis=1) for row in X]
    )
    return np.log(joints).argmax(axis=1)


def argmax_of_nans(X, priors, likelihoods):
    """underflow"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    joints = np.exp(scores)
    return np.argmax(joints / joints.sum(axis=1, keepdims=True), axis=1)


def present_words_only_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def one_matrix_product_labels(X, priors, likelihoods):
    """absent-ignored"""
    scores = np.log(priors) + X @ np.log(likelihoods).T
    return scores.argmax(axis=1)


def starts_without_prior_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def starts_at_raw_prior_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def raw_prior_broadcast_labels(X, priors, likelihoods):
    """prior-not-logged"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = priors + evidence
    return scores.argmax(axis=1)


def prior_scales_the_sum_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def sum_overwritten_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def prior_inside_the_loop_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def stored_in_integer_table_labels(X, priors, likelihoods):
    """truncated-to-int"""
    scores = np.zeros((len(X), len(priors)), dtype=X.dtype)
    for r, row in enumerate(X):
        for i, thetas in enumerate(likelihoods):
            factors = np.where(row == 1, thetas, 1 - thetas)
            scores[r, i] = math.log(priors[i]) + np.log(factors).sum()
    return scores.argmax(axis=1)


def cast_to_int_labels(X, priors, likelihoods):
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
        result.append(scores.index(max(scores)))
    return result


def best_row_for_each_class(X, priors, likelihoods):
    """transposed"""
    evidence = np.log(likelihoods) @ X.T + np.log(1 - likelihoods) @ (1 - X).T
    scores = np.log(priors)[:, None] + evidence
    return scores.argmax(axis=1)


def smallest_score_wins(X, priors, likelihoods):
    """argmin"""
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
            scores.append(score)
        result.append(scores.index(min(scores)))
    return result


def numpy_smallest_score_wins(X, priors, likelihoods):
    """argmin"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    return np.argmin(scores, axis=1)


def no_log_beats_zero(X, priors, likelihoods):
    """max-starts-at-zero"""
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
            scores.append(score)
        best, best_score = 0, 0
        for i, score in enumerate(scores):
            if score > best_score:
                best, best_score = i, score
        result.append(best)
    return result


def no_class_ever_chosen(X, priors, likelihoods):
    """max-starts-at-zero"""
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
            scores.append(score)
        best, best_score = -1, 0
        for i, score in enumerate(scores):
            if score > best_score:
                best, best_score = i, score
        result.append(best)
    return result


def product_of_present_words_labels(X, priors, likelihoods):
    """absent-ignored underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = float(priors[i])
            for j in range(len(row)):
                if row[j] == 1:
                    score *= likelihoods[i][j]
            scores.append(score)
        result.append(scores.index(max(scores)))
    return result


def product_without_prior_labels(X, priors, likelihoods):
    """prior-ignored underflow"""
    result = []
    for row in X:
        scores = []
        for i in range(len(priors)):
            score = 1.0
            for j in range(len(row)):
                factor = likelihoods[i][j] if row[j] else 1 - likelihoods[i][j]
                score *= float(factor)
            scores.append(score)
        result.append(scores.index(max(scores)))
    return result


def argmax_of_everything(X, priors, likelihoods):
    """argmax-no-axis"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    return np.argmax(scores)


def spam_beats_ham(X, priors, likelihoods):
    """two-classes-only"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    return (scores[:, 1] > scores[:, 0]).astype(int)


def complement_of_the_log(X, priors, likelihoods):
    """one-minus-log"""
    logs = np.log(likelihoods)
    scores = np.log(priors) + X @ logs.T + (1 - X) @ (1 - logs).T
    return scores.argmax(axis=1)


def clipped_to_be_safe(X, priors, likelihoods):
    """clipped"""
    theta = np.clip(likelihoods, 0.01, 0.99)
    scores = np.log(priors) + X @ np.log(theta).T + (1 - X) @ np.log(1 - theta).T
    return scores.argmax(axis=1)
