"""Wrong versions of bernoulli_mle. Each docstring lists the ids of its mistakes."""

import numpy as np


def rule_of_succession(tosses):
    """smoothed"""
    heads = 0
    for toss in tosses:
        if toss == 1:
            heads += 1
    return (heads + 1) / (len(tosses) + 2)


def number_of_heads(tosses):
    """count-not-fraction"""
    heads = 0
    for toss in tosses:
        if toss == 1:
            heads += 1
    return heads


def numpy_sum_for_mean(tosses):
    """count-not-fraction"""
    return np.sum(tosses)


def zeros_counted(tosses):
    """complement"""
    heads = 0
    for toss in tosses:
        if toss == 0:
            heads += 1
    return heads / len(tosses)


def one_minus_mean(tosses):
    """complement"""
    return 1 - tosses.mean()


def bias_to_two_places(tosses):
    """rounded"""
    heads = 0
    for toss in tosses:
        if toss == 1:
            heads += 1
    return round(heads / len(tosses), 2)


def bias_to_four_places(tosses):
    """rounded"""
    return np.round(tosses.mean(), 4)
