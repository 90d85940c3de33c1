"""Wrong versions of estimate_priors. Each docstring lists the ids of its mistakes."""

import numpy as np


def laplace_priors(y, k):
    """smoothed"""
    counts = [0] * k
    for label in y:
        counts[label] += 1
    return [(count + 1) / (len(y) + k) for count in counts]


def numpy_laplace_priors(y, k):
    """smoothed"""
    counts = np.bincount(y, minlength=k) + 1
    return counts / counts.sum()


def class_sizes(y, k):
    """count-not-fraction"""
    counts = [0] * k
    for label in y:
        counts[label] += 1
    return counts


def last_class_first(y, k):
    """classes-swapped"""
    priors = []
    for label in range(k):
        priors.insert(0, list(y).count(label) / len(y))
    return priors


def numpy_unique_classes(y, k):
    """unseen-dropped"""
    _, counts = np.unique(y, return_counts=True)
    return counts / len(y)


def set_of_labels(y, k):
    """unseen-dropped"""
    return [list(y).count(label) / len(y) for label in sorted(set(y))]


def k_from_largest_label(y, k):
    """unseen-dropped"""
    counts = [0] * (max(y) + 1)
    for label in y:
        counts[label] += 1
    return [count / len(y) for count in counts]


def two_counters_raise(y, k):
    """two-classes-only"""
    counts = [0, 0]
    for label in y:
        counts[label] += 1
    return [count / len(y) for count in counts]


def mean_label_as_spam_rate(y, k):
    """two-classes-only"""
    spam = sum(y) / len(y)
    return [1 - spam, spam]


def only_zeros_and_ones_counted(y, k):
    """two-classes-only"""
    return np.array([np.mean(y == 0), np.mean(y == 1)])


def priors_to_two_places(y, k):
    """rounded"""
    counts = [0] * k
    for label in y:
        counts[label] += 1
    return [round(count / len(y), 2) for count in counts]


def priors_to_five_places(y, k):
    """rounded"""
    return np.round(np.bincount(y, minlength=k) / len(y), 5)


def spam_then_ham(y, k):
    """classes-swapped two-classes-only"""
    spam = sum(y) / len(y)
    return [spam, 1 - spam]
