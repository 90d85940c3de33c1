"""Wrong versions of featurize. Each docstring lists the ids of its mistakes."""

import re

import numpy as np


def bag_of_counts(messages, vocabulary):
    """occurrences-counted"""
    rows = []
    for message in messages:
        words = re.findall("[a-z0-9]+", message.lower())
        rows.append([words.count(word) for word in vocabulary])
    return rows


def cells_incremented(messages, vocabulary):
    """occurrences-counted"""
    X = np.zeros((len(messages), len(vocabulary)), dtype=int)
    columns = {word: j for j, word in enumerate(vocabulary)}
    for i, message in enumerate(messages):
        for word in re.findall("[a-z0-9]+", message.lower()):
            if word in columns:
                X[i, columns[word]] += 1
    return X


def word_in_string(messages, vocabulary):
    """substring-match"""
    rows = []
    for message in messages:
        text = message.lower()
        rows.append([int(word in text) for word in vocabulary])
    return rows


def capitals_stay_in_words(messages, vocabulary):
    """case-kept"""
    rows = []
    for message in messages:
        words = set(re.findall("[A-Za-z0-9]+", message))
        rows.append([1 if word in words else 0 for word in vocabulary])
    return rows


def capitals_split_words(messages, vocabulary):
    """case-kept"""
    rows = []
    for message in messages:
        words = set(re.findall("[a-z0-9]+", message))
        rows.append([1 if word in words else 0 for word in vocabulary])
    return rows


def split_on_white_space(messages, vocabulary):
    """punctuation-kept"""
    rows = []
    for message in messages:
        words = message.lower().split()
        rows.append([1 if word in words else 0 for word in vocabulary])
    return rows


def bare_split(messages, vocabulary):
    """case-kept punctuation-kept"""
    rows = []
    for message in messages:
        words = message.split()
        rows.append([1 if word in words else 0 for word in vocabulary])
    return rows


def split_and_count(messages, vocabulary):
    """occurrences-counted punctuation-kept"""
    rows = []
    for message in messages:
        words = message.lower().split()
        rows.append([words.count(word) for word in vocabulary])
    return rows
