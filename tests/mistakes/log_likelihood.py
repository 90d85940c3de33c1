"""Wrong versions of log_likelihood. Each docstring lists the ids of its mistakes."""

import math

import numpy as np


def log_of_product_raises(rolls, probabilities):
    """underflow"""
    total = 1.0
    for roll in rolls:
        total *= probabilities[roll]
    return math.log(total)


def log_of_product_is_minus_infinity(rolls, probabilities):
    """underflow"""
    return np.log(np.prod(probabilities[rolls]))


def common_logarithms(rolls, probabilities):
    """log-base"""
    total = 0.0
    for roll in rolls:
        total += math.log10(probabilities[roll])
    return total


def in_bits(rolls, probabilities):
    """log-base"""
    return np.log2(probabilities[rolls]).sum()


def likelihood_itself(rolls, probabilities):
    """log-missing"""
    total = 1.0
    for roll in rolls:
        total *= probabilities[roll]
    return total


def probabilities_added_up(rolls, probabilities):
    """log-missing"""
    total = 0.0
    for roll in rolls:
        total += probabilities[roll]
    return total


def average_per_roll(rolls, probabilities):
    """mean-not-sum"""
    total = 0.0
    for roll in rolls:
        total += math.log(probabilities[roll])
    return total / len(rolls)


def written_as_a_loss(rolls, probabilities):
    """negated"""
    total = 0.0
    for roll in rolls:
        total -= math.log(probabilities[roll])
    return total


def total_to_two_places(rolls, probabilities):
    """rounded"""
    total = 0.0
    for roll in rolls:
        total += math.log(probabilities[roll])
    return round(total, 2)


def total_to_four_places(rolls, probabilities):
    """rounded"""
    return round(float(np.log(probabilities[rolls]).sum()), 4)


def cross_entropy(rolls, probabilities):
    """mean-not-sum negated"""
    return -np.mean(np.log(probabilities[rolls]))


def log10_of_product(rolls, probabilities):
    """log-base underflow"""
    total = 1.0
    for roll in rolls:
        total *= probabilities[roll]
    return math.log10(total)


def never_below_a_hundredth(rolls, probabilities):
    """clipped"""
    return sum(math.log(max(probabilities[roll], 0.01)) for roll in rolls)


def epsilon_of_a_millionth(rolls, probabilities):
    """guard-too-large"""
    return np.sum(np.log(probabilities[rolls] + 1e-6))
