"""Prove the reference solution against worked examples, exact fractions and scikit-learn."""

import csv
import math
import os
import string
from collections import Counter
from fractions import Fraction
from itertools import groupby
from pathlib import Path

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB

from reference import nb

DATA = Path(__file__).resolve().parents[2].parent / "shared" / "data"
WIDE = 2000  # the most factors that the handout allows


def assert_close(actual, expected, rtol=1e-9):
    # The tiny atol only excuses subnormal numbers, so small posteriors are checked too.
    expected = np.array(expected, dtype=float)
    np.testing.assert_allclose(actual, expected, rtol=rtol, atol=1e-300, strict=True)


# The worked examples


def test_cough():
    likelihoods, priors = np.array([0.75, 0.80]), np.array([0.99, 0.01])
    assert nb.ml_hypothesis(likelihoods) == 1
    assert nb.map_hypothesis(likelihoods, priors) == 0
    assert_close(nb.posterior(likelihoods, priors), [1485 / 1501, 16 / 1501])


def test_rain():
    likelihoods, priors = np.array([[0.65, 0.9], [0.45, 0.4]]), np.array([0.7, 0.3])
    assert_close(nb.combine_evidence(likelihoods, priors), [91 / 103, 12 / 103])


def test_five_emails():
    vocabulary = ["sam", "cash", "viagra"]
    emails = ["Hi Sam", "Sam, I owe you cash.", "Lunch?", "VIAGRA!", "Cash, cash, cash"]
    X, y = nb.featurize(emails, vocabulary), np.array([0, 0, 0, 1, 1])
    assert X.tolist() == [[1, 0, 0], [1, 1, 0], [0, 0, 0], [0, 0, 1], [0, 1, 0]]

    priors, likelihoods = nb.estimate_priors(y, 2), nb.estimate_likelihoods(X, y, 2)
    assert_close(priors, [3 / 5, 2 / 5])
    assert_close(likelihoods, [[3 / 5, 2 / 5, 1 / 5], [1 / 4, 1 / 2, 1 / 2]])

    query = np.array([[1, 0, 0]])
    assert_close(nb.log_joint(query, priors, likelihoods), np.log([[0.1728, 0.025]]))
    assert_close(nb.predict_proba(query, priors, likelihoods), [[864 / 989, 125 / 989]])
    assert nb.predict(query, priors, likelihoods).tolist() == [0]
    assert nb.classify_messages(emails, y, vocabulary, ["Thanks, Sam"]).tolist() == [0]


def test_three_words():
    X = np.array([[0, 1, 1], [0, 1, 1], [1, 1, 1], [1, 0, 1], [1, 0, 1]])
    y = np.array([0, 0, 1, 1, 1])
    model = nb.estimate_priors(y, 2), nb.estimate_likelihoods(X, y, 2)
    query = np.array([[1, 1, 0]])
    assert_close(nb.log_joint(query, *model), np.log([[3 / 160, 24 / 625]]))
    assert nb.predict(query, *model).tolist() == [1]


# Exact fractions, which neither round nor underflow


@pytest.fixture(params=range(8))
def rng(request):
    return np.random.default_rng(request.param)


def fractions(numerators, denominator):
    return np.asarray(numerators).astype(object) * Fraction(1, int(denominator))


def probabilities(rng, *shape):
    return fractions(rng.integers(1, 20, shape), 20)


def distribution(rng, k):
    weights = rng.integers(1, 20, k)
    return fractions(weights, weights.sum())


def floats(*arrays):
    return [array.astype(float) for array in arrays]


def product(factors):
    # Reducing once, not at every step, keeps 2,000 factors quick.
    numerators, denominators = zip(*(factor.as_integer_ratio() for factor in factors), strict=True)
    return Fraction(math.prod(numerators), math.prod(denominators))


def log(fraction):
    return math.log(fraction.numerator) - math.log(fraction.denominator)


def normalised(joints):
    total = sum(joints)
    return [joint / total for joint in joints]


def exact_frequencies(outcomes, k):
    return [Fraction(list(outcomes).count(i), len(outcomes)) for i in range(k)]


def exact_likelihoods(X, y, k):
    classes = [[row for row, label in zip(X, y, strict=True) if label == i] for i in range(k)]
    return [
        [Fraction(sum(row[j] for row in rows) + 1, len(rows) + 2) for j in range(len(X[0]))]
        for rows in classes
    ]


def exact_joints(row, priors, likelihoods):
    return [
        prior * product(theta if x else 1 - theta for x, theta in zip(row, thetas, strict=True))
        for prior, thetas in zip(priors, likelihoods, strict=True)
    ]


