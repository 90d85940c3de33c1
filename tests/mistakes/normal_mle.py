"""Wrong versions of normal_mle. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def sample_variance(samples):
    """n-minus-one"""
    n = len(samples)
    mean = sum(samples) / n
    squares = 0.0
    for sample in samples:
        squares += (sample - mean) ** 2
    return mean, squares / (n - 1)


def numpy_ddof_one(samples):
    """n-minus-one"""
    return np.mean(samples), np.var(samples, ddof=1)


def root_taken(samples):
    """std-not-variance"""
    n = len(samples)
    mean = sum(samples) / n
    squares = 0.0
    for sample in samples:
        squares += (sample - mean) ** 2
    return mean, math.sqrt(squares / n)


def numpy_std(samples):
    """std-not-variance"""
    return samples.mean(), samples.std()


def moments_to_three_places(samples):
    """rounded"""
    n = len(samples)
    mean = sum(samples) / n
    squares = 0.0
    for sample in samples:
        squares += (sample - mean) ** 2
    return round(mean, 3), round(squares / n, 3)


def sample_standard_deviation(samples):
    """n-minus-one std-not-variance"""
    n = len(samples)
    mean = sum(samples) / n
    squares = 0.0
    for sample in samples:
        squares += (sample - mean) ** 2
    return mean, math.sqrt(squares / (n - 1))
