"""Wrong versions of multinomial_mle. Each docstring lists the ids of its mistakes."""

import numpy as np


def counts_start_at_one(rolls, k):
    """smoothed"""
    counts = [1] * k
    for roll in rolls:
        counts[roll] += 1
    return [count / sum(counts) for count in counts]


def tally_of_rolls(rolls, k):
    """count-not-fraction"""
    counts = [0] * k
    for roll in rolls:
        counts[roll] += 1
    return counts


def dictionary_of_seen_faces(rolls, k):
    """unseen-dropped"""
    counts = {}
    for roll in rolls:
        counts[roll] = counts.get(roll, 0) + 1
    return [counts[face] / len(rolls) for face in sorted(counts)]


def bincount_without_minlength(rolls, k):
    """unseen-dropped"""
    return np.bincount(rolls) / len(rolls)


def faces_to_three_places(rolls, k):
    """rounded"""
    counts = [0] * k
    for roll in rolls:
        counts[roll] += 1
    return [round(count / len(rolls), 3) for count in counts]


def faces_to_one_place(rolls, k):
    """rounded"""
    return (np.bincount(rolls, minlength=k) / len(rolls)).round(1)
