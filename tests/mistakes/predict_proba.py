"""Wrong versions of predict_proba. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def unshifted_exp_divides_by_zero(X, priors, likelihoods):
    """underflow"""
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
            scores.append(math.exp(score))
        result.append([score / sum(scores) for score in scores])
    return result


def unshifted_exp_gives_nan(X, priors, likelihoods):
    """underflow"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    joints = np.exp(scores)
    return joints / joints.sum(axis=1, keepdims=True)


def products_normalised(X, priors, likelihoods):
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
        result.append([score / sum(scores) for score in scores])
    return result


def present_words_only_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def one_matrix_product_posteriors(X, priors, likelihoods):
    """absent-ignored"""
    scores = np.log(priors) + X @ np.log(likelihoods).T
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def base_ten_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def base_two_posteriors(X, priors, likelihoods):
    """log-base"""
    evidence = X @ np.log2(likelihoods).T + (1 - X) @ np.log2(1 - likelihoods).T
    scores = np.log2(priors) + evidence
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def starts_without_prior_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def starts_at_raw_prior_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def raw_prior_broadcast_posteriors(X, priors, likelihoods):
    """prior-not-logged"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = priors + evidence
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def prior_scales_the_sum_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def sum_overwritten_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def prior_inside_the_loop_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def stored_in_integer_table_posteriors(X, priors, likelihoods):
    """truncated-to-int"""
    scores = np.zeros((len(X), len(priors)), dtype=X.dtype)
    for r, row in enumerate(X):
        for i, thetas in enumerate(likelihoods):
            factors = np.where(row == 1, thetas, 1 - thetas)
            scores[r, i] = math.log(priors[i]) + np.log(factors).sum()
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def cast_to_int_posteriors(X, priors, likelihoods):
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
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([weight / sum(weights) for weight in weights])
    return result


def one_posterior_per_column(X, priors, likelihoods):
    """transposed"""
    evidence = np.log(likelihoods) @ X.T + np.log(1 - likelihoods) @ (1 - X).T
    scores = np.log(priors)[:, None] + evidence
    weights = np.exp(scores - scores.max(axis=0))
    return weights / weights.sum(axis=0)


def joints_returned(X, priors, likelihoods):
    """not-normalised"""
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
            scores.append(math.exp(score))
        result.append(scores)
    return result


def shifted_but_never_divided(X, priors, likelihoods):
    """not-normalised"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    return np.exp(scores - scores.max(axis=1, keepdims=True))


def logs_divided_by_their_sum(X, priors, likelihoods):
    """normalised-logs"""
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
        result.append([score / sum(scores) for score in scores])
    return result


def columns_sum_to_one(X, priors, likelihoods):
    """wrong-axis"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    weights = np.exp(scores - scores.max(axis=0))
    return weights / weights.sum(axis=0)


def log_posteriors(X, priors, likelihoods):
    """logs-returned"""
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
        top = max(scores)
        log_total = top + math.log(sum(math.exp(score - top) for score in scores))
        result.append([score - log_total for score in scores])
    return result


def log_joints_returned(X, priors, likelihoods):
    """logs-returned"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    return np.log(priors) + evidence


def posteriors_to_three_places(X, priors, likelihoods):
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
            scores.append(score)
        weights = [math.exp(score - max(scores)) for score in scores]
        result.append([round(weight / sum(weights), 3) for weight in weights])
    return result


def posteriors_to_six_places(X, priors, likelihoods):
    """rounded"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.round(weights / weights.sum(axis=1, keepdims=True), 6)


def product_of_present_words_posteriors(X, priors, likelihoods):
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
        result.append([score / sum(scores) for score in scores])
    return result


def unshifted_columns_sum_to_one(X, priors, likelihoods):
    """wrong-axis underflow"""
    evidence = X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    scores = np.log(priors) + evidence
    joints = np.exp(scores)
    return joints / joints.sum(axis=0)


def one_shift_for_all_rows(X, priors, likelihoods):
    """max-of-whole-table"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    weights = np.exp(scores - np.max(scores))
    return weights / weights.sum(axis=1, keepdims=True)


def softmax_for_a_vector(X, priors, likelihoods):
    """sum-of-whole-table"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    weights = np.exp(scores - np.max(scores))
    return weights / np.sum(weights)


def sum_without_an_axis(X, priors, likelihoods):
    """sum-of-whole-table"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    weights = np.exp(scores - scores.max(axis=1)[:, None])
    return weights / weights.sum()


def spam_and_the_rest(X, priors, likelihoods):
    """two-classes-only"""
    scores = np.log(priors) + X @ np.log(likelihoods).T + (1 - X) @ np.log(1 - likelihoods).T
    spam = np.exp(scores[:, 1] - np.logaddexp(scores[:, 0], scores[:, 1]))
    return np.column_stack([1 - spam, spam])


def complement_of_the_log(X, priors, likelihoods):
    """one-minus-log"""
    logs = np.log(likelihoods)
    scores = np.log(priors) + X @ logs.T + (1 - X) @ (1 - logs).T
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def clipped_to_be_safe(X, priors, likelihoods):
    """clipped"""
    theta = np.clip(likelihoods, 0.001, 0.999)
    scores = np.log(priors) + X @ np.log(theta).T + (1 - X) @ np.log(1 - theta).T
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def epsilon_in_every_log(X, priors, likelihoods):
    """guard-too-large"""
    factors = np.where(X[:, None] == 1, likelihoods, 1 - likelihoods)
    scores = np.log(priors + 1e-5) + np.log(factors + 1e-5).sum(axis=2)
    weights = np.exp(scores - scores.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
