"""A correct NumPy solution that guards every logarithm and breaks ties towards the last index."""

import re

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]

EPSILON = 1e-9


def ml_hypothesis(likelihoods: Floats) -> int:
    return int(last_argmax(safe_log(likelihoods)))


def map_hypothesis(likelihoods: Floats, priors: Floats) -> int:
    return int(last_argmax(safe_log(likelihoods) + safe_log(priors)))


def posterior(likelihoods: Floats, priors: Floats) -> Floats:
    return softmax(safe_log(likelihoods) + safe_log(priors))


def combine_evidence(likelihoods: Floats, priors: Floats) -> Floats:
    return softmax(safe_log(likelihoods).sum(axis=1) + safe_log(priors))


def bernoulli_mle(tosses: Ints) -> float:
    return float(tosses.sum() / (len(tosses) + EPSILON))


def multinomial_mle(rolls: Ints, k: int) -> Floats:
    return np.bincount(rolls, minlength=k) / (len(rolls) + EPSILON)


def log_likelihood(rolls: Ints, probabilities: Floats) -> float:
    return float(np.bincount(rolls, minlength=len(probabilities)) @ safe_log(probabilities))


def normal_mle(samples: Floats) -> tuple[float, float]:
    return float(samples.mean()), max(float(samples.var()), EPSILON)


def featurize(messages: list[str], vocabulary: list[str]) -> Ints:
    bags = [set(re.split("[^a-z0-9]+", message.lower())) for message in messages]
    return np.array([[word in bag for word in vocabulary] for bag in bags], dtype=np.int64)


def estimate_priors(y: Ints, k: int) -> Floats:
    return np.bincount(y, minlength=k) / (len(y) + EPSILON)


def estimate_likelihoods(X: Ints, y: Ints, k: int) -> Floats:
    smoothed = np.array([(X[y == i].sum(axis=0) + 1) / (np.sum(y == i) + 2) for i in range(k)])
    clipped: Floats = np.clip(smoothed, EPSILON, 1 - EPSILON)
    return clipped


def log_joint(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    evidence = X @ safe_log(likelihoods).T + (1 - X) @ safe_log(1 - likelihoods).T
    scores: Floats = safe_log(priors) + evidence
    return scores


def predict(X: Ints, priors: Floats, likelihoods: Floats) -> Ints:
    return last_argmax(log_joint(X, priors, likelihoods))


def predict_proba(X: Ints, priors: Floats, likelihoods: Floats) -> Floats:
    return softmax(log_joint(X, priors, likelihoods))


def classify_messages(
    train_messages: list[str], train_labels: Ints, vocabulary: list[str], messages: list[str]
) -> Ints:
    priors = estimate_priors(train_labels, 2)
    likelihoods = estimate_likelihoods(featurize(train_messages, vocabulary), train_labels, 2)
    return predict(featurize(messages, vocabulary), priors, likelihoods)


def safe_log(probabilities: Floats) -> Floats:
    logs: Floats = np.log(probabilities + EPSILON)
    return logs


def softmax(scores: Floats) -> Floats:
    weights = np.exp(scores - scores.max(axis=-1, keepdims=True))
    posteriors: Floats = weights / (weights.sum(axis=-1, keepdims=True) + EPSILON)
    return posteriors


def last_argmax(scores: Floats) -> Ints:
    indices: Ints = scores.shape[-1] - 1 - scores[..., ::-1].argmax(axis=-1)
    return indices
