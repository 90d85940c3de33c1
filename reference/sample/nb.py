"""A sample submission with a few typical mistakes. `./run_autograder` grades it by default."""

import re

import numpy as np


def ml_hypothesis(likelihoods):
    return np.argmax(likelihoods)


def map_hypothesis(likelihoods, priors):
    return np.argmax(posterior(likelihoods, priors))


def posterior(likelihoods, priors):
    return likelihoods * priors / np.dot(likelihoods, priors)


def combine_evidence(likelihoods, priors):
    return posterior(np.prod(likelihoods, axis=1), priors)


def bernoulli_mle(tosses):
    return sum(tosses) / len(tosses)


def multinomial_mle(rolls, k):
    return [np.mean(rolls == outcome) for outcome in range(k)]


def log_likelihood(rolls, probabilities):
    return np.sum(np.log(probabilities)[rolls])


def normal_mle(samples):
    return np.mean(samples), np.var(samples, ddof=1)


def featurize(messages, vocabulary):
    bags = [set(re.split("[^a-z0-9]", message.lower())) for message in messages]
    return np.array([[int(word in bag) for word in vocabulary] for bag in bags])


def estimate_priors(y, k):
    return np.array(multinomial_mle(y, k))


def estimate_likelihoods(X, y, k):
    return np.array([(X[y == c].sum(axis=0) + 1) / (np.sum(y == c) + 1) for c in range(k)])


def log_joint(X, priors, likelihoods):
    return np.log(priors) + X @ np.log(likelihoods).T


def predict(X, priors, likelihoods):
    return np.argmax(log_joint(X, priors, likelihoods), axis=1)


def predict_proba(X, priors, likelihoods):
    scores = log_joint(X, priors, likelihoods)
    return np.exp(scores - np.logaddexp.reduce(scores, axis=1, keepdims=True))


def classify_messages(train_messages, train_labels, vocabulary, messages):
    table = estimate_likelihoods(featurize(train_messages, vocabulary), train_labels, 2)
    return predict(featurize(messages, vocabulary), estimate_priors(train_labels, 2), table)