def words_of(message):
    runs = groupby(message.lower(), (string.ascii_lowercase + string.digits).__contains__)
    return {"".join(run) for is_word, run in runs if is_word}


def exact_features(messages, vocabulary):
    return [[int(word in words) for word in vocabulary] for words in map(words_of, messages)]


def assert_maximises(index, values):
    assert 0 <= index < len(values)
    assert values[index] == max(values)


def test_hypotheses_with_zeros(rng):
    k = rng.integers(3, 11)
    likelihoods, priors = probabilities(rng, k), distribution(rng, k)
    unlikely, impossible = rng.choice(k, 2, replace=False)
    likelihoods[unlikely] = priors[impossible] = Fraction(0)
    priors /= priors.sum()
    joints = likelihoods * priors
    assert_maximises(nb.ml_hypothesis(*floats(likelihoods)), likelihoods)
    assert_maximises(nb.map_hypothesis(*floats(likelihoods, priors)), joints)
    assert_close(nb.posterior(*floats(likelihoods, priors)), normalised(joints))


@pytest.mark.parametrize("m", [1, 7, WIDE])
def test_combine_evidence(rng, m):
    k = rng.integers(2, 11)
    likelihoods, priors = probabilities(rng, k, m), distribution(rng, k)
    joints = [prior * product(row) for prior, row in zip(priors, likelihoods, strict=True)]
    assert (float(max(joints)) == 0) == (m == WIDE)
    assert_close(nb.combine_evidence(*floats(likelihoods, priors)), normalised(joints))


@pytest.mark.parametrize("n", [1, 37])
def test_bernoulli_mle(rng, n):
    tosses = rng.integers(0, 2, n)
    assert_close(nb.bernoulli_mle(tosses), exact_frequencies(tosses, 2)[1])


@pytest.mark.parametrize("estimate", [nb.multinomial_mle, nb.estimate_priors])
@pytest.mark.parametrize("n", [1, 60])
def test_frequencies(rng, estimate, n):
    k = int(rng.integers(2, 11))
    outcomes = rng.integers(0, k, n)
    assert_close(estimate(outcomes, k), exact_frequencies(outcomes, k))


@pytest.mark.parametrize("n", [1, 9, WIDE])
def test_log_likelihood(rng, n):
    k = rng.integers(2, 11)
    die, rolls = distribution(rng, k), rng.integers(0, k, n)
    likelihood = product(die[rolls])
    assert (float(likelihood) == 0) == (n == WIDE)
    assert_close(nb.log_likelihood(rolls, *floats(die)), log(likelihood))


@pytest.mark.parametrize("n", [1, 25])
@pytest.mark.parametrize("offset", [0, 10**8])  # far from 0, E[x²] − E[x]² cancels badly
def test_normal_mle(rng, n, offset):
    samples = fractions(rng.integers(-99, 100, n), 8) + offset
    mean = samples.sum() / n
    assert_close(nb.normal_mle(*floats(samples)), [mean, ((samples - mean) ** 2).sum() / n])


def test_featurize(rng):
    vocabulary = rng.permutation(["a", "b", "7", "ab", "ba", "a7", "aab", "never"]).tolist()
    messages = ["".join(rng.choice(list("aAbB7  _'-.é٣\n"), length)) for length in range(40)]
    assert nb.featurize(messages, vocabulary).tolist() == exact_features(messages, vocabulary)


@pytest.mark.parametrize("n", [1, 40])
def test_estimate_likelihoods(rng, n):
    k = int(rng.integers(2, 11))
    X, y = rng.integers(0, 2, (n, 12)), rng.integers(0, k, n)
    X[:, 3], X[:, 4] = 0, 1
    assert_close(nb.estimate_likelihoods(X, y, k), exact_likelihoods(X.tolist(), y, k))


@pytest.mark.parametrize("d", [1, 12, WIDE])
def test_log_joint_and_predictions(rng, d):
    k = rng.integers(2, 11)
    X, priors, likelihoods = (
        rng.integers(0, 2, (3, d)),
        distribution(rng, k),
        probabilities(rng, k, d),
    )
    X[0] = 0
    joints = [exact_joints(row, priors, likelihoods) for row in X]
    assert (float(max(map(max, joints))) == 0) == (d == WIDE)

    arguments = X, *floats(priors, likelihoods)
    assert_close(nb.log_joint(*arguments), [[log(joint) for joint in row] for row in joints])
    assert_close(nb.predict_proba(*arguments), [normalised(row) for row in joints])
    for label, row in zip(nb.predict(*arguments), joints, strict=True):
        assert_maximises(label, row)


