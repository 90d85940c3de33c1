"""A correct solution in plain Python loops, as a careful student would write it."""

import math
from collections.abc import Sequence

Vector = Sequence[float]
Table = Sequence[Vector]
Labels = Sequence[int]
Features = Sequence[Sequence[int]]


def ml_hypothesis(likelihoods: Vector) -> int:
    return index_of_largest(likelihoods)


def map_hypothesis(likelihoods: Vector, priors: Vector) -> int:
    return index_of_largest([likelihoods[i] * priors[i] for i in range(len(priors))])


def posterior(likelihoods: Vector, priors: Vector) -> list[float]:
    joints = [likelihoods[i] * priors[i] for i in range(len(priors))]
    total = sum(joints)
    return [joint / total for joint in joints]


def combine_evidence(likelihoods: Table, priors: Vector) -> list[float]:
    scores = []
    for i in range(len(priors)):
        score = math.log(priors[i])
        for j in range(len(likelihoods[i])):
            score += math.log(likelihoods[i][j])
        scores.append(score)
    return normalise_logs(scores)


def bernoulli_mle(tosses: Labels) -> float:
    ones = 0
    for toss in tosses:
        if toss == 1:
            ones += 1
    return ones / len(tosses)


def multinomial_mle(rolls: Labels, k: int) -> list[float]:
    counts = [0] * k
    for roll in rolls:
        counts[roll] += 1
    return [count / len(rolls) for count in counts]


def log_likelihood(rolls: Labels, probabilities: Vector) -> float:
    total = 0.0
    for roll in rolls:
        total += math.log(probabilities[roll])
    return total


def normal_mle(samples: Vector) -> list[float]:
    mean = sum(samples) / len(samples)
    squares = 0.0
    for sample in samples:
        squares += (sample - mean) ** 2
    return [mean, squares / len(samples)]


def featurize(messages: list[str], vocabulary: list[str]) -> list[list[int]]:
    rows = []
    for message in messages:
        spaced = ""
        for character in message.lower():
            spaced += character if "a" <= character <= "z" or "0" <= character <= "9" else " "
        words = set(spaced.split())
        rows.append([1 if word in words else 0 for word in vocabulary])
    return rows


def estimate_priors(y: Labels, k: int) -> list[float]:
    return multinomial_mle(y, k)


def estimate_likelihoods(X: Features, y: Labels, k: int) -> list[list[float]]:
    d = len(X[0])
    sizes = [0] * k
    counts = [[0] * d for _ in range(k)]
    for row in range(len(X)):
        sizes[y[row]] += 1
        for j in range(d):
            if X[row][j] == 1:
                counts[y[row]][j] += 1
    return [[(counts[i][j] + 1) / (sizes[i] + 2) for j in range(d)] for i in range(k)]


def log_joint(X: Features, priors: Vector, likelihoods: Table) -> list[list[float]]:
    table = []
    for row in range(len(X)):
        scores = []
        for i in range(len(priors)):
            score = math.log(priors[i])
            for j in range(len(X[row])):
                if X[row][j] == 1:
                    score += math.log(likelihoods[i][j])
                else:
                    score += math.log(1 - likelihoods[i][j])
            scores.append(score)
        table.append(scores)
    return table


def predict(X: Features, priors: Vector, likelihoods: Table) -> list[int]:
    return [index_of_largest(scores) for scores in log_joint(X, priors, likelihoods)]


def predict_proba(X: Features, priors: Vector, likelihoods: Table) -> list[list[float]]:
    return [normalise_logs(scores) for scores in log_joint(X, priors, likelihoods)]


def classify_messages(
    train_messages: list[str], train_labels: Labels, vocabulary: list[str], messages: list[str]
) -> list[int]:
    priors = estimate_priors(train_labels, 2)
    likelihoods = estimate_likelihoods(featurize(train_messages, vocabulary), train_labels, 2)
    return predict(featurize(messages, vocabulary), priors, likelihoods)


def index_of_largest(values: Vector) -> int:
    best = 0
    for i in range(1, len(values)):
        if values[i] > values[best]:
            best = i
    return best


def normalise_logs(scores: Vector) -> list[float]:
    # The shift makes the largest weight 1, so the total can't underflow.
    largest = max(scores)
    weights = [math.exp(score - largest) for score in scores]
    total = sum(weights)
    return [weight / total for weight in weights]
