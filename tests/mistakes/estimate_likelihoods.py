"""Wrong versions of estimate_likelihoods. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def raw_frequencies(X, y, k):
    """unsmoothed"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(count / n)
        table.append(thetas)
    return table


def numpy_class_means(X, y, k):
    """unsmoothed"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = rows.mean(axis=0)
    return table


def raw_frequencies_empty_class_zero(X, y, k):
    """unsmoothed"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(count / n if n else 0.0)
        table.append(thetas)
    return table


def patched_by_a_thousandth(X, y, k):
    """zeros-patched"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            theta = count / n
            if theta == 0:
                theta = 1e-3
            elif theta == 1:
                theta = 1 - 1e-3
            thetas.append(theta)
        table.append(thetas)
    return table


def patched_far_below_tolerance(X, y, k):
    """zeros-patched"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            theta = count / n
            if theta == 0:
                theta = 1e-20
            elif theta == 1:
                theta = 1 - 1e-20
            thetas.append(theta)
        table.append(thetas)
    return table


def numpy_clipped(X, y, k):
    """zeros-patched"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = rows.mean(axis=0)
    return np.clip(table, 1e-6, 1 - 1e-6)


def clipped_with_min_and_max(X, y, k):
    """zeros-patched"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(min(max(count / max(n, 1), 1e-10), 1 - 1e-10))
        table.append(thetas)
    return table


def classes_added_below(X, y, k):
    """denominator-n-plus-k"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append((count + 1) / (n + k))
        table.append(thetas)
    return table


def numpy_classes_added_below(X, y, k):
    """denominator-n-plus-k"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = (rows.sum(axis=0) + 1) / (len(rows) + k)
    return table


def multinomial_model(X, y, k):
    """denominator-feature-total"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = (rows.sum(axis=0) + 1) / (rows.sum() + X.shape[1])
    return table


def words_in_class_plus_two(X, y, k):
    """denominator-feature-total"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = (rows.sum(axis=0) + 1) / (rows.sum() + 2)
    return table


def one_added_above_and_below(X, y, k):
    """denominator-n-plus-1"""
    d = len(X[0])
    sizes = [0] * k
    counts = [[0] * d for _ in range(k)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[(counts[i][j] + 1) / (sizes[i] + 1) for j in range(d)] for i in range(k)]


def nothing_added_below(X, y, k):
    """denominator-n"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append((count + 1) / n)
        table.append(thetas)
    return table


def numpy_nothing_added_below(X, y, k):
    """denominator-n"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = (rows.sum(axis=0) + 1) / len(rows)
    return table


def divided_by_whole_training_set(X, y, k):
    """denominator-all-rows"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append((count + 1) / (len(X) + 2))
        table.append(thetas)
    return table


def vocabulary_size_added_below(X, y, k):
    """denominator-n-plus-d"""
    d = len(X[0])
    sizes = [0] * k
    counts = [[0] * d for _ in range(k)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[(counts[i][j] + 1) / (sizes[i] + d) for j in range(d)] for i in range(k)]


def nothing_added_above(X, y, k):
    """numerator-unsmoothed"""
    d = len(X[0])
    sizes = [0] * k
    counts = [[0] * d for _ in range(k)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[counts[i][j] / (sizes[i] + 2) for j in range(d)] for i in range(k)]


def ones_then_plus_one(X, y, k):
    """smoothed-twice"""
    d = len(X[0])
    sizes = [0] * k
    counts = [[1] * d for _ in range(k)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[(counts[i][j] + 1) / (sizes[i] + 2) for j in range(d)] for i in range(k)]


def denominator_unbracketed(X, y, k):
    """missing-brackets"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append((count + 1) / n + 2)
        table.append(thetas)
    return table


def numerator_unbracketed(X, y, k):
    """missing-brackets"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(count + 1 / (n + 2))
        table.append(thetas)
    return table


def no_brackets_at_all(X, y, k):
    """missing-brackets"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(count + 1 / n + 2)
        table.append(thetas)
    return table


def one_row_per_feature(X, y, k):
    """transposed"""
    d = len(X[0])
    sizes = [0] * k
    counts = [[0] * d for _ in range(k)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[(counts[i][j] + 1) / (sizes[i] + 2) for i in range(k)] for j in range(d)]


def absences_counted(X, y, k):
    """complement"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 0)
            thetas.append((count + 1) / (n + 2))
        table.append(thetas)
    return table


def logs_taken_early(X, y, k):
    """logs-returned"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(math.log((count + 1) / (n + 2)))
        table.append(thetas)
    return table


def two_tables_raise(X, y, k):
    """two-classes-only"""
    d = len(X[0])
    sizes = [0] * 2
    counts = [[0] * d for _ in range(2)]
    for row, label in zip(X, y, strict=True):
        sizes[label] += 1
        for j in range(d):
            counts[label][j] += row[j]
    return [[(counts[i][j] + 1) / (sizes[i] + 2) for j in range(d)] for i in range(2)]


def ham_and_spam_rows(X, y, k):
    """two-classes-only"""
    table = []
    for i in (0, 1):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append((count + 1) / (n + 2))
        table.append(thetas)
    return table


def everything_else_is_spam(X, y, k):
    """two-classes-only"""
    ham, spam = X[y == 0], X[y != 0]
    return [(rows.sum(axis=0) + 1) / (len(rows) + 2) for rows in (ham, spam)]


def thetas_to_four_places(X, y, k):
    """rounded"""
    table = []
    for i in range(k):
        rows = [X[r] for r in range(len(y)) if y[r] == i]
        n = len(rows)
        thetas = []
        for j in range(len(X[0])):
            count = sum(1 for row in rows if row[j] == 1)
            thetas.append(round((count + 1) / (n + 2), 4))
        table.append(thetas)
    return table


def thetas_to_two_places(X, y, k):
    """rounded"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = (rows.sum(axis=0) + 1) / (len(rows) + 2)
    return table.round(2)


def raw_frequencies_by_feature(X, y, k):
    """unsmoothed transposed"""
    table = np.zeros((k, X.shape[1]))
    for i in range(k):
        rows = X[y == i]
        table[i] = rows.mean(axis=0)
    return table.T