@pytest.mark.parametrize("d", [6, WIDE])
def test_classify_messages(rng, d):
    vocabulary = [f"w{j}" for j in range(d)]
    texts = [", ".join(rng.choice(vocabulary, 2 * d // 3)).upper() for _ in range(15)]
    training, messages = texts[:11], texts[11:]
    y = rng.permutation([0] * 6 + [1] * 5)
    likelihoods = exact_likelihoods(exact_features(training, vocabulary), y, 2)
    labels = nb.classify_messages(training, y, vocabulary, messages)
    for label, row in zip(labels, exact_features(messages, vocabulary), strict=True):
        joints = exact_joints(row, exact_frequencies(y, 2), likelihoods)
        assert (float(max(joints)) == 0) == (d == WIDE)
        assert_maximises(label, joints)


# Real data, against scikit-learn


def read_rows(name, encoding="utf-8", **dialect):
    path = DATA / name
    if not path.exists():
        stop = pytest.fail if os.environ.get("REQUIRE_SHARED_DATA") == "1" else pytest.skip
        stop(f"the public data set {path} is absent")
    with path.open(encoding=encoding, newline="") as file:
        return [row for row in csv.reader(file, **dialect) if row]


def sms_collection():
    rows = read_rows("SMSSpamCollection", delimiter="\t", quoting=csv.QUOTE_NONE)
    return [text for _, text in rows], np.array([int(label == "spam") for label, _ in rows])


def sms_csv():
    rows = read_rows("spam.csv", encoding="latin-1")[1:]
    return [",".join(row[1:]) for row in rows], np.array([int(row[0] == "spam") for row in rows])


def house_votes():
    rows = np.array(read_rows("house-votes-84.data"))
    X = np.hstack([rows[:, 1:] == "y", rows[:, 1:] == "?"]).astype(np.int64)
    y = (rows[:, 0] == "republican").astype(np.int64)
    return X[:300], y[:300], X[300:]


def zoo():
    rows = np.array([row[1:] for row in read_rows("zoo.data")], dtype=np.int64)
    X = np.minimum(rows[:, :-1], 1)  # the number of legs becomes "has legs"
    return X, rows[:, -1] - 1, X


def spect():
    train, test = (
        np.array(read_rows(name), dtype=np.int64) for name in ["SPECT.train", "SPECT.test"]
    )
    return train[:, 1:], train[:, 0], test[:, 1:]


def commonest_words(messages):
    counts = Counter(word for message in messages for word in words_of(message))
    return sorted(counts, key=lambda word: (-counts[word], word))[:1000]


def assert_matches_scikit_learn(X, y, queries):
    oracle = BernoulliNB(alpha=1).fit(X, y)
    k = len(oracle.classes_)
    priors, likelihoods = nb.estimate_priors(y, k), nb.estimate_likelihoods(X, y, k)
    assert_close(priors, np.exp(oracle.class_log_prior_))
    assert_close(likelihoods, np.exp(oracle.feature_log_prob_))
    arguments = queries, priors, likelihoods
    assert_close(nb.log_joint(*arguments), oracle.predict_joint_log_proba(queries))
    assert_close(nb.predict_proba(*arguments), oracle.predict_proba(queries))
    assert nb.predict(*arguments).tolist() == oracle.predict(queries).tolist()


@pytest.mark.parametrize("load", [house_votes, zoo, spect])
def test_tables_match_scikit_learn(load):
    assert_matches_scikit_learn(*load())


@pytest.mark.parametrize(("load", "size"), [(sms_collection, 5574), (sms_csv, 5572)])
def test_messages_match_scikit_learn(load, size):
    messages, y = load()
    assert len(messages) == size
    vocabulary = commonest_words(messages[:4000])
    vectorizer = CountVectorizer(vocabulary=vocabulary, token_pattern="[a-z0-9]+", binary=True)
    X = vectorizer.transform(messages).toarray()
    assert np.array_equal(nb.featurize(messages, vocabulary), X)
    assert_matches_scikit_learn(X[:4000], y[:4000], X[4000:])

    labels = nb.classify_messages(messages[:4000], y[:4000], vocabulary, messages[4000:])
    assert labels.tolist() == BernoulliNB().fit(X[:4000], y[:4000]).predict(X[4000:]).tolist()


def test_sms_fixed_point():
    messages, y = sms_collection()
    vocabulary = commonest_words(messages[:4000])
    labels = nb.classify_messages(messages[:4000], y[:4000], vocabulary, messages[4000:])
    assert (np.sum(labels == y[4000:]), len(labels)) == (1549, 1574)
